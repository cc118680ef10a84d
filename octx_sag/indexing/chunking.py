"""Cut Markdown into Source Chunks along its own blocks. Only blank space between chunks is left out."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

# In UTF-8 bytes. The target is about what the default embedder reads; only a block past the limit is cut inside.
TARGET_SIZE = 1200
BLOCK_LIMIT = 4000
HEADING_LIMIT = 120

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_HEADING_ATTRIBUTES)
_CUTS = [re.compile(cut.encode()) for cut in (r"\n\s*\n", r"\n", r"[.!?] |。|！|？", r"\s")]
_BLANK_LINES = re.compile(r"\A\s*\n")


class Passage(NamedTuple):
    """A chunk's text, and the headings above it, outermost first."""

    headings: tuple[str, ...]
    text: str


class _Block(NamedTuple):
    start: int
    level: int = 0  # of a heading
    words: str = ""


def chunk_markdown(body: str) -> Iterator[Passage]:
    """Start a chunk at each heading, and wherever the next block would take it past the target size."""
    source = body.encode()
    blocks = list(_blocks(body, source))
    above: dict[int, str] = {}
    start, has_content = 0, False
    for block, following in zip(blocks, [*blocks[1:], _Block(len(source))], strict=False):
        if has_content and (block.level or following.start - start > TARGET_SIZE):
            yield from _passages(above, source[start : block.start])
            start, has_content = block.start, False
        if block.level:
            above = {level: words for level, words in above.items() if level < block.level}
            above[block.level] = block.words
        else:
            has_content = True
    yield from _passages(above, source[start:])


def _blocks(body: str, source: bytes) -> Iterator[_Block]:
    """The top-level blocks, with each item of a long list as a block."""
    depth, level, start, items, long_block = 0, 0, 0, 0, False
    words: list[str] = []
    event: Any
    for event, span in _MARKDOWN.events_with_range(body):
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
                    yield _Block(start)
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


def _passages(above: dict[int, str], source: bytes) -> Iterator[Passage]:
    for piece in _pieces(source):
        if text := _BLANK_LINES.sub("", piece.decode()).rstrip():
            yield Passage(tuple(filter(None, above.values())), text)


def _pieces(source: bytes) -> Iterator[bytes]:
    start = 0
    while len(source) - start > BLOCK_LIMIT:
        low, end = start + TARGET_SIZE, start + BLOCK_LIMIT
        if cut := next(filter(None, (pattern.search(source, low, end) for pattern in _CUTS)), None):
            end = cut.end()
        while source[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
        yield source[start:end]
        start = end
    yield source[start:]
