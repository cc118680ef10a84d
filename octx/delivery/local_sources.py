"""Sources on this machine: a Package, and a feed's folder."""

import io
import tempfile
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from octx.archiving import check_output, repack_octx
from octx.delivery import feed_index
from octx.delivery.feed_index import INDEX, MAX_INDEX_SIZE, Index
from octx.delivery.publishing import Feed, Upload
from octx.delivery.releases import PACKAGE, SUFFIXES, ListedFile, Listing, Release, beside, release_of
from octx.delivery.source import Source
from octx.delivery.transfer import Cap, copy_file, describe, fixed_cap
from octx.delivery.versions import in_order
from octx.errors import OctxIntegrityError, OutputExistsError, PushRefusedError, SourceError
from octx.format import schemas
from octx.format.limits import ArchiveLimits
from octx.package import open_unvalidated, require_valid
from octx.payloads import Progress
from octx.staging import staged_file

_LOCK = ".octx-lock"


def declared_release(path: Path, limits: ArchiveLimits) -> Release:
    """What a Package says it is. Its files are not checked."""
    with open_unvalidated(path, limits) as package:
        manifest = package.manifest
        if not schemas.validator("manifest").is_valid(manifest):
            require_valid(package, format_only=True)
        return release_of(manifest)


class PackageSource(Source):
    """A Package's file or directory, with what lies beside it."""

    def __init__(self, location: str, path: Path, limits: ArchiveLimits, progress: Progress | None) -> None:
        super().__init__(location, limits, progress)
        self._path = path

    @cached_property
    def _release(self) -> Release:
        return declared_release(self._path, self._limits)

    def versions(self) -> list[str]:
        return [self._release.version]

    def _listing(self, version: str) -> Listing:
        return Listing(self._release, {kind: ListedFile(beside(self._path, kind).name) for kind in SUFFIXES})

    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        path = self._path.with_name(file.name)
        if not path.is_dir():
            copy_file(path, target, cap)
            return
        with tempfile.TemporaryDirectory() as folder:
            packed = Path(folder, "packed.octx")
            repack_octx(path, packed, limits=self._limits, allow_invalid_capabilities=True)
            copy_file(packed, target, cap)


class FolderFeed(Feed):
    """A folder with an index. The index is replaced last, so a reader sees a Release whole or not at all."""

    def __init__(self, location: str, folder: Path, limits: ArchiveLimits, progress: Progress | None) -> None:
        super().__init__(location, limits, progress)
        self._folder = folder

    @cached_property
    def _listings(self) -> dict[str, Listing]:
        return feed_index.listings_of(self._read_index())

    def _read_index(self) -> Index:
        # The folder is listed first. A push writes an index before any Package, so this order cannot misjudge one.
        try:
            has_packages = bool(self._packages())
        except FileNotFoundError:
            has_packages = False
        except OSError as error:
            raise SourceError(f"the feed cannot be read: {error.strerror}", path=self.location) from None
        raw = io.BytesIO()
        try:
            copy_file(self._folder / INDEX, raw, fixed_cap(MAX_INDEX_SIZE, INDEX, self.location))
        except FileNotFoundError:
            if self._folder.is_symlink() and not self._folder.exists():
                raise SourceError("this is a link to a folder that is not there", path=self.location) from None
            if not has_packages:
                return feed_index.empty_index()
            message = f"the folder has Packages but no {INDEX}; name one of them, or push each to a new folder"
            raise SourceError(message, code="OCTX_FEED_INVALID", path=self.location) from None
        except OSError as error:
            raise SourceError(f"its {INDEX} cannot be read: {error.strerror}", path=self.location) from None
        return feed_index.parse_index(raw.getvalue(), self.location)

    def _packages(self) -> list[Path]:
        return [path for path in self._folder.iterdir() if path.suffix == ".octx" and path.is_file()]

    def versions(self) -> list[str]:
        return in_order(self._listings)

    def _listing(self, version: str) -> Listing:
        return self._listings[version]

    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        copy_file(self._folder / file.name, target, cap)

    def publish(self, upload: Upload) -> Listing | None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / _LOCK):
            # A first Release may have been built straight into the folder.
            if not (self._folder / INDEX).exists() and self._packages() == [upload.files[PACKAGE].path]:
                self._write_index(feed_index.empty_index())
            return super().publish(upload)

    def _store(self, upload: Upload, published: Listing | None) -> None:
        index = self._read_index()
        if not index["releases"]:
            self._write_index(index)
        package = self._folder / (published.files[PACKAGE].name if published else upload.release.file_name)
        if not published:
            self._claim(package, upload.release)
        files = {kind: self._write(beside(package, kind), upload, kind) for kind in upload.files}
        self._write_index(feed_index.with_listing(index, Listing(upload.release, files)))
        del self._listings

    def _claim(self, package: Path, release: Release) -> None:
        """Refuse to overwrite another Package, even one that the index does not list: someone may have seen it."""
        try:
            check_output(package, release.package_digest, self._limits)
        except OutputExistsError:
            message = f"{package.name} is there already with other content; build a higher version"
            raise PushRefusedError(message, path=self.location) from None

    def _write(self, target: Path, upload: Upload, kind: str) -> ListedFile:
        file = upload.files[kind]
        changed = OctxIntegrityError("the file changed while it was being pushed", path=str(file.path))
        with staged_file(target) as copy:
            copy_file(file.path, copy, Cap(file.size, changed), self._progress, file.size)
            listed = describe(target.name, copy)
            if listed.digest != file.digest:
                raise changed
        return listed

    def _write_index(self, index: Index) -> None:
        with staged_file(self._folder / INDEX) as file:
            file.write(feed_index.index_bytes(index))
