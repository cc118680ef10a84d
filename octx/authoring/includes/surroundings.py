"""What surrounds a directive: prose, a block of code, or text in which it is only shown or hidden."""

from bisect import bisect_right
from typing import NamedTuple

from octx.authoring.includes.dialect import Code
from octx.links.markdown import as_commonmark, events


class Span(NamedTuple):
    """A range of bytes that is not prose. `code` is None for inline code and comments, where no directive counts."""

    start: int
    end: int
    code: Code | None


def spans_of(text: bytes) -> list[Span]:
    """The code and the HTML comments of some Markdown, in order."""
    spans = []
    for event, span in events(as_commonmark(text)):
        if type(event) is not dict:
            continue
        ((kind, value),) = event.items()
        start, end = span["start"], span["end"]
        if kind == "Code":
            spans.append(Span(start, end, None))
        elif kind == "Start" and type(value) is dict and "CodeBlock" in value:
            info = value["CodeBlock"]["Fenced"] if type(value["CodeBlock"]) is dict else ""
            language = next(iter(info.replace(",", " ").lower().split()), "")
            spans.append(Span(start, end, Code(language, text[start:end])))
        elif kind == "InlineHtml" or (kind == "Start" and value == "HtmlBlock"):
            spans += _comments(text, start, end)
    return spans


def _comments(text: bytes, start: int, end: int) -> list[Span]:
    spans = []
    while (start := text.find(b"<!--", start, end)) >= 0:
        closing = text.find(b"-->", start, end)
        # The span opens after the first byte, since VitePress's directive is itself a comment.
        spans.append(Span(start + 1, end if closing < 0 else closing, None))
        start = spans[-1].end
    return spans


def span_at(spans: list[Span], position: int) -> Span | None:
    """The span that holds a position. None in prose."""
    index = bisect_right(spans, position, key=lambda span: span.start)
    return spans[index - 1] if index and position < spans[index - 1].end else None
