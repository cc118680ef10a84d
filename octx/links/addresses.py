"""Spell the address at which a site serves a page."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from octx.links import routes

_PLACEHOLDER = "{path}"
# A code host, such as GitHub, shows a page under its file's name, with the `.md`.
_FORGE = r"/(?:blob|tree|src/branch)/[^/]+/"


class SiteUrl(NamedTuple):
    """A site's URL, taken apart.

    Attributes:
        base: It ends in a slash.
        ending: What follows a page's route, if the URL says so, as `https://example.org/{path}.html` does.
    """

    base: str
    ending: str | None

    @property
    def mount(self) -> str:
        """The part of `base` after the host."""
        return self.base.partition("//")[2].partition("/")[2]


def parse_site_url(url: str) -> SiteUrl:
    """Read what was given as `--site-url`."""
    base, placeholder, ending = url.partition(_PLACEHOLDER)
    if placeholder:
        return SiteUrl(base, ending)
    base = base.rstrip("/") + "/"
    return SiteUrl(base, ".md" if re.search(_FORGE, base) else None)


def usual_ending(names: Collection[str], linked: Iterable[str]) -> str:
    """How a site's addresses end, judged by the paths with which its pages link to each other."""
    votes: Counter[str] = Counter()
    for path in linked:
        if path.endswith(".html"):
            votes[".html"] += 1
        elif path.endswith("/"):
            votes["/"] += 1
        elif not path.lower().endswith(routes.PAGE_SUFFIXES):
            votes[""] += 1
    if votes:
        return votes.most_common(1)[0][0]
    # Only mdBook, of the generators that link to files, does not serve each page as a folder.
    return ".html" if "SUMMARY.md" in names else "/"


def page_address(base: str, name: str, declared_route: str | None, ending: str, in_lower_case: bool) -> str:
    """The address of the page with this name."""
    from urllib.parse import quote

    stem = routes.stem_of(name)
    if ending in routes.PAGE_SUFFIXES:
        return base + quote(stem + ending)
    route = routes.route_of(stem)
    if route != stem:
        ending = "/"
    if declared_route is not None:
        # A permalink starts at the host, so it may repeat the folder in which the site is mounted.
        route = declared_route.removeprefix(SiteUrl(base, None).mount)
    elif "_posts/" in route and (dated := routes.dated_key(route)):
        route = dated
    elif in_lower_case:
        route = route.lower().replace(" ", "-")
    elif "/" in route:
        # Jekyll serves the collection in `_docs/` at `docs/`.
        route = route.removeprefix("_")
    is_complete = not route or route.endswith(("/", ".html"))
    return base + quote(route if is_complete else route + ending)


def is_index(name: str) -> bool:
    """Whether a page stands for its folder."""
    return routes.stem_of(name).rpartition("/")[2] in routes.INDEX_NAMES
