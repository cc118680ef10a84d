"""Read the entries of a ZIP file from one open handle, checking each against its size and CRC."""

import os
import stat
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from typing import BinaryIO

from octx.container import zip_layout as layout
from octx.container.base import BLOCK_SIZE, Block, Container, Entry
from octx.container.compression import zlib
from octx.container.zip_structure import Member, read_members
from octx.errors import OctxFormatError
from octx.format.catalogue import Code
from octx.format.limits import MIB, ArchiveLimits
from octx.format.paths import unsafe_reason

# inflate64 cannot cap its output without losing data. This much input yields at most about 30 MB.
_DEFLATE64_STEP = 1024
_WINDOWS_REPARSE_POINT = 0x400


class ZipContainer(Container):
    """A ZIP or ZIP64 file. It reads from the handle that it was given, whatever happens to the name."""

    kind = "zip"

    def __init__(self, file: BinaryIO, label: str, limits: ArchiveLimits, *, mend: bool = False) -> None:
        self._file, self._lock = file, allocate_lock()
        self.archive_size = file.seek(0, os.SEEK_END)
        members = read_members(self.read_at, self.archive_size, label, limits)
        super().__init__(_entries(members), limits, mend=mend)

    def check_limits(self, limits: ArchiveLimits) -> None:
        super().check_limits(limits)
        for name, size in self.sizes.items():
            if size > MIB and size > limits.max_compression_ratio * self._handles[name][0].packed_size:
                raise limits.exceeded("compression_ratio", name)
        if sum(self.sizes.values()) > max(MIB, limits.max_compression_ratio * self.archive_size):
            raise limits.exceeded("compression_ratio")

    def read_at(self, offset: int, count: int) -> bytes:
        """Raw bytes of the archive."""
        with self._lock:
            descriptor = self._descriptor()
            if sys.platform != "win32":
                # A forked helper shares the file's position, so it must play no part.
                return os.pread(descriptor, count, offset)
            self._file.seek(offset)
            return self._file.read(count)

    def archive_blocks(self) -> Iterator[bytes]:
        """The archive's own bytes."""
        return self._raw(0, self.archive_size, BLOCK_SIZE)

    def blocks(self, name: str) -> Iterator[bytes]:
        member, start = self._handles[name]
        raw = self._raw(start, member.packed_size, BLOCK_SIZE)
        return _checked(name, member, _DECODERS[member.method](raw, member.size))

    def fill(self, name: str, target: memoryview) -> Iterator[memoryview]:
        member, start = self._handles[name]
        if member.method != layout.STORE or member.packed_size != member.size or sys.platform != "linux":
            return super().fill(name, target)
        return _checked(name, member, self._raw_into(start, target))

    def _raw_into(self, start: int, target: memoryview) -> Iterator[memoryview]:
        """With no copy on the way, reading takes less time than hashing."""
        for offset in range(0, len(target), BLOCK_SIZE):
            part = target[offset : offset + BLOCK_SIZE]
            with self._lock:
                count = os.preadv(self._descriptor(), [part], start + offset)
            yield part[:count]

    def _descriptor(self) -> int:
        if self._file.closed:
            raise OSError("the Package is closed")
        return self._file.fileno()

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _raw(self, start: int, count: int, step: int) -> Iterator[bytes]:
        for offset in range(0, count, step):
            yield self.read_at(start + offset, min(step, count - offset))


def _checked(name: str, member: Member, blocks: Iterator[Block]) -> Iterator[Block]:
    size = crc = 0
    try:
        for block in blocks:
            if (size := size + len(block)) > member.size:
                raise ValueError("it is longer than its declared size")
            crc = zlib.crc32(block, crc)
            yield block
        if (size, crc) != (member.size, member.crc):
            raise ValueError("it does not have its declared size and CRC")
    except (ValueError, zlib.error) as error:  # type: ignore[misc]
        raise OctxFormatError(f"the entry is damaged: {error}", code=Code.ARCHIVE_CORRUPT.value, path=name) from None


def _entries(members: list[tuple[Member, int]]) -> Iterator[Entry]:
    for handle in members:
        member = handle[0]
        name = member.name.decode(errors="surrogateescape")
        file_type = stat.S_IFMT(member.attributes >> 16)
        danger = None
        if member.flags & layout.ENCRYPTED:
            danger = "the entry is encrypted"
        elif member.method not in _DECODERS or member.flags & layout.PATCHED:
            danger = f"compression method {member.method} is not STORE, DEFLATE or Deflate64"
        elif name.endswith("/") and file_type in (0, stat.S_IFDIR, stat.S_IFREG) and not member.size:
            if name in ("./", "/") or not unsafe_reason(name[:-1]):
                continue
        elif name.endswith("/"):
            danger = "a directory entry holds data or is a link"
        elif file_type == stat.S_IFDIR:
            danger = "it has the mode of a directory, but its name does not end in a slash"
        elif file_type not in (0, stat.S_IFREG) or member.attributes & _WINDOWS_REPARSE_POINT:
            danger = "it is a link or a device, not a regular file"
        yield name, member.size, danger, handle


def _stored(raw: Iterator[bytes], _size: int) -> Iterator[bytes]:
    return raw


def _inflate(raw: Iterator[bytes], size: int) -> Iterator[bytes]:
    # The library allocates all that it may return, which would dwarf the work on a small entry.
    step = min(size + 1, BLOCK_SIZE)
    inflater = zlib.decompressobj(-15)
    while not inflater.eof:
        data = inflater.unconsumed_tail or next(raw, b"")
        if block := inflater.decompress(data, step):
            yield block
        elif not data and not inflater.eof:
            raise ValueError("its compressed data is cut short")
    if inflater.unused_data or next(raw, b""):
        raise ValueError("stray bytes follow its compressed data")


def _inflate64(raw: Iterator[bytes], _size: int) -> Iterator[bytes]:
    import inflate64

    inflater, output = inflate64.Inflater(), bytearray()
    for data in raw:
        # The last byte goes in alone: the library does not say how much input it left unused.
        cuts = [*range(0, len(data) - 1, _DEFLATE64_STEP), len(data) - 1]
        for start, end in zip(cuts, [*cuts[1:], len(data)], strict=True):
            if inflater.eof:
                raise ValueError("stray bytes follow its compressed data")
            output += inflater.inflate(data[start:end])
            if len(output) >= BLOCK_SIZE:
                yield bytes(output)
                output.clear()
    if not inflater.eof:
        raise ValueError("its compressed data is cut short")
    yield bytes(output)


_DECODERS = {layout.STORE: _stored, layout.DEFLATE: _inflate, layout.DEFLATE64: _inflate64}
