"""`unpack_octx`: write a valid Package's files to a folder, all of them or none."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path

from octx import attachments
from octx.background import Task
from octx.errors import OctxSecurityError
from octx.format import paths
from octx.format.extensions import LINKED_IMAGE
from octx.format.limits import ArchiveLimits
from octx.format.strict_json import Record, dump_jsonl
from octx.package import OctxPackage, StrPath, borrowed, payloads_of, require_valid
from octx.payloads import Progress
from octx.staging import require_vacant, staged_directory

# Syncing is waiting for the disk, which serves several requests in the time of one.
_SYNC_THREADS = 8
_MANY_FILES = 500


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
        tree, payloads = _Tree(stage), payloads_of(package)
        # Validation reads every file anyway, so the files are staged as it goes.
        payloads.tap = tree.write
        try:
            require_valid(package, rules)
        finally:
            payloads.tap = None
        copies = (_linked_images(package) if images else {}) | {path: path for path in package.files}
        made = {paths.MANIFEST: payloads.manifest_bytes}
        if by_document:
            index = list(_document_index(package))
            copies |= {entry["path"]: entry["payload"] for entry in index}
            made["documents/index.jsonl"] = dump_jsonl(index)
        remaining = {path: payloads.scan(payload) for path, payload in copies.items() if path not in tree.written}
        remaining |= {path: iter([raw]) for path, raw in made.items()}
        for path, blocks in remaining.items():
            for _ in tree.write(path, blocks):
                pass
        tree.sync()
    return target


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


class _Tree:
    """The staged folder. Creating each name exclusively shows where a file system would merge two."""

    def __init__(self, root: Path) -> None:
        self.written: set[str] = set()
        self._root = root
        self._folders = {""}
        self._lock = threading.Lock()

    def write(self, path: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Write a file while passing its blocks on."""
        if os.name == "nt" and (reason := paths.windows_reason(path)):
            raise OctxSecurityError(reason, path=path)
        try:
            with self._lock:
                self._make_folder(path.rpartition("/")[0])
            with open(f"{self._root}/{path}", "xb", buffering=2**13) as file:
                for block in blocks:
                    file.write(block)
                    yield block
        except (FileExistsError, NotADirectoryError):
            raise OctxSecurityError("this file system takes this name for another in the Package", path=path) from None
        self.written.add(path)

    def _make_folder(self, folder: str) -> None:
        if folder not in self._folders:
            for missing in accumulate(folder.split("/"), "{}/{}".format):
                if missing not in self._folders:
                    os.mkdir(f"{self._root}/{missing}")
                    self._folders.add(missing)

    def sync(self) -> None:
        files = [f"{self._root}/{path}" for path in self.written]
        if len(files) > _MANY_FILES:
            _flush_file_system(self._root)
        shares = [files[start::_SYNC_THREADS] for start in range(min(_SYNC_THREADS, len(files)))]
        with ExitStack() as threads:
            for task in [threads.enter_context(Task(partial(_sync, share))) for share in shares]:
                task.result()


def _sync(files: Iterable[str]) -> None:
    for file in files:
        descriptor = os.open(file, os.O_WRONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _flush_file_system(folder: Path) -> None:
    """Write many small files in one sweep, where that can be done. Syncing each is then quick, and still decides."""
    if sys.platform != "linux":
        return
    # A Python that was built without ctypes, or linked statically, does without.
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        syncfs = ctypes.CDLL(None).syncfs
        descriptor = os.open(folder, os.O_RDONLY)
        syncfs(descriptor)
        os.close(descriptor)
