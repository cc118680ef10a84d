"""OCTX IDs: lowercase, hyphenated UUIDv7."""

import re

ID_PATTERN = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_match = re.compile(ID_PATTERN).fullmatch


def is_id(value: object) -> bool:
    """Whether `value` is an OCTX ID."""
    return isinstance(value, str) and _match(value) is not None


def new_id() -> str:
    """Mint an OCTX ID. The timestamp in an ID means nothing to OCTX, so never read time from one."""
    import uuid_utils

    return str(uuid_utils.uuid7())
