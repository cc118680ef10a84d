"""Lists that say which of their records are damaged, instead of leaving them out."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Generic, TypeVar

from octx_sag.errors import Unreadable
from octx_sag.knowledge.base import Model
from octx_sag.storage.paging import page_end

_M = TypeVar("_M", bound=Model)
_K = TypeVar("_K")


class Page(Model, Generic[_M]):
    """A stretch of a list.

    Attributes:
        unreadable: A message for each record that belongs here but is damaged.
        next_offset: Fetches the next stretch. None at the end.
    """

    items: list[_M]
    unreadable: list[str]
    next_offset: int | None


def read_page(keys: Iterable[_K], load: Callable[[_K], _M], limit: int | None = None, offset: int = 0) -> Page[_M]:
    """Load one stretch of `keys`, or all of them."""
    end = page_end(limit, offset)
    chosen = list(islice(keys, offset, end + 1))
    items, unreadable = [], []
    for key in chosen[: end - offset]:
        try:
            items.append(load(key))
        except Unreadable as error:
            unreadable.append(error.message)
    has_more = len(chosen) > end - offset
    return Page(items=items, unreadable=list(dict.fromkeys(unreadable)), next_offset=end if has_more else None)
