"""The kept Packages, and the locks that order the writers of a home.

A Package's file and the store cannot change in one step. So a marker is written first, and whoever next holds the
lock settles each marker by what the store then says. No file without a marker is ever removed.
"""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from octx_sag.storage import installations
from octx_sag.storage.home import Home

_log = logging.getLogger(__name__)


def kept_path(home: Home, package_digest: str) -> Path:
    """Where the Package with this digest is kept."""
    return home.path / "packages" / f"{package_digest.removeprefix('sha256:')}.octx"


@contextmanager
def changing_packages(home: Home) -> Iterator[Path]:
    """Be the only one to add, switch or remove Releases. Yields an empty folder on the same disk."""
    staging = home.path / "staging"
    with _locked(home, "packages", "Waiting for another install in this home."):
        _settle(home, staging)
        try:
            staging.mkdir(exist_ok=True)
            yield staging
        finally:
            _settle(home, staging)


def indexing(home: Home, asset_id: str) -> AbstractContextManager[None]:
    """Be the only one to call models for the Asset."""
    return _locked(home, asset_id, "Waiting for another process that is indexing this Asset.")


def keep(home: Home, staged: Path, package_digest: str) -> None:
    """Move a synced file into place. It stays only if the store has its Release when `changing_packages` ends."""
    target = kept_path(home, package_digest)
    if not target.exists():
        mark(home, package_digest)
    os.replace(staged, target)
    # The name must be on disk before the commit that relies on it. Not every system can sync a folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def mark(home: Home, package_digest: str) -> None:
    """Have the Package removed when `changing_packages` ends, unless the store then has its Release."""
    marker = kept_path(home, package_digest).with_suffix(".unsettled")
    marker.parent.mkdir(exist_ok=True)
    marker.touch()


def _settle(home: Home, staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    for marker in (home.path / "packages").glob("*.unsettled"):
        with home.read() as db:
            is_kept = installations.is_kept(db, f"sha256:{marker.stem}")
        # What cannot go now, such as a file that is open on Windows, goes next time.
        with suppress(OSError):
            if not is_kept:
                marker.with_suffix(".octx").unlink(missing_ok=True)
            marker.unlink()


@contextmanager
def _locked(home: Home, name: str, waiting: str) -> Iterator[None]:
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
