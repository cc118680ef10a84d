"""A Package as loose files: a directory, or what `create` is about to pack."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Protocol

from octx.container.base import BLOCK_SIZE, Container, Entry
from octx.errors import OctxIntegrityError
from octx.format.limits import ArchiveLimits
from octx.format.paths import nfc


class Deferred(Protocol):
    """Bytes that are made anew whenever they are needed."""

    @property
    def size(self) -> int: ...

    def read(self) -> bytes: ...


# Bytes in memory, the path of a file, or bytes that are yet to be made.
Content = bytes | str | Deferred

# Where the system has them: do not follow a link, or wait on a pipe, that replaced a file after the scan.
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


_SMALL = 2**16
_JUNCTION = 0xA0000003


def size_of(content: Content) -> int:
    """The size in bytes."""
    if isinstance(content, str):
        return os.path.getsize(content)
    return len(content) if isinstance(content, bytes) else content.size


def changed_meanwhile(path: str) -> OctxIntegrityError:
    """The error for a file that is no longer what it was a moment ago."""
    return OctxIntegrityError("the file changed while it was being read", code="OCTX_FILE_DIGEST_MISMATCH", path=path)


def file_blocks(path: str, size: int) -> Iterator[bytes]:
    """Yield a file that should have `size` bytes.

    Raises:
        OctxIntegrityError: Its size changed.
    """
    descriptor = os.open(path, _READ_FLAGS)
    try:
        # Asking for one byte more shows a file that grew, and spares a last empty read.
        while block := os.read(descriptor, min(size + 1, BLOCK_SIZE)):
            if (size := size - len(block)) < 0:
                break
            yield block
            if not size and len(block) < BLOCK_SIZE:
                break
        if size:
            raise changed_meanwhile(path)
    finally:
        os.close(descriptor)


def content_blocks(content: Content) -> Iterable[bytes]:
    """A file in several blocks, or other content as one."""
    if isinstance(content, str):
        return file_blocks(content, size_of(content))
    return (content if isinstance(content, bytes) else content.read(),)


def read_file(path: str, most: int) -> bytes:
    """A whole file, or just over `most` bytes of it. A small one costs no call to learn its size."""
    descriptor = os.open(path, _READ_FLAGS)
    try:
        blocks, size = [], 0
        while size <= most and (block := os.read(descriptor, _SMALL)):
            blocks.append(block)
            size += len(block)
        return b"".join(blocks)
    finally:
        os.close(descriptor)


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Whether this is a real folder. A Windows junction passes for one, but is a link."""
    if not entry.is_dir(follow_symlinks=False):
        return False
    return os.name != "nt" or getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != _JUNCTION


def walk(root: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything but the folders below `root`, by `/`-separated name. Links are not followed."""
    pending = [(root, prefix)]
    while pending:
        folder, prefix = pending.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_folder(entry):
                    pending.append((entry.path, f"{prefix}{entry.name}/"))
                else:
                    yield prefix + entry.name, entry


class LooseFiles(Container):
    """Files on disk or in memory."""

    def blocks(self, name: str) -> Iterator[bytes]:
        content = self._handles[name]
        if isinstance(content, str):
            return file_blocks(content, self.sizes[name])
        (whole,) = content_blocks(content)
        return (whole[start : start + BLOCK_SIZE] for start in range(0, len(whole), BLOCK_SIZE))


def open_contents(contents: Mapping[str, Content], limits: ArchiveLimits) -> LooseFiles:
    """A container for files that are not yet a Package."""
    return LooseFiles(((name, size_of(content), None, content) for name, content in contents.items()), limits)


def open_directory(root: Path, limits: ArchiveLimits, *, mend: bool = False) -> LooseFiles:
    """A container for everything below `root`."""
    found: dict[str, os.DirEntry[str]] = {}
    for name, entry in walk(str(root.absolute())):
        found[name] = entry
        if len(found) > limits.max_entries:
            raise limits.exceeded("entries")
    return LooseFiles(_entries(found), limits, mend=mend)


def _entries(found: dict[str, os.DirEntry[str]]) -> Iterator[Entry]:
    for name, entry in sorted(found.items()):
        danger = None if entry.is_file(follow_symlinks=False) else "it is a link or a device, not a regular file"
        # File systems change the Unicode form of names, so a name counts by its NFC form unless that is taken.
        yield name if nfc(name) in found else nfc(name), entry.stat(follow_symlinks=False).st_size, danger, entry.path
