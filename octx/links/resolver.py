"""The resolver: from a link to its page and section, and from a page to its address."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from octx.format.paths import KNOWLEDGE, nfc
from octx.links import addresses, sections
from octx.links.finding import find_links
from octx.links.pages import Pages
from octx.links.sections import Heading
from octx.links.targets import Destination, parse_target

_OUTLINES_KEPT = 1024
# So many pages are read to learn how the site's addresses end.
_PAGES_SAMPLED = 24


class Target(NamedTuple):
    """Where a link leads. With no fragment, or one that the page does not have, only `path` is set.

    Attributes:
        anchor: The anchor of the section, as `outline` gives it.
        line: The line that the fragment names.
    """

    path: str
    anchor: str | None = None
    line: int | None = None


class LinkResolver:
    """Resolves the links among one set of pages. Pages are read only when an answer needs them.

    Args:
        paths: The pages. Files that are not Markdown, or not below `root`, are ignored.
        read: Gives the bytes of a page, frontmatter included.
        root: The folder that `/` means. Pass `""` for the names of a source folder.
        site_url: Where the pages are published. Links that start with it are resolved too.
        read_frontmatter: Gives a page's frontmatter, for a caller whose `read` gives only what follows it.
    """

    def __init__(
        self,
        paths: Iterable[str],
        read: Callable[[str], bytes],
        *,
        root: str = KNOWLEDGE,
        site_url: str | None = None,
        read_frontmatter: Callable[[str], bytes] | None = None,
    ) -> None:
        self._read, self._root = read, root
        self._site = addresses.parse_site_url(site_url) if site_url else None
        self._pages = Pages(paths, read_frontmatter or read, root, self._site.mount if self._site else "")
        self._outline = lru_cache(_OUTLINES_KEPT)(lambda path: sections.outline(read(path)))

    def resolve(self, page: str, target: str, *, is_wiki: bool = False) -> Target | None:
        """The page and section that a link in `page` leads to. None if that is not one of these pages.

        Args:
            target: The link's destination. A wiki link may keep its brackets in place of `is_wiki`.
        """
        destination = self._destination(target, is_wiki)
        path = self._find(page, destination) if destination else None
        if not destination or not path:
            return None
        return self.section(path, destination.fragment) or Target(path)

    def find_page(self, page: str, target: str, *, is_wiki: bool = False) -> str | None:
        """The `path` that `resolve` would give, without the work of finding the section."""
        destination = self._destination(target, is_wiki)
        return self._find(page, destination) if destination else None

    def is_dead(self, page: str, target: str, *, is_wiki: bool = False) -> bool:
        """Whether a link stays inside the site, yet leads to no page and to no folder of pages."""
        destination = parse_target(target, is_wiki)
        if not destination or self._find(page, destination):
            return False
        return not self._pages.is_folder(self._name(page), destination)

    def section(self, path: str, fragment: str) -> Target | None:
        """The place in a page that an anchor or a heading's title names."""
        if not fragment:
            return None
        headings = self._outline(path)
        line = sections.find_line(self._read(path), headings, fragment)
        return Target(path, self.anchor_at(path, line), line) if line else None

    def outline(self, path: str) -> list[Heading]:
        """The headings of a page."""
        return list(self._outline(path))

    def anchor_at(self, path: str, line: int) -> str | None:
        """The anchor of the section that holds a line."""
        heading = sections.heading_at(self._outline(path), line)
        return heading.anchor if heading else None

    def address(self, path: str, anchor: str | None = None) -> str | None:
        """The URL of a page, or of one of its sections. None without a site URL."""
        from urllib.parse import quote

        if not self._site:
            return None
        name, route = self._pages.names[path], self._pages.declared(path).route
        address = addresses.page_address(self._site.base, name, route, self._ending, self._is_in_lower_case)
        return f"{address}#{quote(anchor)}" if anchor else address

    def _destination(self, target: str, is_wiki: bool) -> Destination | None:
        return parse_target(target, is_wiki, self._site.base if self._site else None)

    def _name(self, page: str) -> str:
        return self._pages.names.get(page) or nfc(page.removeprefix(self._root))

    def _find(self, page: str, destination: Destination) -> str | None:
        if not destination.path:
            return page if page in self._pages.names else None
        return self._pages.find(self._name(page), destination)

    @cached_property
    def _ending(self) -> str:
        if self._site and self._site.ending is not None:
            return self._site.ending
        return addresses.usual_ending(self._pages.names.values(), self._sample_of_links())

    def _sample_of_links(self) -> Iterator[str]:
        """The paths with which some pages link to others. A link to a folder's index says nothing of the rest."""
        paths = sorted(self._pages.names)
        for page in paths[:: len(paths) // _PAGES_SAMPLED + 1]:
            for link in find_links(self._read(page)):
                destination = self._destination(link.target, link.is_wiki)
                if destination and destination.path and not destination.by_name:
                    found = self._find(page, destination)
                    if found and not addresses.is_index(self._pages.names[found]):
                        yield destination.path

    @cached_property
    def _is_in_lower_case(self) -> bool:
        """Hugo and Zola, which `_index.md` gives away, lower the case of a file's name."""
        return any(f"/{name}".endswith("/_index.md") for name in self._pages.names.values())
