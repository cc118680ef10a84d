"""The files of a case's scratch directory: laying them out, and seeing what changed."""

import base64
import hashlib
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .implementation import WrongAnswer
from .suite import Case

DIRECTORY = "a directory"


class CannotRun(Exception):
    """This machine cannot lay out the case's files."""


def write_tree(root: Path, tree: Mapping[str, Any]) -> None:
    """Write a tree from `case.json`: text, `{"base64": ...}`, `{"link": ...}`, or null to delete."""
    root.mkdir(exist_ok=True)
    for name, content in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        match content:
            case None:
                path.unlink()
            case str():
                path.write_bytes(content.encode())
            case {"base64": encoded}:
                path.write_bytes(base64.b64decode(encoded))
            case {"link": target}:
                try:
                    path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
                except OSError as error:
                    raise CannotRun(f"cannot make a symbolic link here: {error.strerror}") from error


def place_package(case: Case, scratch: Path) -> Path:
    """Give the implementation its own copy of the case's Package."""
    if case.directory is None:
        return Path(shutil.copyfile(case.folder / "package.octx", scratch / "package.octx"))
    write_tree(scratch / "package", case.directory)
    return scratch / "package"


def snapshot(root: Path) -> dict[str, str]:
    """Each path below `root`, in NFC, with its hash or else its kind."""
    return {unicodedata.normalize("NFC", path.relative_to(root).as_posix()): _state(path) for path in root.rglob("*")}


def _state(path: Path) -> str:
    if path.is_symlink():
        return "a link"
    if path.is_file():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return DIRECTORY if path.is_dir() else "a special file"


def expect_same(expected: Mapping[str, str], found: Mapping[str, str], problem: str) -> None:
    """Raises `WrongAnswer`, naming the paths, if two snapshots differ."""
    differences = [
        f"{path} is {'missing' if path not in found else 'new' if path not in expected else 'different'}"
        for path in sorted({*expected, *found})
        if expected.get(path) != found.get(path)
    ]
    if differences:
        raise WrongAnswer(f"{problem}: {', '.join(differences)}")
