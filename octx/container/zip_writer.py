"""Write a ZIP file whose bytes depend only on its content: no times, owners or modes from this machine."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from typing import BinaryIO, NamedTuple

from octx.background import in_order, read_ahead
from octx.container import zip_layout as layout
from octx.container.base import BLOCK_SIZE
from octx.container.compression import zlib
from octx.container.zip_layout import CENTRAL, DEFLATE, END, END64, EXTRA, LOCAL, LOCATOR, MAX_16, MAX_32, STORE

# Gives the bytes of a path. Several threads may call it at once.
Blocks = Callable[[str], Iterable[bytes]]

_LEVEL = 1
_SAMPLE = BLOCK_SIZE // 4
# RFC 1951: an empty final block with fixed codes.
_LAST_BLOCK = b"\x03\x00"
# The SAG application refuses an entry that expands more than this.
_MAX_RATIO = 100
# Arrow readers can then map the file where it lies in the archive.
_ARROW_ALIGNMENT = 64
_MIDNIGHT_1980 = 0x0021 << 16
_MADE_ON_UNIX = 3 << 8
_REGULAR_FILE = 0o100644 << 16


def write_zip(file: BinaryIO, sizes: Mapping[str, int], blocks: Blocks) -> None:
    """Write an entry for each path in `sizes`. `blocks` is called again for one that deflating does not help."""
    writer = _Writer(file)
    for is_small, group in groupby(sizes, lambda path: sizes[path] <= BLOCK_SIZE and not path.endswith(".arrow")):
        run = list(group)
        if is_small:
            packed = in_order(partial(_pack_each, blocks), _batches(run, sizes))
            for path, entry in zip(run, chain.from_iterable(packed), strict=True):
                writer.add_whole(path, entry)
        else:
            for path in run:
                writer.add_stream(path, sizes[path], partial(blocks, path))
    writer.finish()


class _Packed(NamedTuple):
    """A small file as the archive stores it."""

    method: int
    crc: int
    size: int
    stored: bytes


def _batches(paths: list[str], sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch, size = [], 0
    for path in paths:
        batch.append(path)
        size += sizes[path]
        if size >= BLOCK_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _pack_each(blocks: Blocks, paths: Sequence[str]) -> list[_Packed]:
    entries = []
    for path in paths:
        data = b"".join(blocks(path))
        packed = _deflate(data)
        method, stored = (DEFLATE, packed) if _worth_deflating(len(data), len(packed)) else (STORE, data)
        entries.append(_Packed(method, zlib.crc32(data), len(data), stored))
    return entries


def _deflate(data: bytes) -> bytes:
    return zlib.compress(data, _LEVEL, -15)


def _deflate_part(data: bytes) -> tuple[bytes, bytes]:
    """A part of a stream, and that part deflated by itself. Such parts can be joined, and `_LAST_BLOCK` ends them."""
    deflater = zlib.compressobj(_LEVEL, zlib.DEFLATED, -15)
    return data, deflater.compress(data) + deflater.flush(zlib.Z_FULL_FLUSH)


class _Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offset = 0
        self._directory: list[bytes] = []

    def add_whole(self, path: str, entry: _Packed) -> None:
        header = self._record(path.encode(), b"", entry.method, entry.crc, len(entry.stored), entry.size)
        self._file.write(header + entry.stored)

    def add_stream(self, path: str, size: int, blocks: Callable[[], Iterable[bytes]]) -> None:
        name = path.encode()
        extra = struct.pack("<HHQQ", layout.ZIP64_EXTRA, 16, 0, 0) if size >= MAX_32 else b""
        if is_arrow := path.endswith(".arrow"):
            padding = -(self._offset + LOCAL.size + len(name) + len(extra) + EXTRA.size + 2) % _ARROW_ALIGNMENT
            extra += (
                EXTRA.pack(layout.PADDING_EXTRA, padding + 2) + struct.pack("<H", _ARROW_ALIGNMENT) + bytes(padding)
            )
        start = self._offset + LOCAL.size + len(name) + len(extra)
        # A file whose start does not shrink is compressed already, and trying would write it twice.
        shrinks = not is_arrow and len(_deflate(head := next(iter(blocks()), b"")[:_SAMPLE])) < len(head)
        for method in (DEFLATE, STORE) if shrinks else (STORE,):
            crc, packed_size = self._stream(start, blocks(), method)
            if _worth_deflating(size, packed_size):
                break
        self._file.seek(self._offset)
        self._file.write(self._record(name, extra, method, crc, packed_size, size))
        self._file.seek(self._offset)

    def finish(self) -> None:
        """Write the central directory and the end records."""
        count, start, length = len(self._directory), self._offset, sum(map(len, self._directory))
        self._file.writelines(self._directory)
        if count >= MAX_16 or max(start, length) >= MAX_32:
            self._file.write(
                END64.pack(layout.END64_SIGNATURE, END64.size - 12, 45, 45, 0, 0, count, count, length, start)
            )
            self._file.write(LOCATOR.pack(layout.LOCATOR_SIGNATURE, 0, start + length, 1))
        count = min(count, MAX_16)
        self._file.write(END.pack(layout.END_SIGNATURE, 0, 0, count, count, min(length, MAX_32), min(start, MAX_32), 0))
        self._file.truncate()
        self._file.flush()

    def _stream(self, start: int, blocks: Iterable[bytes], method: int) -> tuple[int, int]:
        """Write an entry's data at `start`. Returns its CRC and its packed size."""
        crc = 0
        self._file.seek(start)
        if method == DEFLATE:
            parts = in_order(_deflate_part, blocks)
        else:
            parts = ((block, block) for block in read_ahead(blocks))
        for block, packed in parts:
            crc = zlib.crc32(block, crc)
            self._file.write(packed)
        if method == DEFLATE:
            self._file.write(_LAST_BLOCK)
        return crc, self._file.tell() - start

    def _record(self, name: bytes, extra: bytes, method: int, crc: int, packed_size: int, size: int) -> bytes:
        """Enter the file in the central directory, and return its local header."""
        wide = [size, packed_size] if size >= MAX_32 else []
        if wide:
            extra = extra[: EXTRA.size] + struct.pack("<QQ", *wide) + extra[EXTRA.size + 16 :]
        sizes = (MAX_32, MAX_32) if wide else (packed_size, size)
        offset, self._offset = self._offset, self._offset + LOCAL.size + len(name) + len(extra) + packed_size
        if offset >= MAX_32:
            wide.append(offset)
        version = 45 if wide else 20
        shared = (version, layout.UTF8_NAME, method, _MIDNIGHT_1980, crc, *sizes, len(name))
        central_extra = struct.pack(f"<HH{len(wide)}Q", layout.ZIP64_EXTRA, 8 * len(wide), *wide) if wide else b""
        placement = (len(central_extra), 0, 0, 0, _REGULAR_FILE, min(offset, MAX_32))
        central = CENTRAL.pack(layout.CENTRAL_SIGNATURE, _MADE_ON_UNIX | version, *shared, *placement)
        self._directory.append(central + name + central_extra)
        return LOCAL.pack(layout.LOCAL_SIGNATURE, *shared, len(extra)) + name + extra


def _worth_deflating(size: int, packed_size: int) -> bool:
    return packed_size < size <= packed_size * _MAX_RATIO
