"""What models made of an Installation's chunks: vectors and extractions, found by the hash of their input.

Every function runs in its caller's transaction.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from octx_sag.storage.index import insert, joined, joined_bytes, key_range


class Space(NamedTuple):
    """The vectors of one embedder in one Installation. The schema describes the fields."""

    key: int
    declaration: dict[str, Any]
    probe: bytes


def find_space(db: sqlite3.Connection, installation: int, embedder: str | None) -> Space | None:
    """The embedder's space, if it has embedded for this Installation."""
    query = "SELECT key, declaration, probe FROM vector_spaces WHERE installation = ? AND embedder = ?"
    row = db.execute(query, (installation, embedder)).fetchone()
    return Space(row[0], json.loads(row[1]), row[2]) if row else None


def replace_space(
    db: sqlite3.Connection, installation: int, embedder: str, declaration: dict[str, Any], probe: bytes
) -> Space:
    """Begin an empty space, in place of any that the embedder's name had."""
    db.execute("DELETE FROM vector_spaces WHERE installation = ? AND embedder = ?", (installation, embedder))
    row = (installation, embedder, json.dumps(declaration), probe)
    return Space(
        db.execute("INSERT INTO vector_spaces VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0, declaration, probe
    )


def redeclare(db: sqlite3.Connection, space: Space, declaration: dict[str, Any]) -> Space:
    """Record how the space's model is declared now."""
    db.execute("UPDATE vector_spaces SET declaration = ? WHERE key = ?", (json.dumps(declaration), space.key))
    return space._replace(declaration=declaration)


def set_embedder(db: sqlite3.Connection, installation: int, embedder: str) -> None:
    """Record whose vectors the Installation has now."""
    db.execute("UPDATE installations SET embedder = ? WHERE key = ?", (embedder, installation))


def unembedded(db: sqlite3.Connection, installation: int, space: Space | None) -> dict[bytes, int]:
    """Each input that has no vector in the space or only a provisional one, with the key of one of its chunks."""
    query = """SELECT input_sha256, key FROM chunk_links l WHERE key BETWEEN ? AND ?
               AND NOT EXISTS
               (SELECT 1 FROM chunk_vectors WHERE space = ? AND input_sha256 = l.input_sha256 AND NOT provisional)"""
    return dict(map(tuple, db.execute(query, (*key_range(installation), space and space.key))))


def has_provisional(db: sqlite3.Connection, space: Space) -> bool:
    """Whether any vector in the space is provisional."""
    return bool(db.execute("SELECT 1 FROM chunk_vectors WHERE space = ? AND provisional", (space.key,)).fetchone())


def lend_vectors(db: sqlite3.Connection, installation: int, lenders: Mapping[bytes, bytes]) -> None:
    """In every space, give each input that has no vector the one of its lender, provisionally."""
    query = """INSERT OR IGNORE INTO chunk_vectors SELECT space, ?, vector, 1 FROM chunk_vectors
               WHERE space IN (SELECT key FROM vector_spaces WHERE installation = ?) AND input_sha256 = ?"""
    db.executemany(query, [(borrower, installation, lender) for borrower, lender in lenders.items()])
    _changed(db, installation)


def drop_provisional(db: sqlite3.Connection, installation: int, space: Space) -> None:
    """Remove the space's provisional vectors."""
    if db.execute("DELETE FROM chunk_vectors WHERE space = ? AND provisional", (space.key,)).rowcount:
        _changed(db, installation)


def count_embedded(db: sqlite3.Connection, installation: int, space: Space) -> int:
    """How many chunks have a vector in the space."""
    query = """SELECT count(*) FROM chunk_links CROSS JOIN chunk_vectors USING (input_sha256)
               WHERE key BETWEEN ? AND ? AND space = ?"""
    return int(db.execute(query, (*key_range(installation), space.key)).fetchone()[0])


def add_vectors(db: sqlite3.Connection, installation: int, space: Space, vectors: Mapping[bytes, bytes]) -> None:
    """Add vectors, given by their input's hash."""
    insert(db, "OR REPLACE INTO chunk_vectors", [(space.key, *pair, 0) for pair in vectors.items()])
    _changed(db, installation)


def _changed(db: sqlite3.Connection, installation: int) -> None:
    db.execute("UPDATE installations SET vector_generation = vector_generation + 1 WHERE key = ?", (installation,))


def vector_of(db: sqlite3.Connection, space: Space, input_sha256: bytes) -> bytes | None:
    """The vector of one input, unless it is provisional."""
    query = "SELECT vector FROM chunk_vectors WHERE space = ? AND input_sha256 = ? AND NOT provisional"
    row = db.execute(query, (space.key, input_sha256)).fetchone()
    return row[0] if row else None


def vector_columns(db: sqlite3.Connection, space: Space, first: int, last: int) -> tuple[str, bytes]:
    """For the chunks from key `first` to `last` that have a vector: their keys, and their vectors joined."""
    query = f"""SELECT group_concat(key), {joined("vector")}
               FROM chunk_links CROSS JOIN chunk_vectors USING (input_sha256) WHERE key BETWEEN ? AND ? AND space = ?"""
    keys, vectors = db.execute(query, (first, last, space.key)).fetchone()
    return keys or "", joined_bytes(vectors)


def unextracted(db: sqlite3.Connection, installation: int, extractor: str) -> dict[bytes, list[int]]:
    """The keys of the chunks that lack the extractor's extraction, by their input."""
    query = """SELECT input_sha256, key FROM chunk_links
               WHERE key BETWEEN ? AND ? AND (extractor IS NULL OR extractor != ?) ORDER BY key"""
    missing: dict[bytes, list[int]] = {}
    for input_sha256, key in db.execute(query, (*key_range(installation), extractor)):
        missing.setdefault(input_sha256, []).append(key)
    return missing


def count_extracted(db: sqlite3.Connection, installation: int) -> int:
    """How many chunks have an extraction."""
    query = "SELECT count(extractor) FROM chunk_links WHERE key BETWEEN ? AND ?"
    return int(db.execute(query, key_range(installation)).fetchone()[0])


def extraction_of(
    db: sqlite3.Connection, installation: int, extractor: str | None, input_sha256: bytes
) -> list[dict[str, Any]] | None:
    """The events that the extractor found in one input, if it has read it."""
    query = "SELECT events FROM chunk_extractions WHERE installation = ? AND extractor = ? AND input_sha256 = ?"
    row = db.execute(query, (installation, extractor, input_sha256)).fetchone()
    return json.loads(row[0]) if row else None


def add_extractions(
    db: sqlite3.Connection, installation: int, extractor: str, found: Iterable[tuple[bytes, list[dict[str, Any]]]]
) -> None:
    """Keep the events of each input."""
    rows = [(installation, extractor, input_sha256, json.dumps(events)) for input_sha256, events in found]
    insert(db, "OR IGNORE INTO chunk_extractions", rows)
