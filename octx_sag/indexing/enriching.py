"""Take an Installation from `installed` to `ready` or `degraded`. Keyword search works all the while."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self

from octx_sag.indexing.extraction import extract_chunks
from octx_sag.indexing.renewing import renew_chunks
from octx_sag.indexing.serving import Serving, Superseded
from octx_sag.providers.chat import ChatModel, ProviderError, configured_model
from octx_sag.storage import enrichments, installations, locks
from octx_sag.storage.home import Home

# Embedding is imported where it is used, since it loads numpy.
if TYPE_CHECKING:
    from octx_sag.providers.embedders import Embedder

_UNREAD = (
    "{count:,} of {total:,} chunks are not in English, which is all that the embedder reads, so they are found by "
    'keyword only. To find them by meaning too, install the "models" extra (`pip install ".[models]"` in a clone '
    "of the project), set "
    "OCTX_SAG_EMBED_MODEL=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 and run `octx-sag reindex`."
)


class Models(NamedTuple):
    """The models to index with, and why there is no embedder if there is none."""

    embedder: "Embedder | None"
    no_embedder: str
    language_model: ChatModel | None

    @classmethod
    def configured(cls, *, embed: bool, embedder: "Embedder | None" = None) -> Self:
        """Read the settings. Call this before any change, so that a bad setting changes nothing."""
        if not embed:
            return cls(None, "embedding was skipped (--no-embed)", configured_model())
        if embedder:
            return cls(embedder, "", configured_model())
        from octx_sag.providers.embedder_settings import configured_embedder

        return cls(configured_embedder(), "the embedder is off (OCTX_SAG_EMBED_LOCAL)", configured_model())


def enrich(home: Home, asset_id: str, models: Models) -> list[str]:
    """Make whatever vectors and extractions are missing, and return what the user should know.

    A model's failure is the state's reason, and is not raised.
    """
    notes: list[str] = []
    renew_chunks(home)
    with locks.indexing(home, asset_id), suppress(Superseded):
        serving = Serving(home, asset_id)
        with serving.write() as db:
            installations.set_state(db, serving.key, "indexing")
        no_vectors, notes = _embed(home, serving, models)
        reason = "; ".join(filter(None, [no_vectors, _extract(serving, models.language_model)]))
        with serving.write() as db:
            installations.set_state(db, serving.key, "degraded" if reason else "ready", reason or None)
    return notes


def _embed(home: Home, serving: Serving, models: Models) -> tuple[str | None, list[str]]:
    """Why vectors are missing, if that is a fault; and the notes."""
    if not models.embedder:
        return _shortfall(serving, serving.installation.embedder, models.no_embedder), []
    from octx_sag.indexing.shipped_vectors import ShippedVectors
    from octx_sag.indexing.vectors import embed_chunks

    shipped = ShippedVectors(home, serving, models.embedder)
    try:
        unread = embed_chunks(serving, models.embedder, shipped.batches)
    except ProviderError as error:
        return _shortfall(serving, models.embedder.name, error.message) or error.message, shipped.notes
    if unread:
        return None, [*shipped.notes, _UNREAD.format(count=unread, total=serving.installation.chunks)]
    return None, shipped.notes


def _shortfall(serving: Serving, embedder: str | None, cause: str) -> str | None:
    with serving.read() as db:
        space = enrichments.find_space(db, serving.key, embedder)
        missing = serving.installation.chunks - (enrichments.count_embedded(db, serving.key, space) if space else 0)
    if missing:
        return f"{cause}, so {missing:,} of {serving.installation.chunks:,} chunks are found by keyword only"
    return None


def _extract(serving: Serving, model: ChatModel | None) -> str | None:
    try:
        if model and serving.installation.release.structure != "valid":
            extract_chunks(serving, model, model.concurrency)
    except ProviderError as error:
        return f"events are missing: {error.message}"
    return None
