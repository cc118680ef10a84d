"""What every embedder offers, and the arithmetic that they share."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

PROBE = "A Package holds knowledge."
SAME_MODEL = 0.98  # the least cosine between two answers of one model, which hardware and batching move a little


class Embedder(Protocol):
    """Turns texts into vectors of unit length. Threads may share one.

    Attributes:
        name: Tells this embedder's vectors from another's within a home.
        batch_size: How many texts to give one call.
        concurrency: How many calls to make at once.
        english_only: Whether its vectors of other languages mean little.
    """

    name: str
    batch_size: int
    concurrency: int
    english_only: bool

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text.

        Raises:
            ProviderError: The model is out of reach, or its answer is unusable.
        """

    def embed_query(self, text: str) -> Vectors:
        """The vector of a query, for which someone is waiting. It raises what `embed` does."""

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it. `probe` is its vector of `PROBE`."""


def unit_length(vectors: NDArray[Any]) -> Vectors:
    """Scale each row to length 1. A row of zeros stays."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


def is_same_model(probe: Vectors, other: Vectors) -> bool:
    """Whether two vectors of `PROBE` come from one model."""
    return np.array_equal(probe, other) or (len(probe) == len(other) and bool(probe @ other >= SAME_MODEL))


def probe_declaration(model: str, probe: Vectors) -> dict[str, Any]:
    """How a Package declares the model behind an endpoint, given its vector of `PROBE`."""
    # Servers answer to any name, and the address must not leave. The probe's largest components tell models
    # apart, and are the least likely to move with the hardware.
    largest = sorted(np.argsort(-np.abs(probe), kind="stable")[:4].tolist())
    mark = hashlib.sha256(json.dumps([[index, bool(probe[index] > 0)] for index in largest]).encode())
    return {
        "model": model,
        "model_fingerprint": f"octx-probe:sha256:{mark.hexdigest()}",
        "dimensions": len(probe),
        "normalized": True,
    }
