"""The rows that a Package becomes in zleap-sag's tables. Pure."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from octx import Document, OctxPackage
from octx_sag.engines.fitting import Fitter
from octx_sag.indexing.rows import document_row

Row = dict[str, Any]


@dataclass
class Rows:
    """What one data source holds, by table, with the engine's column names."""

    articles: list[Row] = field(default_factory=list)
    conversations: list[Row] = field(default_factory=list)
    chunks: list[Row] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    entities: list[Row] = field(default_factory=list)
    links: list[Row] = field(default_factory=list)

    def digest(self) -> str:
        """A hash of the content, which tells later whether someone has changed it. Databases store it."""
        running = hashlib.sha256()
        for table in vars(self).values():
            for row in sorted(table, key=lambda row: row["id"]):
                running.update(json.dumps(row, sort_keys=True, default=str).encode())
        return running.hexdigest()


def scoped_id(scope: str, key: str) -> str:
    """The same UUIDv7 for the same two texts. The engine's keys are global, so each data source needs its own."""
    digits = hashlib.sha256(f"{scope} {key}".encode()).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-7{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


def article_rows(documents: Iterable[Document], data_source_id: str, fitter: Fitter) -> list[Row]:
    """One article for each document."""
    return [
        {
            "id": scoped_id(data_source_id, page.document_id),
            "document_id": page.document_id,
            "title": fitter.text(page.path, "article.title", page.title),
            "content": fitter.text(page.path, "article.content", page.text),
            "extra_data": {"octx": {"id": page.document_id, "path": page.path}},
        }
        for page in map(document_row, documents)
    ]


def structure_rows(package: OctxPackage, data_source_id: str, fitter: Fitter) -> Rows:
    """The rows of a Package whose structure is valid. `fitter` learns of all that the columns cannot hold."""
    chunks = _chunks(package, data_source_id, fitter)
    return Rows(
        articles=article_rows(package.iter_documents(), data_source_id, fitter),
        chunks=list(chunks.values()),
        events=_events(package, data_source_id, chunks, fitter),
        entities=[_entity(record, data_source_id, fitter) for record in package.iter_entities()],
        links=[_link(record, data_source_id, fitter) for record in package.iter_event_entities()],
    )


def _identity(record: Row, data_source_id: str) -> Row:
    return {"id": scoped_id(data_source_id, record["id"]), "extra_data": {"octx": {"id": record["id"]}}}


def _chunks(package: OctxPackage, data_source_id: str, fitter: Fitter) -> dict[str, Row]:
    """The chunks by their IDs in the Package, in reading order."""
    rows = {}
    # An ordinal may be larger than the column, so only the order is kept.
    ranks: Counter[str] = Counter()
    for record in sorted(package.iter_chunks(), key=lambda record: (record["document_id"], record["ordinal"])):
        where, article_id = f"chunk {record['id']}", scoped_id(data_source_id, record["document_id"])
        rows[record["id"]] = _identity(record, data_source_id) | {
            "source_type": "ARTICLE",
            "source_id": article_id,
            "rank": ranks[article_id],
            "heading": fitter.text(where, "source_chunk.heading", record.get("heading")),
            "content": fitter.content(where, "source_chunk.content", record["text"]),
        }
        ranks[article_id] += 1
    return rows


def _events(package: OctxPackage, data_source_id: str, chunks: dict[str, Row], fitter: Fitter) -> list[Row]:
    position = {identity: number for number, identity in enumerate(chunks)}
    sources = defaultdict(list)
    for relation in package.iter_chunk_events():
        sources[relation["event_id"]].append(relation["chunk_id"])
    for chunk_ids in sources.values():
        chunk_ids.sort(key=position.__getitem__)
    rows = []
    ranks: Counter[str] = Counter()
    for record in sorted(package.iter_events(), key=lambda record: position[sources[record["id"]][0]]):
        where, (first, *others) = f"event {record['id']}", sources[record["id"]]
        if others:
            fitter.adjust("An event of several chunks is joined to its first alone", where)
        chunk = chunks[first]
        row = {
            "source_type": "ARTICLE",
            "source_id": chunk["source_id"],
            "chunk_id": chunk["id"],
            "rank": ranks[chunk["source_id"]],
            "level": int(record.get("level", 0)),
            "parent_id": scoped_id(data_source_id, record["parent_id"]) if "parent_id" in record else None,
            "title": fitter.text(where, "source_event.title", record["title"]),
            "summary": fitter.text(where, "source_event.summary", record.get("summary")),
            "content": fitter.content(where, "source_event.content", record["content"]),
            "category": fitter.text(where, "source_event.category", record.get("category")),
            "keywords": fitter.keywords(where, record.get("keywords")),
            "start_time": fitter.time(where, record.get("start_time")),
            "end_time": fitter.time(where, record.get("end_time")),
        }
        rows.append(_identity(record, data_source_id) | row)
        ranks[chunk["source_id"]] += 1
    return rows


def _entity(record: Row, data_source_id: str, fitter: Fitter) -> Row:
    where = f"entity {record['id']}"
    kind, name = fitter.text(where, "entity.type", record["type"]), fitter.text(where, "entity.name", record["name"])
    return _identity(record, data_source_id) | {
        "type": kind,
        "name": name,
        "normalized_name": fitter.normalized_name(where, kind, name),
        "description": fitter.text(where, "entity.description", record.get("description")),
    }


def _link(record: Row, data_source_id: str, fitter: Fitter) -> Row:
    where = f"relation {record['event_id']} to {record['entity_id']}"
    return {
        "id": scoped_id(data_source_id, record["event_id"] + record["entity_id"]),
        "event_id": scoped_id(data_source_id, record["event_id"]),
        "entity_id": scoped_id(data_source_id, record["entity_id"]),
        "weight": fitter.weight(where, record.get("weight", 1)),
        "description": fitter.text(where, "event_entity.description", record.get("description")),
    }
