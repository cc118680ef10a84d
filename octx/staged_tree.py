"""Write a Package's files into a staged folder, and sync them."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from octx.background import Task
from octx.errors import OctxSecurityError
from octx.format import paths

# Syncing is waiting for the disk, which serves several requests in the time of one.
_SYNC_THREADS = 8
_MANY_FILES = 500
_LARGE_BLOCK = 2**18
# From this version of Linux on, `syncfs` reports a write that failed.
_SYNCFS_REPORTS = (5, 8)


class StagedTree:
    """Creating each name exclusively shows where a file system would merge two.

    Every method raises `OctxSecurityError` for such a name, and for one that Windows would take for a device.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: set[str] = set()

    def make_folders(self, files: Collection[str]) -> None:
        """Prepare for these files. After that, any thread or helper process may write them."""
        for path in files if os.name == "nt" else ():
            if reason := paths.windows_reason(path):
                raise OctxSecurityError(reason, path=path)
        for folder in sorted(paths.folders_of(files) - self._folders):
            try:
                os.mkdir(f"{self._root}/{folder}")
            except (FileExistsError, NotADirectoryError):
                raise _merged(folder) from None
            self._folders.add(folder)

    def write(self, path: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Write a file while passing its blocks on."""
        try:
            with open(f"{self._root}/{path}", "xb", buffering=2**13) as file:
                for block in blocks:
                    file.write(block)
                    if len(block) >= _LARGE_BLOCK and sys.platform == "linux":
                        # This starts to write the block to the disk, which leaves little for `sync` to wait for.
                        # It also frees the memory of the blocks that are there already, for the next to reuse.
                        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                    yield block
        except FileExistsError:
            raise _merged(path) from None

    def sync(self, written: Collection[str]) -> None:
        """Wait until the files are on the disk."""
        files = [f"{self._root}/{path}" for path in written]
        if len(files) > _MANY_FILES and _sync_file_system(self._root):
            files = files[:1]  # a driver outside the kernel hears only of this
        shares = [files[start::_SYNC_THREADS] for start in range(min(_SYNC_THREADS, len(files)))]
        with ExitStack() as threads:
            for task in [threads.enter_context(Task(partial(_sync, share))) for share in shares]:
                task.result()


def _merged(path: str) -> OctxSecurityError:
    return OctxSecurityError("this file system takes this name for another in the Package", path=path)


def _sync(files: Iterable[str]) -> None:
    for file in files:
        descriptor = os.open(file, os.O_WRONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(folder: Path) -> bool:
    """Write many small files in one sweep, where that can be done. Returns whether that makes sure of them all."""
    if sys.platform != "linux":
        return False
    # A Python that was built without ctypes, or linked statically, does without.
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        syncfs = ctypes.CDLL(None).syncfs
        descriptor = os.open(folder, os.O_RDONLY)
        has_failed = syncfs(descriptor) != 0
        os.close(descriptor)
        kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        # A file system with no device of its own, such as one on a network, may need to be told of each file.
        return not has_failed and kernel >= _SYNCFS_REPORTS and os.major(folder.stat().st_dev) != 0
    return False
