"""Walk an Arrow IPC file from front to back, so that it can be hashed and checked in one pass.

pyarrow's file reader needs random access, trusts the footer, and decompresses whatever it is given.
So we frame each message here, apply the limits before its body is read, and hand pyarrow the result
as a stream. At the end, the footer must list exactly the messages that we saw.
"""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from octx.errors import OctxError, OctxFormatError
from octx.format.catalogue import Code
from octx.format.limits import MIB, ArchiveLimits

_MAGIC = b"ARROW1"
_CONTINUE = b"\xff\xff\xff\xff"
_MAX_METADATA = 16 * MIB
# Message.fbs: the members of the MessageHeader union.
_SCHEMA, _DICTIONARY, _BATCH = 1, 2, 3
_BLOCK = struct.Struct("<qi4xq")


class _Table:
    """The few FlatBuffers accessors that the framing needs. Fields go by their number in the .fbs file."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self._start = pointer + self._read("<I", pointer)

    def _read(self, layout: str, offset: int) -> int:
        if offset < 0:
            raise ValueError("an offset points before its message")
        return int(struct.unpack_from(layout, self._data, offset)[0])

    def place(self, field: int) -> int | None:
        vtable = self._start - self._read("<i", self._start)
        offset = self._read("<H", vtable + 4 + 2 * field) if 4 + 2 * field < self._read("<H", vtable) else 0
        return self._start + offset if offset else None

    def number(self, field: int, layout: str) -> int:
        return self._read(layout, place) if (place := self.place(field)) else 0

    def table(self, field: int) -> "_Table":
        if not (place := self.place(field)):
            raise ValueError("a message has no header")
        return _Table(self._data, place)

    def blocks(self, field: int) -> list[tuple[Any, ...]]:
        if not (place := self.place(field)):
            return []
        start = place + self._read("<I", place)
        return list(_BLOCK.iter_unpack(self._data[start + 4 : start + 4 + self._read("<I", start) * _BLOCK.size]))


class ArrowFile:
    """One pass over an Arrow IPC file of `size` bytes. Memory use is that of its largest batch.

    Every method raises `OctxFormatError` for a malformed file, and `OctxResourceLimitError` past a limit.
    """

    closed = False  # pyarrow reads the framed messages from this object as from a file

    def __init__(self, blocks: Iterable[bytes], size: int, path: str, limits: ArchiveLimits) -> None:
        self._blocks, self._size, self._path, self._limits = iter(blocks), size, path, limits
        self._block, self._offset = memoryview(b""), 0
        self._seen: dict[int, list[tuple[int, int, int]]] = {_SCHEMA: [], _DICTIONARY: [], _BATCH: []}
        self._framed: deque[memoryview] = deque()
        self._rows = self._width = 0
        self._footer: bytes | None = None
        with self._as_format_error():
            if size < 8 or self._take(8)[:6] != _MAGIC:
                raise ValueError("it does not start with ARROW1; the stream format is not the file format")
            # Some writers pad the magic to 64 bytes.
            while not any(word := self._take(4)) and self._offset <= 64:
                pass
            # Before Arrow 0.15, a message began with its length and no marker.
            self._has_markers = word == _CONTINUE
            self._frame(bytes(word))
            self.schema = pa.ipc.read_schema(pa.py_buffer(b"".join(self._framed)))
            self._width = max(
                (getattr(field.type, "list_size", 0) for field in self.schema if field.name == "vector"), default=0
            )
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
        if size and not self._framed and self._footer is None:
            self._frame(bytes(self._take(4)))
        if not size or not self._framed:
            return memoryview(b"")
        part = self._framed.popleft()
        if len(part) > size:
            self._framed.appendleft(part[size:])
        return part[:size]

    def close(self) -> None:
        """Nothing to release: the caller owns the blocks."""

    def _frame(self, word: bytes) -> None:
        start, is_message = self._offset - 4, (word == _CONTINUE) == self._has_markers
        prefix = word + self._take(4) if is_message and self._has_markers else word
        if not is_message or not (length := int.from_bytes(prefix[-4:], "little")):
            if self._size - self._offset > _MAX_METADATA + _BLOCK.size * len(self._seen[_BATCH]):
                raise ValueError("there is data that is neither a message nor the footer")
            # The end-of-stream marker is optional.
            self._footer = (b"" if is_message else prefix) + self._take(self._size - self._offset)
            return
        if length > _MAX_METADATA:
            raise ValueError("a message's metadata is too long")
        metadata = bytes(self._take(length))
        message = _Table(metadata)
        kind, body = message.number(1, "<B"), message.number(3, "<q")
        if kind not in self._seen or (kind == _SCHEMA) == bool(self._seen[_SCHEMA]):
            raise ValueError("its messages are not one schema followed by batches")
        self._seen[kind].append((start, len(prefix) + length, body))
        if kind != _SCHEMA:
            self._admit(message.table(2), kind)
        self._framed.extend(filter(len, (memoryview(prefix), memoryview(metadata), self._take(body))))

    def _admit(self, header: _Table, kind: int) -> None:
        batch = header if kind == _BATCH else header.table(1)
        if batch.place(3):
            code = Code.VECTOR_COMPRESSION_UNSUPPORTED.value
            raise OctxFormatError("its batches are compressed", code=code, path=self._path)
        self._rows += batch.number(0, "<q") if kind == _BATCH else 0
        counts = {
            "arrow_batches": len(self._seen[kind]),
            "arrow_rows": self._rows,
            "arrow_values": self._rows * self._width,
        }
        for name, count in counts.items():
            if count > getattr(self._limits, f"max_{name}"):
                raise self._limits.exceeded(name, self._path)

    def _check_footer(self) -> None:
        tail = self._footer or b""
        if not tail.endswith(_MAGIC):
            raise ValueError("it does not end with ARROW1")
        length = int.from_bytes(tail[-10:-6], "little")
        if length + 10 > len(tail) or any(tail[: -10 - length]):
            raise ValueError("its footer does not follow its last message")
        footer = _Table(tail[-10 - length : -10])
        if footer.blocks(2) != self._seen[_DICTIONARY] or footer.blocks(3) != self._seen[_BATCH]:
            raise ValueError("its footer does not list the batches that the file holds")
        if pa.ipc.open_file(_MAGIC + b"\0\0" + tail[-10 - length :]).schema != self.schema:
            raise ValueError("its footer has another schema than its first message")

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
        except (pa.ArrowException, ValueError, OSError, EOFError, struct.error) as error:
            # pyarrow reports bad metadata as an OSError with no errno; a real I/O error has one.
            if getattr(error, "errno", None):
                raise
            message = f"not a valid Arrow IPC file: {error}"[:300]
            raise OctxFormatError(message, code=Code.VECTOR_ARROW_INVALID.value, path=self._path) from None
