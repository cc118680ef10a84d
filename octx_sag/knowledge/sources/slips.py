"""Mend the slips in a model's answer that have only one reading. A quote is never touched."""

import re
from typing import Any

_CHOICES = ("level", "status", "basis", "stance", "quality", "modality", "polarity", "verdict", "kind")
_IDS = ("id", "subject", "object", "component")
_ID_LISTS = ("candidates", "members")
_TEXT_LISTS = ("qualifiers", "uncertainties", "conditions", "exceptions", "unknowns")
_PART_LISTS = ("entities", "knowledge", "mentions", "statements", "evidence")


def forgiven(part: Any) -> Any:
    """One object of an answer, less its slips. The objects in its lists are left for their own turn."""
    if not isinstance(part, dict):
        return part
    # Models write null, or an empty ID, for what they have nothing to say about.
    return {
        key: _mended(key, value)
        for key, value in part.items()
        if value is not None and (value != "" or key not in _IDS)
    }


def _mended(key: str, value: Any) -> Any:
    if key in _CHOICES and isinstance(value, str):
        return re.sub(r"[\s-]+", "_", value.strip().lower())
    if key == "ref" and isinstance(value, str):
        return value.strip(" []").upper()
    if key == "occurrence" and isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
        return int(value)
    if key in _IDS:
        return _as_id(value)
    if key in _ID_LISTS and isinstance(value, list):
        return [_as_id(each) for each in value]
    if key in _TEXT_LISTS and isinstance(value, str):
        return [value] if value.strip() else []
    if key in _PART_LISTS and isinstance(value, dict) and value:
        return [value]
    if key in ("occurred", "valid") and isinstance(value, dict):
        return {name: _mended(name, each) if name == "kind" else each for name, each in value.items()}
    return value


def _as_id(value: Any) -> Any:
    return str(value) if type(value) is int else value
