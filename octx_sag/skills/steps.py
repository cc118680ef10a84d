"""Decide what to do with one skill folder, and do it.

Only a folder that is empty, or exactly as we left it, is ever written to.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from octx_sag.knowledge.skill_files import FolderState, Skill, differences, same_bytes
from octx_sag.skills import disk
from octx_sag.skills.changes import SkillChange, upgrade_diff
from octx_sag.skills.ledger import Entry, Ledger, save_ledger


class Offer(NamedTuple):
    """The skill that a folder should hold. Its files are read only if the ledger cannot settle the matter.

    Attributes:
        earlier: The skills that may have got to that place without this ledger's knowledge, and hold no edit.
    """

    package: str
    digest: str
    skill: Callable[[], Skill]
    earlier: Callable[[], Iterable[Skill]]


@dataclass(frozen=True)
class Step:
    """What is to happen to one folder.

    Attributes:
        found: The folder's state when this was decided.
        entry: What the ledger is to say of it, until anything is written. None is nothing.
        change: None if the folder is in step.
        skill: What to write, if anything.
    """

    folder: Path
    found: FolderState
    entry: Entry | None
    change: SkillChange | None = None
    skill: Skill | None = None


def decide(folder: Path, entry: Entry | None, offer: Offer) -> Step:
    """How to make `folder` hold the offered skill."""
    found = disk.read_state(folder)
    if not found:
        return Step(folder, found, None, SkillChange("added", str(folder), offer.package), offer.skill())
    if not entry or (entry.is_ours and not any(same_bytes(found, state) for state in entry.written.values())):
        entry = _recognised(found, offer) or entry
    if entry and entry.written.get(offer.digest) == found:
        return Step(folder, found, Entry(offer.package, {offer.digest: found}, entry.is_ours))
    if entry and entry.is_ours and found in entry.written.values():
        files = differences(found, offer.skill().state())
        diff = upgrade_diff(folder, offer.skill(), files)
        return Step(
            folder, found, entry, SkillChange("upgraded", str(folder), offer.package, files, diff), offer.skill()
        )
    if entry and entry.is_ours and offer.digest in entry.written:
        files = differences(entry.written[offer.digest], found)
        return Step(folder, found, entry, SkillChange("edited", str(folder), offer.package, files))
    if offer.skill().matches(found):
        # It got there another way, as when the folder is committed to git.
        return Step(folder, found, Entry(offer.package, {offer.digest: found}, bool(entry and entry.is_ours)))
    if entry and entry.is_ours:
        return Step(folder, found, entry, replace(_edited(folder, entry, found), blocked=True))
    files = {".": "not a plain folder"} if "." in found else differences(offer.skill().state(), found)
    return Step(folder, found, entry, SkillChange("foreign", str(folder), offer.package, files, blocked=True))


def decide_removal(folder: Path, entry: Entry) -> Step:
    """How to let go of a folder that no Package offers any more."""
    # If a link has taken a parent's place, the path no longer leads to what we wrote.
    found = disk.read_state(folder) if folder.parent.resolve() == folder.parent else {}
    if not found or not entry.is_ours:
        return Step(folder, found, None)
    if found in entry.written.values():
        return Step(folder, found, None, SkillChange("removed", str(folder), entry.package))
    return Step(folder, found, None, _edited(folder, entry, found))


def carry_out(steps: Sequence[Step], ledger: Ledger, ledger_file: Path) -> list[SkillChange]:
    """Take the steps, and bring `ledger` up to date. The caller holds its lock, and saves it at the end."""
    try:
        # The state is read back, since not every disk keeps executable bits.
        staged = {
            step.folder: {step.skill.digest(): disk.read_state(disk.stage(step.folder, step.skill))}
            for step in steps
            if step.skill
        }
        # Both states are on record before any switch, so a folder stays ours wherever the process dies.
        for step in steps:
            if step.skill and step.change:
                before = step.entry.written if step.entry else {}
                ledger.folders[str(step.folder)] = Entry(step.change.package, before | staged[step.folder])
        if staged:
            save_ledger(ledger_file, ledger)
        changes = [_finish(step, staged.get(step.folder), ledger) for step in steps]
    finally:
        for step in steps:
            if step.folder.parent.resolve() == step.folder.parent:
                disk.discard_stage(step.folder)
    return [change for change in changes if change]


def _finish(step: Step, staged: dict[str, FolderState] | None, ledger: Ledger) -> SkillChange | None:
    entry, change = step.entry, step.change
    if change and change.action in ("added", "upgraded", "removed"):
        # Staging takes a while, and a person may have been at the folder meanwhile.
        found = disk.read_state(step.folder)
        if found != step.found:
            files = differences(step.found, found)
            change = SkillChange("edited", change.folder, change.package, files, blocked=bool(staged))
        elif staged:
            disk.put_in_place(step.folder)
            entry = Entry(change.package, staged)
        else:
            disk.remove(step.folder)
    if entry:
        ledger.folders[str(step.folder)] = entry
    else:
        ledger.folders.pop(str(step.folder), None)
    return change


def _recognised(found: FolderState, offer: Offer) -> Entry | None:
    for skill in offer.earlier():
        if skill.matches(found):
            return Entry(offer.package, {skill.digest(): found})
    return None


def _edited(folder: Path, entry: Entry, found: FolderState) -> SkillChange:
    files = min((differences(state, found) for state in entry.written.values()), key=len)
    return SkillChange("edited", str(folder), entry.package, files)
