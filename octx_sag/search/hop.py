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


def hop(
    signals: Signals, pages: Positions, words: Sequence[Term], seeds: dict[int, list[Link]]
) -> tuple[Scores, dict[int, Route]]:
    """The direct scores, raised where the seeds' links lead; and the route to each chunk that was raised."""
    scores = signals.direct.copy()
    routes: dict[int, Route] = {}
    for seed, links in seeds.items():
        ways = _ways(pages, seed, links)
        if not ways:
            continue
        reached = np.array(list(ways))
        strengths = np.array([max(names.values()) for names in ways.values()])
        gained = _gained(
            signals, [term for term in words if not holds(term.pages, pages[seed])], words, seed, reached, strengths
        )
        raised = (signals.direct[reached] < signals.direct[seed]) & (gained > scores[reached])
        scores[reached[raised]] = gained[raised]
        for position in reached[raised].tolist():
            names = ways[position]
            routes[position] = Route(seed, sorted(names, key=names.__getitem__, reverse=True)[:_NAMES_SHOWN])
    return scores, routes


def _ways(pages: Positions, seed: int, links: Sequence[Link]) -> dict[int, dict[str, float]]:
    """For each chunk of another page, the entities that lead there, with their strengths."""
    ways: dict[int, dict[str, float]] = {}
    for link in links:
        # Being about an entity comes last, as it is the stronger way.
        for positions, weight in ((link.mentioning, _MENTION), (link.about, 1)):
            others = positions[pages[positions] != pages[seed]] if len(positions) else positions
            if 0 < len(others) < _COMMON:
                rarity = math.sqrt(1 - math.log(len(others)) / math.log(_COMMON))
                strength = rarity * weight * (_ALREADY_ASKED if link.in_query else 1)
                for position in others.tolist():
                    ways.setdefault(position, {})[link.name] = strength
    return ways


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
