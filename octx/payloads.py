"""The files that a manifest lists, read so that no caller ever gets a byte that fails its hash."""

import hashlib
import io
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from octx.container.base import BLOCK_SIZE, Block, Container, wrapping_folder
from octx.errors import OctxFormatError, OctxIntegrityError
from octx.forking import Relay
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.manifest import parse_manifest
from octx.format.paths import MANIFEST, is_markdown

# Called with the bytes read since the last call, and the size of the whole Package.
Progress = Callable[[int, int], None]


class Payloads:
    """A container and its manifest.

    Attributes:
        tap: If set, each file's blocks pass through it as they are read.
        progress: If set, it is told how many more bytes were read.

    Raises:
        OctxOpenError: The manifest is missing, is not a JSON object, or is past a limit.
    """

    def __init__(self, container: Container, limits: ArchiveLimits, progress: Progress | None = None) -> None:
        self.container, self.limits = container, limits
        self.manifest_bytes = _read_manifest(container, limits)
        self.manifest = parse_manifest(self.manifest_bytes, limits)
        self.tap: Callable[[str, Iterator[Any]], Iterator[Any]] | None = None
        total = sum(container.sizes.values())
        self.progress = Relay(lambda count: progress(count, total)) if progress else None
        # The running hash after each block of a large file that has matched. With these, a later
        # reading notices a changed block before it hands that block out.
        self._checkpoints: dict[str, list[bytes]] = {}

    def size(self, path: str) -> int:
        """The size of a listed file.

        Raises:
            KeyError: The manifest does not list it.
            OctxIntegrityError: The container lacks it.
        """
        if path not in self.manifest.hashes:
            raise KeyError(f"the manifest does not list {path}")
        if path not in self.container.sizes:
            raise OctxIntegrityError("the file is listed but missing", code=Code.FILE_MISSING.value, path=path)
        return self.container.sizes[path]

    def read(self, path: str, limit: str = "file_size") -> bytes:
        """A whole file, which the limit of that name caps. Raises what `scan` does."""
        if self.size(path) > getattr(self.limits, f"max_{limit}"):
            raise self.limits.exceeded(limit, path)
        if self.container.sizes[path] > BLOCK_SIZE:
            return self._read_large(path)
        data = b"".join(self._read(path))
        if self.progress:
            self.progress(len(data))
        if hashlib.sha256(data).hexdigest() != self.manifest.hashes[path]:
            raise self._mismatch(path)
        return data

    def _read_large(self, path: str) -> bytes:
        """Another thread fills the bytes that are returned, so that this one does nothing but hash them."""
        whole = io.BytesIO(bytes(self.size(path)))
        parts = self._tapped(path, self.container.fill(path, whole.getbuffer()))
        # No part may outlive this line: `getvalue` copies the bytes while there is any view of them.
        deque(self._hashed(path, ahead(parts, self.size(path))), maxlen=0)
        return whole.getvalue()

    def scan(self, path: str) -> Iterator[bytes]:
        """Yield a file's blocks, and raise after the last if its hash is wrong. Until then, trust none.

        Raises:
            KeyError: The manifest does not list it.
            OctxIntegrityError: It is missing or has another hash.
            OctxOpenError: Its entry is damaged.
        """
        return self._hashed(path, self._read(path))

    def _hashed(self, path: str, blocks: Iterator[Block]) -> Iterator[Block]:
        is_large = self.size(path) > BLOCK_SIZE
        running, checkpoints = hashlib.sha256(), []
        for block in blocks:
            running.update(block)
            if is_large:
                checkpoints.append(running.digest())
            if self.progress:
                self.progress(len(block))
            yield block
        if running.hexdigest() != self.manifest.hashes[path]:
            raise self._mismatch(path)
        if is_large:
            self._checkpoints[path] = checkpoints

    def verify(self, path: str) -> None:
        """Read a file only for its hash. Raises what `scan` does."""
        for _ in self.scan(path):
            pass

    def blocks(self, path: str) -> Iterator[bytes]:
        """Yield blocks that are each known to be good. Raises what `scan` does."""
        if self.size(path) <= BLOCK_SIZE:
            return iter([self.read(path)])
        if path not in self._checkpoints:
            self.verify(path)
        return ahead(self._checked_blocks(path), self.size(path))

    def _read(self, path: str) -> Iterator[bytes]:
        yield from self._tapped(path, self.container.blocks(path))

    def _tapped(self, path: str, blocks: Iterator[Block]) -> Iterator[Block]:
        return self.tap(path, blocks) if self.tap else blocks

    def _checked_blocks(self, path: str) -> Iterator[bytes]:
        running, checkpoints = hashlib.sha256(), iter(self._checkpoints[path])
        for block in ahead(self.container.blocks(path), self.size(path)):
            running.update(block)
            if running.digest() != next(checkpoints, None):
                raise self._mismatch(path)
            yield block

    def _mismatch(self, path: str) -> OctxIntegrityError:
        message = "the file does not have the SHA-256 that the manifest lists"
        if (is_markdown(path) or path.endswith((".json", ".jsonl"))) and self._matches_with_other_line_ends(path):
            message += "; only its line endings differ, as after a git checkout with autocrlf"
        return OctxIntegrityError(message, code=Code.FILE_DIGEST_MISMATCH.value, path=path)

    def _matches_with_other_line_ends(self, path: str) -> bool:
        unix, windows = hashlib.sha256(), hashlib.sha256()
        for block in self.container.blocks(path):
            block = block.replace(b"\r", b"")
            unix.update(block)
            windows.update(block.replace(b"\n", b"\r\n"))
        return self.manifest.hashes[path] in (unix.hexdigest(), windows.hexdigest())


def ahead(blocks: Iterator[Block], size: int) -> Iterator[Block]:
    """Have another thread produce the blocks of a file, if it is large enough for that to pay."""
    if size <= 2 * BLOCK_SIZE:
        return blocks
    from octx.background import read_ahead

    return read_ahead(blocks)


def _read_manifest(container: Container, limits: ArchiveLimits) -> bytes:
    if MANIFEST not in container.sizes:
        message = "there is no manifest.json at the top, so this is not a Package"
        if folder := wrapping_folder(container.sizes):
            message = f"everything lies under {folder} instead of at the top; `octx repack` mends that"
        raise OctxFormatError(message, code=Code.FORMAT_ERROR.value, path=MANIFEST)
    if container.sizes[MANIFEST] > limits.max_manifest_size:
        raise limits.exceeded("manifest_size", MANIFEST)
    return container.read(MANIFEST)
