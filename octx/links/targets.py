"""Take a link's destination apart, whichever generator it was written for."""

import re
from typing import NamedTuple

from octx.format.paths import nfc

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
# Templates that only spell a path. Nothing is evaluated: any other template leads nowhere that we know.
_SITE_ROOT = r"\{\{-? *site\.(?:baseurl|url) *-?\}\}"
_LIQUID_URL = r"""\{\{-? *["']/?([^"']*)["'] *\| *(?:relative_url|absolute_url|prepend: *site\.baseurl) *-?\}\}"""
_LIQUID_LINK = r"\{%-? *link +/?([^\s{}]+) *-?%\}"
_LIQUID_POST = r"\{%-? *post_url +/?([^\s{}]+) *-?%\}"
_HUGO_REF = r"""\{\{[<%] *(?:rel)?ref +(?:path=)?["`]?([^"`{}]*?)["`]? *[>%]\}\}"""
_KNOWN_TEMPLATE = "url|link|ref"
_IMAGE_SIZE = r" =\d*x\d*$"


class Destination(NamedTuple):
    """A destination inside the site.

    Attributes:
        path: Decoded, with no query. It starts with `/` if it is from the site's root, and is empty for the same page.
        by_name: The last parts of a path are enough to name the page, as in a wiki link.
    """

    path: str
    fragment: str
    by_name: bool


def parse_target(target: str, is_wiki: bool = False, site_url: str | None = None) -> Destination | None:
    """Read a destination. None if it is on another site, or only a template could tell where it is."""
    target = target.strip()
    if target.startswith(("[[", "![[")) and target.endswith("]]"):
        target, is_wiki = target.removeprefix("!")[2:-2], True
    if is_wiki:
        path, _, fragment = target.partition("|")[0].removesuffix("\\").partition("#")
        return Destination(nfc(path.strip()), nfc(fragment.strip()), by_name=True)
    by_name = False
    if target.startswith(("https://", "http://")) and not site_url:
        return None
    if "{" in target:
        if not re.search(_KNOWN_TEMPLATE, target):
            return None
        target, by_name = _without_templates(target)
        if "{" in target:
            return None
    if site_url and f"{target}/".startswith(site_url):
        target = "/" + target.partition("//")[2].partition("/")[2]
    if _ELSEWHERE.match(target):
        return None
    if " =" in target:
        target = re.sub(_IMAGE_SIZE, "", target)
    path, _, fragment = target.partition("#")
    path = path.partition("?")[0].replace("\\", "/")
    if path.startswith(("@/", "@site/")):
        path = path[path.index("/") :]
    if "%" in target:
        from urllib.parse import unquote

        path, fragment = unquote(path), unquote(fragment)
    return Destination(nfc(path), nfc(fragment), by_name)


def _without_templates(target: str) -> tuple[str, bool]:
    """The path that the templates spell, and whether it may be a page's bare name."""
    target = re.sub(_SITE_ROOT, "", target)
    target = re.sub(f"/?(?:{_LIQUID_URL}|{_LIQUID_LINK})", r"/\1\2", target)
    target, count = re.subn(f"/?(?:{_LIQUID_POST}|{_HUGO_REF})", r"\1\2", target)
    return target, count > 0
