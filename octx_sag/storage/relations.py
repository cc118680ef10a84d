"""Relations between knowledge items in the store. A removed one is marked, not deleted."""

import sqlite3

from octx_sag.knowledge.items import Relation

_SELECT = """
    SELECT source_id, source.title AS source_title, type, target_id, target.title AS target_title, weight
    FROM knowledge_relations
    JOIN knowledge_items AS source ON source.knowledge_id = source_id
    JOIN knowledge_items AS target ON target.knowledge_id = target_id
    WHERE removed_at IS NULL AND (source_id = ?1 OR target_id = ?1) ORDER BY knowledge_relations.rowid
"""
_SAME = "source_id = ? AND type = ? AND target_id = ? AND removed_at IS NULL"


def relations_of(db: sqlite3.Connection, knowledge_id: str) -> list[Relation]:
    """The relations that start or end at an item."""
    return [Relation(**row) for row in db.execute(_SELECT, (knowledge_id,))]


def add_relation(
    db: sqlite3.Connection, edge: tuple[str, str, str], weight: float | None, evidence: str, actor: str, at: str
) -> None:
    """Store `(source, type, target)` unless it is there already."""
    if not db.execute(f"SELECT 1 FROM knowledge_relations WHERE {_SAME}", edge).fetchone():
        row = (*edge, weight, evidence, actor, at)
        db.execute("INSERT INTO knowledge_relations VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", row)


def remove_relation(db: sqlite3.Connection, edge: tuple[str, str, str], at: str) -> bool:
    """Mark `(source, type, target)` as removed, and say whether it was there."""
    return db.execute(f"UPDATE knowledge_relations SET removed_at = ? WHERE {_SAME}", (at, *edge)).rowcount > 0
