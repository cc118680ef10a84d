"""Take in a Package from outside: validate it, and make a copy to keep."""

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
from octx_sag.installation.plan import Candidate
from octx_sag.storage.installations import Release
from octx_sag.storage.packages import limits_of

StrPath = str | os.PathLike[str]

# These say that we cannot judge the Package, not that it is damaged.
_BEYOND_RECOVERY = {"OCTX_FORMAT_VERSION_UNSUPPORTED", "OCTX_RESOURCE_LIMIT", "OCTX_SECURITY_ERROR"}


@dataclass(frozen=True)
class Intake:
    """An open Package, and what validation found.

    Attributes:
        source: The feed or URL that it came from.
        signature_file: The `.sig` file that came with it, and was verified.
        vectors_file: The `.vectors` file that came with it.
    """

    package: OctxPackage
    candidate: Candidate
    _file_state: tuple[int, ...]
    source: str | None = None
    signature_file: Path | None = None
    vectors_file: Path | None = None
    notes: tuple[str, ...] = ()

    def copy_to(self, target: Path) -> None:
        """Write the Package as a file: the same bytes, or for a directory the same Package Digest.

        Raises:
            OctxIntegrityError: The source has changed since it was validated.
        """
        source = self.package.source
        changed = OctxIntegrityError("it changed while it was read; try again", path=str(source))
        if self.package.source_kind == "directory":
            digest = octx.repack_octx(
                source,
                target,
                rules=self.candidate.report.rules,
                allow_invalid_capabilities=True,
                limits=self.package.limits,
            )
            if digest != self.candidate.package_digest:
                target.unlink()
                raise changed
            return
        with staged_file(target) as copy, open(source, "rb") as original:
            shutil.copyfileobj(original, copy, 1 << 20)
            if _state_of(source) != self._file_state:
                raise changed

    def recover(self, folder: Path) -> "octx.CreateResult":
        """Make a Derived Asset of the readable Markdown, inside `folder`."""
        return octx.recover_octx(
            self.package.source, folder / "workspace", output=folder / "recovered.octx", limits=self.package.limits
        )

    def release(self) -> Release:
        """The Release, for a Package whose format layer is valid."""
        manifest, candidate = self.package.manifest, self.candidate
        usual = vars(octx.ArchiveLimits())
        return Release(
            asset_id=manifest["asset"]["id"],
            name=manifest["asset"]["name"],
            version=manifest["release"]["version"],
            package_digest=manifest["release"]["package_digest"],
            created_at=manifest["release"]["created_at"],
            derived_from=manifest["asset"].get("derived_from"),
            rules=candidate.report.rules,
            structure=candidate.structure,
            has_vectors=candidate.has_vectors,
            source=self.source,
            signer=candidate.signer,
            limits={name: value for name, value in vars(self.package.limits).items() if value > usual[name]},
        )

    def origin(self) -> str:
        """A hash that tells one invalid Package from another, which the digest that it claims cannot."""
        if archive_digest := self.package.archive_digest():
            return archive_digest
        source = self.package.source
        files = [(path, _state_of(source / path)) for path in sorted(self.package.available_paths)]
        return f"directory:{hashlib.sha256(json.dumps(files).encode()).hexdigest()}"


@contextmanager
def take_in(source: StrPath, rules: str | None = None, limits: "octx.ArchiveLimits | None" = None) -> Iterator[Intake]:
    """Open and validate a `.octx` file or a Package directory.

    Raises:
        OSError: It is not there, or cannot be read.
        OctxOpenError: It is no Package, or is unsafe.
        OctxValidationError: It is invalid, and nothing can be recovered from it.
    """
    file_state = _state_of(Path(source))
    with _open(source, limits) as package:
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
        yield Intake(package, candidate, file_state)


@contextmanager
def take_kept(path: Path, release: Release, rules: str) -> Iterator[Intake]:
    """Open and validate the file that was kept of a Release.

    Raises:
        Refused: It is lost, or is no longer that Release.
    """
    damaged = Refused(f"{path} is lost or damaged. Install version {release.version} again.", path=str(path))
    with ExitStack() as stack:
        try:
            intake = stack.enter_context(take_in(path, rules, limits_of(release)))
        except (FileNotFoundError, OctxOpenError, OctxValidationError) as error:
            raise damaged from error
        if intake.candidate.package_digest != release.package_digest:
            raise damaged
        yield intake


def _open(source: StrPath, limits: "octx.ArchiveLimits | None") -> OctxPackage:
    try:
        return open_octx(source, validate=False, limits=limits)
    except OctxOpenError as error:
        if Path(source).name not in str(error):
            error.message = f"{source}: {error}"
        if Path(source).is_dir() and not Path(source, "manifest.json").exists():
            error.message += ". `octx create --from` packs a folder of Markdown"
        raise


def _claim(manifest: dict[str, Any], section: str, key: str) -> str | None:
    value = manifest[section].get(key) if isinstance(manifest.get(section), dict) else None
    return value if isinstance(value, str) else None


def _state_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
