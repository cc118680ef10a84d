"""Copy bytes that are not trusted yet: never more than a cap, and checked against what was promised."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from octx.delivery.releases import ListedFile
from octx.errors import OctxError, SourceRefusedError
from octx.payloads import Progress

BLOCK_SIZE = 2**20


@dataclass(frozen=True)
class Cap:
    """The most bytes to accept, and what to raise if there are more."""

    size: int
    error: OctxError

    def check(self, size: int) -> None:
        """Raise the error if `size` is too much."""
        if size > self.size:
            raise self.error


def fixed_cap(size: int, name: str, location: str) -> Cap:
    """The cap on a small file, which no option raises."""
    return Cap(size, SourceRefusedError(f"{name} is larger than the {size:,} bytes allowed for it", path=location))


def copy_file(path: Path, target: BinaryIO, cap: Cap, progress: Progress | None = None, total: int = 0) -> None:
    """`copy_capped` from a local file. It is closed on a refusal too, or Windows could not delete it."""
    with open(path, "rb") as file:
        copy_capped(iter(lambda: file.read(BLOCK_SIZE), b""), target, cap, progress, total)


def copy_capped(
    blocks: Iterable[bytes], target: BinaryIO, cap: Cap, progress: Progress | None = None, total: int = 0
) -> None:
    """Replace what `target` holds with the blocks."""
    target.seek(0)
    target.truncate()
    for block in blocks:
        cap.check(target.tell() + len(block))
        target.write(block)
        if progress and total:
            progress(len(block), total)


def describe(name: str, file: BinaryIO) -> ListedFile:
    """A file's size and digest, as a feed lists them."""
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    return ListedFile(name, file.tell(), f"sha256:{digest}")
