"""Write a Package as a `.octx` file, and `repack_octx`, which does so for one that exists."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from octx.container.base import Container
from octx.container.zip_reader import ZipContainer
from octx.container.zip_writer import write_zip
from octx.errors import OctxError, OctxSecurityError, OctxUsageError, OutputExistsError
from octx.format.limits import ArchiveLimits
from octx.format.paths import MANIFEST
from octx.package import open_unvalidated, payloads_of, require_valid
from octx.payloads import Payloads, Progress
from octx.staging import staged_file


def output_path(output: str | os.PathLike[str]) -> Path:
    """The absolute path of an output, which must name a file."""
    if os.fspath(output).endswith(("/", os.sep)):
        raise OctxUsageError(f"{output} is a folder; name the .octx file to write")
    return Path(os.path.abspath(os.path.expanduser(output)))


def check_output(output: Path, package_digest: str, limits: ArchiveLimits) -> None:
    """Raise `OutputExistsError` unless `output` is free or holds the Package with this digest."""
    if not os.path.lexists(output):
        return
    holds = "something that is not a Package"
    if output.is_dir():
        raise OutputExistsError(f"{output} is a folder; name the .octx file to write", path=str(output))
    with suppress(OctxError, OSError), open_unvalidated(output, limits, mend=True) as package:
        manifest = payloads_of(package).manifest
        if manifest.text("release", "package_digest") == package_digest:
            return
        holds = f"another Package ({manifest.text('asset', 'name')} {manifest.text('release', 'version')})"
    raise OutputExistsError(f"{output} holds {holds}; choose another output, or delete it", path=str(output))


def pack_into(file: BinaryIO, files: Container, limits: ArchiveLimits) -> ZipContainer:
    """Write every file of a container as a ZIP, and open what was written."""
    write_zip(file, files.sizes, files.blocks)
    return ZipContainer(file, "the new archive", limits)


def write_package(payloads: Payloads, output: Path) -> None:
    """Write a validated Package's manifest and listed files, hashing the very bytes that are written."""
    sizes = {MANIFEST: len(payloads.manifest_bytes)} | {
        path: payloads.size(path) for path in sorted(payloads.manifest.hashes)
    }
    with staged_file(output) as file:
        write_zip(file, sizes, lambda path: [payloads.manifest_bytes] if path == MANIFEST else payloads.scan(path))
        # Windows cannot replace a file that is open, and the output may be the source.
        if payloads.container.kind == "zip":
            payloads.container.close()


def repack_octx(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    limits: ArchiveLimits | None = None,
    rules: str | None = None,
    allow_invalid_capabilities: bool = False,
    progress: Progress | None = None,
) -> str:
    """Write a clean archive of a Package, and return its Package Digest, which does not change.

    Listed files and the manifest keep their bytes; unlisted files are dropped. Names that an archiver
    misspelled (under a folder, with `./` or `\\`, or not in NFC) are mended. The output may be the source.

    Args:
        allow_invalid_capabilities: Ask only for a valid format layer.

    Raises:
        OctxValidationError: The Package is invalid even so.
        OctxSecurityError: It has an unsafe entry.
        OutputExistsError: The output holds something else.
    """
    with open_unvalidated(source, limits, progress, mend=True) as package:
        payloads = payloads_of(package)
        if unsafe := payloads.container.set_aside:
            name, danger = next(iter(unsafe.items()))
            raise OctxSecurityError(danger, path=name)
        require_valid(package, rules, format_only=allow_invalid_capabilities)
        digest = str(payloads.manifest.text("release", "package_digest"))
        check_output(output_path(output), digest, package.limits)
        write_package(payloads, output_path(output))
        return digest
