"""Which vectors and extractions the store goes on holding, and how Installations of one Asset share them.

Every function runs in its caller's transaction.
"""

import sqlite3

from octx_sag.storage.index import key_range

# A rollback this many switches back still finds all its vectors and extractions.
RECENT_SWITCHES = 2

_NEEDED = "SELECT input_sha256 FROM chunk_links WHERE key BETWEEN :first AND :last"
_SPACES = "SELECT key FROM vector_spaces WHERE installation = :key"


def drop_unused(db: sqlite3.Connection, installation: int, *, spare_switches: int = RECENT_SWITCHES) -> None:
    """Delete what the Release that serves does not need, unless one of the last `spare_switches` before it did."""
    query = "SELECT count(*) FROM installation_history WHERE installation = ?"
    switches = db.execute(query, (installation,)).fetchone()[0]
    values = _values(installation) | {"now": switches, "expired": switches - spare_switches}
    expired = "SELECT input_sha256 FROM unused_inputs WHERE installation = :key AND since <= :expired"
    for statement in (
        f"DELETE FROM unused_inputs WHERE installation = :key AND input_sha256 IN ({_NEEDED})",
        f"""INSERT OR IGNORE INTO unused_inputs SELECT :key, input_sha256, :now FROM (
                SELECT input_sha256 FROM chunk_vectors WHERE space IN ({_SPACES})
                UNION ALL SELECT input_sha256 FROM chunk_extractions WHERE installation = :key
            ) WHERE input_sha256 NOT IN ({_NEEDED})""",
        f"DELETE FROM chunk_vectors WHERE space IN ({_SPACES}) AND input_sha256 IN ({expired})",
        f"DELETE FROM chunk_extractions WHERE installation = :key AND input_sha256 IN ({expired})",
        "DELETE FROM unused_inputs WHERE installation = :key AND since <= :expired",
    ):
        db.execute(statement, values)


def drop_all(db: sqlite3.Connection, installation: int) -> None:
    """Delete every vector and extraction of an Installation."""
    for table in ("vector_spaces", "chunk_extractions"):
        db.execute(f"DELETE FROM {table} WHERE installation = ?", (installation,))


def drop_some_vectors(db: sqlite3.Connection, installation: int, count: int) -> bool:
    """Delete up to `count` of an Installation's vectors, and say whether there were any."""
    query = f"""DELETE FROM chunk_vectors
                WHERE rowid IN (SELECT rowid FROM chunk_vectors WHERE space IN ({_SPACES}) LIMIT :count)"""
    return db.execute(query, {"key": installation, "count": count}).rowcount > 0


def borrow(db: sqlite3.Connection, installation: int, sibling: int) -> None:
    """Copy what a sibling has for the Installation's chunks, so that no model is asked twice."""
    values = _values(installation) | {"sibling": sibling}
    db.execute(
        """INSERT OR IGNORE INTO vector_spaces (installation, embedder, declaration, probe)
           SELECT :key, embedder, declaration, probe FROM vector_spaces WHERE installation = :sibling""",
        values,
    )
    for ours, theirs in _same_spaces(db, installation, sibling):
        db.execute(
            f"""INSERT OR IGNORE INTO chunk_vectors (space, input_sha256, vector, provisional)
                SELECT :ours, input_sha256, vector, provisional FROM chunk_vectors
                WHERE space = :theirs AND input_sha256 IN ({_NEEDED})""",
            values | {"ours": ours, "theirs": theirs},
        )
    db.execute(
        f"""INSERT OR IGNORE INTO chunk_extractions (installation, extractor, input_sha256, events)
            SELECT :key, extractor, input_sha256, events FROM chunk_extractions
            WHERE installation = :sibling AND input_sha256 IN ({_NEEDED})""",
        values,
    )
    db.execute(
        """UPDATE installations SET vector_generation = vector_generation + 1,
           embedder = coalesce(embedder, (SELECT embedder FROM installations WHERE key = :sibling)) WHERE key = :key""",
        values,
    )


def drop_shared_vectors(db: sqlite3.Connection, installation: int, sibling: int) -> None:
    """Delete the vectors that the Installation can `borrow` back from its sibling."""
    query = """DELETE FROM chunk_vectors
               WHERE space = ? AND input_sha256 IN (SELECT input_sha256 FROM chunk_vectors WHERE space = ?)"""
    db.executemany(query, _same_spaces(db, installation, sibling))


def _same_spaces(db: sqlite3.Connection, installation: int, sibling: int) -> list[tuple[int, int]]:
    query = """SELECT ours.key, theirs.key FROM vector_spaces ours JOIN vector_spaces theirs
               USING (embedder, declaration, probe) WHERE ours.installation = ? AND theirs.installation = ?"""
    return [(ours, theirs) for ours, theirs in db.execute(query, (installation, sibling))]


def _values(installation: int) -> dict[str, int]:
    first, last = key_range(installation)
    return {"key": installation, "first": first, "last": last}
