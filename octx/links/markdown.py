"""Parse Markdown as site generators write it, with offsets into the page's own bytes.

Each generator adds syntax that CommonMark misreads. Before parsing, we replace such syntax
by CommonMark of the same length, so that every offset still holds.
"""

import re
from collections.abc import Iterable
from typing import Any

# MkDocs indents the text of an admonition or a tab, which CommonMark would take for code.
_MKDOCS_BLOCK = rb'(?m)^( *)(?:!!! |\?\?\?[ +]|=== (?="))'
# Hugo and Jekyll can mark code with a pair of tags in place of a fence.
_CODE_TAG = rb"\{(?:\{<|%-?) *(/ *|end)?(?:highlight|code[\w-]*)\b[^{}\n]*\}\}?"
# A destination may have no spaces, but `({{ "/a/" | relative_url }})` and `(a.png =40x20)` do.
_SPACED_DESTINATION = (
    rb"(\](?:\(|: +))((?:\{[{%][^{}\n]{0,300}\}\}?[^\s(){]{0,300}){1,3}|[^\s()]{1,300} =\d*x\d*(?=\)))"
)


def with_line_feeds(raw: bytes) -> bytes:
    """Turn each lone CR into LF, so that counting LF counts lines."""
    return re.sub(rb"\r(?!\n)", b"\n", raw) if b"\r" in raw else raw


def as_commonmark(body: bytes) -> str:
    """Text of the same length in bytes, in which the parser sees the blocks and links that the site has."""
    body = with_line_feeds(body)
    if body.startswith(b"\xef\xbb\xbf"):
        body = b"   " + body[3:]
    if _holds(body, b"!!! ") or _holds(body, b"???") or _holds(body, b"=== "):
        body = re.sub(_MKDOCS_BLOCK, rb"\1-   ", body)
    if b"{" in body:
        body = _without_tagged_code(body)
    if b"{" in body or b"=" in body:
        body = re.sub(_SPACED_DESTINATION, lambda match: match[1] + b"{" * len(match[2]), body)
    return body.decode()


def _holds(body: bytes, text: bytes) -> bool:
    """Looking for one byte is many times faster than looking for several, and rules out most pages."""
    return text[0] in body and text in body


def _without_tagged_code(body: bytes) -> bytes:
    blanked, start = bytearray(body), None
    for tag in re.finditer(_CODE_TAG, body):
        if not tag[1]:
            start = tag.end()
        elif start is not None:
            # Fences and line ends stay, in case the tags are themselves an example.
            blanked[start : tag.start()] = re.sub(rb"[^\s`~]", b"x", body[start : tag.start()])
            start = None
    return bytes(blanked)


def events(text: str) -> Iterable[tuple[Any, Any]]:
    """The parser's events, each with its range of bytes."""
    import pyromark

    return pyromark.events_with_range(
        text, options=pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_WIKILINKS
    )
