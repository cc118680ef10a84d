"""The named locks that order the writers of a home. The system frees one however its process ends."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from octx_sag.storage.home import Home

_log = logging.getLogger(__name__)


def indexing(home: Home, asset_id: str) -> AbstractContextManager[None]:
    """Be the only one to call models for the Asset."""
    return locked(home, asset_id, "Waiting for another process that is indexing this Asset.")


def project_lock(project: str) -> str:
    """The name of the lock that a command holds while it changes this project."""
    import hashlib

    return f"project-{hashlib.sha256(project.encode()).hexdigest()[:16]}"


def is_locked(home: Home, name: str) -> bool:
    """Whether a living process holds one of the home's named locks."""
    import filelock

    try:
        with filelock.FileLock(home.path / "locks" / f"{name}.lock", timeout=0):
            return False
    except filelock.Timeout:
        return True
    except OSError:  # the home is read-only
        return False


@contextmanager
def locked(home: Home, name: str, waiting: str) -> Iterator[None]:
    """Hold one of the home's named locks. `waiting` is logged if another process has it."""
    import filelock

    with home.read():  # creates the home, or refuses its store
        (home.path / "locks").mkdir(exist_ok=True)
    lock = filelock.FileLock(home.path / "locks" / f"{name}.lock")
    try:
        lock.acquire(timeout=1)
    except filelock.Timeout:
        _log.warning(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
