"""Answer a query from one snapshot of the store, so that no answer mixes Releases. Threads may share a Home."""

import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from octx_sag.errors import SagError
from octx_sag.indexing.keys import words_key
from octx_sag.indexing.words import phrases_of, query_terms, split_words, tokens_of
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.providers.embedders import Embedder
from octx_sag.providers.endpoint import ProviderError
from octx_sag.search.corpus import Corpus
from octx_sag.search.ranking import SEEDS, Positions, Ranking, Scores, Term, best
from octx_sag.search.views import forget_others, view_of
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home

Mode = Literal["full", "keyword", "vector"]
_QUERY_CHARACTERS = 2000
_QUERY_TERMS = 128


@dataclass(frozen=True)
class Hit:
    """A whole Source Chunk, and where it comes from.

    Attributes:
        name: The Installation's name.
        score: From 0 to 1, against the best result of the same query.
        via: The entities that led here from the chunk `via_chunk_id`. Empty for a direct match.
    """

    asset_id: str
    name: str
    version: str
    package_digest: str
    document_id: str
    path: str
    title: str
    chunk_id: str
    heading: str
    text: str
    score: float
    via: list[str]
    via_chunk_id: str | None


@dataclass(frozen=True)
class SearchResults:
    """The hits, best first. `notes` say why the search was less than it could be."""

    query: str
    results: list[Hit]
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The results as `octx-sag search --json` prints them."""
        results = {"query": self.query, "results": [asdict(hit) for hit in self.results]}
        return results | ({"notes": list(self.notes)} if self.notes else {})


def search(home: Home, query: str, *, assets: Sequence[str] = (), k: int = 5, mode: Mode = "full") -> SearchResults:
    """Find the `k` Source Chunks that best answer `query`, which is plain text with no syntax.

    Args:
        assets: Names or IDs of the Installations to search. Defaults to all.
        mode: `keyword` and `vector` rank by that signal alone, for comparison.

    Raises:
        NotFound: One of `assets` is not installed.
        SagError: `k` is below 1.
    """
    if k < 1:
        raise SagError("k must be at least 1.")
    query = query.encode(errors="replace").decode()  # a command line can hold bytes that are not text
    text = query[:_QUERY_CHARACTERS]
    words = split_words(text)
    with home.read() as db:
        installed = installations.all_installations(db)
        forget_others(home, installed)
        if assets:
            wanted = {installations.resolve(db, asset).key for asset in assets}
            installed = [each for each in installed if each.key in wanted]
        if not installed:
            return SearchResults(query, [], ("Nothing is installed. `octx-sag install PKG` adds a Package.",))
        if not words:
            return SearchResults(query, [])

        embedder = configured_embedder()
        trust = _readable_share(text) if embedder and embedder.english_only else 1
        spaces = [enrichments.find_space(db, each.key, embedder.name if embedder else None) for each in installed]
        notes: list[str] = []
        vector = None
        if embedder and any(spaces) and trust and mode != "keyword":
            vector, notes = _embed(embedder, text)
        if vector is not None:
            spaces = [space if space and space.declaration["dimensions"] == len(vector) else None for space in spaces]
        notes += [
            f"{each.name} was embedded by another model ({each.embedder}), so its vectors are not used. "
            "Configure that model again, or run `octx-sag reindex`."
            for each, space in zip(installed, spaces, strict=True)
            if embedder and each.embedder and not space
        ]
        corpus = Corpus(db, installed, [view_of(home, db, *pair) for pair in zip(installed, spaces, strict=True)])

        terms = {} if mode == "vector" else corpus.terms(query_terms(words)[:_QUERY_TERMS])
        asked = {words_key(phrase): phrase for phrase in phrases_of(tokens_of(words)[:_QUERY_TERMS])}
        ranking = Ranking([*terms.values()], corpus.similarities(vector), trust, _named(corpus, asked, terms))
        if mode == "full":
            for seed in best(ranking.direct, SEEDS):
                ranking.expand(seed, corpus.links(seed, asked))
        scores = {"full": ranking.scores, "keyword": ranking.keywords, "vector": ranking.vectors}[mode]
        found = best(scores, k)
        hits = [_hit(db, corpus, ranking, at, float(scores[at] / scores[found[0]])) for at in found]
    return SearchResults(query, hits, tuple(notes))


def _embed(embedder: Embedder, text: str) -> tuple[Scores | None, list[str]]:
    try:
        return embedder.embed_query(text), []
    except ProviderError as error:
        return None, [f"This search used keywords and entities only: {error.message}."]


def _readable_share(text: str) -> float:
    letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    return sum("LATIN" in name for name in letters) / len(letters) if letters else 1


def _named(corpus: Corpus, asked: dict[int, list[str]], terms: Mapping[str, Term]) -> Iterator[tuple[Positions, float]]:
    for name, positions in corpus.headed([*asked]):
        yield positions, sum(terms[token].idf for token in set(asked[name]) if token in terms)


def _hit(db: sqlite3.Connection, corpus: Corpus, ranking: Ranking, position: int, score: float) -> Hit:
    chunk, route = corpus.chunk(position), ranking.route(position)
    installation = corpus.installation(position)
    path, title = index.document_name(db, installation.key, chunk.document_id)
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
        score=round(score, 4),
        via=route.names if route else [],
        via_chunk_id=corpus.chunk(route.seed).chunk_id if route else None,
    )
