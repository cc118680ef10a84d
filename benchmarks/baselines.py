"""What search is compared with. Each takes an installed home, and returns a function from a query to five pages.

Both get our chunks, so only the ranking differs.
"""

import re
import sqlite3

import numpy as np

from octx_sag.storage import enrichments, index, installations


def plain_bm25(home):
    """SQLite's FTS5 with its stemmer, on each chunk's heading and Markdown."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE words USING fts5 (path UNINDEXED, text, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO words VALUES (:path, :text)", _rows(home))

    def find(query):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        return [path for (path,) in db.execute("SELECT path FROM words(?) ORDER BY rank LIMIT 5", (match,))]

    return find


def lancedb_hybrid(home, embedder):
    """LanceDB's hybrid search as it comes: its full-text index and our vectors, fused by reciprocal rank."""
    import lancedb

    rows = list(_rows(home))
    for row in rows:
        # It has no way to leave a chunk without a vector.
        row["vector"] = np.frombuffer(row["vector"], "<f4") if row["vector"] else embedder.embed([row["text"]])[0]
    chunks = lancedb.connect(home.path / "lancedb").create_table("chunks", rows)
    chunks.create_fts_index("text")

    def find(query):
        hybrid = chunks.search(query_type="hybrid").vector(embedder.embed_query(query)).text(query.replace('"', " "))
        return hybrid.limit(5).to_arrow()["path"].to_pylist()

    return find


def _rows(home):
    with home.read() as db:
        (installed,) = installations.all_installations(db)
        space = enrichments.find_space(db, installed.key, installed.embedder)
        paths = index.document_paths(db, installed.key)
        for chunk in index.all_chunks(db, installed.key):
            vector = enrichments.vector_of(db, space, chunk.input_sha256)
            yield {"path": paths[chunk.document_id], "text": f"{chunk.heading}\n\n{chunk.text}", "vector": vector}
