"""A page's headings with their anchors and lines, and the place that a fragment names."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from octx.format import frontmatter
from octx.links.markdown import as_commonmark, events, with_line_feeds

# `{#id}` and `{.class}` of Pandoc, Hugo and VitePress; `{: #id}` of kramdown; `{/* #id */}` of MDX.
HEADING_ATTRIBUTES = r" ?\{ ?(?:#\w|\.[A-Za-z]|: |:[#.]|/\*)[^{}]*\}$"
_GIVEN_ID = r"""\{(?:[^{}\n]{0,200}?[ :*])?#([^\s{}*]+)[^{}\n]*\}|<a +(?:id|name)=["']([^"']+)"""
# What else a fragment can name: an HTML element, a block with attributes, or Obsidian's `^block`.
_OTHER_ANCHOR = r"""(?m)\s(?:id|name)=["']{0}["']|\{{:? ?#{0}[ }}]"""


class Heading(NamedTuple):
    """A heading and its section. Lines count from 1 at the top of the file.

    Attributes:
        anchor: The ID that the page gives it, else GitHub's slug. A repeated slug gains `-1`, `-2` and so on.
        end_line: The last line of its section, subsections included.
    """

    level: int
    title: str
    anchor: str
    line: int
    end_line: int


def outline(page: bytes) -> list[Heading]:
    """The headings of a page, given with or without its frontmatter."""
    page = with_line_feeds(page)
    last_line = page.count(b"\n")
    if not page.endswith(b"\n"):
        last_line += 1
    headings: list[Heading] = []
    unfinished: list[int] = []
    repeats: dict[str, int] = {}
    for level, title, given_id, line in _headings(page):
        while unfinished and headings[unfinished[-1]].level >= level:
            index = unfinished.pop()
            headings[index] = headings[index]._replace(end_line=line - 1)
        anchor = slug = given_id or _slug(title)
        while not given_id and anchor in repeats:
            repeats[slug] += 1
            anchor = f"{slug}-{repeats[slug]}"
        repeats.setdefault(anchor, 0)
        unfinished.append(len(headings))
        headings.append(Heading(level, title, anchor, line, last_line))
    return headings


def _headings(page: bytes) -> Iterator[tuple[int, str, str | None, int]]:
    """The level, title, given ID and line of each heading."""
    _, _, body_start = frontmatter.locate(page) or (0, 0, 0)
    body = page[body_start:]
    line, counted = 1 + page.count(b"\n", 0, body_start), 0
    words: list[str] | None = None
    for event, span in events(as_commonmark(body)):
        kind, value = next(iter(event.items())) if type(event) is dict else (event, " ")
        if kind == "Start" and type(value) is dict and "Heading" in value:
            words = []
        elif words is None:
            continue
        elif kind in ("Text", "Code", "SoftBreak", "HardBreak"):
            words.append(value)
        elif kind == "End" and type(value) is dict and "Heading" in value:
            line, counted = line + body.count(b"\n", counted, span["start"]), span["start"]
            title = re.sub(HEADING_ATTRIBUTES, "", " ".join("".join(words).split()))
            source = re.sub("`[^`]*`", "", body[span["start"] : span["end"]].decode())
            given = re.search(_GIVEN_ID, source)
            yield int(value["Heading"][1]), title, (given[1] or given[2]) if given else None, line
            words = None


def _slug(title: str) -> str:
    kept = (char for char in title.lower() if char in " -_" or unicodedata.category(char)[0] in "LMN")
    return unicodedata.normalize("NFC", "".join(kept).replace(" ", "-"))


def _letters(text: str) -> str:
    """What all generators' slugs of one heading share: they differ in punctuation, case and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def heading_at(headings: list[Heading], line: int) -> Heading | None:
    """The nearest heading at or above a line."""
    index = bisect_right(headings, line, key=lambda heading: heading.line)
    return headings[index - 1] if index else None


def find_line(page: bytes, headings: list[Heading], fragment: str) -> int | None:
    """The line that a fragment names: by anchor, by title, or by Obsidian's `Parent#Child` and `^block`."""
    for heading in headings:
        if fragment == heading.anchor:
            return heading.line
    text = with_line_feeds(page).decode()
    name = re.escape(fragment)
    if match := re.search(rf"(?m)(?<!\S){name}\s*$" if fragment[0] == "^" else _OTHER_ANCHOR.format(name), text):
        return 1 + text.count("\n", 0, match.start() + 1)
    found = _by_title(headings, fragment)
    if not found and "#" in fragment:
        for title in fragment.split("#"):
            if not (found := _by_title(headings, title)):
                return None
            headings = [heading for heading in headings if found.line < heading.line <= found.end_line]
    return found.line if found else _term_line(text, fragment)


def _term_line(text: str, fragment: str) -> int | None:
    """Hugo gives an anchor to each term of a definition list."""
    letters = _letters(fragment)
    for line, (term, following) in enumerate(pairwise(text.split("\n")), 1):
        if following.startswith(": ") and _letters(term) == letters:
            return line
    return None


def _by_title(headings: list[Heading], words: str) -> Heading | None:
    for heading in headings:
        if words.casefold() == heading.title.casefold():
            return heading
    if letters := _letters(words):
        for heading in headings:
            if letters in (_letters(heading.anchor), _letters(heading.title)):
                return heading
    return None
