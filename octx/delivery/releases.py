"""A Release as a source lists it, and the rules that keep a published version from changing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from octx.errors import PushRefusedError, SourceRefusedError

PACKAGE, SIGNATURE, VECTORS = "package", "signature", "vectors"
# What each file of a Release adds to the name of the Package's file.
SUFFIXES = {PACKAGE: "", SIGNATURE: ".sig", VECTORS: ".vectors"}


@dataclass(frozen=True)
class Release:
    """One version of an Asset. Until it has been fetched, this is only what a source claims."""

    asset_id: str
    name: str
    version: str
    package_digest: str

    @property
    def file_name(self) -> str:
        """`NAME-VERSION.octx`, with nothing in it that a file system or a URL would misread."""
        safe = "".join(char if char.isalnum() or char in "._-" else "-" for char in self.name[:60]).strip(".-")
        return f"{safe or 'package'}-{self.version}.octx"


@dataclass(frozen=True)
class ListedFile:
    """One file of a Release. `size` and `digest` are None where a source does not state them."""

    name: str
    size: int | None = None
    digest: str | None = None


@dataclass(frozen=True)
class Listing:
    """A Release with its files, by kind."""

    release: Release
    files: Mapping[str, ListedFile]


def release_of(manifest: Mapping[str, Any]) -> Release:
    """The Release that a valid manifest describes."""
    asset, release = manifest["asset"], manifest["release"]
    return Release(asset["id"], asset["name"], release["version"], release["package_digest"])


def beside(package: Path, kind: str) -> Path:
    """Where a file of that kind lies, for a Package at this path."""
    return package.with_name(package.name + SUFFIXES[kind])


def check_same(found: Release, expected: Release, location: str) -> None:
    """Raise `SourceRefusedError` unless the Asset, the version and the Package Digest all agree."""
    if found.asset_id != expected.asset_id:
        message = f"it serves another Asset: {found.name} ({found.asset_id}), not {expected.name} ({expected.asset_id})"
        raise SourceRefusedError(message, code="OCTX_SOURCE_OTHER_ASSET", path=location)
    if found.version != expected.version:
        raise SourceRefusedError(f"it serves version {found.version} as {expected.version}", path=location)
    if found.package_digest != expected.package_digest:
        message = (
            f"its {found.name} {found.version} has the Package Digest {found.package_digest}, "
            f"not {expected.package_digest}; a published version must never change"
        )
        raise SourceRefusedError(message, path=location)


def check_push(new: Release, published: Release, location: str, *, same_version: bool) -> None:
    """Raise `PushRefusedError` unless `new` may join a feed that holds `published`."""
    if new.asset_id != published.asset_id:
        message = (
            f"the feed holds another Asset: {published.name} ({published.asset_id}), not {new.name} ({new.asset_id}); "
            "to continue that Asset, build with `--previous FEED`"
        )
        raise PushRefusedError(message, code="OCTX_FEED_OTHER_ASSET", path=location)
    if same_version and new.package_digest != published.package_digest:
        message = (
            f"{published.version} is already published with other content, and a published version never changes; "
            "build a higher one with `--previous FEED --bump patch`"
        )
        raise PushRefusedError(message, path=location)
