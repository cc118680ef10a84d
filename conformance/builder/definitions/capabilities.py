"""Declarations, and how the layers rest on each other."""

from ..case import STRUCTURE, VECTORS, invalid, valid
from ..package import ABSENT, Package
from ..samples import (
    BROKEN_STRUCTURE,
    CHUNK_EVENTS,
    CHUNK_VECTORS,
    CHUNKS,
    CONFIG_FILE,
    DECLARES_VECTORS,
    ENTITIES,
    EVENT_ENTITIES,
    EVENTS,
    EXTENSION_FILE,
    NAME_VECTORS,
    PLAIN,
    PROFILES_FILE,
    ROLES,
    SHARED,
    STRUCTURED,
)

UNKNOWN = "com.example.graph"
STRUCTURE_FILES = (CHUNKS, EVENTS, ENTITIES, CHUNK_EVENTS, EVENT_ENTITIES)

CHUNKS_ALONE = STRUCTURED.put(EVENTS, "").put(ENTITIES, "").put(CHUNK_EVENTS, "").put(EVENT_ENTITIES, "")


def declared(declaration: object) -> Package:
    return STRUCTURED.set("capabilities.sag-structured", declaration)


def unknown(package: Package, version: object = "1.0") -> Package:
    return package.set("capabilities", {**package.manifest().get("capabilities", {}), UNKNOWN: {"version": version}})


CASES = [
    valid("CAP-1 CAP-3", "structure", STRUCTURED),
    invalid("CAP-1", "undeclared structure", STRUCTURED.set("capabilities", ABSENT)),
    invalid("CAP-1", "one undeclared relation file", PLAIN.put(CHUNK_EVENTS, "")),
    *(
        invalid("CAP-1", f"only {path} is undeclared", PLAIN.put(path, ""))
        for path in (CHUNKS, EVENTS, ENTITIES, EVENT_ENTITIES, CONFIG_FILE, PROFILES_FILE, CHUNK_VECTORS, NAME_VECTORS)
    ),
    invalid("CAP-1", "undeclared shared vectors", SHARED.set("capabilities.vectors", ABSENT)),
    invalid("CAP-1", "undeclared role vectors", ROLES.set("capabilities.vectors", ABSENT)),
    invalid(
        "CAP-1", "name declared in another case", STRUCTURED.set("capabilities", {"SAG-Structured": {"version": "0.1"}})
    ),
    invalid("CAP-2", "declaration with no version", declared({}), STRUCTURE),
    invalid("CAP-2", "declaration as a string", declared("0.1"), STRUCTURE),
    invalid("CAP-2", "version as a number", declared({"version": 0.1}), STRUCTURE),
    invalid("CAP-2", "version of three parts", declared({"version": "0.1.0"}), STRUCTURE),
    invalid("CAP-2", "version with a leading zero", declared({"version": "0.01"}), STRUCTURE),
    invalid("CAP-2", "version with a trailing newline", declared({"version": "0.1\n"}), STRUCTURE),
    invalid("CAP-2", "bad version of an unknown capability", unknown(PLAIN, "latest"), UNKNOWN),
    invalid("CAP-2", "number as the version of an unknown capability", unknown(PLAIN, 1), UNKNOWN),
    invalid("CAP-3", "structure with no files", STRUCTURED.drop(*STRUCTURE_FILES), STRUCTURE, also="SAG-9"),
    invalid(
        "CAP-3", "structure with one file missing", STRUCTURED.drop(EVENT_ENTITIES), STRUCTURE, also="SAG-11 SAG-12"
    ),
    *(
        invalid("CAP-3", f"chunks alone and no {path}", CHUNKS_ALONE.drop(path), STRUCTURE, rule_set="sag")
        for path in (EVENTS, CHUNK_EVENTS)
    ),
    invalid("CAP-3", "empty structure and no chunk file", CHUNKS_ALONE.drop(CHUNKS), STRUCTURE, also="SAG-9"),
    invalid(
        "CAP-3 NAME-9",
        "structure file present but unlisted",
        STRUCTURED.drop(ENTITIES).beside(*(entry for entry in STRUCTURED.entries() if entry.name == ENTITIES)),
        STRUCTURE,
        also="SAG-3",
    ),
    invalid(
        "CAP-3 EXT-2",
        "extension in place of a structure file",
        STRUCTURED.move(ENTITIES, f"extensions/com.zleap.sag/1.0/{ENTITIES}"),
        STRUCTURE,
        also="SAG-3",
    ),
    invalid("CAP-3", "vectors with no files", DECLARES_VECTORS, VECTORS, also="CONFIG-3"),
    invalid(
        "CAP-4",
        "vectors without structure",
        ROLES.drop(*STRUCTURE_FILES).set("capabilities.sag-structured", ABSENT),
        VECTORS,
    ),
    invalid(
        "CAP-4 SAG-1",
        "vectors on invalid structure",
        ROLES.put(CHUNKS, BROKEN_STRUCTURE.files[CHUNKS]),
        STRUCTURE,
        also="SAG-1",
    ),
    invalid(
        "CAP-4 CAP-5",
        "vectors on structure of an unknown version",
        ROLES.set("capabilities.sag-structured.version", "0.2"),
        VECTORS,
    ),
    valid("CAP-5", "unknown capability", unknown(PLAIN.put(EXTENSION_FILE, "a -> b\n")), warns=True),
    valid("CAP-5", "unknown capability beside known ones", unknown(ROLES), warns=True),
    valid("CAP-5", "unknown structure version is not read", declared({"version": "0.10"}).put(CHUNKS, "?"), warns=True),
    valid("CAP-5", "unknown vectors version", ROLES.set("capabilities.vectors.version", "1.0"), warns=True),
    invalid("SAG-1 CAP-5", "unknown capability beside an invalid one", unknown(BROKEN_STRUCTURE)),
]
