"""Which chunks count as an answer at all, which are weak ones, and how they share the places. No I/O."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from octx_sag.search.meaning import Likeness
from octx_sag.search.postings import Positions, Scores, Term, holds
from octx_sag.search.ranking import Keywords

_SAME_PAGE = 0.6  # what a passage keeps of its score for each better one of its page
# The closeness that a chunk needs if it has no word of the query. Chance alone comes closer in a larger corpus.
_LEAST_CLOSENESS, _CHANCE = 0.12, 0.028
# Nonsense falls apart into fragments of words, which bring it closer still to any text with odd names.
_CHANCE_OF_NONSENSE = 0.045
# A match is strong if its share of the query's words, plus its closeness twice, comes to this.
_STRONG = 1.2
_STRONG_BY_MEANING_ALONE = 0.5
_STRONG_BY_WORDS_ALONE = 0.35  # where there is no vector to ask


def has_evidence(
    size: int, keywords: Keywords, likeness: Likeness | None, *, seems_nonsense: bool
) -> NDArray[np.bool_]:
    """For each chunk, whether it has a word of the query, or is closer in meaning than chance would bring it.

    Args:
        seems_nonsense: The embedder knows no word of the query.
    """
    found = np.zeros(size, np.bool_)
    if likeness:
        chance = _CHANCE_OF_NONSENSE if seems_nonsense and not keywords.words else _CHANCE
        found |= likeness.closeness >= _LEAST_CLOSENESS + chance * math.log(size)
    for term in keywords.words:
        found[term.positions] = True
    return found


def is_weak(position: int, page: int, keywords: Keywords, likeness: Likeness | None) -> bool:
    """Whether a chunk has too little of the query to be trusted. A word elsewhere on its page counts half."""
    closeness = float(likeness.closeness[position]) if likeness else math.nan
    if closeness >= _STRONG_BY_MEANING_ALONE:
        return False
    held = sum(term.idf * _presence(term, position, page) for term in keywords.words)
    share = held / (sum(keywords.rarities.values()) or 1)
    if math.isnan(closeness):
        return share < _STRONG_BY_WORDS_ALONE
    return share < 0.99 and share + 2 * closeness < _STRONG


def _presence(term: Term, position: int, page: int) -> float:
    if holds(term.positions, position):
        return 1
    return 0.5 if holds(term.pages, page) else 0


def in_order(scores: Scores, pages: Positions) -> Iterator[tuple[int, float]]:
    """The chunks with a positive score, best first, each with less for every better chunk of its page."""
    given, count = 0, 24
    while True:
        candidates = _best(scores, count)
        kept: dict[int, float] = {}
        adjusted = []
        for position, page, score in zip(
            candidates.tolist(), pages[candidates].tolist(), scores[candidates].tolist(), strict=True
        ):
            share = kept.get(page, 1)
            adjusted.append((position, score * share))
            kept[page] = share * _SAME_PAGE
        adjusted.sort(key=lambda each: -each[1])
        is_all = len(candidates) < count
        # A chunk that was not looked at may pass any that has fallen below the last candidate.
        least = 0 if is_all else float(scores[candidates[-1]])
        settled = [each for each in adjusted if each[1] >= least]
        yield from settled[given:]
        if is_all:
            return
        given, count = len(settled), count * 4


def _best(scores: Scores, count: int) -> Positions:
    positions = (scores > 0).nonzero()[0]
    if count < len(positions):
        positive = scores.take(positions)
        positions = positions[positive >= np.partition(positive, -count)[-count]]
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]
