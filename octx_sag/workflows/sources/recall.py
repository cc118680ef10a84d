"""Find entities of different windows that share a name. A hit is a question for a review, never a link."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.links import (
    MAX_RECALL_HITS,
    OPEN_STATES,
    LinkState,
    link_obstacle,
    pair_key,
    recall_key,
    recall_keys,
)
from octx_sag.storage import library, sources
from octx_sag.storage import links as store
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.catalog import Catalog, CatalogEntry
from octx_sag.workflows.sources.pages import Page, read_page

_Ids = tuple[str, str]


class Pair(Model):
    """Two entities that might be one object.

    Attributes:
        obstacle: What must be mended before they can be reviewed.
        reviews: The state of each review of this exact pair, by its ID. One whose link was undone is left out.
    """

    left: CatalogEntry
    right: CatalogEntry
    shared_names: list[str]
    obstacle: str | None
    reviews: dict[str, LinkState]


def recall(home: Home, entity: str, *, name: str | None = None) -> Page[Pair]:
    """The entities of other windows that share a label or mention with this one, or that have `name` as one.

    Pairs that are linked already, or were rejected, are left out. A library object is offered once, by one member.

    Raises:
        Refused: There are more than `MAX_RECALL_HITS`. A list cut short would hide the right one.
    """
    with home.read() as db:
        catalog = Catalog(home, db)
        left = catalog.entry(entity)
        keys = {recall_key(name)} if name else recall_keys(left.entity)
        hits = list(islice(store.recall(db, left.entity.entity_id, keys), MAX_RECALL_HITS + 1))
        if len(hits) > MAX_RECALL_HITS:
            raise Refused(f"More than {MAX_RECALL_HITS} entities match. Recall by one more telling name.")
        questions = _Questions(db, catalog)
        return read_page(questions.distinct((left.entity.entity_id, hit) for hit in hits), questions.pair)


def list_pairs(home: Home, *, limit: int | None = 50, offset: int = 0) -> Page[Pair]:
    """The same over the whole catalog, for resolved entities at one level. Those of the newest entities come first.

    Two entities that might each join the same library object are not also paired with each other.
    """
    with home.read() as db:
        questions = _Questions(db, Catalog(home, db))
        pairs = (ids for ids in questions.distinct(store.recall_pairs(db)) if not questions.meet_in_an_object(ids))
        return read_page(pairs, questions.pair, limit, offset)


class _Questions:
    """Groups pairs of entities into questions, within one transaction.

    A question is "are these two the same?", with each member of a library object replaced by that object. So pairs
    that differ only in which member they name are one question, and a person is asked it once.
    """

    def __init__(self, db: sqlite3.Connection, catalog: Catalog) -> None:
        self._db, self._catalog = db, catalog
        self._objects = library.object_of_each_member(db)
        self._members_met = cache(self._find_members_met)
        self._rejected = {self._question(each.revisions) for each in self._current(["rejected"])}
        self._open = {self._question(each.revisions): each.revisions for each in self._current(OPEN_STATES)}

    def distinct(self, pairs: Iterable[_Ids]) -> Iterator[_Ids]:
        """The first pair of each question that no rejection has answered."""
        asked = set(self._rejected)
        for ids in pairs:
            if (question := self._question(ids)) not in asked:
                asked.add(question)
                yield ids

    def meet_in_an_object(self, ids: _Ids) -> bool:
        """Whether both are outside the library, and are each offered to the same object."""
        if not self._objects or any(each in self._objects for each in ids) or self._question(ids) in self._open:
            return False
        left, right = ({self._objects[member] for member in self._members_met(each)} for each in ids)
        return bool(left & right)

    def pair(self, ids: _Ids) -> Pair:
        """The pair to show for a question: with the member that is under review, else one that has no obstacle."""
        question = self._question(ids)
        if question in self._open:
            ids = self._in_order_of(ids, self._open[question])
        first = _pair(self._db, *map(self._catalog.entry, ids))
        loose = [each for each in ids if each not in self._objects]
        if not first.obstacle or len(loose) != 1:
            return first
        others = ((loose[0], member) for member in self._members_met(loose[0]))
        pairs = (
            _pair(self._db, *map(self._catalog.entry, self._in_order_of(ids, other)))
            for other in others
            if self._question(other) == question
        )
        return next((pair for pair in pairs if not pair.obstacle), first)

    def _question(self, ids: Iterable[str]) -> frozenset[str]:
        return frozenset(self._objects.get(each, each) for each in ids)

    def _in_order_of(self, ids: _Ids, others: Iterable[str]) -> _Ids:
        one, other = others
        return (one, other) if self._question([one]) == self._question(ids[:1]) else (other, one)

    def _current(self, states: Iterable[LinkState]) -> Iterator[store.ReviewedPair]:
        """The reviews whose entities have not been corrected since."""
        for reviewed in store.reviewed_pairs(self._db, states):
            if all(sources.entity_revision(self._db, each) == number for each, number in reviewed.revisions.items()):
                yield reviewed

    def _find_members_met(self, entity_id: str) -> list[str]:
        members = store.members_met(self._db, entity_id)
        return [member for member in members if self._question((entity_id, member)) not in self._rejected]


def _pair(db: sqlite3.Connection, left: CatalogEntry, right: CatalogEntry) -> Pair:
    reviews = store.reviews_of_pair(db, pair_key(left.entity, right.entity))
    unavailable = next((side.source.detail for side in (left, right) if side.source.status != "available"), None)
    return Pair(
        left=left,
        right=right,
        shared_names=sorted(recall_keys(left.entity) & recall_keys(right.entity)),
        obstacle=unavailable or link_obstacle(left.entity, left.owner, right.entity, right.owner),
        reviews={review_id: state for review_id, state in reviews.items() if state != "applied"},
    )
