"""The tables that search reads. Every function runs in its caller's transaction.

Rows go in and come out many to a statement: sqlite3 gives up the GIL at every step, and beside busy threads it
waits far longer to get it back than the step took.
"""

import itertools
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

from octx_sag.storage import keywords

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
    about: str
    start_line: int | None
    end_line: int | None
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
    query = f"""SELECT key, {", ".join(ChunkRow._fields)} FROM chunks JOIN chunk_links USING (key)
                WHERE key IN (SELECT value FROM json_each(?))"""
    return {row[0]: ChunkRow(*row[1:]) for row in db.execute(query, (json.dumps(list(keys)),))}


def all_chunks(db: sqlite3.Connection, installation: int, *, with_logs: bool = False) -> Iterator[ChunkRow]:
    """Every chunk, each document's in order. A `log.md` is no document, so no Package may hold its chunks."""
    query = """SELECT key FROM chunk_links JOIN chunks USING (key) WHERE key BETWEEN ? AND ? AND document_id NOT IN
                   (SELECT document_id FROM installed_documents
                    WHERE installation = ? AND path GLOB '*/log.md' AND NOT ?)
               ORDER BY document_id, ordinal"""
    rows = db.execute(query, (*key_range(installation), installation, with_logs))
    for keys in batches([key for (key,) in rows]):
        yield from map(read_chunks(db, keys).__getitem__, keys)


def link_columns(db: sqlite3.Connection, first: int, last: int, column: str) -> tuple[str, str, bytes]:
    """For the chunks from key `first` to `last`: their keys, the size of each one's list, and the lists joined."""
    query = f"""SELECT group_concat(key), group_concat(length({column}) / 8), {joined(column)}
                FROM chunk_links WHERE key BETWEEN ? AND ?"""
    keys, sizes, lists = db.execute(query, (first, last)).fetchone()
    return keys, sizes, joined_bytes(lists)


def joined(column: str) -> str:
    """The SQL that joins a column's blobs. Give its value to `joined_bytes`."""
    return f"CAST(group_concat({column}, '') AS BLOB)" if _joins_blobs() else f"group_concat(hex({column}), '')"


def joined_bytes(value: bytes | str | None) -> bytes:
    """The blobs that `joined` joined."""
    return bytes.fromhex(value) if isinstance(value, str) else value or b""


@cache
def _joins_blobs() -> bool:
    # Old versions of SQLite end the result at its first zero byte. Going through hex is right everywhere, but slower.
    with closing(sqlite3.connect(":memory:")) as db:
        return bool(db.execute("SELECT CAST(group_concat(x'010002', '') AS BLOB) = x'010002'").fetchone()[0])


def chunk_keys(db: sqlite3.Connection, installation: int) -> str:
    """The key of every chunk, separated by commas."""
    query = "SELECT group_concat(key) FROM chunk_links WHERE key BETWEEN ? AND ?"
    return db.execute(query, key_range(installation)).fetchone()[0] or ""


def last_key(db: sqlite3.Connection, installation: int) -> int:
    """The highest key of the Installation's chunks, or the start of its range."""
    low, high = key_range(installation)
    return db.execute("SELECT max(key) FROM chunks WHERE key BETWEEN ? AND ?", (low, high)).fetchone()[0] or low


def page_columns(db: sqlite3.Connection, installation: int) -> tuple[str, str, str]:
    """The key, the size and the document's ID of every chunk, each separated by commas."""
    query = """SELECT group_concat(key), group_concat(size), group_concat(document_id)
               FROM chunk_links WHERE key BETWEEN ? AND ?"""
    keys, sizes, documents = db.execute(query, key_range(installation)).fetchone()
    return keys or "", sizes or "", documents or ""


def document_paths(db: sqlite3.Connection, installation: int) -> dict[str, str]:
    """The path of each document, by its ID."""
    query = "SELECT json_group_object(document_id, path) FROM installed_documents WHERE installation = ?"
    return dict(json.loads(db.execute(query, (installation,)).fetchone()[0]))


def with_words(chunk: ChunkRow) -> tuple[ChunkRow, keywords.Words]:
    """A chunk, and what the keyword index takes of it. It needs no transaction."""
    return chunk, keywords.words_of(chunk.title, chunk.heading, chunk.text, chunk.events, chunk.about)


def add_chunks(db: sqlite3.Connection, installation: int, chunks: Iterable[ChunkRow]) -> None:
    """Add chunks and index their words."""
    add_with_words(db, installation, map(with_words, chunks))


def add_with_words(
    db: sqlite3.Connection, installation: int, chunks: Iterable[tuple[ChunkRow, keywords.Words]]
) -> None:
    """The same, for chunks that have been through `with_words`."""
    for batch in batches(enumerate(chunks, last_key(db, installation) + 1)):
        insert(db, "INTO chunks", [(key, *chunk[:_WIDE]) for key, (chunk, _) in batch])
        insert(db, "INTO chunk_links", [(key, *chunk[_WIDE:], words.size()) for key, (chunk, words) in batch])
        columns = ", ".join(keywords.Words._fields)
        insert(db, f"INTO chunk_words (rowid, {columns})", [(key, *words) for key, (_, words) in batch])
        _count(db, installation, len(batch))


def copy_pages(db: sqlite3.Connection, source: int, installation: int, document_ids: Iterable[str]) -> None:
    """Give an Installation that has no chunks yet these documents of another, with their chunks."""
    first, last = key_range(source)
    values = {"ids": json.dumps(list(document_ids)), "source": source, "installation": installation}
    values |= {"first": first, "last": last, "shift": key_range(installation)[0] - first}
    is_wanted = "document_id IN (SELECT value FROM json_each(:ids))"
    db.execute(
        f"""INSERT INTO installed_documents SELECT :installation, {", ".join(DocumentRow._fields)}
            FROM installed_documents WHERE installation = :source AND {is_wanted}""",
        values,
    )
    keys = f"SELECT key FROM chunk_links WHERE key BETWEEN :first AND :last AND {is_wanted}"
    for table, fields in (
        ("chunks", ChunkRow._fields[:_WIDE]),
        ("chunk_words", keywords.Words._fields),
        ("chunk_links", (*ChunkRow._fields[_WIDE:], "size")),
    ):
        columns = ", ".join(fields)
        copied = db.execute(
            f"""INSERT INTO {table} (rowid, {columns})
                SELECT rowid + :shift, {columns} FROM {table} WHERE rowid IN ({keys}) ORDER BY rowid""",
            values,
        )
    _count(db, installation, copied.rowcount)


def remove_chunks(db: sqlite3.Connection, installation: int, keys: Iterable[int]) -> None:
    """Remove chunks. Their words are found no more, but stay in the file until `keywords.merge`."""
    for batch in batches(sorted(keys)):
        for table in ("chunk_words", "chunk_links", "chunks"):
            query = f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))"
            removed = db.execute(query, (json.dumps(batch),)).rowcount
        _count(db, installation, -removed)


def _count(db: sqlite3.Connection, installation: int, change: int) -> None:
    db.execute(
        "UPDATE installations SET chunks = chunks + ?, chunk_generation = chunk_generation + 1 WHERE key = ?",
        (change, installation),
    )


def remove_all_chunks(db: sqlite3.Connection, installation: int) -> None:
    """Remove the Installation's chunks, and leave none of their words in the index."""
    remove_chunks(db, installation, json.loads(f"[{chunk_keys(db, installation)}]"))
    keywords.merge(db)


def outdated(db: sqlite3.Connection) -> set[int]:
    """The Installations whose chunks an earlier version made."""
    return {key for (key,) in db.execute("SELECT installation FROM outdated_indexes")}


def mark_current(db: sqlite3.Connection, installation: int) -> None:
    """Record that this version made the Installation's chunks."""
    db.execute("DELETE FROM outdated_indexes WHERE installation = ?", (installation,))
