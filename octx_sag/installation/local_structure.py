"""The structure and vectors that an Installation can hand on, where they are complete. Nothing is invented."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from octx import ROLE_RECIPES, OctxPackage, input_sha256, new_id, recipe_input, validate_octx
from octx_sag.indexing.rows import CHUNK_ROLE
from octx_sag.storage import enrichments, index
from octx_sag.storage.installations import Installation

Record = dict[str, Any]


class Incomplete(Exception):
    """A layer cannot be handed on whole. The message says why."""


class Structure(NamedTuple):
    """The five files of `sag-structured`, named as `write_structure` takes them."""

    chunks: list[Record]
    events: list[Record]
    entities: list[Record]
    chunk_events: list[Record]
    event_entities: list[Record]


def local_structure(db: sqlite3.Connection, installation: Installation, package: OctxPackage, rules: str) -> Structure:
    """The Package's own structure, else the one that a language model extracted, under new IDs.

    Raises:
        Incomplete: It would not be valid under `rules`.
    """
    if installation.release.structure == "valid":
        return _imported(db, installation, package, rules)
    return _extracted(db, installation, rules)


def local_vectors(
    db: sqlite3.Connection, space: enrichments.Space, structure: Structure
) -> Iterator[tuple[str, Sequence[float]]]:
    """Each chunk's ID with its vector.

    Raises:
        Incomplete: A chunk has none. It is raised by this call, before the first vector.
    """
    inputs = {chunk["id"]: recipe_input(ROLE_RECIPES[CHUNK_ROLE]["recipe"], chunk) for chunk in structure.chunks}
    hashes = {chunk_id: bytes.fromhex(input_sha256(text or "")) for chunk_id, text in inputs.items()}
    if missing := sum(not enrichments.vector_of(db, space, read) for read in hashes.values()):
        raise Incomplete(
            f"{missing:,} of {len(hashes):,} chunks have none; `octx-sag reindex` makes them or says why not"
        )
    return (
        (chunk_id, np.frombuffer(enrichments.vector_of(db, space, read) or b"", "<f4").tolist())
        for chunk_id, read in hashes.items()
    )


def _imported(db: sqlite3.Connection, installation: Installation, package: OctxPackage, rules: str) -> Structure:
    if rules != installation.release.rules:
        issues = validate_octx(package, rules=rules).capabilities["sag-structured"].issues
        if error := next((issue for issue in issues if issue.severity == "error"), None):
            raise Incomplete(f"under the {rules} rules, {error.record_id or error.path}: {error.message}")
    # Where a title stood in for the heading, the vector was made with it, and the record must say so.
    headings = {chunk.chunk_id: chunk.heading for chunk in index.all_chunks(db, installation.key)}
    chunks = [
        chunk | {"heading": headings[chunk["id"]]} if headings[chunk["id"]] and not chunk.get("heading") else chunk
        for chunk in package.iter_chunks()
    ]
    rest = (package.iter_events, package.iter_entities, package.iter_chunk_events, package.iter_event_entities)
    return Structure(chunks, *(list(records()) for records in rest))


def _extracted(db: sqlite3.Connection, installation: Installation, rules: str) -> Structure:
    if unread := installation.chunks - enrichments.count_extracted(db, installation.key):
        raise Incomplete(
            f"{unread:,} of {installation.chunks:,} chunks have been read by no language model; "
            "configure one and run `octx-sag reindex`"
        )
    structure = Structure([], [], [], [], [])
    entities: dict[tuple[str, str], Record] = {}
    for row in index.all_chunks(db, installation.key):
        chunk = {"id": new_id(), "document_id": row.document_id, "ordinal": row.ordinal}
        structure.chunks.append(chunk | {"heading": row.heading, "text": row.text})
        events = enrichments.extraction_of(db, installation.key, row.extractor, row.input_sha256)
        if not events and rules == "core":
            path, _ = index.document_name(db, installation.key, row.document_id)
            raise Incomplete(f"chunk {row.ordinal} of {path} has no event, which only `--rules sag` allows")
        for event in events or ():
            event_id = new_id()
            structure.events.append({"id": event_id, "title": event["title"], "content": event["content"]})
            structure.chunk_events.append({"chunk_id": chunk["id"], "event_id": event_id})
            for key, entity in {(e["type"].casefold(), e["name"].casefold()): e for e in event["entities"]}.items():
                entity_id = entities.setdefault(key, {"id": new_id(), **entity})["id"]
                structure.event_entities.append({"event_id": event_id, "entity_id": entity_id})
    if not structure.events:
        raise Incomplete("the language model found no event")
    return structure._replace(entities=list(entities.values()))
