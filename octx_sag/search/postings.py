"""Where a word occurs among the chunks that a query searches, and BM25 from that. No I/O."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Positions = NDArray[np.int64]

# What one occurrence counts for in each column of the keyword index.
_WEIGHTS = {"heading": 2.0, "text": 1.0, "events": 0.3, "about": 2.0, "parts": 0.5}
_WEIGHT_BY_LETTER = np.zeros(128, np.float32)
_WEIGHT_BY_LETTER[[ord(column[0]) for column in _WEIGHTS]] = list(_WEIGHTS.values())
_SATURATION, _LENGTH_SHARE = 1.2, 0.75  # BM25's usual k1 and b
_COLUMN_SHIFT, _CHUNK_SHIFT = 26, 33


class Layout(NamedTuple):
    """The searched chunks, by position.

    Attributes:
        pages: The number of each chunk's page.
        chunk_lengths: What BM25 adds to a frequency before it divides by it; more for a longer chunk.
        page_lengths: The same for each page.
    """

    pages: Positions
    chunk_lengths: Scores
    page_lengths: Scores


class Term(NamedTuple):
    """A word or a pair of words: the chunks and the pages that hold it, in order, and their BM25 scores for it."""

    positions: Positions
    scores: Scores
    idf: float
    pages: Positions
    page_scores: Scores


def layout_of(pages: Positions, sizes: Positions) -> Layout:
    """The layout of chunks with these pages and these sizes in words."""
    return Layout(pages, _lengths(sizes), _lengths(np.bincount(pages, sizes)))


def _lengths(sizes: NDArray[np.number]) -> Scores:
    # Among a handful of one-line chunks, a word more or less says nothing.
    relative = (sizes + 5) / (sizes.sum() / max(len(sizes), 1) + 5)
    return np.asarray(_SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative), np.float32)


def idf(found: int, total: int) -> float:
    """BM25's inverse document frequency, in the form that stays positive."""
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


def holds(positions: Positions, position: int) -> bool:
    """Whether a number is among some that are in order."""
    index = positions.searchsorted(position)
    return bool(index < len(positions) and positions[index] == position)


def occurrences(positions: Positions, places: Positions) -> Positions:
    """One number for each occurrence, in order, such that neighbouring words have neighbouring numbers.

    Args:
        positions: The chunk of each occurrence.
        places: Its word's number and its column, as `keywords.places_of` gives them.
    """
    return np.sort(positions << _CHUNK_SHIFT | (places & 127) << _COLUMN_SHIFT | places >> 7, kind="stable")


def once_in_each(positions: Positions) -> Positions:
    """The numbers of one occurrence in the text of each of these chunks."""
    return occurrences(positions, np.full_like(positions, ord("t")))


def followed_by(first: Positions, second: Positions, within: int) -> Positions:
    """The occurrences of one word that another follows, at most `within` words later."""
    if not len(first) or not len(second):
        return first[:0]
    if len(second) < len(first):
        before = first[np.maximum(np.searchsorted(first, second) - 1, 0)]
        return before[(second > before) & (second - before <= within)]
    after = second[np.minimum(np.searchsorted(second, first, "right"), len(second) - 1)]
    return first[(after > first) & (after - first <= within)]


def outside_parts(found: Positions) -> Positions:
    """The occurrences that are words as they were written, and not parts of a name in camel case."""
    return np.compress(found >> _COLUMN_SHIFT & 127 != ord("p"), found)


def term_of(found: Positions, layout: Layout) -> Term:
    """Score the chunks and the pages in which some occurrences lie."""
    chunks, columns = found >> _CHUNK_SHIFT, found >> _COLUMN_SHIFT & 127
    weights = _WEIGHT_BY_LETTER[columns]
    starts = np.concatenate([[True], chunks[1:] != chunks[:-1]]).nonzero()[0]
    positions, frequencies = chunks[starts], np.add.reduceat(weights, starts)
    rarity = idf(len(positions), len(layout.pages))
    by_page = np.bincount(layout.pages[positions], frequencies).astype(np.float32)
    pages = (by_page > 0).nonzero()[0]
    page_scores = _saturated(by_page[pages], layout.page_lengths[pages]) * idf(len(pages), len(layout.page_lengths))
    return Term(
        positions, _saturated(frequencies, layout.chunk_lengths[positions]) * rarity, rarity, pages, page_scores
    )


def _saturated(frequencies: Scores, lengths: Scores) -> Scores:
    return frequencies * (_SATURATION + 1) / (frequencies + lengths)
