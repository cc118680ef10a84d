"""Untrusted HTML as a tree of harmless elements, from which the Studio builds a page without parsing anything.

A node is a text, or `[tag, attributes, children]`. No address survives as it was written, unless it is that of a link
to the web or to mail, or holds an image's own bytes. Any other is replaced by what the caller resolves it to.
"""

import re
from collections.abc import Callable
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

import nh3

from octx_sag.server.reading.dialects import SPELLED, TONES
from octx_sag.server.reading.rendering import COLOURS

Tree = list[Any]
Attributes = dict[str, str]
# From a destination, and whether an image has it, to the attributes that stand for it.
Resolve = Callable[[str, bool], Attributes]

_TAGS = """a abbr b blockquote br caption cite code dd del details dfn div dl dt em figcaption figure h1 h2 h3 h4 h5 h6
hr i img input ins kbd li mark ol p pre q rp rt ruby s samp section small span strong sub summary sup table tbody td
tfoot th thead tr u ul var wbr"""
_VOID = ("br", "hr", "img", "input", "wbr")
_ADMONITION = {"admonition", *TONES}
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    clean_content_tags={"script", "style", "svg", "iframe", "noscript", "template", "title"},
    attributes={
        "*": {"title", "data-line", "data-spot"},
        "a": {"href", "data-jump"},
        "details": {"open"},
        "img": {"src", "alt", "width"},
        "input": {"checked"},
        "ol": {"start"},
        "td": {"align", "colspan", "rowspan"},
        "th": {"align", "colspan", "rowspan"},
    },
    allowed_classes={
        "blockquote": _ADMONITION,
        "div": _ADMONITION,
        "p": {"admonition-title"},
        "section": {"footnotes"},
        "span": set(COLOURS.values()),
    },
    tag_attribute_values={"input": {"type": {"checkbox"}}},
    url_schemes={"http", "https", "mailto", "data", SPELLED.removesuffix(":")},
    link_rel=None,
)
_ON_THE_WEB = re.compile(r"(?i)https?://|mailto:")
_EMBEDDED = re.compile(r"(?i)data:image/")
# Browsers give up on trees that are nested thousands deep.
_DEEPEST = 60


def sanitised(html: str, resolve: Resolve = lambda target, is_image: {}) -> Tree:
    """The harmless part of `html`."""
    builder = _TreeBuilder(resolve)
    builder.feed(_CLEANER.clean(html))
    builder.close()
    return builder.open[0]


class _TreeBuilder(HTMLParser):
    """Reads what the sanitiser wrote, in which each element is closed."""

    def __init__(self, resolve: Resolve) -> None:
        super().__init__()
        self.open: list[Tree] = [[]]
        self._resolve = resolve

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "input" and attributes.get("type") != "checkbox":
            return
        if target := attributes.pop("src" if tag == "img" else "href", None):
            attributes |= self._address(target, is_image=tag == "img")
        children = self.open[-1]
        if len(self.open) < _DEEPEST:
            children = []
            self.open[-1].append([tag, attributes, children])
        if tag not in _VOID:
            self.open.append(children)

    def handle_endtag(self, tag: str) -> None:
        if len(self.open) > 1:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        self.open[-1].append(data)

    def _address(self, target: str, is_image: bool) -> Attributes:
        if target.startswith(SPELLED):
            target = unquote(target.removeprefix(SPELLED))
        if is_image and _EMBEDDED.match(target):
            return {"src": target}
        if resolved := self._resolve(target, is_image):
            return resolved
        return {"data-web": target} if _ON_THE_WEB.match(target) else {"data-missing": target[:200]}
