"""The few parts of Arrow's metadata that framing needs. Fields go by their number in Message.fbs and File.fbs.

Everything here raises `ValueError` for malformed metadata.
"""

import struct
from typing import NamedTuple

MAGIC = b"ARROW1"
CONTINUE = b"\xff\xff\xff\xff"
# The members of the MessageHeader union.
SCHEMA, DICTIONARY, BATCH = 1, 2, 3
# A message's place in the file: its offset, and the lengths of its metadata and of its body.
Block = tuple[int, int, int]
BLOCK = struct.Struct("<qi4xq")
# A Message with only its first three fields: the root offset, the vtable, then the table.
_SCHEMA_MESSAGE = struct.Struct("<I 5H2x iIhB5x")


class _Table:
    """A FlatBuffers table, to which the offset at `pointer` leads."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self.start = pointer + self._read("<I", pointer)

    def _read(self, layout: str, offset: int) -> int:
        if not 0 <= offset <= len(self._data) - struct.calcsize(layout):
            raise ValueError("its metadata is damaged")
        return int(struct.unpack_from(layout, self._data, offset)[0])

    def place(self, field: int) -> int | None:
        vtable = self.start - self._read("<i", self.start)
        offset = self._read("<H", vtable + 4 + 2 * field) if 4 + 2 * field < self._read("<H", vtable) else 0
        return self.start + offset if offset else None

    def number(self, field: int, layout: str) -> int:
        return self._read(layout, place) if (place := self.place(field)) else 0

    def table(self, field: int) -> "_Table":
        if not (place := self.place(field)):
            raise ValueError("its metadata lacks a required part")
        return _Table(self._data, place)

    def blocks(self, field: int) -> list[Block]:
        if not (place := self.place(field)):
            return []
        start = place + self._read("<I", place)
        end = start + 4 + self._read("<I", start) * BLOCK.size
        if end > len(self._data):
            raise ValueError("its metadata is damaged")
        return list(BLOCK.iter_unpack(self._data[start + 4 : end]))


class Message(NamedTuple):
    """What a message's metadata says of its body."""

    kind: int
    body_size: int
    rows: int = 0
    is_compressed: bool = False


def read_message(metadata: bytes) -> Message:
    """Read the metadata of a schema, a dictionary or a record batch."""
    message = _Table(metadata)
    kind, body_size = message.number(1, "<B"), message.number(3, "<q")
    if kind not in (DICTIONARY, BATCH):
        return Message(kind, body_size)
    batch = message.table(2) if kind == BATCH else message.table(2).table(1)
    return Message(kind, body_size, batch.number(0, "<q"), bool(batch.place(3)))


class Footer:
    """The footer with which `tail` ends.

    Attributes:
        raw: The footer, its length and the closing magic.
        blocks: Where it says that the dictionaries and the record batches are.
    """

    def __init__(self, tail: bytes) -> None:
        if not tail.endswith(MAGIC):
            raise ValueError("it does not end with ARROW1")
        length = int.from_bytes(tail[-10:-6], "little")
        if length + 10 > len(tail):
            raise ValueError("its footer is shorter than it says")
        self.raw = tail[-10 - length :]
        self._table = _Table(self.raw[:length])
        self.blocks = {DICTIONARY: self._table.blocks(2), BATCH: self._table.blocks(3)}

    def schema_message(self) -> bytes:
        """The metadata of a message that holds the footer's schema, as a stream starts with.

        pyarrow can write one too, but it numbers the dictionaries anew, and the batches would not find them.
        """
        # Offsets are relative, so a new root in front can point into the footer as it is.
        root, header_field = 16, 20
        to_schema = _SCHEMA_MESSAGE.size + self._table.table(1).start - header_field
        vtable = (10, 12, 8, 10, 4)  # its size, the table's size, and the places of version, kind and header
        head = _SCHEMA_MESSAGE.pack(root, *vtable, 12, to_schema, self._table.number(0, "<h"), SCHEMA)
        return head + self.raw + bytes(-len(self.raw) % 8)
