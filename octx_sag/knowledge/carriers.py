"""Carriers and their versions: a skill, a prompt or a plain collection, made from exact knowledge revisions."""

import hashlib
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.items import RelationType

MAX_GENERATED_ITEMS = 100

Kind = Literal["skill", "prompt", "collection"]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
ReminderCode = Literal[
    "revision_changed",
    "not_retained",
    "labels_changed",
    "entities_changed",
    "relations_changed",
    "binding_stale",
    "source_unavailable",
    "incorporated_unavailable",
    "current_unavailable",
]


class FileEntry(Model):
    """A carrier's file. The path is relative to a skill's folder; a prompt has the one file `<name>.md`."""

    path: str
    sha256: Sha256
    size: int = Field(ge=0)
    executable: bool


class CarrierFile(Model):
    """A carrier's file with its bytes, which are Base64 in JSON."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: str
    data: bytes
    executable: bool = False

    def entry(self) -> FileEntry:
        """The file without its bytes."""
        sha256 = hashlib.sha256(self.data).hexdigest()
        return FileEntry(path=self.path, sha256=sha256, size=len(self.data), executable=self.executable)


class Pin(Model):
    """An item as a carrier version holds it: one exact revision, with the labels that the item had then."""

    knowledge_id: str
    revision_id: str
    revision: int
    title: str
    topic: str | None
    tags: list[str]


class PinnedEntity(Model):
    """A resolved entity as it is published. `key` is its library object's ID, else its own."""

    key: str
    label: str
    level: str
    description: str
    qualifiers: tuple[str, ...]


class PinnedRelation(Model):
    """A relation between two items of a carrier version."""

    source_id: str
    type: RelationType
    target_id: str
    weight: float | None


class Ties(Model):
    """What a version publishes that lives outside its revisions, as it was when the version was saved.

    Attributes:
        entities: By item, then by the ID that a statement uses.
    """

    entities: dict[str, dict[str, PinnedEntity]]
    relations: list[PinnedRelation]


class Carrier(Model):
    """A carrier, with the number and description of its newest version."""

    carrier_id: str
    name: str
    kind: Kind
    version: int
    description: str
    item_count: int


class CarrierVersion(Model):
    """One immutable state of a carrier.

    Attributes:
        baseline: The number of the version that it was made from.
        pins: Empty for an adopted skill, whose files are its author's alone.
        ties: None in a version that store schema 1 saved.
    """

    carrier_id: str
    name: str
    kind: Kind
    number: int
    baseline: int | None
    digest: str
    description: str
    pins: list[Pin]
    files: list[FileEntry]
    actor: str
    created_at: str
    ties: Ties | None = None


class CarrierChange(Model):
    """What to change for the next version. Items that stay move on to their head revisions.

    Attributes:
        items: The whole selection, in order, in place of the baseline's.
        topic: Add the retained items that have this topic and every one of `tags`. Either may be left out.
        objects: Add the retained items about these library objects.
        files: The manual text and assets, in place of the baseline's.
    """

    items: list[str] | None = None
    add: list[str] = Field(default=[])
    remove: list[str] = Field(default=[])
    topic: str | None = None
    tags: list[str] = Field(default=[])
    objects: list[str] = Field(default=[])
    description: str | None = None
    files: list[CarrierFile] | None = None


class Replacement(Model):
    """An item whose revision or labels move on."""

    old: Pin
    new: Pin


class CarrierPreview(Model):
    """What saving a change would do.

    Attributes:
        token: Pass it when saving. It stops matching once a revision, decision, label, file or the baseline changes.
        changed: Whether saving would make a new version.
        retied: The items whose entities or relations differ from the baseline's.
        text: The skill's `SKILL.md`, or the prompt.
        diff: A unified diff of `text` from the baseline's.
        file_changes: `added`, `changed` or `removed`, for each path that differs from the baseline.
    """

    name: str
    kind: Kind
    baseline: int | None
    token: str
    changed: bool
    description: str
    added: list[Pin]
    replaced: list[Replacement]
    removed: list[Pin]
    kept: list[Pin]
    retied: list[Pin]
    files: list[FileEntry]
    file_changes: dict[str, Literal["added", "changed", "removed"]]
    text: str
    diff: str
    warnings: list[str]


class Reminder(Model):
    """Something that happened to an item since a carrier version took it in."""

    code: ReminderCode
    knowledge_id: str
    title: str
    message: str


class CarrierReminders(Model):
    """The reminders for one carrier version. `edited_copies` are places on disk that hold changes not yet saved."""

    carrier_id: str
    name: str
    version: int
    reminders: list[Reminder]
    edited_copies: list[str]


class Use(Model):
    """One use of a carrier version: `materialized` to the path `where`, or `reported` by a person."""

    carrier_id: str
    number: int
    how: Literal["materialized", "reported"]
    where: str
    note: str
    actor: str
    used_at: str


class Release(Model):
    """An attempt to publish a carrier version. Only a `ready` one has a Package, and uses up its version."""

    version: str
    carrier_version: int
    status: Literal["building", "ready", "failed"]
    reason: str | None
    content_digest: str
    asset_id: str | None
    package_digest: str | None
    created_at: str
