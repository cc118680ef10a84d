"""Compare a query's vector with those of the searched chunks and of their pages. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from octx_sag.search.postings import Positions, Scores

# Below this many values, waking BLAS's threads for a product costs more than they save.
_THREADED_VALUES = 8_000_000
_FEW_CHUNKS = 20  # the mean of so few says little of what they have in common


class Likeness(NamedTuple):
    """How like the query each chunk is. Only `pages` is by page; the others are NaN for a chunk with no vector.

    Attributes:
        closeness: From 0 for an unrelated text to 1 for the same one, on much the same scale for any model.
        chunks: The cosine, without what all the chunks have in common. It tells them apart better.
        pages: The same, for the mean of each page's chunks.
    """

    closeness: Scores
    chunks: Scores
    pages: Scores


# Runs of vectors, by the position of the first. A chunk with no vector has a row of NaN.
Matrices = Sequence[tuple[int, Scores]]


class Measures(NamedTuple):
    """What takes several passes over all the vectors, and holds for every query.

    Attributes:
        unrelated: One value, the cosine of unrelated texts. Some models give them 0, and others 0.7.
        mean: What the vectors have in common.
        to_mean: Each chunk's product with that.
        page_lengths: The length of the sum of each page's centred vectors.
    """

    unrelated: Scores
    mean: Scores
    to_mean: Scores
    page_lengths: Scores


class Meanings:
    """The vectors of the searched chunks.

    Args:
        pages: The number of each chunk's page.
    """

    def __init__(self, matrices: Matrices, pages: Positions, measures: Measures) -> None:
        self._matrices, self._pages, self.measures = matrices, pages, measures
        self._known = ~np.isnan(measures.to_mean)
        self.count = int(self._known.sum())
        self._lengths = _centred_lengths(measures.to_mean, measures.mean)

    def compare(self, query: Scores) -> Likeness:
        """The likeness of every chunk and page to a query's vector."""
        (unrelated,), mean, to_mean, page_lengths = self.measures
        cosines = _products(self._matrices, query, len(self._pages))
        # (v - mean) · (query - mean) / |v - mean|, from the products at hand.
        centred = (cosines - to_mean - mean @ (query - mean)) / self._lengths
        known = centred if self.count == len(centred) else np.where(self._known, centred, 0)
        pages = np.bincount(self._pages, known) / page_lengths
        closeness = (cosines - unrelated) / (1 - unrelated)
        return Likeness(closeness, centred, pages.astype(np.float32))


def measure(matrices: Matrices, pages: Positions, probe: Scores) -> Measures:
    """Measure the vectors. `probe` is the model's vector of a sentence about something else."""
    to_probe = _products(matrices, probe, len(pages))
    known = ~np.isnan(to_probe)
    unrelated = np.clip(np.quantile(to_probe[known], 0.25), 0, 0.9) if known.any() else 0
    total = sum(matrix.sum(axis=0, where=~np.isnan(matrix[:, :1])) for _, matrix in matrices)
    mean = np.asarray(total / (int(known.sum()) + _FEW_CHUNKS), np.float32)
    to_mean = _products(matrices, mean, len(pages))
    page_lengths = _page_lengths(matrices, pages, mean, _centred_lengths(to_mean, mean))
    return Measures(np.array([unrelated], np.float32), mean, to_mean, page_lengths)


def _products(matrices: Matrices, vector: Scores, count: int) -> Scores:
    products = np.full(count, np.nan, np.float32)
    for start, matrix in matrices:
        product = np.matmul if matrix.size >= _THREADED_VALUES else np.vecdot
        products[start : start + len(matrix)] = product(matrix, vector)
    return products


def _centred_lengths(to_mean: Scores, mean: Scores) -> Scores:
    return np.sqrt(np.maximum(1 - 2 * to_mean + mean @ mean, np.float32(1e-6)))


def _page_lengths(matrices: Matrices, pages: Positions, mean: Scores, chunk_lengths: Scores) -> Scores:
    lengths = np.ones(pages.max() + 1, np.float32)
    for start, matrix in matrices:
        rows = np.flatnonzero(~np.isnan(chunk_lengths[start : start + len(matrix)]))
        rows = rows[np.argsort(pages[start + rows], kind="stable")]
        for page in np.split(rows, np.flatnonzero(np.diff(pages[start + rows])) + 1):
            if len(page) > 1:
                weights = 1 / chunk_lengths[start + page]
                total = weights @ matrix[page] - weights.sum() * mean
                lengths[pages[start + page[0]]] = max(float(total @ total) ** 0.5, 1e-3)
    return lengths
