"""Which earlier page each page is: the one at its path, unless its text clearly came from another."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping

from octx.authoring.fingerprints import BODY_ONLY, SIMILAR, Fingerprint, SampleIndex, body_hash, resembles
from octx.authoring.pages import Page

# A match is clear if it leads every rival by this many samples.
_LEAD = 2
_IDENTICAL = 100
_MOST_CANDIDATES = 50


def trace_origins(
    pages: Mapping[str, Page], texts: Mapping[str, str], marks: Mapping[str, Fingerprint]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The earlier path of each page that has one, and the candidates of each page whose match is unclear.

    Args:
        texts: The text hash of each page.
        marks: The fingerprint of each earlier page.
    """
    by_body = any(mark.text.startswith(BODY_ONLY) for mark in marks.values())

    def read(path: str) -> bytes:
        return pages[path].body.lstrip(b"\r\n") if by_body else pages[path].raw

    if by_body:
        texts = {path: body_hash(read(path)) for path in pages}
    kept = pages.keys() & marks.keys()
    staying = {path for path in kept if marks[path].text == texts[path] or resembles(marks[path], read(path))}
    arrived = pages.keys() - staying
    left = {path: marks[path] for path in marks.keys() - staying}

    by_name = _match_by_name(arrived, texts, left, read)
    arrived -= by_name.keys()
    left = {path: left[path] for path in left.keys() - by_name.values()}
    by_text, candidates = _match_by_text(arrived, texts, left, staying, read)
    moves = by_name | by_text
    # A page that was copied and then rewritten looks like a move and a new page. Its path decides,
    # unless another page moved in there, as when chapters are renumbered.
    moves = {new: old for new, old in moves.items() if new in kept or old not in kept or old in moves}
    moved = set(moves.values())
    origins = {path: path for path in kept - moved} | moves
    unclear = {path: sorted(set(old) - moved - kept) for path, old in candidates.items() if path not in origins}
    return origins, {path: old for path, old in unclear.items() if old}


def _match_by_name(
    arrived: set[str], texts: Mapping[str, str], left: Mapping[str, Fingerprint], read: Callable[[str], bytes]
) -> dict[str, str]:
    """A renamed folder: the last parts of the path are unique on both sides, and the text agrees."""
    moves: dict[str, str] = {}
    for depth in (3, 2, 1):
        unpaired = left.keys() - moves.values()
        if not unpaired:
            break
        olds, news = _by_tail(unpaired, depth), _by_tail(arrived - moves.keys(), depth)
        known = {left[path].text for path in unpaired}
        for tail in olds.keys() & news.keys():
            if len(olds[tail]) > 1 or len(news[tail]) > 1:
                continue
            old, new = olds[tail][0], news[tail][0]
            if texts[new] == left[old].text or (texts[new] not in known and resembles(left[old], read(new))):
                moves[new] = old
    return moves


def _match_by_text(
    arrived: set[str],
    texts: Mapping[str, str],
    left: Mapping[str, Fingerprint],
    staying: set[str],
    read: Callable[[str], bytes],
) -> tuple[dict[str, str], dict[str, dict[str, int]]]:
    """The pages that are each other's one clear match, and the scores of each new page's candidates."""
    if not arrived or not left:
        return {}, {}
    by_text: dict[str, list[str]] = {}
    for path, mark in left.items():
        by_text.setdefault(mark.text, []).append(path)
    unchanged = {texts[path] for path in arrived}
    index = SampleIndex({path: mark for path, mark in left.items() if mark.text not in unchanged})
    candidates: dict[str, dict[str, int]] = {}
    rivals: dict[str, dict[str, int]] = {}
    for path in arrived:
        same = by_text.get(texts[path], [])[:_MOST_CANDIDATES]
        scores = dict.fromkeys(same, _IDENTICAL) or index.scores(read(path))
        candidates[path] = {old: score for old, score in scores.items() if score >= SIMILAR}
        for old, score in candidates[path].items():
            rivals.setdefault(old, {})[path] = score
    # A page that stayed and is as good a match shows that the likeness is only a shared template.
    similar = [old for old, scores in rivals.items() if max(scores.values()) < _IDENTICAL]
    stayers = sorted((len(read(path)), path) for path in staying) if similar else []
    for old in similar:
        nearest = bisect(stayers, (int(left[old].size), ""))
        for _, path in stayers[max(0, nearest - 2) : nearest + 2]:
            rivals[old][path] = index.scores(read(path)).get(old, 0)
    moves = {}
    for path, scores in candidates.items():
        best = _clear(scores)
        if best and _clear(rivals[best]) == path:
            moves[path] = best
    return moves, candidates


def _by_tail(paths: Iterable[str], depth: int) -> dict[tuple[str, ...], list[str]]:
    tails: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        tails.setdefault(tuple(path.split("/")[-depth:]), []).append(path)
    return tails


def _clear(scores: dict[str, int]) -> str | None:
    best, *rest = sorted(scores, key=scores.__getitem__, reverse=True) or [""]
    return best if best and (not rest or scores[best] - scores[rest[0]] >= _LEAD) else None
