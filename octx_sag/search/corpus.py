"""The chunks of the Installations that one query searches, as one run of positions, in one snapshot."""

import bisect
import sqlite3
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from octx_sag.indexing.keys import key_of, name_key, names_of
from octx_sag.indexing.words import phrases_of, unspaced_runs
from octx_sag.search.ranking import Link, Positions, Scores, Term, idf
from octx_sag.search.views import View, numbers
from octx_sag.storage import index, keywords
from octx_sag.storage.installations import Installation

# Scoring a match costs ten times what finding it does, and says little for a common word. So in a large index a word
# counts only as present if it is in a third of the chunks, or if rarer words have used up the budget.
_FEW_MATCHES, _SCORED_MATCHES = 1000, 20_000
# Below this many values, waking BLAS's threads for a product costs more than they save.
_THREADED_VALUES = 8_000_000
_NONE: Positions = np.zeros(0, np.int64)


class Corpus:
    """The Installations must come in the order of their keys, which keeps the chunks' keys in order too."""

    def __init__(self, db: sqlite3.Connection, installed: Sequence[Installation], views: Sequence[View]) -> None:
        self._db, self._installed, self._views = db, installed, views
        self._chunks = np.concatenate([view.links.chunks for view in views])
        self._starts = np.cumsum([0, *(len(view.links.chunks) for view in views)]).tolist()

    def terms(self, phrases: Sequence[str]) -> dict[str, Term]:
        """The phrases that some chunk holds, with their scores."""
        found = {phrase: numbers(keywords.chunks_with(self._db, phrase)) for phrase in phrases}
        terms: dict[str, Term] = {}
        spent = 0
        for phrase, keys in sorted(found.items(), key=lambda item: len(item[1])):
            positions = np.minimum(np.searchsorted(self._chunks, keys), len(self._chunks) - 1)
            searched = self._chunks[positions] == keys
            if not searched.any():
                continue
            spent += len(keys)
            factors = np.ones(len(keys), np.float32)
            is_common = len(keys) > _FEW_MATCHES and searched.sum() * 3 > len(self._chunks)
            if not terms or (spent <= _SCORED_MATCHES and not is_common):
                factors *= numbers(keywords.frequencies_of(self._db, phrase, len(keys))) / 1000
            rarity = idf(int(searched.sum()), len(self._chunks))
            terms[phrase] = Term(positions[searched], factors[searched] * rarity, rarity)
        return terms

    def similarities(self, query: Scores | None) -> Scores:
        """Each chunk's cosine to the query's vector, or NaN."""
        cosines = np.full(len(self._chunks), np.nan, np.float32)
        for start, view in zip(self._starts, self._views, strict=False):
            if query is not None and view.vectors is not None:
                product = np.matmul if view.vectors.size >= _THREADED_VALUES else np.vecdot
                cosines[start : start + len(view.vectors)] = product(view.vectors, query)
        return cosines

    def headed(self, names: Sequence[int]) -> Iterator[tuple[int, Positions]]:
        """Each name that is some chunks' title or heading, with those chunks."""
        for start, view in zip(self._starts, self._views, strict=False):
            for name, positions in view.links.headings.find(names).items():
                yield name, positions + start

    def links(self, seed: int, asked: Collection[int]) -> list[Link]:
        """Where the seed's entities lead, which is never out of its own Asset. `asked` are the query's names."""
        member = self._member(seed)
        start, links = self._starts[member], self._views[member].links
        chunk = self.chunk(seed)
        names = names_of(chunk)
        if self._installed[member].release.structure != "valid":
            # No capital marks a name in Chinese, so there the Asset's own headings serve as the dictionary.
            spans = ("".join(phrase) for run in unspaced_runs(chunk.text) for phrase in phrases_of(list(run)))
            names = {key_of(span): span for span in spans if len(span) > 1} | names
        mentioning, about = links.entities.find([*names]), links.subjects.find([*names])
        return [
            Link(names[key], positions + start, about.get(key, _NONE) + start, name_key(names[key]) in asked)
            for key, positions in mentioning.items()
        ]

    def chunk(self, position: int) -> index.ChunkRow:
        """The chunk at a position."""
        key = int(self._chunks[position])
        return index.read_chunks(self._db, [key])[key]

    def installation(self, position: int) -> Installation:
        """The Installation that holds the chunk at a position."""
        return self._installed[self._member(position)]

    def _member(self, position: int) -> int:
        return bisect.bisect_right(self._starts, position) - 1
