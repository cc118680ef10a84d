"""The `limit` and `offset` of a list."""

from octx_sag.errors import Refused

# More than any list holds, and within SQLite's integers.
_ALL = 2**62


def page_end(limit: int | None, offset: int) -> int:
    """The offset just past a page. A `limit` of None takes all that is left.

    Raises:
        Refused: Either is out of range.
    """
    if not 0 <= offset < _ALL or (limit is not None and limit < 1):
        raise Refused("The limit is at least 1, and the offset at least 0.")
    return min(offset + (limit or _ALL), _ALL)
