"""Upload a Package, see its plan, and install it."""

from typing import Annotated, Literal

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

from octx_sag.errors import Conflict
from octx_sag.installation.install import import_octx, plan_install
from octx_sag.server import uploads
from octx_sag.server.api.common import TAKES_PACKAGE, AtHome, Error, Repeatable, Rules, ServerRuns, routes
from octx_sag.server.api.installation_results import InstallPlan, InstallResult, Upload, UploadState
from octx_sag.server.expected import EXPECTED, as_octx_error

router = routes("Installing")
_Name = Annotated[str, Query(max_length=255, description="What error messages call the file.")]
Confirmations = tuple[Literal["conflict", "rollback", "rebuild", "recover", "name", "signer"], ...]


class Consent(Repeatable):
    """What a person has agreed to, of the plan's `confirmations`.

    `expected_current` is the Package Digest of the plan's `current`, or empty if it had none.
    """

    confirm: Confirmations = ()
    rules: Rules = None
    embed: bool = True
    expected_current: str | None = None


@router.post("/installations", openapi_extra=TAKES_PACKAGE)
async def install(
    home: AtHome,
    request: Request,
    confirm: Annotated[Confirmations, Query()] = (),
    rules: Rules = None,
    embed: bool = True,
    name: _Name = "upload",
) -> InstallResult:
    """Install the Package in the body. If that needs a confirmation, the answer is 409 with the plan."""
    upload_id = await uploads.receive(home, request.stream())
    try:
        with uploads.uploaded(home, upload_id, name) as path:
            result = await run_in_threadpool(import_octx, home, path, rules=rules, confirm=confirm, embed=embed)
    finally:
        uploads.discard(home, upload_id)
    return InstallResult.model_validate(result.to_dict())


@router.post("/uploads", status_code=201, response_model_exclude_unset=True, openapi_extra=TAKES_PACKAGE)
async def upload(home: AtHome, request: Request, rules: Rules = None, name: _Name = "upload") -> Upload:
    """Hold the Package in the body for an hour, and give its `upload_id` and its `plan` with the validation report."""
    upload_id = await uploads.receive(home, request.stream())
    try:
        plan = await run_in_threadpool(plan_upload, home, upload_id, rules, name)
    except BaseException:
        uploads.discard(home, upload_id)
        raise
    return Upload(upload_id=upload_id, plan=plan)


@router.get("/uploads/{upload_id}/plan", response_model_exclude_unset=True)
def plan_upload(home: AtHome, upload_id: str, rules: Rules = None, name: _Name = "upload") -> InstallPlan:
    """What installing an upload would do now."""
    with uploads.uploaded(home, upload_id, name) as path:
        return InstallPlan.model_validate(plan_install(home, path, rules=rules).to_dict())


@router.post("/uploads/{upload_id}/install")
def install_upload(home: AtHome, runs: ServerRuns, upload_id: str, consent: Consent) -> InstallResult:
    """Install an upload, once. If a confirmation is missing, the answer is 409 with the plan, and the upload stays."""

    def work() -> InstallResult:
        with uploads.uploaded(home, upload_id) as path:
            result = import_octx(
                home,
                path,
                rules=consent.rules,
                confirm=consent.confirm,
                embed=consent.embed,
                expected_current=consent.expected_current,
            )
        uploads.discard(home, upload_id)
        return InstallResult.model_validate(result.to_dict())

    return runs.once(upload_id, work)


@router.get("/uploads/{upload_id}")
def upload_state(home: AtHome, runs: ServerRuns, upload_id: str) -> UploadState:
    """Whether an upload waits, is being installed, or has been."""
    run = runs.find(upload_id)
    if run and not run.done():
        return UploadState(state="installing")
    failure = run.exception() if run else None
    if run and not failure:
        return UploadState(state="installed", result=run.result())
    with uploads.uploaded(home, upload_id):
        error = Error.model_validate(as_octx_error(failure).to_dict()) if isinstance(failure, EXPECTED) else None
        return UploadState(state="waiting", error=error)


@router.delete("/uploads/{upload_id}", status_code=204)
def discard_upload(home: AtHome, runs: ServerRuns, upload_id: str) -> None:
    """Drop an upload. Once its install has begun, that is refused with 409."""
    run = runs.find(upload_id)
    if run and not (run.done() and run.exception()):
        raise Conflict("Its install has begun, and cannot be stopped.")
    uploads.discard(home, upload_id)
