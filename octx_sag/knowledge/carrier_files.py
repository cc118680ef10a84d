"""What a carrier's files must be, whether a person saves them or a Package delivers them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from octx_sag.errors import Refused
from octx_sag.knowledge.base import decode_text, first_repeat, json_digest
from octx_sag.knowledge.carriers import CarrierFile, FileEntry, Kind
from octx_sag.knowledge.frontmatter import split_frontmatter
from octx_sag.knowledge.skill_files import Skill, SkillFile, windows_refuses
from octx_sag.knowledge.skill_rules import (
    MAX_COMPATIBILITY_LENGTH,
    MAX_DESCRIPTION_LENGTH,
    MAX_FRONTMATTER_LENGTH,
    read_instructions,
)

MAX_FILES = 1000
MAX_BYTES = 64 * 2**20
MAX_MAIN_BYTES = 16 * 2**20
NAME_PATTERN = "[a-z0-9]+(?:-[a-z0-9]+)*"


def main_path(kind: Kind, name: str) -> str | None:
    """The file that holds the managed section. A collection has none."""
    return {"skill": "SKILL.md", "prompt": f"{name}.md"}.get(kind)


def is_left_out(name: str) -> bool:
    """Whether a file or folder stays out of carriers. Hidden ones, such as `.env` and `.git`, tend to be private."""
    return name.startswith(".") or name in ("__pycache__", "Thumbs.db", "desktop.ini")


def files_digest(files: Iterable[CarrierFile]) -> str:
    """A digest of paths and bytes. Executable flags are left out, since Windows does not keep them."""
    return json_digest({file.path: file.entry().sha256 for file in files})


def as_skill(name: str, files: Iterable[CarrierFile]) -> Skill:
    """A carrier's files as a skill's folder."""
    return Skill(name, {file.path: SkillFile(file.data, file.executable) for file in files})


def check_name(name: str) -> None:
    """Refuse a name that Agent Skills would, or that some system could not make a folder of."""
    if len(name) > 64 or not re.fullmatch(NAME_PATTERN, name):
        rule = "1 to 64 lowercase letters, digits and single hyphens between them, such as 'api-retries'"
        raise Refused(f"A carrier's name has {rule}. {name!r} does not.")
    if windows_refuses(name):
        raise Refused(f"Windows reserves the name {name!r}. Choose another.")


def check_description(description: object, source: str) -> str:
    """Return the description if it is one."""
    if not isinstance(description, str) or not description.strip() or len(description) > MAX_DESCRIPTION_LENGTH:
        rule = f"1 to {MAX_DESCRIPTION_LENGTH} characters that say what it does and when to use it"
        raise Refused(f"{source} needs a description of {rule}.")
    return description


def check_size(count: int, size: int, source: str) -> None:
    """Refuse more files or bytes than a carrier may hold."""
    if count > MAX_FILES or size > MAX_BYTES:
        message = f"{source} is over a carrier's limit of {MAX_FILES} files and {MAX_BYTES // 2**20} MiB."
        raise Refused(message, code="OCTX_SAG_TOO_LARGE")


def check_entries(kind: Kind, name: str, entries: Sequence[FileEntry]) -> None:
    """Refuse a set of files that does not fit the kind, or that some system would write elsewhere or not at all."""
    check_name(name)
    check_size(len(entries), sum(entry.size for entry in entries), name)
    paths = [entry.path for entry in entries]
    main = main_path(kind, name)
    if main and main not in paths:
        raise Refused(f"The {kind} {name!r} has no {main}.")
    if kind != "skill" and (extra := [path for path in paths if path != main]):
        raise Refused(f"Only a skill has assets, and the {kind} {name!r} has {extra[0]!r}.", path=extra[0])
    for path in paths:
        if not all(map(_is_portable, path.split("/"))) or len(path) > 1024:
            rule = 'is hidden, too long or reserved, ends in a dot or space, or has a control character or \\:*?"<>|'
            raise Refused(f"{path!r} cannot be a carrier's file: a name in it {rule}", path=path)
    folders = sorted({path[: match.start()] for path in paths for match in re.finditer("/", path)})
    names = [*folders, *paths]
    index = first_repeat(map(str.casefold, names))
    if index is not None:
        raise Refused(f"{names[index]!r} is there twice, if case is ignored.", path=names[index])


def main_text_of(file: CarrierFile) -> str:
    """The text of a skill's `SKILL.md` or of a prompt, within the sizes that are parsed."""
    if len(file.data) > MAX_MAIN_BYTES:
        raise Refused(f"{file.path} is over the limit of {MAX_MAIN_BYTES // 2**20} MiB.", code="OCTX_SAG_TOO_LARGE")
    text = decode_text(file.data, file.path)
    if "\r" in text and "\n" not in text:
        raise Refused(f"{file.path} ends its lines with CR alone. Save it with LF or CRLF.", path=file.path)
    closing = re.search(r"\n---[ \t\r]*(?:\n|\Z)", text) if text.startswith("---") else None
    if closing and closing.start() > MAX_FRONTMATTER_LENGTH:
        message = f"{file.path}: the frontmatter is over the limit of {MAX_FRONTMATTER_LENGTH} characters."
        raise Refused(message, code="OCTX_SAG_TOO_LARGE")
    return text


def check_loadable(name: str, file: CarrierFile) -> str:
    """Refuse a `SKILL.md` only if an assistant could not load it as the skill `name`, and return its description."""
    main_text_of(file)
    found = read_instructions(file.path, file.data, name)
    if found.name not in ("", name):
        raise Refused(f"{file.path}: the name in the frontmatter is {found.name!r}, not {name!r}.")
    errors = [problem for problem in found.problems if problem.severity == "error"]
    if errors:
        raise Refused(f"{file.path}:{errors[0].line}: {errors[0].message}.", path=file.path)
    return found.description


def check_frontmatter(kind: Kind, name: str, file: CarrierFile) -> str:
    """Hold a generated main file to the Agent Skills format, as far as it applies, and return its description."""
    data, _ = split_frontmatter(main_text_of(file), file.path)
    if data.get("name") != name:
        raise Refused(f"{file.path}: the name in the frontmatter is {data.get('name')!r}, not {name!r}.")
    if kind == "skill":
        _check_skill(data, file.path)
    return check_description(data.get("description"), file.path)


def _check_skill(data: dict[str, Any], source: str) -> None:
    compatibility, metadata = data.get("compatibility", ""), data.get("metadata") or {}
    if not isinstance(compatibility, str) or len(compatibility) > MAX_COMPATIBILITY_LENGTH:
        raise Refused(f"{source}: compatibility is text of at most {MAX_COMPATIBILITY_LENGTH} characters.")
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        raise Refused(f"{source}: a skill's metadata maps keys to text, with no lists or nested keys.")


def _is_portable(name: str) -> bool:
    return (
        bool(name)
        and not is_left_out(name)
        and not any(unicodedata.category(character) in ("Cc", "Cf", "Cs") for character in name)
        and not windows_refuses(name)
        and unicodedata.is_normalized("NFC", name)
        and len(name.encode()) <= 255
    )
