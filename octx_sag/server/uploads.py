"""Hold an uploaded Package between its plan and its confirmation. A caller gets an ID, and never names a path."""

import time
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio

from octx import OctxError, is_id, new_id
from octx_sag.errors import NotFound
from octx_sag.storage.home import Home

_KEPT_SECONDS = 3600


async def receive(home: Home, body: AsyncIterable[bytes]) -> str:
    """Store a request's body as it arrives, and return its upload ID."""
    await anyio.to_thread.run_sync(_make_room, home)
    upload_id = new_id()
    try:
        async with await anyio.open_file(_path(home, upload_id), "xb") as file:
            async for piece in body:
                await file.write(piece)
    except BaseException:
        discard(home, upload_id)
        raise
    return upload_id


@contextmanager
def uploaded(home: Home, upload_id: str, name: str = "upload") -> Iterator[Path]:
    """The file of an upload. Errors in the block call it `name`, which the caller knows it by.

    Raises:
        NotFound: There is no such upload.
    """
    path = _path(home, upload_id)
    if not path.is_file():
        raise _gone()
    try:
        yield path
    except OctxError as error:
        error.message = error.message.replace(str(path), name)
        error.path = name if error.path == str(path) else error.path
        raise


def discard(home: Home, upload_id: str) -> None:
    """Remove an upload, if it is still there."""
    _path(home, upload_id).unlink(missing_ok=True)


def _path(home: Home, upload_id: str) -> Path:
    if not is_id(upload_id):
        raise _gone()
    return home.path / "uploads" / f"{upload_id}.octx"


def _gone() -> NotFound:
    return NotFound("There is no such upload. One is kept for an hour: upload the Package again.")


def _make_room(home: Home) -> None:
    with home.read():  # creates the home, with its own permissions
        (home.path / "uploads").mkdir(exist_ok=True)
    for path in (home.path / "uploads").glob("*.octx"):
        with suppress(OSError):  # another request may be removing it, or on Windows reading it
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
