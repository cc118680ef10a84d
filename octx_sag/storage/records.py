"""Records that the store keeps as JSON. A damaged one is reported, and never passes for an absent one."""

import sqlite3
from typing import TypeVar

from pydantic import ValidationError

from octx_sag.errors import Unreadable
from octx_sag.knowledge.base import Model

_M = TypeVar("_M", bound=Model)


def decode(model: type[_M], row: sqlite3.Row | None, what: str) -> _M:
    """The record in the `body` of a row that must exist. `what` names it, as "The window 1a2b3c4d".

    Raises:
        Unreadable: The row is gone or damaged.
    """
    try:
        return model.model_validate_json(row["body"] if row else "")
    except ValidationError as error:
        raise Unreadable(f"{what} is damaged in the store.") from error
