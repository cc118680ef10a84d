"""Keep a tool's result small enough that no client cuts it. Sizes count the bytes of its JSON, in UTF-8."""

import json
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

# Codex cuts a result at about 40,000 bytes. Text of this size stays below that even if a client
# escapes each Chinese character, which doubles it.
TEXT = 16_000  # of passages, a document or a list, in one result
RESULT = 36_000  # of the whole result
_LABEL = 1000  # characters of any other string: a title can be as long as its author liked
_LIST = 100


def as_json(value: object) -> str:
    """A result as the model reads it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def size_of(value: object) -> int:
    """The bytes that a value takes in a result."""
    return len(as_json(value).encode(errors="replace"))


def start_of(text: str, size: int) -> str:
    """As much of `text` as fits in `size`. A cut falls at a line's end if one is near."""
    if len(text) <= size and size_of(text) <= size:
        return text
    length = bisect_right(range(1, min(len(text), size) + 1), size, key=lambda length: size_of(text[:length]))
    line_end = text.rfind("\n", length * 9 // 10, length)
    return text[:length] if line_end < 0 else text[: line_end + 1]


def stretch(text: str, offset: int) -> dict[str, Any]:
    """The part of `text` that starts at the character `offset`, and the offset that fetches the next part."""
    part = start_of(text[offset : offset + TEXT + 1], TEXT)
    end = offset + len(part)
    return {"text": part, "next_offset": end if end < len(text) else None}


def share_out(texts: list[str]) -> list[str]:
    """Cut the longest of `texts` until all fit in `TEXT`. The room that short ones leave goes to the others."""
    left, allowance = TEXT, TEXT
    for position, size in enumerate(sorted(map(size_of, texts))):
        allowance = left // (len(texts) - position)
        left -= min(size, allowance)
        if size > allowance:
            break
    return [start_of(text, allowance) for text in texts]


def count_fitting(records: Iterable[object]) -> int:
    """How many of the first records fit in `TEXT`. The first always does, so that a reader can go on."""
    count, left = 0, TEXT
    for record in records:
        left -= size_of(record) + 1
        if left < 0 and count:
            break
        count += 1
    return count


def listed(name: str, records: list[dict[str, Any]], offset: int) -> dict[str, Any]:
    """The records from `offset` that fit, under `name`, and the offset that fetches more."""
    end = offset + count_fitting(_clipped(record, _LABEL) for record in records[offset:])
    return {name: records[offset:end], "next_offset": end if end < len(records) else None}


def bounded(result: dict[str, Any]) -> dict[str, Any]:
    """`result` within `RESULT`. Long labels and lists are cut, and cut harder until it fits; `text` stays whole."""
    label = _LABEL
    clipped: dict[str, Any] = _clipped(result, label)
    while label > 32 and size_of(clipped) > RESULT:
        label //= 2
        clipped = _clipped(result, label)
    return clipped


def _clipped(value: Any, label: int, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _clipped(each, label, name) for name, each in value.items()}
    if isinstance(value, list):
        # A tool has already sized its list of records. A list of strings, such as tags, has no other bound.
        kept = value if value and isinstance(value[0], dict) else value[: _LIST * label // _LABEL]
        return [_clipped(each, label) for each in kept]
    # A path or an address is of no use once it is cut, so it keeps the first allowance.
    longest = _LABEL if key in ("path", "url") and label > 64 else label
    if isinstance(value, str) and key != "text" and len(value) > longest:
        return value[:longest] + "…"
    return value
