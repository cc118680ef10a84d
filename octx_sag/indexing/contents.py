"""Make an Installation's index hold a Package, by changing only what differs."""

import sqlite3
from collections.abc import Iterable, Iterator

from octx import OctxPackage
from octx_sag.indexing.rows import document_row, imported_chunks, rebuilt_chunks
from octx_sag.storage import index
from octx_sag.storage.installations import Release


def replace_contents(
    db: sqlite3.Connection, installation: int, package: OctxPackage, release: Release, previous: Release | None
) -> None:
    """Run in the transaction that switches from `previous` to `release`, so that readers see all of it or none."""
    listed = {entry["path"]: entry["sha256"] for entry in package.manifest["files"]}
    held = index.document_hashes(db, installation)
    same = {path: document_id for path, (document_id, sha256) in held.items() if listed.get(path) == sha256}
    index.remove_documents(db, installation, (held[path][0] for path in held.keys() - same.keys()))

    if release.structure == "valid":
        index.add_documents(db, installation, map(document_row, package.iter_documents(listed.keys() - same.keys())))
        titles = index.document_titles(db, installation)
        # A Package's own vectors can be reused only for the very input that they were made of.
        chunks = imported_chunks(package, titles, fill_headings=not release.has_vectors)
        _replace_chunks(db, installation, chunks, index.chunk_fingerprints(db, installation))
        return

    if previous and previous.structure == "valid":
        index.remove_documents(db, installation, same.values())
        same = {}
    chunks = _add_and_chunk(db, installation, package, listed.keys() - same.keys())
    _replace_chunks(db, installation, chunks, index.chunk_fingerprints(db, installation, spared=same.values()))


def _add_and_chunk(
    db: sqlite3.Connection, installation: int, package: OctxPackage, paths: set[str]
) -> Iterator[index.ChunkRow]:
    for documents in index.batches(package.iter_documents(paths)):
        rows = [document_row(document) for document in documents]
        index.add_documents(db, installation, rows)
        for row, document in zip(rows, documents, strict=True):
            yield from rebuilt_chunks(row, document.metadata.get("description"))


def _replace_chunks(
    db: sqlite3.Connection, installation: int, chunks: Iterable[index.ChunkRow], held: dict[bytes, int]
) -> None:
    index.add_chunks(db, installation, (chunk for chunk in chunks if held.pop(chunk.fingerprint, None) is None))
    index.remove_chunks(db, installation, held.values())
