"""Which chunks count as an answer at all, which are weak ones, and how they share the places. No I/O."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from octx_sag.search.meaning import Likeness
from octx_sag.search.postings import Positions, Scores, holds
from octx_sag.search.ranking import Keywords

_SAME_PAGE = 0.6  # what a passage keeps of its score for each better one of its page
# The closeness that a chunk needs if it has no word of the query. Chance alone comes closer in a larger corpus.
_LEAST_CLOSENESS, _CHANCE = 0.12, 0.028
# A match is strong if its share of the query's words, plus its closeness twice, comes to this.
_STRONG = 1.2
_STRONG_BY_MEANING_ALONE = 0.5
_STRONG_BY_WORDS_ALONE = 0.35  # where there is no vector to ask


def has_evidence(size: int, keywords: Keywords, likeness: Likeness | None) -> NDArray[np.bool_]:
    """For each chunk, whether it has a word of the query, or is closer in meaning than chance would bring it."""
    found = np.zeros(size, np.bool_)
    if likeness:
        found |= likeness.closeness >= _LEAST_CLOSENESS + _CHANCE * math.log(size)
    for term in keywords.words:
        found[term.positions] = True
    return found


def is_weak(position: int, page: int, keywords: Keywords, likeness: Likeness | None) -> bool:
    """Whether a chunk has too little of the query to be trusted. A word elsewhere on its page counts half."""
    held = sum(term.idf * (holds(term.positions, position) + holds(term.pages, page)) / 2 for term in keywords.words)
    share = held / (sum(keywords.rarities.values()) or 1)
    if likeness is None or math.isnan(likeness.closeness[position]):
        return share < _STRONG_BY_WORDS_ALONE
    closeness = float(likeness.closeness[position])
    return share < 0.99 and closeness < _STRONG_BY_MEANING_ALONE and share + 2 * closeness < _STRONG


def in_order(scores: Scores, pages: Positions) -> Iterator[tuple[int, float]]:
    """The chunks with a positive score, best first, each with less for every better chunk of its page."""
    given, count = 0, 64
    while True:
        candidates = _best(scores, count)
        earlier: Counter[int] = Counter()
        adjusted = []
        for position, page in zip(candidates.tolist(), pages[candidates].tolist(), strict=True):
            adjusted.append((position, float(scores[position]) * _SAME_PAGE ** earlier[page]))
            earlier[page] += 1
        adjusted.sort(key=lambda each: -each[1])
        is_all = len(candidates) < count
        # A chunk that was not looked at may pass any that has fallen below the last candidate.
        settled = adjusted if is_all else [each for each in adjusted if each[1] >= float(scores[candidates[-1]])]
        yield from settled[given:]
        if is_all:
            return
        given, count = len(settled), count * 4


def _best(scores: Scores, count: int) -> Positions:
    positions = np.flatnonzero(scores > 0)
    if count < len(positions):
        positions = positions[scores[positions] >= np.partition(scores[positions], -count)[-count]]
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]
