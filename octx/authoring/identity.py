"""Which ID each page gets: the one written in it, that of its path, that of the page it was, or a new one."""

import hashlib
from collections.abc import Callable, Mapping
from datetime import datetime

from octx.authoring.fingerprints import Fingerprint
from octx.authoring.moves import trace_origins
from octx.authoring.pages import Page
from octx.format.catalogue import Code
from octx.format.report import Findings, warning


def assign_ids(
    pages: list[Page],
    texts: Mapping[str, str],
    earlier_ids: Mapping[str, str],
    earlier: Mapping[str, Fingerprint],
    mint: Callable[[str], str],
    found: Findings,
) -> dict[str, str]:
    """The ID of each Concept Document, by path.

    Args:
        texts: The text hash of each page.
        earlier_ids: The IDs of the last Release, by path.
        earlier: Its fingerprints.
        mint: Gives a new ID for a path.
    """
    documents = {page.path: page for page in pages if page.head}
    ids = _written_ids(documents, earlier_ids, found)
    claimed = set(ids.values())
    free = {path: identity for path, identity in earlier_ids.items() if identity not in claimed}
    unnamed = {path: page for path, page in documents.items() if path not in ids}
    marks = {path: earlier.get(path, Fingerprint("")) for path in free}
    origins, unclear = trace_origins(unnamed, texts, marks)
    for path, candidates in sorted(unclear.items()):
        message = f"it resembles the removed {', '.join(candidates[:3])}, but the match is unclear, so it has a new ID"
        found.extend([warning(Code.MOVE_UNCLEAR, message, documents[path].name)])
    ids |= {path: free[origin] for path, origin in origins.items()}
    return {path: ids.get(path) or mint(path) for path in documents}


def derived_id(created_at: str, seed: str, name: str) -> str:
    """A UUIDv7 of that instant, with a hash in place of its random bits. Every build of the same thing agrees on it."""
    milliseconds = max(0, int(datetime.fromisoformat(created_at).timestamp() * 1000))
    digits = hashlib.sha256(f"{seed}\0{name}".encode()).hexdigest()
    time, variant = f"{milliseconds:012x}", "89ab"[int(digits[0], 16) % 4]
    return f"{time[:8]}-{time[8:]}-7{digits[1:4]}-{variant}{digits[4:7]}-{digits[7:19]}"


def _written_ids(documents: dict[str, Page], earlier_ids: Mapping[str, str], found: Findings) -> dict[str, str]:
    owners: dict[str, Page] = {}
    for page in documents.values():
        if page.written_id and (first := owners.setdefault(page.written_id, page)) is not page:
            message = f"{first.name} has the same `octx.document_id`; remove the key from the copy"
            found.error(Code.ID_DUPLICATE, message, page.name, _id_line(page), page.written_id)
    known = set(earlier_ids.values())
    for identity, page in owners.items():
        before = earlier_ids.get(page.path, identity)
        # A page may take over a path, if it is a known document or the path's earlier one lives on elsewhere.
        if before != identity and identity not in known and before not in owners:
            message = f"this document's ID was {before}, and an ID never changes"
            found.error(Code.DOCUMENT_ID_CHANGED, message, page.name, _id_line(page), identity)
    return {page.path: identity for identity, page in owners.items()}


def _id_line(page: Page) -> int:
    return len(page.raw[: page.raw.find((page.written_id or "").encode()) + 1].splitlines()) or 1
