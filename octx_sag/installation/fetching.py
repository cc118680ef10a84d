"""Get a verified Package from any source, or from the home if it keeps that Release already."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import octx
from octx_sag.errors import Refused
from octx_sag.installation.intake import Intake, StrPath, take_in
from octx_sag.storage import installations, packages
from octx_sag.storage.home import Home

_FEED_INDEX = "index.json"


@dataclass(frozen=True)
class Fetching:
    """How to read and judge what a source gives. `import_octx` describes the fields."""

    rules: str | None = None
    signers: StrPath | None = None
    limits: "octx.ArchiveLimits | None" = None
    progress: Callable[[int, int], None] | None = None

    def open(self, location: StrPath) -> "octx.Source":
        """Open a source. Nothing is fetched yet."""
        return octx.open_source(location, limits=self.limits, progress=self.progress)


def source_name(location: StrPath) -> str:
    """A source as the store records it: a URL without credentials, or an absolute path."""
    if octx.is_remote(location):
        return octx.public_location(location).rstrip("/")
    return os.path.abspath(os.path.expanduser(location))


@contextmanager
def take_newest(
    home: Home, location: StrPath, how: Fetching, *, version: str | None = None, expect_digest: str | None = None
) -> Iterator[Intake]:
    """Take in a Package's file or directory where it lies, or else the highest Release of a feed or a URL.

    Raises:
        Refused: It is not the Package with `expect_digest`.
    """
    if not version and _is_package_here(location):
        with take_in(os.path.expanduser(location), how.rules, how.limits) as intake:
            _check_digest(location, intake.candidate.package_digest, expect_digest)
            yield _with_files_beside(intake, how)
        return
    with how.open(location) as source:
        release = source.newest(version)
        if expect_digest and not version:
            release = next((each for each in source.releases() if each.package_digest == expect_digest), release)
        _check_digest(source.location, release.package_digest, expect_digest)
        with take_release(home, source, release, how) as intake:
            yield intake


@contextmanager
def take_release(home: Home, source: "octx.Source", release: "octx.Release", how: Fetching) -> Iterator[Intake]:
    """Take in one Release of a source. It is not downloaded if the home has kept it from that same source."""
    name = source_name(source.location)
    with home.read() as db:
        kept = installations.kept_as(db, release.package_digest)
    # The kept copy only saves a download from the same source, since another may have a different signature.
    if octx.is_remote(name) and any(each.source == name for each in kept):
        with take_cached(home, release, how) as cached:
            if cached:
                yield replace(cached, source=name)
                return
    with take_fetched(source, release, how) as intake:
        yield intake


@contextmanager
def take_fetched(source: "octx.Source", release: "octx.Release", how: Fetching) -> Iterator[Intake]:
    """Download one Release, verify it and take it in. Raises what `Source.fetch` does."""
    with tempfile.TemporaryDirectory(prefix="octx-") as folder:
        fetched = source.fetch(release, folder, signers=how.signers)
        with take_in(fetched.path, how.rules, how.limits) as intake:
            yield replace(
                _signed(intake, fetched.signer, fetched.signature, how),
                source=source_name(source.location),
                vectors_file=fetched.vectors,
                notes=tuple(f"{source.location}: {note}." for note in fetched.notes),
            )


@contextmanager
def take_cached(home: Home, release: "octx.Release", how: Fetching) -> Iterator[Intake | None]:
    """Take in the home's copy of a Release. Yields None unless it is there, and passes every check of a download."""
    with home.read() as db:
        kept = installations.kept_as(db, release.package_digest)
    cached = None
    with ExitStack() as stack:
        if kept and (kept[0].asset_id, kept[0].version) == (release.asset_id, release.version):
            path, limits = packages.kept_path(home, release.package_digest), packages.limits_of(kept[0])
            with suppress(OSError, octx.OctxError):
                intake = stack.enter_context(take_in(path, how.rules, limits))
                if intake.candidate.package_digest == release.package_digest:
                    cached = _with_files_beside(intake, how)
        yield cached


def keep(home: Home, intake: Intake, staging: Path, *, is_kept_soundly: bool = False) -> None:
    """Keep the Package, with what came beside it. Copying over a kept one mends a file that was lost or damaged."""
    package_digest = intake.release().package_digest
    kept = packages.kept_path(home, package_digest)
    if intake.package.source == kept:
        return
    if not is_kept_soundly:
        intake.copy_to(staging / kept.name)
        packages.keep(home, staging / kept.name, package_digest)
    for suffix, file in ((".sig", intake.signature_file), (".vectors", intake.vectors_file)):
        if file:
            os.replace(shutil.copyfile(file, staging / "beside"), f"{kept}{suffix}")


def _is_package_here(location: StrPath) -> bool:
    path = Path(location).expanduser()
    is_feed = path.name == _FEED_INDEX or ((path / _FEED_INDEX).is_file() and not (path / "manifest.json").exists())
    return not is_feed and not octx.is_remote(location)


def _check_digest(location: StrPath, found: str | None, expected: str | None) -> None:
    if expected is not None and found != expected:
        has = f"has the Package Digest {found}" if found else "is invalid, so it has no Package Digest"
        raise Refused(f"{location} {has}, and {expected} was expected.", code="OCTX_PACKAGE_DIGEST_UNEXPECTED")


def _with_files_beside(intake: Intake, how: Fetching) -> Intake:
    """Add the signature and the vectors file that lie beside a Package on this machine."""
    path, package_digest = os.path.abspath(intake.package.source), intake.candidate.package_digest
    signature, vectors = Path(f"{path}.sig"), Path(f"{path}.vectors")
    if not package_digest:
        if how.signers is not None:
            raise octx.OctxValidationError(f"{path} is invalid, so no signature fits it.", intake.candidate.report)
        return intake
    if how.signers is not None or signature.exists():
        signer = octx.verify_signature(package_digest, signature, signers=how.signers)
        intake = _signed(intake, signer, signature, how)
    return replace(intake, vectors_file=vectors if vectors.is_file() else None)


def _signed(intake: Intake, signer: "octx.Signer | None", signature: Path | None, how: Fetching) -> Intake:
    if not signer:
        return intake
    candidate = replace(intake.candidate, signer=signer.fingerprint, signer_is_listed=how.signers is not None)
    return replace(intake, candidate=candidate, signature_file=signature)
