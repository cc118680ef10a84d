"""`iter_chunks`: an Installation's chunks, for a stack that searches them by itself."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from octx_sag.errors import SagError
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home


@dataclass(frozen=True)
class Chunk:
    """A Source Chunk, with the fields that a search result has.

    Attributes:
        ordinal: Its place in its document.
        start_line: Where it starts in the document's body, if it was cut from there.
        vector: Of unit length. None if vectors were not asked for, or if the embedder could not read this chunk.
        model: What made the vector. A query must be embedded with the same.
    """

    asset_id: str
    name: str
    version: str
    package_digest: str
    document_id: str
    path: str
    title: str
    chunk_id: str
    ordinal: int
    heading: str
    text: str
    start_line: int | None
    end_line: int | None
    vector: list[float] | None = None
    model: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """A line of `octx-sag chunks`. It has `vector` and `model` only if vectors were asked for."""
        fields = dict(vars(self))
        if self.model is None:
            del fields["vector"], fields["model"]
        return fields


def iter_chunks(home: Home, asset: str, *, vectors: bool = False) -> Iterator[Chunk]:
    """Every chunk of an Installation, each document's in order. All are of one Release, even during an upgrade.

    Raises:
        NotFound: The Asset is not installed.
        SagError: Vectors were asked for, and it has none.
    """
    # A connection of its own keeps the snapshot apart from whatever the caller does with `home` meanwhile.
    with Home(home.path, project=home.project) as own, own.read() as db:
        installation = installations.resolve(db, asset)
        release = installation.release
        space = enrichments.find_space(db, installation.key, installation.embedder) if vectors else None
        if vectors and not space:
            raise SagError(
                f"{installation.name} has no vectors. `octx-sag reindex` makes them.", code="OCTX_SAG_NO_VECTORS"
            )
        paths = index.document_paths(db, installation.key)
        for row in index.all_chunks(db, installation.key, with_logs=True):
            stored = enrichments.vector_of(db, space, row.input_sha256) if space else None
            yield Chunk(
                asset_id=release.asset_id,
                name=installation.name,
                version=release.version,
                package_digest=release.package_digest,
                document_id=row.document_id,
                path=paths[row.document_id],
                title=row.title,
                chunk_id=row.chunk_id,
                ordinal=row.ordinal,
                heading=row.heading,
                text=row.text,
                start_line=row.start_line,
                end_line=row.end_line,
                vector=array("f", stored).tolist() if stored else None,
                model=space.declaration["model"] if space else None,
            )
