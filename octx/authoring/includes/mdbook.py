"""mdBook: `{{#include file}}`, with `:2`, `:2:10`, `::10` or `:2:` for lines, or `:name` for an anchor.

Paths count from the file that holds the directive. `rustdoc_include` gives the lines that a reader sees, and leaves
out those that the book hides. `playground` is a listing.
"""

import re

from octx.authoring.includes.dialect import Content, Dialect, Place, group, line_range, marked_section, number

_DIRECTIVE = (
    rb"(?<!\\)\{\{\s*#(?P<kind>include|rustdoc_include|playground)\s+"
    rb"(?P<path>(?:\w+://)?[^\s:{}]+)(?::(?P<part>[^\s{}]*+))?(?:\s[^{}]*)?\}\}"
)
_OPENING = rb"ANCHOR:\s*([\w-]+)"
_CLOSING = rb"ANCHOR_END:\s*([\w-]+)"


def _load(match: re.Match[bytes], place: Place) -> Content:
    name, lines = place.sources.find(group(match, "path"), [place.folder])
    part = group(match, "part")
    if re.fullmatch(r"[0-9:]+", part):
        first, is_range, last = part.partition(":")
        lines = line_range(name, lines, number(first), number(last if is_range else first))
    elif part:
        lines = marked_section(name, lines, part, _OPENING, _CLOSING)
        lines = [line for line in lines if not (re.search(_OPENING, line) or re.search(_CLOSING, line))]
    return Content(name, lines, part, fence="rust" if match["kind"] == b"playground" and not place.code else None)


def _works_in_code(place: Place) -> bool:
    is_book = place.sources.nearest(place.page, ("book.toml", "SUMMARY.md")) is not None
    return is_book or not (place.code and place.code.shows_markup)


MDBOOK = Dialect(_DIRECTIVE, _load, _works_in_code)
