"""Upload a Package, see its plan, and install it."""

from typing import Annotated, Literal

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

from octx_sag.installation.install import import_octx, plan_install
from octx_sag.server import uploads
from octx_sag.server.api.common import TAKES_PACKAGE, AtHome, Body, Json, Rules, routes

router = routes("Installing")
_Name = Annotated[str, Query(max_length=255, description="What error messages call the file.")]
_Confirmations = tuple[Literal["conflict", "rollback", "rebuild", "recover"], ...]


class Consent(Body):
    """What a person has agreed to, of the plan's `confirmations`."""

    confirm: _Confirmations = ()
    rules: Rules = None
    embed: bool = True


@router.post("/installations", openapi_extra=TAKES_PACKAGE)
async def install(
    home: AtHome,
    request: Request,
    confirm: Annotated[_Confirmations, Query()] = (),
    rules: Rules = None,
    embed: bool = True,
    name: _Name = "upload",
) -> Json:
    """Install the Package in the body. If that needs a confirmation, the answer is 409 with the plan."""
    upload_id = await uploads.receive(home, request.stream())
    try:
        with uploads.uploaded(home, upload_id, name) as path:
            result = await run_in_threadpool(import_octx, home, path, rules=rules, confirm=confirm, embed=embed)
    finally:
        uploads.discard(home, upload_id)
    return result.to_dict()


@router.post("/uploads", status_code=201, openapi_extra=TAKES_PACKAGE)
async def upload(home: AtHome, request: Request, rules: Rules = None, name: _Name = "upload") -> Json:
    """Hold the Package in the body for an hour, and give its `upload_id` and its `plan` with the validation report."""
    upload_id = await uploads.receive(home, request.stream())
    try:
        plan = await run_in_threadpool(plan_upload, home, upload_id, rules, name)
    except BaseException:
        uploads.discard(home, upload_id)
        raise
    return {"upload_id": upload_id, "plan": plan}


@router.get("/uploads/{upload_id}/plan")
def plan_upload(home: AtHome, upload_id: str, rules: Rules = None, name: _Name = "upload") -> Json:
    """What installing an upload would do now."""
    with uploads.uploaded(home, upload_id, name) as path:
        return plan_install(home, path, rules=rules).to_dict()


@router.post("/uploads/{upload_id}/install")
def install_upload(home: AtHome, upload_id: str, consent: Consent) -> Json:
    """Install an upload. If a confirmation is missing, the answer is 409 with the plan, and the upload stays."""
    with uploads.uploaded(home, upload_id) as path:
        result = import_octx(home, path, **dict(consent))
    uploads.discard(home, upload_id)
    return result.to_dict()


@router.delete("/uploads/{upload_id}", status_code=204)
def discard_upload(home: AtHome, upload_id: str) -> None:
    """Drop an upload."""
    uploads.discard(home, upload_id)
