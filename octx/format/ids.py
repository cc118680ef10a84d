"""OCTX IDs: lowercase, hyphenated UUIDv7."""

import re

ID_PATTERN = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_match = re.compile(ID_PATTERN).fullmatch


def is_id(value: object) -> bool:
    """Whether `value` is an OCTX ID."""
    return isinstance(value, str) and _match(value) is not None


def new_id() -> str:
    """Mint an OCTX ID. Its timestamp runs ahead of the clock in bulk, so never read time from it."""
    import uuid6

    return str(uuid6.uuid7())
