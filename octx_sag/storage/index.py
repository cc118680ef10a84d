"""The tables that search reads. Every function runs in its caller's transaction.

Rows go in and come out many to a statement: sqlite3 gives up the GIL at every step, and beside busy threads it
waits far longer to get it back than the step took.
"""

import itertools
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from octx_sag.storage.keywords import indexable

_RANGE = 1 << 40
_BATCH = 2000  # rows of at most 16 columns, within SQLite's 32,766 parameters


class DocumentRow(NamedTuple):
    """A Knowledge Document of the Release that serves. `text` is its Markdown after the frontmatter."""

    document_id: str
    path: str
    title: str
    sha256: str
    text: str


class ChunkRow(NamedTuple):
    """A Source Chunk with its links. The schema describes the fields."""

    chunk_id: str
    ordinal: int
    title: str
    heading: str
    text: str
    events: str
    names: str
    document_id: str
    fingerprint: bytes
    input_sha256: bytes
    extractor: str | None
    entities: bytes
    subjects: bytes
    headings: bytes


_WIDE = ChunkRow._fields.index("document_id")


def key_range(installation: int) -> tuple[int, int]:
    """The lowest and highest key that a chunk of the Installation can have."""
    return installation * _RANGE, (installation + 1) * _RANGE - 1


def batches(items: Iterable[Any], size: int = _BATCH) -> Iterator[list[Any]]:
    """Lists of at most `size` items."""
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, size)):
        yield batch


def insert(db: sqlite3.Connection, target: str, rows: Iterable[Sequence[object]]) -> None:
    """Run `INSERT <target> VALUES` for the rows."""
    for batch in batches(rows):
        marks = f"({','.join('?' * len(batch[0]))})"
        db.execute(f"INSERT {target} VALUES {','.join([marks] * len(batch))}", list(itertools.chain(*batch)))


def document_hashes(db: sqlite3.Connection, installation: int) -> dict[str, tuple[str, str]]:
    """The ID and hash of each document, by path."""
    query = "SELECT path, document_id, sha256 FROM installed_documents WHERE installation = ?"
    return {path: (document_id, sha256) for path, document_id, sha256 in db.execute(query, (installation,))}


def document_titles(db: sqlite3.Connection, installation: int) -> dict[str, str]:
    """The title of each document, by its ID."""
    query = "SELECT document_id, title FROM installed_documents WHERE installation = ?"
    return dict(map(tuple, db.execute(query, (installation,))))


def count_documents(db: sqlite3.Connection, installation: int) -> int:
    """How many documents there are."""
    query = "SELECT count(*) FROM installed_documents WHERE installation = ?"
    return int(db.execute(query, (installation,)).fetchone()[0])


def list_documents(db: sqlite3.Connection, installation: int, offset: int, limit: int) -> list[sqlite3.Row]:
    """The ID, path and title of some documents, in the order of their paths."""
    query = "SELECT document_id, path, title FROM installed_documents WHERE installation = ? ORDER BY path LIMIT ?, ?"
    return db.execute(query, (installation, offset, limit)).fetchall()


def find_document(db: sqlite3.Connection, installation: int, reference: str) -> DocumentRow | None:
    """The document with this ID or path. The path may leave out `knowledge/`."""
    for column, value in (("document_id", reference), ("path", reference), ("path", f"knowledge/{reference}")):
        query = f"SELECT * FROM installed_documents WHERE installation = ? AND {column} = ?"
        if row := db.execute(query, (installation, value)).fetchone():
            return DocumentRow(*row[1:])
    return None


def document_name(db: sqlite3.Connection, installation: int, document_id: str) -> tuple[str, str]:
    """A document's path and title."""
    query = "SELECT path, title FROM installed_documents WHERE installation = ? AND document_id = ?"
    path, title = db.execute(query, (installation, document_id)).fetchone()
    return path, title


def remove_documents(db: sqlite3.Connection, installation: int, document_ids: Iterable[str]) -> None:
    """Remove documents, but not their chunks."""
    db.execute(
        "DELETE FROM installed_documents WHERE installation = ? AND document_id IN (SELECT value FROM json_each(?))",
        (installation, json.dumps(list(document_ids))),
    )


def add_documents(db: sqlite3.Connection, installation: int, documents: Iterable[DocumentRow]) -> None:
    """Add documents, but not their chunks."""
    insert(db, "INTO installed_documents", ((installation, *document) for document in documents))


def chunk_fingerprints(db: sqlite3.Connection, installation: int, spared: Collection[str] = ()) -> dict[bytes, int]:
    """The key of each chunk by its fingerprint, but for the chunks of the documents in `spared`."""
    query = """SELECT fingerprint, key FROM chunk_links
               WHERE key BETWEEN ? AND ? AND document_id NOT IN (SELECT value FROM json_each(?))"""
    return dict(map(tuple, db.execute(query, (*key_range(installation), json.dumps(list(spared))))))


def read_chunks(db: sqlite3.Connection, keys: Iterable[int]) -> dict[int, ChunkRow]:
    """The chunks that have these keys."""
    query = "SELECT * FROM chunks JOIN chunk_links USING (key) WHERE key IN (SELECT value FROM json_each(?))"
    return {row[0]: ChunkRow(*row[1:]) for row in db.execute(query, (json.dumps(list(keys)),))}


def all_chunks(db: sqlite3.Connection, installation: int) -> Iterator[ChunkRow]:
    """Every chunk, each document's in order."""
    query = (
        "SELECT key FROM chunk_links JOIN chunks USING (key) WHERE key BETWEEN ? AND ? ORDER BY document_id, ordinal"
    )
    for keys in batches([key for (key,) in db.execute(query, key_range(installation))]):
        yield from map(read_chunks(db, keys).__getitem__, keys)


def link_columns(db: sqlite3.Connection, first: int, last: int, column: str) -> tuple[str, str, bytes]:
    """For the chunks from key `first` to `last`: their keys, the size of each one's list, and the lists joined."""
    query = f"""SELECT group_concat(key), group_concat(length({column}) / 8), CAST(group_concat({column}, '') AS BLOB)
                FROM chunk_links WHERE key BETWEEN ? AND ?"""
    keys, sizes, lists = db.execute(query, (first, last)).fetchone()
    return keys, sizes, lists or b""


def chunk_keys(db: sqlite3.Connection, installation: int) -> str:
    """The key of every chunk, separated by commas."""
    query = "SELECT group_concat(key) FROM chunk_links WHERE key BETWEEN ? AND ?"
    return db.execute(query, key_range(installation)).fetchone()[0] or ""


def add_chunks(db: sqlite3.Connection, installation: int, chunks: Iterable[ChunkRow]) -> None:
    """Add chunks and index their words."""
    low, high = key_range(installation)
    last = db.execute("SELECT max(key) FROM chunks WHERE key BETWEEN ? AND ?", (low, high)).fetchone()[0] or low
    for batch in batches(enumerate(chunks, last + 1)):
        insert(db, "INTO chunks", [(key, *chunk[:_WIDE]) for key, chunk in batch])
        insert(db, "INTO chunk_links", [(key, *chunk[_WIDE:]) for key, chunk in batch])
        _index_words(db, batch)
        _count(db, installation, len(batch))


def remove_chunks(db: sqlite3.Connection, installation: int, keys: Iterable[int]) -> None:
    """Remove chunks and forget their words."""
    for batch in batches(sorted(keys)):
        chunks = read_chunks(db, batch)
        deletions = [("delete", key, *_words(chunk)) for key, chunk in chunks.items()]
        insert(db, "INTO chunk_words (chunk_words, rowid, heading, text, events)", deletions)
        for table in ("chunks", "chunk_links"):
            db.execute(f"DELETE FROM {table} WHERE key IN (SELECT value FROM json_each(?))", (json.dumps(batch),))
        _count(db, installation, -len(chunks))


def _index_words(db: sqlite3.Connection, chunks: Iterable[tuple[int, ChunkRow]]) -> None:
    insert(db, "INTO chunk_words (rowid, heading, text, events)", [(key, *_words(chunk)) for key, chunk in chunks])


def _words(chunk: ChunkRow) -> Iterable[str]:
    heading = chunk.heading if chunk.heading.startswith(chunk.title) else f"{chunk.title}\n{chunk.heading}"
    return map(indexable, (heading, chunk.text, chunk.events))


def _count(db: sqlite3.Connection, installation: int, change: int) -> None:
    db.execute(
        "UPDATE installations SET chunks = chunks + ?, chunk_generation = chunk_generation + 1 WHERE key = ?",
        (change, installation),
    )


def remove_all_chunks(db: sqlite3.Connection, installation: int) -> None:
    """Remove the Installation's chunks."""
    keys = json.loads(f"[{chunk_keys(db, installation)}]")
    others = db.execute("SELECT sum(chunks) FROM installations").fetchone()[0] - len(keys)
    if len(keys) <= others:
        remove_chunks(db, installation, keys)
        # Forgotten words slow every query until the index is merged, which takes as long as the whole index is large.
        if len(keys) * 4 > others:
            db.execute("INSERT INTO chunk_words (chunk_words) VALUES ('optimize')")
        return
    # Forgetting a chunk's words costs as much as indexing them, so index the rest afresh.
    for table in ("chunks", "chunk_links"):
        db.execute(f"DELETE FROM {table} WHERE key BETWEEN ? AND ?", key_range(installation))
    _count(db, installation, -len(keys))
    db.execute("INSERT INTO chunk_words (chunk_words) VALUES ('delete-all')")
    for batch in batches([key for (key,) in db.execute("SELECT key FROM chunk_links ORDER BY key")]):
        _index_words(db, read_chunks(db, batch).items())
