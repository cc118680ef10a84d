"""Decide what to do with one skill folder, and do it.

Only a folder that is empty, or exactly as we left it, is ever written to.
"""

from collections.abc import Callable, Iterable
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
        earlier: The skills that may have been written to that place without this ledger's knowledge.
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
    entry = entry or _recognised(found, offer)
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
    if same_bytes(found, offer.skill().state()):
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


def carry_out(step: Step, ledger: Ledger, ledger_file: Path) -> SkillChange | None:
    """Take the step, and bring `ledger` up to date. The caller holds its lock, and saves it at the end."""
    key, change = str(step.folder), step.change
    if step.skill and change:
        return _write(step, step.skill, change, ledger, ledger_file)
    if change and change.action == "removed":
        disk.remove(step.folder)
    elif step.folder.parent.resolve() == step.folder.parent:
        disk.discard_stage(step.folder)
    if step.entry:
        ledger.folders[key] = step.entry
    else:
        ledger.folders.pop(key, None)
    return change


def _write(step: Step, skill: Skill, change: SkillChange, ledger: Ledger, ledger_file: Path) -> SkillChange:
    key = str(step.folder)
    try:
        # The state is read back, since not every disk keeps executable bits.
        written = {skill.digest(): disk.read_state(disk.stage(step.folder, skill))}
        # Both states are on record before the switch, so the folder stays ours wherever the process dies.
        ledger.folders[key] = Entry(change.package, (step.entry.written if step.entry else {}) | written)
        save_ledger(ledger_file, ledger)
        if (found := disk.read_state(step.folder)) != step.found:
            ledger.folders.pop(key)
            if step.entry:
                ledger.folders[key] = step.entry
            return SkillChange("edited", key, change.package, differences(step.found, found), blocked=True)
        disk.put_in_place(step.folder)
    finally:
        disk.discard_stage(step.folder)
    ledger.folders[key] = Entry(change.package, written)
    return change


def _recognised(found: FolderState, offer: Offer) -> Entry | None:
    for skill in offer.earlier():
        if same_bytes(found, skill.state()):
            return Entry(offer.package, {skill.digest(): found})
    return None


def _edited(folder: Path, entry: Entry, found: FolderState) -> SkillChange:
    files = min((differences(state, found) for state in entry.written.values()), key=len)
    return SkillChange("edited", str(folder), entry.package, files)
