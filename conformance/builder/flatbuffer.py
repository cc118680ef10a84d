"""The part of FlatBuffers that Arrow's metadata needs, laid out front to back.

A dict is a table (slot number to value), a list a vector of tables, a str a string, and bytes a packed scalar.
"""

import struct
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Structs:
    """A vector of packed, 8-byte-aligned structs."""

    items: list[bytes]


Table: TypeAlias = "dict[int, bytes | str | Structs | Table | list[Table]]"


def encode(root: Table) -> bytes:
    """The buffer, padded to 8 bytes."""
    out = bytearray(4)
    _link(out, 0, root)
    _align(out, 8)
    return bytes(out)


def _align(out: bytearray, size: int, ahead: int = 0) -> int:
    out += bytes(-(len(out) + ahead) % size)
    return len(out)


def _link(out: bytearray, at: int, value: "str | Structs | Table | list[Table]") -> None:
    """Append the value, and point the offset at `at` to it."""
    if isinstance(value, dict):
        start = _table(out, value)
    else:
        start = _align(out, 8, ahead=4)
        if isinstance(value, str):
            out += struct.pack("<I", len(value.encode())) + value.encode() + b"\0"
        elif isinstance(value, Structs):
            out += struct.pack("<I", len(value.items)) + b"".join(value.items)
        else:
            out += struct.pack("<I", len(value)) + bytes(4 * len(value))
            for index, item in enumerate(value, 1):
                _link(out, start + 4 * index, item)
    struct.pack_into("<I", out, at, start - at)


def _table(out: bytearray, table: Table) -> int:
    fields, offsets = bytearray(4), [0] * (max(table, default=-1) + 1)
    for slot, value in table.items():
        packed = value if isinstance(value, bytes) else bytes(4)
        offsets[slot] = _align(fields, len(packed))
        fields += packed
    vtable = _align(out, 2)
    out += struct.pack(f"<{len(offsets) + 2}H", 2 * len(offsets) + 4, len(fields), *offsets)
    start = _align(out, 8)
    out += struct.pack("<i", start - vtable) + fields[4:]
    for slot, value in table.items():
        if not isinstance(value, bytes):
            _link(out, start + offsets[slot], value)
    return start
