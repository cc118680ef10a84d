"""Embedders: a small local model by default, or an OpenAI-compatible endpoint."""

import base64
import hashlib
import json
import logging
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from octx_sag.providers.endpoint import Endpoint, ProviderError
from octx_sag.providers.retries import with_retries

Vectors = NDArray[np.float32]

PROBE = "A Package holds knowledge."
SAME_MODEL = 0.98  # the least cosine between two answers of one model, which hardware and batching move a little
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MODEL_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
_MAX_TOKENS = 256
_log = logging.getLogger(__name__)


class Embedder(Protocol):
    """Turns texts into vectors of unit length. Threads may share one.

    Attributes:
        name: Tells this embedder's vectors from another's within a home.
        batch_size: How many texts to give one call.
        concurrency: How many calls to make at once.
        latin_only: Whether its vectors of other scripts mean little.
    """

    name: str
    batch_size: int
    concurrency: int
    latin_only: bool

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text.

        Raises:
            ProviderError: The model is out of reach, or its answer is unusable.
        """

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it. `probe` is its vector of `PROBE`."""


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


def unit_length(vectors: NDArray[Any]) -> Vectors:
    """Scale each row to length 1. A row of zeros stays."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


class LocalEmbedder:
    """The default model on onnxruntime, from `folder` or else from Hugging Face. It loads on first use."""

    name = DEFAULT_MODEL
    # The model is quantised afresh for each batch, so in a larger one a text's vector depends on its neighbours.
    batch_size = 1
    concurrency = min(os.cpu_count() or 1, 16)
    latin_only = True

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        with self._loading:
            session, tokenizer = self._loaded = self._loaded or self._load()
        rows = []
        for text in texts:
            ids = np.array([tokenizer.encode(text[: _MAX_TOKENS * 32]).ids], dtype=np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            rows.append(session.run(None, feed)[0][0].mean(axis=0))
        return unit_length(np.array(rows))

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        revision = f"{_REVISION}+quantized.mean.{_MAX_TOKENS}"
        return {"model": DEFAULT_MODEL, "revision": revision, "dimensions": len(probe), "normalized": True}

    def _load(self) -> tuple[Any, Any]:
        try:
            import onnxruntime

            model, vocabulary = [self._folder / name for name in _FILES] if self._folder else _fetch()
            if hashlib.sha256(model.read_bytes()).hexdigest() != _MODEL_SHA256:
                raise ValueError(f"{model} is not the file of revision {_REVISION}")
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # texts run side by side instead
            onnxruntime.disable_telemetry_events()
            return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]), _tokenizer(vocabulary)
        except Exception as error:  # The three libraries share no narrower root.
            cause = str(error).strip().partition("\n")[0]
            raise ProviderError(f"the embedding model {DEFAULT_MODEL} could not be loaded ({cause})") from error


def _tokenizer(vocabulary: Path) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        return tokenizer.compile()
    # zleap-sag holds tokenizers below 1.0, in the same environment.
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer


def _fetch() -> list[Path]:
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's layout is documented, and importing the library's own look-up takes longer than a search.
    snapshot = Path(HF_HUB_CACHE, f"models--{DEFAULT_MODEL.replace('/', '--')}", "snapshots", _REVISION)
    if all((snapshot / name).is_file() for name in _FILES):
        return [snapshot / name for name in _FILES]
    from huggingface_hub import hf_hub_download

    _log.warning("Fetching the embedding model %s (23 MB) from Hugging Face. This happens once.", DEFAULT_MODEL)
    return [Path(hf_hub_download(DEFAULT_MODEL, name, revision=_REVISION)) for name in _FILES]


class EndpointEmbedder:
    """An OpenAI-compatible `/embeddings`."""

    batch_size = 32
    latin_only = False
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

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        return probe_declaration(self._endpoint.model, probe)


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


def _floats(embedding: Any) -> Any:
    # The client asks for base64, which some servers ignore.
    return np.frombuffer(base64.b64decode(embedding), "<f4") if isinstance(embedding, str) else embedding
