"""The archive of model calls, and proof of whether the process that makes one is still there."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from octx import new_id
from octx_sag.errors import Unreadable
from octx_sag.knowledge.base import Model
from octx_sag.providers.chat import ChatRequest, Outcome
from octx_sag.storage.home import Home

RunTable = Literal["extractions", "link_reviews", "evaluations"]


class Call(Model):
    """A request, the model that it went to once it has gone, and its outcome once one is archived."""

    request: ChatRequest
    model: str | None
    outcome: Outcome | None


def add_request(db: sqlite3.Connection, call_id: str, request: dict[str, Any]) -> None:
    """Store the fields of a `ChatRequest` that is yet to be sent."""
    db.execute("INSERT INTO model_calls VALUES (?, ?, NULL, NULL)", (call_id, json.dumps(request)))


def spend(db: sqlite3.Connection, call_id: str, model: str) -> bool:
    """Record that the request is about to go to `model`. True only the first time."""
    query = "UPDATE model_calls SET model = ? WHERE call_id = ? AND model IS NULL"
    return db.execute(query, (model, call_id)).rowcount == 1


def archive(db: sqlite3.Connection, call_id: str, outcome: Outcome) -> bool:
    """Store a call's outcome. True only the first time: an archived outcome is never replaced."""
    query = "UPDATE model_calls SET outcome = ? WHERE call_id = ? AND outcome IS NULL"
    return db.execute(query, (json.dumps(outcome.to_dict()), call_id)).rowcount == 1


def erase(db: sqlite3.Connection, call_id: str) -> None:
    """Drop a call's request and outcome. An outcome that arrives later is not archived."""
    erased = (json.dumps({"messages": []}), json.dumps(Outcome("erased").to_dict()))
    db.execute("UPDATE model_calls SET request = ?, outcome = ? WHERE call_id = ?", (*erased, call_id))


def load_call(db: sqlite3.Connection, call_id: str) -> Call:
    """A call that must exist.

    Raises:
        Unreadable: It is gone or damaged.
    """
    row = db.execute("SELECT request, model, outcome FROM model_calls WHERE call_id = ?", (call_id,)).fetchone()
    try:
        return Call(request=json.loads(row[0]), model=row[1], outcome=row[2] and json.loads(row[2]))
    except (TypeError, ValueError) as error:
        raise Unreadable(f"The archived call {call_id} is damaged in the store.") from error


@contextmanager
def runner(home: Home) -> Iterator[str]:
    """Hold a lock that the system frees however this process ends, and yield its name."""
    name = new_id()
    with _holding(_lock_path(home, name)):
        yield name


def is_running(db: sqlite3.Connection, table: RunTable, name: str) -> bool:
    """Whether a record in `table` still counts on the runner with this name."""
    return bool(db.execute(f"SELECT 1 FROM {table} WHERE runner = ?", (name,)).fetchone())


def live_runs(home: Home, table: RunTable) -> list[str]:
    """The IDs of the records in `table` whose process is still there."""
    return [record for record, name in _runs(home, table) if not _is_gone(home, name)]


def settle(home: Home, table: RunTable, mark: Callable[[sqlite3.Connection, str], object]) -> None:
    """Call `mark(db, id)` for each record in `table` that is still running though its process is gone."""
    for record, name in _runs(home, table):
        if _is_gone(home, name):
            # Whoever reads a damaged record reports it. It must not block the others.
            with suppress(Unreadable), home.write() as db:
                # The process may just have finished.
                if is_running(db, table, name):
                    mark(db, record)


def _runs(home: Home, table: RunTable) -> list[tuple[str, str]]:
    with home.read() as db:
        return [(row[0], row["runner"]) for row in db.execute(f"SELECT * FROM {table} WHERE runner IS NOT NULL")]


def _lock_path(home: Home, name: str) -> Path:
    return home.path / "running" / f"{name}.lock"


def _is_gone(home: Home, name: str) -> bool:
    try:
        with _holding(_lock_path(home, name)):
            return True
    except TimeoutError:
        return False


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    from filelock import FileLock

    held = FileLock(path, timeout=0).acquire()
    try:
        with held:
            yield
    finally:
        # No name is used twice, so nobody is waiting for this file.
        with suppress(OSError):
            path.unlink()
