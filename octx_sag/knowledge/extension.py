"""The records in `extensions/org.octx.knowledge/1.0/`: the allowlist of what leaves a home.

The docstrings are published in the extension's schemas.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from octx_sag.knowledge.base import Model, Token
from octx_sag.knowledge.carrier_files import NAME_PATTERN
from octx_sag.knowledge.carriers import FileEntry, Kind
from octx_sag.knowledge.changes import EXTENSION
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.items import RelationType

CARRIER_PATH = f"{EXTENSION}/carrier.json"
RELATIONS_PATH = f"{EXTENSION}/relations.jsonl"
FILES_FOLDER = f"{EXTENSION}/carrier"

Digest = Annotated[str, Field(pattern="^sha256:[0-9a-f]{64}$")]


class _Record(Model):
    # As everywhere in OCTX, a reader passes over fields that it does not know.
    model_config = ConfigDict(extra="ignore")


class PublishedFile(FileEntry):
    """A file under carrier/, byte for byte as it was saved."""

    model_config = ConfigDict(extra="ignore")


class CarrierRecord(_Record):
    """carrier.json: the carrier version that this Release publishes."""

    kind: Kind
    name: str = Field(max_length=64, pattern=f"^{NAME_PATTERN}$")
    description: str
    version: int = Field(ge=1, description="The carrier's own count of saved versions, not the Release's version.")
    verification_status: Literal["not_assessed"]
    files: list[PublishedFile]


class EntityRecord(_Record):
    """A resolved entity that a statement names."""

    label: str
    level: str
    entity_id: str | None = Field(default=None, description="Its ID in data/entities.jsonl, if the Package has that.")


class RevisionRecord(_Record):
    """A line of revisions.jsonl: one exact revision, and the OCTX records that were made from it."""

    knowledge_id: Token
    revision_id: Token
    number: int = Field(ge=1)
    digest: Digest = Field(description="SHA-256 of the RFC 8785 form of content.")
    content: Content
    topic: str | None = None
    tags: list[str]
    document_id: str
    entities: dict[str, EntityRecord] = Field(description="By the ID that a statement's subject or object holds.")
    chunk_ids: list[str] = Field(description="In the document's order. Empty if the Package has no structure.")
    event_ids: dict[str, str] = Field(description="By statement_id. Empty if the Package has no structure.")


class RelationRecord(_Record):
    """A line of relations.jsonl: a link between two items of this Release, by knowledge_id."""

    source_id: Token
    type: RelationType
    target_id: Token
    weight: Annotated[float, Field(gt=0, le=1)] | None = None
