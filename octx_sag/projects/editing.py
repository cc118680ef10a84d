"""`add`, `update`, `remove` and `outdated`: choose the Releases of `home.project`.

A command that fails, or lacks a confirmation, leaves both files and all Installations as they were.
"""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import octx
from octx_sag.errors import Refused, SagError
from octx_sag.installation.fetching import Fetching, take_release
from octx_sag.installation.intake import Intake
from octx_sag.installation.plan import make_plan, signer_change
from octx_sag.installation.updates import Availability, availability, changed_pages, check_offer
from octx_sag.projects.files import Dependency, Locked, Project, read_project
from octx_sag.projects.results import Options, PackageOutcome, ProjectResult
from octx_sag.projects.switching import Change, changing
from octx_sag.projects.syncing import seen_by
from octx_sag.storage import installations
from octx_sag.storage.home import Home
from octx_sag.storage.packages import kept_path

_log = logging.getLogger(__name__)


def add(
    home: Home,
    source: str | os.PathLike[str],
    options: Options | None = None,
    *,
    version: str | None = None,
    signers: str | os.PathLike[str] | None = None,
    skills: Sequence[str] = (),
) -> ProjectResult:
    """Add a source to the project, which may be new, and sync it. Relative paths start at the current folder.

    For an Asset that the project has, this changes the settings that are given, and keeps the others.

    Args:
        version: A range, such as `^1.2`.
        signers: An `allowed_signers` file. Each Release must be signed by a key in it.
        skills: Folders to write its skills to.

    Raises:
        ConfirmationRequired: As for `import_octx`.
        Refused: The source has served this project another Asset, or its skills cannot be written safely.
    """
    with changing(home, options or Options(), may_be_new=True) as change, ExitStack() as stack:
        before, root = change.before, change.before.root
        given = Dependency(
            _recorded(root, source),
            version,
            _recorded(root, signers) if signers else None,
            [_recorded(root, folder) for folder in skills],
        )
        if octx.is_remote(source) and given.source != os.fspath(source):
            change.notes.append(f"The source is recorded as {given.source}, without credentials or a query.")
        opened = stack.enter_context(Fetching(None, None, change.options.limits, change.options.progress).open(source))
        offered = opened.newest(version)
        name = _name_for(before, given.source, offered)
        after = replace(
            before, dependencies=before.dependencies | {name: _merged(before.dependencies.get(name), given)}
        )
        if after.fits(name):
            check_offer(opened, opened.newest(after.dependencies[name].version), after.locked[name])
            return change.commit(after, granted=given.skills)
        earlier = {name: _earlier_file(change, name, stack)}
        after = _choose(change, after, name, opened)
        return _with_pages(change, change.commit(after, earlier=earlier, granted=given.skills), earlier)


def update(home: Home, name: str | None = None, options: Options | None = None) -> ProjectResult:
    """Lock the highest Release in range of one Package, or of all, and sync. The lock then fits `octx.toml` again.

    Raises:
        NotFound: The project has no such Package.
        Refused: A source serves another Asset, has changed a Release, or has gone back in version.
        ConfirmationRequired: As for `import_octx`.
    """
    with changing(home, options or Options()) as change, ExitStack() as stack:
        before = change.before
        asked = before.name_of(name) if name else None
        after = replace(before, locked=_still_asked_for(before))
        earlier: dict[str, Path | None] = {}
        for key, dependency in before.dependencies.items():
            if asked in (None, key) or not after.fits(key):
                with change.fetching(after, key).open(after.path_of(dependency.source)) as source:
                    after = _choose(change, after, key, source)
                old = before.locked.get(key)
                if not old or old.package_digest != after.locked[key].package_digest:
                    earlier[key] = _earlier_file(change, key, stack)
        return _with_pages(change, change.commit(after, earlier=earlier), earlier)


def remove(home: Home, name: str) -> ProjectResult:
    """Take a Package out of the project, with its skill folders. The home caches it until `prune`.

    Raises:
        NotFound: The project has no such Package.
    """
    with changing(home, Options()) as change:
        before = change.before
        gone = before.name_of(name)
        result = change.drop(gone)
    if gone in before.locked and not any(each.name == gone for each in result.packages):  # it was never synced here
        was = before.locked[gone]
        result.packages.append(
            PackageOutcome(gone, "removed", was.asset_id, was.version, was.package_digest, was.signer)
        )
    return result


def outdated(home: Home, options: Options | None = None) -> list[Availability]:
    """Ask each source what it has. The project does not change; the answer is kept for `list` and the Studio."""
    project = read_project(home.project)
    project.check_lock()
    how = Fetching(limits=options.limits if options else None)
    found = [
        availability(how, name, project.path_of(wanted.source), project.locked[name], wanted.version)
        for name, wanted in project.dependencies.items()
    ]
    seen = seen_by(home)
    with home.write() as db:
        for each in found:
            if not each.error and each.name in seen and seen[each.name].release.version == each.version:
                installations.set_available(db, seen[each.name].key, each.wanted if each.can_update else None)
    return found


def _recorded(root: Path, given: str | os.PathLike[str]) -> str:
    """A source, file or folder as `octx.toml` holds it: relative to the project, unless it was given otherwise."""
    text = os.fspath(given)
    if not text:
        raise SagError("A source, file or folder is empty.")
    if octx.is_remote(text):
        return octx.public_location(text)
    expanded = os.path.expanduser(text)
    path = Path(os.path.abspath(expanded))
    if os.path.isabs(expanded) and not path.is_relative_to(root):
        return text
    return Path(os.path.relpath(path, root)).as_posix()


def _name_for(project: Project, source: str, offered: "octx.Release") -> str:
    """The name that the project has for this Asset or this source, else the Asset's own."""
    same_asset = [name for name, each in project.locked.items() if each.asset_id == offered.asset_id]
    same_source = [name for name, each in project.dependencies.items() if each.source.rstrip("/") == source.rstrip("/")]
    if same_asset or same_source:
        return (same_asset or same_source)[0]
    name = " ".join("".join(char if char.isprintable() else " " for char in offered.name).split()) or "package"
    is_taken = name.casefold() in map(str.casefold, project.dependencies | project.locked)
    return f"{name}-{offered.asset_id[-8:]}" if is_taken else name


def _still_asked_for(project: Project) -> dict[str, Locked]:
    """The lock without what `octx.toml` has dropped. A Package that was only renamed keeps its Asset and signer."""
    dropped = {each.source: each for name, each in project.locked.items() if name not in project.dependencies}
    entries = {
        name: project.locked.get(name) or dropped.get(octx.public_location(wanted.source))
        for name, wanted in project.dependencies.items()
    }
    return {name: each for name, each in entries.items() if each}


def _merged(old: Dependency | None, given: Dependency) -> Dependency:
    if not old:
        return given
    skills = list(dict.fromkeys([*old.skills, *given.skills]))
    return Dependency(given.source, given.version or old.version, given.signers or old.signers, skills)


def _choose(change: Change, project: Project, name: str, source: "octx.Source") -> Project:
    """Verify and prepare the highest Release in range, and return the project with that locked."""
    wanted, old = project.dependencies[name], project.locked.get(name)
    offered = source.newest(wanted.version)
    # A range that shuts out the locked Release is the user's own request to go elsewhere, even back.
    is_moved = bool(old and wanted.version and not octx.in_range(old.version, wanted.version))
    if old and project.fits(name):
        check_offer(source, offered, old)
    elif old and old.asset_id != offered.asset_id:
        raise Refused(
            f"{name} is the Asset {old.asset_id}, but {source.location} serves another ({offered.asset_id}). "
            "Nothing changed. If that is right, remove it and add it again.",
            code="OCTX_SOURCE_OTHER_ASSET",
        )
    with take_release(change.home, source, offered, change.fetching(project, name)) as intake:
        _confirm(change, project, name, intake, is_moved=is_moved)
        release = intake.release()
        locked = Locked(
            octx.public_location(wanted.source),
            release.asset_id,
            release.version,
            release.package_digest,
            release.signer,
        )
        project = replace(project, locked=project.locked | {name: locked})
        change.prepare(project, name, intake, is_chosen=True)
    return project


def _confirm(change: Change, project: Project, name: str, intake: Intake, *, is_moved: bool) -> None:
    candidate, old = intake.candidate, project.locked.get(name)
    published = (candidate.name or "").casefold()
    namesakes = [] if old else [each.asset_id for key, each in project.locked.items() if key.casefold() == published]
    expected = (old.signer if old else None) or change.expected_signer(intake)
    plan = make_plan(candidate, old, namesakes=namesakes, expected_signer=expected)
    # An unchanged Release needs nothing to go on serving, but another signer would go into the lock.
    if reason := signer_change(candidate, expected):
        plan.confirmations["signer"] = reason
    if is_moved:
        plan.confirmations.pop("rollback", None)
    plan.require(change.options.confirm)
    change.notes.extend(plan.notes)


def _earlier_file(change: Change, name: str, stack: ExitStack) -> Path | None:
    """The Release that was locked before the command, for as long as `stack` lasts. None if it cannot be had."""
    before = change.before
    if name not in before.locked or name not in before.dependencies:
        return None
    try:
        how = replace(change.fetching(before, name), signers=None)  # its digest is in the lock
        return stack.enter_context(change.take_locked(before, name, how)).package.source
    except (octx.OctxError, OSError) as error:
        _log.info("%s %s cannot be compared with the new Release: %s", name, before.locked[name].version, error)
        return None


def _with_pages(change: Change, result: ProjectResult, earlier: dict[str, Path | None]) -> ProjectResult:
    """Say what changed against the old lock, which in a fresh clone is not what this home had."""
    packages = []
    for each in result.packages:
        old, path = change.before.locked.get(each.name), earlier.get(each.name)
        if old and each.name in earlier and old.package_digest != each.package_digest:
            pages = (
                changed_pages(path, kept_path(change.home, each.package_digest), change.options.limits)
                if path
                else None
            )
            packages.append(replace(each, action="updated", previous_version=old.version, pages=pages))
        else:
            packages.append(each)
    return replace(result, packages=packages)
