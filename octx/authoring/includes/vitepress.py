"""VitePress: `<<< file#region{1,2 ts} [title]` is a listing, and `<!--@include: file#region{3,10}-->` is Markdown.

`@` is the site's source folder. Other paths count from the file that holds the directive.
"""

import re

from octx.authoring.includes.dialect import Content, Dialect, Place, dedented, group, language_of, line_range, number
from octx.authoring.includes.sources import Unreadable
from octx.links import outline
from octx.links.files import folders_above
from octx.links.sections import find_line

_LISTING = (
    rb"(?m)^[ \t>]*(?P<directive><<<[ \t]*(?P<path>[^\s<#{[][^\n#{[]*?)(?:#(?P<region>[\w.-]+))?"
    rb"(?: ?\{(?P<options>[^}\n]*)\})?(?: ?\[(?P<title>[^\n]*)\])?)(?=[ \t]*\r?$)"
)
_MARKDOWN = (
    rb"<!--\s*@include:\s*(?P<path>[^\n#{]{1,500}?)(?:#(?P<region>[^\s{]{1,200}?))?"
    rb"(?:\{(?P<first>[0-9]*),(?P<last>[0-9]*)\})?\s*-->"
)
# The comment that folds a region in VS Code, in any language.
_REGION = rb"(?i)\s*(?://|/\*|<!--|\(\*|--|::|REM|#pragma|#)\s*#?(end)?region\b[ \t]*([\w.-]*?)\s*(?:\*/|-->|\*\))?\s*"


def _find(match: re.Match[bytes], place: Place) -> tuple[str, list[bytes]]:
    path = group(match, "path")
    if path.startswith("@"):
        # The site's settings are a program, which we do not run. Its source folder is one of those above the page.
        return place.sources.find(path[1:].lstrip("/"), [*folders_above(place.page), *place.sources.above])
    return place.sources.find(path, [place.folder])


def _load_listing(match: re.Match[bytes], place: Place) -> Content | None:
    if not re.search(r"/|\.\w+$", group(match, "path")):
        return None
    name, lines = _find(match, place)
    if region := group(match, "region"):
        found = _region(lines, region)
        if found is None:
            raise Unreadable(f"{name} has no region {region!r}")
        lines = dedented(found)
    # The braces hold lines to highlight, then a language.
    language = re.search(r"(?<!\S)[A-Za-z][\w#+-]*", group(match, "options"))
    title = f" [{group(match, 'title')}]" if match["title"] else ""
    return Content(name, lines, fence=(language[0] if language else language_of(name)) + title)


def _load_markdown(match: re.Match[bytes], place: Place) -> Content:
    name, lines = _find(match, place)
    part = group(match, "region")
    if part:
        found = _region(lines, part)
        lines = _under_heading(name, lines, part) if found is None else found
    if match["first"] is not None:
        first, last = group(match, "first"), group(match, "last")
        lines, part = line_range(name, lines, number(first), number(last)), f"{part}{{{first},{last}}}"
    return Content(name, lines, part)


def _region(lines: list[bytes], name: str) -> list[bytes] | None:
    """The lines of each region of that name, without the marks of any. None if there is no such region."""
    chosen: list[bytes] | None = None
    opened: list[str] = []
    for line in lines:
        mark = re.fullmatch(_REGION, line) if b"egion" in line and len(line) < 300 else None
        if not mark:
            if chosen is not None and name in opened:
                chosen.append(line)
        elif not mark[1]:
            opened.append(mark[2].decode())
            if chosen is None and name in opened:
                chosen = []
        elif mark[2].decode() in opened:
            opened.remove(mark[2].decode())
        elif opened and not mark[2]:
            opened.pop()
    return chosen


def _under_heading(name: str, lines: list[bytes], anchor: str) -> list[bytes]:
    """A section without its heading."""
    page = b"\n".join(lines)
    headings = outline(page)
    line = find_line(page, headings, anchor)
    for heading in headings:
        if heading.line == line:
            return lines[heading.line : heading.end_line]
    raise Unreadable(f"{name} has no region or heading {anchor!r}")


LISTINGS = Dialect(_LISTING, _load_listing)
MARKDOWN = Dialect(_MARKDOWN, _load_markdown, lambda place: not (place.code and place.code.shows_markup))
