"""The numbers by which the index knows names and entities."""

import json
import struct
from collections.abc import Collection
from functools import lru_cache
from hashlib import blake2b

from octx_sag.indexing.words import split_words
from octx_sag.storage.index import ChunkRow


@lru_cache(maxsize=65_536)
def name_key(name: str) -> int:
    """A 64-bit number that is the same for names that differ only in case, punctuation or a leading `the`."""
    return words_key(split_words(name))


def words_key(words: list[str]) -> int:
    """The `name_key` of a name that is already split."""
    return key_of("".join(words[1:] if words[:1] == ["the"] else words))


def key_of(text: str) -> int:
    """A signed 64-bit hash, which SQLite and numpy both hold."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def pack(keys: Collection[int]) -> bytes:
    """One of a chunk's lists, as the store holds it."""
    return struct.pack(f"<{len(keys)}q", *keys)


def unpack(keys: bytes) -> tuple[int, ...]:
    """The keys in one of a chunk's lists."""
    return struct.unpack(f"<{len(keys) // 8}q", keys)


def names_of(chunk: ChunkRow) -> dict[int, str]:
    """The chunk's entities or names, by their keys."""
    return dict(zip(unpack(chunk.entities), json.loads(chunk.names), strict=True))
