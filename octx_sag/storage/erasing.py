"""Make deleted text leave the store's files.

A `DELETE` is not enough. Old pages stay in the write-ahead log for as long as any process has the store open, and a
row that SQLite once moved leaves a copy in the free part of its former page, even with `secure_delete`. So the store is
rewritten and the log emptied. The request is committed with the deletion: if the process dies first, the next write
does the work.

A full-text index keeps deleted words too. Whoever erases chunks calls `rebuild_keywords` before the request.
"""

import sqlite3

_READER_MILLISECONDS = 20_000  # how long to wait for readers of the old pages


def request(db: sqlite3.Connection) -> None:
    """Have all that this transaction deletes or overwrites erased, once it commits."""
    db.execute("INSERT INTO erasures_due DEFAULT VALUES")


def rebuild_keywords(db: sqlite3.Connection) -> None:
    """Write the keyword index anew. In newer SQLite (seen in 3.53), `optimize` can keep a deleted word as a marker."""
    db.execute("INSERT INTO chunk_words (chunk_words) VALUES ('rebuild')")


def finish(db: sqlite3.Connection) -> None:
    """Do the erasures that are due, outside any transaction. What cannot be done now stays due, with a warning."""
    last = db.execute("SELECT max(key) FROM erasures_due").fetchone()[0]
    if last is None:
        return
    try:
        # Emptying the log first frees the room that rewriting may need.
        if _empty_log(db):
            _rewrite(db)
            if _empty_log(db):
                db.execute("DELETE FROM erasures_due WHERE key <= ?", (last,))
                return
        cause = "another process is still reading it"
    except sqlite3.OperationalError as error:
        cause = str(error)
    import logging

    logging.getLogger(__name__).warning(
        "Deleted text may still be in the store's files (%s). The next change to this home erases it.", cause
    )


def shrink(db: sqlite3.Connection) -> None:
    """Cut the free pages off the store a few at a time, so that the log stays small."""
    free = None
    while _empty_log(db) and (left := db.execute("PRAGMA freelist_count").fetchone()[0]) not in (0, free):
        free = left
        db.executescript("PRAGMA incremental_vacuum(16)")  # execute() would free only one page


def _rewrite(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")  # a store of schema 1 was made without
    try:
        db.execute("VACUUM")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        shrink(db)
        db.execute("VACUUM")


def _empty_log(db: sqlite3.Connection) -> bool:
    usual = db.execute("PRAGMA busy_timeout").fetchone()[0]
    db.execute(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
    try:
        is_blocked = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual}")
    return not is_blocked
