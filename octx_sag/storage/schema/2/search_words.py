"""Fill the new keyword index from the chunks that are there, so that search works before they are made anew."""

import sqlite3

from octx_sag.storage.keywords import words_of


def migrate(db: sqlite3.Connection) -> None:
    """Index each chunk's words, and record its size."""
    for key, *chunk in db.execute("SELECT key, title, heading, text, events, about FROM chunks ORDER BY key"):
        words = words_of(*chunk)
        db.execute(
            "INSERT INTO chunk_words (rowid, heading, text, events, about, parts) VALUES (?, ?, ?, ?, ?, ?)",
            (key, *words),
        )
        db.execute("UPDATE chunk_links SET size = ? WHERE key = ?", (words.size(), key))
