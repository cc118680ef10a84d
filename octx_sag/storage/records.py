"""Records that the store keeps as JSON. A damaged one is reported, and never passes for an absent one."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

from pydantic import ValidationError

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.storage.items import Unreadable

_M = TypeVar("_M", bound=Model)
_K = TypeVar("_K")
_MOST = 2**62


class Page(Model, Generic[_M]):
    """A stretch of a list.

    Attributes:
        unreadable: A message for each record that belongs here but is damaged.
        next_offset: Fetches the next stretch. None at the end.
    """

    items: list[_M]
    unreadable: list[str]
    next_offset: int | None


def decode(model: type[_M], row: sqlite3.Row | None, what: str) -> _M:
    """The record in the `body` of a row that must exist. `what` names it, as "The window 1a2b3c4d".

    Raises:
        Unreadable: The row is gone or damaged.
    """
    try:
        return model.model_validate_json(row["body"] if row else "")
    except ValidationError as error:
        raise Unreadable(f"{what} is damaged in the store.") from error


def read_each(keys: Iterable[_K], load: Callable[[_K], _M]) -> tuple[list[_M], list[str]]:
    """What `load` gives for each key, and a message for each damaged record."""
    items, unreadable = [], []
    for key in keys:
        try:
            items.append(load(key))
        except Unreadable as error:
            unreadable.append(error.message)
    return items, list(dict.fromkeys(unreadable))


def read_page(
    db: sqlite3.Connection, query: str, values: Mapping[str, object], load: Callable[[str], _M], limit: int, offset: int
) -> Page[_M]:
    """Load one stretch of the IDs that `query` selects.

    Raises:
        Refused: The limit or the offset is out of range.
    """
    if not (0 < limit < _MOST and 0 <= offset < _MOST):
        raise Refused("The limit is at least 1, and the offset at least 0.")
    rows = db.execute(f"{query} LIMIT :limit OFFSET :offset", {**values, "limit": limit + 1, "offset": offset})
    ids = [row[0] for row in rows]
    items, unreadable = read_each(ids[:limit], load)
    return Page(items=items, unreadable=unreadable, next_offset=offset + limit if ids[limit:] else None)
