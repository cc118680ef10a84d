"""Write a file or a folder so that it appears whole or not at all.

The work is done under a hidden name beside the target, then renamed. A killed
process can leave that hidden name behind, but never a partial target.
"""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

STAGE_SUFFIX = ".octx-tmp"
_WINDOWS_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds


def move(source: str | Path, target: str | Path) -> None:
    """`os.replace`, which on Windows waits a moment for a reader or a virus scanner to close either path."""
    for pause in _WINDOWS_PAUSES if os.name == "nt" else ():
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)


def _stage_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}{STAGE_SUFFIX}")


@contextmanager
def parents_of(target: Path) -> Iterator[None]:
    """Create the folders above `target`, and remove them again if the block fails."""
    missing = [parent for parent in target.parents if not parent.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
        raise


@contextmanager
def staged_file(target: Path, *, beside: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a file that is synced and replaces `target` when the block succeeds.

    Args:
        beside: Stage it next to this path instead, and create the target's folder only at the end.
    """
    stage = _stage_beside(beside or target)
    with parents_of(stage):
        try:
            with open(stage, "x+b", buffering=2**18) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with parents_of(target):
                move(stage, target)
        finally:
            stage.unlink(missing_ok=True)


def require_vacant(target: Path) -> None:
    """Raise `FileExistsError` unless `target` is absent or an empty folder."""
    if os.path.lexists(target) and (target.is_symlink() or not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(errno.EEXIST, "It exists and is not an empty folder", str(target))


@contextmanager
def staged_directory(target: Path) -> Iterator[Path]:
    """Yield a folder that becomes `target` when the block succeeds.

    Raises:
        FileExistsError: `target` is anything but absent or an empty folder.
    """
    target = Path(os.path.abspath(target))
    require_vacant(target)
    # A mount point cannot be replaced, and replacing the current folder would strand the user's shell.
    in_place = target.exists() and (os.path.ismount(target) or target.samefile("."))
    stage = _stage_beside(target / "stage" if in_place else target)
    with parents_of(target):
        stage.mkdir()
        try:
            if target.exists():
                stage.chmod(target.stat().st_mode)
            yield stage
            if in_place:
                for child in sorted(stage.iterdir(), key=Path.is_file):
                    os.rename(child, target / child.name)
                return
            if os.name == "nt" and target.exists():
                target.rmdir()  # Windows cannot rename onto an empty folder
            move(stage, target)
        finally:
            if stage.exists():
                import shutil

                shutil.rmtree(stage, ignore_errors=True)
