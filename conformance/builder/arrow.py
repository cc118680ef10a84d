"""An Arrow IPC writer for small tables. Slot numbers are those of Arrow's Schema.fbs, Message.fbs and File.fbs."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Literal

from .flatbuffer import Structs, Table, encode

MAGIC = b"ARROW1"
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
VERSION_5 = struct.pack("<h", 4)
SCHEMA, RECORD_BATCH = b"\1", b"\3"
# Each type's number in the Type union, and the struct code of its values or its offsets.
TYPES = {
    "float16": (3, "e"),
    "float32": (3, "f"),
    "float64": (3, "d"),
    "int32": (2, "i"),
    "binary": (4, "i"),
    "utf8": (5, "i"),
    "large_utf8": (20, "q"),
    "list": (12, "i"),
    "fixed_size_list": (16, ""),
}
Codec = Literal["", "lz4", "zstd"]


@dataclass(frozen=True)
class Column:
    """A column. `None` is a null; `item`, `item_name` and `width` describe a list."""

    name: str
    type: str
    values: Sequence[Any]
    nullable: bool = False
    item: str = "float32"
    item_name: str = "item"
    width: int = 0

    def child(self, rows: Sequence[Any]) -> "Column":
        items = [item for row in rows for item in (row or [0] * self.width)]
        return Column(self.item_name, self.item, items, nullable=True)


def arrow_file(
    columns: Sequence[Column],
    *,
    batches: Sequence[int] | None = None,
    footer: Sequence[int] | None = None,
    codec: Codec = "",
    metadata: dict[str, str] | None = None,
    opening: Sequence[Sequence[Column]] | None = None,
    closing: bytes = END_OF_STREAM,
) -> bytes:
    """The file format.

    Args:
        batches: The number of rows in each batch.
        footer: The batches that the footer names.
        opening: The schemas at the start of the file, in place of the footer's.
        closing: What lies between the last batch and the footer.
    """
    schema = _schema(columns, metadata)
    schemas = [schema] if opening is None else [_schema(each, metadata) for each in opening]
    out, blocks = MAGIC + b"\0\0" + b"".join(_message(SCHEMA, each, 0) for each in schemas), []
    for start, stop in pairwise(accumulate([len(columns[0].values)] if batches is None else batches, initial=0)):
        message, body = _batch(columns, start, stop, codec)
        blocks.append(struct.pack("<qi4xq", len(out), len(message), len(body)))
        out += message + body
    named = blocks if footer is None else [blocks[index] for index in footer]
    tail = encode({0: VERSION_5, 1: schema, 2: Structs([]), 3: Structs(named)})
    return out + closing + tail + struct.pack("<i", len(tail)) + MAGIC


def arrow_stream(columns: Sequence[Column]) -> bytes:
    """The streaming format: no magic and no footer."""
    batch = _batch(columns, 0, len(columns[0].values), "")
    return b"".join([_message(SCHEMA, _schema(columns, None), 0), *batch, END_OF_STREAM])


def _message(kind: bytes, header: Table, body_length: int) -> bytes:
    message = encode({0: VERSION_5, 1: kind, 2: header, 3: struct.pack("<q", body_length)})
    return struct.pack("<ii", -1, len(message)) + message


def _schema(columns: Sequence[Column], metadata: dict[str, str] | None) -> Table:
    schema: Table = {1: [_field(column) for column in columns]}
    if metadata:
        schema[2] = [{0: key, 1: value} for key, value in metadata.items()]
    return schema


def _field(column: Column) -> Table:
    number, code = TYPES[column.type]
    details: Table = {}
    if column.type.startswith("float"):
        details = {0: struct.pack("<h", "efd".index(code))}
    elif column.type == "int32":
        details = {0: struct.pack("<i", 32), 1: b"\1"}
    elif column.type == "fixed_size_list":
        details = {0: struct.pack("<i", column.width)}
    children = [_field(column.child([]))] if column.type.endswith("list") else []
    return {0: column.name, 1: bytes([column.nullable]), 2: bytes([number]), 3: details, 5: children}


def _batch(columns: Sequence[Column], start: int, stop: int, codec: Codec) -> tuple[bytes, bytes]:
    nodes, spans, body = [], [], b""
    for column in columns:
        for node, buffers in _arrays(column, column.values[start:stop]):
            nodes.append(node)
            for buffer in buffers:
                stored = _framed(buffer, codec) if codec and buffer else buffer
                spans.append(struct.pack("<qq", len(body), len(stored)))
                body += stored + bytes(-len(stored) % 8)
    header: Table = {0: struct.pack("<q", stop - start), 1: Structs(nodes), 2: Structs(spans)}
    if codec:
        header[3] = {0: bytes([codec == "zstd"])}
    return _message(RECORD_BATCH, header, len(body)), body


def _arrays(column: Column, rows: Sequence[Any]) -> Iterator[tuple[bytes, list[bytes]]]:
    """The field node and the buffers of the column, then those of its child."""
    nulls = sum(row is None for row in rows)
    present = sum((row is not None) << index for index, row in enumerate(rows))
    buffers = [present.to_bytes((len(rows) + 7) // 8, "little") if nulls else b""]
    code = TYPES[column.type][1]
    if column.type in ("utf8", "large_utf8", "binary"):
        texts = [row.encode() if isinstance(row, str) else row or b"" for row in rows]
        buffers += [_offsets(code, texts), b"".join(texts)]
    elif column.type == "list":
        buffers.append(_offsets(code, rows))
    elif code:
        buffers.append(struct.pack(f"<{len(rows)}{code}", *(0 if row is None else row for row in rows)))
    yield struct.pack("<qq", len(rows), nulls), buffers
    if column.type.endswith("list"):
        child = column.child(rows)
        yield from _arrays(child, child.values)


def _offsets(code: str, rows: Sequence[Any]) -> bytes:
    return struct.pack(f"<{len(rows) + 1}{code}", *accumulate(map(len, rows), initial=0))


def _framed(buffer: bytes, codec: Codec) -> bytes:
    """A well-formed frame of the codec that holds the buffer as one raw block."""
    size = len(buffer)
    if codec == "lz4":
        frame = bytes.fromhex("04224d18604082") + struct.pack("<I", size | 1 << 31) + buffer + bytes(4)
    else:
        frame = bytes.fromhex("28b52ffd20") + bytes([size]) + (size << 3 | 1).to_bytes(3, "little") + buffer
    return struct.pack("<q", size) + frame
