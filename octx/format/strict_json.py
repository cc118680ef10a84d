"""JSON and JSON Lines as OCTX allows them: UTF-8, no BOM, duplicate key, lone surrogate or non-finite number."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from jiter import from_json, to_json

from octx.errors import OctxError, OctxFormatError, OctxUsageError
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits

Record = dict[str, Any]
# Records, and the line that each came from.
Batch = tuple[list[Record], Sequence[int]]

# Small enough for a batch to stay in the processor's cache from parsing to the last check.
_BATCH_LINES, _PIECE_BYTES = 512, 2**16


def parse_json(data: bytes, path: str, limits: ArchiveLimits, invalid: Code = Code.JSON_INVALID) -> Any:
    """Parse a whole JSON file.

    Raises:
        OctxFormatError: With the code `invalid`, or that of a duplicate key.
        OctxResourceLimitError: It is nested too deeply.
    """
    try:
        return _parse([data], limits)[0]
    except RecursionError:
        raise limits.exceeded("json_depth", path) from None
    except ValueError as error:
        code = Code.JSON_DUPLICATE_KEY if str(error).startswith("Detected duplicate key") else invalid
        found = re.fullmatch(r"(?s)(.*) at line (\d+) column (\d+)", str(error))
        cause = f"{found[1]} at column {found[3]}" if found else str(error)
        if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
            cause = "it starts with a byte order mark; save it as UTF-8 without one"
        line = int(found[2]) if found else None
        raise OctxFormatError(f"not valid JSON: {cause}", code=code.value, path=path, line=line) from None


def _parse(texts: list[bytes], limits: ArchiveLimits) -> list[Any]:
    try:
        values = [from_json(text, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys") for text in texts]
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise RecursionError from None
        raise
    # The parser reads 1e999 as infinity and has its own depth limit. Walking all the
    # values one level at a time keeps both checks inside built-in loops.
    level, depth = values, 0
    while True:
        kinds = set(map(type, level))
        if float in kinds and not all(map(math.isfinite, _only(float, level, kinds))):
            raise ValueError("a number is too large to be finite")
        if dict not in kinds and list not in kinds:
            return values
        if (depth := depth + 1) > limits.max_json_depth:
            raise RecursionError
        members = chain(map(dict.values, _only(dict, level, kinds)), _only(list, level, kinds))
        level = [value for member in members for value in member if type(value) is not str]


def _only(kind: type, values: list[Any], kinds: set[type]) -> list[Any]:
    """Those of `values` that are of one of their `kinds`."""
    if kind not in kinds:
        return []
    return values if len(kinds) == 1 else [value for value in values if type(value) is kind]


def dump_jsonl(records: Iterable[Mapping[str, Any]]) -> bytes:
    """Write JSON Lines.

    Raises:
        OctxUsageError: A record holds something that JSON cannot.
    """
    try:
        return b"".join([to_json(record, allow_inf_nan=False, fallback=_plain) + b"\n" for record in records])
    except (ValueError, TypeError) as error:
        raise OctxUsageError(f"a record cannot be written as JSON: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _raise(error: OctxError) -> None:
    raise error


def parse_jsonl(
    blocks: Iterable[bytes], path: str, limits: ArchiveLimits, on_error: Callable[[OctxError], None] = _raise
) -> Iterator[Batch]:
    """Parse a JSON Lines stream in batches. A bad line goes to `on_error` and is left out.

    Raises:
        OctxResourceLimitError: A line is too long, or there are too many.
    """
    for first, lines in _split(blocks, path, limits):
        try:
            records = _parse(lines, limits)
        except (ValueError, RecursionError):
            records = []
        if set(map(type, records)) == {dict}:
            yield records, range(first, first + len(lines))
            continue
        good = {}
        for number, line in enumerate(lines, first):
            try:
                good[number] = _record(line.removesuffix(b"\n"), path, limits)
            except OctxError as error:
                error.line = number
                on_error(error)
        yield list(good.values()), list(good)


def _record(line: bytes, path: str, limits: ArchiveLimits) -> Record:
    if not line.strip():
        raise OctxFormatError("the line is blank", code=Code.JSONL_EMPTY_LINE.value, path=path)
    record = parse_json(line, path, limits)
    if not isinstance(record, dict):
        raise OctxFormatError("the line is not a JSON object", code=Code.JSONL_RECORD_TYPE.value, path=path)
    return record


def _split(blocks: Iterable[bytes], path: str, limits: ArchiveLimits) -> Iterator[tuple[int, list[bytes]]]:
    number, rest = 1, b""
    for lines, block_size in _pieces(blocks):
        may_be_long = len(rest) + block_size > limits.max_jsonl_line_size
        lines[0] = rest + lines[0]
        if may_be_long:
            for offset, line in enumerate(lines):
                if len(line.removesuffix(b"\n")) > limits.max_jsonl_line_size:
                    raise limits.exceeded("jsonl_line_size", path, number + offset)
        rest = b"" if lines[-1].endswith(b"\n") else lines.pop()
        # An unfinished line is a record too.
        last_number = number + len(lines) if rest else number + len(lines) - 1
        if last_number > limits.max_jsonl_records:
            raise limits.exceeded("jsonl_records", path)
        for start in range(0, len(lines), _BATCH_LINES):
            yield number + start, lines[start : start + _BATCH_LINES]
        number += len(lines)
    if rest:
        yield number, [rest]


def _pieces(blocks: Iterable[bytes]) -> Iterator[tuple[list[bytes], int]]:
    """Some lines at a time, with the size of their block. Each keeps its end, which a block's last may lack."""
    for block in blocks:
        # This finds line ends several times as fast as `bytes.split`.
        stream = io.BytesIO(block)
        while lines := stream.readlines(_PIECE_BYTES):
            yield lines, len(block)
