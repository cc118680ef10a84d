"""Keep links working when pages are renamed, and find the local images and the dead links."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from octx.authoring.pages import Page
from octx.forking import in_shares
from octx.format.catalogue import Code
from octx.format.paths import KNOWLEDGE, nfc
from octx.format.report import ValidationIssue, warning
from octx.links import IMAGE_SUFFIXES, Link, LinkResolver, find_links
from octx.links.targets import parse_target

if TYPE_CHECKING:
    from octx.authoring.includes.expanding import Expanded

# What follows a label, in an inline link, a definition or a wiki link.
_LOCAL_DESTINATION = rb"\](?:\((?!https?://|#)|:(?! *https?://)|\])"
# The end of `src=` or `href=`. A search that starts at one fixed byte is the fastest.
_HTML_DESTINATION = rb"""=(?:(?<=[cCfF]=)|(?<=\s=))(?!["']https?://)"""
_NOT_A_FILE = r"[A-Za-z][A-Za-z0-9+.-]*:|//|[#?{]|$"


class ImageLink(NamedTuple):
    """A place where a page shows a local image."""

    page: Page
    link: Link
    line: int


class Linked(NamedTuple):
    """Pages whose links follow the renamed ones, with their images, and a warning for each link that leads nowhere."""

    pages: list[Page]
    images: list[ImageLink]
    dead: list[ValidationIssue]


def follow_links(pages: list[Page], expanded: Mapping[str, "Expanded"] | None = None) -> Linked:
    """Look at every link of a set of pages. `expanded` traces the lines of pages with includes back to the source."""
    # Of two names with one NFC form, the page that kept its name wins.
    by_name = {nfc(page.name): page for page in sorted(pages, key=lambda page: page.path == KNOWLEDGE + page.name)}
    resolver = LinkResolver(by_name, lambda name: _as_yaml(by_name[name]), root="")
    # Pages of one folder share many of their links from the site's root, which mean the same for all of them.
    verdicts: dict[tuple[str, str], bool] = {}

    def is_dead(page: Page, link: Link) -> bool:
        place = posixpath.dirname(page.name) if link.target.startswith("/") else page.name
        key = place, f"[[{link.target}" if link.is_wiki else link.target.partition("#")[0]
        if key not in verdicts:
            verdicts[key] = resolver.is_dead(nfc(page.name), link.target, is_wiki=link.is_wiki)
        return verdicts[key]

    def follow(share: Sequence[Page]) -> Linked:
        """Of the pages, it gives only those that were rewritten."""
        linked = Linked([], [], [])
        for page in share:
            rewrites = []
            for link, path, line in _local_links(page, expanded.get(page.name) if expanded else None):
                if named := _file_named(page, link, by_name):
                    name, target = named
                    if target.path != KNOWLEDGE + name:
                        rewrites.append((link, target))
                # `![[note]]` embeds a page, and not an image.
                elif path.lower().endswith(IMAGE_SUFFIXES) or (link.is_image and not link.is_wiki):
                    linked.images.append(ImageLink(page, link, line))
                elif is_dead(page, link):
                    linked.dead.append(warning(Code.LINK_DEAD, f"{link.target} is not a packed page", page.name, line))
            if rewrites:
                count = "1 link" if len(rewrites) == 1 else f"{len(rewrites)} links"
                converted = (*page.converted, f"{count} to renamed pages rewritten")
                linked.pages.append(replace(page, rewritten=_rewritten(page.body, rewrites), converted=converted))
        return linked

    shares = in_shares(follow, pages)
    rewritten = {page.name: page for share in shares for page in share.pages}
    return Linked(
        [rewritten.get(page.name, page) for page in pages],
        [image for share in shares for image in share.images],
        [issue for share in shares for issue in share.dead],
    )


def _local_links(page: Page, expanded: "Expanded | None") -> Iterator[tuple[Link, str, int]]:
    """Each link to another file of the site, the path that it gives, and its line in the source."""
    raw = page.raw
    body = raw[page.start :]
    if not _may_link_locally(body):
        return
    line, counted = 1 + len(raw[: page.start].splitlines()), 0
    for link in find_links(body):
        destination = parse_target(link.target, link.is_wiki)
        if destination and destination.path:
            line, counted = line + body.count(b"\n", counted, link.start), link.start
            yield link, destination.path, expanded.source_line(line) if expanded else line


def _may_link_locally(body: bytes) -> bool:
    """Parsing costs more than all else that is done to a page, and many pages link only to other sites."""
    if b"]" in body and re.search(_LOCAL_DESTINATION, body):
        return True
    return b"<" in body and re.search(_HTML_DESTINATION, body) is not None


def _as_yaml(page: Page) -> bytes:
    """The page with the frontmatter that it will have, which may declare other names for it."""
    return page.packed("") if page.converted else page.raw


def _file_named(page: Page, link: Link, by_name: Mapping[str, Page]) -> tuple[str, Page] | None:
    """The name and the page, if a link spells out the page's file. Only such a link breaks when the file is renamed."""
    if link.is_wiki or "." not in link.target or re.match(_NOT_A_FILE, link.target):
        return None
    path = re.split("[#?]", link.target)[0].replace("\\", "/")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    # `/` is the source's root, as is Zola's `@/`.
    if path.startswith(("/", "@/")):
        name = posixpath.normpath(path.removeprefix("@").lstrip("/"))
    else:
        name = posixpath.normpath(posixpath.join(posixpath.dirname(page.name), path))
    target = by_name.get(nfc(name))
    return (name, target) if target else None


def _rewritten(body: bytes, rewrites: list[tuple[Link, Page]]) -> bytes:
    from urllib.parse import quote, unquote

    parts, at = [], 0
    for link, target in rewrites:
        spelled = re.split("[#?]", body[link.start : link.end].decode())[0]
        folder, slash, base = re.sub(r"\\(?=[^\W_])", "/", spelled).rpartition("/")
        new_base = target.path.rpartition("/")[2]
        if "%" in spelled:
            folder = folder if nfc(unquote(folder)) == unquote(folder) else quote(nfc(unquote(folder)), safe="/@")
        if "%" in base or "\\" in base or "&" in base:
            new_base = quote(new_base)
        parts += [body[at : link.start], (nfc(folder) + slash + new_base).encode()]
        at = link.start + len(spelled.encode())
    return b"".join(parts) + body[at:]
