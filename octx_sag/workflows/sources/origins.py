"""Read the source of a window: a file, or a document of an installed Package."""

import os
from collections.abc import Callable
from pathlib import Path

from octx_sag.errors import NotFound, Refused
from octx_sag.knowledge.sources.excerpts import compare
from octx_sag.knowledge.sources.windows import Origin, SourceFormat, SourceState, Window
from octx_sag.storage.home import Home

MAX_SOURCE_BYTES = 256 * 1024 * 1024
_CHAT_SUFFIXES = (".jsonl", ".ndjson")


def read_file(source: str | os.PathLike[str], format: SourceFormat | None = None) -> tuple[Origin, bytes]:
    """A file's bytes. Unless `format` is given, its suffix tells a chat log from a text.

    Raises:
        NotFound: There is no such file.
        Refused: It is not a regular file, or is too large.
    """
    path = Path(source).resolve()
    if not path.exists():
        raise NotFound(f"{path} does not exist.", path=str(path))
    if not path.is_file():
        raise Refused(f"{path} is not a regular file.", path=str(path))
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise Refused(f"{path} is larger than {MAX_SOURCE_BYTES // 2**20} MiB.", path=str(path))
    data = path.read_bytes()
    format = format or ("chat" if path.suffix.lower() in _CHAT_SUFFIXES else "text")
    return Origin(format=format, name=path.name, path=str(path), size=len(data)), data


def read_installed(home: Home, asset: str, document: str) -> tuple[Origin, bytes]:
    """The text of a document, by its ID or path, in the Release that is installed now."""
    from octx_sag.installation.catalog import read_document

    found = read_document(home, asset, document)
    data = found.text.encode()
    identity = {"asset_id": found.asset_id, "package_digest": found.package_digest, "document_id": found.document_id}
    return Origin(format="text", name=found.path, path=found.path, size=len(data), **identity), data


def source_state(home: Home, window: Window) -> SourceState:
    """Read the window's source again, and compare."""
    try:
        return _compare(home, window)
    except OSError as error:
        return SourceState(status="invalid_source", detail=str(error))


def source_checker(home: Home) -> Callable[[Window], SourceState]:
    """`source_state` for one list. The windows of one long log share a single reading of it."""
    available: dict[tuple[Origin, str], SourceState] = {}

    def check(window: Window) -> SourceState:
        key = (window.origin, window.source_version)
        state = available[key] if key in available and not window.deleted_at else source_state(home, window)
        if state.status == "available":
            available[key] = state
        return state

    return check


def require_source(home: Home, window: Window) -> None:
    """Refuse to build anything new on a source that does not read as it did.

    Raises:
        Refused: It is missing, deleted, invalid or changed.
        OSError: It could not be read this time, which proves nothing about it.
    """
    state = _compare(home, window)
    if state.status != "available":
        raise Refused(f"The source is unavailable ({state.status}). {state.detail}")


def _compare(home: Home, window: Window) -> SourceState:
    origin = window.origin
    if window.deleted_at:
        return SourceState(status="deleted", detail=f"The window was deleted at {window.deleted_at}.")
    try:
        if origin.asset_id and origin.document_id:
            _, data = read_installed(home, origin.asset_id, origin.document_id)
        else:
            _, data = read_file(origin.path)
    except NotFound as error:
        return SourceState(status="missing", detail=error.message)
    except Refused as error:
        return SourceState(status="invalid_source", detail=error.message)
    return compare(window, data)
