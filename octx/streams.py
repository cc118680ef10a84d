"""A file-like view of a payload's checked blocks."""

import io
import os
from collections.abc import Callable, Iterator
from typing import Any


class PayloadStream(io.RawIOBase):
    """Each block is checked against those before it, so seeking backwards reads again from the start."""

    def __init__(self, blocks: Callable[[], Iterator[bytes]], size: int) -> None:
        self._open, self._size, self._position = blocks, size, 0
        self._restart()

    def _restart(self) -> None:
        self._blocks: Iterator[bytes] = filter(None, self._open())
        self._block, self._start = b"", 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = (0, self._position, self._size)  # for SEEK_SET, SEEK_CUR and SEEK_END
        self._position = max(0, offset + origins[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position < self._start:
            self._restart()
        while self._position >= self._start + len(self._block):
            if self._position >= self._size or not (block := next(self._blocks, b"")):
                return 0
            self._start, self._block = self._start + len(self._block), block
        part = memoryview(self._block)[self._position - self._start :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def close(self) -> None:
        self._blocks = iter(())  # dropping the reader ends its thread and closes its file
        super().close()
