"""The rules for the columns and rows of one Arrow file.

`pyarrow.compute` would check the values no faster, and importing it takes a fifth of a small Package's validation.
"""

import math
import sys
from typing import Any

import pyarrow as pa

from octx.format import schemas
from octx.format.arrow_framing import ArrowFile
from octx.format.catalogue import Code
from octx.format.report import Findings
from octx.format.vector_declarations import VectorFile

_COLUMN_CODES = {
    "record_id": Code.VECTOR_RECORD_ID_SCHEMA,
    "input_sha256": Code.VECTOR_INPUT_HASH_SCHEMA,
    "vector": Code.VECTOR_VALUE_SCHEMA,
}
_FLOATS = {"HALF": pa.float16, "SINGLE": pa.float32, "DOUBLE": pa.float64}
_VALUES_AT_ONCE = 2**16
_HIGHEST_BYTE = 3 if sys.byteorder == "little" else 0


def arrow_schema(layout: str, dimensions: int) -> Any:
    """The schema in `schemas/arrow/<layout>.json`, which leaves the size of the vectors open."""

    def field(entry: dict[str, Any]) -> Any:
        if entry["type"]["name"] == "fixedsizelist":
            kind = pa.list_(field(entry["children"][0]), dimensions)
        else:
            kind = pa.string() if entry["type"]["name"] == "utf8" else _FLOATS[entry["type"]["precision"]]()
        return pa.field(entry["name"], kind, nullable=entry["nullable"])

    return pa.schema(map(field, schemas.load(f"arrow/{layout}.json")["fields"]))


def check_table(arrow: ArrowFile, declared: VectorFile, found: Findings) -> set[str] | None:
    """Check every row. Returns the record IDs, or None if the columns are too wrong to read."""
    expected = arrow_schema(declared.layout, declared.dimensions)
    readable = [_check_column(arrow.schema, field, declared, found) for field in expected]
    if not all(readable):
        return None
    identities: set[str] = set()
    for batch in arrow.batches(expected.names):
        if batch.num_rows:
            _check_batch(batch, identities, declared.path, found)
    return identities


def _check_column(schema: Any, expected: Any, declared: VectorFile, found: Findings) -> bool:
    fields = [field for field in schema if field.name == expected.name]
    code, path = _COLUMN_CODES[expected.name], declared.path
    if len(fields) != 1:
        found.error(code, f"it needs one column `{expected.name}`, and has {len(fields)}", path)
        return False
    actual = fields[0].type
    is_list = pa.types.is_fixed_size_list(expected.type) and pa.types.is_fixed_size_list(actual)
    # The name and nullability of a list's item differ between Arrow libraries.
    has_right_type = actual.value_type == expected.type.value_type if is_list else actual == expected.type
    if not has_right_type:
        found.error(code, f"`{expected.name}` is {actual}, not {expected.type}", path)
        return False
    if is_list and actual.list_size != declared.dimensions:
        message = f"its vectors have {actual.list_size} dimensions, but {declared.dimensions} are declared"
        found.error(Code.VECTOR_DIMENSION_MISMATCH, message, path)
    if fields[0].nullable and not expected.nullable:
        found.error(Code.VECTOR_NULL, f"`{expected.name}` is declared nullable", path)
    return True


def _check_batch(batch: Any, identities: set[str], path: str, found: Findings) -> None:
    rows, width = batch["record_id"].to_pylist(), batch["vector"].type.list_size
    values = batch["vector"].values.slice(0, len(rows) * width)
    for identity in rows:
        if identity in identities:
            found.error(Code.VECTOR_RECORD_ID_DUPLICATE, "two rows have this record_id", path, None, identity)
        identities.add(identity)
    identities.discard(None)
    if values.null_count or any(column.null_count for column in batch.columns):
        found.error(Code.VECTOR_NULL, "a row or a vector holds a null", path)
        return
    if (place := _first_not_finite(values)) is not None:
        found.error(Code.VECTOR_VALUE_INVALID, "the vector holds NaN or infinity", path, None, rows[place // width])
    if "input_sha256" in batch.schema.names:
        hashes = batch["input_sha256"].to_pylist()
        if not _are_hashes(hashes):
            identity = next(row for row, text in zip(rows, hashes, strict=True) if not _are_hashes([text]))
            message = "`input_sha256` is not 64 lowercase hex digits"
            found.error(Code.VECTOR_INPUT_HASH_INVALID, message, path, None, identity)


def _first_not_finite(values: Any) -> int | None:
    """The place of the first NaN or infinity in an array of float32."""
    for start in range(0, len(values), _VALUES_AT_ONCE):
        part = values.slice(start, _VALUES_AT_ONCE)
        raw = part.buffers()[1].slice(4 * part.offset, 4 * len(part)).to_pybytes()
        # Only those two, and numbers beyond 1e38, have all the exponent's bits set in their highest byte.
        highest = raw[_HIGHEST_BYTE::4]
        if b"\x7f" in highest or b"\xff" in highest:
            are_finite = list(map(math.isfinite, memoryview(raw).cast("f")))
            if not all(are_finite):
                return start + are_finite.index(False)
    return None


def _are_hashes(texts: list[str]) -> bool:
    other_characters = "".join(texts).encode().translate(None, b"0123456789abcdef")
    return set(map(len, texts)) == {64} and not other_characters
