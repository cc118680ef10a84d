"""A little room that a home holds back, so that a user can still remove things once the disk is full."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from octx_sag.storage.home import Home

_RESERVE_BYTES = 4 * 2**20


def set_reserve_aside(home: Home) -> None:
    """Hold a little room in a file, if there is any: on a full disk, even deleting from the store needs some."""
    reserve = home.path / "reserve"
    with suppress(OSError):
        if not reserve.exists() or reserve.stat().st_size < _RESERVE_BYTES:
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # some file systems would store zeros in no room


@contextmanager
def using_reserve(home: Home) -> Iterator[None]:
    """Free that room for the block."""
    reserve = home.path / "reserve"
    was_there = reserve.exists()
    reserve.unlink(missing_ok=True)
    try:
        yield
    finally:
        if was_there:
            set_reserve_aside(home)
