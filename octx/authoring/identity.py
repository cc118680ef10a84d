"""Which ID each page gets: the one written in it, that of its path, that of the page it was, or a new one."""

from collections.abc import Mapping

from octx.authoring.fingerprints import SIMILAR, Fingerprint, SampleIndex
from octx.authoring.pages import Page
from octx.format.catalogue import Code
from octx.format.ids import new_id
from octx.format.report import Findings, warning

# A match is clear if it leads every rival by this many samples.
_LEAD = 2
_IDENTICAL = 100


def assign_ids(
    pages: list[Page],
    texts: Mapping[str, str],
    earlier_ids: Mapping[str, str],
    earlier: Mapping[str, Fingerprint],
    found: Findings,
) -> dict[str, str]:
    """The ID of each Concept Document, by path.

    Args:
        texts: The text hash of each page.
        earlier_ids: The IDs of the last Release, by path.
        earlier: Its fingerprints.
    """
    documents = {page.path: page for page in pages if page.head}
    ids = _written_ids(documents, earlier_ids, found)
    claimed = set(ids.values())
    free = {path: identity for path, identity in earlier_ids.items() if identity not in claimed}
    unnamed = {path: page for path, page in documents.items() if path not in ids}
    marks = {path: earlier.get(path, Fingerprint("")) for path in free}
    staying = _staying(unnamed, texts, marks)
    ids |= {path: free[path] for path in staying}
    arrived = {path: page for path, page in unnamed.items() if path not in staying}
    left = {path: mark for path, mark in marks.items() if path not in staying}
    if arrived and left:
        moves = _moves(arrived, texts, left, found)
        ids |= {path: free[origin] for path, origin in moves.items()}
        ids |= {path: free[path] for path in (left.keys() & arrived.keys()) - moves.keys() - set(moves.values())}
    return {path: ids.get(path) or new_id() for path in documents}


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


def _staying(pages: dict[str, Page], texts: Mapping[str, str], marks: dict[str, Fingerprint]) -> set[str]:
    """The paths that still hold their page. One does not if its text is now elsewhere, and unlike what replaced it."""
    staying = pages.keys() & marks.keys()
    fresh = {texts[path] for path in pages if path not in marks or marks[path].text != texts[path]}
    gone = {mark.text for path, mark in marks.items() if texts.get(path) != mark.text}
    for path in [path for path in staying if marks[path].text != texts[path]]:
        is_displaced = marks[path].text in fresh or texts[path] in gone
        if is_displaced and SampleIndex({path: marks[path]}).scores(pages[path].raw).get(path, 0) < SIMILAR:
            staying.remove(path)
    return staying


def _moves(
    arrived: dict[str, Page], texts: Mapping[str, str], left: dict[str, Fingerprint], found: Findings
) -> dict[str, str]:
    """The earlier path of each page that clearly moved."""
    by_text: dict[str, list[str]] = {}
    for path, mark in left.items():
        by_text.setdefault(mark.text, []).append(path)
    unchanged = {texts[path] for path in arrived}
    index = SampleIndex({path: mark for path, mark in left.items() if mark.text not in unchanged})
    origins: dict[str, dict[str, int]] = {}
    rivals: dict[str, dict[str, int]] = {}
    for path, page in arrived.items():
        scores = dict.fromkeys(by_text.get(texts[path], ()), _IDENTICAL) or index.scores(page.raw)
        # Pages that are alike, such as those from one template, are told apart by the end of their paths.
        origins[path] = {
            old: score + _LEAD * _shared_tail(old, path) for old, score in scores.items() if score >= SIMILAR
        }
        for old, score in origins[path].items():
            rivals.setdefault(old, {})[path] = score
    moves = {
        path: best for path, scores in origins.items() if (best := _clear(scores)) and _clear(rivals[best]) == path
    }
    settled = set(moves.values())
    for path in origins.keys() - moves.keys():
        if candidates := sorted(origins[path].keys() - settled):
            message = (
                f"it resembles the removed {', '.join(candidates[:3])}, but the match is unclear, so it has a new ID"
            )
            found.extend([warning(Code.MOVE_UNCLEAR, message, arrived[path].name)])
    return moves


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), 0)


def _clear(scores: dict[str, int]) -> str | None:
    best, *rest = sorted(scores, key=scores.__getitem__, reverse=True) or [""]
    return best if best and (not rest or scores[best] - scores[rest[0]] >= _LEAD) else None
