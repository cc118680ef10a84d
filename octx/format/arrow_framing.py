"""Walk an Arrow IPC file from front to back, so that it can be hashed and checked in one pass.

pyarrow's file reader needs random access, trusts the footer, and decompresses whatever it is given.
So we frame each message here, apply the limits before its body is read, and hand pyarrow the result
as a stream. At the end, the footer must list exactly the messages that we saw.

Some writers put a readable schema only in the footer. Their files take one more pass, to fetch it.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from octx.errors import OctxError, OctxFormatError
from octx.format.arrow_library import pa
from octx.format.arrow_metadata import (
    BATCH,
    BLOCK,
    CONTINUE,
    DICTIONARY,
    MAGIC,
    SCHEMA,
    Block,
    Footer,
    Message,
    read_message,
)
from octx.format.catalogue import Code
from octx.format.limits import MIB, ArchiveLimits

_MAX_METADATA = 16 * MIB


class ArrowFile:
    """One pass over an Arrow IPC file of `size` bytes. Memory use is that of its largest batch.

    Every method raises `OctxFormatError` for a malformed file, and `OctxResourceLimitError` past a limit.

    Args:
        reread: Gives the file's blocks once more. They need not be trusted: the footer that they
            hold is compared with the one in `blocks`.
    """

    closed = False  # pyarrow reads the framed messages from this object as from a file

    def __init__(
        self,
        blocks: Iterable[bytes],
        size: int,
        path: str,
        limits: ArchiveLimits,
        reread: Callable[[], Iterable[bytes]],
    ) -> None:
        self._blocks, self._size, self._path, self._limits = iter(blocks), size, path, limits
        self._block, self._offset = memoryview(b""), 0
        self._seen: dict[int, list[Block]] = {DICTIONARY: [], BATCH: []}
        self._rows = 0
        self._tail: bytes | None = None
        with self._as_format_error():
            self._skip_magic()
            metadata = self._opening_schema() or self._footer_schema(reread())
            message = CONTINUE + len(metadata).to_bytes(4, "little") + metadata
            self.schema = pa.ipc.read_schema(pa.py_buffer(message))
            sizes = [getattr(field.type, "list_size", 0) for field in self.schema if field.name == "vector"]
        self._framed = deque([memoryview(message)])
        self._width = max(sizes, default=0)
        if self._width > limits.max_arrow_dimension:
            raise limits.exceeded("arrow_dimension", path)

    def batches(self, columns: Iterable[str] = ()) -> Iterator[Any]:
        """Yield the record batches, with only `columns` if any are given; then check the footer."""
        wanted = sorted(map(self.schema.get_field_index, columns))
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=wanted or None)
        with self._as_format_error():
            for batch in pa.ipc.open_stream(pa.PythonFile(self, mode="r"), options=options):
                batch.validate(full=True)
                yield batch
            self._check_footer()

    def read(self, size: int) -> memoryview:
        """The next framed bytes. pyarrow never reads across the parts of a message."""
        if size and not self._framed and self._tail is None:
            self._frame()
        if not size or not self._framed:
            return memoryview(b"")
        part = self._framed.popleft()
        if len(part) > size:
            self._framed.appendleft(part[size:])
        return part[:size]

    def close(self) -> None:
        """Nothing to release: the caller owns the blocks."""

    def _skip_magic(self) -> None:
        if self._size < 8 or self._take(8)[:6] != MAGIC:
            raise ValueError("it does not start with ARROW1; the stream format is not the file format")
        # Some writers pad the magic to 64 bytes.
        while self._offset < 64 and not any(self._peek(4)):
            self._take(4)

    def _opening_schema(self) -> bytes | None:
        """The metadata of the first message, if that is a schema."""
        # Before Arrow 0.15, a message began with its length and no marker.
        self._has_markers = self._peek(4) == CONTINUE
        start = 8 if self._has_markers else 4
        length = int.from_bytes(self._peek(start)[-4:], "little")
        try:
            metadata = self._peek(start + min(length, _MAX_METADATA))[start:]
            message = read_message(metadata)
        except ValueError:
            return None
        if message.kind != SCHEMA:
            return None
        if length > _MAX_METADATA or message.body_size:
            raise ValueError("its schema is too long, or has a body")
        self._take(start + length)
        return metadata

    def _footer_schema(self, blocks: Iterable[bytes]) -> bytes:
        """The footer's schema as a message's metadata. Reading goes on at the first batch."""
        footer = Footer(_last_bytes(blocks, self._longest_tail(self._limits.max_arrow_batches)))
        # apache-arrow for JavaScript starts with a batch. Polars starts with a schema that has no framing.
        if not self._has_markers:
            offsets = [offset for listed in footer.blocks.values() for offset, _, _ in listed]
            gap = min(offsets, default=self._size - len(footer.raw)) - self._offset
            if gap > _MAX_METADATA:
                raise ValueError("there is data that is neither a message nor the footer")
            self._take(gap)
            self._has_markers = self._peek(4) == CONTINUE
        return footer.schema_message()

    def _longest_tail(self, batches: int) -> int:
        return _MAX_METADATA + BLOCK.size * batches

    def _frame(self) -> None:
        """Queue the next message for pyarrow, or keep the rest of the file as its tail."""
        start, word = self._offset, bytes(self._take(4))
        is_message = (word == CONTINUE) == self._has_markers
        prefix = word + self._take(4) if is_message and self._has_markers else word
        if not is_message or not (length := int.from_bytes(prefix[-4:], "little")):
            if self._size - self._offset > self._longest_tail(len(self._seen[BATCH])):
                raise ValueError("there is data that is neither a message nor the footer")
            # The end-of-stream marker is optional.
            self._tail = (b"" if is_message else prefix) + self._take(self._size - self._offset)
            return
        if length > _MAX_METADATA:
            raise ValueError("a message's metadata is too long")
        metadata = bytes(self._take(length))
        message = read_message(metadata)
        if message.kind not in self._seen:
            raise ValueError("its messages are not one schema followed by batches")
        self._seen[message.kind].append((start, len(prefix) + length, message.body_size))
        self._admit(message)
        self._framed.extend(filter(len, (memoryview(prefix), memoryview(metadata), self._take(message.body_size))))

    def _admit(self, message: Message) -> None:
        if message.is_compressed:
            code = Code.VECTOR_COMPRESSION_UNSUPPORTED.value
            raise OctxFormatError("its batches are compressed", code=code, path=self._path)
        if message.kind == BATCH:
            self._rows += message.rows
        counts = {
            "arrow_batches": len(self._seen[message.kind]),
            "arrow_rows": self._rows,
            "arrow_values": self._rows * self._width,
        }
        for name, count in counts.items():
            if count > getattr(self._limits, f"max_{name}"):
                raise self._limits.exceeded(name, self._path)

    def _check_footer(self) -> None:
        tail = self._tail or b""
        footer = Footer(tail)
        # Flechette writes the end-of-stream marker twice.
        if any(tail.removesuffix(footer.raw).replace(CONTINUE + bytes(4), b"")):
            raise ValueError("its footer does not follow its last message")
        if footer.blocks != self._seen:
            raise ValueError("its footer does not list the batches that the file holds")
        if pa.ipc.open_file(MAGIC + b"\0\0" + footer.raw).schema != self.schema:
            raise ValueError("its footer has another schema than its first message")

    def _peek(self, count: int) -> bytes:
        if count > len(self._block):
            part = self._take(count)
            self._block, self._offset = memoryview(b"".join([part, self._block])), self._offset - count
        return bytes(self._block[:count])

    def _take(self, count: int) -> memoryview:
        if not 0 <= count <= self._size - self._offset:
            raise ValueError("it ends in the middle of a message")
        self._offset += count
        if count <= len(self._block):
            part, self._block = self._block[:count], self._block[count:]
            return part
        whole, filled = memoryview(bytearray(count)), 0
        while filled < count:
            self._block = self._block or memoryview(next(self._blocks, b""))
            if not (step := min(len(self._block), count - filled)):
                raise ValueError("it ends in the middle of a message")
            whole[filled : filled + step], self._block = self._block[:step], self._block[step:]
            filled += step
        return whole

    @contextmanager
    def _as_format_error(self) -> Iterator[None]:
        try:
            yield
        except OctxError:
            raise
        except MemoryError:
            message = "one of its batches does not fit in memory; write it in smaller batches"
            raise OctxFormatError(message, code=Code.RESOURCE_LIMIT.value, path=self._path) from None
        except (pa.ArrowException, ValueError, OSError, EOFError) as error:
            # pyarrow reports bad metadata as an OSError with no errno; a real I/O error has one.
            if getattr(error, "errno", None):
                raise
            message = f"not a valid Arrow IPC file: {error}"[:300]
            raise OctxFormatError(message, code=Code.VECTOR_ARROW_INVALID.value, path=self._path) from None


def _last_bytes(blocks: Iterable[bytes], count: int) -> bytes:
    """At least the last `count` bytes, or all that there are."""
    kept: deque[bytes] = deque()
    size = 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        while size - len(kept[0]) >= count:
            size -= len(kept.popleft())
    return b"".join(kept)
