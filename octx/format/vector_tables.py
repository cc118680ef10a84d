"""The rules for the columns and rows of one Arrow file."""

import math
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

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
    rows, values = batch["record_id"].to_pylist(), batch["vector"].flatten()
    for identity in rows:
        if identity in identities:
            found.error(Code.VECTOR_RECORD_ID_DUPLICATE, "two rows have this record_id", path, None, identity)
        identities.add(identity)
    identities.discard(None)
    if values.null_count or any(column.null_count for column in batch.columns):
        found.error(Code.VECTOR_NULL, "a row or a vector holds a null", path)
        return
    # Finite float32 values cannot overflow a float64 sum, and any other value spoils it.
    if not math.isfinite(pc.sum(values).as_py() or 0):
        row = pc.is_finite(values).to_pylist().index(False) // batch["vector"].type.list_size
        found.error(Code.VECTOR_VALUE_INVALID, "the vector holds NaN or infinity", path, None, rows[row])
    if "input_sha256" in batch.schema.names:
        well_formed = pc.match_substring_regex(batch["input_sha256"], r"\A[0-9a-f]{64}\z")
        if well_formed.false_count:
            identity = rows[well_formed.to_pylist().index(False)]
            message = "`input_sha256` is not 64 lowercase hex digits"
            found.error(Code.VECTOR_INPUT_HASH_INVALID, message, path, None, identity)
