"""The names under which a site serves a page: by its file's name, and by what its frontmatter declares."""

import posixpath
import re
from typing import Any, NamedTuple

from octx.errors import OctxError
from octx.format import frontmatter
from octx.format.limits import ArchiveLimits
from octx.format.paths import KNOWLEDGE, nfc

PAGE_SUFFIXES = (".md", ".markdown", ".mdx")
# The files that stand for their folder, most likely first.
INDEX_NAMES = ("index", "_index", "README", "readme")

_RENAMED = re.compile(r"(?<![^/])(index|log)\.page(?:-\d+)?\.md$")
# Only these entries are parsed, which is several times faster than parsing all frontmatter.
_ENTRY = re.compile(rb"\n(?:permalink|url|path|slug|id|aliases|alias|redirect_from):.*(?:\n[ \t-].*)*")
_DATED = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[-/]([^/]+)$")
_ORDER_PREFIX = re.compile(r"(?<![^/])(?:_|\d+ *[-_.] *(?=[^\d/]))")
_LIMITS = ArchiveLimits()


class Declared(NamedTuple):
    """What a page's frontmatter says about its own names.

    Attributes:
        route: Where the site serves it, from the site's root, if that is not where its file is.
        aliases: Routes that redirect to it, or other names for wiki links.
    """

    route: str | None
    aliases: list[str]


def author_path(path: str) -> str:
    """A page's path as its author knows it: `knowledge/a/index.page.md` is `a/index.md`."""
    return unrenamed(path.removeprefix(KNOWLEDGE))


def unrenamed(name: str) -> str:
    """Undo the renaming that a page gets when its name is one that OCTX reserves."""
    return _RENAMED.sub(r"\1.md", name) if ".page" in name else name


def stem_of(name: str) -> str:
    """A page's name without its suffix."""
    return unrenamed(name).rpartition(".")[0]


def route_of(stem: str) -> str:
    """The route of a file: an index page has its folder's."""
    folder, _, base = stem.rpartition("/")
    return folder if base in INDEX_NAMES else stem


def route_key(route: str) -> str:
    """One spelling for `/A b/`, `a-b.html` and `a-b/index.html`."""
    return route_of(route.strip("/").lower().removesuffix(".html")).replace(" ", "-")


def derived_keys(stem: str) -> set[str]:
    """The routes that generators derive from a file's name.

    Jekyll serves `_docs/a` at `docs/a` and a post under its date. Docusaurus serves `01-intro` at `intro`.
    """
    route = route_of(stem)
    keys = {route_key(route), route_key(route.removeprefix("_")), route_key(_ORDER_PREFIX.sub("", route))}
    if dated := dated_key(route):
        keys.add(dated)
    return keys


def dated_key(route: str) -> str | None:
    """The date and name with which a post's file and its route both end. Categories may come before them."""
    match = _DATED.search(route_key(route))
    return "/".join(match.groups()) if match else None


def declared(stem: str, page: bytes) -> Declared:
    """Read the keys of Jekyll, Hugo, Zola, Docusaurus and Obsidian."""
    keys = _naming_keys(page)
    aliases = []
    for key in ("aliases", "alias", "redirect_from"):
        values = keys.get(key)
        aliases += [nfc(value) for value in (values if isinstance(values, list) else [values]) if type(value) is str]
    texts = {key: nfc(value) for key, value in keys.items() if type(value) is str}
    return Declared(_declared_route(stem, texts), aliases)


def _declared_route(stem: str, keys: dict[str, str]) -> str | None:
    for key in ("permalink", "url", "path", "slug"):
        value = keys.get(key, "")
        # A colon marks a placeholder, as in `/:year/`, or another site.
        if (value.startswith("/") or (value and key == "permalink")) and ":" not in value:
            return value.lstrip("/")
    slug = keys.get("slug", "")
    if slug and ":" not in slug:
        return posixpath.join(posixpath.dirname(route_of(stem)), slug)
    # Docusaurus names a page by its `id`. Other tools keep a number or a hash there.
    if route_of(stem) == stem and re.fullmatch(r"[A-Za-z]+\d{0,2}(?:[-_][A-Za-z]*\d{0,2})*", keys.get("id", "")):
        return posixpath.join(posixpath.dirname(stem), keys["id"])
    return None


def _naming_keys(page: bytes) -> dict[str, Any]:
    span = frontmatter.locate(page)
    entries = _ENTRY.findall(page, span[0] - 1, span[1]) if span else []
    if not entries:
        return {}
    try:
        keys = frontmatter.load(b"".join(entries).decode(), "", _LIMITS)
    except OctxError:
        # Validation reports bad frontmatter. Here the page is still found by its file's name.
        return {}
    return keys if isinstance(keys, dict) else {}
