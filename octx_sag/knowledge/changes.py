"""Which knowledge differs between two Releases of a carrier. Installing calls this, so it loads no models."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from octx import OctxError

if TYPE_CHECKING:
    from octx import OctxPackage

EXTENSION = "extensions/org.octx.knowledge/1.0"
REVISIONS_PATH = f"{EXTENSION}/revisions.jsonl"


@dataclass(frozen=True)
class KnowledgeChange:
    """One item that a switch of Releases adds, revises, relabels (topic or tags only) or removes."""

    change: Literal["added", "revised", "relabelled", "removed"]
    knowledge_id: str
    title: str
    old_revision: int | None
    new_revision: int | None

    def to_dict(self) -> dict[str, Any]:
        """The change as JSON data."""
        return asdict(self)

    def __str__(self) -> str:
        numbers = f" (revision {self.old_revision} to {self.new_revision})" if self.change == "revised" else ""
        return f"{self.change}: {' '.join(self.title.split())}{numbers}"


class _Entry(NamedTuple):
    title: str
    number: int
    content: object
    labels: object


def knowledge_changes(old: "OctxPackage", new: "OctxPackage") -> list[KnowledgeChange]:
    """The changes from `old` to `new`. There are none unless both carry readable knowledge revisions."""
    try:
        before, after = _entries(old), _entries(new)
    except (OctxError, LookupError, TypeError, ValueError):
        # An extension is outside validation, so a valid Package can hold anything there, or nothing.
        return []
    changes = []
    for key, entry in after.items():
        earlier = before.get(key)
        if not earlier:
            changes.append(KnowledgeChange("added", key, entry.title, None, entry.number))
        elif earlier.content != entry.content:
            changes.append(KnowledgeChange("revised", key, entry.title, earlier.number, entry.number))
        elif earlier.labels != entry.labels:
            changes.append(KnowledgeChange("relabelled", key, entry.title, earlier.number, entry.number))
    gone = ((key, entry) for key, entry in before.items() if key not in after)
    return changes + [KnowledgeChange("removed", key, entry.title, entry.number, None) for key, entry in gone]


def _entries(package: "OctxPackage") -> dict[str, _Entry]:
    return {
        str(record["knowledge_id"]): _Entry(
            str(record["content"]["title"]),
            int(record["number"]),
            record["content"],
            (record.get("topic"), record["tags"]),
        )
        for record in package.iter_jsonl(REVISIONS_PATH)
    }
