"""What a project's commands take, and what they report."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from octx import ArchiveLimits
    from octx_sag.skills.changes import SkillOutcome


@dataclass(frozen=True)
class Options:
    """How a command fetches and indexes.

    Attributes:
        confirm: What a person has agreed to, as for `import_octx`.
        embed: Whether to give new chunks vectors now.
        offline: Reach no URL. Sources on this machine are still read.
        progress: Called with the bytes downloaded since the last call, and the size of that file.
    """

    confirm: Collection[str] = ()
    embed: bool = True
    offline: bool = False
    limits: "ArchiveLimits | None" = None
    progress: Callable[[int, int], None] | None = None


@dataclass(frozen=True)
class PackageOutcome:
    """What became of one of the project's Packages.

    Attributes:
        state: Its Installation's, with `reason`. None if it was removed.
        pages: After `update`, the pages that differ from `previous_version`, as `octx diff` lists them.
    """

    name: str
    action: Literal["added", "updated", "removed", "unchanged"]
    asset_id: str
    version: str
    package_digest: str
    signer: str | None
    previous_version: str | None = None
    state: str | None = None
    reason: str | None = None
    pages: dict[str, list[dict[str, Any]]] | None = None


@dataclass(frozen=True)
class ProjectResult:
    """The project's Packages after a command, and what happened to its skill folders."""

    project: str
    packages: list[PackageOutcome]
    skills: "SkillOutcome"
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        packages = [asdict(each) for each in self.packages]
        return {"project": self.project, "packages": packages, "skills": self.skills.to_list(), "notes": self.notes}
