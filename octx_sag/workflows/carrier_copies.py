"""A carrier's files on disk: a skill's folder, or a prompt's file."""

import os
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from octx_sag.errors import Refused
from octx_sag.knowledge.carrier_files import check_size, files_digest, is_left_out
from octx_sag.knowledge.carriers import CarrierFile, Kind
from octx_sag.storage import carriers as store
from octx_sag.storage.home import Home


class Copy(NamedTuple):
    """The files read from `path`, and the names there that were left out as hidden."""

    path: Path
    files: list[CarrierFile]
    left_out: list[str]


def read_copy(path: str | os.PathLike[str], kind: Kind, name: str) -> Copy:
    """Read a skill's folder (or the folder of a `SKILL.md`), or a prompt's file, whatever they are called.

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
    found = _walk(root, root, left_out) if kind == "skill" else iter([(f"{name}.md", root)])
    files: list[CarrierFile] = []
    size = 0
    for relative, file in found:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise Refused(f"{file} is not a regular file. A carrier holds no links.", path=str(file))
        size += status.st_size
        check_size(len(files) + 1, size, str(root))
        executable = kind == "skill" and bool(status.st_mode & stat.S_IXUSR)
        files.append(CarrierFile(path=relative, data=file.read_bytes(), executable=executable))
    return Copy(root, files, left_out)


def digest_at(path: Path, kind: Kind, name: str) -> str | None:
    """The `files_digest` of what is at `path`, or None if that cannot be read as such a carrier."""
    try:
        return files_digest(read_copy(path, kind, name).files)
    except (OSError, Refused):
        return None


def edited_copies(home: Home, carrier_id: str, kind: Kind, name: str) -> list[str]:
    """The places where a carrier was written or read, and that have been edited since."""
    with home.read() as db:
        known = store.copies(db, carrier_id)
    return [
        path for path, digest in known.items() if os.path.exists(path) and digest_at(Path(path), kind, name) != digest
    ]


def _walk(root: Path, folder: Path, left_out: list[str]) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        # macOS hands names back decomposed.
        relative = unicodedata.normalize("NFC", path.relative_to(root).as_posix())
        if is_left_out(path.name):
            left_out.append(relative)
        elif path.is_dir() and path.resolve() == path:  # neither a link nor a Windows junction
            yield from _walk(root, path, left_out)
        else:
            yield relative, path
