"""Take an Installation from `installed` to `ready` or `degraded`. Keyword search works all the while."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self

from octx_sag.indexing.extraction import extract_chunks
from octx_sag.indexing.serving import Serving, Superseded
from octx_sag.providers.chat import ChatModel, ProviderError, configured_model
from octx_sag.storage import enrichments, installations, packages
from octx_sag.storage.home import Home

# Embedding is imported where it is used, since it loads numpy.
if TYPE_CHECKING:
    from octx_sag.providers.embedders import Embedder


class Models(NamedTuple):
    """The models to index with, and why there is no embedder if there is none."""

    embedder: "Embedder | None"
    no_embedder: str
    language_model: ChatModel | None

    @classmethod
    def configured(cls, *, embed: bool) -> Self:
        """Read the settings. Call this before any change, so that a bad setting changes nothing."""
        if not embed:
            return cls(None, "embedding was skipped (--no-embed)", configured_model())
        from octx_sag.providers.embedder_settings import configured_embedder

        return cls(configured_embedder(), "the embedder is off (OCTX_SAG_EMBED_LOCAL)", configured_model())


def enrich(home: Home, asset_id: str, models: Models) -> None:
    """Make whatever vectors and extractions are missing. A model's failure is the state's reason, and is not raised."""
    with packages.indexing(home, asset_id), suppress(Superseded):
        serving = Serving(home, asset_id)
        with serving.write() as db:
            installations.set_state(db, serving.key, "indexing")
        reason = "; ".join(filter(None, [_embed(serving, models), _extract(serving, models.language_model)]))
        with serving.write() as db:
            installations.set_state(db, serving.key, "degraded" if reason else "ready", reason or None)


def _embed(serving: Serving, models: Models) -> str | None:
    cause, name = models.no_embedder, serving.installation.embedder
    if models.embedder:
        from octx_sag.indexing.vectors import embed_chunks

        try:
            embed_chunks(serving, models.embedder)
        except ProviderError as error:
            cause, name = error.message, models.embedder.name
        else:
            return None
    with serving.read() as db:
        space = enrichments.find_space(db, serving.key, name)
        missing = serving.installation.chunks - (enrichments.count_embedded(db, serving.key, space) if space else 0)
    if missing:
        return f"{cause}, so {missing:,} of {serving.installation.chunks:,} chunks are found by keyword only"
    return cause if models.embedder else None


def _extract(serving: Serving, model: ChatModel | None) -> str | None:
    try:
        if model and serving.installation.release.structure != "valid":
            extract_chunks(serving, model, model.concurrency)
    except ProviderError as error:
        return f"events are missing: {error.message}"
    return None
