"""Source windows: frozen excerpts that every later judgement can return to, and exact quotes in them."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.content import Span

SourceFormat = Literal["text", "chat"]
SourceStatus = Literal["available", "missing", "deleted", "invalid_source", "version_mismatch"]
LineRange = tuple[int, int]

REMOVED_QUOTE = "[removed]"


class Excerpt(Model):
    """A paragraph or a chat message.

    `ref` names its first line: `L12`, or `L12.2` for that line's second message. In an export it is its number: `M12`.
    """

    ref: str
    role: str | None = None
    timestamp: str | None = None
    text: str


class Origin(Model):
    """Where a window came from. None of it is ever sent to a model.

    Attributes:
        path: The file; or, with `asset_id`, the document's path in the installed Package.
        size: The source's length in bytes when the window was made.
        log_format: Whose log it is, such as `codex`.
        conversation: The title of the conversation, if the log gives one.
        uploaded: The bytes were handed in, so `path` is only a name.
    """

    format: SourceFormat
    name: str
    path: str
    size: int
    asset_id: str | None = None
    package_digest: str | None = None
    document_id: str | None = None
    asset_name: str | None = None
    asset_version: str | None = None
    log_format: str | None = None
    conversation: str | None = None
    uploaded: bool = False

    @property
    def label(self) -> str:
        """Its name for a person, with the Package or the conversation."""
        if self.asset_name:
            return f"{self.name} ({self.asset_name} {self.asset_version})"
        return f"{self.name} › {self.conversation}" if self.conversation else self.name


class Selection(Model):
    """What was chosen from one version of a source. `limitations` says what the excerpts leave out."""

    origin: Origin
    source_version: str
    lines: list[LineRange]
    limitations: list[str]
    excerpts: list[Excerpt]
    masked_credentials: int = 0


class Window(Selection):
    """A stored selection. Its excerpts never change; deleting the window drops them."""

    window_id: str
    created_at: str
    deleted_at: str | None = None


class SourceState(Model):
    """Whether a window's source still says what the window froze."""

    status: SourceStatus
    detail: str = ""


class Passage(Model):
    """A span with the rest of its excerpt on each side, ready to highlight."""

    span: Span
    role: str | None
    timestamp: str | None
    before: str
    after: str


class Unlocated(Refused):
    """A quote has no single place in the window. `reason` is the name that admission records."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def locate(excerpts: dict[str, Excerpt], ref: str, quote: str, occurrence: int | None) -> Span:
    """Find `quote`, exactly as written, in the excerpt `ref`.

    Args:
        occurrence: Which match is meant, from zero, overlapping ones included. Repeated text needs it.

    Raises:
        Unlocated: With the reason.
    """
    if ref not in excerpts:
        raise Unlocated("unknown_evidence", f"The window has no excerpt {ref!r}.")
    text = excerpts[ref].text
    starts = list(islice(_matches(text, quote), min(occurrence or 0, len(text)) + 2))
    if not starts:
        raise Unlocated("quote_mismatch", f"{ref} does not contain {quote!r}.")
    if occurrence is None and len(starts) > 1:
        raise Unlocated("ambiguous_quote", f"{ref} contains {quote!r} more than once, and no occurrence is given.")
    if occurrence is not None and occurrence >= len(starts):
        message = f"Occurrences of {quote!r} in {ref} run from 0 to {len(starts) - 1}, so there is no {occurrence}."
        raise Unlocated("quote_occurrence_out_of_range", message)
    start = _utf16_length(text[: starts[occurrence or 0]])
    return Span(ref=ref, start=start, end=start + _utf16_length(quote), quote=quote)


def passage(excerpts: list[Excerpt], span: Span) -> Passage | None:
    """The span in its excerpt, or None if the excerpts do not hold that quote at that place."""
    for excerpt in excerpts:
        if excerpt.ref == span.ref:
            units = excerpt.text.encode("utf-16-le")
            if units[span.start * 2 : span.end * 2] == span.quote.encode("utf-16-le"):
                before, after = units[: span.start * 2].decode("utf-16-le"), units[span.end * 2 :].decode("utf-16-le")
                return Passage(span=span, role=excerpt.role, timestamp=excerpt.timestamp, before=before, after=after)
    return None


def _matches(text: str, quote: str) -> Iterator[int]:
    start = -1
    while (start := text.find(quote, start + 1)) >= 0:
        yield start


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
