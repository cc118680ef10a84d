"""Make an Installation's index hold a Package, by changing only what differs."""

import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from octx import OctxPackage
from octx_sag.indexing.rows import document_row, imported_chunks, rebuilt_chunks
from octx_sag.storage import index
from octx_sag.storage.installations import Release

_DOCUMENTS_AT_ONCE = 2000  # bounds the text that is in memory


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
        stale = index.chunk_fingerprints(db, installation)
        _add_new_chunks(db, installation, chunks, stale)
    else:
        if previous and previous.structure == "valid":
            index.remove_documents(db, installation, same.values())
            same = {}
        stale = index.chunk_fingerprints(db, installation, spared=same.values())
        for documents in index.batches(package.iter_documents(listed.keys() - same.keys()), _DOCUMENTS_AT_ONCE):
            added = [(document_row(document), document.metadata.get("description")) for document in documents]
            index.add_documents(db, installation, (row for row, _ in added))
            chunks = (chunk for row, description in added for chunk in rebuilt_chunks(row, description))
            _add_new_chunks(db, installation, chunks, stale)
    index.remove_chunks(db, installation, stale.values())


def _add_new_chunks(
    db: sqlite3.Connection, installation: int, chunks: Iterable[index.ChunkRow], stale: dict[bytes, int]
) -> None:
    """Add the chunks that the index lacks, and take those that it has off the `stale` ones."""
    batches = index.batches(chunk for chunk in chunks if stale.pop(chunk.fingerprint, None) is None)
    # SQLite works without the GIL, so the next batch is made while it indexes this one.
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(lambda: next(batches, None))
        while batch := upcoming.result():
            upcoming = pool.submit(lambda: next(batches, None))
            index.add_chunks(db, installation, batch)
