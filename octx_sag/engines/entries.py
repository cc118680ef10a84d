"""What zleap-sag's vector store holds for each row, and which text each of its vectors embeds. Pure."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from octx_sag.engines.rows import Row, Rows

_EVENT_CHARACTERS = 500


class Slot(NamedTuple):
    """Where the engine keeps the vectors of one role."""

    collection: str
    field: str


SLOTS = {
    "chunk.heading": Slot("source_chunks", "heading_vector"),
    "chunk.content": Slot("source_chunks", "content_vector"),
    "event.title": Slot("event_vectors_wide", "title_vector"),
    "event.content": Slot("event_vectors_wide", "content_vector"),
    "entity.name": Slot("entity_vectors", "vector"),
    "event_entity.relation": Slot("event_entity_vectors", "vector"),
}
LITE_ROLES = ("event.content", "event_entity.relation")


class Entry(NamedTuple):
    """One record of the vector store.

    Attributes:
        inputs: The text to embed, by role.
        is_portable: Whether every SAG embeds that text. One that does not is neither taken from a Package nor put in.
    """

    id: str
    payload: dict[str, Any]
    inputs: dict[str, str]
    is_portable: bool = True


def entries_of(rows: Rows) -> dict[str, Iterator[Entry]]:
    """The entries of each collection."""
    return {
        "source_chunks": map(_chunk, rows.chunks),
        "event_vectors_wide": _events(rows),
        "entity_vectors": map(_entity, rows.entities),
        "event_entity_vectors": _links(rows),
    }


def _some(row: Row, *columns: str) -> dict[str, Any]:
    return {name: row[name].isoformat() if isinstance(row[name], datetime) else row[name] for name in columns}


def _chunk(row: Row) -> Entry:
    payload = _some(row, "source_id", "rank", "heading", "content")
    payload |= {"chunk_id": row["id"], "chunk_type": "TEXT", "references": [], "content_length": len(row["content"])}
    heading = {"chunk.heading": row["heading"]} if row["heading"] else {}
    return Entry(row["id"], payload, heading | {"chunk.content": row["content"]})


def _events(rows: Rows) -> Iterator[Entry]:
    types = {row["id"]: row["type"] for row in rows.entities}
    entity_ids = defaultdict(list)
    for link in rows.links:
        entity_ids[link["event_id"]].append(link["entity_id"])
    for row in rows.events:
        payload = _place(row) | _some(row, "chunk_id", "rank", "title", "summary", "content", "category")
        payload |= _some(row, "start_time", "end_time") | {
            "event_id": row["id"],
            "type": row["source_type"],
            "entity_ids": entity_ids[row["id"]],
            "entity_types": sorted({types[identity] for identity in entity_ids[row["id"]]}),
            "keywords": {"extracted": row["keywords"]} if row["keywords"] else None,
        }
        content = f"{row['title']}\n\n{row['content'][:_EVENT_CHARACTERS]}"
        yield Entry(row["id"], payload, {"event.title": row["title"], "event.content": content})


def _place(event: Row) -> dict[str, Any]:
    return _some(event, "source_type", "source_id", "parent_id", "level") | {"article_id": event["source_id"]}


def _entity(row: Row) -> Entry:
    payload = _some(row, "type", "name", "normalized_name", "description") | {"entity_id": row["id"]}
    return Entry(row["id"], payload, {"entity.name": row["name"]})


def _links(rows: Rows) -> Iterator[Entry]:
    events, names = {row["id"]: row for row in rows.events}, {row["id"]: row["name"] for row in rows.entities}
    for row in rows.links:
        event = events[row["event_id"]]
        # Without a description the engine embeds two IDs, whatever a Package's recipe says. Words search better.
        text = row["description"] or f"{event['title']}\n\n{names[row['entity_id']]}"
        payload = _place(event) | _some(row, "event_id", "entity_id", "description")
        yield Entry(row["id"], payload, {"event_entity.relation": text}, bool(row["description"]))
