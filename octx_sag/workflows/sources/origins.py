"""Read the source of a window: a file, an export's folder, an upload, or a document of an installed Package."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

from octx import OctxUsageError, logs
from octx_sag.errors import NotFound, Refused
from octx_sag.knowledge.sources.selecting import compare
from octx_sag.knowledge.sources.windows import Origin, SourceState, Window
from octx_sag.storage.home import Home

MAX_SOURCE_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Upload:
    """A source that has no place on this machine. Only the chosen excerpts are kept, and they stay available."""

    name: str
    data: bytes


Source = str | os.PathLike[str] | Upload


def read_source(home: Home, source: Source, asset: str | None = None) -> tuple[Origin, bytes]:
    """A source's bytes, and its origin as a text.

    Raises:
        NotFound: There is no such file or document.
        Refused: It is not a regular file, or is too large.
    """
    if not isinstance(source, Upload):
        return _read_installed(home, asset, os.fspath(source)) if asset else _read_file(source)
    name = PurePath(source.name.replace("\\", "/")).name or "upload"
    _check_size(name, len(source.data))
    return Origin(format="text", name=name, path=name, size=len(source.data), uploaded=True), source.data


def _read_file(source: str | os.PathLike[str]) -> tuple[Origin, bytes]:
    path = Path(source).expanduser().resolve()
    if not path.exists():
        raise NotFound(f"{path} does not exist.", path=str(path))
    if path.is_dir():
        try:
            data = logs.folder_as_archive(path)
        except OctxUsageError as error:
            raise Refused(f"{path}: {error.message}.", path=str(path)) from None
    elif path.is_file():
        _check_size(str(path), path.stat().st_size)
        data = path.read_bytes()
    else:
        raise Refused(f"{path} is not a regular file.", path=str(path))
    return Origin(format="text", name=path.name, path=str(path), size=len(data)), data


def _check_size(path: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        hint = " Unpack it, and add the folder." if path.lower().endswith(".zip") else ""
        raise Refused(f"{path} is larger than {MAX_SOURCE_BYTES // 2**20} MiB.{hint}", path=path)


def _read_installed(home: Home, asset: str, document: str) -> tuple[Origin, bytes]:
    from octx_sag.installation.catalog import get_installation, read_document

    found = read_document(home, asset, document)
    data = found.text.encode()
    origin = Origin(
        format="text",
        name=found.path,
        path=found.path,
        size=len(data),
        asset_id=found.asset_id,
        asset_name=get_installation(home, found.asset_id).name,
        asset_version=found.version,
        package_digest=found.package_digest,
        document_id=found.document_id,
    )
    return origin, data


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
    if origin.uploaded:
        return SourceState(status="available")
    try:
        _, data = read_source(home, origin.document_id or origin.path, origin.asset_id)
    except NotFound as error:
        return SourceState(status="missing", detail=error.message)
    except Refused as error:
        return SourceState(status="invalid_source", detail=error.message)
    return compare(window, data)
