"""`unpack_octx`: write a valid Package's files to a folder, all of them or none."""

import os
from collections.abc import Iterator
from pathlib import Path

from octx import attachments
from octx.format import paths
from octx.format.extensions import LINKED_IMAGE
from octx.format.limits import ArchiveLimits
from octx.format.strict_json import Record, dump_jsonl
from octx.package import OctxPackage, StrPath, borrowed, is_validated, payloads_of, require_valid
from octx.payloads import Progress
from octx.staged_tree import StagedTree
from octx.staging import require_vacant, staged_directory


def unpack_octx(
    package_or_source: OctxPackage | StrPath,
    destination: StrPath,
    *,
    limits: ArchiveLimits | None = None,
    by_document: bool = False,
    images: bool = False,
    rules: str | None = None,
    progress: Progress | None = None,
) -> Path:
    """Validate a Package, write its manifest and listed files, and return the destination.

    Args:
        by_document: Also write `documents/<document_id>/`, with each document's attachments or else its
            Markdown, and `documents/index.jsonl`.
        images: Also put the images that `create --images` attached where the pages' links point.

    Raises:
        FileExistsError: The destination is not absent or empty.
        OctxValidationError: The Package is invalid.
        OctxSecurityError: This file system would merge two of its names, or take one for a device.
    """
    target = Path(os.path.abspath(os.path.expanduser(destination)))
    require_vacant(target)
    with borrowed(package_or_source, limits, progress) as package, staged_directory(target) as stage:
        tree, payloads = StagedTree(stage), payloads_of(package)
        staged = _validate_and_stage(package, rules, tree)
        copies = (_linked_images(package) if images else {}) | {path: path for path in package.files}
        made = {paths.MANIFEST: payloads.manifest_bytes}
        if by_document:
            index = list(_document_index(package))
            copies |= {entry["path"]: entry["payload"] for entry in index}
            made["documents/index.jsonl"] = dump_jsonl(index)
        remaining = {path: payloads.scan(payload) for path, payload in copies.items() if path not in staged}
        remaining |= {path: iter([raw]) for path, raw in made.items()}
        tree.make_folders(remaining)
        for path, blocks in remaining.items():
            for _ in tree.write(path, blocks):
                pass
        tree.sync([*staged, *remaining])
    return target


def _validate_and_stage(package: OctxPackage, rules: str | None, tree: StagedTree) -> set[str]:
    """Validation reads every listed file, so they are staged as it goes. Returns none if it had been done before."""
    if is_validated(package, rules):
        require_valid(package, rules)
        return set()
    payloads = payloads_of(package)
    tree.make_folders(payloads.manifest.hashes.keys() & payloads.container.sizes.keys())
    payloads.tap = tree.write
    try:
        require_valid(package, rules)
    finally:
        payloads.tap = None
    return set(package.files)


def _linked_images(package: OctxPackage) -> dict[str, str]:
    images = {
        paths.KNOWLEDGE + entry["name"]: entry["path"]
        for entry in attachments.extract(package)
        if entry.get(LINKED_IMAGE)
    }
    # An attachment must not pass for a page that the manifest does not list.
    return {path: payload for path, payload in images.items() if not path.lower().endswith(".md")}


def _document_index(package: OctxPackage) -> Iterator[Record]:
    hashes = payloads_of(package).manifest.hashes
    attached: dict[str | None, list[tuple[str, str, str]]] = {}
    for entry in attachments.extract(package):
        attached.setdefault(entry["document_id"], []).append(("attachment", entry["name"], entry["path"]))
    shown = {entry["document_id"] for entry in attachments.extract(package) if not entry.get(LINKED_IMAGE)}
    for document in package.iter_documents():
        # An attachment is the original that a page was made from, and stands in for it. A page's image does not.
        own = [] if document.id in shown else [("document", document.path.rpartition("/")[2], document.path)]
        for kind, name, payload in own + attached.get(document.id, []):
            path = f"documents/{document.id}/{name}"
            yield {
                "document_id": document.id,
                "kind": kind,
                "name": name,
                "path": path,
                "payload": payload,
                "sha256": hashes[payload],
            }
