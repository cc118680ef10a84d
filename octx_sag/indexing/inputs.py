"""What an embedder is given of a chunk."""

from collections.abc import Iterable

from octx_sag.providers.embedders import Embedder
from octx_sag.storage.index import ChunkRow
from octx_sag.text.languages import is_foreign
from octx_sag.text.visible import visible_text


def embedding_input(chunk: ChunkRow, embedder: Embedder) -> str | None:
    """The chunk's heading and the text that a reader sees. None if that is in a language the model cannot read."""
    text = visible_text(chunk.text)
    if embedder.english_only and is_foreign(text):
        return None
    return f"{chunk.heading}\n\n{text}"


def embedding_inputs(chunks: Iterable[ChunkRow], embedder: Embedder) -> dict[bytes, str]:
    """The texts to embed for these chunks, by the hash under which a home keeps each one's vector."""
    return {chunk.input_sha256: text for chunk in chunks if (text := embedding_input(chunk, embedder))}
