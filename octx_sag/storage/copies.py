"""The user's own records that hold text of an installed Asset, and so outlive its uninstall."""

import sqlite3


def windows_from(db: sqlite3.Connection, asset_id: str) -> list[str]:
    """The IDs of the source windows that were made of its documents, and are not deleted."""
    query = """SELECT window_id FROM source_windows
               WHERE instr(body, ?) AND json_extract(body, '$.deleted_at') IS NULL ORDER BY rowid"""
    return [window_id for (window_id,) in db.execute(query, (asset_id,))]


def carriers_from(db: sqlite3.Connection, asset_id: str) -> list[str]:
    """The names of the carriers that were derived from it."""
    query = "SELECT name FROM carriers WHERE json_extract(source_manifest, '$.asset.id') = ? ORDER BY name"
    return [name for (name,) in db.execute(query, (asset_id,))]
