"""Knowledge items in the store. Revisions, decisions and label changes are only ever added."""

import json
import sqlite3
from typing import Literal

from pydantic import ValidationError

from octx import new_id
from octx_sag.errors import NotFound, Unreadable
from octx_sag.knowledge.base import folded
from octx_sag.knowledge.content import Content, Grounding
from octx_sag.knowledge.items import Decision, Item, ItemSummary, Label, LabelChange, Revision, status_after
from octx_sag.storage import item_index
from octx_sag.storage.ids import resolve_id, short_id

LabelKind = Literal["topic", "tag"]
_COLUMNS = [name for name in ItemSummary.model_fields if name != "stale"]
# As JSON, a row reaches its model in half the time that its columns take.
_SUMMARY = "json_object({})".format(
    ", ".join(f"'{name}', {'json(tags)' if name == 'tags' else name}" for name in _COLUMNS)
)


def item_id(db: sqlite3.Connection, given: str) -> str:
    """The full ID for a full or short one."""
    return resolve_id(db, "knowledge_items", "knowledge_id", given, "knowledge item")


def find_summary(db: sqlite3.Connection, knowledge_id: str) -> ItemSummary | None:
    """The item with exactly this ID."""
    row = db.execute(f"SELECT {_SUMMARY} FROM knowledge_items WHERE knowledge_id = ?", (knowledge_id,)).fetchone()
    return ItemSummary.model_validate_json(row[0]) if row else None


def summaries(db: sqlite3.Connection, recencies: list[int]) -> list[ItemSummary]:
    """The items that the index found, in its order."""
    query = f"SELECT {_SUMMARY} FROM json_each(?) CROSS JOIN knowledge_items ON recency = value ORDER BY key"
    return [ItemSummary.model_validate_json(row[0]) for row in db.execute(query, (json.dumps(recencies),))]


def load_item(db: sqlite3.Connection, given: str) -> Item:
    """The item with this full or short ID."""
    summary = find_summary(db, item_id(db, given))
    assert summary
    return Item(**dict(summary), head=load_revision(db, summary.knowledge_id, summary.revision))


def load_revision(db: sqlite3.Connection, knowledge_id: str, number: int) -> Revision:
    """One revision, with its decisions.

    Raises:
        NotFound: The item has no such revision.
        Unreadable: The revision is damaged.
    """
    query = "SELECT * FROM knowledge_revisions WHERE knowledge_id = ? AND number = ?"
    row = db.execute(query, (knowledge_id, str(number))).fetchone()
    if not row:
        raise NotFound(f"The knowledge item {short_id(knowledge_id)} has no revision {number}.")
    query = "SELECT verdict, reason, actor, decided_at FROM knowledge_decisions WHERE revision_id = ? ORDER BY position"
    decisions = [Decision(**decision) for decision in db.execute(query, (row["revision_id"],))]
    try:
        parts = {
            "content": Content.model_validate_json(row["content"]),
            "grounding": Grounding.model_validate_json(row["grounding"]),
        }
    except ValidationError as error:
        raise Unreadable(f"Revision {number} of the knowledge item {short_id(knowledge_id)} is damaged.") from error
    return Revision.model_validate({**row, **parts, "status": status_after(decisions), "decisions": decisions})


def revision_ids(db: sqlite3.Connection, knowledge_id: str) -> list[str]:
    """The IDs of an item's revisions, in the order of their numbers."""
    query = "SELECT revision_id FROM knowledge_revisions WHERE knowledge_id = ? ORDER BY number"
    return [row[0] for row in db.execute(query, (knowledge_id,))]


def bound_items(db: sqlite3.Connection, recencies: list[int]) -> list[tuple[int, str, int]]:
    """Of the items that the index found, those bound to an entity analysis: recency, ID and head revision."""
    query = """
        SELECT recency, knowledge_id, revision FROM json_each(?) CROSS JOIN knowledge_items ON recency = value
        CROSS JOIN knowledge_revisions USING (knowledge_id) WHERE number = revision AND instr(grounding, '"analysis":')
        ORDER BY key
    """
    return [(row[0], row[1], row[2]) for row in db.execute(query, (json.dumps(recencies),))]


def label_changes(db: sqlite3.Connection, knowledge_id: str) -> list[LabelChange]:
    """The history of an item's topic and tags."""
    query = "SELECT topic, tags, actor, changed_at FROM knowledge_label_changes WHERE knowledge_id = ? ORDER BY rowid"
    rows = db.execute(query, (knowledge_id,))
    return [LabelChange.model_validate({**row, "tags": json.loads(row["tags"])}) for row in rows]


def add_revision(db: sqlite3.Connection, revision: Revision) -> None:
    """Store a new revision."""
    db.execute(
        "INSERT INTO knowledge_revisions VALUES (:revision_id, :knowledge_id, :number, :parent_id, :actor, "
        ":created_at, :reason, :digest, :content, :grounding)",
        dict(revision)
        | {
            "content": revision.content.model_dump_json(exclude_none=True),
            "grounding": revision.grounding.model_dump_json(exclude_none=True),
        },
    )


def add_decision(db: sqlite3.Connection, revision_id: str, decision: Decision) -> None:
    """Store a new decision."""
    db.execute(
        "INSERT INTO knowledge_decisions VALUES (NULL, :revision_id, :verdict, :reason, :actor, :decided_at)",
        dict(decision, revision_id=revision_id),
    )


def last_decided(db: sqlite3.Connection, knowledge_id: str) -> int | None:
    """The number of the revision that has the item's last decision that was not taken back."""
    query = """
        SELECT number, verdict FROM knowledge_decisions JOIN knowledge_revisions USING (revision_id)
        WHERE knowledge_id = ? ORDER BY position DESC
    """
    undone: list[int] = []
    for number, verdict in db.execute(query, (knowledge_id,)):
        if verdict == "undo":
            undone.append(number)
        elif number in undone:
            undone.remove(number)
        else:
            return int(number)
    return None


def add_label_change(db: sqlite3.Connection, knowledge_id: str, change: LabelChange) -> None:
    """Store an item's new topic and tags."""
    db.execute(
        "INSERT INTO knowledge_label_changes VALUES (NULL, :knowledge_id, :topic, :tags, :actor, :changed_at)",
        dict(change, knowledge_id=knowledge_id, tags=json.dumps(change.tags)),
    )


def put_item(db: sqlite3.Connection, item: Item) -> None:
    """Store and index the present state of an item."""
    columns = ["recency", *_COLUMNS]
    db.execute(
        f"INSERT INTO knowledge_items ({', '.join(columns)}) VALUES ({', '.join(f':{name}' for name in columns)}) "
        "ON CONFLICT (knowledge_id) DO UPDATE SET "
        + ", ".join(f"{name} = :{name}" for name in columns if name != "knowledge_id"),
        dict(item, recency=item_index.reindex(db, item), tags=json.dumps(item.tags)),
    )


def add_reuse(db: sqlite3.Connection, revision_id: str, used_at: str) -> None:
    """Record that a revision was handed to an assistant."""
    db.execute("INSERT INTO knowledge_reuses VALUES (?, ?)", (revision_id, used_at))


def count_reuses(db: sqlite3.Connection, knowledge_id: str) -> int:
    """How often any revision of an item was handed to an assistant."""
    query = "SELECT count(*) FROM knowledge_reuses JOIN knowledge_revisions USING (revision_id) WHERE knowledge_id = ?"
    return int(db.execute(query, (knowledge_id,)).fetchone()[0])


def label_named(db: sqlite3.Connection, kind: LabelKind, name: str) -> Label | None:
    """The topic or tag with this name, in any case."""
    query = "SELECT label_id AS id, name FROM knowledge_labels WHERE kind = ? AND folded = ?"
    row = db.execute(query, (kind, folded(name))).fetchone()
    return Label(**row) if row else None


def label_with_id(db: sqlite3.Connection, kind: LabelKind, label_id: str) -> Label | None:
    """The topic or tag with exactly this ID."""
    query = "SELECT label_id AS id, name FROM knowledge_labels WHERE kind = ? AND label_id = ?"
    row = db.execute(query, (kind, label_id)).fetchone()
    return Label(**row) if row else None


def intern_label(db: sqlite3.Connection, kind: LabelKind, name: str) -> str:
    """The kept spelling of a topic or tag, which is created if it is new."""
    if known := label_named(db, kind, name):
        return known.name
    db.execute("INSERT INTO knowledge_labels VALUES (?, ?, ?, ?)", (new_id(), kind, folded(name), name))
    return name


def labels(db: sqlite3.Connection, kind: LabelKind) -> list[Label]:
    """Every topic or tag, by name."""
    query = "SELECT label_id AS id, name FROM knowledge_labels WHERE kind = ? ORDER BY folded"
    return [Label(**row) for row in db.execute(query, (kind,))]
