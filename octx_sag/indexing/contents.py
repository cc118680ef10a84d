"""Make an Installation's index hold a Package, by changing only what differs."""

import sqlite3
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from octx import OctxPackage
from octx.forking import SharedJobs, is_worth_a_helper
from octx_sag.indexing.rows import Page, chunks_of, read_pages, rebuilt_chunks
from octx_sag.storage import index, keywords
from octx_sag.storage.installations import Installation, Release

_DOCUMENTS_AT_ONCE = 2000  # bounds the text that is in memory
# Cutting a page is slow, so smaller batches and shares keep either process from waiting long for the other.
_DOCUMENTS_FOR_HELPER, _DOCUMENTS_IN_SHARE = 600, 8


def replace_contents(
    db: sqlite3.Connection, installation: int, package: OctxPackage, release: Release, previous: Release | None
) -> None:
    """Run in the transaction that switches from `previous` to `release`, so that readers see all of it or none."""
    listed, held = _listed(package), index.document_hashes(db, installation)
    same = _same_pages(held, listed)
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
        changed = listed.keys() - same.keys()
        add = _add_pages_with_helper if is_worth_a_helper(len(changed)) else _add_pages
        add(db, installation, read_pages(package, changed), stale)
    if stale:
        index.remove_chunks(db, installation, stale.values())
        keywords.merge(db)
    index.mark_current(db, installation)


def start_from(
    db: sqlite3.Connection, installation: int, package: OctxPackage, release: Release, sibling: Installation
) -> None:
    """Give an empty Installation the rebuilt chunks that another has for the same pages. Copying beats cutting."""
    if "valid" not in (release.structure, sibling.release.structure) and sibling.key not in index.outdated(db):
        same = _same_pages(index.document_hashes(db, sibling.key), _listed(package))
        index.copy_pages(db, sibling.key, installation, same.values())


def _listed(package: OctxPackage) -> dict[str, str]:
    return {entry["path"]: entry["sha256"] for entry in package.manifest["files"]}


def _same_pages(held: dict[str, tuple[str, str]], listed: dict[str, str]) -> dict[str, str]:
    """The ID of each held document that is listed with the same hash, by path."""
    return {path: document_id for path, (document_id, sha256) in held.items() if listed.get(path) == sha256}


def _add_pages(db: sqlite3.Connection, installation: int, pages: Iterable[Page], stale: dict[bytes, int]) -> None:
    for batch in index.batches(pages, _DOCUMENTS_AT_ONCE):
        index.add_documents(db, installation, (page.row for page in batch))
        _add_new_chunks(db, installation, (chunk for page in batch for chunk in rebuilt_chunks(page)), stale)


def _add_pages_with_helper(
    db: sqlite3.Connection, installation: int, pages: Iterable[Page], stale: dict[bytes, int]
) -> None:
    """The helper starts to cut each batch while we index the one before, and then we cut what is left of it."""
    ready: list[tuple[index.ChunkRow, keywords.Words]] = []
    for batch in index.batches(pages, _DOCUMENTS_FOR_HELPER):
        jobs = SharedJobs()
        shares = jobs.add_shares(_cut, batch, least=_DOCUMENTS_IN_SHARE)
        with jobs.running(is_large=True):
            index.add_documents(db, installation, (page.row for page in batch))
            index.add_with_words(db, installation, ready)
            ready = [pair for share in shares for pair in share if stale.pop(pair[0].fingerprint, None) is None]
    index.add_with_words(db, installation, ready)


def _cut(pages: Sequence[Page]) -> list[tuple[index.ChunkRow, keywords.Words]]:
    return [index.with_words(chunk) for page in pages for chunk in rebuilt_chunks(page)]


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
