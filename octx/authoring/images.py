"""Find the file of each image that a page shows."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from octx.authoring import reach
from octx.authoring.links import ImageLink
from octx.authoring.reach import OutOfReach, Reach
from octx.authoring.selection import Selection
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings, warning
from octx.links import IMAGE_SUFFIXES, FileFinder, Link

# Hugo, Zola and Docusaurus keep a site's images beside the folder of its pages.
_IN_STATIC_FOLDER = r"(?:\.\./)+static/"


class Image(NamedTuple):
    """An image to attach.

    Attributes:
        page: The path of the page that shows it.
        name: Where the page's link expects it, below `knowledge/`.
        origin: Its name from the source.
        file: Its place on disk.
    """

    page: str
    name: str
    origin: str
    file: str


def choose_images(links: list[ImageLink], selection: Selection, is_wanted: bool, found: Findings) -> list[Image]:
    """The images to attach. Each other one gets a warning."""
    if not links:
        return []
    finder, site = FileFinder(selection.files), reach.within_site(selection)
    images = []
    for shown in links:
        page, target = shown.page, shown.link.target
        image = _find(shown, finder, site)
        if not image:
            code, message = Code.LINK_DEAD, f"the image {target} is missing, left out or outside the source"
        elif not page.head:
            code, message = Code.LINK_DEAD, f"{image.name} is not packed: a reserved file has no attachments"
        elif not is_wanted:
            code, message = Code.IMAGE_LEFT_OUT, f"the image {image.name} is not packed"
        else:
            images.append(image)
            continue
        found.extend([warning(code, message, page.name, shown.line)])
    return images


def shows_image(path: str, links: Iterable[Link], name: str) -> bool:
    """Whether one of these links, of the page at `path`, leads to the linked image of this name."""
    finder, page = FileFinder([name]), path.removeprefix(paths.KNOWLEDGE)
    return any(finder.find(page, link.target, is_wiki=link.is_wiki) for link in links)


def _find(shown: ImageLink, finder: FileFinder, site: Reach) -> Image | None:
    page, link = shown.page, shown.link
    candidates = finder.candidates(page.name, link.target, is_wiki=link.is_wiki)
    inside = finder.find(page.name, link.target, is_wiki=link.is_wiki)
    for origin in [inside] if inside else [name for name in candidates if re.match(_IN_STATIC_FOLDER, name)]:
        if link.is_wiki:
            name = paths.nfc(origin)
        else:
            # Only a link from the site's root can lead out of the source and still have a place in it.
            name = candidates[0] if not candidates[0].startswith("../") else paths.nfc(origin)
        if posixpath.splitext(origin)[1].lower() in IMAGE_SUFFIXES and not paths.unsafe_reason(name):
            with suppress(OutOfReach):
                if file := site.locate(origin):
                    return Image(page.path, name, origin, file)
    return None
