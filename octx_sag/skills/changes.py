"""What happened to skill folders, for a person and for a program."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from octx_sag.knowledge.skill_files import Skill

_SHOWN_FILES = 20
_SHOWN_DIFF_LINES = 400
# difflib takes time that grows with the square of a file's length.
_MAX_DIFF_LINES = 10_000

Action = Literal["added", "upgraded", "removed", "edited", "foreign"]
_HEADLINES: dict[Action, str] = {
    "added": "Added the skill {folder}.",
    "upgraded": "Updated the skill {folder}:",
    "removed": "Removed the skill {folder}.",
    "edited": "{folder} was edited, so it is left as it is:",
    "foreign": "{folder} is not ours, so it is left as it is. Against the skill in the Package {package}:",
}


@dataclass(frozen=True)
class SkillChange:
    """One folder that was written or removed, or that was left alone because it is `edited` or `foreign`.

    Attributes:
        files: What an upgrade did to each file, or else how the folder differs from the skill.
        diff: A unified diff of the text that an upgrade changed.
        blocked: The folder stands in the way of a skill that was due.
    """

    action: Action
    folder: str
    package: str
    files: dict[str, str] = field(default_factory=dict)
    diff: str = ""
    blocked: bool = False

    def __str__(self) -> str:
        folder = Path(self.folder)
        shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        lines = [_HEADLINES[self.action].format(folder=shown, package=self.package)]
        lines += _first([f"  {what}: {path}" for path, what in self.files.items()], _SHOWN_FILES, "files")
        lines += _first(self.diff.split("\n") if self.diff else [], _SHOWN_DIFF_LINES, "lines of the diff")
        if self.blocked:
            lines.append("  To get the Release's version, move the folder away and try again.")
        return "\n".join(lines)


@dataclass(frozen=True)
class SkillOutcome:
    """All that happened. A folder that is in step is not listed."""

    changes: list[SkillChange]

    @property
    def blocked(self) -> bool:
        """Whether some folder is behind its Release."""
        return any(change.blocked for change in self.changes)

    def describe(self) -> str:
        """The changes as text, which is empty if there are none. A skill in several folders gets its diff once."""
        texts, shown = [], set()
        for change in self.changes:
            texts.append(str(replace(change, diff="") if change.diff in shown else change))
            shown.add(change.diff)
        return "\n".join(texts)

    def to_list(self) -> list[dict[str, Any]]:
        """The changes as JSON data."""
        return [asdict(change) for change in self.changes]


def upgrade_diff(folder: Path, skill: Skill, files: Mapping[str, str]) -> str:
    """A unified diff from `folder` to `skill`, for the added and changed `files`. The instructions come first."""
    lines: list[str] = []
    for path in sorted(files, key=lambda path: path != skill.main):
        if files[path] in ("added", "changed"):
            old = (folder / path).read_bytes() if files[path] == "changed" else b""
            lines += file_diff(f"{skill.name}/{path}", old, skill.files[path].data)
    return "\n".join(lines)


def file_diff(name: str, old: bytes, new: bytes) -> Iterator[str]:
    """The lines of a unified diff. There are none for a binary or a very long file."""
    import difflib

    if b"\0" in old or b"\0" in new:
        return iter(())
    before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
    if max(len(before), len(after)) > _MAX_DIFF_LINES:
        return iter(())
    return difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", n=1, lineterm="")


def _first(lines: list[str], count: int, what: str) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], f"  and {len(lines) - count} more {what}"]
