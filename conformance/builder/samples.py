"""The small valid Packages that every case starts from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .archive import Entry
from .arrow import Column, arrow_file
from .package import ABSENT, Package, canonical_digest, jsonl, merged, pretty, sha256


def uuid(number: int) -> str:
    return f"019b76da-a800-7000-8000-{number:012x}"


ASSET, OTHER_ASSET, UNKNOWN_ID = uuid(0xA1), uuid(0xA2), uuid(0xFF)
DOCUMENT_1, DOCUMENT_2 = uuid(0xD1), uuid(0xD2)
CHUNK_1, CHUNK_2, CHUNK_3 = uuid(0xC1), uuid(0xC2), uuid(0xC3)
EVENT_1, EVENT_2, EVENT_3 = uuid(0xE1), uuid(0xE2), uuid(0xE3)
ENTITY_1, ENTITY_2, ENTITY_3 = uuid(0xB1), uuid(0xB2), uuid(0xB3)

PAGE, SECOND_PAGE = "knowledge/tea.md", "knowledge/coffee.md"
CHUNKS, EVENTS, ENTITIES = "data/chunks.jsonl", "data/events.jsonl", "data/entities.jsonl"
CHUNK_EVENTS, EVENT_ENTITIES = "relations/chunk-events.jsonl", "relations/event-entities.jsonl"
CONFIG_FILE, PROFILES_FILE = "vectors/config.json", "vectors/profiles.json"
CHUNK_VECTORS, NAME_VECTORS = "vectors/chunks.arrow", "vectors/entity_name.arrow"
EXTENSION_FILE = "extensions/com.example.notes/1.0/notes.txt"

BREWING, STORING = "Steep green tea for two minutes.", "Keep the leaves in a tin."
BODY = f"# Tea\n\n{BREWING}\n\n{STORING}\n"
WRONG_HASH = sha256("something else")
WRONG_DIGEST = f"sha256:{WRONG_HASH}"
# Near misses of an ID, by what is wrong with them.
BAD_IDS = {
    "a short first group": UNKNOWN_ID[1:],
    "a long second group": UNKNOWN_ID.replace("-a800-", "-a8000-"),
    "a short third group": UNKNOWN_ID.replace("-7000-", "-700-"),
    "a long last group": UNKNOWN_ID + "0",
    "underscores": UNKNOWN_ID.replace("-", "_"),
}
JUNK = Entry(".DS_Store", b"\0\0\0\1Bud1")


def page(header: str = "type: Guide\n", document_id: str = DOCUMENT_1, body: str = BODY) -> str:
    return f"---\n{header}octx:\n  document_id: {document_id}\n---\n{body}"


COFFEE = page(document_id=DOCUMENT_2, body="# Coffee\n\nGrind the beans just before brewing.\n")

PLAIN = Package(
    files={PAGE: page().encode()},
    head={
        "format": "octx",
        "format_version": "0.1",
        "asset": {"id": ASSET, "name": "Tea"},
        "release": {"version": "1.0.0", "created_at": "2026-01-01T00:00:00Z"},
    },
)
TWO_PAGES = PLAIN.put(SECOND_PAGE, COFFEE)
ORIGIN = {"asset_id": ASSET, "version": "1.0.0", "package_digest": PLAIN.digest}
DERIVED = TWO_PAGES.set("asset", {"id": OTHER_ASSET, "name": "Tea and coffee", "derived_from": ORIGIN})

STRUCTURED = (
    PLAIN.set("capabilities.sag-structured", {"version": "0.1"})
    .put(
        CHUNKS,
        jsonl(
            {"id": CHUNK_1, "document_id": DOCUMENT_1, "ordinal": 0, "text": BREWING},
            {"id": CHUNK_2, "document_id": DOCUMENT_1, "ordinal": 1, "text": STORING},
        ),
    )
    .put(
        EVENTS,
        jsonl(
            {"id": EVENT_1, "title": "Brewing", "content": "Green tea steeps for two minutes."},
            {"id": EVENT_2, "title": "Storing", "content": "Green tea leaves are kept in a tin."},
        ),
    )
    .put(
        ENTITIES,
        jsonl({"id": ENTITY_1, "name": "Green tea", "type": "drink"}, {"id": ENTITY_2, "name": "Tin", "type": "tool"}),
    )
    .put(CHUNK_EVENTS, jsonl({"chunk_id": CHUNK_1, "event_id": EVENT_1}, {"chunk_id": CHUNK_2, "event_id": EVENT_2}))
    .put(
        EVENT_ENTITIES,
        jsonl(
            {"event_id": EVENT_1, "entity_id": ENTITY_1},
            {"event_id": EVENT_2, "entity_id": ENTITY_1},
            {"event_id": EVENT_2, "entity_id": ENTITY_2},
        ),
    )
)
BROKEN_STRUCTURE = STRUCTURED.record(CHUNKS, 1, document_id=UNKNOWN_ID)
DECLARES_VECTORS = STRUCTURED.set("capabilities.vectors", {"version": "0.1"})


def columns(record_ids: Sequence[Any], inputs: Sequence[str] | None = None, width: int = 3) -> list[Column]:
    """`record_id`, `input_sha256` if there are inputs, and a `vector` of unit length."""
    vectors = [[float(axis == row % width) for axis in range(width)] for row in range(len(record_ids))]
    hashes = [] if inputs is None else [Column("input_sha256", "utf8", [sha256(text) for text in inputs])]
    return [Column("record_id", "utf8", record_ids), *hashes, Column("vector", "fixed_size_list", vectors, width=width)]


def changed(table: Sequence[Column], column: str, /, **changes: Any) -> list[Column]:
    return [replace(each, **changes) if each.name == column else each for each in table]


def config(**changes: Any) -> dict[str, Any]:
    """A shared configuration, with the true fingerprint unless a change sets another."""
    settings = merged({"model": "toy-embedder", "dimensions": 3, "normalized": True}, **changes)
    true = canonical_digest(merged(settings, fingerprint=ABSENT))
    return merged(settings, fingerprint=changes.get("fingerprint", true))


def recipe(*fields: Any, **changes: Any) -> dict[str, Any]:
    constants = {"encoding": "UTF-8", "unicode_normalization": "NFC", "newline": "LF", "null_as": "", "trim": False}
    return merged({"fields": list(fields), "separator": "", **constants}, **changes)


def profile(**changes: Any) -> dict[str, Any]:
    """A profile for `entity.name`, with the true fingerprint unless a change sets another."""
    base = {
        "role": "entity.name",
        "dimensions": 3,
        "dtype": "float32",
        "coverage": "complete",
        "recipe_id": "sag.entity-name/1",
        "recipe": recipe("name"),
        "input_hash_algorithm": "sha256",
        "model": "toy-embedder",
        "revision": "1",
        "normalized": True,
    }
    settings = merged(base, **changes)
    true = canonical_digest(merged(settings, fingerprint=ABSENT, provider=ABSENT, coverage=ABSENT, reuse_policy=ABSENT))
    return merged(settings, fingerprint=changes.get("fingerprint", true))


def profiles(*each: Any) -> str:
    return pretty({"profiles": each})


CHUNK_TABLE = columns([CHUNK_1, CHUNK_2])
NAME_TABLE = columns([ENTITY_1, ENTITY_2], ["Green tea", "Tin"])
SHARED = DECLARES_VECTORS.put(CONFIG_FILE, pretty(config())).put(CHUNK_VECTORS, arrow_file(CHUNK_TABLE))
ROLES = DECLARES_VECTORS.put(PROFILES_FILE, profiles(profile())).put(NAME_VECTORS, arrow_file(NAME_TABLE))

# Each example is its own Release, so that installing them all raises no Release Conflict.
EXAMPLES = {
    "minimal": PLAIN,
    "structured": STRUCTURED.set("release.version", "1.1.0"),
    "vectors": SHARED.set("release.version", "1.2.0"),
    "vector-roles": ROLES.set("release.version", "1.3.0"),
    "derived": DERIVED,
}
