"""Arrow files. Both layouts share these rules; the cases use role profiles, which have one more column."""

import math
from typing import Any

from ..arrow import END_OF_STREAM, Column, arrow_file, arrow_stream
from ..case import invalid, valid
from ..package import Package
from ..samples import (
    CHUNK_1,
    ENTITY_1,
    ENTITY_2,
    NAME_TABLE,
    NAME_VECTORS,
    ROLES,
    UNKNOWN_ID,
    WRONG_HASH,
    changed,
    columns,
)

IDS, HASHES, VECTOR = NAME_TABLE
FILE = ROLES.files[NAME_VECTORS]
FIRST = [1.0, 0.0, 0.0]


def stored(data: bytes) -> Package:
    return ROLES.put(NAME_VECTORS, data)


def table(*each: Column, **options: Any) -> Package:
    return stored(arrow_file(each or NAME_TABLE, **options))


def column(name: str, /, **changes: Any) -> Package:
    return table(*changed(NAME_TABLE, name, **changes))


def rows(*record_ids: str, **options: Any) -> Package:
    return table(*columns(record_ids, record_ids), **options)


CASES = [
    valid("VEC-3", "two batches", table(batches=[1, 1])),
    valid("VEC-3", "empty batch", table(batches=[0, 2])),
    valid("VEC-3", "schema only in the footer", table(opening=[])),
    valid("VEC-3", "two end-of-stream markers", table(closing=END_OF_STREAM * 2)),
    valid("VEC-3", "no end-of-stream marker", table(closing=b"")),
    invalid(
        "VEC-9 VEC-3",
        "NaN under a schema only in the footer",
        table(*changed(NAME_TABLE, "vector", values=[FIRST, [0, 1, math.nan]]), opening=[]),
    ),
    invalid("VEC-3", "wrong closing magic", stored(FILE[:-6] + b"ARROW2")),
    invalid("VEC-3", "file of no bytes", stored(b"")),
    invalid("VEC-3", "streaming format", stored(arrow_stream(NAME_TABLE))),
    invalid("VEC-3", "wrong opening magic", stored(b"PAR1\0\0" + FILE[6:])),
    invalid("VEC-3", "cut off in the footer", stored(FILE[:-40])),
    invalid("VEC-3", "footer longer than the file", stored(FILE[:-10] + b"\0\0\0\x7fARROW1")),
    invalid(
        "VEC-14", "batch that the footer leaves out", rows(ENTITY_1, ENTITY_2, UNKNOWN_ID, batches=[2, 1], footer=[0])
    ),
    invalid("VEC-14", "footer names one batch twice", table(batches=[2, 0], footer=[0, 1, 1])),
    invalid(
        "VEC-14",
        "another schema at the start",
        table(*NAME_TABLE, Column("x", "int32", [1, 2]), opening=[[*NAME_TABLE, Column("y", "int32", [])]]),
    ),
    invalid("VEC-14", "schema twice at the start", table(opening=[NAME_TABLE, NAME_TABLE])),
    invalid("VEC-14", "bytes before the footer", table(closing=END_OF_STREAM + b"stray...")),
    invalid(
        "VEC-15", "string offset past its buffer", ROLES.swap(NAME_VECTORS, b"$\0\0\0H\0\0\0", b"$\0\0\0H\0\0\x70")
    ),
    invalid(
        "VEC-15", "record ID that is not UTF-8", column("record_id", values=[ENTITY_1, b"\xff" * 36]), also="VEC-11"
    ),
    invalid("VEC-4", "LZ4 body compression", table(codec="lz4")),
    invalid("VEC-4", "Zstandard body compression", table(codec="zstd")),
    invalid("VEC-5", "no record ID column", column("record_id", name="id")),
    invalid("VEC-5", "two record ID columns", table(*NAME_TABLE, IDS)),
    invalid("VEC-8", "nullable record ID column", column("record_id", nullable=True)),
    invalid("VEC-5", "record IDs as large strings", column("record_id", type="large_utf8")),
    invalid("VEC-5", "record IDs as binary", column("record_id", type="binary")),
    invalid("VEC-6", "no vector column", table(IDS, HASHES)),
    invalid("VEC-6", "two vector columns", table(*NAME_TABLE, VECTOR)),
    invalid("VEC-8", "nullable vector column", column("vector", nullable=True)),
    invalid("VEC-6", "lists of no fixed size", column("vector", type="list")),
    invalid("VEC-6", "float64 values", column("vector", item="float64")),
    invalid("VEC-6", "float16 values", column("vector", item="float16")),
    invalid("VEC-6", "int32 values", column("vector", item="int32", values=[[1, 0, 0], [0, 1, 0]])),
    valid("VEC-6", "list item with another name", column("vector", item_name="element")),
    invalid("VEC-7", "fewer dimensions than declared", column("vector", width=2, values=[[1, 0], [0, 1]])),
    invalid("VEC-8", "null record ID", column("record_id", values=[ENTITY_1, None]), also="VEC-11"),
    invalid("VEC-8", "null input hash", column("input_sha256", values=[WRONG_HASH, None]), also="ROLE-10"),
    invalid("VEC-8", "null vector", column("vector", values=[FIRST, None])),
    invalid("VEC-8", "null inside a vector", column("vector", values=[FIRST, [0, 1, None]])),
    invalid("VEC-9", "NaN", column("vector", values=[FIRST, [0, 1, math.nan]])),
    invalid(
        "VEC-9",
        "infinity in a later batch",
        table(*changed(NAME_TABLE, "vector", values=[FIRST, [0, -math.inf, 0]]), batches=[1, 1]),
    ),
    valid("VEC-9", "finite values whose sum overflows", column("vector", values=[[3e38] * 3, [3e38, 1e-45, -0.0]])),
    valid("VEC-9", "zero vector declared as normalized", column("vector", values=[FIRST, [0, 0, 0]])),
    invalid("VEC-10", "record twice in a batch", rows(ENTITY_1, ENTITY_2, ENTITY_1)),
    invalid("VEC-10", "record in two batches", rows(ENTITY_1, ENTITY_2, ENTITY_2, batches=[2, 1])),
    invalid("VEC-11", "record with no row", rows(ENTITY_1)),
    invalid("VEC-11", "no batches", table(batches=[])),
    invalid("VEC-11", "further row for an unknown record", rows(ENTITY_1, ENTITY_2, UNKNOWN_ID)),
    invalid("VEC-11", "right count with a record of another kind", rows(ENTITY_1, CHUNK_1)),
    invalid("VEC-11", "record ID in capitals", rows(ENTITY_1, ENTITY_2.upper())),
    valid("VEC-12", "rows in another order", rows(ENTITY_2, ENTITY_1)),
    valid("VEC-12", "columns in another order", table(VECTOR, HASHES, IDS)),
    valid(
        "VEC-12", "further column with null and NaN", table(Column("x", "float32", [None, math.nan], True), *NAME_TABLE)
    ),
    valid("VEC-12", "schema metadata", table(metadata={"dimensions": "1024"})),
    invalid("ROLE-9", "no input hash column", table(IDS, VECTOR)),
    invalid("ROLE-9", "two input hash columns", table(*NAME_TABLE, HASHES)),
    invalid("VEC-8", "nullable input hash column", column("input_sha256", nullable=True)),
    invalid("ROLE-9", "input hashes as binary", column("input_sha256", type="binary")),
    invalid("ROLE-10", "input hash in capitals", column("input_sha256", values=[WRONG_HASH, WRONG_HASH.upper()])),
    invalid("ROLE-10", "input hashes of 63 and 65 digits", column("input_sha256", values=["a" * 63, "a" * 65])),
    invalid("ROLE-10", "input hash with a trailing newline", column("input_sha256", values=[WRONG_HASH + "\n"] * 2)),
    valid("ROLE-10", "input hash of other text", column("input_sha256", values=[WRONG_HASH] * 2)),
]
