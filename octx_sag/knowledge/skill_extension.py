"""`extensions/org.octx.skills/1.0/`: skill folders in a Package, byte for byte.

The docstrings of the records are published in the extension's schema.
"""

from collections.abc import Sequence

from pydantic import ConfigDict, Field

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.skill_files import Skill

EXTENSION = "extensions/org.octx.skills/1.0"
INDEX_PATH = f"{EXTENSION}/skills.json"
FILES_FOLDER = f"{EXTENSION}/files"


class _Record(Model):
    # As everywhere in OCTX, a reader passes over fields that it does not know.
    model_config = ConfigDict(extra="ignore")


class SkillFileRecord(_Record):
    """A file at files/NAME/PATH. The manifest has its hash."""

    path: str = Field(description="Relative to the skill's folder, with / between names.")
    executable: bool


class SkillRecord(_Record):
    """One skill."""

    name: str = Field(description="The name of its folder.")
    files: list[SkillFileRecord]


class SkillIndex(_Record):
    """skills.json: the Agent Skills that this Release holds."""

    skills: list[SkillRecord]


def file_path(skill: str, path: str) -> str:
    """Where a skill's file lies in a Package."""
    return f"{FILES_FOLDER}/{skill}/{path}"


def extension_files(skills: Sequence[Skill]) -> dict[str, bytes]:
    """The files of the extension, by their paths in the Package."""
    records = [
        SkillRecord(
            name=skill.name,
            files=[SkillFileRecord(path=path, executable=file.executable) for path, file in skill.files.items()],
        )
        for skill in skills
    ]
    files = {file_path(skill.name, path): file.data for skill in skills for path, file in skill.files.items()}
    return files | {INDEX_PATH: SkillIndex(skills=records).model_dump_json(indent=2).encode() + b"\n"}
