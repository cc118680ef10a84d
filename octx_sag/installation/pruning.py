"""`prune`: remove the Releases that serve nowhere."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from octx_sag.errors import NotFound, Refused
from octx_sag.installation.plan import precedence
from octx_sag.installation.removal import cache_unpinned, hide, purge
from octx_sag.storage import derived, erasing, installations, locks, packages, pins
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation, Release
from octx_sag.storage.reserve import using_reserve

_Kept = tuple[Installation, Release]


@dataclass(frozen=True)
class PrunedRelease:
    """A Release that `prune` removes, or spares."""

    asset_id: str
    name: str
    version: str
    package_digest: str


@dataclass(frozen=True)
class PruneResult:
    """What `prune` removed, or would.

    Attributes:
        conflicts: The old Releases that stay because they are a side of a Release Conflict.
        freed: Bytes by which the home shrank. None for a dry run.
    """

    removed: list[PrunedRelease]
    conflicts: list[PrunedRelease]
    freed: int | None

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag prune --json` prints it."""
        return asdict(self)


def prune(
    home: Home, asset: str | None = None, *, keep: int = 0, releases: Collection[str] = (), dry_run: bool = False
) -> PruneResult:
    """Remove the Releases that serve nowhere, and give their space back. History stays.

    It looks at the whole home, whichever project it is called in.

    Args:
        asset: Only this Asset, by its ID or name.
        keep: Spare this many of each Asset's highest old Releases.
        releases: Only these versions or Package Digests. A side of a Release Conflict goes only if it is named here.

    Raises:
        NotFound: The Asset or a named Release is not here.
        Refused: A named Release serves.
    """
    size = _size_of(home)
    with using_reserve(home), packages.changing_packages(home):
        with home.read() as db:
            chosen = _of_asset(installations.in_any_project(db), asset)
            gone = [project for project in pins.all_projects(db) if not _is_in_use(home, project)]
            unpinned = [each for each in chosen if _is_unpinned(db, each, gone)]
            old, conflicts = _choose(db, chosen, unpinned, keep, releases)
        if not dry_run:
            _remove_releases(home, old, gone)
            with home.write() as db:
                cache_unpinned(db)
                for each in chosen:
                    if each.role == "own":
                        derived.drop_unused(db, each.key, spare_switches=min(keep, derived.RECENT_SWITCHES))
                erasing.rebuild_keywords(db)
                erasing.request(db)
    return PruneResult(_listed(old), _listed(conflicts), None if dry_run else max(0, size - _size_of(home)))


def _of_asset(everything: Sequence[Installation], asset: str | None) -> list[Installation]:
    present = [each for each in everything if each.role != "removed"]
    if asset is None:
        return present
    asset_id = installations.choose_asset(present, asset)
    return [each for each in present if each.asset_id == asset_id]


def _is_in_use(home: Home, project: str) -> bool:
    """Whether the project is still there, or is the stand-in of a command that is running."""
    return Path(project, "octx.toml").exists() or locks.is_locked(home, locks.project_lock(project))


def _is_unpinned(db: sqlite3.Connection, installation: Installation, gone: Collection[str]) -> bool:
    return installation.role != "own" and set(pins.projects_with(db, installation.key)) <= set(gone)


def _choose(
    db: sqlite3.Connection,
    chosen: Sequence[Installation],
    unpinned: Sequence[Installation],
    keep: int,
    named: Collection[str],
) -> tuple[list[_Kept], list[_Kept]]:
    """The Releases to remove, and those that a Release Conflict holds back."""
    kept = [(each, release) for each in chosen for release in installations.releases_of(db, each.key)]
    idle = [
        (each, release)
        for each, release in kept
        if each in unpinned or release.package_digest != each.release.package_digest
    ]
    if named:
        for name in named:
            _check_named(name, [release for _, release in kept], [release for _, release in idle])
        return [
            (each, release) for each, release in idle if release.version in named or release.package_digest in named
        ], []

    old, conflicts = [], []
    for installation, release in idle:
        version = precedence(release.version)
        same_asset = [other for _, other in kept if other.asset_id == release.asset_id]
        higher = {
            other.package_digest
            for _, other in idle
            if other.asset_id == release.asset_id and precedence(other.version) > version
        }
        if len({other.package_digest for other in same_asset if precedence(other.version) == version}) > 1:
            conflicts.append((installation, release))
        elif len(higher) >= keep:
            old.append((installation, release))
    return old, conflicts


def _check_named(name: str, kept: Sequence[Release], idle: Sequence[Release]) -> None:
    if not any(name in (each.version, each.package_digest) for each in kept):
        raise NotFound(f"No kept Release is {name!r}. `octx-sag history` shows the versions and digests.")
    if not any(name in (each.version, each.package_digest) for each in idle):
        raise Refused(f"{name} serves, so it cannot be pruned. Switch to another Release first, or uninstall it.")


def _remove_releases(home: Home, old: Sequence[_Kept], gone: Sequence[str]) -> None:
    with home.write() as db:
        for project in gone:
            pins.replace_pins(db, project, [])
        for installation, release in old:
            if installation.role == "own":
                packages.mark(home, release.package_digest)
                installations.mark_pruned(db, installation.key, release.package_digest)
            else:
                hide(home, db, installation)
    purge(home)


def _listed(kept: Sequence[_Kept]) -> list[PrunedRelease]:
    releases = (
        PrunedRelease(each.asset_id, each.name, release.version, release.package_digest) for each, release in kept
    )
    return list({release.package_digest: release for release in releases}.values())


def _size_of(home: Home) -> int:
    files = [*home.path.glob("store.sqlite3*"), *home.path.glob("packages/*")]
    return sum(path.stat().st_size for path in files if not path.name.endswith("-shm"))
