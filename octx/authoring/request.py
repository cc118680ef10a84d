"""What a caller asks of `create_octx`, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from octx.authoring.summary import BuildSummary
from octx.format.limits import ArchiveLimits
from octx.format.paths import KNOWLEDGE
from octx.format.report import ValidationIssue, ValidationReport
from octx.payloads import Progress


class Request(NamedTuple):
    """The arguments of `create_octx`, with absolute paths."""

    workspace: Path
    is_workspace_named: bool
    output: Path | None
    source: Path | None
    previous: str | None
    name: str | None
    description: str | None
    site_url: str | None
    version: str | None
    bump: str | None
    derive: bool
    capabilities: Mapping[str, Any] | None
    attachments: Sequence[Mapping[str, Any]]
    conversations: Sequence[Mapping[str, Any]]
    exclude: Sequence[str]
    unexclude: Sequence[str]
    include: Sequence[str] | None
    images: bool | None
    includes: bool | None
    keep_structure: bool
    discard: Sequence[str]
    strict: bool
    rules: str | None
    dry_run: bool
    limits: ArchiveLimits
    progress: Progress | None

    def discards(self, path: str) -> bool:
        """Whether the caller gave up what the workspace once had at this path."""
        wanted = (name.replace("\\", "/").removesuffix("/") for name in self.discard)
        return any(f"{path}/".startswith((f"{name}/", f"{KNOWLEDGE}{name}/")) for name in wanted)

    def output_for(self, name: str, version: str) -> Path:
        """The file asked for, else `<name>-<version>.octx` in the current folder."""
        safe = "".join(char if char.isalnum() or char in "._-" else "-" for char in name[:60]).strip(".-")
        return self.output or Path(f"{safe or 'package'}-{version}.octx").absolute()


@dataclass(frozen=True)
class CreateResult:
    """A finished build.

    Attributes:
        document_ids: The ID of each Concept Document, by path.
        status: `ready`; or `planned` after a dry run, whose new IDs and digest are not kept.
        notes: Warnings that leave the Package valid: dead links, unportable names, what SAG would refuse.
    """

    output: Path
    workspace: Path
    asset_id: str
    version: str
    created_at: str
    package_digest: str
    document_ids: Mapping[str, str]
    report: ValidationReport
    status: str
    summary: BuildSummary
    notes: tuple[ValidationIssue, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx create --json` prints it."""
        return {
            "status": self.status,
            "output": str(self.output),
            "workspace": str(self.workspace),
            "asset_id": self.asset_id,
            "version": self.version,
            "created_at": self.created_at,
            "package_digest": self.package_digest,
            "document_ids": dict(self.document_ids),
            "validation": self.report.to_dict(),
            "summary": self.summary.to_dict(),
            "notes": [note.to_dict() for note in self.notes],
        }
