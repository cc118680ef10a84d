"""Pin the two sides of a link review, and check later that the pins still hold."""

import sqlite3
from collections.abc import Sequence

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.sources.entities import pick_mentions
from octx_sag.knowledge.sources.links import Contradiction, LinkReview, Side, link_obstacle, pair_key
from octx_sag.storage import library, links
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.catalog import Catalog
from octx_sag.workflows.sources.origins import require_source


def pin_sides(home: Home, db: sqlite3.Connection, left: str, right: str, mentions: Sequence[str]) -> list[Side]:
    """Both entities as they are now. A side with none of its own among `mentions` keeps all of its mentions.

    Raises:
        Refused: The library could not take the pair, or a source is unavailable.
    """
    catalog = Catalog(home, db)
    located = [catalog.locate(left), catalog.locate(right)]
    if located[0][0].window_id == located[1][0].window_id:
        raise Refused("Both entities are from one window. Merge them with a correction instead.")
    chosen = pick_mentions([mention for _, entity in located for mention in entity.mentions], mentions)
    sides = []
    for analysis, entity in located:
        window = catalog.window(analysis.window_id)
        require_source(home, window)
        own = [mention for mention in entity.mentions if mention in chosen] or entity.mentions
        refs = {mention.span.ref for mention in own}
        side = Side(
            window_id=window.window_id,
            source_name=window.origin.label,
            source_version=window.source_version,
            analysis_id=analysis.analysis_id,
            entity=entity.model_copy(update={"mentions": own}),
            owner=library.owner_of(db, entity.entity_id),
            limitations=window.limitations,
            excerpts=[excerpt for excerpt in window.excerpts if excerpt.ref in refs],
        )
        sides.append(side)
    if obstacle := link_obstacle(sides[0].entity, sides[0].owner, sides[1].entity, sides[1].owner):
        raise Refused(obstacle)
    return sides


def require_pins(home: Home, db: sqlite3.Connection, review: LinkReview) -> None:
    """Check that the sources, the entities and their owners are as the review pinned them.

    Raises:
        Refused: One of them changed.
    """
    catalog = Catalog(home, db)
    for side in (review.left, review.right):
        require_source(home, catalog.window(side.window_id))
        entity = catalog.analysis(side.analysis_id).find(side.entity.entity_id)
        if not entity or entity.revision != side.entity.revision:
            raise Conflict(f"{side.name} was corrected after the review was prepared. It needs a new review.")
        if library.owner_of(db, entity.entity_id) != side.owner:
            raise Conflict(f"The library changed for {side.name} after the review was prepared. It needs a new review.")


def are_linked(db: sqlite3.Connection, left: Side, right: Side) -> bool:
    """Whether the two belong to one library object now."""
    one, other = (library.owner_of(db, side.entity.entity_id) for side in (left, right))
    return one is not None and other is not None and one.object_id == other.object_id


def present_pair(home: Home, db: sqlite3.Connection, review: LinkReview) -> str:
    """Names a review's pair as it stands now, after any correction."""
    catalog = Catalog(home, db)
    left, right = (
        catalog.analysis(side.analysis_id).find(side.entity.entity_id) or side.entity
        for side in (review.left, review.right)
    )
    return pair_key(left, right)


def contradictions(db: sqlite3.Connection, left: Side, right: Side) -> list[Contradiction]:
    """The rejected pairs that linking these two would put in one library object, with the members of either side."""
    objects = library.object_of_each_member(db)
    own = {left.entity.entity_id, right.entity.entity_id}
    joined = {objects.get(entity_id, entity_id) for entity_id in own}
    # A pair that was accepted after it was rejected no longer stands rejected.
    latest = {frozenset(each.revisions): each for each in links.reviewed_pairs(db, ("rejected", "applied"))}
    found = []
    for pair, last in latest.items():
        if last.state == "rejected" and pair != own and {objects.get(each, each) for each in pair} == joined:
            review = links.load_review(db, last.review_id)
            reason = review.journal[-1].note
            found.append(
                Contradiction(review_id=last.review_id, left=review.left.name, right=review.right.name, reason=reason)
            )
    return found
