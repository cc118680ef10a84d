"""Read, replace and remove one skill's folder. A link is never followed, and no reader sees half a skill."""

import hashlib
import os
import stat
import sys
import unicodedata
from pathlib import Path

from octx.staging import move
from octx_sag.knowledge.skill_files import LITTER, FolderState, Skill, file_state

_STAGE_SUFFIX = ".octx-stage"
_NOT_A_FILE = "not a regular file"
# The same flag is RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
_EXCHANGE = 2
_AT_FDCWD = -100


def read_state(folder: Path) -> FolderState:
    """What is at `folder` now. It is empty if nothing is, and has the one path `.` for a file or a link."""
    if not os.path.lexists(folder):
        return {}
    if not _is_plain_folder(os.lstat(folder)):
        return {".": _NOT_A_FILE}
    state = {}
    pending = [(os.fspath(folder), "")]
    while pending:
        parent, prefix = pending.pop()
        with os.scandir(parent) as entries:
            for entry in entries:
                # macOS hands names back decomposed.
                path, status = prefix + unicodedata.normalize("NFC", entry.name), entry.stat(follow_symlinks=False)
                if entry.name in LITTER:
                    continue
                if _is_plain_folder(status):
                    pending.append((entry.path, f"{path}/"))
                else:
                    state[path] = _state_of(entry.path, status)
    return state


def stage(folder: Path, skill: Skill) -> Path:
    """Write `skill` under a hidden name beside `folder`, and return that place."""
    discard_stage(folder)
    staged = _stage_of(folder)
    for path, file in skill.files.items():
        (staged / path).parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(staged / path, flags, 0o777 if file.executable else 0o666), "wb") as output:
            output.write(file.data)
            output.flush()
            # A file that a power cut emptied would pass for someone's edit.
            os.fsync(output.fileno())
    return staged


def put_in_place(folder: Path) -> None:
    """Make what was staged the folder. What was there is left for `discard_stage`."""
    staged = _stage_of(folder)
    if not os.path.lexists(folder):
        move(staged, folder)
    elif not _exchange(staged, folder):
        # The folder is absent for a moment. If the process dies then, the next run writes it anew.
        aside = staged.with_name("old")
        move(folder, aside)
        try:
            move(staged, folder)
        except OSError:
            move(aside, folder)
            raise


def remove(folder: Path) -> None:
    """Take a folder away in one step, then delete it."""
    discard_stage(folder)
    staged = _stage_of(folder)
    staged.parent.mkdir()
    move(folder, staged)
    discard_stage(folder)


def has_stage(folder: Path) -> bool:
    """Whether a run that died left its work beside `folder`."""
    return os.path.lexists(_stage_of(folder).parent)


def discard_stage(folder: Path) -> None:
    """Delete whatever is staged beside `folder`."""
    import shutil

    if has_stage(folder):
        shutil.rmtree(_stage_of(folder).parent)


def _stage_of(folder: Path) -> Path:
    # Two levels down, where assistants do not look for a SKILL.md.
    return folder.with_name(f".{hashlib.sha256(os.fsencode(folder.name)).hexdigest()[:16]}{_STAGE_SUFFIX}") / "new"


def _is_plain_folder(status: os.stat_result) -> bool:
    is_junction = getattr(status, "st_reparse_tag", 0) == getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    return stat.S_ISDIR(status.st_mode) and not is_junction


def _state_of(path: str, status: os.stat_result) -> str:
    if not stat.S_ISREG(status.st_mode):
        return _NOT_A_FILE
    with open(path, "rb", buffering=0) as file:
        return file_state(hashlib.file_digest(file, "sha256").hexdigest(), bool(status.st_mode & stat.S_IXUSR))


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, if the system can. `os.rename` cannot replace a folder that holds files."""
    if os.name != "posix":
        return False
    import ctypes

    system, names = ctypes.CDLL(None), (os.fsencode(one), os.fsencode(other))
    if sys.platform == "darwin":
        return bool(system.renamex_np(*names, _EXCHANGE) == 0)
    return hasattr(system, "renameat2") and system.renameat2(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _EXCHANGE) == 0
