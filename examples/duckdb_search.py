"""Search the output of `octx-sag chunks` with SQL.

pip install duckdb
octx-sag chunks handbook --vectors > chunks.jsonl
python examples/duckdb_search.py chunks.jsonl "How many days of holiday do I get?"
"""

import sys

import duckdb

import octx_sag

NEAREST = """
    SELECT path, version FROM read_json($file, format = 'newline_delimited', sample_size = -1)
    WHERE vector IS NOT NULL
    ORDER BY list_cosine_similarity(vector, $query) DESC
    LIMIT 3
"""

file, question = sys.argv[1:]
query = octx_sag.configured_embedder().embed_query(question).tolist()
for path, version in duckdb.execute(NEAREST, {"file": file, "query": query}).fetchall():
    print(path, version)
