"""One hop from the best chunks, through their entities, to other pages. No I/O.

A chunk that is reached gains by how rare the entity is, and by how well it matches what the seed's page left
unanswered. It never passes that seed, so the first result is always the best direct match.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from octx_sag.search.postings import Positions, Scores, Term, holds
from octx_sag.search.ranking import Signals, scaled, summed

SEEDS = 3
_COMMON = 100  # an entity in this many chunks leads nowhere in particular
_ALREADY_ASKED = 0.6  # an entity that the query names, against one that the seed adds
_MENTION = 0.8  # a chunk that mentions an entity, against one that is about it
_LINK_ALONE, _LINK_WITH_MATCH = 0.85, 1.5
_LEAST_NEED, _NEED_OF_UNMET = 0.5, 2.5  # the hop's strength from a page that has every word, and its growth
_AGREEMENT = 0.5  # how much a chunk gains from being found both ways
_NAMES_SHOWN = 5


class Link(NamedTuple):
    """One of a seed's entities, and the chunks that mention it or are about it."""

    name: str
    mentioning: Positions
    about: Positions
    in_query: bool


class Route(NamedTuple):
    """How a chunk was reached: from which seed, and through which entities, the most telling first."""

    seed: int
    names: list[str]


class _Way(NamedTuple):
    name: str
    positions: Positions
    strength: float


class Hop(NamedTuple):
    """The scores after the hop, the seed that raised each chunk if one did, and the ways out of each seed."""

    scores: Scores
    raised_by: dict[int, int]
    ways: dict[int, list[_Way]]

    def route(self, position: int) -> Route | None:
        """The hop that gave a chunk its score, if one did."""
        if position not in self.raised_by:
            return None
        seed = self.raised_by[position]
        names = (way.name for way in reversed(self.ways[seed]) if position in way.positions.tolist())
        return Route(seed, list(dict.fromkeys(names))[:_NAMES_SHOWN])


def hop(signals: Signals, pages: Positions, words: Sequence[Term], seeds: dict[int, list[Link]]) -> Hop:
    """Raise the direct scores where the seeds' links lead."""
    scores = signals.direct.copy()
    raised_by: dict[int, int] = {}
    ways = {seed: _ways(pages, seed, links) for seed, links in seeds.items()}
    for seed in filter(ways.get, seeds):
        strengths = np.zeros(len(pages), np.float32)
        for way in ways[seed]:
            strengths[way.positions] = way.strength
        reached = (strengths > 0).nonzero()[0]
        unmet = [term for term in words if not holds(term.pages, pages[seed])]
        gained = _gained(signals, unmet, words, seed, reached, strengths[reached])
        raised = (signals.direct[reached] < signals.direct[seed]) & (gained > scores[reached])
        scores[reached[raised]] = gained[raised]
        raised_by |= dict.fromkeys(reached[raised].tolist(), seed)
    return Hop(scores, raised_by, ways)


def _ways(pages: Positions, seed: int, links: Sequence[Link]) -> list[_Way]:
    """Where the links lead on other pages, the weakest way first."""
    ways = []
    for link in links:
        for positions, weight in ((link.mentioning, _MENTION), (link.about, 1)):
            others = positions[pages[positions] != pages[seed]] if len(positions) else positions
            if 0 < len(others) < _COMMON:
                rarity = math.sqrt(1 - math.log(len(others)) / math.log(_COMMON))
                ways.append(_Way(link.name, others, rarity * weight * (_ALREADY_ASKED if link.in_query else 1)))
    return sorted(ways, key=lambda way: way.strength)


def _gained(
    signals: Signals, unmet: Sequence[Term], words: Sequence[Term], seed: int, reached: Positions, strengths: Scores
) -> Scores:
    unmet_share = sum(term.idf for term in unmet) / (sum(term.idf for term in words) or 1)
    need = min(1, _LEAST_NEED + _NEED_OF_UNMET * unmet_share)
    share = signals.meaning_share[reached]
    match = (1 - share) * scaled(summed(unmet, len(signals.direct)))[reached] + share * signals.meaning[reached]
    ceiling, direct = signals.direct[seed], signals.direct[reached]
    through = ceiling * np.tanh(need * strengths * (_LINK_ALONE + _LINK_WITH_MATCH * match))
    higher, lower = np.maximum(through, direct), np.minimum(through, direct)
    return np.asarray(higher + _AGREEMENT * (ceiling - higher) * lower, np.float32)
