"""Keep a tool's result small enough for a model's context. Sizes count characters."""

import json
from typing import Any

TEXT = 20_000  # of passages or of a document, in one result
RESULT = 60_000  # of the whole result, as JSON
_LABEL = 1000  # of any other string: a title can be as long as its author liked
_LIST = 100


def stretch(text: str, offset: int) -> dict[str, Any]:
    """The part of `text` that starts at `offset`, and the offset that fetches the next part."""
    end = offset + TEXT
    return {"text": text[offset:end], "total_characters": len(text), "next_offset": end if end < len(text) else None}


def share_out(texts: list[str]) -> list[str]:
    """Cut the longest of `texts` until all fit in `TEXT`. The room that short ones leave goes to the others."""
    left, allowance = TEXT, TEXT
    for position, size in enumerate(sorted(map(len, texts))):
        allowance = left // (len(texts) - position)
        left -= min(size, allowance)
        if size > allowance:
            break
    return [text[:allowance] for text in texts]


def bounded(result: dict[str, Any]) -> dict[str, Any]:
    """`result` within `RESULT`. Long labels and lists are cut, and cut harder until it fits; `text` stays whole."""
    label = _LABEL
    clipped: dict[str, Any] = _clipped(result, label)
    while label > 64 and len(json.dumps(clipped, ensure_ascii=False)) > RESULT:
        label //= 2
        clipped = _clipped(result, label)
    return clipped


def _clipped(value: Any, label: int, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _clipped(each, label, name) for name, each in value.items()}
    if isinstance(value, list):
        # A list of records is a page, which its tool has sized. A list of strings is a label's kin.
        kept = value if value and isinstance(value[0], dict) else value[: _LIST * label // _LABEL]
        return [_clipped(each, label) for each in kept]
    if isinstance(value, str) and key != "text" and len(value) > label:
        return value[:label] + "…"
    return value
