"""Keep links working when pages are renamed, and find the local images and dead links."""

import posixpath
import re
from collections.abc import Iterable

from octx.authoring.markdown import Link, find_links
from octx.authoring.pages import Page
from octx.format.catalogue import Code
from octx.format.paths import KNOWLEDGE, folders_of, nfc
from octx.format.report import ValidationIssue, warning

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".ico", ".tif", ".tiff", ".apng")
_NOT_LOCAL = r"[A-Za-z][A-Za-z0-9+.-]*:|//|[#?{]|$"


class Links:
    """The links of a set of pages. Constructing it rewrites the bodies that link to a renamed page.

    Args:
        files: The other files of the source.

    Attributes:
        images: Each page, the source name of an image that it shows, and the line.
        dead: A warning for each link that leads to no packed page.
    """

    def __init__(self, pages: Iterable[Page], files: Iterable[str] = ()) -> None:
        self.images: list[tuple[Page, str, int]] = []
        self.dead: list[ValidationIssue] = []
        self._pages = list(pages)
        # Obsidian finds an embedded image by the end of its path, nearest the root first.
        self._images = {
            nfc(name).rpartition("/")[2]: name for name in sorted(files, key=lambda name: (-len(name), name))
        }
        # Of two names with one NFC form, the page that kept its name wins.
        ordered = sorted(self._pages, key=lambda page: page.path == KNOWLEDGE + page.name)
        self._by_name = {nfc(page.name): page for page in ordered}
        # Site generators link to a page without its suffix, or to its folder, and may lower the case.
        stems = (name.rpartition(".")[0] for name in self._by_name)
        self._routes = {route.lower() for route in (*stems, *folders_of(self._by_name), ".")}
        for page in self._pages:
            if page.raw.find(b"]", page.start) >= 0 or page.raw.find(b"<", page.start) >= 0:
                self._visit(page)

    def _visit(self, page: Page) -> None:
        body, rewrites, line, counted = page.body, [], 0, 0
        for link in sorted(find_links(body), key=lambda link: link.start):
            if re.match(_NOT_LOCAL, link.target):
                continue
            if link.by_name and not link.target.lower().endswith(IMAGE_SUFFIXES):
                continue
            name = self._images.get(nfc(link.target), link.target) if link.by_name else _resolve(page.name, link.target)
            if target := self._by_name.get(nfc(name)):
                if target.path != KNOWLEDGE + name:
                    rewrites.append((link, target))
            elif nfc(name).lower().removesuffix(".html") not in self._routes:
                line = line or 1 + len(page.raw[: page.start].splitlines())
                line, counted = line + body.count(b"\n", counted, link.start), link.start
                if link.is_image or name.lower().endswith(IMAGE_SUFFIXES):
                    self.images.append((page, name, line))
                else:
                    self.dead.append(warning(Code.LINK_DEAD, f"{link.target} is not a packed page", page.name, line))
        if rewrites:
            page.rewritten = _rewritten(body, rewrites)
            page.converted += (f"{len(rewrites)} link{'s' * (len(rewrites) > 1)} to renamed pages rewritten",)


def _resolve(page: str, target: str) -> str:
    """The source name that a link means. `/` is the source's root, as is Zola's `@/`."""
    path = re.split("[#?]", target)[0].replace("\\", "/")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    if path.startswith(("/", "@/")):
        return posixpath.normpath(path.removeprefix("@").lstrip("/"))
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path))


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
