"""Read what we need from a page's Markdown: its title, and its links with their places."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DESTINATION = rb"[\s>]*(?:<([^>\n]*)>|((?:[^\s()\\]++|\\.|\((?:[^\s()\\]++|\\.)*+\))*+))"
_HTML_TARGET = rb"""(?i)\s(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"""
# `{#id}` and `{.class}` of Pandoc, Hugo and VitePress; `{: #id}` of kramdown; `{/* #id */}` of MDX.
_ATTRIBUTES = r" ?\{ ?(?:#\w|\.[A-Za-z]|: |:[#.]|/\*)[^{}]*\}$"
# MkDocs indents the text of an admonition or a tab, which CommonMark would take for code.
_MKDOCS_BLOCK = rb'(?m)^( *)(?:!!! |\?\?\?[ +]|=== (?="))'


class Link(NamedTuple):
    """A link's target with escapes resolved, and the bytes that spell it. `by_name` is Obsidian's `![[a.png]]`."""

    target: str
    is_image: bool
    start: int
    end: int
    by_name: bool = False


def _parsed(text: str) -> Iterator[tuple[Any, Any]]:
    import pyromark

    options = pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_WIKILINKS
    return pyromark.events_with_range(text, options=options)


def _for_parser(body: bytes) -> str:
    # The parser misses some block starts after a lone CR. LF has the same length, so offsets hold.
    return (re.sub(rb"\r(?!\n)", b"\n", body) if b"\r" in body else body).decode()


def find_title(body: bytes) -> str | None:
    """The plain text of the heading that opens the page, else of its first top-level heading."""
    words: list[str] | None = None
    at_top = True
    for event, _ in _parsed(_for_parser(body)):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, " ")
        if kind == "Start" and isinstance(value, dict) and "Heading" in value:
            words = [] if at_top or value["Heading"]["level"] == "H1" else None
        elif words is None:
            at_top = at_top and (kind != "Text" or value.startswith("import ") or not value.strip())
        elif kind in ("Text", "Code", "SoftBreak", "HardBreak"):
            words.append(value)
        elif kind == "End" and isinstance(value, dict) and "Heading" in value:
            if title := re.sub(_ATTRIBUTES, "", " ".join("".join(words).split())):
                return title
            words = None
    return None


def find_links(body: bytes) -> Iterator[Link]:
    """Inline links and images, reference definitions, and `src` and `href` in HTML. Code holds no links."""
    has_blocks = b"!!! " in body or b"???" in body or b"=== " in body
    # A list marker of the same length makes the parser read that text as Markdown.
    text = _for_parser(re.sub(_MKDOCS_BLOCK, rb"\1-   ", body) if has_blocks else body)
    opened: list[Any] = []
    label_end = 0
    for event, span in _parsed(text):
        if type(event) is not dict:
            continue
        ((kind, value),) = event.items()
        if kind == "Start":
            if type(value) is dict and (link := value.get("Link") or value.get("Image")):
                opened.append(link)
                label_end = span["start"]
            continue
        if kind == "End" and value in ("Link", "Image"):
            if (link := opened.pop())["link_type"] == "Inline":
                yield _link_after(b"](", body, label_end, link["dest_url"], value == "Image")
            elif value == "Image" and "WikiLink" in link["link_type"]:
                yield Link(link["dest_url"], True, span["start"], span["end"], by_name=True)
        elif kind in ("Html", "InlineHtml"):
            for match in re.compile(_HTML_TARGET).finditer(body, span["start"], span["end"]):
                group = match.lastindex or 0
                yield Link(match[group].decode(), False, *match.span(group))
        label_end = span["end"]
    if b"]:" in body:
        import pyromark

        for definition in pyromark.reference_definitions(text, options=pyromark.Options.ENABLE_FOOTNOTES).values():
            yield _link_after(b"]:", body, definition["span"]["start"], definition["dest"], False)


def _link_after(mark: bytes, body: bytes, start: int, target: str, is_image: bool) -> Link:
    match = re.compile(_DESTINATION).match(body, body.find(mark, start) + len(mark))
    assert match  # the pattern matches the empty string
    return Link(target, is_image, *match.span(match.lastindex or 0))
