"""Which earlier page each page is: the one at its path, unless its text clearly came from another."""

from bisect import bisect
from collections.abc import Iterable, Mapping

from octx.authoring.fingerprints import BODY_ONLY, SIMILAR, Fingerprint, SampleIndex, resembles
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
    by_body = any(mark.text == BODY_ONLY for mark in marks.values())
    raws = {path: page.body.lstrip(b"\r\n") if by_body else page.raw for path, page in pages.items()}
    kept = pages.keys() & marks.keys()
    staying = {path for path in kept if marks[path].text == texts[path] or resembles(marks[path], raws[path])}
    matcher = _Matcher(raws, texts, marks, staying)
    moves = matcher.moves
    # A page that was copied and then rewritten looks like a move and a new page. Its path decides,
    # unless another page moved in there, as when chapters are renumbered.
    moves = {new: old for new, old in moves.items() if new in kept or old not in kept or old in moves}
    moved = set(moves.values())
    origins = {path: path for path in kept - moved} | moves
    unclear = {path: sorted(set(old) - moved - kept) for path, old in matcher.candidates.items() if path not in origins}
    return origins, {path: old for path, old in unclear.items() if old}


class _Matcher:
    """Pairs the pages that are not where they were with the earlier pages that have gone."""

    def __init__(
        self, raws: Mapping[str, bytes], texts: Mapping[str, str], marks: Mapping[str, Fingerprint], staying: set[str]
    ) -> None:
        self.moves: dict[str, str] = {}
        self.candidates: dict[str, dict[str, int]] = {}
        self._raws, self._texts, self._staying = raws, texts, staying
        self._arrived = raws.keys() - staying
        self._left = {path: marks[path] for path in marks.keys() - staying}
        if self._arrived and self._left:
            for depth in (3, 2, 1):
                self._match_by_name(depth)
            self._match_by_text()

    def _match_by_name(self, depth: int) -> None:
        """A renamed folder: the last `depth` parts of the path are unique on both sides, and the text agrees."""
        olds, news = _by_tail(self._left, depth), _by_tail(self._arrived, depth)
        known = {mark.text for mark in self._left.values()}
        for tail in olds.keys() & news.keys():
            (old, *other_old), (new, *other_new) = olds[tail], news[tail]
            text, mark = self._texts[new], self._left[old]
            if not other_old + other_new and (
                text == mark.text or (text not in known and resembles(mark, self._raws[new]))
            ):
                self.moves[new] = old
                self._arrived.remove(new)
                del self._left[old]

    def _match_by_text(self) -> None:
        by_text: dict[str, list[str]] = {}
        for path, mark in self._left.items():
            by_text.setdefault(mark.text, []).append(path)
        unchanged = {self._texts[path] for path in self._arrived}
        index = SampleIndex({path: mark for path, mark in self._left.items() if mark.text not in unchanged})
        rivals: dict[str, dict[str, int]] = {}
        for path in self._arrived:
            same = by_text.get(self._texts[path], [])[:_MOST_CANDIDATES]
            scores = dict.fromkeys(same, _IDENTICAL) or index.scores(self._raws[path])
            self.candidates[path] = {old: score for old, score in scores.items() if score >= SIMILAR}
            for old, score in self.candidates[path].items():
                rivals.setdefault(old, {})[path] = score
        # A page that stayed and is as good a match shows that the likeness is only a shared template.
        stayers = sorted((len(self._raws[path]), path) for path in self._staying) if rivals else []
        for old, scores in rivals.items():
            if max(scores.values()) < _IDENTICAL:
                nearest = bisect(stayers, (int(self._left[old].size), ""))
                for _, path in stayers[max(0, nearest - 2) : nearest + 2]:
                    scores[path] = index.scores(self._raws[path]).get(old, 0)
        for path, scores in self.candidates.items():
            if (best := _clear(scores)) and _clear(rivals[best]) == path:
                self.moves[path] = best


def _by_tail(paths: Iterable[str], depth: int) -> dict[tuple[str, ...], list[str]]:
    tails: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        tails.setdefault(tuple(path.split("/")[-depth:]), []).append(path)
    return tails


def _clear(scores: dict[str, int]) -> str | None:
    best, *rest = sorted(scores, key=scores.__getitem__, reverse=True) or [""]
    return best if best and (not rest or scores[best] - scores[rest[0]] >= _LEAD) else None
