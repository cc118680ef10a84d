"""Bring an index that an earlier version made up to date, while it serves.

The chunks are made anew from the kept Package, in one transaction. A new chunk takes over the vector and the
extraction of the old one that it came from, so search by meaning never stops and nothing is paid for twice.
"""

import logging
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from octx import OctxError
from octx_sag.indexing.contents import replace_contents
from octx_sag.indexing.rows import with_extraction
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.packages import open_kept

_OPENING = 60  # characters by which a chunk is recognised inside another
_WORTH_WAITING = 3000  # chunks, which take about a second
_log = logging.getLogger(__name__)
# The Installations that are being renewed, or cannot be, so that no query tries them again.
_tried: WeakKeyDictionary[Home, set[int]] = WeakKeyDictionary()
_workers: WeakKeyDictionary[Home, threading.Thread] = WeakKeyDictionary()


def renew_chunks(home: Home) -> None:
    """Renew every outdated Installation. The old chunks stay if the home is busy or read-only, or a Package lost."""
    if worker := _workers.get(home):
        worker.join()
    _try_each(home, _outdated(home))


def renew_for_search(home: Home) -> None:
    """The same, but a large index is renewed in a thread while its old chunks answer."""
    outdated = [each for each in _outdated(home) if each.key not in _tried.get(home, ())]
    if not outdated:
        return
    _tried.setdefault(home, set()).update(each.key for each in outdated)
    if sum(each.chunks for each in outdated) <= _WORTH_WAITING:
        _try_each(home, outdated)
        return

    def work() -> None:
        try:
            with home:
                _try_each(home, outdated)
        except RuntimeError:
            # Once Python is exiting it starts no threads, and indexing needs some. The next process tries again.
            if threading.main_thread().is_alive():
                raise

    worker = threading.Thread(target=work, name="renewing", daemon=False)
    worker.start()
    _workers[home] = worker


def _outdated(home: Home) -> list[Installation]:
    with home.read() as db:
        keys = index.outdated(db)
        outdated = [each for each in installations.all_installations(db) if each.key in keys] if keys else []
    # A caller's snapshot must not change under it.
    return [] if db.in_transaction else outdated


def _try_each(home: Home, outdated: Sequence[Installation]) -> None:
    for installation in outdated:
        try:
            with without_waiting(home), home.write() as db:
                # Another process may have been first.
                if installation.key in index.outdated(db):
                    _renew(home, db, installation)
        except (sqlite3.OperationalError, OSError, OctxError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                _tried.get(home, set()).discard(installation.key)


@contextmanager
def without_waiting(home: Home) -> Iterator[None]:
    """Have this thread's writes fail instead of waiting for another writer."""
    with home.read() as db:
        usual = db.execute("PRAGMA busy_timeout").fetchone()[0]
        db.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        with home.read() as db:
            db.execute(f"PRAGMA busy_timeout = {usual}")


def _renew(home: Home, db: sqlite3.Connection, installation: Installation) -> None:
    key, release = installation.key, installation.release
    with open_kept(home, release) as package:
        _log.info("Updating the index of %s. This happens once.", installation.name)
        earlier = _by_document(index.all_chunks(db, key))
        replace_contents(db, key, package, release, release)

    lenders: dict[bytes, bytes] = {}
    extracted: dict[int, index.ChunkRow] = {}
    for keys in index.batches(index.chunk_fingerprints(db, key).values()):
        for chunk_key, chunk in index.read_chunks(db, keys).items():
            if not (origin := _origin(chunk, earlier.get(chunk.document_id, {}))):
                continue
            lenders[chunk.input_sha256] = origin.input_sha256
            events = enrichments.extraction_of(db, key, origin.extractor, origin.input_sha256)
            if origin.extractor and events is not None:
                enrichments.add_extractions(db, key, origin.extractor, [(chunk.input_sha256, events)])
                extracted[chunk_key] = with_extraction(chunk, origin.extractor, events)
    enrichments.lend_vectors(db, key, lenders)
    index.add_chunks(db, key, extracted.values())
    index.remove_chunks(db, key, extracted)


def _by_document(chunks: Iterable[index.ChunkRow]) -> dict[str, dict[str, index.ChunkRow]]:
    grouped: dict[str, dict[str, index.ChunkRow]] = defaultdict(dict)
    for chunk in chunks:
        grouped[chunk.document_id][chunk.chunk_id] = chunk
    return grouped


def _origin(chunk: index.ChunkRow, earlier: dict[str, index.ChunkRow]) -> index.ChunkRow | None:
    """The page's old chunk that has the same ID, else one in which this chunk begins, else the first."""
    if chunk.chunk_id in earlier:
        return earlier[chunk.chunk_id]
    candidates: Sequence[index.ChunkRow] = list(earlier.values())
    opening = chunk.text.partition("\n")[0][:_OPENING]
    return next((old for old in candidates if opening in old.text), candidates[0] if candidates else None)
