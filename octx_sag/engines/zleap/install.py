"""Install, upgrade, roll back and uninstall in an engine.

A Release is built as a new, hidden data source. One transaction then shows it and hides the old one, so a failure or
a kill leaves the old one serving. Whatever is left over, the next run deletes.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from octx import new_id
from octx_sag.engines.rows import Rows
from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import Engine, EngineError, database_of, engine_errors
from octx_sag.engines.zleap.catalog import get_installation
from octx_sag.engines.zleap.embedding import Model
from octx_sag.engines.zleap.ledger import Installation, Ledger
from octx_sag.engines.zleap.lock import sole_writer
from octx_sag.engines.zleap.staging import fill, planned_rows, sweep
from octx_sag.errors import NotFound, Refused
from octx_sag.installation import catalog as home_catalog
from octx_sag.installation.intake import Intake, StrPath, take_in
from octx_sag.installation.plan import Action, Candidate, Plan, make_plan, previous_release
from octx_sag.storage.home import Home


@dataclass(frozen=True)
class InstallResult:
    """What an install or a rollback did.

    Attributes:
        data_source_id: What to search. Each Release gets a new one.
        vectors_reused: From the Package or the earlier Release. None if no Package structure was written.
    """

    action: Action
    asset_id: str
    name: str
    version: str
    package_digest: str
    data_source_id: str
    previous_data_source_id: str | None = None
    vectors_reused: int | None = None
    vectors_embedded: int | None = None
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag engine install --json` prints it."""
        return asdict(self) | {"state": "ready", "notes": list(self.notes)}


@dataclass(frozen=True)
class _Job:
    """One run, while it holds the lock."""

    engine: Engine
    ledger: Ledger
    folder: Path
    fit: bool
    discard_changes: bool
    keep_previous: bool


async def plan_install(engine: Engine, source: StrPath, *, rules: str | None = None) -> Plan:
    """What `import_octx` would do now. It changes nothing, and raises what `import_octx` does for a bad source."""
    with engine_errors("plan the install"):
        async with _taken_in(source, rules) as intake:
            return await _plan(await Ledger.open(database_of(engine)), intake.candidate)


async def import_octx(
    engine: Engine,
    source: StrPath,
    *,
    rules: str | None = None,
    confirm: Collection[str] = (),
    fit: bool = False,
    discard_changes: bool = False,
    keep_previous: bool = False,
) -> InstallResult:
    """Validate a `.octx` file or a Package directory, and make it the data source that serves its Asset.

    Args:
        rules: `core` or `sag`, as for `open_octx`.
        confirm: What a person has agreed to, of `conflict`, `rollback`, `rebuild`, `recover` and `name`.
        fit: Change the values that the engine's columns cannot hold, and list each in the notes.
        discard_changes: Replace a data source even if it was changed in the engine after its install.
        keep_previous: Leave the replaced data source searchable until the Asset's next install.

    Raises:
        ConfirmationRequired: The plan needs more than `confirm`. Nothing changed.
        Refused: It needs `fit` or `discard_changes`. Nothing changed.
        OctxOpenError: The source is no Package, or is unsafe.
        OctxValidationError: It is invalid, and nothing can be recovered from it.
    """
    async with _taken_in(source, rules) as intake, _job(engine, fit, discard_changes, keep_previous) as job:
        plan = await _plan(job.ledger, intake.candidate)
        plan.require(confirm)
        return await (_recover(job, intake) if "recover" in plan.confirmations else _install(job, intake, plan))


async def import_installation(
    engine: Engine,
    home: Home,
    asset: str,
    *,
    rules: str | None = None,
    confirm: Collection[str] = (),
    fit: bool = False,
    discard_changes: bool = False,
    keep_previous: bool = False,
) -> InstallResult:
    """`import_octx` for the Release that serves in an embedded store. Its Locally Rebuilt Data stays there.

    Raises:
        NotFound: The Asset is not installed in `home`.
    """
    rules = rules or home_catalog.find_release(home, asset).rules
    return await import_octx(
        engine,
        home_catalog.package_path(home, asset),
        rules=rules,
        confirm=confirm,
        fit=fit,
        discard_changes=discard_changes,
        keep_previous=keep_previous,
    )


async def rollback(
    engine: Engine, asset: str, *, to: str | None = None, discard_changes: bool = False, keep_previous: bool = False
) -> InstallResult:
    """Switch to a kept Release: the one before the current, or `to`, a version or a Package Digest.

    Asking for it is the confirmation, since each kept Release has served before.

    Raises:
        NotFound: The Asset or that Release is not here.
        Refused: There is no earlier Release, or it needs `discard_changes`.
    """
    async with _job(engine, True, discard_changes, keep_previous) as job:
        current = await get_installation(engine, asset)
        known = list({each.package_digest: each for each in await job.ledger.history(current.asset_id)}.values())
        if not to and not (earlier := previous_release(current, known)):
            raise Refused(f"{current.name} has no Release before {current.version} in this engine.")
        wanted = to or (earlier and earlier.package_digest)
        digests = [each.package_digest for each in known if wanted in (each.version, each.package_digest)]
        if len(digests) != 1:
            choices = ", ".join(digests or [each.version for each in known])
            raise NotFound(f"{current.name} has {len(digests) or 'no'} Releases {to!r} here. Choose from {choices}.")
        rules = await job.ledger.fetch_package(digests[0], job.folder / "kept.octx")
        async with _taken_in(job.folder / "kept.octx", rules) as intake:
            if intake.candidate.package_digest != digests[0]:
                raise Refused(f"The engine's copy of {digests[0]} is damaged. Uninstall, and install that Package.")
            return await _install(job, intake, await _plan(job.ledger, intake.candidate))


async def uninstall(engine: Engine, asset: str, *, discard_changes: bool = False) -> Installation:
    """Remove an Installation with its data source, its history and its kept Packages, and return what it was.

    Raises:
        NotFound: The Asset is not installed.
        Refused: It needs `discard_changes`. Nothing changed.
    """
    async with _job(engine, False, discard_changes, False) as job:
        await sweep(engine, job.ledger)  # an uninstall that was killed is no longer found by its name
        installation = await get_installation(engine, asset)
        await _unchanged_rows(job, await job.ledger.sources("serving", "previous", asset_id=installation.asset_id))
        await job.ledger.remove_asset(installation.asset_id)
        await sweep(engine, job.ledger)
    return installation


@asynccontextmanager
async def _taken_in(source: StrPath, rules: str | None = None) -> AsyncIterator[Intake]:
    with ExitStack() as stack:
        yield await asyncio.to_thread(stack.enter_context, take_in(source, rules))


@asynccontextmanager
async def _job(engine: Engine, fit: bool, discard_changes: bool, keep_previous: bool) -> AsyncIterator[_Job]:
    with engine_errors("change what is installed"), tempfile.TemporaryDirectory(prefix="octx-engine-") as folder:
        db = database_of(engine)
        async with sole_writer(db):
            yield _Job(engine, await Ledger.open(db), Path(folder), fit, discard_changes, keep_previous)


async def _plan(ledger: Ledger, candidate: Candidate) -> Plan:
    asset_id = candidate.asset_id or ""
    serving = await ledger.sources("serving")
    current = next((each for each in serving if each.asset_id == asset_id), None)
    name = (candidate.name or "").casefold()
    is_new_name = not current or current.name.casefold() != name
    namesakes = [each.asset_id for each in serving if is_new_name and each.name.casefold() == name]
    return make_plan(candidate, current, await ledger.history(asset_id), namesakes=namesakes)


async def _recover(job: _Job, damaged: Intake) -> InstallResult:
    origin = damaged.origin()
    if recovered := [each for each in await job.ledger.sources("serving") if each.origin == origin]:
        return _result("unchanged", recovered[0])
    async with _taken_in((await asyncio.to_thread(damaged.recover, job.folder)).output) as intake:
        plan = replace(await _plan(job.ledger, intake.candidate), confirmations={"recover": ""})
        return await _install(job, intake, plan, origin)


async def _install(job: _Job, intake: Intake, plan: Plan, origin: str | None = None) -> InstallResult:
    engine, ledger, source = job.engine, job.ledger, _new_source(intake, origin)
    replaced = await ledger.sources("serving", "previous", asset_id=source.asset_id)
    current = next((each for each in replaced if each.state == "serving"), None)
    if current and plan.action == "unchanged":
        if not await _needs_restoring(job, current):
            return await _leave_serving(job, current, [each for each in replaced if each is not current])
        plan = replace(plan, action="installed", notes=(*plan.notes, "Its data source was made again."))

    # Everything that can refuse comes before the first write.
    rows, notes = await asyncio.to_thread(planned_rows, engine, intake, source.data_source_id, fit=job.fit)
    unchanged = await _unchanged_rows(job, replaced)
    model = await Model.of(engine)
    earlier = unchanged.get(current) if current and current.embedder == model.identity else None
    await asyncio.to_thread(intake.copy_to, job.folder / "package.octx")

    await ledger.create()
    await sweep(engine, ledger)
    try:
        await ledger.stage(source)
        await ledger.keep_package(source.package_digest, job.folder / "package.octx")
        staged = await fill(model, source, intake, rows, earlier)
        await _unchanged_rows(job, replaced)  # the engine's own writers do not take our lock
        rules = intake.candidate.report.rules
        await ledger.switch(staged.source, plan.action, rules, plan.confirmations, keep_previous=job.keep_previous)
    except Exception:
        await _tidy(job)
        raise
    return replace(
        _result(plan.action, source),
        previous_data_source_id=current.data_source_id if current else None,
        vectors_reused=staged.vectors_reused,
        vectors_embedded=staged.vectors_embedded,
        notes=[*plan.notes, *notes, *staged.notes, *await _tidy(job)],
    )


async def _needs_restoring(job: _Job, current: Installation) -> bool:
    db = database_of(job.engine)
    if current.data_source_id not in await tables.data_source_names(db):
        return True
    return (
        job.discard_changes and (await tables.read_rows(db, current.data_source_id)).digest() != current.content_digest
    )


async def _leave_serving(job: _Job, current: Installation, previous: list[Installation]) -> InstallResult:
    if previous and not job.keep_previous:
        await _unchanged_rows(job, previous)
        await job.ledger.retire("previous", current.asset_id)
    return replace(_result("unchanged", current), notes=await _tidy(job))


async def _unchanged_rows(job: _Job, sources: list[Installation]) -> dict[Installation, Rows]:
    """The rows of each data source that is as it was installed.

    Raises:
        Refused: One has been changed, and the changes may not be discarded.
    """
    unchanged = {}
    for source in sources:
        rows = await tables.read_rows(database_of(job.engine), source.data_source_id)
        if await asyncio.to_thread(rows.digest) == source.content_digest:
            unchanged[source] = rows
        elif rows != Rows() and not job.discard_changes:
            raise Refused(
                f"{source.name} {source.version} has been changed in the engine, and those changes would be lost. "
                f"Nothing changed. Save them with `octx-sag engine export {source.data_source_id} --derive -o FILE`, "
                "then add --discard-changes.",
                code="OCTX_SAG_ENGINE_CHANGED",
            )
    return unchanged


async def _tidy(job: _Job) -> list[str]:
    """Sweep. What serves is settled by now, so a failure is only a note."""
    try:
        with engine_errors("delete a hidden data source"):
            await sweep(job.engine, job.ledger)
    except (EngineError, OSError) as error:
        return [f"{error} The next install deletes it."]
    return []


def _new_source(intake: Intake, origin: str | None) -> Installation:
    manifest = intake.package.manifest
    asset, release = manifest["asset"], manifest["release"]
    return Installation(
        new_id(), "staged", asset["id"], asset["name"], release["version"], release["package_digest"], origin=origin
    )


def _result(action: Action, source: Installation) -> InstallResult:
    return InstallResult(
        action, source.asset_id, source.name, source.version, source.package_digest, source.data_source_id
    )
