"""Correct the entities of a window. A correction changes no knowledge and no library object until it is applied.

`expected_version` is the head revision of the entity's analysis. A stale one raises `Conflict`.
"""

import sqlite3
from collections.abc import Sequence

from octx import new_id
from octx_sag.errors import Refused
from octx_sag.knowledge.sources.entities import Analysis, Correction, Entity, corrected, pick_mentions
from octx_sag.storage import sources as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.sources.catalog import Catalog, CatalogEntry
from octx_sag.workflows.writes import actor_or_user, check_version, replayable


@replayable("correct_entity")
def correct_entity(
    home: Home,
    entity: str,
    correction: Correction,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> CatalogEntry:
    """Add an analysis revision in which the entity is corrected."""
    with home.write() as db:
        head, found = _load_for_write(home, db, entity, expected_version)
        return _revise(home, db, head, found, correction, reason, actor)


@replayable("split_entity")
def split_entity(
    home: Home,
    entity: str,
    mentions: Sequence[str],
    label: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> CatalogEntry:
    """Hand some of an entity's mentions to a new entity at the same level, and return the new one."""
    with home.write() as db:
        head, found = _load_for_write(home, db, entity, expected_version)
        taken = [mention.mention_id for mention in pick_mentions(found.mentions, mentions)]
        if len(taken) == len(found.mentions):
            raise Refused(f"A split must leave {found.label!r} at least one mention.")
        blank = Entity(entity_id=new_id(), revision=0, label=found.label, level=found.level, mentions=[])
        return _revise(home, db, head, blank, Correction.parse({"label": label, "take": taken}), reason, actor)


@replayable("merge_entity")
def merge_entity(
    home: Home,
    entity: str,
    into: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> CatalogEntry:
    """Hand all of an entity's mentions to another of the same window, and return that one."""
    with home.write() as db:
        head, found = _load_for_write(home, db, entity, expected_version)
        target = head.entity(_sibling(db, head, into))
        correction = Correction(take=[mention.mention_id for mention in found.mentions])
        return _revise(home, db, head, target, correction, reason, actor)


def _load_for_write(home: Home, db: sqlite3.Connection, entity: str, expected_version: int) -> tuple[Analysis, Entity]:
    head, found = Catalog(home, db).locate(entity)
    check_version(f"The analysis of the entity {short_id(found.entity_id)}", expected_version, head.revision)
    return head, found


def _sibling(db: sqlite3.Connection, head: Analysis, given: str) -> str:
    entity_id, analysis_id = store.locate_entity(db, given)
    if analysis_id != head.analysis_id:
        raise Refused(f"The entity {short_id(entity_id)} is from another window. Only a link review joins windows.")
    return entity_id


def _revise(
    home: Home,
    db: sqlite3.Connection,
    head: Analysis,
    entity: Entity,
    correction: Correction,
    reason: str,
    actor: str | None,
) -> CatalogEntry:
    mentions = [mention for each in head.entities for mention in each.mentions]
    full_ids = {
        "take": [mention.mention_id for mention in pick_mentions(mentions, correction.take)],
        "component": correction.component and _sibling(db, head, correction.component),
        "candidates": correction.candidates and [_sibling(db, head, each) for each in correction.candidates],
        "members": correction.members and [_sibling(db, head, each) for each in correction.members],
    }
    revision = Analysis(
        analysis_id=head.analysis_id,
        window_id=head.window_id,
        revision=head.revision + 1,
        entities=corrected(head, entity, correction.model_copy(update=full_ids)),
        reason=reason,
        actor=actor_or_user(actor),
        created_at=now(),
    )
    store.add_analysis(db, revision)
    return Catalog(home, db).entry(entity.entity_id)
