"""Give every chunk a vector: the one it has, else the Package's where that is the same thing, else a new one."""

import json
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np

from octx import (
    ROLE_RECIPES,
    OctxPackage,
    input_sha256,
    recipe_input,
    vector_config_fingerprint,
    vector_profile_fingerprint,
)
from octx_sag.indexing.inputs import embedding_input
from octx_sag.indexing.jobs import Progress, run_jobs
from octx_sag.indexing.rows import CHUNK_ROLE
from octx_sag.indexing.serving import Serving
from octx_sag.providers.embedders import PROBE, Embedder, is_same_model, unit_length
from octx_sag.providers.endpoint import ProviderError, TextsRefused
from octx_sag.storage import enrichments, index
from octx_sag.storage.enrichments import Space

ReadyVectors = Callable[[dict[str, Any]], Iterable[dict[bytes, bytes]]]
"""Given an embedder's declaration, the vectors of that embedder that are at hand: batches, by their input's hash."""

_log = logging.getLogger(__name__)


def shared_declaration(space: Space) -> dict[str, Any]:
    """The space as a shared configuration declares it. That has no recipe, so the input is one of its settings."""
    return space.declaration | {"input": ROLE_RECIPES[CHUNK_ROLE]["recipe_id"]}


def embed_chunks(serving: Serving, embedder: Embedder, ready: ReadyVectors | None = None) -> int:
    """Fill the embedder's space, and return how many texts were left out because it cannot read their language.

    Raises:
        ProviderError: The embedder failed. The vectors so far are saved.
    """
    space = _open_space(serving, embedder)
    with serving.read() as db:
        missing = enrichments.unembedded(db, serving.key, space)
    if missing and ready:
        _take(serving, space, ready(space.declaration), missing)
    if missing and serving.installation.release.has_vectors:
        with serving.open_package() as package:
            _take(serving, space, _reusable(package, space), missing)
    embedded = _embed_missing(serving, space, embedder, missing.values())
    with serving.write() as db:
        enrichments.drop_provisional(db, serving.key, space)
    return len(missing) - embedded


def _take(serving: Serving, space: Space, batches: Iterable[dict[bytes, bytes]], missing: dict[bytes, int]) -> None:
    """Save those of the vectors that are missing, and take them off that list."""
    for batch in batches:
        vectors = {read: vector for read, vector in batch.items() if missing.pop(read, None)}
        with serving.write() as db:
            enrichments.add_vectors(db, serving.key, space, vectors)


def _embed_missing(serving: Serving, space: Space, embedder: Embedder, keys: Collection[int]) -> int:
    progress = Progress("Embedded", len(keys))
    refused: list[tuple[index.ChunkRow, str]] = []

    def embed(inputs: list[tuple[index.ChunkRow, str]]) -> dict[bytes, bytes]:
        chunks, texts = zip(*inputs, strict=True)
        try:
            vectors = dict(enumerate(embedder.embed(list(texts))))
        except TextsRefused as error:
            vectors = error.vectors
            refused.extend((chunks[number], cause) for number, cause in error.causes.items())
        if any(len(vector) != space.declaration["dimensions"] for vector in vectors.values()):
            raise ProviderError(f"the embedding model {space.declaration['model']} changed the size of its vectors")
        return {chunks[number].input_sha256: vector.tobytes() for number, vector in vectors.items()}

    def save(batches: list[dict[bytes, bytes]]) -> None:
        vectors = {read: vector for batch in batches for read, vector in batch.items()}
        with serving.write() as db:
            enrichments.add_vectors(db, serving.key, space, vectors)
        progress.advance(len(vectors))

    readable = ((chunk, text) for chunk in serving.chunks(keys) if (text := embedding_input(chunk, embedder)))
    run_jobs(index.batches(readable, embedder.batch_size), embed, save, embedder.concurrency)
    if refused:
        with serving.read() as db:
            paths = sorted({index.document_name(db, serving.key, chunk.document_id)[0] for chunk, _ in refused})
        more = f" and {len(paths) - 5} more pages" if len(paths) > 5 else ""
        raise ProviderError(f"{refused[0][1]} for text in {', '.join(paths[:5])}{more}")
    return progress.done


def _open_space(serving: Serving, embedder: Embedder) -> Space:
    probe = embedder.embed([PROBE])[0]
    with serving.write() as db:
        enrichments.set_embedder(db, serving.key, embedder.name)
        if space := enrichments.find_space(db, serving.key, embedder.name):
            earlier = np.frombuffer(space.probe, "<f4")
            if is_same_model(earlier, probe):
                # The earlier probe keeps a fingerprint from moving with the hardware.
                return enrichments.redeclare(db, space, embedder.declare(earlier))
            _log.warning("Another model now answers as %s, so every chunk is embedded again.", embedder.name)
        return enrichments.replace_space(db, serving.key, embedder.name, embedder.declare(probe), probe.tobytes())


def _reusable(package: OctxPackage, space: Space) -> Iterator[dict[bytes, bytes]]:
    """The Package's chunk vectors by their input's hash: all of them, or none."""
    if not (target := _matching_target(package, space)):
        _log.info("The Package has no chunk vectors from this embedder, so its chunks are embedded here.")
        return
    recipe = ROLE_RECIPES[CHUNK_ROLE]["recipe"]
    inputs = ((chunk["id"], recipe_input(recipe, chunk)) for chunk in package.iter_chunks())
    hashes = {chunk_id: input_sha256(text) for chunk_id, text in inputs if text is not None}
    for batch in package.iter_vector_batches(target):
        expected = [hashes.get(chunk_id) for chunk_id in batch["record_id"].to_pylist()]
        if None in expected or (target != "chunks" and batch["input_sha256"].to_pylist() != expected):
            _log.warning("The Package's vectors were made of other text than its chunks, so those are embedded again.")
            return
    for batch in package.iter_vector_batches(target):
        vectors = unit_length(batch["vector"].flatten().to_numpy().reshape(-1, space.declaration["dimensions"]))
        pairs = zip(batch["record_id"].to_pylist(), vectors, strict=True)
        yield {bytes.fromhex(hashes[chunk_id]): vector.tobytes() for chunk_id, vector in pairs}


def _matching_target(package: OctxPackage, space: Space) -> str | None:
    if "vectors/chunks.arrow" in package.files:
        declared = json.loads(package.read_payload("vectors/config.json"))
        return "chunks" if declared["fingerprint"] == vector_config_fingerprint(shared_declaration(space)) else None
    if "vectors/profiles.json" in package.files:
        constants = {"role": CHUNK_ROLE, "dtype": "float32", "input_hash_algorithm": "sha256"}
        ours = vector_profile_fingerprint(space.declaration | ROLE_RECIPES[CHUNK_ROLE] | constants)
        profiles = json.loads(package.read_payload("vectors/profiles.json"))["profiles"]
        return "chunk_content" if any(profile.get("fingerprint") == ours for profile in profiles) else None
    return None
