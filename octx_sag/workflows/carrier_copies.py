"""A carrier's files on disk: a skill's folder, or a prompt's file."""

import os
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from octx import select_files
from octx_sag.errors import Refused
from octx_sag.knowledge.carrier_files import check_size, files_digest, is_left_out
from octx_sag.knowledge.carriers import CarrierFile, Kind
from octx_sag.knowledge.skill_files import is_executable
from octx_sag.storage import carriers as store
from octx_sag.storage.home import Home

# A carrier takes node_modules in, and refuses the other two.
_NOT_IGNORE_RULES = ("node_modules", "symbolic link", "not a regular file")


class Copy(NamedTuple):
    """The files read from `path`, and the names there that were left out as hidden or ignored."""

    path: Path
    files: list[CarrierFile]
    left_out: list[str]


def read_copy(path: str | os.PathLike[str], kind: Kind, name: str, *, ignore_rules: bool = True) -> Copy:
    """Read a skill's folder (or the folder of a `SKILL.md`), or a prompt's file, whatever they are called.

    Args:
        ignore_rules: Leave out what git or an `.octxignore` ignores.

    Raises:
        Refused: It holds a link or a special file, or is over the limits.
    """
    root = Path(path).resolve()
    if kind == "collection":
        raise Refused("A collection has no files.")
    if kind == "skill" and root.name == "SKILL.md":
        root = root.parent
    if root.exists() and root.is_dir() != (kind == "skill"):
        raise Refused(f"{root} cannot be a {kind}: a skill is a folder with a SKILL.md, and a prompt is one file.")
    left_out: list[str] = []
    ignored = _ignored(root) if ignore_rules and root.is_dir() else set()
    found = _walk(root, root, ignored, left_out) if kind == "skill" else iter([(f"{name}.md", root)])
    files: list[CarrierFile] = []
    size = 0
    for relative, file in found:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise Refused(f"{file} is not a regular file. A carrier holds no links.", path=str(file))
        size += status.st_size
        check_size(len(files) + 1, size, str(root))
        data = file.read_bytes()
        executable = kind == "skill" and is_executable(status.st_mode, data)
        files.append(CarrierFile(path=relative, data=data, executable=executable))
    return Copy(root, files, left_out)


def edited_copies(home: Home, carrier_id: str, kind: Kind, name: str) -> list[str]:
    """The places where a carrier was written or read, and that have been edited since."""
    with home.read() as db:
        known = store.copies(db, carrier_id)
    return [path for path, digest in known.items() if os.path.exists(path) and not _holds(path, kind, name, digest)]


def _holds(path: str, kind: Kind, name: str, digest: str) -> bool:
    """Whether the files at `path` have this digest: all that we wrote there, or those that we read."""
    try:
        return any(files_digest(read_copy(path, kind, name, ignore_rules=r).files) == digest for r in (False, True))
    except (OSError, Refused):
        return False


def _ignored(root: Path) -> set[Path]:
    reasons = select_files(root).left_out
    return {root / name for name, reason in reasons.items() if reason not in _NOT_IGNORE_RULES}


def _walk(root: Path, folder: Path, ignored: set[Path], left_out: list[str]) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        # macOS hands names back decomposed.
        relative = unicodedata.normalize("NFC", path.relative_to(root).as_posix())
        if is_left_out(path.name) or path in ignored:
            left_out.append(relative)
        elif path.is_dir() and path.resolve() == path:  # neither a link nor a Windows junction
            yield from _walk(root, path, ignored, left_out)
        else:
            yield relative, path
