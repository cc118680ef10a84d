"""Read a folder of hand-written skills, and gather every problem in one run."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import octx
from octx_sag.errors import Refused, SagError
from octx_sag.knowledge.hidden_text import find_hidden
from octx_sag.knowledge.outgoing import credential_problems
from octx_sag.knowledge.skill_files import (
    LITTER,
    MAIN,
    MAX_BYTES,
    MAX_FILES,
    Skill,
    SkillFile,
    is_executable,
    unsafe_reason,
)
from octx_sag.knowledge.skill_rules import SkillProblem, name_problems, read_instructions
from octx_sag.skills.reading import clashing_paths

_MAIN_NAMES = (MAIN, MAIN.lower())
_OUR_OUTPUT = r"[^/]+\.octx(\.sig|\.vectors)?"


@dataclass(frozen=True)
class Gathered:
    """The skills of a folder. The paths of `left_out` and of `problems` are relative to that folder."""

    skills: list[Skill]
    left_out: dict[str, str]
    problems: list[SkillProblem]


def gather_skills(folder: Path) -> Gathered:
    """The skill that `folder` is, or else each skill at any depth below it. Ignore rules apply.

    Raises:
        SagError: It is not a folder.
        Refused: It holds no skill, or is over the limits.
    """
    if not folder.is_dir():
        raise SagError(f"{folder} is not a folder.", path=str(folder))
    selection = octx.select_files(folder)
    roots = _skill_roots(selection.files)
    if not roots:
        unread = [f"{name} ({reason})" for name, reason in selection.left_out.items() if name.endswith(("/", MAIN))]
        hint = f" Left out: {', '.join(unread[:10])}." if unread else ""
        raise Refused(f"{folder} holds no skill: there is no {MAIN} in it or below it.{hint}", path=str(folder))

    members: dict[str, dict[str, os.DirEntry[str]]] = {root: {} for root in roots}
    left_out = dict(selection.left_out)
    for name, entry in sorted(selection.files.items()):
        root = next((each for each in _folders_above(name) if each in members), None)
        if root is None:
            left_out[name] = "in no skill"
        elif LITTER.intersection(name.split("/")) or re.fullmatch(_OUR_OUTPUT, name):
            left_out[name] = "generated"
        else:
            members[root][name.removeprefix(root)] = entry
    _check_size(folder, [entry for entries in members.values() for entry in entries.values()])

    skills = {root: _read_skill(folder, root, entries) for root, entries in members.items()}
    problems = [problem for root, skill in skills.items() for problem in _problems(root, skill)]
    problems += _shared_names(skills)
    problems += _lost_files(left_out)
    return Gathered(sorted(skills.values(), key=lambda skill: skill.name), dict(sorted(left_out.items())), problems)


def _folders_above(name: str) -> list[str]:
    """The folders that hold a file, outermost first. Each ends in a slash, but for the top one, which is empty."""
    return ["", *(name[: match.end()] for match in re.finditer("/", name))]


def _skill_roots(files: Mapping[str, object]) -> list[str]:
    """The outermost folders that have a SKILL.md. One further in belongs to that skill, as a template does."""
    found = {_folders_above(name)[-1] for name in files if name.rpartition("/")[2] in _MAIN_NAMES}
    return sorted(root for root in found if not found.intersection(_folders_above(root)[:-1]))


def _check_size(folder: Path, entries: list[os.DirEntry[str]]) -> None:
    if len(entries) > MAX_FILES or sum(entry.stat().st_size for entry in entries) > MAX_BYTES:
        message = f"{folder} is over the limit of {MAX_FILES} files and {MAX_BYTES // 2**20} MiB of skills."
        raise Refused(message, code="OCTX_SAG_TOO_LARGE", path=str(folder))


def _read_skill(folder: Path, root: str, entries: Mapping[str, os.DirEntry[str]]) -> Skill:
    files = {}
    for path, entry in entries.items():
        data = Path(entry).read_bytes()
        # macOS hands names back decomposed.
        files[unicodedata.normalize("NFC", path)] = SkillFile(data, is_executable(entry.stat().st_mode, data))
    skill = Skill(unicodedata.normalize("NFC", (folder / root).name), files)
    if root:
        return skill
    # A repository that is one skill can be checked out under any name.
    declared = read_instructions(skill.main, files[skill.main].data, skill.name).name
    is_usable = declared and not any(name_problems(declared)) and not unsafe_reason(declared)
    return skill._replace(name=unicodedata.normalize("NFC", declared)) if is_usable else skill


def _problems(root: str, skill: Skill) -> Iterator[SkillProblem]:
    yield from read_instructions(root + skill.main, skill.files[skill.main].data, skill.name).problems
    if skill.main != MAIN:
        yield SkillProblem("warning", root + skill.main, None, f"many assistants look only for {MAIN}, in capitals")
    if reason := unsafe_reason(skill.name):
        yield SkillProblem("error", root or ".", None, f"the folder's name {reason}")
    for path in skill.files:
        if reason := unsafe_reason(path):
            yield SkillProblem("error", root + path, None, f"the name {reason}")
    for path in clashing_paths(skill.files):
        yield SkillProblem("error", root + path, None, "another name differs from it only in case")
    files = {root + path: file.data for path, file in skill.files.items()}
    for path, data in files.items():
        yield from (SkillProblem("error", each.path, each.line, each.message) for each in find_hidden(path, data))
    yield from credential_problems(files)


def _shared_names(skills: Mapping[str, Skill]) -> Iterator[SkillProblem]:
    """An assistant loads only one skill of each name."""
    first: dict[str, str] = {}
    for root, skill in skills.items():
        declared = read_instructions(skill.main, skill.files[skill.main].data, skill.name).name
        for name in dict.fromkeys([skill.name, declared or skill.name]):
            other = first.setdefault(name.casefold(), root)
            if other != root:
                yield SkillProblem("error", root + skill.main, None, f"the skill in {other} is called {name!r} too")


def _lost_files(left_out: Mapping[str, str]) -> Iterator[SkillProblem]:
    """What is left out though nobody asked for that."""
    for name, reason in left_out.items():
        if reason in ("symbolic link", "not a regular file"):
            yield SkillProblem("warning", name, None, f"it is left out: {reason}")
    bare = {name.partition("/")[0] for name, reason in left_out.items() if reason == "in no skill" and "/" in name}
    for name in sorted(bare):
        yield SkillProblem("warning", f"{name}/", None, f"it has files that are left out, with no {MAIN} above them")
