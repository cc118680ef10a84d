"""Open a store, also on a disk that is full or read-only."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from octx_sag.errors import SagError
from octx_sag.storage.migrations import SCHEMA_VERSION, migrate

_OLDEST_SQLITE = (3, 34)
_BUSY_SECONDS = 600  # a large install holds the write lock for as long as it indexes text
_PRAGMAS = (
    "page_size = 16384",  # chunks and vectors fill small pages badly
    "synchronous = FULL",
    "secure_delete = ON",  # or a deleted excerpt would stay in the file, on most builds of SQLite
    "cache_size = -8192",  # KiB
    "journal_size_limit = 16777216",  # bytes; the log of an install is as large as its index
)
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def cannot_write(error: sqlite3.Error) -> bool:
    """Whether the error is one that a full or read-only disk gives."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in _CANNOT_WRITE


def connect(path: Path) -> sqlite3.Connection:
    """Open the store to read and write, and create or migrate it if need be.

    Raises:
        SagError: This Python's SQLite is too old, or the store is too new.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise SagError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and octx-sag needs SQLite 3.34 or newer. "
            "The Python of uv or conda brings its own.",
            code="OCTX_SAG_SQLITE_TOO_OLD",
        )
    db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        for pragma in _PRAGMAS:
            db.execute(f"PRAGMA {pragma}")
        if not db.execute("PRAGMA page_count").fetchone()[0]:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")  # gives space back where there is no room to rewrite
        _use_wal(db)
        migrate(db, path)
    except BaseException:
        db.close()
        raise
    return db


def connect_without_writing(path: Path) -> sqlite3.Connection:
    """Open the store where SQLite cannot make its log and its locks. It is good until `files_state` changes."""
    log = Path(f"{path}-wal")
    has_log = log.exists() and log.stat().st_size > 0
    if has_log:
        # Committed changes are in the log, and only a copy of both files can be read without writing beside them.
        db = _copy_of(path, log)
    else:
        db = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, isolation_level=None)
    if db.execute("PRAGMA user_version").fetchone()[0] < SCHEMA_VERSION:
        with closing(db) as older:
            db = _temporary_copy(older)
    db.row_factory = sqlite3.Row
    migrate(db, path)
    return db


def files_state(path: Path) -> list[tuple[int, int]]:
    """A value that changes when the store is written to."""
    states = [each.stat() for each in (path, Path(f"{path}-wal")) if each.exists()]
    return [(state.st_size, state.st_mtime_ns) for state in states if state.st_size]


def _copy_of(path: Path, log: Path) -> sqlite3.Connection:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="octx-") as folder:
        for each in (path, log):
            shutil.copyfile(each, Path(folder, each.name))
        with closing(sqlite3.connect(Path(folder, path.name))) as copied:
            return _temporary_copy(copied)


def _temporary_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect("", isolation_level=None)  # SQLite deletes it when it is closed
    source.backup(copy)
    return copy


def _use_wal(db: sqlite3.Connection) -> None:
    # When two processes create the store at once, SQLite fails one of them instead of making it wait.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
