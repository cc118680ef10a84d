"""From a log or a text to candidates that wait for review, in one step."""

from collections.abc import Iterator, Sequence

from octx_sag.errors import ConfirmationRequired, Conflict
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.extractions import Extraction
from octx_sag.knowledge.sources.windows import LineRange, SourceFormat, Window
from octx_sag.providers.chat import Executor
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.answers import patient_executor
from octx_sag.workflows.sources.extraction import extract, extraction_call, list_extractions, resume_extraction
from octx_sag.workflows.sources.origins import Source
from octx_sag.workflows.sources.windows import add_windows

# About 6,000 tokens. A model reads that much closely, and small ones have room for it beside the prompt.
WINDOW_BYTES = 24 * 1024


class Lesson(Model):
    """What came of one window.

    Attributes:
        extraction: The one that was just made, or an earlier one that was admitted or is not settled yet.
        is_new: Whether it was just made.
    """

    window: Window
    extraction: Extraction | None
    is_new: bool


def learn(
    home: Home,
    source: Source,
    executor: Executor | None = None,
    *,
    asset: str | None = None,
    conversation: str | None = None,
    lines: Sequence[LineRange] = (),
    format: SourceFormat | None = None,
    limitations: Sequence[str] = (),
    size: int = WINDOW_BYTES,
    confirm: bool = False,
    actor: str | None = None,
) -> Iterator[Lesson]:
    """Split a source into windows, and extract each. Repeating it sends only what failed or is new.

    Once the endpoint itself fails, the remaining windows are yielded with no extraction.

    Args:
        confirm: Send a window again although an earlier call for it has an unknown outcome.

    Raises:
        SagError: No model is configured. Nothing was stored.
    """
    executor = patient_executor(executor)
    windows = add_windows(
        home,
        source,
        asset=asset,
        conversation=conversation,
        lines=lines,
        format=format,
        limitations=limitations,
        size=size,
        reuse=True,
    )
    is_down = False
    for window in windows:
        earlier = list_extractions(home, window.window_id)
        last = earlier[-1] if earlier else None
        if last and last.state == "unknown":
            last = resume_extraction(home, last.extraction_id)
        if last and last.state == "admitted":
            yield Lesson(window=window, extraction=last, is_new=last != earlier[-1])
        elif is_down:
            yield Lesson(window=window, extraction=None, is_new=False)
        else:
            try:
                extraction = extract(home, window.window_id, executor, confirm=confirm, actor=actor)
            except (ConfirmationRequired, Conflict):
                yield Lesson(window=window, extraction=last, is_new=False)
                continue
            outcome = extraction_call(home, extraction.extraction_id).outcome
            # A bad answer or a 400 is about one window. Any other failure would hit the next window too.
            is_down = outcome is not None and outcome.status != "completed" and outcome.http_status not in (200, 400)
            yield Lesson(window=window, extraction=extraction, is_new=True)
