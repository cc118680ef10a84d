"""Short IDs. A UUIDv7 starts with the time, so IDs made together share a long prefix; lists show the end instead."""

import sqlite3

from octx_sag.errors import NotFound

SHORT_LENGTH = 8
_SHOWN = 5


def short_id(full_id: str) -> str:
    """The form of an ID that lists show and `resolve_id` accepts."""
    return full_id[-SHORT_LENGTH:]


def resolve_id(db: sqlite3.Connection, table: str, column: str, given: str, what: str) -> str:
    """The one ID in `table.column` that starts with `given`, or whose short form it is.

    Give a table that grows large an index on `substr(column, -8)`.

    Raises:
        NotFound: None does, or several do. `what` names the kind of thing in the message.
    """
    text = given.strip().lower()
    rows = db.execute(
        f"SELECT {column} FROM {table} WHERE {column} BETWEEN ?1 AND ?1 || 'z' "
        f"OR substr({column}, -{SHORT_LENGTH}) = ?1 LIMIT {_SHOWN + 1}",
        (text,),
    )
    found: list[str] = [row[0] for row in rows] if text else []
    if not found:
        raise NotFound(f"No {what} has the ID {given!r}.")
    if len(found) > 1:
        shown = ", ".join(found[:_SHOWN]) + (", ..." if len(found) > _SHOWN else "")
        raise NotFound(f"More than one {what} matches {given!r}: {shown}. Give the last {SHORT_LENGTH} characters.")
    return found[0]
