"""Make and read source windows."""

import os
import sqlite3
from collections.abc import Sequence

from octx import new_id
from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.excerpts import MAX_WINDOW_BYTES, Reading
from octx_sag.knowledge.sources.selecting import select, split
from octx_sag.knowledge.sources.windows import LineRange, Origin, Selection, SourceFormat, SourceState, Window
from octx_sag.storage import sources as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.choosing import list_conversations, read_choice
from octx_sag.workflows.sources.deleting import delete_window
from octx_sag.workflows.sources.origins import Source, Upload, read_source, require_source, source_checker, source_state
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.writes import replayable

__all__ = [
    "Upload",
    "WindowDetail",
    "WindowSummary",
    "add_window",
    "add_windows",
    "delete_window",
    "get_window",
    "list_conversations",
    "list_windows",
    "preview_window",
    "preview_windows",
    "relocate_window",
]


class WindowSummary(Model):
    """A window as lists show it. It has an `analysis_id` once an extraction was admitted."""

    window_id: str
    origin: Origin
    source_name: str
    lines: list[LineRange]
    excerpt_count: int
    created_at: str
    source: SourceState
    analysis_id: str | None


class WindowDetail(Window):
    """A window, and how its source stands now."""

    source_name: str
    source: SourceState
    analysis_id: str | None


def preview_window(
    home: Home,
    source: Source,
    *,
    asset: str | None = None,
    conversation: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
) -> Selection:
    """The excerpts that `add_window` would freeze, with credentials masked.

    Args:
        source: A file, an export's folder or an `Upload`; or, with `asset`, the path or ID of a document in that
            Installation.
        conversation: The number, ID or title of one that `list_conversations` gives. Needed if there are several.
        lines: First and last lines, from 1; in an export, messages. All of the source by default.
        format: By default it is recognised from the content.
        limitations: What a reader, or a model, should know about the excerpts.
    """
    reading, version = read_choice(home, source, asset=asset, conversation=conversation, lines=lines, format=format)
    return select(reading, version, limitations)


@replayable("add_window")
def add_window(
    home: Home,
    source: Source,
    *,
    asset: str | None = None,
    conversation: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
    request_id: str | None = None,
) -> Window:
    """Freeze what `preview_window` shows."""
    reading, version = read_choice(home, source, asset=asset, conversation=conversation, lines=lines, format=format)
    with home.write() as db:
        return _freeze(db, select(reading, version, limitations))


def preview_windows(
    home: Home,
    source: Source,
    *,
    asset: str | None = None,
    conversation: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
    size: int = MAX_WINDOW_BYTES,
) -> list[Selection]:
    """Like `preview_window`, but split a long source into windows of at most `size` bytes."""
    reading, version = read_choice(
        home, source, asset=asset, conversation=conversation, lines=lines, format=format, size=size
    )
    return [select(stretch, version, limitations) for stretch in split(reading, size)]


@replayable("add_windows")
def add_windows(
    home: Home,
    source: Source,
    *,
    asset: str | None = None,
    conversation: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
    size: int = MAX_WINDOW_BYTES,
    reuse: bool = False,
    request_id: str | None = None,
) -> list[Window]:
    """Freeze what `preview_windows` shows. The windows are returned in the source's order.

    Args:
        reuse: Return the windows that already hold chosen excerpts, and make new ones only for the rest.
    """
    reading, version = read_choice(
        home, source, asset=asset, conversation=conversation, lines=lines, format=format, size=size
    )
    with home.write() as db:
        windows = _reusable(home, db, reading, limitations, size) if reuse else []
        taken = {excerpt for window in windows for excerpt in window.excerpts}
        windows += [_freeze(db, select(stretch, version, limitations)) for stretch in split(reading, size, taken)]
    return sorted(windows, key=lambda window: window.lines)


def _reusable(
    home: Home, db: sqlite3.Connection, reading: Reading, limitations: Sequence[str], size: int
) -> list[Window]:
    sizes = {cut.excerpt: cut.size for cut in reading.cuts}
    check = source_checker(home)
    found = []
    # Of two windows with the same excerpts, prefer the one that was already extracted.
    earlier = store.windows_of_source(db, reading.origin)
    for window in sorted(earlier, key=lambda each: not store.analysis_of_window(db, each.window_id)):
        if not (sizes.keys() >= set(window.excerpts) and set(window.limitations) >= set(limitations)):
            continue
        fits = len(window.excerpts) == 1 or sum(sizes[excerpt] for excerpt in window.excerpts) <= size
        if (fits or store.analysis_of_window(db, window.window_id)) and check(window).status == "available":
            found.append(window)
            for excerpt in window.excerpts:
                del sizes[excerpt]
    return found


def _freeze(db: sqlite3.Connection, selection: Selection) -> Window:
    window = Window(**dict(selection), window_id=new_id(), created_at=now())
    store.put_window(db, window)
    return window


def get_window(home: Home, window: str) -> WindowDetail:
    """A window with its excerpts, which stay readable whatever became of the source."""
    with home.read() as db:
        found = store.load_window(db, window)
        analysis_id = store.analysis_of_window(db, found.window_id)
        state = source_state(home, found)
        return WindowDetail(**dict(found), source_name=found.origin.label, source=state, analysis_id=analysis_id)


def list_windows(home: Home, *, limit: int | None = 50, offset: int = 0) -> Page[WindowSummary]:
    """The windows, newest first."""
    check = source_checker(home)

    def summary(window_id: str) -> WindowSummary:
        window = store.load_window(db, window_id)
        return WindowSummary(
            **window.model_dump(include={"window_id", "origin", "lines", "created_at"}),
            source_name=window.origin.label,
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
        if found.origin.asset_id or found.origin.uploaded:
            raise Refused("The window comes from an installed Package or an upload, not from a file.")
        place = read_source(home, path)[0].model_dump(include={"name", "path"})
        moved = found.model_copy(update={"origin": found.origin.model_copy(update=place)})
        require_source(home, moved)
        store.put_window(db, moved)
        return moved
