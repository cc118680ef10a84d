"""What a build did: how the Release differs from the last one, and what happened to the source's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from octx.authoring.fingerprints import Fingerprint

_NAMED = 10


@dataclass
class BuildSummary:
    """The first four fields hold Package paths; the next four hold names in the source.

    Attributes:
        moved: The earlier path of each moved document. One that was also edited is in `changed` too.
        converted: For each page, every change other than an added key.
        left_out: The reason for each file. A name that ends in `/` stands for a folder.
        no_longer_ignored: The pages that an ignore file left out of the last Release, and that are in this one.
        outside: The files from outside the source that pages include or show, by their path from the source.
        unchanged: Nothing differs from the previous Release, so no new one was made.
        line_endings_only: Whether the Release differs from the last one in line endings alone.
    """

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    converted: dict[str, tuple[str, ...]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    no_longer_ignored: list[str] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)
    new_asset: bool = False
    unchanged: bool = False
    line_endings_only: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The summary as JSON data."""
        return vars(self) | {
            "moved": [{"from": old, "to": new} for new, old in self.moved.items()],
            "converted": [{"path": name, "changes": list(changes)} for name, changes in self.converted.items()],
            "left_out": [{"path": name, "reason": reason} for name, reason in self.left_out.items()],
        }

    def changes(self) -> dict[str, list[str]]:
        """The differences from the last Release, under their headings."""
        moves = [f"{old} -> {new}" for new, old in self.moved.items()]
        return {"added": self.added, "changed": self.changed, "moved": moves, "removed": self.removed}

    def describe_changes(self) -> str:
        """The differences in a sentence."""
        parts = []
        for heading, names in self.changes().items():
            if len(names) > _NAMED:
                parts.append(f"{heading} {', '.join(names[:_NAMED])} and {len(names) - _NAMED:,} more")
            elif names:
                parts.append(f"{heading} {', '.join(names)}")
        if self.line_endings_only:
            parts.append("only line endings differ")
        return "; ".join(parts)


def compare(
    earlier: Mapping[str, Fingerprint],
    earlier_ids: Mapping[str, str],
    current: Mapping[str, Fingerprint],
    current_ids: Mapping[str, str],
) -> BuildSummary:
    """Compare two Releases: documents by ID, other files by path."""
    origins = {earlier_ids.get(path, path): path for path in earlier}
    summary, same_text = BuildSummary(), True
    for path, mark in sorted(current.items()):
        if (origin := origins.pop(current_ids.get(path, path), None)) is None:
            summary.added.append(path)
            continue
        if origin != path:
            summary.moved[path] = origin
        if earlier[origin].packed != mark.packed:
            summary.changed.append(path)
            same_text = same_text and bool(mark.text) and mark.text == earlier[origin].text
    summary.removed = sorted(origins.values())
    is_only_changed = summary.changed and not (summary.added or summary.moved or summary.removed)
    summary.line_endings_only = bool(is_only_changed and same_text)
    return summary
