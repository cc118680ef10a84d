"""Transactions for long work on one Release, which stop that work as soon as the Release no longer serves."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from octx import OctxPackage
from octx_sag.storage import index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.packages import open_kept


class Superseded(Exception):
    """Another writer has switched or removed the Installation, and indexes whatever serves now."""


class Serving:
    """An Asset's Installation as it is now. `read` and `write` are the Home's, but raise `Superseded`."""

    def __init__(self, home: Home, asset_id: str) -> None:
        with home.read() as db:
            self.installation = installations.resolve(db, asset_id)
            self.key = self.installation.key
            self._switches = len(installations.history_of(db, self.key))
        self._home = home

    def open_package(self) -> OctxPackage:
        """The Release's kept Package."""
        return open_kept(self._home, self.installation.release)

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One snapshot in which the Release still serves."""
        return self._checked(self._home.read())

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """One transaction in which the Release still serves."""
        return self._checked(self._home.write())

    def chunks(self, keys: Iterable[int]) -> Iterator[index.ChunkRow]:
        """The chunks with these keys, in their order, read a few at a time."""
        for batch in index.batches(keys, 256):
            with self.read() as db:
                chunks = index.read_chunks(db, batch)
            yield from map(chunks.__getitem__, batch)

    @contextmanager
    def _checked(self, transaction: AbstractContextManager[sqlite3.Connection]) -> Iterator[sqlite3.Connection]:
        with transaction as db:
            # The digest would not tell a switch away and back, which gives the chunks other keys.
            if len(installations.history_of(db, self.key)) != self._switches:
                raise Superseded
            yield db
