"""Count the times that knowledge is given to an assistant, without making the assistant wait."""

import sqlite3
import threading
from contextlib import suppress

from octx import OctxError
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.items import add_reuse


def record_reuses(home: Home, revision_ids: list[str]) -> None:
    """Record them now or, if another writer is at work, once it has finished.

    A count is not worth a failed read. So it is dropped if the home is read-only or full, or the process ends first.
    """
    used_at = now()
    try:
        with home.read() as db:
            # Once a transaction has read, SQLite fails its first write at once instead of waiting for the lock.
            db.execute("SELECT 1 FROM knowledge_reuses LIMIT 1").fetchall()
            for revision_id in revision_ids:
                add_reuse(db, revision_id, used_at)
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            threading.Thread(target=_record_later, args=(home, revision_ids, used_at), daemon=True).start()


def _record_later(home: Home, revision_ids: list[str], used_at: str) -> None:
    with suppress(sqlite3.Error, OctxError), home, home.write() as db:
        for revision_id in revision_ids:
            add_reuse(db, revision_id, used_at)
