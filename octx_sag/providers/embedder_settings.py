"""Choose the embedder that the environment names."""

import os
from functools import lru_cache
from pathlib import Path

from octx_sag.providers.embedders import Embedder
from octx_sag.providers.endpoint import Endpoint
from octx_sag.providers.endpoint_embedder import EndpointEmbedder
from octx_sag.providers.local_embedder import LocalEmbedder


def configured_embedder() -> Embedder | None:
    """The endpoint in `OCTX_SAG_EMBED_*`, else the local model, unless `OCTX_SAG_EMBED_LOCAL` is `off`.

    Raises:
        SagError: A variable is missing or malformed.
    """
    return _embedder(Endpoint.from_environment("OCTX_SAG_EMBED"), os.environ.get("OCTX_SAG_EMBED_LOCAL", ""))


@lru_cache(maxsize=2)
def _embedder(endpoint: Endpoint | None, local: str) -> Embedder | None:
    if endpoint:
        return EndpointEmbedder(endpoint)
    return None if local == "off" else LocalEmbedder(Path(local).expanduser() if local else None)
