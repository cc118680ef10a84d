"""One OCTX writer at a time in an engine's database. The lock ends with its process, so a kill leaves none behind."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import text

from octx_sag.engines.zleap.access import Database

_TRY_LOCK = {
    "postgresql": f"SELECT pg_try_advisory_lock({int.from_bytes(b'octx')})",
    # These names are shared by the whole server, and hold 64 characters.
    "mysql": "SELECT GET_LOCK(LEFT(CONCAT('octx ', DATABASE()), 64), 0)",
}
_POLL_SECONDS = 0.2
_log = logging.getLogger(__name__)


def sole_writer(db: Database) -> AbstractAsyncContextManager[None]:
    """Wait for other writers, on any machine, and keep them out for the block."""
    return _file_lock(f"{db.url.database}.octx-lock") if db.dialect.name == "sqlite" else _session_lock(db)


@asynccontextmanager
async def _file_lock(path: str) -> AsyncIterator[None]:
    lock = FileLock(path)

    async def attempt() -> bool:
        with suppress(Timeout):
            lock.acquire(blocking=False)
        return lock.is_locked

    await _wait_for(attempt)
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def _session_lock(db: Database) -> AsyncIterator[None]:
    async with db.connect() as connection:
        await connection.execution_options(isolation_level="AUTOCOMMIT")
        try:
            await _wait_for(lambda: connection.scalar(text(_TRY_LOCK[db.dialect.name])))
            yield
        finally:
            # Back in the pool, the session would keep its lock.
            await connection.invalidate()


async def _wait_for(attempt: Callable[[], Awaitable[object]]) -> None:
    if not await attempt():
        _log.info("Waiting for another install or export on this engine.")
        while not await attempt():
            await asyncio.sleep(_POLL_SECONDS)
