"""Take in a Package from outside: validate it, and make a copy to keep. It knows no store."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import octx
from octx import OctxPackage, open_octx, validate_octx
from octx.errors import OctxIntegrityError, OctxOpenError, OctxValidationError
from octx.staging import staged_file
from octx_sag.errors import Refused
from octx_sag.installation.plan import Candidate, KnownRelease

StrPath = str | os.PathLike[str]

# These say that we cannot judge the Package, not that it is damaged.
_BEYOND_RECOVERY = {"OCTX_FORMAT_VERSION_UNSUPPORTED", "OCTX_RESOURCE_LIMIT", "OCTX_SECURITY_ERROR"}


@dataclass(frozen=True)
class Intake:
    """An open Package, and what validation found."""

    package: OctxPackage
    candidate: Candidate
    _signature: tuple[int, ...]

    def copy_to(self, target: Path) -> None:
        """Write the Package as a file: the same bytes, or for a directory the same Package Digest.

        Raises:
            OctxIntegrityError: The source has changed since it was validated.
        """
        source = self.package.source
        changed = OctxIntegrityError("it changed while it was read; try again", path=str(source))
        if self.package.source_kind == "directory":
            digest = octx.repack_octx(
                source, target, rules=self.candidate.report.rules, allow_invalid_capabilities=True
            )
            if digest != self.candidate.package_digest:
                target.unlink()
                raise changed
            return
        with staged_file(target) as copy, open(source, "rb") as original:
            shutil.copyfileobj(original, copy, 1 << 20)
            if _signature(source) != self._signature:
                raise changed

    def recover(self, folder: Path) -> "octx.CreateResult":
        """Make a Derived Asset of the readable Markdown, inside `folder`."""
        return octx.recover_octx(self.package.source, folder / "workspace", output=folder / "recovered.octx")

    def origin(self) -> str:
        """A hash that tells one invalid Package from another, which the digest that it claims cannot."""
        if archive_digest := self.package.archive_digest():
            return archive_digest
        source = self.package.source
        files = [(path, _signature(source / path)) for path in sorted(self.package.available_paths)]
        return f"directory:{hashlib.sha256(json.dumps(files).encode()).hexdigest()}"


@contextmanager
def take_in(source: StrPath, rules: str | None = None) -> Iterator[Intake]:
    """Open and validate a `.octx` file or a Package directory.

    Raises:
        OSError: It is not there, or cannot be read.
        OctxOpenError: It is no Package, or is unsafe.
        OctxValidationError: It is invalid, and nothing can be recovered from it.
    """
    signature = _signature(Path(source))
    with _open(source) as package:
        report = validate_octx(package, rules=rules)
        has_markdown = any(path.startswith("knowledge/") and path.endswith(".md") for path in package.available_paths)
        if not report.format.valid and (report.issue_codes & _BEYOND_RECOVERY or not has_markdown):
            raise OctxValidationError(f"{source} cannot be installed or recovered.", report, path=str(source))
        manifest = package.manifest
        candidate = Candidate(
            asset_id=_claim(manifest, "asset", "id"),
            name=_claim(manifest, "asset", "name"),
            version=_claim(manifest, "release", "version"),
            package_digest=report.package_digest,
            report=report,
        )
        yield Intake(package, candidate, signature)


@contextmanager
def take_kept(path: Path, release: KnownRelease, rules: str) -> Iterator[Intake]:
    """Open and validate the file that was kept of a Release.

    Raises:
        Refused: It is lost, or is no longer that Release.
    """
    damaged = Refused(f"{path} is lost or damaged. Install version {release.version} again.", path=str(path))
    with ExitStack() as stack:
        try:
            intake = stack.enter_context(take_in(path, rules))
        except (FileNotFoundError, OctxOpenError, OctxValidationError) as error:
            raise damaged from error
        if intake.candidate.package_digest != release.package_digest:
            raise damaged
        yield intake


def _open(source: StrPath) -> OctxPackage:
    try:
        return open_octx(source, validate=False)
    except OctxOpenError as error:
        if Path(source).name not in str(error):
            error.message = f"{source}: {error}"
        if Path(source).is_dir() and not Path(source, "manifest.json").exists():
            error.message += ". `octx create --from` packs a folder of Markdown"
        raise


def _claim(manifest: dict[str, Any], section: str, key: str) -> str | None:
    value = manifest[section].get(key) if isinstance(manifest.get(section), dict) else None
    return value if isinstance(value, str) else None


def _signature(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
