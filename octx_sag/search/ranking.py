"""The scores, as arithmetic on one array element for each chunk. No I/O.

A chunk's direct score blends keywords and vectors. The best few chunks are seeds. A chunk that shares an entity
with a seed is then scored by how rare the entity is, and by how well it matches what the seed left unanswered.
It never passes that seed, so the first result is always the best direct match.

The weights were chosen on the even-numbered questions of the retrieval benchmark.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Positions = NDArray[np.int64]

SEEDS = 3
COMMON = 100  # an entity in more chunks than this leads nowhere in particular
_VECTOR_SHARE = 0.5
_HEADING_BONUS = 0.7  # for a heading that the query spells out, against the keyword score of those words
_MENTION = 0.9  # a chunk that mentions an entity, against one that is about it
_ALREADY_ASKED = 0.6  # an entity that the query names, against one that the seed adds
_LINK_ALONE, _LINK_WITH_MATCH = 0.8, 1.6
_LEAST_NEED = 0.5  # the hop's strength from a seed that has every word of the query
_AGREEMENT = 0.5  # how much a chunk gains from being found both ways
_NAMES_SHOWN = 5


class Term(NamedTuple):
    """A word of the query: the chunks that hold it, in order, and their BM25 scores for it."""

    positions: Positions
    scores: Scores
    idf: float


class Link(NamedTuple):
    """One of a seed's entities, and the other chunks that mention it or are about it."""

    name: str
    mentioning: Positions
    about: Positions
    in_query: bool


class Route(NamedTuple):
    """How a chunk was reached: from which seed, and through which entities, the most telling first."""

    seed: int
    names: list[str]


def idf(found: int, total: int) -> float:
    """BM25's inverse document frequency, in the form that stays positive."""
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


class Ranking:
    """One query's scores.

    Args:
        similarities: Each chunk's cosine to the query, or NaN where there is none.
        trust: How far the embedder can read the query, from 0 to 1.
        named: Chunks whose heading the query spells out, with the IDF of its words.
    """

    def __init__(
        self, terms: Sequence[Term], similarities: Scores, trust: float, named: Iterable[tuple[Positions, float]]
    ) -> None:
        self._terms, self._size = terms, len(similarities)
        self._share = np.where(np.isnan(similarities), 0, np.float32(_VECTOR_SHARE * trust))
        self.keywords = self._sum(terms)
        self.vectors = _above_average(similarities)
        bonus = np.zeros(self._size, np.float32)
        for positions, weight in named:
            bonus[positions] = np.maximum(bonus[positions], _HEADING_BONUS * weight / math.sqrt(len(positions)))
        best = self.keywords.max() or 1
        self.direct = _scaled((1 - self._share) * self.keywords / best + self._share * self.vectors + bonus / best)
        self.scores = self.direct.copy()
        self._hops: dict[int, tuple[int, Sequence[Link]]] = {}

    def expand(self, seed: int, links: Sequence[Link]) -> None:
        """Raise the chunks that the seed's entities lead to."""
        strengths: dict[int, float] = {}
        for link in links:
            for positions, strength in self._strengths(link):
                for position in positions.tolist():
                    strengths[position] = max(strengths.get(position, 0), strength)
        if not strengths:
            return
        reached = np.array(list(strengths))
        unmet = [term for term in self._terms if not _holds(term.positions, seed)]
        unmet_share = sum(term.idf for term in unmet) / (sum(term.idf for term in self._terms) or 1)
        share = self._share[reached]
        match = (1 - share) * _scaled(self._sum(unmet))[reached] + share * self.vectors[reached]
        pull = np.array(list(strengths.values())) * (_LINK_ALONE + _LINK_WITH_MATCH * match)
        ceiling, direct = self.direct[seed], self.direct[reached]
        hop = ceiling * np.tanh(min(1, _LEAST_NEED + 2 * unmet_share) * pull)
        higher, lower = np.maximum(hop, direct), np.minimum(hop, direct)
        scores = higher + _AGREEMENT * (ceiling - higher) * lower
        raised = (direct < ceiling) & (scores > self.scores[reached])
        self.scores[reached[raised]] = scores[raised]
        self._hops |= dict.fromkeys(reached[raised].tolist(), (seed, links))

    def route(self, position: int) -> Route | None:
        """The hop that gave the chunk its score, if one did."""
        if position not in self._hops:
            return None
        seed, links = self._hops[position]
        ways = [
            (strength, link.name)
            for link in links
            for positions, strength in self._strengths(link)
            if position in positions
        ]
        return Route(seed, list(dict.fromkeys(name for _, name in sorted(ways, reverse=True)))[:_NAMES_SHOWN])

    def _strengths(self, link: Link) -> Iterable[tuple[Positions, float]]:
        # The seed is itself among the chunks that mention the entity.
        for positions, others, weight in (
            (link.about, len(link.about), 1),
            (link.mentioning, len(link.mentioning) - 1, _MENTION),
        ):
            if 0 < others < COMMON:
                rarity = math.sqrt(1 - math.log(others) / math.log(min(COMMON, self._size + 1)))
                yield positions, rarity * weight * (_ALREADY_ASKED if link.in_query else 1)

    def _sum(self, terms: Sequence[Term]) -> Scores:
        total = np.zeros(self._size, np.float32)
        for term in terms:
            total[term.positions] += term.scores
        return total


def best(scores: Scores, count: int) -> list[int]:
    """The positions of the highest positive scores, best first."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else 0
    positions = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return positions[np.argsort(-scores[positions], kind="stable")[:count]].tolist()  # type: ignore[no-any-return]


def _above_average(similarities: Scores) -> Scores:
    # Models differ in the cosine that they give unrelated texts. A handful of chunks says little about that level.
    known = similarities[~np.isnan(similarities)]
    return _scaled(np.fmax(similarities - known.sum() / (len(known) + 4), np.float32(0)))


def _scaled(scores: NDArray[np.floating]) -> Scores:
    return (scores / (scores.max() or 1)).astype(np.float32, copy=False)


def _holds(positions: Positions, position: int) -> bool:
    index = np.searchsorted(positions, position)
    return bool(index < len(positions) and positions[index] == position)
