"""The format layer: unlisted files, documents, extensions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from octx.errors import OctxError
from octx.format import documents, extensions, paths
from octx.format.catalogue import Code
from octx.format.report import Findings, warning
from octx.format.sag_limits import SagLimits
from octx.format.strict_json import parse_jsonl
from octx.payloads import Payloads
from octx.validation.reading import check_file


def check_unlisted(payloads: Payloads, found: Findings) -> None:
    """Warn of each file that the manifest does not list."""
    listed, present = payloads.manifest.hashes, payloads.container.sizes
    for path in sorted(present.keys() - listed.keys() - {paths.MANIFEST}):
        message = "the manifest does not list this file"
        if paths.nfc(path) in listed and paths.nfc(path) not in present:
            message = "this is a listed name in another Unicode form; `octx repack` mends that"
        found.extend([warning(Code.FILE_UNLISTED, message, path)])


class PageScan(NamedTuple):
    """What some of the Markdown files gave. It can come from another process.

    Attributes:
        ids: The ID of each Concept Document, or None if it has no valid one.
        refusals: What the SAG application would refuse.
    """

    ids: dict[str, str | None]
    found: Findings
    refusals: Findings


def scan_pages(payloads: Payloads, limit: int, listed: Sequence[str]) -> PageScan:
    """Check documents and reserved files, each by itself. It changes no argument."""
    ids: dict[str, str | None] = {}
    found, sag = Findings(limit), SagLimits(Findings(limit))
    for path in listed:
        is_concept = not paths.is_reserved(path)
        if is_concept:
            ids[path] = None
        try:
            raw = payloads.read(path, "document_size")
            if not is_concept:
                from octx.format.reserved import check_reserved

                check_reserved(raw, path, payloads.limits)
                continue
            metadata, _ = documents.read_metadata(raw, path, payloads.limits)
        except OctxError as error:
            found.caught(error, path)
            continue
        sag.document(path, metadata)
        ids[path] = documents.check_metadata(metadata, path, found)
    return PageScan(ids, found, sag.refusals)


def check_pages(
    payloads: Payloads, scans: Iterable[PageScan], found: Findings, refusals: Findings | None
) -> tuple[dict[str, str], bool]:
    """Put the scans together, and apply the rules that span documents.

    Returns:
        The path of each document ID, and whether every document gave one.
    """
    owners: dict[str, str] = {}
    asset_id, concepts = payloads.manifest.text("asset", "id"), 0
    for scan in scans:
        found.merge(scan.found)
        if refusals:
            refusals.merge(scan.refusals)
        concepts += len(scan.ids)
        for path, identity in scan.ids.items():
            if not identity:
                continue
            if identity in owners or identity == asset_id:
                message = f"{owners.get(identity, 'the Asset')} has this ID too"
                found.error(Code.ID_DUPLICATE, message, path, 1, identity)
            owners.setdefault(identity, path)
    if not concepts:
        found.error(Code.CONCEPT_REQUIRED, "the Package has no Concept Document")
    return owners, len(owners) == concepts


def check_attachments(payloads: Payloads, document_ids: Collection[str] | None, found: Findings) -> None:
    """Check the attachment index against the files."""
    hashes, index = payloads.manifest.hashes, extensions.ATTACHMENT_INDEX

    def check(blocks: Iterator[bytes], found: Findings) -> None:
        def bad_line(error: OctxError) -> None:
            found.error(Code.ATTACHMENT_INDEX_INVALID, error.message, index, error.line)

        batches = parse_jsonl(blocks, index, payloads.limits, bad_line)
        entries = (entry for records, lines in batches for entry in zip(records, lines, strict=True))
        extensions.check_attachments(entries, hashes, payloads.container.sizes, document_ids, found)

    if index in hashes:
        check_file(payloads, index, check, found, found)
    else:
        check(iter(()), found)


def check_hashes(payloads: Payloads, unread: Collection[str], found: Findings) -> None:
    """Check the files whose content no rule looks at."""
    for path in unread:
        try:
            payloads.verify(path)
        except OctxError as error:
            found.caught(error, path)
