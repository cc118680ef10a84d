"""Make an Installation's index hold a Package, by changing only what differs."""

import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from octx import OctxPackage
from octx_sag.indexing.rows import chunks_of, read_pages, rebuilt_chunks
from octx_sag.storage import index, keywords
from octx_sag.storage.installations import Release

_DOCUMENTS_AT_ONCE = 2000  # bounds the text that is in memory


def replace_contents(
    db: sqlite3.Connection, installation: int, package: OctxPackage, release: Release, previous: Release | None
) -> None:
    """Run in the transaction that switches from `previous` to `release`, so that readers see all of it or none."""
    listed = {entry["path"]: entry["sha256"] for entry in package.manifest["files"]}
    held = index.document_hashes(db, installation)
    same = {path: document_id for path, (document_id, sha256) in held.items() if listed.get(path) == sha256}
    if installation in index.outdated(db) or (previous and previous.structure != release.structure):
        same = {}
    index.remove_documents(db, installation, (held[path][0] for path in held.keys() - same.keys()))

    if release.structure == "valid":
        pages = list(read_pages(package, listed))
        index.add_documents(db, installation, (page.row for page in pages if page.row.path not in same))
        stale = index.chunk_fingerprints(db, installation)
        _add_new_chunks(db, installation, chunks_of(package, pages, True, release.has_vectors), stale)
    else:
        stale = index.chunk_fingerprints(db, installation, spared=same.values())
        for pages in index.batches(read_pages(package, listed.keys() - same.keys()), _DOCUMENTS_AT_ONCE):
            index.add_documents(db, installation, (page.row for page in pages))
            _add_new_chunks(db, installation, (chunk for page in pages for chunk in rebuilt_chunks(page)), stale)
    if stale:
        index.remove_chunks(db, installation, stale.values())
        keywords.merge(db)
    index.mark_current(db, installation)


def _add_new_chunks(
    db: sqlite3.Connection, installation: int, chunks: Iterable[index.ChunkRow], stale: dict[bytes, int]
) -> None:
    """Add the chunks that the index lacks, and take those that it has off the `stale` ones."""
    batches = index.batches(index.with_words(chunk) for chunk in chunks if stale.pop(chunk.fingerprint, None) is None)
    # SQLite works without the GIL, so the next batch is made while it indexes this one.
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(lambda: next(batches, None))
        while batch := upcoming.result():
            upcoming = pool.submit(lambda: next(batches, None))
            index.add_with_words(db, installation, batch)
