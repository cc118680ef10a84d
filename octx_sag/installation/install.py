"""Install, upgrade, roll back, reindex and uninstall.

One transaction switches to a Release and indexes its text, so a reader sees the old Release or the new, and a failure
or a kill leaves the old one serving. Vectors and extractions follow while the new one serves.
"""

import filecmp
import logging
import sqlite3
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from octx import ArchiveLimits, OctxError, OctxPackage, validate_octx
from octx_sag.errors import Refused
from octx_sag.indexing.contents import replace_contents, start_from
from octx_sag.indexing.enriching import Models, enrich
from octx_sag.installation import removal
from octx_sag.installation.catalog import find_release, get_installation, list_releases, open_installed, require_own
from octx_sag.installation.fetching import Fetching, keep, take_newest
from octx_sag.installation.intake import Intake, StrPath, take_in, take_kept
from octx_sag.installation.plan import (
    Action,
    Plan,
    check_current,
    listed_reasons,
    make_plan,
    previous_release,
    signer_change,
)
from octx_sag.knowledge.changes import REVISIONS_PATH, KnowledgeChange, knowledge_changes
from octx_sag.search.preparing import prepare_search
from octx_sag.storage import derived, installations, packages, pins
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation, Release, State
from octx_sag.storage.reserve import set_reserve_aside, using_reserve

if TYPE_CHECKING:
    from octx_sag.providers.embedders import Embedder


@dataclass(frozen=True)
class InstallResult:
    """What an install or a rollback did.

    Attributes:
        reason: Why the state is `degraded`.
        previous_digest: The Package Digest of the Release that it replaced.
        knowledge_changes: For a carrier, the knowledge that differs from that Release.
        signer: The fingerprint of the key that signed it.
        left_out: For a recovery, why each file of the invalid Package is not in it.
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
    signer: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag install --json` prints it."""
        changes = [change.to_dict() for change in self.knowledge_changes]
        return vars(self) | {
            "knowledge_changes": changes,
            "notes": list(self.notes),
            "left_out": listed_reasons(self.left_out),
        }


def plan_install(home: Home, source: StrPath, *, rules: str | None = None) -> Plan:
    """What `import_octx` would do now. It changes nothing, and raises what `import_octx` does for a bad source."""
    _require_no_project(home)
    with take_newest(home, source, Fetching(rules)) as intake:
        plan = _plan(home, intake)
        if "recover" not in plan.confirmations:
            return plan
        with tempfile.TemporaryDirectory(prefix="octx-") as folder:
            return replace(plan, left_out=intake.recover(Path(folder)).summary.left_out)


def import_octx(
    home: Home,
    source: StrPath,
    *,
    rules: str | None = None,
    confirm: Collection[str] = (),
    embed: bool = True,
    embedder: "Embedder | None" = None,
    version: str | None = None,
    signers: StrPath | None = None,
    expect_digest: str | None = None,
    limits: ArchiveLimits | None = None,
    expected_current: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> InstallResult:
    """Verify a Package, keep it, make it the Release that serves, and index it.

    Args:
        source: A Package's file, directory or URL, or a feed, which gives its highest Release.
        rules: `core` or `sag`, as for `open_octx`.
        confirm: What a person has agreed to, of `conflict`, `rollback`, `rebuild`, `recover`, `name` and `signer`.
        embed: Whether to give the chunks vectors now. `reindex` can do so later.
        embedder: Makes the vectors, in place of the configured one. Give `search` the same.
        version: A range, such as `^1.2`, that the Release must lie in.
        signers: An `allowed_signers` file. The Release must be signed by a key in it.
        expect_digest: The Package Digest that it must have.
        expected_current: The digest that served when the caller saw the plan, or "" if none did.
        progress: Called with the bytes downloaded since the last call, and the size of that file.

    Raises:
        ConfirmationRequired: The plan needs more than `confirm`. Nothing changed.
        Refused: The digest is not the expected one, the source now serves another Asset, or `home` is a project's.
        Conflict: Another Release serves than `expected_current`.
        SignatureError: The signature is wrong, or is not by one of `signers`.
        OctxOpenError: The source is no Package, or is unsafe.
        OctxValidationError: It is invalid, and nothing can be recovered from it.
    """
    _require_no_project(home)
    models = Models.configured(embed=embed, embedder=embedder)
    how = Fetching(rules, signers, limits, progress)
    with (
        take_newest(home, source, how, version=version, expect_digest=expect_digest) as intake,
        packages.changing_packages(home) as staging,
    ):
        plan = _plan(home, intake)
        check_current(plan.current, expected_current)
        plan.require(confirm)
        removal.purge(home)
        if "recover" in plan.confirmations:
            result = _recover(home, intake, staging)
        else:
            result = _install(home, intake, plan, staging)
        set_reserve_aside(home)
    return _indexed(home, result, models)


def rollback(
    home: Home,
    asset: str,
    *,
    to: str | None = None,
    embed: bool = True,
    embedder: "Embedder | None" = None,
    expected_current: str | None = None,
) -> InstallResult:
    """Switch to a kept Release: the one before the current, or `to`, a version or a Package Digest.

    Asking for it is the confirmation, since each kept Release has served before.

    Raises:
        NotFound: The Asset or that Release is not here.
        Refused: There is no earlier Release, its kept Package is damaged, or a project pins the Installation.
        Conflict: Another Release serves than the one with the digest `expected_current`.
    """
    models = Models.configured(embed=embed, embedder=embedder)
    with packages.changing_packages(home) as staging:
        current = get_installation(home, asset)
        require_own(current)
        check_current(current.release, expected_current)
        if not to:
            earlier = previous_release(current.release, list_releases(home, asset))
            if not earlier:
                raise Refused(f"{current.name} has no Release before {current.release.version} in this home.")
            to = earlier.package_digest
        release = find_release(home, asset, to)
        path = packages.kept_path(home, release.package_digest)
        with take_kept(path, release, release.rules) as intake:
            plan = make_plan(intake.candidate, current.release, list_releases(home, asset))
            result = _install(home, intake, plan, staging)
    return _indexed(home, result, models)


def reindex(home: Home, asset: str, *, embedder: "Embedder | None" = None) -> Installation:
    """Make the vectors and extractions that are missing for the models that are configured now.

    Raises:
        NotFound: The Asset is not installed.
    """
    asset_id = get_installation(home, asset).asset_id
    for note in enrich(home, asset_id, Models.configured(embed=True, embedder=embedder)):
        logging.getLogger(__name__).warning("%s", note)
    prepare_search(home)
    return get_installation(home, asset_id)


def uninstall(home: Home, asset: str, *, expected_current: str | None = None) -> Installation:
    """Remove the Installation with its index, its history and its kept Packages, and return what it was.

    Afterwards its text is in no file of the home, but for what `removal.what_stays` names.

    Raises:
        NotFound: The Asset is not installed.
        Refused: A project pins the Installation.
        Conflict: Another Release serves than the one with the digest `expected_current`.
    """
    with using_reserve(home), packages.changing_packages(home):
        removal.purge(home)  # an uninstall that was killed is no longer found by its name
        with home.write() as db:
            installation = installations.resolve(db, asset)
            require_own(installation)
            check_current(installation.release, expected_current)
            for each in installations.in_any_project(db):
                if each.asset_id == installation.asset_id and not pins.projects_with(db, each.key):
                    removal.hide(home, db, each)
        removal.purge(home)
    return installation


def fill(db: sqlite3.Connection, key: int, package: OctxPackage, release: Release, previous: Release | None) -> None:
    """Index a Release's text, with the chunks, vectors and extractions that the Asset's other Installations have."""
    others = [
        each for each in installations.in_any_project(db) if each.asset_id == release.asset_id and each.key != key
    ]
    serving = [each for each in others if each.role in ("own", "pinned")]
    if serving and not previous:
        start_from(db, key, package, release, serving[-1])
    replace_contents(db, key, package, release, previous)
    for sibling in others:
        derived.borrow(db, key, sibling.key)


def _require_no_project(home: Home) -> None:
    if home.project:
        raise Refused(f"The project {home.project} has what its octx.lock says. Use `octx-sag add` there.")


def _plan(home: Home, intake: Intake) -> Plan:
    candidate, name = intake.candidate, intake.candidate.name or ""
    with home.read() as db:
        installed = installations.by_asset_id(db, candidate.asset_id or "")
        others = [each for each in installations.all_installations(db) if each != installed]
        known = installations.releases_of(db, installed.key, with_pruned=True) if installed else []
        signer = installations.remembered_signer(db, candidate.asset_id or "")
    _check_same_asset(intake, others)
    is_new_name = not installed or installed.release.name != name
    namesakes = [each.asset_id for each in others if is_new_name and each.goes_by(name)]
    current = installed.release if installed else None
    return make_plan(candidate, current, known, namesakes=namesakes, expected_signer=signer)


def _check_same_asset(intake: Intake, others: Sequence[Installation]) -> None:
    for other in others:
        if intake.source and other.release.source == intake.source:
            raise Refused(
                f"{intake.source} served {other.name} ({other.asset_id}), and now serves another Asset "
                f"({intake.candidate.asset_id}). Nothing changed. If that is right, uninstall {other.name} first.",
                code="OCTX_SOURCE_OTHER_ASSET",
            )


def _recover(home: Home, damaged: Intake, staging: Path) -> InstallResult:
    origin = damaged.origin()
    with home.read() as db:
        if earlier := installations.recovered_from(db, origin):
            return _result("unchanged", earlier)
    recovered = damaged.recover(staging)
    left_out = recovered.summary.left_out
    notes = [f"Left out {path}: {reason}." for path, reason in left_out.items()]
    notes += [f"{note.path}: {note.message}." for note in recovered.notes if note.code == "OCTX_PAGE_UNVERIFIED"]
    with take_in(recovered.output, limits=damaged.package.limits) as intake:
        plan = Plan("installed", intake.candidate, None, {"recover": "confirmed"}, tuple(notes), left_out)
        return _install(home, intake, plan, staging, origin)


def _install(home: Home, intake: Intake, plan: Plan, staging: Path, origin: str | None = None) -> InstallResult:
    release = replace(intake.release(), left_out=plan.left_out)
    if plan.action == "unchanged":
        return _renew(home, intake, staging)
    keep(home, intake, staging)
    changes = _changes(home, intake)
    with home.write() as db:
        before = installations.by_asset_id(db, release.asset_id)
        name_is_taken = any(each.name == release.name for each in installations.all_installations(db))
        key = before.key if before else installations.add(db, release, "own")
        installations.switch(db, key, release, plan.action, plan.confirmations, origin)
        if release.signer:
            installations.remember_signer(db, release.asset_id, release.signer)
        if origin and name_is_taken:
            installations.set_label(db, key, f"{release.name} (recovered)", [])
        fill(db, key, intake.package, release, before.release if before else None)
        derived.drop_unused(db, key)
        result = _result(plan.action, installations.resolve(db, release.asset_id))
    previous_digest = before.release.package_digest if before else None
    notes = (*intake.notes, *plan.notes)
    return replace(result, previous_digest=previous_digest, knowledge_changes=changes, notes=notes)


def _renew(home: Home, intake: Intake, staging: Path) -> InstallResult:
    """The Release serves already. Mend its kept file, and take over a source or a signature that it now comes with."""
    current = get_installation(home, intake.release().asset_id)
    with home.read() as db:
        if signer_change(intake.candidate, installations.remembered_signer(db, current.asset_id)):
            intake = replace(intake, candidate=replace(intake.candidate, signer=None), signature_file=None)
    kept = packages.kept_path(home, current.release.package_digest)
    keep(home, intake, staging, is_kept_soundly=_is_sound(kept, intake))
    source, signer = intake.source or current.release.source, intake.candidate.signer or current.release.signer
    if (renewed := replace(current.release, source=source, signer=signer)) != current.release:
        with home.write() as db:
            installations.put_release(db, current.key, renewed)
            if intake.candidate.signer:
                installations.remember_signer(db, current.asset_id, intake.candidate.signer)
    return _result("unchanged", replace(current, release=renewed))


def _is_sound(kept: Path, intake: Intake) -> bool:
    with suppress(OSError):
        if intake.package.source_kind == "zip" and filecmp.cmp(kept, intake.package.source, shallow=False):
            return True
    return validate_octx(kept, limits=intake.package.limits).package_digest == intake.candidate.package_digest


def _changes(home: Home, intake: Intake) -> list[KnowledgeChange]:
    if REVISIONS_PATH in intake.package.files:
        # There may be no earlier Release, and a lost Package must not block the upgrade away from it.
        with suppress(OSError, OctxError), open_installed(home, intake.release().asset_id) as old:
            return knowledge_changes(old, intake.package)
    return []


def _indexed(home: Home, result: InstallResult, models: Models) -> InstallResult:
    # Installing an unchanged Release again finishes indexing that was cut short or failed, as it does offline.
    if result.state == "ready":
        return result
    result = replace(result, notes=[*result.notes, *enrich(home, result.asset_id, models)])
    prepare_search(home)
    with home.read() as db:
        now = installations.by_asset_id(db, result.asset_id)
    if now and now.release.package_digest == result.package_digest:
        return replace(result, state=now.state, reason=now.reason)
    return result


def _result(action: Action, now: Installation) -> InstallResult:
    release = now.release
    return InstallResult(
        action,
        now.asset_id,
        now.name,
        release.version,
        release.package_digest,
        now.state,
        now.reason,
        signer=release.signer,
        left_out=release.left_out,
    )
