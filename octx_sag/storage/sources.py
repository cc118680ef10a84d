"""Source windows, extractions and entity analyses in the store. Analysis revisions are only ever added."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from octx_sag.errors import NotFound, Unreadable
from octx_sag.knowledge.sources.entities import Analysis
from octx_sag.knowledge.sources.extractions import Extraction
from octx_sag.knowledge.sources.links import recall_keys
from octx_sag.knowledge.sources.windows import Origin, Window
from octx_sag.storage.ids import resolve_id, short_id
from octx_sag.storage.records import decode

# The key holds the row itself, so no entry can go stale.
_decode_shared: Callable[..., Analysis] = lru_cache(maxsize=8)(decode)


def window_ids(db: sqlite3.Connection) -> Iterator[str]:
    """Every window, newest first."""
    return (row[0] for row in db.execute("SELECT window_id FROM source_windows ORDER BY rowid DESC"))


def window_id(db: sqlite3.Connection, given: str) -> str:
    """The full ID for a full or short one."""
    return resolve_id(db, "source_windows", "window_id", given, "source window")


def load_window(db: sqlite3.Connection, given: str) -> Window:
    """The window with this full or short ID."""
    found = window_id(db, given)
    row = db.execute("SELECT body FROM source_windows WHERE window_id = ?", (found,)).fetchone()
    return decode(Window, row, f"The source window {short_id(found)}")


def windows_of_source(db: sqlite3.Connection, origin: Origin) -> list[Window]:
    """The windows that were made from any version of a source and are not deleted, oldest first."""
    query = (
        "SELECT window_id FROM source_windows "
        "WHERE CASE WHEN json_valid(body) THEN json_extract(body, '$.origin.path') END = ? ORDER BY rowid"
    )
    windows = []
    for row in db.execute(query, (origin.path,)).fetchall():
        with suppress(Unreadable):  # Lists report it.
            windows.append(load_window(db, row[0]))
    same = (origin.asset_id, origin.conversation)
    return [
        each for each in windows if (each.origin.asset_id, each.origin.conversation) == same and not each.deleted_at
    ]


def put_window(db: sqlite3.Connection, window: Window) -> None:
    """Store a window."""
    query = "INSERT INTO source_windows VALUES (?1, ?2) ON CONFLICT (window_id) DO UPDATE SET body = ?2"
    db.execute(query, (window.window_id, window.model_dump_json(exclude_none=True)))


def load_extraction(db: sqlite3.Connection, given: str) -> Extraction:
    """The extraction with this full or short ID."""
    found = resolve_id(db, "extractions", "extraction_id", given, "extraction")
    row = db.execute("SELECT body FROM extractions WHERE extraction_id = ?", (found,)).fetchone()
    return decode(Extraction, row, f"The extraction {short_id(found)}")


def extractions_of(db: sqlite3.Connection, window: str) -> list[Extraction]:
    """Every extraction of a window, oldest first."""
    rows = db.execute("SELECT extraction_id FROM extractions WHERE window_id = ? ORDER BY rowid", (window,))
    return [load_extraction(db, row[0]) for row in rows.fetchall()]


def put_extraction(db: sqlite3.Connection, extraction: Extraction, runner: str | None = None) -> None:
    """Store an extraction, with its `runner` while it is running."""
    db.execute(
        "INSERT INTO extractions VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT (extraction_id) DO UPDATE SET runner = ?3, body = ?4",
        (extraction.extraction_id, extraction.window_id, runner, extraction.model_dump_json()),
    )


def analysis_of_window(db: sqlite3.Connection, window: str) -> str | None:
    """The ID of the window's analysis, once it has one."""
    row = db.execute("SELECT analysis_id FROM analyses WHERE window_id = ?", (window,)).fetchone()
    return row[0] if row else None


def entity_ids(
    db: sqlite3.Connection, name: str, window: str | None, level: str | None, status: str | None
) -> Iterator[str]:
    """The current entities that pass each filter that is given, newest first. `name` is part of a recall key."""
    query = (
        "SELECT entity_id FROM window_entities "
        "WHERE revision IS NOT NULL AND level = coalesce(:level, level) AND status = coalesce(:status, status) "
    )
    if window:
        query += "AND analysis_id = (SELECT analysis_id FROM analyses WHERE window_id = :window) "
    if name:
        query += "AND entity_id IN (SELECT entity_id FROM window_entity_names WHERE instr(name, :name)) "
    values = {"name": name, "window": window, "level": level, "status": status}
    return (row[0] for row in db.execute(query + "ORDER BY rowid DESC", values))


def locate_entity(db: sqlite3.Connection, given: str) -> tuple[str, str]:
    """The full ID of an entity, even a merged one, and the ID of its analysis."""
    found = resolve_id(db, "window_entities", "entity_id", given, "entity")
    return found, db.execute("SELECT analysis_id FROM window_entities WHERE entity_id = ?", (found,)).fetchone()[0]


def entity_revision(db: sqlite3.Connection, entity_id: str) -> int | None:
    """The revision at which an entity is now. None if it was merged away."""
    row = db.execute("SELECT revision FROM window_entities WHERE entity_id = ?", (entity_id,)).fetchone()
    return row[0] if row else None


def corrected_analyses(db: sqlite3.Connection) -> list[str]:
    """The analyses that have more than one revision."""
    return [row[0] for row in db.execute("SELECT analysis_id FROM analyses WHERE revision > 1 ORDER BY rowid")]


def load_analysis(
    db: sqlite3.Connection, analysis_id: str, revision: int | None = None, *, shared: bool = False
) -> Analysis:
    """One revision of an analysis: the head, unless `revision` is given.

    A `shared` one may come from a cache, for callers that ask once for each item. No part of it may be handed on.
    """
    head = db.execute("SELECT revision FROM analyses WHERE analysis_id = ?", (analysis_id,)).fetchone()
    if not head:
        raise NotFound(f"No entity analysis has the ID {analysis_id!r}.")
    number = head[0] if revision is None else revision
    if not 1 <= number <= head[0]:
        raise NotFound(f"The entity analysis {short_id(analysis_id)} has no revision {number}.")
    query = "SELECT body FROM analysis_revisions WHERE analysis_id = ? AND revision = ?"
    row = db.execute(query, (analysis_id, number)).fetchone()
    return (_decode_shared if shared else decode)(
        Analysis, row, f"Revision {number} of the entity analysis {short_id(analysis_id)}"
    )


def add_analysis(db: sqlite3.Connection, analysis: Analysis) -> None:
    """Store a new head revision, and index its entities."""
    key = analysis.analysis_id
    query = "INSERT INTO analyses VALUES (?1, ?2, ?3) ON CONFLICT (analysis_id) DO UPDATE SET revision = ?3"
    db.execute(query, (key, analysis.window_id, analysis.revision))
    db.execute("INSERT INTO analysis_revisions VALUES (?, ?, ?)", (key, analysis.revision, analysis.model_dump_json()))
    db.execute("UPDATE window_entities SET revision = NULL WHERE analysis_id = ?", (key,))
    db.executemany(
        "INSERT INTO window_entities VALUES (?1, ?2, ?3, ?4, ?5) "
        "ON CONFLICT (entity_id) DO UPDATE SET revision = ?3, level = ?4, status = ?5",
        ((each.entity_id, key, each.revision, each.level, each.status) for each in analysis.entities),
    )
    index_names(db, analysis)


def index_names(db: sqlite3.Connection, analysis: Analysis) -> None:
    """Replace the recall keys of an analysis with those of its head revision."""
    db.execute(
        "DELETE FROM window_entity_names "
        "WHERE entity_id IN (SELECT entity_id FROM window_entities WHERE analysis_id = ?)",
        (analysis.analysis_id,),
    )
    names = ((name, entity.entity_id) for entity in analysis.entities for name in recall_keys(entity))
    db.executemany("INSERT INTO window_entity_names VALUES (?, ?)", names)
