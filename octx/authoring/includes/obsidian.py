"""Obsidian: `![[note]]`, `![[note#Heading]]` and `![[note#^block]]`. A note is found as a wiki link finds it."""

import re

from octx.authoring.includes.dialect import Content, Dialect, Place, dedented, group
from octx.authoring.includes.sources import Unreadable
from octx.links import outline
from octx.links.sections import find_line
from octx.links.targets import parse_target

_DIRECTIVE = rb"(?<!\\)!\[\[(?P<target>[^][\n]+)\]\](?![(\[])"
_ATTACHMENT = r"(?i)\.(?!(?:md|mdx|markdown)$)(?:[a-z][a-z0-9]{1,9}|3gp)$"
_BLOCK_ID = rb"(?:^|[ \t])\^[A-Za-z0-9-]+[ \t]*$"
_LIST_ITEM = rb"[ \t]*(?:[-*+]|[0-9]+[.)])[ \t]"


def _load(match: re.Match[bytes], place: Place) -> Content | None:
    target = group(match, "target")
    destination = parse_target(target, is_wiki=True)
    assert destination  # a wiki link never leaves the site
    name = place.sources.links.find_page(place.file, target, is_wiki=True)
    if name is None and re.search(_ATTACHMENT, destination.path):
        return None
    lines = place.sources.lines(name) if name else None
    if name is None or lines is None:
        raise Unreadable(f"no packed note is named {destination.path}")
    if destination.fragment:
        lines = _part(name, lines, destination.fragment)
    return Content(name, lines, destination.fragment, is_block=True)


def _part(name: str, lines: list[bytes], fragment: str) -> list[bytes]:
    page = b"\n".join(lines)
    headings = outline(page)
    line = find_line(page, headings, fragment)
    if line and fragment.startswith("^"):
        return _block(lines, line - 1)
    for heading in headings:
        if heading.line == line:
            return lines[heading.line - 1 : heading.end_line]
    raise Unreadable(f"{name} has no heading or block {fragment!r}")


def _block(lines: list[bytes], last: int) -> list[bytes]:
    """The paragraph or list item that ends in an ID. An ID on a line of its own names the whole block above it."""
    ending = re.sub(_BLOCK_ID, b"", lines[last])
    stands_alone = not ending.strip()
    if stands_alone:
        while last and not (ending := lines[last - 1]).strip():
            last -= 1
        last = max(last - 1, 0)
    first = last
    while first and lines[first - 1].strip() and not re.match(rb"#{1,6} |---$", lines[first - 1]):
        if not stands_alone and re.match(_LIST_ITEM, lines[first]):
            break
        first -= 1
    return dedented([*lines[first:last], ending])


OBSIDIAN = Dialect(_DIRECTIVE, _load)
