"""The documents and records that a data source's rows become, valid under the `sag` rules. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from octx import Document
from octx.quoting import yaml_quoted
from octx_sag.engines.rows import Row, Rows, scoped_id

_SLUG_CHARACTERS = 80


@dataclass
class Content:
    """What goes into a Package.

    Attributes:
        pages: Each document's bytes, by its path.
        chunks: Each record, by its row's ID; likewise the three after it.
        notes: What was left out, and why.
    """

    pages: dict[str, bytes] = field(default_factory=dict)
    chunks: dict[str, Row] = field(default_factory=dict)
    events: dict[str, Row] = field(default_factory=dict)
    entities: dict[str, Row] = field(default_factory=dict)
    links: dict[str, Row] = field(default_factory=dict)
    chunk_events: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def structure(self) -> dict[str, list[Row]]:
        """The arguments of `write_structure`, in an order that no database decides."""
        tables = {"chunks": self.chunks, "events": self.events, "entities": self.entities, "event_entities": self.links}
        return {name: [rows[key] for key in sorted(rows)] for name, rows in tables.items()} | {
            "chunk_events": sorted(self.chunk_events, key=lambda relation: relation["event_id"])
        }


def content_of(rows: Rows, data_source_id: str, installed: Iterable[Document] = ()) -> Content:
    """Map the rows. Nothing is made up: a row that lacks what the format needs is left out, with a note.

    Args:
        installed: The documents of the Package that the data source was made from, if there is one.
    """
    content = Content()
    _add_documents(content, rows, data_source_id, installed)
    _add_events(content, rows, data_source_id)
    for row in rows.links:
        if row["event_id"] in content.events:
            ends = {"event_id": content.events[row["event_id"]]["id"], "entity_id": row["entity_id"]}
            weight = {} if row["weight"] is None else {"weight": float(row["weight"])}
            content.links[row["id"]] = ends | weight | _given(row, "description")
    used = {link["entity_id"] for link in content.links.values()}
    content.entities = {
        row["id"]: {"id": _record_id(row, data_source_id)} | _given(row, "name", "type", "description")
        for row in rows.entities
        if row["id"] in used
    }
    for link in content.links.values():
        link["entity_id"] = content.entities[link["entity_id"]]["id"]
    _note(content, "entities with no event", [row["name"] for row in rows.entities if row["id"] not in used])
    return content


def _record_id(row: Row, data_source_id: str) -> str:
    """An imported record's own ID; else one that hides the row's, and is the same at each export."""
    mark = (row["extra_data"] or {}).get("octx")
    claimed = mark.get("id") if isinstance(mark, dict) else None
    is_imported = isinstance(claimed, str) and scoped_id(data_source_id, claimed) == row["id"]
    return str(claimed) if is_imported else scoped_id(data_source_id, row["id"])


def _given(row: Row, *columns: str) -> Row:
    return {name: row[name] for name in columns if row[name]}


def _note(content: Content, what: str, names: list[str]) -> None:
    if names:
        content.notes.append(f"Left out {what}: {len(names):,} in all, first {min(names)!r}.")


def _add_documents(content: Content, rows: Rows, data_source_id: str, installed: Iterable[Document]) -> None:
    originals = {scoped_id(data_source_id, str(document.id)): document for document in installed}
    chunks_of = defaultdict(list)
    for chunk in sorted(rows.chunks, key=lambda chunk: (chunk["rank"], chunk["id"])):
        if chunk["content"]:
            chunks_of[chunk["source_id"]].append(chunk)
    sources = [*rows.articles, *rows.conversations]
    _note(content, "documents with no chunk", [row["title"] or "" for row in sources if row["id"] not in chunks_of])
    for source in (row for row in sources if row["id"] in chunks_of):
        chunks, original, title = chunks_of[source["id"]], originals.get(source["id"]), source["title"] or "Untitled"
        identity = str(original.id) if original else scoped_id(data_source_id, source["id"])
        path = original.path if original else f"knowledge/documents/{_slug(title)}-{identity[-12:]}.md"
        # The engine drops our mark when it ingests an article again.
        if original and "octx" in (source["extra_data"] or {}):
            content.pages[path] = original.raw
        else:
            content.pages[path] = _page(identity, title, [chunk["content"] for chunk in chunks])
        for ordinal, chunk in enumerate(chunks):
            record = {"id": _record_id(chunk, data_source_id), "document_id": identity, "ordinal": ordinal}
            content.chunks[chunk["id"]] = record | _given(chunk, "heading") | {"text": chunk["content"]}


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:_SLUG_CHARACTERS].rstrip("-") or "document"


def _page(identity: str, title: str, texts: list[str]) -> bytes:
    quoted = yaml_quoted(title)
    body = "\n\n".join(texts)
    return f"---\ntype: Document\ntitle: {quoted}\noctx:\n  document_id: {identity}\n---\n\n{body}\n".encode()


def _add_events(content: Content, rows: Rows, data_source_id: str) -> None:
    by_id = {row["id"]: row for row in rows.events}
    with_entity = {link["event_id"] for link in rows.links}
    chunk_of = {row["id"]: row["chunk_id"] for row in rows.events if row["chunk_id"] in content.chunks}
    # A summary of other events has no chunk in the engine. Its evidence starts where that of its first child does.
    for row in sorted(rows.events, key=lambda row: (-row["level"], row["rank"], row["id"])):
        if row["id"] in chunk_of and row["parent_id"] in by_id:
            chunk_of.setdefault(row["parent_id"], chunk_of[row["id"]])
    left_out = []
    nearest: dict[str, Row | None] = {}
    for row in sorted(rows.events, key=lambda row: row["level"]):
        parent = nearest[row["id"]] = nearest.get(row["parent_id"])
        if not (row["id"] in chunk_of and row["id"] in with_entity and row["title"] and row["content"]):
            left_out.append(row["title"])
            continue
        record = {"id": _record_id(row, data_source_id)} | _given(row, "title", "content", "summary", "category")
        record |= {name: moment.isoformat() for name, moment in _given(row, "start_time", "end_time").items()}
        record |= _given(row, "keywords")
        if parent:
            record |= {"parent_id": parent["id"], "level": parent.get("level", 0) + 1}
        content.events[row["id"]] = nearest[row["id"]] = record
        content.chunk_events.append({"chunk_id": content.chunks[chunk_of[row["id"]]]["id"], "event_id": record["id"]})
    _note(content, "events with no chunk, entity or text, whose children move up", left_out)
