"""`sync`: make what a project sees match its lock.

It runs at each checkout and mostly has nothing to do. That case takes no lock, opens no Package and imports little.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import octx
from octx_sag.errors import SagError
from octx_sag.projects.files import Project, read_project
from octx_sag.projects.results import Options, PackageOutcome, ProjectResult
from octx_sag.skills.folders import SkillSource, apply_skills, plan_skills
from octx_sag.storage import installations, packages, pins
from octx_sag.storage.home import Home, project_key
from octx_sag.storage.installations import Installation, Release


def sync(home: Home, options: Options | None = None) -> ProjectResult:
    """Make the Installations and the skill folders of `home.project` exactly what its lock says.

    Raises:
        NotFound: There is no project.
        Refused: The lock is out of date, a Release has another signer than it says, or is not cached when offline.
        ConfirmationRequired: This home knows an Asset by another signer.
    """
    options = options or Options()
    project = read_project(home.project)
    project.check_lock()
    seen = seen_by(home)
    if _is_in_step(home, project) and not can_index_more(list(seen.values()), options):
        skills = apply_skills(plan_skills(home.path, project.root, skill_sources(home, project, seen, {})))
        return ProjectResult(str(project.root), outcomes(seen, seen), skills)

    from octx_sag.projects.switching import changing

    with changing(home, options) as change:
        return change.commit(change.before)


def is_behind_lock(home: Home) -> bool:
    """Whether `sync` has work to do, or would refuse."""
    try:
        project = read_project(home.project)
        project.check_lock()
        return not _is_in_step(home, project)
    except (SagError, OSError):
        return True


def _is_in_step(home: Home, project: Project) -> bool:
    return seen_by(home).keys() == project.locked.keys() == verified(home, project).keys()


def seen_by(home: Home) -> dict[str, Installation]:
    """The project's Installations, by its names for them."""
    with home.read() as db:
        return {each.name: each for each in installations.all_installations(db)}


def verified(home: Home, project: Project) -> dict[str, pins.Pin]:
    """The pins that are what the lock says, and were checked against the signers that are listed now."""
    with home.read() as db:
        seen = {each.key: each.release for each in installations.all_installations(db)}
        held = pins.pins_of(db, project_key(home.project))
    good = {}
    for pin in held:
        release, locked = seen[pin.installation], project.locked.get(pin.name)
        if (
            locked
            and pin == pin_for(project, pin.name, pin.installation)
            and (locked.asset_id, locked.version) == (release.asset_id, release.version)
            and locked.package_digest == release.package_digest
            and packages.kept_path(home, release.package_digest).exists()
        ):
            good[pin.name] = pin
    return good


def pin_for(project: Project, name: str, installation: int) -> pins.Pin:
    """The pin that stands for one of the project's Packages."""
    signers, locked = project.dependencies[name].signers, project.locked[name]
    listed = hashlib.sha256(Path(project.path_of(signers)).read_bytes()).hexdigest() if signers else None
    return pins.Pin(installation, name, locked.source, locked.signer, listed)


def can_index_more(seen: Sequence[Installation], options: Options) -> bool:
    """Whether indexing was cut short for one of them, or lacks what a configured model could add."""
    states = {each.state for each in seen}
    if states & {"installed", "indexing"}:
        return True
    if "degraded" not in states or not options.embed:
        return False
    from octx_sag.providers.embedder_settings import configured_embedder

    return configured_embedder() is not None


def skill_sources(
    home: Home, project: Project, seen: Mapping[str, Installation], earlier: Mapping[str, Path | None]
) -> list[SkillSource]:
    """The Packages that have skill folders. `earlier` has the file of the Release that a command moves one from."""
    sources = []
    for name, dependency in project.dependencies.items():
        if dependency.skills and name in seen:
            release = seen[name].release
            path = packages.kept_path(home, release.package_digest)
            earlier_path = earlier.get(name, path)
            sources.append(
                SkillSource(
                    asset_id=release.asset_id,
                    name=name,
                    package_digest=release.package_digest,
                    folders=dependency.skills,
                    open=partial(_open, release, path),
                    earlier=partial(_open, release, earlier_path) if earlier_path else None,
                )
            )
    return sources


def _open(release: Release, path: Path) -> "octx.OctxPackage":
    return octx.open_octx(path, validate=False, limits=packages.limits_of(release))


def outcomes(before: Mapping[str, Installation], after: Mapping[str, Installation]) -> list[PackageOutcome]:
    """What became of each Package, by name."""
    return [_outcome(name, before.get(name), after.get(name)) for name in sorted({*before, *after})]


def _outcome(name: str, old: Installation | None, new: Installation | None) -> PackageOutcome:
    shown = new or old
    assert shown
    release = shown.release
    described = partial(
        PackageOutcome,
        name,
        asset_id=release.asset_id,
        version=release.version,
        package_digest=release.package_digest,
        signer=release.signer,
    )
    if not new:
        return described("removed")
    if not old:
        return described("added", state=new.state, reason=new.reason)
    if old.key == new.key:
        return described("unchanged", state=new.state, reason=new.reason)
    return described("updated", previous_version=old.release.version, state=new.state, reason=new.reason)
