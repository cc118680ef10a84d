"""Source windows, and extraction from them."""

from pydantic import Field

from octx_sag.knowledge.sources.extractions import Extraction
from octx_sag.knowledge.sources.windows import LineRange, Window
from octx_sag.providers.chat import ChatRequest
from octx_sag.server.api.common import AtHome, Body, Limit, Offset, Write, routes
from octx_sag.workflows.sources import extraction, windows
from octx_sag.workflows.sources.answers import HANDED_IN
from octx_sag.workflows.sources.pages import Page

router = routes("Sources", "/api/sources")


class NewWindow(Body):
    """Lines of an installed document, named by its ID or its path in the Package. All of them by default."""

    # With no Asset, `add_window` would read `document` as a file on the server.
    asset: str = Field(min_length=1)
    document: str
    lines: tuple[LineRange, ...] = ()
    limitations: tuple[str, ...] = ()
    request_id: str | None = None


class Extract(Write):
    """`confirm` sends although an earlier call has an unknown outcome."""

    confirm: bool = False


class ExtractionAnswer(Write):
    """What the assistant named `model` answered to the window's request."""

    text: str
    model: str = HANDED_IN


@router.get("")
def list_windows(home: AtHome, limit: Limit = 50, offset: Offset = 0) -> Page[windows.WindowSummary]:
    """The windows, newest first."""
    return windows.list_windows(home, limit=limit, offset=offset)


@router.post("")
def add_window(home: AtHome, body: NewWindow) -> Window:
    """Freeze excerpts of an installed document. A file on the server can be added only with the CLI."""
    return windows.add_window(home, body.document, **body.model_dump(exclude={"document"}))


@router.get("/{window}")
def get_window(home: AtHome, window: str) -> windows.WindowDetail:
    """A window with its excerpts."""
    return windows.get_window(home, window)


@router.get("/{window}/request")
def preview_extraction(home: AtHome, window: str) -> ChatRequest:
    """Exactly what an extraction would send."""
    return extraction.preview_extraction(home, window)


@router.get("/{window}/extractions")
def list_extractions(home: AtHome, window: str) -> list[Extraction]:
    """Every extraction of a window, oldest first."""
    return extraction.list_extractions(home, window)


@router.post("/{window}/extract")
def extract(home: AtHome, window: str, body: Extract) -> Extraction:
    """Ask the configured model once, and admit its answer."""
    return extraction.extract(home, window, **dict(body))


@router.post("/{window}/answer")
def admit_answer(home: AtHome, window: str, body: ExtractionAnswer) -> Extraction:
    """Admit an answer that was got elsewhere."""
    return extraction.admit_answer(home, window, **dict(body))
