"""Take an Installation's vectors from the vectors file that came with its Release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from octx_sag.indexing.inputs import embedding_inputs
from octx_sag.indexing.serving import Serving
from octx_sag.providers.embedders import Embedder
from octx_sag.storage import enrichments
from octx_sag.storage.home import Home
from octx_sag.storage.packages import kept_path


class ShippedVectors:
    """The vectors file beside the kept Package, if there is one. `notes` says why it was passed over."""

    def __init__(self, home: Home, serving: Serving, embedder: Embedder) -> None:
        self.notes: list[str] = []
        self._path = Path(f"{kept_path(home, serving.installation.release.package_digest)}.vectors")
        self._serving = serving
        self._embedder = embedder

    def batches(self, declaration: dict[str, Any]) -> Iterator[dict[bytes, bytes]]:
        """The vectors that the Installation lacks, by their input's hash."""
        serving = self._serving
        if not self._path.exists():
            return
        # This loads pyarrow, which an install without the file does not need.
        from octx_sag.indexing.vectors_file import Unusable, checked_vectors

        with serving.read() as db:
            missing = enrichments.unembedded(
                db, serving.key, enrichments.find_space(db, serving.key, self._embedder.name)
            )

        def texts_of(hashes: list[bytes]) -> dict[bytes, str]:
            return embedding_inputs(serving.chunks(missing[key] for key in hashes), self._embedder)

        try:
            yield checked_vectors(self._path, missing, texts_of, self._embedder, declaration)
        except Unusable as why:
            release = serving.installation.release
            self.notes.append(f"The vectors file of {release.name} {release.version} was passed over: {why}.")
