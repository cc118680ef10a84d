"""The library and the relations as they were at an earlier time."""

import sqlite3

from octx_sag.knowledge.carriers import PinnedRelation
from octx_sag.knowledge.sources.library import LibraryObject
from octx_sag.storage.records import decode


def relations_from(db: sqlite3.Connection, knowledge_id: str, at: str) -> list[PinnedRelation]:
    """The relations that started at an item."""
    query = """
        SELECT source_id, type, target_id, weight FROM knowledge_relations
        WHERE source_id = ?1 AND created_at <= ?2 AND (removed_at IS NULL OR removed_at > ?2) ORDER BY rowid
    """
    return [PinnedRelation(**row) for row in db.execute(query, (knowledge_id, at))]


def owner_at(db: sqlite3.Connection, entity_id: str, entity_revision: int, at: str) -> LibraryObject | None:
    """The object that had this revision of an entity as a member."""
    # With max(), SQLite takes the other columns from the row that has the maximum.
    query = """
        SELECT body, max(revision) FROM library_revisions WHERE json_extract(body, '$.created_at') <= ?2
        AND object_id IN (SELECT object_id FROM library_revisions WHERE instr(body, ?1)) GROUP BY object_id
    """
    for row in db.execute(query, (entity_id, at)):
        held = decode(LibraryObject, row, "A revision of a library object")
        if any((each.entity_id, each.entity_revision) == (entity_id, entity_revision) for each in held.members):
            return held
    return None
