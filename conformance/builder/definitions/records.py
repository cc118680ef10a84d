"""The shape of single records."""

from typing import Any

from ..case import STRUCTURE, invalid, valid
from ..package import ABSENT, Package, jsonl
from ..samples import (
    ASSET,
    CHUNK_1,
    CHUNK_2,
    CHUNK_EVENTS,
    CHUNKS,
    DOCUMENT_1,
    ENTITIES,
    ENTITY_2,
    EVENT_1,
    EVENT_2,
    EVENT_ENTITIES,
    EVENTS,
    STRUCTURED,
    UNKNOWN_ID,
)


def chunk(**changes: Any) -> Package:
    return STRUCTURED.record(CHUNKS, 1, **changes)


def event(**changes: Any) -> Package:
    return STRUCTURED.record(EVENTS, 1, **changes)


def entity(**changes: Any) -> Package:
    return STRUCTURED.record(ENTITIES, 1, **changes)


def mention(**changes: Any) -> Package:
    return STRUCTURED.record(EVENT_ENTITIES, 1, **changes)


def renamed(old: str, new: str) -> Package:
    """With an ID changed everywhere, so that every reference still resolves."""
    package = STRUCTURED
    for path, data in STRUCTURED.files.items():
        package = package.put(path, data.replace(old.encode(), new.encode()))
    return package


def numbered(identity: str) -> Package:
    return renamed(f'"{identity}"', "7")


def twice(path: str, **changes: Any) -> Package:
    return STRUCTURED.append(path, STRUCTURED.records(path)[0] | changes)


def backwards(*paths: str) -> Package:
    package = STRUCTURED
    for path in paths:
        package = package.put(path, jsonl(*reversed(STRUCTURED.records(path))))
    return package


CASES = [
    invalid(
        "REC-1", "chunk with no ID", STRUCTURED.append(CHUNKS, {"document_id": DOCUMENT_1, "ordinal": 2, "text": "x"})
    ),
    invalid("REC-1", "chunk with no document", chunk(document_id=ABSENT), also="SAG-1"),
    invalid("REC-1", "chunk with no ordinal", chunk(ordinal=ABSENT)),
    invalid("REC-1 REC-5", "chunk with content in place of text", chunk(text=ABSENT, content="Keep it in a tin.")),
    invalid("REC-1", "chunk with empty text", chunk(text="")),
    valid("REC-1", "chunk whose text is a space", chunk(text=" ")),
    invalid("REC-1", "event with no ID", STRUCTURED.append(EVENTS, {"title": "Pouring", "content": "Tea is poured."})),
    invalid("REC-1", "event with no title", event(title=ABSENT)),
    invalid("REC-1", "event with an empty title", event(title="")),
    invalid("REC-1", "event with a summary in place of content", event(content=ABSENT, summary="In a tin.")),
    invalid("REC-1", "event with empty content", event(content="")),
    invalid("REC-1", "entity with no ID", STRUCTURED.append(ENTITIES, {"name": "Cup", "type": "tool"})),
    invalid("REC-1", "entity with no name", entity(name=ABSENT)),
    invalid("REC-1", "entity with an empty name", entity(name="")),
    invalid("REC-1", "entity with no type", entity(type=ABSENT)),
    invalid("REC-1", "entity with an empty type", entity(type="")),
    invalid(
        "REC-1", "chunk relation with one end", STRUCTURED.append(CHUNK_EVENTS, {"chunk_id": CHUNK_1}), also="SAG-2"
    ),
    invalid(
        "REC-1",
        "entity relation with one end",
        STRUCTURED.append(EVENT_ENTITIES, {"entity_id": ENTITY_2}),
        also="SAG-3",
    ),
    invalid("REC-1", "relation with no chunk", STRUCTURED.append(CHUNK_EVENTS, {"event_id": EVENT_1}), also="SAG-2"),
    invalid("REC-1", "relation with no entity", STRUCTURED.append(EVENT_ENTITIES, {"event_id": EVENT_1}), also="SAG-3"),
    invalid("REC-2", "negative ordinal", chunk(ordinal=-1)),
    invalid("REC-2", "fractional ordinal", chunk(ordinal=1.5)),
    invalid("REC-2", "ordinal as a string", chunk(ordinal="1")),
    invalid("REC-2", "ordinal as a boolean", chunk(ordinal=True)),
    valid("REC-2", "ordinal with a zero fraction", chunk(ordinal=1.0)),
    valid("REC-2 SAG-7", "ordinal beyond 32 bits", chunk(ordinal=2**32)),
    invalid("REC-2", "text as a list", chunk(text=["Keep", "it"])),
    invalid("REC-2", "title as a number", event(title=1)),
    invalid("REC-2", "content as an object", event(content={"text": "In a tin."})),
    invalid("REC-2", "entity name as a number", entity(name=1)),
    invalid("REC-2", "entity type as a list", entity(type=["tool"])),
    invalid("REC-2", "level as a boolean", event(parent_id=EVENT_1, level=True)),
    valid("REC-2", "event with a summary and a category", event(summary="In a tin.", category="storage")),
    valid("REC-2", "empty optional strings", event(summary="", category="").record(ENTITIES, 0, description="")),
    invalid("REC-2", "null summary", event(summary=None)),
    invalid("REC-2", "category as a list", event(category=["storage"])),
    invalid("REC-2", "level zero", event(parent_id=EVENT_1, level=0), also="SAG-5"),
    invalid("REC-2", "level as a string", event(parent_id=EVENT_1, level="1")),
    invalid("REC-2", "null parent and level", event(parent_id=None, level=None), also="SAG-4"),
    invalid("REC-2", "entity description as a number", entity(description=1)),
    valid("REC-2", "entity type in any vocabulary", entity(type="器具 / Kitchen Ware")),
    valid("REC-2", "relation with a weight and a description", mention(weight=0.5, description="What is stored")),
    valid("REC-2", "weights have no range", mention(weight=-3).record(EVENT_ENTITIES, 0, weight=1000)),
    invalid("REC-2", "weight as a string", mention(weight="0.5")),
    invalid("REC-2", "weight as a boolean", mention(weight=True)),
    invalid("REC-2", "null relation description", mention(description=None)),
    invalid("ID-1", "chunk ID in capitals", renamed(CHUNK_2, CHUNK_2.upper()), STRUCTURE),
    invalid("ID-1", "event ID with a type prefix", renamed(EVENT_2, f"event_{EVENT_2}"), STRUCTURE),
    invalid("ID-1", "entity ID with a trailing newline", renamed(ENTITY_2, ENTITY_2 + r"\n"), STRUCTURE),
    invalid("ID-1", "reference in capitals", mention(event_id=EVENT_2.upper()), STRUCTURE, also="SAG-3"),
    invalid("ID-1", "chunk ID as a number", numbered(CHUNK_2), STRUCTURE),
    invalid("ID-1", "event ID as a number", numbered(EVENT_2), STRUCTURE),
    invalid("ID-1", "entity ID as a number", numbered(ENTITY_2), STRUCTURE),
    invalid(
        "ID-1",
        "unrelated chunk with an ID in capitals",
        twice(CHUNKS, id=UNKNOWN_ID.upper(), ordinal=2),
        STRUCTURE,
        rule_set="sag",
    ),
    invalid(
        "ID-1", "unrelated chunk with a number as its ID", twice(CHUNKS, id=7, ordinal=2), STRUCTURE, rule_set="sag"
    ),
    invalid("ID-2", "chunk with the Asset's ID", renamed(CHUNK_2, ASSET), STRUCTURE),
    invalid("ID-2", "event with the Asset's ID", renamed(EVENT_2, ASSET), STRUCTURE),
    invalid("ID-2", "event with a document's ID", renamed(EVENT_2, DOCUMENT_1), STRUCTURE),
    invalid("ID-2", "entity with a document's ID", renamed(ENTITY_2, DOCUMENT_1), STRUCTURE),
    invalid("ID-2", "entity with a chunk's ID", renamed(ENTITY_2, CHUNK_2), STRUCTURE),
    invalid("ID-2", "entity with an event's ID", renamed(ENTITY_2, EVENT_2), STRUCTURE),
    invalid("ID-2", "two chunks with one ID", twice(CHUNKS, ordinal=2), STRUCTURE),
    invalid("ID-2", "two events with one ID", twice(EVENTS, title="Steeping"), STRUCTURE),
    invalid("ID-2", "chunk with its document's ID", renamed(CHUNK_2, DOCUMENT_1), STRUCTURE),
    invalid("ID-2", "event with a chunk's ID", renamed(EVENT_2, CHUNK_2), STRUCTURE),
    invalid("ID-2", "entity with the Asset's ID", renamed(ENTITY_2, STRUCTURED.head["asset"]["id"]), STRUCTURE),
    invalid("ID-2", "same entity twice", STRUCTURED.append(ENTITIES, STRUCTURED.records(ENTITIES)[0]), STRUCTURE),
    invalid("REC-3", "parent with no level", event(parent_id=EVENT_1), also="SAG-5"),
    invalid("REC-3", "level with no parent", event(level=1), also="SAG-5"),
    invalid("REC-4", "event with a chunk ID", event(chunk_id=CHUNK_2)),
    invalid("REC-4", "event with references", event(references=[CHUNK_2])),
    invalid("REC-4", "event with a rank", event(rank=0)),
    invalid("REC-4", "entity with a normalised name", entity(normalized_name="tin")),
    invalid("REC-4", "entity with a type ID", entity(entity_type_id=UNKNOWN_ID)),
    invalid("REC-4", "entity with an index ID", entity(index_id=UNKNOWN_ID)),
    invalid("REC-4", "entity with an index status", entity(index_status="ready")),
    invalid("REC-4", "entity with an embedding", entity(embedding=[0.0, 1.0])),
    invalid("REC-4", "entity with a null vector", entity(vector=None)),
    valid("REC-5", "chunk with unknown fields", chunk(heading="Tea", span=[40, 65])),
    valid("REC-5", "event with unknown fields", event(start_time="2026-01-01T08:00:00", keywords=["tin"])),
    valid("REC-5 REC-4", "barred name inside an unknown field", entity(extra_data={"vector": [1]})),
    valid("REC-5 REC-4", "name barred only for another record", chunk(rank=1, normalized_name="x")),
    valid("REC-5", "relations with unknown fields", mention(by="model").record(CHUNK_EVENTS, 0, confidence=0.9)),
    valid("REC-5", "relation with an unknown field named id", STRUCTURED.record(CHUNK_EVENTS, 0, id=17)),
    valid("REC-5", "lines in reverse order", backwards(CHUNKS, EVENTS, ENTITIES, CHUNK_EVENTS, EVENT_ENTITIES)),
]
