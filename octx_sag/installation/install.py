"""Install, upgrade, roll back, reindex and uninstall.

One transaction switches to a Release and indexes its text, so a reader sees the old Release or the new, and a failure
or a kill leaves the old one serving. Vectors and extractions follow while the new one serves.
"""

import filecmp
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from octx import OctxError, open_octx, validate_octx
from octx_sag.errors import Refused
from octx_sag.indexing.contents import replace_contents
from octx_sag.indexing.enriching import Models, enrich
from octx_sag.installation.catalog import find_release, get_installation, list_releases
from octx_sag.installation.intake import Intake, StrPath, take_in, take_kept
from octx_sag.installation.plan import Action, Candidate, Plan, make_plan, previous_release
from octx_sag.knowledge.changes import REVISIONS_PATH, KnowledgeChange, knowledge_changes
from octx_sag.storage import index, installations, packages
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation, Release, State


@dataclass(frozen=True)
class InstallResult:
    """What an install or a rollback did.

    Attributes:
        reason: Why the state is `degraded`.
        previous_digest: The Package Digest of the Release that it replaced.
        knowledge_changes: For a carrier, the knowledge that differs from that Release.
    """

    action: Action
    asset_id: str
    name: str
    version: str
    package_digest: str
    state: State
    reason: str | None
    previous_digest: str | None = None
    knowledge_changes: Sequence[KnowledgeChange] = ()
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag install --json` prints it."""
        changes = [change.to_dict() for change in self.knowledge_changes]
        return vars(self) | {"knowledge_changes": changes, "notes": list(self.notes)}


def plan_install(home: Home, source: StrPath, *, rules: str | None = None) -> Plan:
    """What `import_octx` would do now. It changes nothing, and raises what `import_octx` does for a bad source."""
    with take_in(source, rules) as intake:
        return _plan(home, intake.candidate)


def import_octx(
    home: Home, source: StrPath, *, rules: str | None = None, confirm: Collection[str] = (), embed: bool = True
) -> InstallResult:
    """Validate a `.octx` file or a Package directory, keep it, make it the Release that serves, and index it.

    Args:
        rules: `core` or `sag`, as for `open_octx`.
        confirm: What a person has agreed to, of `conflict`, `rollback`, `rebuild` and `recover`.
        embed: Whether to give the chunks vectors now. `reindex` can do so later.

    Raises:
        ConfirmationRequired: The plan needs more than `confirm`. Nothing changed.
        OctxOpenError: The source is no Package, or is unsafe.
        OctxValidationError: It is invalid, and nothing can be recovered from it.
    """
    models = Models.configured(embed=embed)
    with take_in(source, rules) as intake, packages.changing_packages(home) as staging:
        plan = _plan(home, intake.candidate)
        plan.require(confirm)
        if "recover" in plan.confirmations:
            result = _recover(home, intake, staging)
        else:
            result = _install(home, intake, plan, staging)
    return _indexed(home, result, models)


def rollback(home: Home, asset: str, *, to: str | None = None, embed: bool = True) -> InstallResult:
    """Switch to a kept Release: the one before the current, or `to`, a version or a Package Digest.

    Asking for it is the confirmation, since each kept Release has served before.

    Raises:
        NotFound: The Asset or that Release is not here.
        Refused: There is no earlier Release, or its kept Package is damaged.
    """
    models = Models.configured(embed=embed)
    with packages.changing_packages(home) as staging:
        current = get_installation(home, asset)
        if not to:
            earlier = previous_release(current.release, list_releases(home, asset))
            if not earlier:
                raise Refused(f"{current.name} has no Release before {current.release.version} in this home.")
            to = earlier.package_digest
        release = find_release(home, asset, to)
        path = packages.kept_path(home, release.package_digest)
        with take_kept(path, release, release.rules) as intake:
            result = _install(home, intake, _plan(home, intake.candidate), staging)
    return _indexed(home, result, models)


def reindex(home: Home, asset: str) -> Installation:
    """Make the vectors and extractions that are missing for the models that are configured now.

    Raises:
        NotFound: The Asset is not installed.
    """
    asset_id = get_installation(home, asset).asset_id
    enrich(home, asset_id, Models.configured(embed=True))
    return get_installation(home, asset_id)


def uninstall(home: Home, asset: str) -> Installation:
    """Remove the Installation with its index, its history and its kept Packages, and return what it was.

    Raises:
        NotFound: The Asset is not installed.
    """
    with packages.changing_packages(home), home.write() as db:
        installation = installations.resolve(db, asset)
        for release in installations.releases_of(db, installation.key):
            packages.mark(home, release.package_digest)
        index.remove_all_chunks(db, installation.key)
        installations.remove(db, installation.key)
    return installation


def _plan(home: Home, candidate: Candidate) -> Plan:
    with home.read() as db:
        installed = installations.by_asset_id(db, candidate.asset_id or "")
        if not installed:
            return make_plan(candidate, None)
        return make_plan(candidate, installed.release, installations.releases_of(db, installed.key))


def _recover(home: Home, damaged: Intake, staging: Path) -> InstallResult:
    origin = damaged.origin()
    with home.read() as db:
        if earlier := installations.recovered_from(db, origin):
            return _result("unchanged", earlier)
    recovered = damaged.recover(staging)
    notes = [f"Left out {path}: {reason}." for path, reason in recovered.summary.left_out.items()]
    notes += [f"{note.path}: {note.message}." for note in recovered.notes if note.code == "OCTX_PAGE_UNVERIFIED"]
    with take_in(recovered.output) as intake:
        plan = Plan("installed", intake.candidate, None, {"recover": "confirmed"}, tuple(notes))
        return _install(home, intake, plan, staging, origin)


def _install(home: Home, intake: Intake, plan: Plan, staging: Path, origin: str | None = None) -> InstallResult:
    release = _release_of(intake)
    kept = packages.kept_path(home, release.package_digest)
    # Copying over a Release that is kept already mends a file that was lost or damaged.
    if intake.package.source != kept and not (plan.action == "unchanged" and _is_sound(kept, intake)):
        intake.copy_to(staging / kept.name)
        packages.keep(home, staging / kept.name, release.package_digest)
    if plan.action == "unchanged":
        return _result(plan.action, get_installation(home, release.asset_id))

    changes = _changes(home, plan, intake)
    with home.write() as db:
        before = installations.by_asset_id(db, release.asset_id)
        name_is_taken = any(each.name == release.name for each in installations.all_installations(db))
        key = installations.switch(db, release, plan.action, plan.confirmations, origin)
        if origin and name_is_taken:
            installations.set_label(db, key, f"{release.name} (recovered)", [])
        replace_contents(db, key, intake.package, release, before.release if before else None)
        result = _result(plan.action, installations.resolve(db, release.asset_id))
    previous_digest = before.release.package_digest if before else None
    return replace(result, previous_digest=previous_digest, knowledge_changes=changes, notes=plan.notes)


def _is_sound(kept: Path, intake: Intake) -> bool:
    with suppress(OSError):
        if intake.package.source_kind == "zip" and filecmp.cmp(kept, intake.package.source, shallow=False):
            return True
    return validate_octx(kept).package_digest == intake.candidate.package_digest


def _changes(home: Home, plan: Plan, intake: Intake) -> list[KnowledgeChange]:
    if plan.current and REVISIONS_PATH in intake.package.files:
        # A lost Package must not block the upgrade away from it.
        old_path = packages.kept_path(home, plan.current.package_digest)
        with suppress(OSError, OctxError), open_octx(old_path, validate=False) as old:
            return knowledge_changes(old, intake.package)
    return []


def _indexed(home: Home, result: InstallResult, models: Models) -> InstallResult:
    # An unchanged Release is in one of these states only if its indexing was cut short, or is still going on.
    if result.state not in ("installed", "indexing"):
        return result
    enrich(home, result.asset_id, models)
    with home.read() as db:
        now = installations.by_asset_id(db, result.asset_id)
    if now and now.release.package_digest == result.package_digest:
        return replace(result, state=now.state, reason=now.reason)
    return result


def _release_of(intake: Intake) -> Release:
    manifest, candidate = intake.package.manifest, intake.candidate
    return Release(
        asset_id=manifest["asset"]["id"],
        name=manifest["asset"]["name"],
        version=manifest["release"]["version"],
        package_digest=manifest["release"]["package_digest"],
        created_at=manifest["release"]["created_at"],
        derived_from=manifest["asset"].get("derived_from"),
        rules=candidate.report.rules,
        structure=candidate.structure,
        has_vectors=candidate.has_vectors,
    )


def _result(action: Action, now: Installation) -> InstallResult:
    release = now.release
    return InstallResult(action, now.asset_id, now.name, release.version, release.package_digest, now.state, now.reason)
