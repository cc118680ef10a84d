"""Embed a query, and find the vectors that it may be compared with."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from octx_sag.providers.embedders import PROBE, Embedder, Vectors, is_same_model
from octx_sag.providers.endpoint import ProviderError
from octx_sag.providers.endpoint_embedder import EndpointEmbedder
from octx_sag.storage.enrichments import Space, find_space
from octx_sag.storage.installations import Installation

# The stored probes that each endpoint has been seen to agree with.
_confirmed: WeakKeyDictionary[EndpointEmbedder, set[bytes]] = WeakKeyDictionary()


class Embedded(NamedTuple):
    """A query's vector, the space in which each Installation can be compared with it, and notes on what is amiss."""

    vector: Vectors | None
    spaces: list[Space | None]
    notes: list[str]


def embed_query(
    db: sqlite3.Connection, installed: Sequence[Installation], embedder: Embedder | None, text: str | None
) -> Embedded:
    """Embed the text, if there is one and any Installation has this embedder's vectors."""
    spaces = [find_space(db, each.key, embedder.name if embedder else None) for each in installed]
    vector, notes = None, []
    if embedder and text and any(spaces):
        try:
            made = embedder.embed_query(text)
            spaces = [space if space and _is_its_space(embedder, space, made) else None for space in spaces]
            vector = made
        except ProviderError as error:
            notes.append(f"This search used keywords and entities only: {error.message}.")
    notes += [
        f"{each.name} was embedded by another model ({each.embedder}), so its vectors are not used. "
        "Configure that model again, or run `octx-sag reindex`."
        for each, space in zip(installed, spaces, strict=True)
        if embedder and each.embedder and not space
    ]
    return Embedded(vector, spaces, notes)


def _is_its_space(embedder: Embedder, space: Space, vector: Vectors) -> bool:
    if space.declaration["dimensions"] != len(vector):
        return False
    # A server answers to any name, so each process asks it once for a vector that the space knows.
    if isinstance(embedder, EndpointEmbedder) and space.probe not in _confirmed.setdefault(embedder, set()):
        if not is_same_model(np.frombuffer(space.probe, "<f4"), embedder.embed_query(PROBE)):
            return False
        _confirmed[embedder].add(space.probe)
    return True
