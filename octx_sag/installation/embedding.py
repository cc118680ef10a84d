"""`embed_octx`: embed a Package once, so that each machine that installs it need not."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import octx
from octx_sag.errors import SagError
from octx_sag.indexing.inputs import embedding_inputs
from octx_sag.indexing.jobs import Progress, run_jobs
from octx_sag.indexing.rows import package_chunks
from octx_sag.indexing.vectors_file import Unusable, asset_of, checked_vectors, write_vectors_file
from octx_sag.installation.intake import StrPath, take_in
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.providers.embedders import PROBE, Embedder
from octx_sag.providers.endpoint import ProviderError, TextsRefused
from octx_sag.storage.index import batches


@dataclass(frozen=True)
class EmbedResult:
    """The file that was written. Of its `vectors`, `reused` came from an earlier file and `embedded` are new."""

    output: Path
    model: str
    fingerprint: str
    vectors: int
    reused: int
    embedded: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag embed --json` prints it."""
        return asdict(self) | {"output": str(self.output)}


def embed_octx(
    package: StrPath,
    *,
    previous: StrPath | None = None,
    embedder: Embedder | None = None,
    rules: str | None = None,
    limits: octx.ArchiveLimits | None = None,
) -> EmbedResult:
    """Write `PACKAGE.vectors`. Text that the Asset's last Release also had is not embedded again.

    Args:
        previous: The source of the last Release. Without it, the Asset's vectors files in the same folder are used.
        embedder: Defaults to the one that the environment names, as at an install.

    Raises:
        OctxValidationError: The Package is invalid.
        ProviderError: The embedder failed. The file holds the vectors so far, and the next run goes on from there.
    """
    embedder = embedder or configured_embedder()
    if embedder is None:
        raise SagError("There is no embedder, since OCTX_SAG_EMBED_LOCAL is off.", code="OCTX_SAG_SETTING")
    path = Path(os.path.abspath(os.path.expanduser(package)))
    output = Path(f"{path}.vectors")
    asset_id, texts = _texts_of(path, embedder, rules, limits)
    declaration = embedder.declare(embedder.embed([PROBE])[0])

    def texts_of(hashes: list[bytes]) -> dict[bytes, str]:
        return {key: texts[key] for key in hashes}

    vectors: dict[bytes, bytes] = {}
    notes = []
    with _earlier_files(output, asset_id, previous, limits) as files:
        for file in files:
            if missing := _without(texts, vectors):
                try:
                    vectors |= checked_vectors(file, missing, texts_of, embedder, declaration)
                except Unusable as why:
                    notes.append(f"{file.name} was passed over: {why}.")
    reused = len(vectors)
    try:
        notes += _embed_into(vectors, _without(texts, vectors), embedder, declaration["dimensions"])
    except (ProviderError, KeyboardInterrupt):
        if len(vectors) > reused:
            write_vectors_file(output, vectors, declaration, asset_id)
        raise
    write_vectors_file(output, vectors, declaration, asset_id)
    fingerprint = octx.vector_config_fingerprint(declaration)
    return EmbedResult(output, declaration["model"], fingerprint, len(vectors), reused, len(vectors) - reused, notes)


def _texts_of(
    path: Path, embedder: Embedder, rules: str | None, limits: octx.ArchiveLimits | None
) -> tuple[str, dict[bytes, str]]:
    """The Asset's ID, and all that an install would give the embedder."""
    with take_in(path, rules, limits) as intake:
        found = intake.candidate
        if not found.report.format.valid:
            raise octx.OctxValidationError(f"{path.name} is invalid.", found.report, path=str(path))
        chunks = package_chunks(intake.package, found.structure == "valid", found.has_vectors)
        return intake.release().asset_id, embedding_inputs(chunks, embedder)


def _without(texts: Mapping[bytes, str], vectors: Mapping[bytes, bytes]) -> dict[bytes, str]:
    return {key: text for key, text in texts.items() if key not in vectors}


@contextmanager
def _earlier_files(
    output: Path, asset_id: str, previous: StrPath | None, limits: octx.ArchiveLimits | None
) -> Iterator[list[Path]]:
    """What an earlier run left, then the last Release's file."""
    own = [output] if output.exists() else []
    if previous is None:
        others = [file for file in output.parent.glob("*.vectors") if file != output and file.is_file()]
        newest_first = sorted(others, key=lambda file: file.stat().st_mtime_ns, reverse=True)
        last = next((file for file in newest_first if asset_of(file) == asset_id), None)
        yield [*own, last] if last else own
        return
    with octx.previous_release(previous, limits=limits, vectors=True) as package:
        fetched = Path(f"{package}.vectors")
        yield [*own, fetched] if package and fetched.exists() else own


def _embed_into(vectors: dict[bytes, bytes], texts: Mapping[bytes, str], embedder: Embedder, size: int) -> list[str]:
    """Add the vectors of `texts` as they come, and return the notes."""
    progress = Progress("Embedded", len(texts))
    refusals: list[str] = []

    def embed(keys: list[bytes]) -> dict[bytes, bytes]:
        try:
            made = dict(enumerate(embedder.embed([texts[key] for key in keys])))
        except TextsRefused as error:
            made = error.vectors
            refusals.extend(error.causes.values())
        if any(len(vector) != size for vector in made.values()):
            raise ProviderError("the embedding model changed the size of its vectors")
        return {keys[number]: vector.tobytes() for number, vector in made.items()}

    def save(done: list[dict[bytes, bytes]]) -> None:
        for batch in done:
            vectors.update(batch)
            progress.advance(len(batch))

    run_jobs(batches(texts, embedder.batch_size), embed, save, embedder.concurrency)
    return [f"{len(refusals):,} chunks have no vector: {refusals[0]}."] if refusals else []
