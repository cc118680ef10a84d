"""The index that lists and searches knowledge items.

A query reads only as many rows as it returns, however many items there are. That is why filters are tokens in the
full-text index, and why results come newest first: BM25 would visit every match to weigh a word.
"""

import hashlib
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator

from octx_sag.knowledge.base import folded
from octx_sag.knowledge.items import Item, tag_ancestry
from octx_sag.storage.keywords import indexable

_NOT_PROSE = ("type", "id", "parent_id", "source_id", "target_id", "era", "precision", "status", "confidence")


def facet(kind: str, *values: str) -> str:
    """The tokens of the items whose `kind` (status, kind, topic, tag, entity or analysis) is one of `values`."""
    keys = (tag_ancestry(value)[-1] if kind == "tag" else folded(value) for value in values)
    # The last digit keeps the stemmer from cutting a token.
    return " OR ".join(hashlib.sha256(ascii((kind, key)).encode()).hexdigest()[:20] + "0" for key in keys)


def reindex(db: sqlite3.Connection, item: Item) -> int:
    """Index `item` as the newest, in place of its earlier entry, and return its new `recency`."""
    content, analysis = item.head.content, item.head.grounding.analysis
    facets = [facet("status", item.status), facet("kind", item.kind), facet("topic", item.topic or "")]
    facets += [facet("tag", ancestor) for tag in item.tags for ancestor in tag_ancestry(tag)]
    facets += [facet("entity", entity_id) for entity_id in content.entity_ids]
    if analysis:
        facets.append(facet("analysis", analysis.analysis_id))
    texts = [item.title, item.summary, content.central_question or "", item.topic or "", *item.tags]
    texts += _prose(content.canonical().get("form"))
    for each in content.statements:
        texts += [each.text, each.scenario, *each.conditions, *each.exceptions, *each.unknowns]

    # FTS5 reads forwards about twice as fast as backwards, so the newest item gets the lowest rowid.
    recency: int = db.execute("SELECT coalesce(min(recency), 1 << 40) - 1 FROM knowledge_items").fetchone()[0]
    earlier = db.execute("SELECT recency FROM knowledge_items WHERE knowledge_id = ?", (item.knowledge_id,)).fetchone()
    for table, text in (("knowledge_titles", item.title), ("knowledge_texts", "\n".join(texts))):
        if earlier:
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (earlier[0],))
        db.execute(f"INSERT INTO {table} (rowid, words) VALUES (?, ?)", (recency, " ".join([_spaced(text), *facets])))
    return recency


def find(db: sqlite3.Connection, query: str, facets: Iterable[str], count: int) -> list[int]:
    """The `recency` of the first `count` items that have every word and facet: title matches, then the rest."""
    # Inside quotes, FTS5 takes everything but a quote as text.
    words = [_spaced(word).replace('"', " ") for word in query.encode(errors="replace").decode().split()]
    words = [word for word in words if any(map(str.isalnum, word))]
    if query.strip() and not words:
        return []
    match = " AND ".join([*(f'"{word}"' for word in words), *(f"({token})" for token in facets)])
    if not match:
        return [row[0] for row in db.execute("SELECT recency FROM knowledge_items ORDER BY 1 LIMIT ?", (count,))]
    found: dict[int, None] = {}
    for table in ("knowledge_titles", "knowledge_texts") if words else ("knowledge_titles",):
        if len(found) < count:
            rows = db.execute(f"SELECT rowid FROM {table}(?) ORDER BY rowid LIMIT ?", (match, count))
            found |= dict.fromkeys(row[0] for row in rows)
    return list(found)[:count]


def _spaced(text: str) -> str:
    return indexable(unicodedata.normalize("NFKC", text).replace("\0", " "))


def _prose(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        data = [value for key, value in data.items() if key not in _NOT_PROSE]
    if isinstance(data, list):
        for value in data:
            yield from _prose(value)
    elif data:
        yield str(data)
