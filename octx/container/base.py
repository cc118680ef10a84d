"""What every container offers, and the rules on names and sizes that all of them share."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from octx.errors import OctxSecurityError
from octx.format import paths
from octx.format.limits import MIB, ArchiveLimits

# Large, so that a reading thread seldom needs the interpreter lock.
BLOCK_SIZE = MIB
Block = TypeVar("Block", bytes, memoryview)

# A name, its size, why it must not be read (or None), and the container's own handle on it.
Entry = tuple[str, int, str | None, Any]


class Container:
    """Named files that can be read in blocks, from several threads at once.

    Attributes:
        kind: `zip` or `directory`.
        sizes: The size of each file.
        set_aside: When mending, why each unsafe entry was left unread.
    """

    kind = "directory"
    archive_size = 0

    def __init__(self, entries: Iterable[Entry], limits: ArchiveLimits, *, mend: bool = False) -> None:
        self.sizes: dict[str, int] = {}
        self.set_aside: dict[str, str] = {}
        self._handles: dict[str, Any] = {}
        self._mend = mend
        for name, size, danger, handle in _respelled(list(entries)) if mend else entries:
            if not danger and paths.unsafe_reason(name):
                danger = _describe_unsafe(name)
            if danger or name in self.sizes:
                self._refuse(name, danger or "two entries have this name")
            elif name not in self.set_aside:
                self.sizes[name], self._handles[name] = size, handle
        for name in paths.parents_among(self.sizes):
            self._refuse(name, "it is a file and also the parent of another")
        self.check_limits(limits)

    def check_limits(self, limits: ArchiveLimits) -> None:
        """Raise `OctxResourceLimitError` if the files are too many or too large."""
        if len(self.sizes) > limits.max_entries:
            raise limits.exceeded("entries")
        if max(self.sizes.values(), default=0) > limits.max_file_size:
            raise limits.exceeded("file_size", max(self.sizes, key=self.sizes.__getitem__))
        if sum(self.sizes.values()) > limits.max_total_uncompressed:
            raise limits.exceeded("total_uncompressed")

    def _refuse(self, name: str, danger: str) -> None:
        if not self._mend:
            raise OctxSecurityError(danger, path=name)
        self.set_aside[name] = danger
        self.sizes.pop(name, None)

    def blocks(self, name: str) -> Iterator[bytes]:
        """Yield a file's bytes, never more than its size, in blocks that are the same at each reading.

        Raises:
            OctxOpenError: The data is damaged.
        """
        raise NotImplementedError

    def fill(self, name: str, target: memoryview) -> Iterator[memoryview]:
        """Read a file into a buffer of its size, and yield each of its `blocks` as it lies there."""
        start = 0
        for block in self.blocks(name):
            part = target[start : start + len(block)]
            part[:] = block
            start += len(block)
            yield part

    def read(self, name: str) -> bytes:
        """A whole file. Raises what `blocks` does."""
        return b"".join(self.blocks(name))

    def close(self) -> None:
        """Release what the container holds open."""


def _describe_unsafe(name: str) -> str:
    danger = f"the name {paths.unsafe_reason(name.removesuffix('/'))}"
    is_mendable = not paths.unsafe_reason(_respell(name).removesuffix("/"))
    return f"{danger}; `octx repack` mends that" if is_mendable else danger


def wrapping_folder(names: Iterable[str]) -> str | None:
    """The folder, such as `pkg/`, that holds the manifest of a Package which was zipped from outside."""
    tops = [name for name in names if name.rpartition("/")[2] == paths.MANIFEST and not name.startswith("__MACOSX/")]
    return min(tops, key=len).removesuffix(paths.MANIFEST) if tops else None


def _respell(name: str) -> str:
    return paths.nfc("/".join(part for part in name.replace("\\", "/").split("/") if part != "."))


def _respelled(entries: list[Entry]) -> Iterator[Entry]:
    names = [_respell(entry[0]) for entry in entries]
    folder = wrapping_folder(name for name in names if not paths.unsafe_reason(name)) or ""
    for name, (_, size, danger, handle) in zip(names, entries, strict=True):
        if name.startswith(folder) and not name.endswith("/"):
            yield name.removeprefix(folder), size, danger, handle
