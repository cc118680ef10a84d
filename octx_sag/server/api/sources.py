"""Source windows, and extraction from them."""

from pydantic import Field

from octx_sag.knowledge.sources.extractions import Extraction
from octx_sag.knowledge.sources.windows import LineRange, Window
from octx_sag.providers.chat import ChatRequest
from octx_sag.server.api.common import NO_BODY, AtHome, Limit, Offset, Once, Repeatable, Write, routes
from octx_sag.workflows.sources import deleting, extraction, windows
from octx_sag.workflows.sources.answers import HANDED_IN
from octx_sag.workflows.sources.pages import Page

router = routes("Sources")


class NewWindow(Repeatable):
    """Lines of an installed document, named by its ID or its path in the Package. All of them by default."""

    # With no Asset, `add_window` would read `document` as a file on the server.
    asset: str = Field(min_length=1)
    document: str
    lines: tuple[LineRange, ...] = ()
    limitations: tuple[str, ...] = ()


class Extract(Write):
    """`confirm` sends although an earlier call has an unknown outcome."""

    confirm: bool = False


class ExtractionAnswer(Write):
    """What the assistant named `model` answered to the window's request."""

    text: str
    model: str = HANDED_IN


class ListedExtraction(Extraction):
    """An extraction. `can_resume` says that its outcome was archived, and waits to be admitted."""

    can_resume: bool


@router.get("/sources")
def list_windows(home: AtHome, limit: Limit = 50, offset: Offset = 0) -> Page[windows.WindowSummary]:
    """The windows, newest first."""
    return windows.list_windows(home, limit=limit, offset=offset)


@router.post("/sources")
def add_window(home: AtHome, body: NewWindow) -> Window:
    """Freeze excerpts of an installed document."""
    return windows.add_window(
        home,
        body.document,
        asset=body.asset,
        lines=body.lines,
        limitations=body.limitations,
        request_id=body.request_id,
    )


@router.get("/sources/{window}")
def get_window(home: AtHome, window: str) -> windows.WindowDetail:
    """A window with its excerpts."""
    return windows.get_window(home, window)


@router.delete("/sources/{window}")
def delete_window(
    home: AtHome, window: str, confirm: bool = False, quotes: bool = False, request_id: str | None = None
) -> deleting.DeletedWindow:
    """Erase a window's excerpts for good, and with `quotes` their quotes in knowledge too. It needs `confirm`."""
    return deleting.delete_window(home, window, quotes=quotes, confirm=confirm, request_id=request_id)


@router.get("/sources/{window}/request")
def preview_extraction(home: AtHome, window: str) -> ChatRequest:
    """Exactly what an extraction would send."""
    return extraction.preview_extraction(home, window)


@router.get("/sources/{window}/extractions")
def list_extractions(home: AtHome, window: str) -> list[ListedExtraction]:
    """Every extraction of a window, oldest first."""

    def listed(found: Extraction) -> ListedExtraction:
        has_outcome = found.state == "unknown" and extraction.extraction_call(home, found.extraction_id).outcome
        return ListedExtraction(**dict(found), can_resume=bool(has_outcome))

    return [listed(each) for each in extraction.list_extractions(home, window)]


@router.post("/sources/{window}/extract")
def extract(home: AtHome, window: str, body: Extract) -> Extraction:
    """Ask the configured model once, and admit its answer."""
    return extraction.extract(home, window, confirm=body.confirm, actor=body.actor, request_id=body.request_id)


@router.post("/sources/{window}/answer")
def admit_answer(home: AtHome, window: str, body: ExtractionAnswer) -> Extraction:
    """Admit an answer that was got elsewhere."""
    return extraction.admit_answer(
        home, window, text=body.text, model=body.model, actor=body.actor, request_id=body.request_id
    )


@router.post("/extractions/{extraction_id}/resume")
def resume_extraction(home: AtHome, once: Once, extraction_id: str, body: Repeatable = NO_BODY) -> Extraction:
    """Admit an outcome that was archived before its process ended. No model is called."""
    return once(body, lambda: extraction.resume_extraction(home, extraction_id))


@router.post("/extractions/{extraction_id}/cancel")
def cancel_extraction(home: AtHome, once: Once, extraction_id: str, body: Repeatable = NO_BODY) -> Extraction:
    """Give up on a running extraction. Nothing of a late answer is kept."""
    return once(body, lambda: extraction.cancel_extraction(home, extraction_id))
