"""The embedder behind an OpenAI-compatible `/embeddings`."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from octx_sag.providers.embedders import Vectors, probe_declaration, unit_length
from octx_sag.providers.endpoint import Endpoint, ProviderError
from octx_sag.providers.retries import with_retries


class EndpointEmbedder:
    """An OpenAI-compatible `/embeddings`."""

    batch_size = 32
    english_only = False
    # Servers refuse an input past their context instead of cutting it.
    _MAX_BYTES = 6000

    def __init__(self, endpoint: Endpoint) -> None:
        self.name, self.concurrency = f"endpoint:{endpoint.model}", endpoint.concurrency
        self._endpoint = endpoint

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        model = self._endpoint.model
        inputs = [text.encode()[: self._MAX_BYTES].decode(errors="ignore") for text in texts]
        outcome = with_retries(
            lambda: self._endpoint.send(
                lambda client: client.embeddings.with_raw_response.create(model=model, input=inputs)
            )
        )
        if outcome.status != "completed":
            raise ProviderError(f"the embedding model {model} failed: {outcome.describe()}")
        try:
            items = sorted(json.loads(outcome.raw or "")["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([_floats(item["embedding"]) for item in items], dtype=np.float64)
            if vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size and np.isfinite(vectors).all():
                return unit_length(vectors)
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise ProviderError(f"the embedding model {model} did not answer with one vector for each text")

    def embed_query(self, text: str) -> Vectors:
        """The vector of a query."""
        vector: Vectors = self.embed([text])[0]
        return vector

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        return probe_declaration(self._endpoint.model, probe)


def _floats(embedding: Any) -> Any:
    # The client asks for base64, which some servers ignore.
    return np.frombuffer(base64.b64decode(embedding), "<f4") if isinstance(embedding, str) else embedding
