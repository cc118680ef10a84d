"""What every source can do. Subclasses only list and copy; all that they hand over is judged here."""

import os
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from octx.delivery import versions
from octx.delivery.releases import (
    PACKAGE,
    SIGNATURE,
    VECTORS,
    ListedFile,
    Listing,
    Release,
    beside,
    check_same,
    release_of,
)
from octx.delivery.transfer import Cap, describe, fixed_cap
from octx.errors import (
    OctxError,
    OctxFormatError,
    OctxValidationError,
    ReleaseNotFoundError,
    SignatureError,
    SourceRefusedError,
)
from octx.format.limits import ArchiveLimits
from octx.format.report import summarize
from octx.package import StrPath, open_unvalidated, require_valid
from octx.payloads import Progress
from octx.signatures import MAX_SIGNATURE_SIZE, Signer, read_signers, verify_signature
from octx.staging import STAGE_SUFFIX, parents_of


@dataclass(frozen=True)
class FetchedRelease:
    """A verified Release on this machine.

    Attributes:
        path: The Package's file. `signature` and `vectors` lie beside it, if the source has them.
        signer: Who signed it. That says whom to trust only if signers were given.
        notes: What was passed over, and why.
    """

    release: Release
    path: Path
    signature: Path | None
    vectors: Path | None
    signer: Signer | None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx pull --json` prints it."""
        return vars(self.release) | {
            "output": str(self.path),
            "signature": self.signature and str(self.signature),
            "vectors": self.vectors and str(self.vectors),
            "signer": self.signer and vars(self.signer),
            "notes": list(self.notes),
        }


class Source(ABC):
    """A Package or a feed. Get one from `open_source`, and close it or use it in a `with` block.

    Each method raises `SourceError` if the source cannot be read.

    Attributes:
        location: Where it is, without any credential.
    """

    def __init__(self, location: str, limits: ArchiveLimits, progress: Progress | None) -> None:
        self.location = location
        self._limits = limits
        self._progress = progress

    @abstractmethod
    def versions(self) -> list[str]:
        """The versions that it offers, lowest first."""

    @abstractmethod
    def _listing(self, version: str) -> Listing:
        """What it says about one of its versions."""

    @abstractmethod
    def _copy(self, file: ListedFile, target: BinaryIO, cap: Cap) -> None:
        """Write one file's bytes. Raises `FileNotFoundError` if the source lacks it."""

    def releases(self) -> list[Release]:
        """Its Releases, lowest version first. Empty for a feed with no Release yet."""
        return [self._listing(version).release for version in self.versions()]

    def newest(self, version_range: str | None = None) -> Release:
        """The highest Release in a range; see `in_range`.

        Raises:
            ReleaseNotFoundError: It has none.
        """
        version = versions.choose(self.versions(), version_range)
        if version is None:
            raise self._not_found(f"in the range {version_range}")
        return self._listing(version).release

    def fetch(
        self,
        release: Release,
        folder: StrPath,
        *,
        signers: StrPath | None = None,
        vectors: bool = True,
        name: str | None = None,
    ) -> FetchedRelease:
        """Copy a Release into a folder. Nothing appears there until all of it has been checked.

        The checks are the size, the signature if there is one, the format layer with every file's hash,
        and that the Asset, the version and the Package Digest are those of `release`.

        Args:
            signers: An `allowed_signers` file. The Release must be signed by a key in it.
            vectors: Fetch the vectors file too, if there is one.
            name: What to call the Package's file. Defaults to `release.file_name`.

        Raises:
            ReleaseNotFoundError: The source lacks the version.
            SourceRefusedError: It serves something else.
            SignatureError: The signature is wrong, or not by one of `signers`.
            OctxResourceLimitError: The Package passes a limit.
            OctxValidationError: Its format layer is invalid.
        """
        if release.version not in self.versions():
            raise self._not_found(release.version)
        listing = self._listing(release.version)
        check_same(listing.release, release, self.location)

        target = Path(os.path.abspath(folder), name or listing.release.file_name)
        with parents_of(target), tempfile.TemporaryDirectory(STAGE_SUFFIX, ".", target.parent) as stage:
            staged = Path(stage, target.name)
            # The signature goes first, so that a Package from the wrong hands is never parsed.
            signer = self._fetch_signature(listing, beside(staged, SIGNATURE), signers)
            found = self._fetch_package(listing, staged)
            notes = self._fetch_vectors(listing, beside(staged, VECTORS)) if vectors else ()
            signature_file = _move_or_clear(staged, target, SIGNATURE)
            vectors_file = _move_or_clear(staged, target, VECTORS) if vectors else None
            os.replace(staged, target)
        return FetchedRelease(found, target, signature_file, vectors_file, signer, notes)

    def _fetch_signature(self, listing: Listing, target: Path, signers: StrPath | None) -> Signer | None:
        release = listing.release
        if signers is not None:
            read_signers(signers)
        cap = fixed_cap(MAX_SIGNATURE_SIZE, "the signature", self.location)
        if not self._fetch_file(listing.files.get(SIGNATURE), target, cap):
            if signers is None:
                return None
            message = f"{release.name} {release.version} is not signed, and {signers} asks for a signature"
            raise SignatureError(message, code="OCTX_SIGNATURE_MISSING", path=self.location)
        try:
            return verify_signature(release.package_digest, target, signers=signers)
        except SignatureError as error:
            message = f"the signature of {release.name} {release.version} is refused: {error.message}"
            raise SignatureError(message, code=error.code, path=self.location) from None

    def _fetch_package(self, listing: Listing, target: Path) -> Release:
        if not self._fetch_file(listing.files[PACKAGE], target, self._download_cap()):
            raise SourceRefusedError("the Package is no longer there", path=self.location)
        name = listing.files[PACKAGE].name
        try:
            with open_unvalidated(target, self._limits) as package:
                require_valid(package, format_only=True)
                found = release_of(package.manifest)
        except OctxFormatError as error:
            raise SourceRefusedError(f"{name} is not a Package: {error.message}", path=self.location) from None
        except OctxValidationError as error:
            message = f"{name} is invalid: {summarize(error.report.issues)}"
            raise OctxValidationError(message, error.report, path=self.location) from None
        check_same(found, listing.release, self.location)
        return found

    def _fetch_vectors(self, listing: Listing, target: Path) -> tuple[str, ...]:
        """Vectors only save time, so a failure is a note."""
        try:
            self._fetch_file(listing.files.get(VECTORS), target, self._download_cap())
        except OctxError as error:
            target.unlink(missing_ok=True)
            return (f"the vectors file was passed over: {error}",)
        return ()

    def _fetch_file(self, file: ListedFile | None, target: Path, cap: Cap) -> bool:
        """Whether the source has the file. One that it lists with a digest must be there, and match."""
        if file is None:
            return False
        swapped = SourceRefusedError(
            f"{file.name} is not the file that the feed lists; it was swapped or damaged", path=self.location
        )
        if file.size is not None:
            cap.check(file.size)
            cap = Cap(file.size, swapped)
        try:
            with open(target, "w+b") as copy:
                self._copy(file, copy, cap)
                if file.digest is not None and describe(file.name, copy) != file:
                    raise swapped
                copy.flush()
                os.fsync(copy.fileno())
        except FileNotFoundError:
            target.unlink()
            if file.digest is not None:
                raise SourceRefusedError(f"the feed lists {file.name}, but lacks it", path=self.location) from None
            return False
        return True

    def _download_cap(self) -> Cap:
        return Cap(self._limits.max_download_size, self._limits.exceeded("download_size", self.location))

    def _not_found(self, wanted: str) -> ReleaseNotFoundError:
        offered = self.versions()
        if not offered:
            return ReleaseNotFoundError("there is no Release here", path=self.location)
        shown = ("…, " if len(offered) > 5 else "") + ", ".join(offered[-5:])
        return ReleaseNotFoundError(f"there is no Release {wanted}; it has {shown}", path=self.location)

    def close(self) -> None:  # noqa: B027
        """Release its connections and temporary files."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _move_or_clear(staged: Path, target: Path, kind: str) -> Path | None:
    """Put a fetched file beside the target. If there is none, remove the one that an older Package left."""
    if not beside(staged, kind).exists():
        beside(target, kind).unlink(missing_ok=True)
        return None
    os.replace(beside(staged, kind), beside(target, kind))
    return beside(target, kind)
