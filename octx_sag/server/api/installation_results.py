"""What the installation routes answer. Each has the fields that the CLI prints with `--json`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from octx_sag.installation.plan import Action
from octx_sag.knowledge.changes import KnowledgeChange
from octx_sag.server.api.common import Error
from octx_sag.storage.installations import HistoryEntry, Release, State


class _Result(BaseModel):
    # A field that a workflow gains reaches clients at once. A test then asks for its description here.
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class _Installed(_Result):
    asset_id: str
    name: str
    """The local name if there is one, else the publisher's."""
    version: str
    package_digest: str
    state: State
    """Keyword search works in each state. `ready` means that the whole index is there."""
    reason: str | None
    """Why the state is `degraded`."""
    signer: str | None
    """The fingerprint of the key whose signature was verified."""


class InstallationSummary(_Installed):
    """An Asset in this home, at the Release that serves."""

    local_name: str | None
    tags: list[str]
    source: str | None
    """The feed or URL that the Release came from. Null for a file."""
    available_version: str | None
    """A higher version that the source had when it was last asked."""
    pinned: bool
    """Whether a project pins it. Only the project's commands can then change it."""


class InstallationList(_Result):
    """Every Installation, by name."""

    installations: list[InstallationSummary]


class InstallationDetails(InstallationSummary):
    """An Installation, with how much of it is indexed."""

    release: Release
    package_path: str
    """Where the home keeps the Package."""
    structure: Literal["imported", "rebuilt"]
    """Whether the chunks, events and entities came with the Package, or were made here."""
    documents: int
    chunks: int
    embedded: int
    """The chunks that have a vector."""
    embedding_model: str | None
    extracted: int
    """The rebuilt chunks that a language model has read."""
    is_indexing: bool
    """Whether a process is working on its index now."""
    is_updating: bool
    """Whether this server is fetching or installing its update now."""


class Uninstalled(InstallationSummary):
    """What an Installation was."""

    stays: list[str]
    """A sentence on each thing in the home that still holds text of it."""


class InstallationHistory(_Result):
    """Every switch and every kept Release, oldest first."""

    history: list[HistoryEntry]
    releases: list[Release]


class LeftOut(_Result):
    """A file of a damaged Package that its recovery does not hold."""

    path: str
    reason: str


class InstallResult(_Installed):
    """What an install or a switch did."""

    action: Action
    previous_digest: str | None
    """The Package Digest of the Release that it replaced."""
    knowledge_changes: list[KnowledgeChange]
    """For a carrier, the knowledge that differs from that Release."""
    notes: list[str]
    left_out: list[LeftOut]


class Issue(_Result):
    """One finding of the validator."""

    code: str
    severity: Literal["error", "warning"]
    message: str
    remedy: str
    path: str | None = None
    line: int | None = None
    record_id: str | None = None


class Layer(_Result):
    """The verdict on the format layer or on one capability."""

    declared: bool
    valid: bool | None
    """Null if the capability is not known here."""
    version: str | None
    fully_validated: bool
    issues: list[Issue]


class Validation(_Result):
    """The report that `octx validate --json` prints."""

    valid: bool
    fully_validated: bool
    format: Layer
    capabilities: dict[str, Layer]
    issues: list[Issue]
    rules: str
    package_digest: str | None


class ServingRelease(_Result):
    """The Release that serves now."""

    version: str
    package_digest: str


class Confirmation(_Result):
    """What a person must agree to. Send its `kind` in `confirm`."""

    kind: str
    reason: str


class InstallPlan(_Result):
    """What installing a Package would do. If the Package is invalid, its identity is only what it claims."""

    action: Action
    asset_id: str | None
    name: str | None
    version: str | None
    package_digest: str | None
    signer: str | None
    current: ServingRelease | None
    confirmations: list[Confirmation]
    notes: list[str]
    left_out: list[LeftOut]
    validation: Validation


class Upload(_Result):
    """A Package that waits to be installed."""

    upload_id: str
    plan: InstallPlan


class UploadState(_Result):
    """How far an upload has come."""

    state: Literal["waiting", "installing", "installed"]
    result: InstallResult | None = None
    error: Error | None = None
    """Why the last attempt to install it failed."""


class ComparedRelease(_Result):
    """One side of a comparison."""

    asset_id: str
    name: str
    version: str
    package_digest: str
    invalid_layers: list[str]
    """These count as absent."""


class DocumentChange(_Result):
    """A document that differs. Its ID names it on both sides."""

    document_id: str
    path: str
    old_path: str | None = None
    """Only if it moved."""
    edited: bool | None = None
    """Only if it moved: whether its text changed too."""


class DocumentChanges(_Result):
    """The documents that differ. Each is listed once."""

    added: list[DocumentChange]
    removed: list[DocumentChange]
    moved: list[DocumentChange]
    edited: list[DocumentChange]


class FileChanges(_Result):
    """The paths that differ."""

    added: list[str]
    removed: list[str]
    changed: list[str]


class ReleaseDiff(_Result):
    """What changed between two Releases."""

    old: ComparedRelease
    new: ComparedRelease
    identical: bool
    same_asset: bool
    release_conflict: bool
    """Whether one version has two digests."""
    documents: DocumentChanges
    records: dict[str, dict[str, int]]
    """For each kind of record, how many were `added`, `removed` and `changed`."""
    vectors: dict[str, dict[str, Any]]
    """The same for each target whose vectors differ."""
    extensions: FileChanges
    reserved: FileChanges
    """The `index.md` and `log.md` files."""
    knowledge_changes: list[KnowledgeChange]


class DocumentDiff(_Result):
    """How one document differs."""

    diff: str
    """A unified diff. It is empty if the text is the same."""
