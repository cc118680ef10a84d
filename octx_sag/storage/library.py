"""Library objects in the store. Revisions are only ever added."""

import sqlite3
from collections.abc import Iterator

from octx_sag.errors import NotFound
from octx_sag.knowledge.sources.library import LibraryObject, Owner
from octx_sag.knowledge.sources.links import recall_key
from octx_sag.storage.ids import resolve_id, short_id
from octx_sag.storage.records import decode


def object_ids(db: sqlite3.Connection, name: str) -> Iterator[str]:
    """The objects that have `name` in the recall key of their label, newest first."""
    query = "SELECT object_id FROM library_objects WHERE instr(name, ?) ORDER BY rowid DESC"
    return (row[0] for row in db.execute(query, (name,)))


def load_object(db: sqlite3.Connection, given: str, revision: int | None = None) -> LibraryObject:
    """One revision of the object with this full or short ID: the head, unless `revision` is given."""
    found = resolve_id(db, "library_objects", "object_id", given, "library object")
    head = db.execute("SELECT revision FROM library_objects WHERE object_id = ?", (found,)).fetchone()[0]
    number = head if revision is None else revision
    if not 1 <= number <= head:
        raise NotFound(f"The library object {short_id(found)} has no revision {number}.")
    query = "SELECT body FROM library_revisions WHERE object_id = ? AND revision = ?"
    row = db.execute(query, (found, number)).fetchone()
    return decode(LibraryObject, row, f"Revision {number} of the library object {short_id(found)}")


def owner_of(db: sqlite3.Connection, entity_id: str) -> Owner | None:
    """The object that has this entity as a member now."""
    row = db.execute(
        "SELECT object_id, revision, label, entity_revision FROM library_members "
        "JOIN library_objects USING (object_id) WHERE entity_id = ?",
        (entity_id,),
    ).fetchone()
    return Owner(**row) if row else None


def object_of_each_member(db: sqlite3.Connection) -> dict[str, str]:
    """The ID of each member's object, by the entity's ID."""
    return dict(db.execute("SELECT entity_id, object_id FROM library_members"))


def add_revision(db: sqlite3.Connection, head: LibraryObject) -> None:
    """Store a new head revision, and index its members."""
    db.execute(
        "INSERT INTO library_objects VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT (object_id) DO UPDATE SET revision = ?2, label = ?3, name = ?4",
        (head.object_id, head.revision, head.label, recall_key(head.label)),
    )
    values = (head.object_id, head.revision, head.review_id, head.model_dump_json())
    db.execute("INSERT INTO library_revisions VALUES (?, ?, ?, ?)", values)
    db.execute("DELETE FROM library_members WHERE object_id = ?", (head.object_id,))
    members = ((member.entity_id, head.object_id, member.entity_revision) for member in head.members)
    db.executemany("INSERT INTO library_members VALUES (?, ?, ?)", members)
