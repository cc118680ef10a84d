"""Link reviews in the store, and the queries of recall."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from octx_sag.knowledge.sources.links import LinkReview, LinkState, pair_key
from octx_sag.storage.ids import resolve_id, short_id
from octx_sag.storage.records import decode

# For the entities `a` and `b`. The pair is spelled as `pair_key` spells it.
_STILL_A_QUESTION = """
    a.analysis_id != b.analysis_id
    AND NOT EXISTS (
        SELECT 1 FROM link_reviews INDEXED BY link_reviews_pair WHERE state = 'rejected' AND pair =
        min(a.entity_id || '@' || a.revision, b.entity_id || '@' || b.revision) || ' ' ||
        max(a.entity_id || '@' || a.revision, b.entity_id || '@' || b.revision)
    )
    AND NOT EXISTS (
        SELECT 1 FROM library_members AS x CROSS JOIN library_members AS y
        WHERE x.entity_id = a.entity_id AND y.entity_id = b.entity_id AND x.object_id = y.object_id
    )
"""


class ReviewedPair(NamedTuple):
    """What a review is about, without loading it. `revisions` has the revision of each entity, by its ID."""

    review_id: str
    state: LinkState
    revisions: dict[str, int]


def recall(db: sqlite3.Connection, entity_id: str, keys: Iterable[str]) -> Iterator[str]:
    """The entities of other windows that have one of `keys`, unless already linked to this one or rejected."""
    query = f"""
        SELECT DISTINCT b.entity_id FROM window_entities AS a
        CROSS JOIN window_entity_names AS names CROSS JOIN window_entities AS b
        WHERE a.entity_id = ? AND names.name IN (SELECT value FROM json_each(?)) AND b.entity_id = names.entity_id
        AND {_STILL_A_QUESTION}
    """
    return (row[0] for row in db.execute(query, (entity_id, json.dumps(list(keys)))))


def recall_pairs(db: sqlite3.Connection) -> Iterator[tuple[str, str]]:
    """Each such pair of resolved entities at one level, older one first; the newest entities' pairs come first."""
    query = f"""
        SELECT DISTINCT a.entity_id, b.entity_id FROM window_entities AS b
        CROSS JOIN window_entity_names AS of_b CROSS JOIN window_entity_names AS of_a CROSS JOIN window_entities AS a
        WHERE of_b.entity_id = b.entity_id AND of_a.name = of_b.name AND of_a.entity_id < b.entity_id
        AND a.entity_id = of_a.entity_id AND a.level = b.level AND a.status = 'proposed' AND b.status = 'proposed'
        AND {_STILL_A_QUESTION} ORDER BY b.rowid DESC
    """
    return ((row[0], row[1]) for row in db.execute(query))


def members_met(db: sqlite3.Connection, entity_id: str) -> list[str]:
    """The members of library objects, at this entity's level and from other windows, that share a name with it."""
    query = """
        SELECT DISTINCT b.entity_id FROM window_entities AS a
        CROSS JOIN window_entity_names AS of_a CROSS JOIN window_entity_names AS of_b
        CROSS JOIN library_members AS member CROSS JOIN window_entities AS b
        WHERE a.entity_id = ? AND of_a.entity_id = a.entity_id AND of_b.name = of_a.name
        AND member.entity_id = of_b.entity_id AND b.entity_id = member.entity_id
        AND b.level = a.level AND b.status = 'proposed' AND b.analysis_id != a.analysis_id
    """
    return [row[0] for row in db.execute(query, (entity_id,))]


def reviewed_pairs(db: sqlite3.Connection, states: Iterable[LinkState]) -> Iterator[ReviewedPair]:
    """The pair of each review in one of `states`, oldest first."""
    query = (
        "SELECT review_id, state, pair FROM link_reviews WHERE state IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    )
    for review_id, state, pair in db.execute(query, (json.dumps(list(states)),)).fetchall():
        revisions = {entity: int(number) for entity, _, number in (each.partition("@") for each in pair.split())}
        yield ReviewedPair(review_id, state, revisions)


def runner_of(db: sqlite3.Connection, review_id: str) -> str | None:
    """The name of the runner whose call for this review may still be in flight."""
    runner: str | None = db.execute("SELECT runner FROM link_reviews WHERE review_id = ?", (review_id,)).fetchone()[0]
    return runner


def review_ids(db: sqlite3.Connection, state: LinkState | None) -> Iterator[str]:
    """The reviews in a state, or all of them, newest first."""
    query = "SELECT review_id FROM link_reviews WHERE state = coalesce(?, state) ORDER BY rowid DESC"
    return (row[0] for row in db.execute(query, (state,)))


def reviews_of_pair(db: sqlite3.Connection, pair: str) -> dict[str, LinkState]:
    """The state of each review of a pair, oldest first."""
    return dict(db.execute("SELECT review_id, state FROM link_reviews WHERE pair = ? ORDER BY rowid", (pair,)))


def load_review(db: sqlite3.Connection, given: str) -> LinkReview:
    """The review with this full or short ID."""
    found = resolve_id(db, "link_reviews", "review_id", given, "link review")
    row = db.execute("SELECT body FROM link_reviews WHERE review_id = ?", (found,)).fetchone()
    return decode(LinkReview, row, f"The link review {short_id(found)}")


def put_review(db: sqlite3.Connection, review: LinkReview, runner: str | None = None) -> None:
    """Store a review, with its `runner` while its call is in flight."""
    pair = review.rejected_pair or pair_key(review.left.entity, review.right.entity)
    body = review.model_dump_json(exclude={"unlinked", "contradicts"})
    db.execute(
        "INSERT INTO link_reviews VALUES (?1, ?2, ?3, ?4, ?5) "
        "ON CONFLICT (review_id) DO UPDATE SET pair = ?2, state = ?3, runner = ?4, body = ?5",
        (review.review_id, pair, review.state, runner, body),
    )
