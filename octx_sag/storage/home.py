"""A home: the folder that holds one store, and the transactions on it."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from octx_sag.errors import SagError
from octx_sag.storage import erasing
from octx_sag.storage.migrations import migrate

_BUSY_SECONDS = 600  # a large install holds the write lock for as long as it indexes text
_PRAGMAS = (
    "page_size = 16384",  # chunks and vectors fill small pages badly
    "synchronous = FULL",
    "secure_delete = ON",  # or a deleted excerpt would stay in the file, on most builds of SQLite
    "cache_size = -8192",  # KiB
    "journal_size_limit = 16777216",  # bytes; the log of an install is as large as its index
)


class Home:
    """All of the adapter's state. Threads may share a Home; each gets its own connection.

    Args:
        path: The folder. Defaults to `OCTX_SAG_HOME`, else the platform's data folder.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("OCTX_SAG_HOME") or _platform_home()).expanduser().absolute()
        self.store_path = self.path / "store.sqlite3"
        self._local = threading.local()

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One consistent snapshot. Inside another transaction, it joins that one."""
        return self._transaction(writes=False)

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """Hold the write lock, and commit everything or nothing. Inside another `write`, it joins that one."""
        return self._transaction(writes=True)

    def close(self) -> None:
        """Close this thread's connection."""
        if db := vars(self._local).pop("db", None):
            db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        if not hasattr(self._local, "db"):
            self._local.db = self._connect()
        db = self._local.db
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with db:
            yield db
        if writes:
            erasing.finish(db)

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_file():
            raise SagError(f"{self.path} is a file, and a home is a folder.", path=str(self.path))
        # The store holds private quotes and drafts.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self.store_path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            db.row_factory = sqlite3.Row
            for pragma in _PRAGMAS:
                db.execute(f"PRAGMA {pragma}")
            _use_wal(db)
            migrate(db, self.store_path)
        except BaseException:
            db.close()
            raise
        return db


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


def _platform_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("octx-sag", appauthor=False)
