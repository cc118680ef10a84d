"""Answer a query from one snapshot of the store, so that no answer mixes Releases. Threads may share a Home."""

import itertools
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from octx_sag.errors import SagError
from octx_sag.indexing.renewing import renew_for_search
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.providers.embedders import Embedder
from octx_sag.providers.local_embedder import LocalEmbedder
from octx_sag.search.choosing import has_evidence, in_order, is_weak
from octx_sag.search.corpus import Corpus, corpus_of
from octx_sag.search.embedding import embed_query
from octx_sag.search.hits import Hit, SearchResults, lines_in
from octx_sag.search.hop import SEEDS, hop
from octx_sag.search.matching import SURE, find_keywords, literal_bonus
from octx_sag.search.meaning import Likeness
from octx_sag.search.query import Query, parse_query
from octx_sag.search.ranking import Keywords, scaled, score_chunks
from octx_sag.search.views import forget_others, view_of
from octx_sag.storage import index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.sites import site_of
from octx_sag.text.languages import latin_share

__all__ = ["Hit", "Mode", "SearchResults", "search"]

Mode = Literal["full", "keyword", "vector"]
_NO_KEYWORDS = Keywords([], [], [], {})


class _Meaning(NamedTuple):
    likeness: Likeness | None
    trust: float  # how far the embedder can read the query, from 0 to 1
    seems_nonsense: bool


class _Found(NamedTuple):
    position: int
    chunk: index.ChunkRow
    score: float
    weak: bool
    via: list[str]
    seed: index.ChunkRow | None


def search(
    home: Home,
    query: str,
    *,
    assets: Sequence[str] = (),
    paths: Sequence[str] = (),
    k: int = 5,
    mode: Mode = "full",
    embedder: Embedder | None = None,
) -> SearchResults:
    """Find up to `k` Source Chunks that best answer `query`, which is plain text with no syntax.

    Args:
        assets: Names or IDs of the Installations to search. Defaults to all.
        paths: Search only the pages at or under these paths or globs.
        mode: `keyword` and `vector` rank by that signal alone, for comparison.
        embedder: The one that the Installations were embedded with, if that is not the configured one.

    Raises:
        NotFound: One of `assets` is not installed.
        SagError: `k` is below 1.
    """
    if k < 1:
        raise SagError("k must be at least 1.")
    query = query.encode(errors="replace").decode()  # a command line can hold bytes that are not text
    asked = parse_query(query)
    renew_for_search(home)
    with home.read() as db:
        installed = installations.all_installations(db)
        forget_others(home, installed)
        if assets:
            wanted = {installations.resolve(db, asset).key for asset in assets}
            installed = [each for each in installed if each.key in wanted]
        if not installed:
            return SearchResults(query, [], ("Nothing is installed. `octx-sag install PKG` adds a Package.",))
        if not asked.words and not asked.literal:
            return SearchResults(query, [])

        embedder = embedder or configured_embedder()
        english_only = bool(embedder and embedder.english_only)
        trust = latin_share(asked.text) if english_only else 1
        wants_vector = bool(trust and asked.words and mode != "keyword")
        vector, spaces, notes = embed_query(home, db, installed, embedder, asked.text if wants_vector else None)
        corpus = corpus_of(home, db, [view_of(home, db, *pair) for pair in zip(installed, spaces, strict=True)])
        if not corpus.within(db, paths).any():
            return SearchResults(query, [], (f"No page is at or under {', '.join(paths)}.",) if paths else ())

        likeness = corpus.meanings.compare(vector) if vector is not None and corpus.meanings else None
        if corpus.meanings and english_only:
            # The few chunks that pass for English among pages in another language must not be every query's closest.
            trust *= min(1, 10 * corpus.meanings.count / len(corpus.keys))
        seems_nonsense = (
            bool(likeness) and isinstance(embedder, LocalEmbedder) and not embedder.knows_a_word(asked.text)
        )
        meaning = _Meaning(likeness, trust, seems_nonsense)
        found = list(itertools.islice(_find(db, corpus, asked, paths, meaning, mode), k))
        hits = [_hit(home, db, installed[corpus.member_at(each.position)], each, found[0]) for each in found]
    return SearchResults(query, hits, tuple(notes), bool(hits) and all(hit.weak for hit in hits))


def _find(
    db: sqlite3.Connection,
    corpus: Corpus,
    query: Query,
    paths: Sequence[str],
    meaning: _Meaning,
    mode: Mode,
) -> Iterator[_Found]:
    """The passages that match, best first, and each text once."""
    likeness = meaning.likeness
    pages, allowed = corpus.layout.pages, corpus.within(db, paths)
    keywords = _NO_KEYWORDS if mode == "vector" else find_keywords(db, corpus, query)
    signals = score_chunks(pages, keywords, likeness, meaning.trust)
    bonus = np.zeros_like(signals.direct)
    if mode == "vector":
        direct = signals.direct * (signals.meaning > 0)
    else:
        direct = signals.direct * has_evidence(len(pages), keywords, likeness, seems_nonsense=meaning.seems_nonsense)
        bonus = literal_bonus(db, corpus, query, keywords, direct, allowed)
    scores = scaled((direct + bonus) * allowed)

    chunk_at = cache(lambda position: corpus.chunk(db, position))
    seeds = [seed for seed, _ in itertools.islice(in_order(scores, pages), SEEDS)] if mode == "full" else []
    links = {seed: corpus.links(seed, chunk_at(seed), query.phrases) for seed in seeds}
    hopped = hop(signals._replace(direct=scores), pages, keywords.words, links)

    def is_weak_alone(position: int) -> bool:
        return bool(bonus[position] < SURE) and is_weak(position, pages[position], keywords, likeness)

    shown: set[str] = set()
    # No hop pushes out a passage that has the very name.
    scores = (hopped.scores + (bonus >= SURE)) * allowed
    for position, score in in_order(scores, pages):
        chunk, route = chunk_at(position), hopped.route(position)
        text = " ".join(chunk.text.split())
        if text not in shown:
            shown.add(text)
            weak = is_weak_alone(position) and (not route or is_weak_alone(route.seed))
            yield _Found(
                position, chunk, score, weak, route.names if route else [], chunk_at(route.seed) if route else None
            )


def _hit(home: Home, db: sqlite3.Connection, installation: Installation, found: _Found, best: _Found) -> Hit:
    chunk = found.chunk
    path, title = index.document_name(db, installation.key, chunk.document_id)
    start_line, end_line = chunk.start_line, chunk.end_line
    if start_line is None and (document := index.find_document(db, installation.key, chunk.document_id)):
        start_line, end_line = lines_in(document.text, chunk.text)
    return Hit(
        asset_id=installation.asset_id,
        name=installation.name,
        version=installation.release.version,
        package_digest=installation.release.package_digest,
        document_id=chunk.document_id,
        path=path,
        title=title,
        chunk_id=chunk.chunk_id,
        heading=chunk.heading,
        text=chunk.text,
        score=round(found.score / best.score, 4),
        via=found.via,
        via_chunk_id=found.seed.chunk_id if found.seed else None,
        start_line=start_line,
        end_line=end_line,
        weak=found.weak,
        url=site_of(home, installation).address(path, start_line),
    )
