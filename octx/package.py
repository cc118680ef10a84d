"""Open a Package, validate it, and read what it holds."""

from __future__ import annotations

import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from octx.container import open_container
from octx.container.zip_reader import ZipContainer
from octx.errors import OctxError, OctxOpenError, OctxUsageError, OctxValidationError
from octx.format import paths
from octx.format.limits import ArchiveLimits
from octx.format.report import Findings, ValidationIssue, ValidationReport, summarize
from octx.format.strict_json import Record, parse_jsonl
from octx.payloads import Payloads, Progress, ahead

if TYPE_CHECKING:
    from octx.format.arrow_framing import ArrowFile
    from octx.format.documents import Document

StrPath = str | os.PathLike[str]


class OctxPackage:
    """An open Package. Get one from `open_octx`, and close it or use it in a `with` block.

    Every read is checked against the manifest that was read at opening. A file that has changed since
    raises `OctxIntegrityError` before any changed byte is returned. An unlisted path raises `KeyError`.

    Attributes:
        source: The file or directory.
        source_kind: `zip` or `directory`.
        report: The latest validation, if there was one.
    """

    def __init__(self, source: Path, payloads: Payloads) -> None:
        self.source = source
        self.source_kind = payloads.container.kind
        self.limits = payloads.limits
        self.report: ValidationReport | None = None
        self._payloads: Payloads | None = payloads

    @property
    def manifest(self) -> dict[str, Any]:
        """A copy of the manifest, unknown fields included."""
        manifest: dict[str, Any] = json.loads(payloads_of(self).manifest_bytes)
        return manifest

    @property
    def files(self) -> tuple[str, ...]:
        """The paths that the manifest lists."""
        return tuple(payloads_of(self).manifest.hashes)

    @property
    def available_paths(self) -> frozenset[str]:
        """Every file in the container, listed or not."""
        return frozenset(payloads_of(self).container.sizes)

    def archive_digest(self) -> str | None:
        """The Archive Digest: the SHA-256 of the ZIP file's own bytes. None for a directory."""
        container = payloads_of(self).container
        if not isinstance(container, ZipContainer):
            return None
        running = hashlib.sha256()
        for block in ahead(container.archive_blocks(), container.archive_size):
            running.update(block)
        return f"sha256:{running.hexdigest()}"

    def read_payload(self, path: str) -> bytes:
        """The bytes of a listed file."""
        return payloads_of(self).read(path)

    def open_payload(self, path: str) -> BinaryIO:
        """A listed file as a stream, for one that is too large to hold."""
        from octx.streams import PayloadStream

        return io.BufferedReader(PayloadStream(lambda: payloads_of(self).blocks(path), payloads_of(self).size(path)))

    def iter_documents(self, only: Iterable[str] | None = None) -> Iterator[Document]:
        """The Concept Documents in path order, or `only` those paths. `index.md` and `log.md` are not documents."""
        from octx.format.documents import read_document

        for path in sorted(filter(paths.is_concept, self.files if only is None else only)):
            yield read_document(payloads_of(self).read(path, "document_size"), path, self.limits)

    def iter_jsonl(self, path: str) -> Iterator[Record]:
        """The records of any listed JSON Lines file."""
        for records, _ in parse_jsonl(payloads_of(self).blocks(path), path, self.limits):
            yield from records

    def _records(self, kind: str) -> Iterator[Record]:
        if paths.STRUCTURE_FILES[kind] not in payloads_of(self).manifest.hashes:
            message = (
                f"the Package has no {kind} records, since it holds no structure; read its pages with "
                "iter_documents(), or install it and use `octx-sag chunks`"
            )
            raise OctxUsageError(message, code="OCTX_NO_STRUCTURE", path=str(self.source))
        return self.iter_jsonl(paths.STRUCTURE_FILES[kind])

    def iter_chunks(self) -> Iterator[Record]:
        """The Source Chunks. Like the next four, it raises `OctxUsageError` if the Package has no structure."""
        return self._records("chunk")

    def iter_events(self) -> Iterator[Record]:
        """The Events."""
        return self._records("event")

    def iter_entities(self) -> Iterator[Record]:
        """The Entities."""
        return self._records("entity")

    def iter_chunk_events(self) -> Iterator[Record]:
        """The relations from chunks to events."""
        return self._records("chunk-event")

    def iter_event_entities(self) -> Iterator[Record]:
        """The relations from events to entities."""
        return self._records("event-entity")

    def iter_vector_batches(self, target: str) -> Iterator[Any]:
        """The `pyarrow.RecordBatch`es of `vectors/<target>.arrow`, one in memory at a time."""
        return self._arrow(target, whole=False).batches()

    def read_vector_table(self, target: str) -> Any:
        """All of `vectors/<target>.arrow` as a `pyarrow.Table`."""
        from octx.format.arrow_library import pa

        arrow = self._arrow(target, whole=True)
        return pa.Table.from_batches(arrow.batches(), arrow.schema)

    def _arrow(self, target: str, *, whole: bool) -> ArrowFile:
        from octx.format.arrow_framing import ArrowFile

        path, payloads = paths.vector_path(target), payloads_of(self)
        if path not in paths.ARROW_FILES:
            raise OctxUsageError(f"{target!r} is not a vector target, such as chunks or chunk_content")
        if whole:
            # The file is hashed once, and the batches are views of its bytes.
            data = payloads.read(path)
            return ArrowFile([data], len(data), path, self.limits, lambda: [data])
        reread = partial(payloads.container.blocks, path)
        return ArrowFile(payloads.blocks(path), payloads.size(path), path, self.limits, reread)

    def close(self) -> None:
        """Release the file. Reading afterwards is an error."""
        if self._payloads:
            self._payloads.container.close()
            self._payloads = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def payloads_of(package: OctxPackage) -> Payloads:
    """The files behind an open Package, for the other modules of `octx`."""
    if not package._payloads:
        raise OctxUsageError("the Package is closed", path=str(package.source))
    return package._payloads


def open_octx(
    source: StrPath,
    *,
    limits: ArchiveLimits | None = None,
    validate: bool = True,
    rules: str | None = None,
    progress: Progress | None = None,
) -> OctxPackage:
    """Open a `.octx` file or a Package directory.

    Args:
        validate: Apply every rule first. Without it, only the container and the manifest's JSON are checked.
        rules: `core` or `sag`. Defaults to `OCTX_RULES`, else to what the Package's vector layout suggests.
        progress: Called with the bytes read since the last call, and the size of the Package.

    Raises:
        OSError: The source is not there, or cannot be read.
        OctxOpenError: The container or the manifest is malformed, unsafe or past a limit.
        OctxValidationError: A layer is invalid.
    """
    package = open_unvalidated(source, limits, progress)
    if validate:
        try:
            require_valid(package, rules)
        except BaseException:
            package.close()
            raise
    return package


def open_unvalidated(
    source: StrPath, limits: ArchiveLimits | None, progress: Progress | None = None, *, mend: bool = False
) -> OctxPackage:
    """`open_octx` without validation, and with `open_container`'s choice to mend names."""
    limits, source = limits or ArchiveLimits(), os.path.expanduser(source)
    container = open_container(Path(source), limits, mend=mend)
    try:
        return OctxPackage(Path(os.path.abspath(source)), Payloads(container, limits, progress))
    except BaseException:
        container.close()
        raise


def is_validated(package: OctxPackage, rules: str | None) -> bool:
    """Whether the Package has a report under these rules, or under any if none are named."""
    return package.report is not None and (not rules or rules == package.report.rules)


def require_valid(package: OctxPackage, rules: str | None = None, *, format_only: bool = False) -> ValidationReport:
    """Validate the Package unless that has been done under the same rules.

    Raises:
        OctxValidationError: A layer is invalid; with `format_only`, the format layer.
    """
    report = package.report if is_validated(package, rules) else None
    report = report or _validate(package, rules=rules)
    if not (report.format.valid if format_only else report.valid):
        message = f"{package.source.name} is invalid: {summarize(report.issues)}"
        raise OctxValidationError(message, report, path=str(package.source))
    return report


def validate_octx(
    package_or_source: OctxPackage | StrPath,
    *,
    limits: ArchiveLimits | None = None,
    max_issues: int | None = None,
    rules: str | None = None,
    expect_digest: str | None = None,
    signers: StrPath | None = None,
    progress: Progress | None = None,
) -> ValidationReport:
    """Apply every rule and report all that is wrong. A bad or missing Package does not raise.

    Args:
        max_issues: The most issues to report. Defaults to `limits.max_issues`.
        rules: As for `open_octx`.
        expect_digest: The Package is invalid unless this is its Package Digest.
        signers: An `allowed_signers` file. The Package is invalid unless `PACKAGE.sig` is by a key in it.
    """
    from octx.validation.run import report_of_error

    if max_issues is not None and max_issues < 1:
        raise OctxUsageError("max_issues must be at least 1")
    try:
        with borrowed(package_or_source, limits, progress) as package:
            report = _validate(package, rules=rules, max_issues=max_issues, expect_digest=expect_digest)
            if signers is None:
                return report
            from octx.signatures import require_signer

            return require_signer(report, package.source, signers)
    except OSError as error:
        path = error.filename and str(error.filename)
        return report_of_error(OctxOpenError(error.strerror or str(error), path=path), rules)
    except OctxUsageError:
        raise
    except OctxError as error:
        return report_of_error(error, rules)


def _validate(
    package: OctxPackage, *, rules: str | None, max_issues: int | None = None, expect_digest: str | None = None
) -> ValidationReport:
    from octx.validation.run import validate_payloads

    package.report = validate_payloads(
        payloads_of(package), rules=rules, max_issues=max_issues, expect_digest=expect_digest
    )
    return package.report


def sag_refusals(package_or_source: OctxPackage | StrPath) -> tuple[ValidationIssue, ...]:
    """Why the SAG application 1.7 would refuse this Package although it is valid. Raises what `open_octx` does."""
    from octx.format.sag_limits import SagLimits
    from octx.validation.run import validate_payloads

    with borrowed(package_or_source) as package:
        sag = SagLimits(Findings(package.limits.max_issues))
        validate_payloads(payloads_of(package), rules="sag", sag=sag)
    return tuple(sag.refusals.warnings)


@contextmanager
def borrowed(
    package_or_source: OctxPackage | StrPath, limits: ArchiveLimits | None = None, progress: Progress | None = None
) -> Iterator[OctxPackage]:
    """The caller's Package, left open; or one opened without validation for the block."""
    if not isinstance(package_or_source, OctxPackage):
        with open_unvalidated(package_or_source, limits, progress) as package:
            yield package
    elif limits and limits != package_or_source.limits:
        container = payloads_of(package_or_source).container
        container.check_limits(limits)
        yield OctxPackage(package_or_source.source, Payloads(container, limits, progress))
    else:
        yield package_or_source
