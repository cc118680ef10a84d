"""Cut Markdown into Source Chunks along its own blocks.

A chunk's text is the page's own, except that encoded data is shortened. Only blank space between chunks is left out,
and the rest of a comment that is too long for one.
"""

import bisect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from octx_sag.text.visible import is_base64, visible_text

# In UTF-8 bytes. The target is about what the default embedder reads; only a block past the limit is cut inside.
TARGET_SIZE = 1200
BLOCK_LIMIT = 4000
HEADING_LIMIT = 120

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_HEADING_ATTRIBUTES)
_CUTS = [re.compile(cut.encode()) for cut in (r"\n\s*\n", r"\n", r"[.!?] |。|！|？", r"\s")]
_BLANK_LINES = re.compile(r"\A\s*\n")
_LONE_CR = re.compile(r"\r(?!\n)")
_DATA_URI = re.compile(r"(data:[\w.+-]+/[\w.+-]+(?:;[\w=-]+)*,)[^\s\"')>]{100,}")
_LONG_WORD = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{256,}={0,2}")
_COLUMNS_LIMIT = 300
_INTRODUCTION = 500


class Passage(NamedTuple):
    """A chunk.

    Attributes:
        headings: Those above it, outermost first.
        start_line: Its first line in the page's body, counted from 1.
        end_line: Its last line.
        columns: The names of a table's columns, if the chunk begins among that table's rows.
    """

    headings: tuple[str, ...]
    text: str
    start_line: int
    end_line: int
    columns: str = ""


class _Block(NamedTuple):
    start: int
    level: int = 0  # of a heading
    words: str = ""
    is_paragraph: bool = False


class _Table(NamedTuple):
    start: int
    end: int
    columns: str


def chunk_markdown(body: str) -> Iterator[Passage]:
    """Start a chunk at each heading, and wherever the next block would take it past the target size."""
    body = _shortened(_LONE_CR.sub("\n", body))
    source = body.encode()
    events = list(_MARKDOWN.events_with_range(body))
    sections = list(_sections(list(_blocks(events, source)), len(source)))
    cuts_a_block = any(end - start > BLOCK_LIMIT for _, start, end in sections)
    tables = list(_tables(events, source)) if cuts_a_block else []
    comments = list(_comments(events, source)) if cuts_a_block else []
    line, counted = 1, 0
    for headings, section_start, section_end in sections:
        for start, end in _pieces(source, section_start, section_end, comments):
            line += source.count(b"\n", counted, start)
            counted = start
            piece = source[start:end].decode().rstrip()
            if text := _BLANK_LINES.sub("", piece):
                last = line + piece.count("\n")
                yield Passage(headings, text, last - text.count("\n"), last, _columns_at(tables, start))


def _shortened(body: str) -> str:
    """The body without the bulk of its encoded data. Every line keeps its number."""
    if "data:" in body:
        body = _DATA_URI.sub(r"\1…", body)
    if max(map(len, body.split()), default=0) >= 256:
        body = _LONG_WORD.sub(lambda word: "…" if is_base64(word[0]) else word[0], body)
    return body


def _sections(blocks: list[_Block], size: int) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Runs of whole blocks: the headings above each, its start and its end."""
    above: dict[int, str] = {}
    start, has_content = 0, False
    for block, following in zip(blocks, [*blocks[1:], _Block(size)], strict=False):
        # A table, a list or some code means little without the few words that introduce it.
        is_introduced = not block.is_paragraph and block.start - start <= _INTRODUCTION
        if has_content and (block.level or (following.start - start > TARGET_SIZE and not is_introduced)):
            yield tuple(filter(None, above.values())), start, block.start
            start, has_content = block.start, False
        if block.level:
            above = {level: words for level, words in above.items() if level < block.level}
            above[block.level] = block.words
        else:
            has_content = True
    yield tuple(filter(None, above.values())), start, size


def _blocks(events: Any, source: bytes) -> Iterator[_Block]:
    """The top-level blocks, with each item of a long list as a block."""
    depth, level, start, items, long_block = 0, 0, 0, 0, False
    words: list[str] = []
    for event, span in events:
        if isinstance(event, str):
            words.append(" ")
        elif "Start" in event:
            tag = event["Start"]
            if depth == 0:
                start, long_block = span["start"], span["end"] - span["start"] > TARGET_SIZE
                # An indented block begins with its line.
                while start and source[start - 1] in b" \t":
                    start -= 1
                level = int(tag["Heading"]["level"][1]) if isinstance(tag, dict) and "Heading" in tag else 0
                words, items = [], 0
                if not level:
                    yield _Block(start, is_paragraph=tag == "Paragraph")
            elif depth == 1 and long_block and tag == "Item":
                if items:
                    yield _Block(span["start"])
                items += 1
            depth += 1
        elif "End" in event:
            depth -= 1
            if depth == 0 and level:
                yield _Block(start, level, " ".join("".join(words).split())[:HEADING_LIMIT])
        elif level:
            words.append(event.get("Text") or event.get("Code") or "")


def _tables(events: Any, source: bytes) -> Iterator[_Table]:
    """Where each table's rows are, and the names of its columns."""
    table_end = 0
    for event, span in events:
        tag = event.get("Start") if isinstance(event, dict) else None
        if isinstance(tag, dict) and "Table" in tag:
            table_end = span["end"]
        elif tag == "TableHead":
            names = filter(None, map(visible_text, source[span["start"] : span["end"]].decode().split("|")))
            yield _Table(span["start"] + 1, table_end, " | ".join(names)[:_COLUMNS_LIMIT])


def _columns_at(tables: list[_Table], position: int) -> str:
    before = bisect.bisect_right(tables, position, key=lambda table: table.start)
    return tables[before - 1].columns if before and position < tables[before - 1].end else ""


def _comments(events: Any, source: bytes) -> Iterator[range]:
    """Where the comments are that stand as blocks."""
    for event, span in events:
        if event == {"Start": "HtmlBlock"} and source.startswith(b"<!--", span["start"]):
            closing = source.find(b"-->", span["start"], span["end"])
            yield range(span["start"] + 1, closing + 3 if closing >= 0 else span["end"])


def _pieces(source: bytes, start: int, stop: int, comments: list[range]) -> Iterator[tuple[int, int]]:
    while stop - start > BLOCK_LIMIT:
        low, end = start + TARGET_SIZE, start + BLOCK_LIMIT
        if cut := next(filter(None, (pattern.search(source, low, end) for pattern in _CUTS)), None):
            end = cut.end()
        while source[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
        yield start, end
        # Without its opening mark, the rest of a comment would pass for prose.
        start = next((comment.stop for comment in comments if end in comment), end)
    yield start, stop
