"""Ask a source for a higher Release, and move the user's own Installations to it."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import octx
from octx_sag.errors import Refused
from octx_sag.installation.catalog import get_installation, list_installations, require_own
from octx_sag.installation.fetching import Fetching
from octx_sag.installation.install import InstallResult, import_octx
from octx_sag.installation.plan import KnownRelease, precedence
from octx_sag.storage import installations
from octx_sag.storage.home import Home
from octx_sag.storage.packages import limits_of


class HeldRelease(KnownRelease, Protocol):
    """The Release that is installed or locked."""

    @property
    def asset_id(self) -> str:
        """Its Asset's ID."""


@dataclass(frozen=True)
class Availability:
    """What a source has, beside the `version` that is held.

    Attributes:
        wanted: The highest version in range, which `update` would take.
        latest: The highest of all.
        error: Why the source gave no answer that can be believed.
    """

    name: str
    asset_id: str
    version: str
    wanted: str | None = None
    latest: str | None = None
    error: str | None = None

    @property
    def can_update(self) -> bool:
        """Whether `update` would move it."""
        return self.wanted not in (None, self.version)

    def to_dict(self) -> dict[str, Any]:
        """The answer as `octx-sag outdated --json` prints it."""
        return asdict(self)


def check_offer(source: "octx.Source", offered: "octx.Release", held: HeldRelease) -> None:
    """Check that a source's highest Release can follow the one that it gave before.

    Raises:
        Refused: It serves another Asset, has gone back in version, or has changed the held Release.
    """
    if offered.asset_id != held.asset_id:
        cause, code = f"serves another Asset ({offered.asset_id}, not {held.asset_id})", "OCTX_SOURCE_OTHER_ASSET"
    elif precedence(offered.version) < precedence(held.version):
        cause, code = f"has gone back from {held.version} to {offered.version}", "OCTX_SOURCE_ROLLBACK"
    elif held.version in source.versions() and source.newest(held.version).package_digest != held.package_digest:
        cause, code = f"has other content as {held.version}, which must never change", "OCTX_SOURCE_REFUSED"
    else:
        return
    raise Refused(f"{source.location} {cause}. Nothing changed: ask its publisher.", code=code, path=source.location)


def availability(
    how: Fetching, name: str, location: str, held: HeldRelease, version_range: str | None = None
) -> Availability:
    """Ask one source. Its failure is the answer's `error`, so that the other sources are still asked."""
    try:
        with how.open(location) as source:
            wanted = source.newest(version_range)
            check_offer(source, wanted, held)
            latest = max(source.newest().version, wanted.version, key=precedence)
    except octx.OctxError as error:
        return Availability(name, held.asset_id, held.version, error=str(error))
    return Availability(name, held.asset_id, held.version, wanted.version, latest)


def check_for_updates(home: Home) -> list[Availability]:
    """Ask the source of each of the user's own Installations that has one, and keep the answers for `list`."""
    found = []
    for each in list_installations(home):
        if each.role == "own" and each.release.source:
            found.append(answer := availability(Fetching(), each.name, each.release.source, each.release))
            with home.write() as db:
                if not answer.error and installations.by_asset_id(db, each.asset_id) == each:
                    installations.set_available(db, each.key, answer.wanted if answer.can_update else None)
    return found


def update_installation(
    home: Home,
    asset: str,
    *,
    confirm: Collection[str] = (),
    embed: bool = True,
    limits: "octx.ArchiveLimits | None" = None,
    progress: Callable[[int, int], None] | None = None,
) -> InstallResult:
    """Install the highest Release of the feed or URL that an Installation came from. Raises what `import_octx` does.

    Raises:
        Refused: It came from a file or is pinned by a project, or as for `check_offer`.
    """
    installation = get_installation(home, asset)
    require_own(installation)
    held, limits = installation.release, limits or limits_of(installation.release)
    if not held.source:
        raise Refused(f"{installation.name} was installed from a file, so there is no source to update it from.")
    with Fetching(limits=limits).open(held.source) as source:
        offered = source.newest()
        check_offer(source, offered, held)
    return import_octx(
        home,
        held.source,
        rules=held.rules,
        confirm=confirm,
        embed=embed,
        expect_digest=offered.package_digest,
        limits=limits,
        expected_current=held.package_digest,
        progress=progress,
    )


def changed_pages(old: Path, new: Path, limits: "octx.ArchiveLimits | None") -> dict[str, list[dict[str, Any]]] | None:
    """The pages that differ between two Packages, as `octx diff` lists them. None if one cannot be read."""
    try:
        return octx.diff_octx(old, new, limits=limits).documents
    except (octx.OctxError, OSError):
        return None
