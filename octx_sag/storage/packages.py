"""The kept Packages.

A Package's file and the store cannot change in one step. So a marker is written first, and whoever next holds the
lock settles each marker by what the store then says. No file without a marker is ever removed.
"""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import octx
from octx.staging import move
from octx_sag.storage import installations, locks, saved
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Release

_BESIDE = (".sig", ".vectors")


def kept_path(home: Home, package_digest: str) -> Path:
    """Where the Package with this digest is kept."""
    return home.path / "packages" / f"{package_digest.removeprefix('sha256:')}.octx"


def open_kept(home: Home, release: Release) -> "octx.OctxPackage":
    """Open a Release's Package under the limits that it was installed with. Close it, or use it in a `with` block."""
    return octx.open_octx(kept_path(home, release.package_digest), validate=False, limits=limits_of(release))


def limits_of(release: Release) -> "octx.ArchiveLimits":
    """The limits that a Release was installed with."""
    given: dict[str, Any] = release.limits
    return octx.ArchiveLimits(**given)


def kept_files(home: Home, package_digest: str) -> list[Path]:
    """The Package's file, its signature and its vectors file, as far as they are here."""
    package = kept_path(home, package_digest)
    return [path for path in (package, *(Path(f"{package}{suffix}") for suffix in _BESIDE)) if path.exists()]


@contextmanager
def changing_packages(home: Home) -> Iterator[Path]:
    """Be the only one to add, switch or remove Releases. Yields an empty folder on the same disk."""
    staging = home.path / "staging"
    with locks.locked(home, "packages", "Waiting for another install in this home."):
        _tidy(home, staging)
        try:
            staging.mkdir(exist_ok=True)
            yield staging
        finally:
            _tidy(home, staging)


def keep(home: Home, staged: Path, package_digest: str) -> None:
    """Move a synced file into place. It stays only if the store has its Release when `changing_packages` ends."""
    target = kept_path(home, package_digest)
    if not target.exists():
        mark(home, package_digest)
    # Windows cannot replace a file that a server is reading, and the same bytes need no replacing.
    if not target.exists() or not filecmp.cmp(staged, target, shallow=False):
        move(staged, target)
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


def settle(home: Home) -> None:
    """Remove each marked Package whose Release the store does not have. Call it inside `changing_packages`.

    The saved files of whatever no longer serves go too.
    """
    saved.sweep(home)
    for marker in (home.path / "packages").glob("*.unsettled"):
        package_digest = f"sha256:{marker.stem}"
        with home.read() as db:
            is_kept = bool(installations.kept_as(db, package_digest))
        # What cannot go now, such as a file that is open on Windows, goes next time.
        with suppress(OSError):
            if not is_kept:
                for path in kept_files(home, package_digest):
                    path.unlink()
            marker.unlink()


def _tidy(home: Home, staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    settle(home)
