"""`open_source`: tell from a location which kind of source it is."""

import importlib.util
import os
from pathlib import Path
from urllib.parse import urlsplit

from octx.delivery.feed_index import INDEX
from octx.delivery.local_sources import FolderFeed, PackageSource
from octx.delivery.locations import Location, check_url, is_remote, public_location
from octx.delivery.source import Source
from octx.errors import OctxUsageError
from octx.format.limits import ArchiveLimits
from octx.format.paths import KNOWLEDGE, MANIFEST
from octx.payloads import Progress

_PACKAGE_SUFFIXES = (".octx", ".zip")


def open_source(location: Location, *, limits: ArchiveLimits | None = None, progress: Progress | None = None) -> Source:
    """Open a Package's file, directory or URL, or a feed's folder or URL, or `oci://HOST/REPOSITORY`.

    Nothing is fetched yet. A URL names a Package if it ends in `.octx` or `.zip`.

    Args:
        progress: Called with the bytes downloaded since the last call, and the size of that file.

    Raises:
        OctxUsageError: The location cannot be a source.
    """
    text, limits = os.fspath(location), limits or ArchiveLimits()
    if not text:
        raise OctxUsageError("the source is empty; name a Package or a feed")
    if not is_remote(text):
        return _open_local(text, limits, progress)
    if text.lower().startswith("oci://"):
        return _open_registry(text, limits, progress)
    check_url(text)
    # The HTTP library is slow to import, and a local source does without it.
    from octx.delivery.web_sources import WebFeed, WebPackage

    if urlsplit(text).path.lower().endswith(_PACKAGE_SUFFIXES):
        return WebPackage(text, limits, progress)
    return WebFeed(text, limits, progress)


def _open_registry(location: str, limits: ArchiveLimits, progress: Progress | None) -> Source:
    if importlib.util.find_spec("oras") is None:
        message = 'a registry needs the "oci" extra; in a clone of the project, run: pip install ".[oci]"'
        raise OctxUsageError(message, path=public_location(location))
    from octx.delivery.registry import RegistryFeed

    return RegistryFeed(location, limits, progress)


def _open_local(location: str, limits: ArchiveLimits, progress: Progress | None) -> Source:
    path = Path(os.path.abspath(os.path.expanduser(location)))
    if path.name == INDEX and path.is_file():
        return FolderFeed(location, path.parent, limits, progress)
    if path.is_dir():
        is_package = (path / MANIFEST).exists() and (path / KNOWLEDGE).exists()
    else:
        is_package = path.exists() or path.suffix.lower() in _PACKAGE_SUFFIXES
    if is_package:
        return PackageSource(location, path, limits, progress)
    return FolderFeed(location, path, limits, progress)
