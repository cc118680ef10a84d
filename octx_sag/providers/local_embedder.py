"""The default embedder: a small English model that runs on onnxruntime."""

import hashlib
import logging
import math
import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from octx_sag.providers.embedders import Vectors, unit_length
from octx_sag.providers.endpoint import ProviderError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MODEL_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
_MAX_TOKENS = 256
_log = logging.getLogger(__name__)


class LocalEmbedder:
    """The default model on onnxruntime, from `folder` or else from Hugging Face. It loads on first use."""

    name = DEFAULT_MODEL
    # The model is quantised afresh for each batch, so in a larger one a text's vector depends on its neighbours.
    batch_size = 1
    concurrency = min(os.cpu_count() or 1, 16)
    english_only = True

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text. A text that is too long for the model is read in equal parts, which are averaged."""
        session, tokenizer = self._model()
        rows = []
        for text in texts:
            opening, *tokens, closing = tokenizer.encode(text).ids
            parts = np.array_split(np.array(tokens, np.int64), math.ceil(len(tokens) / (_MAX_TOKENS - 2)) or 1)
            vectors = [_run(session, [opening, *part, closing]) for part in parts]
            rows.append(unit_length(np.array(vectors)).sum(axis=0))
        return unit_length(np.array(rows))

    def embed_query(self, text: str) -> Vectors:
        """The vector of a query."""
        vector: Vectors = self.embed([text])[0]
        return vector

    def knows_a_word(self, text: str) -> bool:
        """Whether any word of the text is in the model's vocabulary, whole or in two pieces."""
        _, tokenizer = self._model()
        # Two more tokens mark the beginning and the end.
        return any(len(tokenizer.encode(word).ids) <= 2 + 2 for word in re.findall(r"\w{3,}", text))

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        revision = f"{_REVISION}+quantized.mean.parts-of-{_MAX_TOKENS}.visible-text"
        return {"model": DEFAULT_MODEL, "revision": revision, "dimensions": len(probe), "normalized": True}

    def _model(self) -> tuple[Any, Any]:
        with self._loading:
            self._loaded = self._loaded or self._load()
            return self._loaded

    def _load(self) -> tuple[Any, Any]:
        # Both are read on import, which is when onnxruntime would make a device ID and queue events for upload.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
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


def _run(session: Any, tokens: list[int]) -> Any:
    ids = np.array([tokens], np.int64)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return session.run(None, feed)[0][0].mean(axis=0)


def _tokenizer(vocabulary: Path) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, None
        return tokenizer.compile()
    # zleap-sag holds tokenizers below 1.0, in the same environment.
    tokenizer.no_padding()
    tokenizer.no_truncation()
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
