"""Bring an index that an earlier version made up to date, while it serves.

The chunks are made anew from the kept Package, in one transaction. A new chunk takes over the vector and the
extraction of the old one that it came from, so search by meaning never stops and nothing is paid for twice.
"""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from octx import OctxError
from octx_sag.indexing.contents import replace_contents
from octx_sag.indexing.rows import with_extraction
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.packages import open_kept

_OPENING = 60  # characters by which a chunk is recognised inside another
_log = logging.getLogger(__name__)


def renew_chunks(home: Home) -> None:
    """Renew every outdated Installation. The old chunks stay if the home is busy or read-only, or a Package lost."""
    with home.read() as db:
        keys = index.outdated(db)
        outdated = [each for each in installations.all_installations(db) if each.key in keys] if keys else []
    # A caller's snapshot must not change under it.
    if not outdated or db.in_transaction:
        return
    patience = db.execute("PRAGMA busy_timeout").fetchone()[0]
    db.execute("PRAGMA busy_timeout = 0")
    try:
        for installation in outdated:
            with suppress(sqlite3.OperationalError, OSError, OctxError), home.write() as db:
                # Another process may have been first.
                if installation.key in index.outdated(db):
                    _renew(home, db, installation)
    finally:
        db.execute(f"PRAGMA busy_timeout = {patience}")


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
