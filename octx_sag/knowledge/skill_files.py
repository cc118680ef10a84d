"""A skill as the files of a folder, and the names that are safe to write."""

import codecs
import hashlib
import os
import re
import stat
from collections.abc import Mapping
from typing import NamedTuple

MAIN = "SKILL.md"
MAX_FILES = 10_000
MAX_BYTES = 256 * 2**20

# Python and file managers leave these behind unasked, so they are nobody's edit.
LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini"})

FolderState = dict[str, str]
"""For each path in a folder: the SHA-256 of its bytes, followed by `EXECUTABLE` if it is."""
EXECUTABLE = "+x"
HAS_EXECUTABLE_BITS = os.name != "nt"

_WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(?:\..*)?"


class SkillFile(NamedTuple):
    """One file of a skill."""

    data: bytes
    executable: bool = False


class Skill(NamedTuple):
    """A skill. `name` is its folder's, and `files` are by their `/`-separated paths in that folder."""

    name: str
    files: Mapping[str, SkillFile]

    @property
    def main(self) -> str:
        """The path of its instructions. The reference validator also takes the name in lower case."""
        return MAIN.lower() if MAIN not in self.files and MAIN.lower() in self.files else MAIN

    def state(self) -> FolderState:
        """The state of a folder that holds exactly this skill."""
        return {path: file_state(hashlib.sha256(f.data).hexdigest(), f.executable) for path, f in self.files.items()}

    def matches(self, found: FolderState) -> bool:
        """Whether a folder holds this skill, perhaps with the CRLF line ends that git gives files on Windows."""
        if found.keys() != self.files.keys():
            return False
        for path, file in self.files.items():
            forms = (file.data, re.sub(rb"\r?\n", b"\r\n", file.data))
            if not any(hashlib.sha256(form).hexdigest() == _sha256(found[path]) for form in forms):
                return False
        return True

    def digest(self) -> str:
        """Equal for equal paths, bytes and executable bits."""
        return hashlib.sha256(ascii(sorted(self.state().items())).encode()).hexdigest()


def text_of(path: str, data: bytes) -> str:
    """The text that an assistant would read in a file. An image or a font has none."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeError:
        is_binary = b"\0" in data and not path.lower().endswith(".md")
        return "" if is_binary else data.decode(errors="replace")


def is_executable(mode: int, data: bytes) -> bool:
    """Whether a file is one to run. Windows keeps no bit for that, so there a script is known by its `#!` line."""
    return bool(mode & stat.S_IXUSR) if HAS_EXECUTABLE_BITS else data.startswith(b"#!")


def file_state(sha256: str, executable: bool) -> str:
    """One value of a `FolderState`."""
    return sha256 + EXECUTABLE if executable else sha256


def same_bytes(one: FolderState, other: FolderState) -> bool:
    """Whether two folders differ at most in executable bits, which some file systems do not keep."""
    return one.keys() == other.keys() and all(_sha256(one[path]) == _sha256(other[path]) for path in one)


def differences(before: FolderState, after: FolderState) -> dict[str, str]:
    """What happened to each path that differs, in the order of the paths."""
    found = {}
    for path in sorted(before.keys() | after.keys()):
        if path not in before:
            found[path] = "added"
        elif path not in after:
            found[path] = "removed"
        elif _sha256(before[path]) != _sha256(after[path]):
            found[path] = "changed"
        elif before[path] != after[path] and HAS_EXECUTABLE_BITS:
            found[path] = "made executable" if after[path].endswith(EXECUTABLE) else "no longer executable"
    return found


def unsafe_reason(path: str) -> str | None:
    """Why a skill's name, or a path in it, must not be written to a disk. None if it may be."""
    if re.search(r"[\\:\x00-\x1f\x7f\ud800-\udfff]", path):
        return "has a backslash, a colon, a control character or bytes that are not UTF-8"
    names = path.split("/")
    if any(not name or name.startswith(".") or name in LITTER for name in names):
        return "is hidden, or leads out of its folder"
    if any(len(name.encode()) > 255 for name in names) or len(path) > 1024:
        return "is too long"
    return None


def windows_refuses(name: str) -> bool:
    """Whether Windows would refuse a file or a folder of this name, change the name, or take it for a device."""
    return bool(re.search(r'[\\:*?"<>|]|[. ]$', name) or re.fullmatch(_WINDOWS_DEVICE, name))


def _sha256(state: str) -> str:
    return state.removesuffix(EXECUTABLE)
