"""The embedder behind an OpenAI-compatible `/embeddings`.

Servers differ in how many texts they take at once and in how long each may be, and tell only by refusing. So a refused
batch is halved, and a refused text is embedded in pieces.
"""

import base64
import hashlib
import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from octx_sag.errors import SagError
from octx_sag.providers.embedders import PROBE, Vectors, probe_declaration, unit_length
from octx_sag.providers.endpoint import Endpoint, Outcome, ProviderError, TextsRefused
from octx_sag.providers.retries import with_retries

QUERY_SECONDS = 5.0
REST_SECONDS = 30.0  # how long queries leave an endpoint alone after it failed one
# Some servers silently cut a text that is past their context.
_LONGEST_BYTES = 6000
# A text this short is refused for what it says, not for its length.
_SHORTEST_BYTES = 64
# llama.cpp and Ollama report an input that is too large as their own fault, with HTTP 500.
_TOO_LARGE = re.compile(r"too (large|long|big|many)|batch size|context (length|size)", re.IGNORECASE)


class QueryTimedOut(ProviderError):
    """A query waited its whole time for the server."""


class _Refusal(SagError):
    """The server answers, but not to this input."""


class EndpointEmbedder:
    """An OpenAI-compatible `/embeddings`. Threads may share it."""

    batch_size = 32
    english_only = False

    def __init__(self, endpoint: Endpoint) -> None:
        self.name, self.concurrency = f"endpoint:{endpoint.model}", endpoint.concurrency
        # It tells endpoints apart, and may be stored, unlike the address.
        self.address_digest = hashlib.sha256(f"{endpoint.url} {endpoint.model}".encode(errors="replace")).digest()
        self._endpoint = endpoint
        self._most_at_once = self.batch_size
        self._encoding: Literal["base64", "float"] = "base64"
        self._paused_until, self._pause_cause = 0.0, ""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text. That of a long text is the sum of its pieces' vectors, scaled.

        Raises:
            TextsRefused: The server works, but refuses some texts, even in pieces. It holds the others' rows.
            ProviderError: The server is out of reach, or its answer is unusable.
        """
        pieces = [(number, piece) for number, text in enumerate(texts) for piece in _pieces(text)]
        results = self._embed_batches([piece for _, piece in pieces])
        self._paused_until = 0.0
        sums: dict[int, Vectors] = {}
        causes: dict[int, str] = {}
        for (number, _), result in zip(pieces, results, strict=True):
            if isinstance(result, _Refusal):
                causes[number] = result.message
            else:
                sums[number] = result + sums.get(number, 0)
        if len({len(vector) for vector in sums.values()}) > 1:
            raise ProviderError(f"the embedding model {self._endpoint.model} changed the size of its vectors")
        rows = {number: unit_length(vector) for number, vector in sums.items() if number not in causes}
        if causes:
            raise TextsRefused(causes, rows)
        return np.array([rows[number] for number in range(len(texts))])

    def embed_query(self, text: str) -> Vectors:
        """The vector of a query, within `QUERY_SECONDS`. After a failure, queries fail at once for `REST_SECONDS`."""
        return self.embed_queries([text])[0]

    def embed_queries(self, texts: Sequence[str]) -> list[Vectors]:
        """Like `embed_query` for each text, with one deadline for all.

        Raises:
            QueryTimedOut: The deadline passed.
            ProviderError: The server failed in another way, now or a moment ago.
        """
        if time.monotonic() < self._paused_until:
            raise ProviderError(f"{self._pause_cause} a moment ago, and is left alone for {REST_SECONDS:g} s")
        # Loading the client takes seconds on a busy machine, which must not count against the server.
        _ = self._endpoint.client.embeddings
        deadline = time.monotonic() + min(QUERY_SECONDS, self._endpoint.timeout)
        return [self._embed_by(deadline, text) for text in texts]

    def _embed_by(self, deadline: float, text: str) -> Vectors:
        text = _pieces(text)[0]
        while True:
            outcome = self._send([text], seconds=max(round(deadline - time.monotonic(), 1), 0.1))
            if outcome.status == "completed":
                vector: Vectors = self._read(outcome, 1)[0]
                return vector
            if not _is_refusal(outcome) or len(text.encode()) <= _SHORTEST_BYTES:
                break
            text = _halves(text)[0]
        if (outcome.transient or outcome.http_status == 429) and not _is_refusal(outcome):
            self._paused_until, self._pause_cause = time.monotonic() + REST_SECONDS, self._failure(outcome)
        if outcome.status == "timeout":
            raise QueryTimedOut(self._failure(outcome))
        raise ProviderError(self._failure(outcome))

    def declare(self, probe: Vectors) -> dict[str, Any]:
        """All that decides its vectors, as a Package declares it."""
        return probe_declaration(self._endpoint.model, probe)

    def _embed_batches(self, texts: list[str]) -> list[Vectors | _Refusal]:
        results: list[Vectors | _Refusal] = []
        while len(results) < len(texts):
            results += self._embed_batch(texts[len(results) : len(results) + self._most_at_once])[0]
        return results

    def _embed_batch(self, texts: list[str]) -> tuple[list[Vectors | _Refusal], bool]:
        """A result for each text, and whether the server took every text whole."""
        try:
            return list(self._request(texts)), True
        except _Refusal as refusal:
            if len(texts) == 1:
                return [self._in_pieces(texts[0], refusal)], False
        middle = (len(texts) + 1) // 2
        (first, first_whole), (second, second_whole) = map(self._embed_batch, (texts[:middle], texts[middle:]))
        if first_whole and second_whole:
            # Each half was taken, so the batch was refused for its number of texts.
            self._most_at_once = min(self._most_at_once, middle)
        return first + second, first_whole and second_whole

    def _in_pieces(self, text: str, refusal: _Refusal) -> Vectors | _Refusal:
        if len(text.encode()) <= _SHORTEST_BYTES:
            # A server that refuses everything must stop the run, instead of being asked about every chunk.
            if (probe := self._send([PROBE])).status != "completed":
                raise ProviderError(self._failure(probe))
            return refusal
        vectors = []
        for half in _halves(text):
            [result], _ = self._embed_batch([half])
            if isinstance(result, _Refusal):
                return result
            vectors.append(result)
        total: Vectors = np.sum(vectors, axis=0)
        return total

    def _request(self, texts: list[str]) -> Vectors:
        outcome = with_retries(lambda: self._send(texts), is_final=_is_refusal)
        if outcome.status == "completed":
            return self._read(outcome, len(texts))
        # A 500 that lasts may also come from one text, as when a model gives NaN for it.
        if _is_refusal(outcome) or outcome.http_status == 500:
            raise _Refusal(self._failure(outcome))
        raise ProviderError(self._failure(outcome))

    def _send(self, texts: list[str], seconds: float | None = None) -> Outcome:
        model, encoding = self._endpoint.model, self._encoding
        outcome = self._endpoint.send(
            lambda client: client.embeddings.with_raw_response.create(
                model=model, input=texts, encoding_format=encoding
            ),
            seconds=seconds,
            patient=seconds is None,
        )
        if encoding == "base64" and _is_refusal(outcome) and re.search("encoding_format|base64", outcome.raw or ""):
            self._encoding = "float"
            return self._send(texts, seconds)
        return outcome

    def _read(self, outcome: Outcome, count: int) -> Vectors:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            items = sorted(json.loads(outcome.raw or "")["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([_floats(item["embedding"]) for item in items], dtype=np.float64)
            if vectors.ndim == 2 and len(vectors) == count and vectors.size and np.isfinite(vectors).all():
                return unit_length(vectors)
        raise ProviderError(f"the embedding model {self._endpoint.model} did not answer with one vector for each text")

    def _failure(self, outcome: Outcome) -> str:
        return f"the embedding model {self._endpoint.model} failed: {outcome.describe()}"


def _is_refusal(outcome: Outcome) -> bool:
    if outcome.http_status == 500:
        return bool(_TOO_LARGE.search(outcome.detail or ""))
    return outcome.http_status in (400, 413, 422)


def _pieces(text: str) -> list[str]:
    if len(text.encode()) <= _LONGEST_BYTES:
        return [text]
    return [piece for half in _halves(text) for piece in _pieces(half)]


def _halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    space = text.rfind(" ", middle - middle // 4, middle)
    cut = space if space > 0 else middle
    return text[:cut], text[cut:]


def _floats(embedding: Any) -> Any:
    # We ask for base64, which some servers ignore.
    return np.frombuffer(base64.b64decode(embedding), "<f4") if isinstance(embedding, str) else embedding
