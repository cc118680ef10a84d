"""Embed a query, and find the vectors that it may be compared with."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from octx_sag.providers.embedders import PROBE, Embedder, Vectors, is_same_model
from octx_sag.providers.endpoint import ProviderError
from octx_sag.providers.endpoint_embedder import EndpointEmbedder, QueryTimedOut
from octx_sag.search.pauses import is_paused, pause
from octx_sag.storage.enrichments import Space, find_space
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation

# The stored probes that each endpoint has been seen to agree with.
_confirmed: WeakKeyDictionary[EndpointEmbedder, set[bytes]] = WeakKeyDictionary()


class Embedded(NamedTuple):
    """A query's vector, the space in which each Installation can be compared with it, and notes on what is amiss."""

    vector: Vectors | None
    spaces: list[Space | None]
    notes: list[str]


def embed_query(
    home: Home, db: sqlite3.Connection, installed: Sequence[Installation], embedder: Embedder | None, text: str | None
) -> Embedded:
    """Embed the text, if there is one and any Installation has this embedder's vectors."""
    spaces = [find_space(db, each.key, embedder.name if embedder else None) for each in installed]
    vector, notes = None, []
    if embedder and text and any(spaces):
        try:
            vector, probe = _vectors(home, embedder, text, spaces)
            spaces = [space if space and _is_its_space(embedder, space, vector, probe) else None for space in spaces]
        except ProviderError as error:
            notes.append(f"This search used keywords and entities only: {error.message}.")
    notes += [
        f"{each.name} was embedded by another model ({each.embedder}), so its vectors are not used. "
        "Configure that model again, or run `octx-sag reindex`."
        for each, space in zip(installed, spaces, strict=True)
        if embedder and each.embedder and not space
    ]
    return Embedded(vector, spaces, notes)


def _vectors(home: Home, embedder: Embedder, text: str, spaces: list[Space | None]) -> tuple[Vectors, Vectors | None]:
    """The query's vector, and that of `PROBE` if a space has yet to be checked against it."""
    if not isinstance(embedder, EndpointEmbedder):
        return embedder.embed_query(text), None
    if is_paused(home, embedder):
        raise ProviderError("the embedding model timed out a moment ago, and is left alone for now")
    # A server answers to any name, so each process asks it once for a vector that the space knows.
    is_confirmed = all(space.probe in _confirmed.get(embedder, ()) for space in spaces if space)
    try:
        if is_confirmed:
            return embedder.embed_query(text), None
        vector, probe = embedder.embed_queries([text, PROBE])
    except QueryTimedOut:
        pause(home, embedder)
        raise
    return vector, probe


def _is_its_space(embedder: Embedder, space: Space, vector: Vectors, probe: Vectors | None) -> bool:
    if space.declaration["dimensions"] != len(vector):
        return False
    if isinstance(embedder, EndpointEmbedder) and probe is not None:
        if not is_same_model(np.frombuffer(space.probe, "<f4"), probe):
            return False
        _confirmed.setdefault(embedder, set()).add(space.probe)
    return True
