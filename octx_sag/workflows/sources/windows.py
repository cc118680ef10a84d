"""Make, read and delete source windows."""

import os
from collections.abc import Sequence

from octx import new_id
from octx_sag.errors import ConfirmationRequired, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.excerpts import select
from octx_sag.knowledge.sources.windows import LineRange, Origin, Selection, SourceFormat, SourceState, Window
from octx_sag.storage import sources as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.origins import read_file, read_installed, require_source, source_checker, source_state
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.writes import replayable


class WindowSummary(Model):
    """A window as lists show it. It has an `analysis_id` once an extraction was admitted."""

    window_id: str
    origin: Origin
    lines: list[LineRange]
    excerpt_count: int
    created_at: str
    source: SourceState
    analysis_id: str | None


class WindowDetail(Window):
    """A window, and how its source stands now."""

    source: SourceState
    analysis_id: str | None


def preview_window(
    home: Home,
    source: str | os.PathLike[str],
    *,
    asset: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
) -> Selection:
    """The excerpts that `add_window` would freeze.

    Args:
        source: A file; or, with `asset`, the path or ID of a document in that Installation.
        lines: First and last lines, from 1. All of the source by default.
        format: By default `chat` for `.jsonl` and `.ndjson`, else `text`.
        limitations: What a reader, or a model, should know about the excerpts.
    """
    if asset and format == "chat":
        raise Refused("A document of a Package is Markdown, and cannot be read as a chat log.")
    origin, data = read_installed(home, asset, os.fspath(source)) if asset else read_file(source, format)
    return select(origin, data, lines, limitations)


@replayable("add_window")
def add_window(
    home: Home,
    source: str | os.PathLike[str],
    *,
    asset: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
    request_id: str | None = None,
) -> Window:
    """Freeze what `preview_window` shows."""
    selection = preview_window(home, source, asset=asset, lines=lines, format=format, limitations=limitations)
    window = Window(**dict(selection), window_id=new_id(), created_at=now())
    with home.write() as db:
        store.put_window(db, window)
    return window


def get_window(home: Home, window: str) -> WindowDetail:
    """A window with its excerpts, which stay readable whatever became of the source."""
    with home.read() as db:
        found = store.load_window(db, window)
        analysis_id = store.analysis_of_window(db, found.window_id)
        return WindowDetail(**dict(found), source=source_state(home, found), analysis_id=analysis_id)


def list_windows(home: Home, *, limit: int | None = 50, offset: int = 0) -> Page[WindowSummary]:
    """The windows, newest first."""
    check = source_checker(home)

    def summary(window_id: str) -> WindowSummary:
        window = store.load_window(db, window_id)
        return WindowSummary(
            **window.model_dump(include={"window_id", "origin", "lines", "created_at"}),
            excerpt_count=len(window.excerpts),
            source=check(window),
            analysis_id=store.analysis_of_window(db, window_id),
        )

    with home.read() as db:
        return read_page(store.window_ids(db), summary, limit, offset)


@replayable("relocate_window")
def relocate_window(home: Home, window: str, path: str | os.PathLike[str], *, request_id: str | None = None) -> Window:
    """Tell a window where its file went.

    Raises:
        Refused: That is not the file that the window was made from.
    """
    with home.write() as db:
        found = store.load_window(db, window)
        if found.origin.asset_id:
            raise Refused("The window comes from an installed Package, not from a file.")
        place = read_file(path)[0].model_dump(include={"name", "path"})
        moved = found.model_copy(update={"origin": found.origin.model_copy(update=place)})
        require_source(home, moved)
        store.put_window(db, moved)
        return moved


@replayable("delete_window")
def delete_window(home: Home, window: str, *, confirm: bool = False, request_id: str | None = None) -> Window:
    """Drop a window's excerpts. What was built on it stays, and shows its source as `deleted`.

    Raises:
        ConfirmationRequired: Without `confirm`.
    """
    with home.write() as db:
        found = store.load_window(db, window)
        if not confirm:
            raise ConfirmationRequired(
                f"This drops the excerpts of {found.origin.name} for good. Admitted quotes stay, and so do the "
                "copies in archived model calls and link reviews.",
                {"window_id": found.window_id, "excerpt_count": len(found.excerpts)},
            )
        deleted = found.model_copy(update={"excerpts": [], "deleted_at": found.deleted_at or now()})
        store.put_window(db, deleted)
        return deleted
