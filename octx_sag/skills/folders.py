"""Keep a project's skill folders in step with its Packages.

    outcome = apply_skills(plan_skills(home.path, project, sources))

Planning writes nothing and raises every refusal, so a caller can plan before it changes anything else. With nothing
to do, no Package is opened and nothing is written.
"""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from octx_sag.errors import Refused
from octx_sag.knowledge.skill_files import Skill, windows_refuses
from octx_sag.skills import disk
from octx_sag.skills.changes import SkillOutcome
from octx_sag.skills.ledger import Ledger, Listing, ledger_path, load_ledger, save_ledger
from octx_sag.skills.steps import Offer, Step, carry_out, decide, decide_removal

if TYPE_CHECKING:
    from octx import OctxPackage


@dataclass(frozen=True)
class SkillSource:
    """A Release whose skills a project wants on disk.

    Attributes:
        folders: Where its skills go, relative to the project.
        open: Opens its Package.
        earlier: Opens the Release that the project pinned until now, if it pinned one. A folder that matches that
            Release is ours, though another home wrote it.
    """

    asset_id: str
    name: str
    package_digest: str
    folders: Sequence[str]
    open: Callable[[], "OctxPackage"]
    earlier: Callable[[], "OctxPackage"] | None = None


@dataclass(frozen=True)
class SkillPlan:
    """The folders that a project should have, and the steps that would get it there now."""

    ledger_file: Path
    offers: dict[Path, Offer]
    releases: dict[str, list[Listing]]
    granted: list[str]
    steps: list[Step]
    has_work: bool


def plan_skills(
    home: Path, project: Path, sources: Sequence[SkillSource], *, granted: Iterable[str | os.PathLike[str]] = ()
) -> SkillPlan:
    """Work out what `apply_skills` would do. Folders of ours that no source offers are to be removed.

    Args:
        granted: Folders that the user has just named. Only those, now or earlier, may lie outside the project.

    Raises:
        Refused: A folder is outside the project, a Package has no skills or hidden Unicode, or two share a skill.
    """
    project = project.resolve()
    ledger_file = ledger_path(home, project)
    ledger = load_ledger(ledger_file)
    named = (_resolved(project, folder) for folder in granted)
    outside = sorted({*ledger.granted, *(str(folder) for folder in named if not folder.is_relative_to(project))})

    offers: dict[Path, Offer] = {}
    releases: dict[str, list[Listing]] = {}
    claims: dict[tuple[Path, str], SkillSource] = {}
    for source in (each for each in sources if each.folders):
        destinations = dict.fromkeys(_destination(project, folder, outside) for folder in source.folders)
        skills = functools.cache(functools.partial(_checked_skills, source))
        earlier = functools.cache(functools.partial(_earlier_skills, source))
        listings = ledger.releases.get(source.package_digest) or [_listing(skill) for skill in skills().values()]
        releases[source.package_digest] = listings
        for listing in listings:
            offer = _offer(source, listing, skills, earlier)
            for destination in destinations:
                _claim(claims, destination, listing, source)
                offers[destination / listing.name] = offer

    steps = _steps(offers, ledger)
    is_recorded = (releases, outside) == (ledger.releases, ledger.granted)
    has_work = not is_recorded or any(_is_work(step, ledger) for step in steps)
    return SkillPlan(ledger_file, offers, releases, outside, steps, has_work)


def apply_skills(plan: SkillPlan) -> SkillOutcome:
    """Write, upgrade and remove the planned folders, each in one step. Edited and foreign ones are only reported."""
    if not plan.has_work:
        return SkillOutcome([step.change for step in plan.steps if step.change])
    with locked_ledger(plan.ledger_file) as ledger:
        ledger.releases, ledger.granted = plan.releases, plan.granted
        # A person or another process may have been at the folders since the plan was made.
        return SkillOutcome(carry_out(_steps(plan.offers, ledger), ledger, plan.ledger_file))


@contextmanager
def locked_ledger(ledger_file: Path) -> Iterator[Ledger]:
    """Be the only one to change a ledger and its folders. It is saved if the block succeeds."""
    from filelock import FileLock

    ledger_file.parents[1].mkdir(mode=0o700, parents=True, exist_ok=True)
    ledger_file.parent.mkdir(exist_ok=True)
    with FileLock(ledger_file.with_suffix(".lock")):
        ledger = load_ledger(ledger_file)
        yield ledger
        save_ledger(ledger_file, ledger)


def _steps(offers: dict[Path, Offer], ledger: Ledger) -> list[Step]:
    unwanted = [(Path(key), entry) for key, entry in ledger.folders.items() if Path(key) not in offers]
    steps = [decide_removal(folder, entry) for folder, entry in unwanted]
    return steps + [decide(folder, ledger.folders.get(str(folder)), offer) for folder, offer in offers.items()]


def _is_work(step: Step, ledger: Ledger) -> bool:
    return bool(step.skill) or step.entry != ledger.folders.get(str(step.folder)) or disk.has_stage(step.folder)


def _resolved(project: Path, folder: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(project / os.path.expanduser(folder)))


def _destination(project: Path, folder: str, granted: Sequence[str]) -> Path:
    destination = _resolved(project, folder)
    if not destination.is_relative_to(project):
        if str(destination) not in granted:
            raise Refused(
                f"The skills folder {folder} leads outside the project, to {destination}. Nothing was written. "
                "If you want skills there, name that folder yourself when you add the Package.",
                code="OCTX_SAG_OUTSIDE_PROJECT",
            )
    # Git runs what it finds in there.
    elif ".git" in (name.lower().rstrip(". ") for name in destination.relative_to(project).parts):
        raise Refused(f"The skills folder {folder} is inside .git. Nothing was written.")
    if not next(place for place in (destination, *destination.parents) if os.path.lexists(place)).is_dir():
        raise Refused(f"The skills folder {folder} cannot be made: a file is in its place.")
    return destination


def _claim(
    claims: dict[tuple[Path, str], SkillSource], destination: Path, listing: Listing, source: SkillSource
) -> None:
    for name in (listing.name, listing.declared_name):
        other = claims.setdefault((destination, name.casefold()), source)
        if other is not source:
            raise Refused(
                f"Both {other.name} and {source.name} have a skill called {name!r} for {destination}. "
                "Nothing was written. Remove one of them, or give it another folder.",
                code="OCTX_SAG_SKILL_CLASH",
            )


def _offer(
    source: SkillSource, listing: Listing, skills: Callable[[], dict[str, Skill]], earlier: Callable[[], list[Skill]]
) -> Offer:
    return Offer(
        source.name,
        listing.digest,
        skill=lambda: skills()[listing.name],
        earlier=lambda: (skill for skill in earlier() if skill.name == listing.name),
    )


def _checked_skills(source: SkillSource) -> dict[str, Skill]:
    from octx_sag.knowledge.hidden_text import refuse_hidden
    from octx_sag.skills.reading import read_skills

    with source.open() as package:
        skills = read_skills(package)
    if not skills:
        raise Refused(f"{source.name} holds no skills, so it takes no skills folder.")
    files = {f"{skill.name}/{path}": file.data for skill in skills for path, file in skill.files.items()}
    refuse_hidden(source.name, files)
    if os.name == "nt":
        for path in files:
            if any(map(windows_refuses, path.split("/"))):
                raise Refused(f"Windows cannot hold the file {path!r} of {source.name}. Ask its author to rename it.")
    return {skill.name: skill for skill in skills}


def _earlier_skills(source: SkillSource) -> list[Skill]:
    from octx_sag.skills.reading import read_skills

    if not source.earlier:
        return []
    with source.earlier() as package:
        return read_skills(package)


def _listing(skill: Skill) -> Listing:
    from octx_sag.knowledge.skill_rules import read_instructions

    declared = read_instructions(skill.main, skill.files[skill.main].data, skill.name).name
    return Listing(skill.name, declared or skill.name, skill.digest())
