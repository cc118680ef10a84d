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


class Meanings:
    """The vectors of the searched chunks.

    Args:
        matrices: Runs of vectors, by the position of the first. A chunk with no vector has a row of NaN.
        pages: The number of each chunk's page.
        probe: The model's vector of a sentence about something else.
    """

    def __init__(self, matrices: Sequence[tuple[int, Scores]], pages: Positions, probe: Scores) -> None:
        self._matrices, self._pages = matrices, pages
        to_probe = self._products(probe)
        self._known = ~np.isnan(to_probe)
        self.count = int(self._known.sum())
        # Some models give unrelated texts a cosine of 0, and others 0.7.
        self._unrelated = float(np.clip(np.quantile(to_probe[self._known], 0.25), 0, 0.9)) if self.count else 0
        total = sum(matrix.sum(axis=0, where=~np.isnan(matrix[:, :1])) for _, matrix in matrices)
        self._mean = np.asarray(total / (self.count + _FEW_CHUNKS), np.float32)
        self._to_mean = self._products(self._mean)
        self._lengths = np.sqrt(np.maximum(1 - 2 * self._to_mean + self._mean @ self._mean, np.float32(1e-6)))
        self._page_lengths = self._measure_pages()

    def compare(self, query: Scores) -> Likeness:
        """The likeness of every chunk and page to a query's vector."""
        cosines = self._products(query)
        # (v - mean) · (query - mean) / |v - mean|, from the products at hand.
        centred = (cosines - self._to_mean - self._mean @ (query - self._mean)) / self._lengths
        known = centred if self.count == len(centred) else np.where(self._known, centred, 0)
        pages = np.bincount(self._pages, known) / self._page_lengths
        closeness = (cosines - self._unrelated) / (1 - self._unrelated)
        return Likeness(closeness, centred, pages.astype(np.float32))

    def _products(self, vector: Scores) -> Scores:
        products = np.full(len(self._pages), np.nan, np.float32)
        for start, matrix in self._matrices:
            product = np.matmul if matrix.size >= _THREADED_VALUES else np.vecdot
            products[start : start + len(matrix)] = product(matrix, vector)
        return products

    def _measure_pages(self) -> Scores:
        """The length of the sum of each page's centred vectors."""
        lengths = np.ones(self._pages.max() + 1, np.float32)
        for start, matrix in self._matrices:
            rows = np.flatnonzero(self._known[start : start + len(matrix)])
            rows = rows[np.argsort(self._pages[start + rows], kind="stable")]
            for page in np.split(rows, np.flatnonzero(np.diff(self._pages[start + rows])) + 1):
                if len(page) > 1:
                    weights = 1 / self._lengths[start + page]
                    total = weights @ matrix[page] - weights.sum() * self._mean
                    lengths[self._pages[start + page[0]]] = max(float(total @ total) ** 0.5, 1e-3)
        return lengths
