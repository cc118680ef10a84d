"""Find entities of different windows that share a name. A hit is a question for a review, never a link."""

import sqlite3
from itertools import islice

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.links import (
    MAX_RECALL_HITS,
    LinkState,
    link_obstacle,
    pair_key,
    recall_key,
    recall_keys,
)
from octx_sag.storage import links as store
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.catalog import Catalog, CatalogEntry
from octx_sag.workflows.sources.pages import Page, read_page


class Pair(Model):
    """Two entities that might be one object.

    Attributes:
        obstacle: What must be mended before they can be reviewed.
        reviews: The state of each review of this exact pair, by its ID.
    """

    left: CatalogEntry
    right: CatalogEntry
    shared_names: list[str]
    obstacle: str | None
    reviews: dict[str, LinkState]


def recall(home: Home, entity: str, *, name: str | None = None) -> Page[Pair]:
    """The entities of other windows that share a label or mention with this one, or that have `name` as one.

    Pairs that are linked already, or were rejected, are left out.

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
        return read_page(hits, lambda hit: _pair(db, left, catalog.entry(hit)))


def list_pairs(home: Home, *, limit: int | None = 50, offset: int = 0) -> Page[Pair]:
    """The same over the whole catalog, for resolved entities at one level. Those of the newest entities come first."""
    with home.read() as db:
        catalog = Catalog(home, db)
        return read_page(store.recall_pairs(db), lambda ids: _pair(db, *map(catalog.entry, ids)), limit, offset)


def _pair(db: sqlite3.Connection, left: CatalogEntry, right: CatalogEntry) -> Pair:
    unavailable = next((side.source.detail for side in (left, right) if side.source.status != "available"), None)
    return Pair(
        left=left,
        right=right,
        shared_names=sorted(recall_keys(left.entity) & recall_keys(right.entity)),
        obstacle=unavailable or link_obstacle(left.entity, left.owner, right.entity, right.owner),
        reviews=store.reviews_of_pair(db, pair_key(left.entity, right.entity)),
    )
