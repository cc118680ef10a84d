"""The vectors file that travels beside a Package. `docs/reference/delivery-format.md` specifies it.

No signature covers it, so its vectors count only after the embedder has made a random few of them again.
"""

import hashlib
import json
import random
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import octx
from octx.staging import staged_file
from octx_sag.errors import SagError
from octx_sag.providers.embedders import SAME_MODEL, Embedder
from octx_sag.storage.index import batches

_FORMAT = "octx-vectors/1"
_BATCH_ROWS = 4096
_SPOT_CHECKS = 8


class Unusable(Exception):
    """Why a vectors file must be passed over."""


def write_vectors_file(path: Path, vectors: Mapping[bytes, bytes], declaration: dict[str, Any], asset_id: str) -> None:
    """Write float32 vectors, given by their input's hash. The same vectors give the same bytes."""
    pa = _pyarrow()
    hashes = sorted(vectors)
    checksum = hashlib.sha256()
    for key in hashes:
        checksum.update(key + vectors[key])
    metadata = {
        "octx.format": _FORMAT,
        "octx.asset_id": asset_id,
        "octx.embedder": json.dumps(declaration, sort_keys=True),
        "octx.fingerprint": octx.vector_config_fingerprint(declaration),
        "octx.checksum": f"sha256:{checksum.hexdigest()}",
    }
    schema = _columns(declaration["dimensions"]).with_metadata(metadata)
    with staged_file(path) as file, pa.ipc.new_file(file, schema) as writer:
        for keys in batches(hashes, _BATCH_ROWS):
            floats = np.frombuffer(b"".join(vectors[key] for key in keys), "<f4")
            column = pa.FixedSizeListArray.from_arrays(floats, declaration["dimensions"])
            writer.write_batch(pa.record_batch([pa.array(keys, pa.binary(32)), column], schema=schema))


def asset_of(path: Path) -> str | None:
    """The Asset that a vectors file was made for. None if it cannot be read."""
    try:
        first = next(octx.read_arrow_file(path), None)
    except (octx.OctxError, OSError):
        return None
    return None if first is None else _metadata(first).get("octx.asset_id")


def checked_vectors(
    path: Path,
    wanted: Container[bytes],
    texts_of: Callable[[list[bytes]], Mapping[bytes, str]],
    embedder: Embedder,
    declaration: dict[str, Any],
) -> dict[bytes, bytes]:
    """The file's vectors of the wanted inputs, by their hash.

    Args:
        texts_of: What the embedder is given for some of those inputs.

    Raises:
        Unusable: The file is damaged, or another embedder made it.
        ProviderError: The embedder failed.
    """
    try:
        vectors = {key: vector for key, vector in _rows(path, declaration) if key in wanted}
    except octx.OctxError as error:
        raise Unusable(f"it is damaged ({error.message})") from None
    except OSError as error:
        raise Unusable(f"it cannot be read ({error.strerror})") from None
    # Whoever wrote the file must not be able to foresee the sample.
    sample = texts_of(random.SystemRandom().sample(list(vectors), min(_SPOT_CHECKS, len(vectors))))
    if vectors and not sample:
        raise Unusable("its vectors are of text that this embedder does not read")
    for keys in batches(sample, embedder.batch_size):
        for key, ours in zip(keys, embedder.embed([sample[key] for key in keys]), strict=True):
            if not _is_same(ours, np.frombuffer(vectors[key], "<f4")):
                raise Unusable("its vectors are not those that this embedder makes")
    return vectors


def _is_same(ours: Any, theirs: Any) -> bool:
    # For unit vectors this is the test of their cosine. It also holds for two vectors of zeros.
    return bool(len(ours) == len(theirs) and np.sum((ours - theirs) ** 2) <= 2 * (1 - SAME_MODEL))


def _rows(path: Path, declaration: dict[str, Any]) -> Iterator[tuple[bytes, bytes]]:
    """Each hash with its vector. A wrong checksum is raised only after the last."""
    checksum, declared = hashlib.sha256(), None
    for batch in octx.read_arrow_file(path):
        if declared is None:
            declared = _check_header(batch, declaration)
        floats = batch["vector"].flatten()
        if batch["input_sha256"].null_count or batch["vector"].null_count or floats.null_count:
            raise Unusable("it is damaged (a value is missing)")
        matrix = floats.to_numpy().reshape(-1, declaration["dimensions"])
        # One long vector would outrank all others in every search, and a sample would miss it.
        with np.errstate(all="ignore"):
            if not np.all(np.linalg.norm(matrix, axis=1) <= 1.001):
                raise Unusable("it is damaged (a vector is not of unit length)")
        for key, row in zip(batch["input_sha256"].to_pylist(), matrix, strict=True):
            vector = row.tobytes()
            checksum.update(key + vector)
            yield key, vector
    if declared is not None and declared != f"sha256:{checksum.hexdigest()}":
        raise Unusable("it is damaged (its checksum is wrong)")


def _check_header(batch: Any, declaration: dict[str, Any]) -> str:
    """Return the checksum that the file declares."""
    metadata = _metadata(batch)
    if metadata.get("octx.format") != _FORMAT:
        raise Unusable("it is not a vectors file of a version that is known here")
    if metadata.get("octx.fingerprint") != octx.vector_config_fingerprint(declaration):
        raise Unusable(f"it is from another embedder than {declaration['model']}")
    if not batch.schema.equals(_columns(declaration["dimensions"])):
        raise Unusable("it is damaged (its columns are wrong)")
    return metadata.get("octx.checksum", "")


def _metadata(batch: Any) -> dict[str, str]:
    pairs = (batch.schema.metadata or {}).items()
    return {key.decode(errors="replace"): value.decode(errors="replace") for key, value in pairs}


def _columns(dimensions: int) -> Any:
    pa = _pyarrow()
    vector = pa.list_(pa.float32(), dimensions)
    return pa.schema([pa.field("input_sha256", pa.binary(32), False), pa.field("vector", vector, False)])


def _pyarrow() -> Any:
    """Windows on ARM64 has no pyarrow. An install there passes over the file, and embeds the chunks itself."""
    try:
        import pyarrow
    except ModuleNotFoundError:
        message = "Writing a vectors file needs pyarrow, which is not installed."
        raise SagError(message, code="OCTX_PYARROW_MISSING") from None
    return pyarrow
