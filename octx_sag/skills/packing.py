"""Make one Package of a folder of skills. It needs no home and keeps no state: the last Release gives the identity."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import octx
from octx_sag.errors import Refused, SagError
from octx_sag.installation.packing import deliver, output_path, scratch_workspace
from octx_sag.knowledge.skill_extension import FILES_FOLDER, extension_files
from octx_sag.knowledge.skill_pages import skill_pages
from octx_sag.knowledge.skill_rules import SkillProblem
from octx_sag.skills.gathering import gather_skills


class SkillsRefused(Refused):
    """Some skill cannot be packed. `problems` lists every error and warning of the folder."""

    code = "OCTX_SAG_SKILLS_INVALID"

    def __init__(self, folder: Path, problems: list[SkillProblem]) -> None:
        super().__init__("\n".join([f"Nothing was packed from {folder}:", *(f"  {each}" for each in problems)]))
        self.problems = problems

    def to_dict(self) -> dict[str, Any]:
        """The `error` object, with `problems`."""
        return super().to_dict() | {"problems": [each._asdict() for each in self.problems]}


@dataclass(frozen=True)
class PackedSkills:
    """A Release of skills, and where its Package was written.

    Attributes:
        unchanged: The skills are those of the previous Release, which was written again.
        new_asset: It follows no earlier Release, so it upgrades nothing.
        skills: The number of files in each skill, by name.
        changes: `added`, `changed` or `removed`, for each file whose bytes differ from the previous Release's.
        left_out: The reason for each file. A name that ends in `/` stands for a folder.
        warnings: How skills break the Agent Skills specification, though assistants load them.
    """

    output: Path
    name: str
    asset_id: str
    version: str
    package_digest: str
    unchanged: bool
    new_asset: bool
    skills: dict[str, int]
    changes: dict[str, str]
    left_out: dict[str, str]
    warnings: list[SkillProblem]

    def to_dict(self) -> dict[str, Any]:
        """The result as `skills pack --json` prints it."""
        return vars(self) | {
            "output": str(self.output),
            "skills": [{"name": name, "files": count} for name, count in self.skills.items()],
            "left_out": [{"path": name, "reason": reason} for name, reason in self.left_out.items()],
            "warnings": [each._asdict() for each in self.warnings],
        }


def pack_skills(
    folder: str | os.PathLike[str],
    *,
    output: str | os.PathLike[str] | None = None,
    name: str | None = None,
    version: str | None = None,
    bump: str | None = None,
    previous: str | os.PathLike[str] | None = None,
) -> PackedSkills:
    """Pack one skill, or every skill below `folder`, byte for byte. Their Markdown becomes pages too.

    Args:
        output: A file, or a folder for `<name>-<version>.octx`. The default is the current folder.
        name: Defaults to the last Release's, else to the folder's.
        version: SemVer. Defaults to 1.0.0 for a new Asset.
        bump: `major`, `minor` or `patch`, in place of `version`. Unchanged skills keep their Release.
        previous: The last Release: a Package's file or URL, or a feed. Without it, the Asset is new.

    Raises:
        SkillsRefused: An assistant could not load some skill, or one holds hidden Unicode or a credential.
        ReleaseVersionError: The skills have changed, and need a higher version.
        OutputExistsError: `output` holds something else.
    """
    if bump and previous is None:
        raise SagError("A bump needs the previous Release, since nothing else is remembered between runs.")
    source = Path(folder).expanduser().resolve()
    gathered = gather_skills(source)
    if any(problem.severity == "error" for problem in gathered.problems):
        raise SkillsRefused(source, gathered.problems)

    files = extension_files(gathered.skills)
    for skill in gathered.skills:
        files |= skill_pages(skill, f"knowledge/{skill.name}")
    last_release = nullcontext() if previous is None else octx.previous_release(previous)
    with last_release as last, scratch_workspace() as workspace:
        if name is None and last is None:
            is_one_skill = (source / gathered.skills[0].main).is_file()
            name = gathered.skills[0].name if is_one_skill else source.name
        workspace.add(files)
        result = workspace.build(rules="core", name=name, version=version, bump=bump, previous=last)
        with octx.open_octx(result.output, validate=False) as package:
            name = str(package.manifest["asset"]["name"])
        target = output_path(output, name, result.version)
        deliver(result.output, result.package_digest, target)
    return PackedSkills(
        output=target,
        name=name,
        asset_id=result.asset_id,
        version=result.version,
        package_digest=result.package_digest,
        unchanged=result.summary.unchanged,
        new_asset=result.summary.new_asset,
        skills={skill.name: len(skill.files) for skill in gathered.skills},
        changes={} if result.summary.new_asset else _changes(result.summary),
        left_out=gathered.left_out,
        warnings=[*gathered.problems, *_unportable(result)],
    )


def _changes(summary: octx.BuildSummary) -> dict[str, str]:
    paths = {"added": summary.added, "changed": summary.changed, "removed": summary.removed}
    changes = {path: what for what, listed in paths.items() for path in listed if path.startswith(f"{FILES_FOLDER}/")}
    return {path.removeprefix(f"{FILES_FOLDER}/"): changes[path] for path in sorted(changes)}


def _unportable(result: octx.CreateResult) -> list[SkillProblem]:
    return [
        SkillProblem("warning", note.path.removeprefix(f"{FILES_FOLDER}/"), None, note.message)
        for note in result.notes
        if note.code == "OCTX_NAME_NOT_PORTABLE" and note.path and note.path.startswith(f"{FILES_FOLDER}/")
    ]
