"""A home: the folder that holds one store, and the transactions on it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from octx_sag.errors import SagError
from octx_sag.storage import connections, erasing


class _Connection(threading.local):
    """One thread's connection. For one that cannot write, `opened_at` is the state of the files that it reads."""

    db: sqlite3.Connection | None = None
    opened_at: object = None


class Home:
    """All of the adapter's state. Threads may share a Home; each gets its own connection.

    Args:
        path: The folder. Defaults to `OCTX_SAG_HOME`, else the platform's data folder.
        project: A project's folder. The Home then has that project's Installations in place of the user's own.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, project: str | os.PathLike[str] | None = None
    ) -> None:
        self.path = Path(path or os.environ.get("OCTX_SAG_HOME") or _platform_home()).expanduser().absolute()
        self.project = Path(project).expanduser().resolve() if project else None
        self.store_path = self.path / "store.sqlite3"
        self._local = _Connection()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent snapshot, also of a full or read-only home. Inside another transaction, it joins that one."""
        db = self._connection(must_write=False)
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN")
        with db:
            yield db

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock, and commit everything or nothing. Inside another `write`, it joins that one."""
        db = self._connection(must_write=True)
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN IMMEDIATE")
        with db:
            yield db
        erasing.finish(db)

    def give_space_back(self) -> None:
        """Shrink the store's files by their free pages. This needs almost no room. Call it outside a transaction."""
        erasing.shrink(self._connection(must_write=True))

    def close(self) -> None:
        """Close this thread's connection."""
        if self._local.db:
            self._local.db.close()
        self._local.db = self._local.opened_at = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connection(self, *, must_write: bool) -> sqlite3.Connection:
        local = self._local
        if local.db:
            can_write = not local.opened_at
            if can_write or local.db.in_transaction:
                return local.db
            # A connection that cannot write serves only reads, and only until the files change.
            if not must_write and local.opened_at == self._files_state():
                return local.db
        # If this fails, the connection that cannot write goes on serving reads.
        db, opened_at = self._connect(must_write)
        self.close()
        # Queries of Installations call this, so that no caller can forget which project it is in.
        project = project_key(self.project)
        db.create_function("this_project", 0, lambda: project, deterministic=True)
        local.db, local.opened_at = db, opened_at
        return db

    def _files_state(self) -> object:
        return connections.files_state(self.store_path)

    def _connect(self, must_write: bool) -> tuple[sqlite3.Connection, object]:
        if self.path.is_file():
            raise SagError(f"{self.path} is a file, and a home is a folder.", path=str(self.path))
        # The store holds private quotes and drafts.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            return connections.connect(self.store_path), None
        except sqlite3.OperationalError as error:
            if must_write or not connections.cannot_write(error) or not self.store_path.exists():
                raise
        opened_at = self._files_state()
        db = connections.connect_without_writing(self.store_path)
        db.execute("PRAGMA query_only = ON")
        return db, opened_at


def project_key(folder: Path | None) -> str:
    """What the store calls a project. The user's own Installations have the empty key."""
    return os.fsencode(folder or "").decode(errors="backslashreplace")


def _platform_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("octx-sag", appauthor=False)
