"""How well each chunk answers a query by itself, as arithmetic on one array element for each chunk. No I/O.

Keywords and meaning are each scored for the chunk and for its whole page, since a page that is about the question is
the likelier place for its answer. The weights were chosen on the retrieval benchmark.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from octx_sag.search.meaning import Likeness
from octx_sag.search.postings import Positions, Scores, Term

_MEANING_SHARE = 0.42
_PAGE_SHARE_OF_KEYWORDS, _PAGE_SHARE_OF_MEANING = 0.25, 0.4
_PAIR_IN_CHUNK, _PAIR_IN_PAGE = 0.45, 0.8  # against a single word
_COVERAGE_SHARE = 0.2  # the most that a chunk loses because its page lacks words of the query
_HEADING_BONUS = 0.9  # for a heading that the query spells out, against the keyword score of those words


class Keywords(NamedTuple):
    """What the keyword index has for a query.

    Attributes:
        words: The words that some chunk holds.
        pairs: Neighbouring words of the query that are neighbours in some chunk too.
        headed: Chunks whose title or heading the query spells out, with the IDF of its words.
        rarities: The IDF of each word of the query, those that no chunk holds among them.
    """

    words: list[Term]
    pairs: list[Term]
    headed: list[tuple[Positions, float]]
    rarities: dict[str, float]


class Signals(NamedTuple):
    """Each chunk's scores, from 0 to 1.

    Attributes:
        direct: Keywords and meaning, of the chunk and its page.
        meaning: The chunk's own meaning.
        meaning_share: How much of `direct` rests on meaning; nothing for a chunk with no vector.
    """

    direct: Scores
    meaning: Scores
    meaning_share: Scores


def score_chunks(pages: Positions, keywords: Keywords, likeness: Likeness | None, trust: float) -> Signals:
    """Score the chunks, whose pages these are. `trust` is how far the embedder can read the query, from 0 to 1."""
    by_keywords = _keyword_scores(pages, keywords)
    coverage = _coverage(pages, keywords.words)
    if likeness is None:
        nothing = np.zeros(len(pages), np.float32)
        return Signals(scaled(coverage * by_keywords), nothing, nothing)
    own = _above_average(likeness.chunks)
    by_meaning = (1 - _PAGE_SHARE_OF_MEANING) * own + (_PAGE_SHARE_OF_MEANING * _above_average(likeness.pages)).take(
        pages
    )
    share = ~np.isnan(likeness.chunks) * np.float32(_MEANING_SHARE * trust)
    return Signals(scaled(coverage * ((1 - share) * by_keywords + share * by_meaning)), own, share)


def _keyword_scores(pages: Positions, keywords: Keywords) -> Scores:
    own = np.zeros(len(pages), np.float32)
    for positions, rarity in keywords.headed:
        own[positions] = np.maximum(own[positions], _HEADING_BONUS * rarity / math.sqrt(len(positions)))
    whole = np.zeros(pages.max() + 1, np.float32)
    for terms, in_chunk, in_page in ((keywords.words, 1, 1), (keywords.pairs, _PAIR_IN_CHUNK, _PAIR_IN_PAGE)):
        for term in terms:
            np.add.at(own, term.positions, in_chunk * term.scores)
            np.add.at(whole, term.pages, in_page * term.page_scores)
    return (1 - _PAGE_SHARE_OF_KEYWORDS) * scaled(own) + (_PAGE_SHARE_OF_KEYWORDS * scaled(whole)).take(pages)


def _coverage(pages: Positions, words: list[Term]) -> Scores:
    """A factor for each chunk. Repeating some words of a query scores well, but an answer's page tends to have all."""
    held = np.zeros(pages.max() + 1, np.float32)
    for term in words:
        held[term.pages] += term.idf
    share = held / (sum(term.idf for term in words) or 1)
    return (1 - _COVERAGE_SHARE + _COVERAGE_SHARE * share**2).astype(np.float32).take(pages)


def summed(terms: Iterable[Term], size: int) -> Scores:
    """Each chunk's BM25 score for the terms."""
    total = np.zeros(size, np.float32)
    for term in terms:
        np.add.at(total, term.positions, term.scores)
    return total


def scaled(scores: NDArray[np.floating]) -> Scores:
    """The scores against the best of them."""
    return (scores / (scores.max() or 1)).astype(np.float32, copy=False)


def _above_average(cosines: Scores) -> Scores:
    known = cosines[~np.isnan(cosines)] if np.isnan(cosines.sum()) else cosines
    return scaled(np.fmax(cosines - known.sum() / (len(known) + 4), np.float32(0)))
