"""`pull_octx` and `previous_release`: one verified Release from a source."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semver import Version

from octx.archiving import check_output, output_path
from octx.delivery.local_sources import declared_release
from octx.delivery.locations import Location
from octx.delivery.opening import open_source
from octx.delivery.releases import Release, check_same
from octx.delivery.source import FetchedRelease
from octx.errors import OctxError, SourceRefusedError
from octx.format.limits import ArchiveLimits
from octx.package import StrPath
from octx.payloads import Progress


def pull_octx(
    source: Location,
    *,
    version: str | None = None,
    signers: StrPath | None = None,
    output: StrPath | None = None,
    limits: ArchiveLimits | None = None,
    progress: Progress | None = None,
) -> FetchedRelease:
    """Fetch the highest Release of a source, with its signature and vectors file. Raises what `Source.fetch` does.

    Args:
        version: A range that the Release must lie in; see `in_range`.
        signers: An `allowed_signers` file. The Release must be signed by a key in it.
        output: Defaults to `NAME-VERSION.octx`. It may hold an earlier Release of the same Asset, which is replaced.

    Raises:
        OutputExistsError: The output holds something else.
        SourceRefusedError: The output holds a later Release, and no `version` asks to go back.
    """
    limits = limits or ArchiveLimits()
    with open_source(source, limits=limits, progress=progress) as opened:
        release = opened.newest(version)
        target = output_path(release.file_name if output is None else output)
        held = _held_by(target, limits)
        if held and held.asset_id == release.asset_id:
            _check_replacing(held, release, opened.location, may_go_back=version is not None)
        else:
            check_output(target, release.package_digest, limits)
        return opened.fetch(release, target.parent, signers=signers, name=target.name)


def _held_by(output: Path, limits: ArchiveLimits) -> Release | None:
    if not os.path.isfile(output):
        return None
    try:
        return declared_release(output, limits)
    except OctxError:
        return None


def _check_replacing(held: Release, new: Release, location: str, *, may_go_back: bool) -> None:
    if held.version == new.version:
        check_same(new, held, location)
    elif Version.parse(new.version) <= Version.parse(held.version) and not may_go_back:
        message = f"its newest Release is {new.version}, but the output has {held.version}; to go back, give --version"
        raise SourceRefusedError(message, code="OCTX_SOURCE_ROLLBACK", path=location)


@contextmanager
def previous_release(
    source: Location, *, limits: ArchiveLimits | None = None, progress: Progress | None = None, vectors: bool = False
) -> Iterator[Path | None]:
    """Yield the highest Release of a source, pre-releases included, as a verified file that lasts for the block.

    Yields None only for a feed with no Release yet. Raises what `Source.fetch` does.

    Args:
        vectors: Put its vectors file beside it, if it has one.
    """
    with tempfile.TemporaryDirectory(prefix="octx-") as folder:
        with open_source(source, limits=limits, progress=progress) as opened:
            versions = opened.versions()
            fetched = opened.fetch(opened.newest(versions[-1]), folder, vectors=vectors) if versions else None
        yield fetched.path if fetched else None
