"""Give every chunk a vector: the one it has, else the Package's where that is the same thing, else a new one."""

import json
import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from octx import (
    ROLE_RECIPES,
    OctxPackage,
    input_sha256,
    open_octx,
    recipe_input,
    vector_config_fingerprint,
    vector_profile_fingerprint,
)
from octx_sag.indexing.jobs import Progress, run_jobs
from octx_sag.indexing.rows import CHUNK_ROLE, model_input
from octx_sag.indexing.serving import Serving
from octx_sag.providers.embedders import PROBE, SAME_MODEL, Embedder, unit_length
from octx_sag.providers.endpoint import ProviderError
from octx_sag.storage import enrichments, index
from octx_sag.storage.enrichments import Space

_log = logging.getLogger(__name__)


def shared_declaration(space: Space) -> dict[str, Any]:
    """The space as a shared configuration declares it. That has no recipe, so the input is one of its settings."""
    return space.declaration | {"input": ROLE_RECIPES[CHUNK_ROLE]["recipe_id"]}


def embed_chunks(serving: Serving, embedder: Embedder) -> None:
    """Fill the embedder's space.

    Raises:
        ProviderError: The embedder failed. The vectors so far are saved.
    """
    space = _open_space(serving, embedder)
    with serving.read() as db:
        missing = enrichments.unembedded(db, serving.key, space)
    if missing and serving.installation.release.has_vectors:
        with open_octx(serving.package_path, validate=False) as package:
            for vectors in _reusable(package, space):
                with serving.write() as db:
                    enrichments.add_vectors(db, serving.key, space, vectors)
                for reused in vectors:
                    missing.pop(reused, None)
    progress = Progress("Embedded", len(missing))

    def embed(chunks: list[index.ChunkRow]) -> dict[bytes, bytes]:
        vectors = embedder.embed([model_input(chunk.heading, chunk.text) for chunk in chunks])
        if vectors.shape[1] != space.declaration["dimensions"]:
            raise ProviderError(f"the embedding model {space.declaration['model']} changed the size of its vectors")
        return {chunk.input_sha256: vector.tobytes() for chunk, vector in zip(chunks, vectors, strict=True)}

    def save(batches: list[dict[bytes, bytes]]) -> None:
        vectors = {read: vector for batch in batches for read, vector in batch.items()}
        with serving.write() as db:
            enrichments.add_vectors(db, serving.key, space, vectors)
        progress.advance(len(vectors))

    run_jobs(index.batches(serving.chunks(missing.values()), embedder.batch_size), embed, save, embedder.concurrency)


def _open_space(serving: Serving, embedder: Embedder) -> Space:
    probe = embedder.embed([PROBE])[0]
    with serving.write() as db:
        enrichments.set_embedder(db, serving.key, embedder.name)
        if space := enrichments.find_space(db, serving.key, embedder.name):
            earlier = np.frombuffer(space.probe, "<f4")
            if np.array_equal(earlier, probe) or (len(earlier) == len(probe) and earlier @ probe >= SAME_MODEL):
                return space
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
