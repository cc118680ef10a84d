"""Embedders that run in this process: a caller's function, or any sentence-transformers model."""

import logging
import math
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from octx_sag.providers.embedders import Vectors, probe_declaration, unit_length
from octx_sag.providers.endpoint import ProviderError

Embed = Callable[[list[str]], ArrayLike]

_log = logging.getLogger(__name__)


class FunctionEmbedder:
    """An embedder made of a function.

    Args:
        name: Tells its vectors from those of other embedders.
        embed: Gives one vector for each text of a list. It gets whole chunks, however long.
        embed_queries: The same for queries, if the model reads those differently.
    """

    batch_size = 32
    concurrency = 1
    english_only = False

    def __init__(self, name: str, embed: Embed, embed_queries: Embed | None = None) -> None:
        self.name = name
        self._embed, self._embed_queries = embed, embed_queries or embed

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        return self._call(self._embed, list(texts))

    def embed_query(self, text: str) -> Vectors:
        """The vector of a query."""
        vector: Vectors = self._call(self._embed_queries, [text])[0]
        return vector

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        return probe_declaration(self.name, probe)

    def _call(self, embed: Embed, texts: list[str]) -> Vectors:
        try:
            vectors = np.array(embed(texts), np.float64)
        except Exception as error:  # The function is not ours, and may raise anything.
            cause = str(error).strip().partition("\n")[0]
            raise ProviderError(f"the embedding model {self.name} failed ({cause})") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ProviderError(f"the embedding model {self.name} did not answer with one vector for each text")
        return unit_length(vectors)


class SentenceModel:
    """A sentence-transformers model, by its name on Hugging Face or its folder. It loads on first use."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._model: Any = None
        self._lock = threading.Lock()  # its tokenizer serves one thread at a time

    def embed(self, texts: list[str]) -> ArrayLike:
        """One vector for each text. A text that is too long for the model is read in parts, which are averaged."""
        with self._lock:
            model = self._loaded()
            parts = [_parts(model, text) for text in texts]
            flat = [part for each in parts for part in each]
            vectors = unit_length(model.encode_document(flat, show_progress_bar=False))
        return np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])]))

    def embed_queries(self, texts: list[str]) -> ArrayLike:
        """One vector for each query, with the model's own prompt for queries if it has one."""
        with self._lock:
            return np.asarray(self._loaded().encode_query(texts, show_progress_bar=False))

    def _loaded(self) -> Any:
        if self._model is None:
            load = import_module("sentence_transformers").SentenceTransformer

            try:
                # Without this flag, every load asks Hugging Face for a newer revision.
                self._model = load(self._name, local_files_only=True)
            except OSError:
                _log.warning("Fetching the embedding model %s from Hugging Face. This happens once.", self._name)
                self._model = load(self._name)
        return self._model


def _parts(model: Any, text: str) -> list[str]:
    """The text in equal parts that the model reads whole."""
    # A model of static word vectors has no limit, and another kind of tokenizer.
    if not getattr(model.tokenizer, "is_fast", False) or not model.max_seq_length:
        return [text]
    spans = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)[
        "offset_mapping"
    ]
    room = max(model.max_seq_length - 16, 8)  # the rest is for special tokens and a prompt
    count = math.ceil(len(spans) / room)
    cuts = [spans[len(spans) * part // count][0] for part in range(1, count)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
