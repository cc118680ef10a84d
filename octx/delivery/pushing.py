"""`push_octx`: publish a Package, with the signature and the vectors file that lie beside it."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from octx.archiving import repack_octx
from octx.delivery.locations import Location
from octx.delivery.opening import open_source
from octx.delivery.publishing import Feed, LocalFile, Upload
from octx.delivery.releases import PACKAGE, SIGNATURE, VECTORS, Listing, Release, beside, release_of
from octx.delivery.transfer import describe
from octx.errors import OctxUsageError
from octx.format.limits import ArchiveLimits
from octx.package import StrPath, open_octx
from octx.payloads import Progress
from octx.signatures import verify_signature


@dataclass(frozen=True)
class PushResult:
    """What a push did.

    Attributes:
        status: `pushed`, or `unchanged` if the feed had it all.
        added: The files that the feed gained: `package`, `signature` or `vectors`.
        signed: Whether the feed now has a signature of the Release.
        notes: What was passed over, and why.
    """

    status: str
    release: Release
    feed: str
    added: tuple[str, ...]
    signed: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx push --json` prints it."""
        details = {"feed": self.feed, "added": list(self.added), "signed": self.signed, "notes": list(self.notes)}
        return {"status": self.status} | vars(self.release) | details


def push_octx(
    package: StrPath,
    feed: Location,
    *,
    limits: ArchiveLimits | None = None,
    rules: str | None = None,
    progress: Progress | None = None,
) -> PushResult:
    """Validate a Package and publish it in a folder or at `oci://HOST/REPOSITORY`.

    Pushing a Release again changes nothing that is published. It only adds a signature or a vectors file
    that the feed lacks.

    Raises:
        OctxValidationError: The Package is invalid.
        SignatureError: The signature beside it is not of this Package.
        PushRefusedError: The feed holds another Asset, or other content under this version.
        SourceError: The feed cannot be read or written.
    """
    with open_source(feed, limits=limits, progress=progress) as target, tempfile.TemporaryDirectory() as scratch:
        if not isinstance(target, Feed):
            message = "push to a folder or to oci://HOST/REPOSITORY; for a web host, push to the folder that it serves"
            raise OctxUsageError(message, path=target.location)
        upload = _prepare(Path(os.path.abspath(os.path.expanduser(package))), Path(scratch), limits, rules)
        published = target.publish(upload)
    had = published.files if published else {}
    added = tuple(kind for kind in upload.files if kind not in had)
    signed = SIGNATURE in had or SIGNATURE in added
    status = "pushed" if added else "unchanged"
    return PushResult(status, upload.release, target.location, added, signed, _notes(upload, published))


def _prepare(path: Path, scratch: Path, limits: ArchiveLimits | None, rules: str | None) -> Upload:
    archive = path
    if path.is_dir():
        archive = scratch / "packed.octx"
        repack_octx(path, archive, limits=limits, rules=rules)
    # Each file is hashed before it is checked, so the feed can refuse one that has changed since.
    files = {PACKAGE: _local_file(archive)}
    files |= {kind: _local_file(beside(path, kind)) for kind in (SIGNATURE, VECTORS) if beside(path, kind).exists()}
    with open_octx(archive, limits=limits, rules=rules) as opened:
        manifest = opened.manifest
    release = release_of(manifest)
    if SIGNATURE in files:
        verify_signature(release.package_digest, files[SIGNATURE].path)
    return Upload(release, manifest["release"]["created_at"], files)


def _local_file(path: Path) -> LocalFile:
    with open(path, "rb") as file:
        listed = describe(path.name, file)
    return LocalFile(path, listed.size or 0, listed.digest or "")


def _notes(upload: Upload, published: Listing | None) -> tuple[str, ...]:
    if not published:
        return ()
    return tuple(
        f"the feed keeps the {kind} file that was pushed first; the one beside the Package differs from it"
        for kind in (SIGNATURE, VECTORS)
        if kind in upload.files and kind in published.files
        if upload.files[kind].digest != published.files[kind].digest
    )
