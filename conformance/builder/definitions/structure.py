"""How records join up, and where the two rule sets differ."""

from ..case import invalid, valid
from ..package import Package, jsonl
from ..samples import (
    ASSET,
    BREWING,
    BROKEN_STRUCTURE,
    CHUNK_1,
    CHUNK_2,
    CHUNK_3,
    CHUNK_EVENTS,
    CHUNKS,
    COFFEE,
    DOCUMENT_1,
    DOCUMENT_2,
    ENTITIES,
    ENTITY_1,
    ENTITY_2,
    ENTITY_3,
    EVENT_1,
    EVENT_2,
    EVENT_3,
    EVENT_ENTITIES,
    EVENTS,
    ROLES,
    SECOND_PAGE,
    STRUCTURED,
    UNKNOWN_ID,
)


def sourced(chunk: str, event: str, package: Package = STRUCTURED) -> Package:
    return package.append(CHUNK_EVENTS, {"chunk_id": chunk, "event_id": event})


def mentioned(event: str, entity: str, package: Package = STRUCTURED) -> Package:
    return package.append(EVENT_ENTITIES, {"event_id": event, "entity_id": entity})


def idle_chunk(package: Package) -> Package:
    return package.append(CHUNKS, {"id": CHUNK_3, "document_id": DOCUMENT_1, "ordinal": 2, "text": "# Tea"})


LOOSE_EVENT = STRUCTURED.append(EVENTS, {"id": EVENT_3, "title": "Timing", "content": "The steeping is timed."})
THREE_EVENTS = mentioned(EVENT_3, ENTITY_1, sourced(CHUNK_1, EVENT_3, LOOSE_EVENT))
TWO_DOCUMENTS = STRUCTURED.put(SECOND_PAGE, COFFEE)
NO_EVENTS = STRUCTURED.put(EVENTS, "").put(ENTITIES, "").put(CHUNK_EVENTS, "").put(EVENT_ENTITIES, "")
IDLE_CHUNK = idle_chunk(STRUCTURED)
TWO_SOURCES = sourced(CHUNK_1, EVENT_2)


def family(*parents: tuple[str, int] | None) -> Package:
    """Three events, each with its parent and level."""
    package = THREE_EVENTS
    for index, parent in enumerate(parents):
        if parent:
            package = package.record(EVENTS, index, parent_id=parent[0], level=parent[1])
    return package


def without_relation(path: str, index: int) -> Package:
    records = STRUCTURED.records(path)
    return STRUCTURED.put(path, jsonl(*records[:index], *records[index + 1 :]))


CASES = [
    invalid("SAG-1", "chunk of an unknown document", BROKEN_STRUCTURE),
    invalid("SAG-1", "chunk that names the Asset as its document", STRUCTURED.record(CHUNKS, 1, document_id=ASSET)),
    valid("SAG-1", "chunk text that is not in the document", STRUCTURED.record(CHUNKS, 1, text="Other words.")),
    invalid(
        "SAG-2",
        "relation from an unknown chunk",
        mentioned(EVENT_3, ENTITY_1, sourced(UNKNOWN_ID, EVENT_3, LOOSE_EVENT)),
    ),
    invalid(
        "SAG-2", "chunk related to an unknown event", sourced(CHUNK_1, UNKNOWN_ID), code="CHUNK_EVENT_EVENT_MISSING"
    ),
    invalid("SAG-2", "chunk related to an entity", sourced(CHUNK_1, ENTITY_1), code="CHUNK_EVENT_EVENT_MISSING"),
    invalid("SAG-3", "relation from an unknown event", mentioned(UNKNOWN_ID, ENTITY_1)),
    invalid(
        "SAG-3",
        "event related to an unknown entity",
        mentioned(EVENT_1, UNKNOWN_ID),
        code="EVENT_ENTITY_ENTITY_MISSING",
    ),
    invalid("SAG-3", "relation with its ends swapped", mentioned(ENTITY_2, EVENT_1), also="SAG-3"),
    valid("SAG-4 SAG-5 REC-3", "three generations", family(None, (EVENT_1, 1), (EVENT_2, 2))),
    valid("SAG-4 REC-5", "children before their parent", family((EVENT_3, 1), (EVENT_3, 1))),
    invalid("SAG-4", "parent that does not exist", family(None, (UNKNOWN_ID, 1))),
    invalid("SAG-4", "parent that is a chunk", family(None, (CHUNK_2, 1))),
    invalid("SAG-5", "level 5 child of a top-level event", family(None, (EVENT_1, 5))),
    invalid("SAG-5", "child on its parent's level", family(None, (EVENT_1, 1), (EVENT_2, 1))),
    invalid("SAG-6", "event that is its own parent", family((EVENT_1, 1))),
    invalid("SAG-6", "cycle of three events", family((EVENT_3, 1), (EVENT_1, 2), (EVENT_2, 3))),
    invalid("SAG-7", "ordinal used twice", STRUCTURED.record(CHUNKS, 1, ordinal=0)),
    invalid("SAG-7", "ordinal used twice in two spellings", STRUCTURED.record(CHUNKS, 1, ordinal=0.0)),
    valid("SAG-7", "ordinals with gaps", STRUCTURED.record(CHUNKS, 0, ordinal=3).record(CHUNKS, 1, ordinal=10)),
    valid(
        "SAG-7 SAG-9",
        "same ordinal in two documents",
        TWO_DOCUMENTS.record(CHUNKS, 1, document_id=DOCUMENT_2, ordinal=0),
    ),
    invalid("SAG-8", "chunk relation twice", sourced(CHUNK_1, EVENT_1), also="SET-2"),
    invalid(
        "SAG-8",
        "entity relation twice with two weights",
        mentioned(EVENT_1, ENTITY_1).record(EVENT_ENTITIES, 0, weight=2),
    ),
    invalid("SAG-9", "document with no chunk", TWO_DOCUMENTS),
    invalid("SAG-9", "five empty files", NO_EVENTS.put(CHUNKS, "")),
    valid("SAG-10", "two events from one chunk", THREE_EVENTS),
    invalid("SAG-10", "event with no chunk", mentioned(EVENT_3, ENTITY_1, LOOSE_EVENT)),
    invalid(
        "SAG-10",
        "child event does not inherit a chunk",
        mentioned(EVENT_3, ENTITY_1, LOOSE_EVENT).record(EVENTS, 2, parent_id=EVENT_1, level=1),
    ),
    invalid("SAG-11", "event with no entity", without_relation(EVENT_ENTITIES, 0)),
    invalid("SAG-12", "entity with no event", without_relation(EVENT_ENTITIES, 2)),
    valid(
        "SAG-12",
        "two entities with one name and type",
        mentioned(EVENT_1, ENTITY_3).append(ENTITIES, {"id": ENTITY_3, "name": "Tin", "type": "tool"}),
    ),
    valid("AVOID-1", "relation with an ID", STRUCTURED.record(EVENT_ENTITIES, 0, id=UNKNOWN_ID), warns=True),
    valid(
        "AVOID-2",
        "relation with a creation time",
        STRUCTURED.record(CHUNK_EVENTS, 0, created_at="2026-01-01"),
        warns=True,
    ),
    valid("AVOID-3", "event that copies its chunk", STRUCTURED.record(EVENTS, 0, content=BREWING), warns=True),
    invalid("SET-1", "core refuses a chunk with no event", IDLE_CHUNK),
    valid("SET-1", "sag allows a chunk with no event", IDLE_CHUNK, rule_set="sag"),
    invalid("SET-1", "core refuses chunks alone", NO_EVENTS),
    valid("SET-1", "sag allows chunks alone", NO_EVENTS, rule_set="sag"),
    invalid("SET-2", "sag refuses an event from two chunks", TWO_SOURCES),
    valid("SET-2", "core allows an event from two chunks", TWO_SOURCES, rule_set="core"),
    valid(
        "SET-2",
        "core allows an event from two documents",
        TWO_SOURCES.put(SECOND_PAGE, COFFEE).record(CHUNKS, 1, document_id=DOCUMENT_2),
        rule_set="core",
    ),
    invalid("SET-1 SET-3", "chosen core wins over profiles", idle_chunk(ROLES)),
    invalid("SET-1 SET-3", "default without profiles needs events", IDLE_CHUNK, rule_set="default"),
    valid("SET-3 SET-2", "default without profiles allows two chunks", TWO_SOURCES, rule_set="default"),
    valid("SET-3 SET-1", "default with profiles needs no events", idle_chunk(ROLES), rule_set="default"),
    invalid(
        "SET-2 SET-3", "default with profiles refuses two chunks", sourced(CHUNK_1, EVENT_2, ROLES), rule_set="default"
    ),
]
