"""Find the links of a page, with their places."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from octx.links.markdown import as_commonmark, events

_DESTINATION = rb"[\s>]*(?:<([^>\n]*)>|((?:[^\s()\\]++|\\.|\((?:[^\s()\\]++|\\.)*+\))*+))"
_HTML_TARGET = rb"""(?i)\s(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"""
# Double brackets also mark a table of contents, and are how prose writes nested lists and shell tests.
_NOT_A_NOTE = r"""(?i)_?toc_?$|[\s"'$]|[-\d\s,.]*,[-\d\s,.]*$|.*[][]"""


class Link(NamedTuple):
    """A link or an image.

    Attributes:
        target: Its destination, with Markdown's escapes resolved.
        start: With `end`, the bytes that spell the destination. For a wiki link, the whole link.
        is_wiki: It is written `[[target]]` or `![[target]]`.
    """

    target: str
    is_image: bool
    start: int
    end: int
    is_wiki: bool = False


def find_links(body: bytes) -> list[Link]:
    """Inline and wiki links, images, reference definitions, and `src` and `href` in HTML, in the page's order.

    Code holds no links.
    """
    if b"]" not in body and b"<" not in body:
        return []
    text = as_commonmark(body)
    return sorted([*_inline_links(body, text), *_definitions(body, text)], key=lambda link: link.start)


def _inline_links(body: bytes, text: str) -> Iterator[Link]:
    parsed = text.encode()
    opened: list[Any] = []
    label_end = 0
    for event, span in events(text):
        if type(event) is not dict:
            continue
        ((kind, value),) = event.items()
        if kind == "Start":
            if type(value) is dict and (link := value.get("Link") or value.get("Image")):
                opened.append(link)
                label_end = span["start"]
            continue
        if kind == "End" and value in ("Link", "Image"):
            link = opened.pop()
            if link["link_type"] == "Inline":
                yield _link_at(body, parsed, parsed.find(b"](", label_end) + 2, link["dest_url"], value == "Image")
            elif "WikiLink" in link["link_type"] and not re.match(_NOT_A_NOTE, link["dest_url"]):
                # In a table, the bar before a label is written `\|`.
                target = link["dest_url"].removesuffix("\\")
                end = body.find(b"]]", span["start"]) + 2
                yield Link(target, value == "Image", span["start"], end, is_wiki=True)
        elif kind in ("Html", "InlineHtml"):
            for match in re.compile(_HTML_TARGET).finditer(body, span["start"], span["end"]):
                group = match.lastindex or 0
                yield Link(match[group].decode(), False, *match.span(group))
        label_end = span["end"]


def _definitions(body: bytes, text: str) -> Iterator[Link]:
    if b"]:" not in body:
        return
    import pyromark

    parsed = text.encode()
    for definition in pyromark.reference_definitions(text, options=pyromark.Options.ENABLE_FOOTNOTES).values():
        yield _link_at(body, parsed, parsed.find(b"]:", definition["span"]["start"]) + 2, definition["dest"], False)


def _link_at(body: bytes, parsed: bytes, position: int, target: str, is_image: bool) -> Link:
    match = re.compile(_DESTINATION).match(parsed, position)
    assert match  # the pattern matches the empty string
    start, end = match.span(match.lastindex or 0)
    if body[start:end] != parsed[start:end]:
        # The parser saw a stand-in for a destination with spaces.
        target = body[start:end].decode()
    return Link(target, is_image, start, end)
