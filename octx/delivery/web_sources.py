"""Sources on a web server: a Package's URL, and a feed's folder."""

import io
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote, urlsplit

from octx.delivery import feed_index
from octx.delivery.feed_index import INDEX, MAX_INDEX_SIZE
from octx.delivery.local_sources import declared_release
from octx.delivery.locations import public_location
from octx.delivery.releases import SUFFIXES, ListedFile, Listing, Release
from octx.delivery.source import Source
from octx.delivery.transfer import Cap, copy_file, fixed_cap
from octx.delivery.versions import in_order
from octx.delivery.web import StatusError, Web, with_retries
from octx.errors import OctxFormatError, SourceError, SourceRefusedError
from octx.format.limits import ArchiveLimits
from octx.payloads import Progress


class _WebSource(Source):
    def __init__(self, url: str, limits: ArchiveLimits, progress: Progress | None) -> None:
        super().__init__(public_location(url), limits, progress)
        self._url = urlsplit(url)
        self._web = Web()

    def _at(self, path: str) -> str:
        """Another path on the same server, with the same credentials and query."""
        return self._url._replace(path=path).geturl()

    def close(self) -> None:
        self._web.close()


class WebFeed(_WebSource):
    """A feed's folder behind a static web server."""

    @cached_property
    def _folder(self) -> str:
        return self._url.path.removesuffix(f"/{INDEX}").rstrip("/") + "/"

    @cached_property
    def _listings(self) -> dict[str, Listing]:
        raw = io.BytesIO()
        try:
            self._web.download(self._at(self._folder + INDEX), raw, fixed_cap(MAX_INDEX_SIZE, INDEX, self.location))
        except StatusError as error:
            if error.status != 404:
                raise
            if self._has_folder():
                return {}
            message = f"there is no feed here: the server has neither this folder nor an {INDEX} in it (404)"
            raise SourceError(message, path=self.location) from None
        return feed_index.listings_of(feed_index.parse_index(raw.getvalue(), self.location))

    def _has_folder(self) -> bool:
        """Tell an empty feed from a mistyped URL. A server lists a folder that it has, or forbids that."""
        url = self._at(self._folder)
        with with_retries(lambda: self._web.open("GET", url, {}), url) as response:
            return response.status_code in (200, 403)

    def versions(self) -> list[str]:
        return in_order(self._listings)

    def _listing(self, version: str) -> Listing:
        return self._listings[version]

    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        self._web.download(self._at(self._folder + quote(file.name)), target, cap, self._progress)


class WebPackage(_WebSource):
    """A Package's URL. Only the Package can say which Release it is, so it is downloaded at the first question."""

    @cached_property
    def _name(self) -> str:
        return unquote(self._url.path.rpartition("/")[2])

    @cached_property
    def _download(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="octx-"), "download.octx")

    @cached_property
    def _release(self) -> Release:
        with open(self._download, "wb") as file:
            self._web.download(self._url.geturl(), file, self._download_cap(), self._progress)
        try:
            return declared_release(self._download, self._limits)
        except OctxFormatError as error:
            raise SourceRefusedError(f"this is not a Package: {error.message}", path=self.location) from None

    def versions(self) -> list[str]:
        return [self._release.version]

    def _listing(self, version: str) -> Listing:
        return Listing(self._release, {kind: ListedFile(self._name + suffix) for kind, suffix in SUFFIXES.items()})

    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        suffix = file.name.removeprefix(self._name)
        if not suffix:
            copy_file(self._download, target, cap)
            return
        try:
            self._web.download(self._at(self._url.path + suffix), target, cap, self._progress)
        except StatusError as error:
            # An object store answers 403 for a name that it lacks, unless anyone may list it.
            if error.status in (403, 404):
                raise FileNotFoundError(file.name) from None
            raise

    def close(self) -> None:
        super().close()
        if "_download" in vars(self):
            shutil.rmtree(self._download.parent, ignore_errors=True)
