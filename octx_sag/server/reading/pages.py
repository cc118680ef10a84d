"""An installed page, or a passage of one, as the reader shows it: with its links resolved, and its images found."""

import mimetypes
from contextlib import suppress
from functools import lru_cache, partial

from pydantic import BaseModel

import octx
from octx import OctxError
from octx.links import IMAGE_SUFFIXES, FileFinder, author_path, parse_target
from octx_sag.errors import NotFound
from octx_sag.installation.catalog import get_installation, open_installed, read_document
from octx_sag.server.reading.rendering import render
from octx_sag.server.reading.sanitising import Attributes, Tree, sanitised
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.sites import Site, site_of

_RELEASES_KEPT = 16


class Section(BaseModel):
    """A heading of a page."""

    level: int
    title: str
    anchor: str


class ShownPage(BaseModel):
    """A page, ready to be built.

    Attributes:
        is_document: False for an `index.md`, which only leads to documents.
        url: Its address on the publisher's site.
        line: The line of the anchor that was asked for, if the page has it.
    """

    path: str
    title: str
    version: str
    description: str | None
    is_document: bool
    url: str | None
    line: int | None
    outline: list[Section]
    tree: Tree


def show_page(home: Home, asset: str, path: str, anchor: str = "") -> ShownPage:
    """The page at `path` in the Release that serves.

    Raises:
        NotFound: There is none.
    """
    with home.read():
        installation = get_installation(home, asset)
        site = site_of(home, installation)
        is_document = path not in site.navigation
        document = read_document(home, asset, path) if is_document else None
        path = document.path if document else path
        outline = site.links.outline(path)
        fallback_title = outline[0].title if outline else path.removeprefix("knowledge/")
        section = site.links.section(path, anchor)
        return ShownPage(
            path=path,
            title=document.title if document else fallback_title,
            version=installation.release.version,
            description=_description(home, asset, path),
            is_document=is_document,
            url=site.address(path),
            line=section.line if section else None,
            outline=[Section(level=each.level, title=each.title, anchor=each.anchor) for each in outline],
            tree=_tree(home, installation, path, site.body(path).decode(), None),
        )


def show_passage(home: Home, asset: str, digest: str, path: str, lines: tuple[int, int] | None, text: str) -> Tree:
    """A search hit. It is cut from its page, which completes its tables and links; failing that, its `text` alone."""
    with home.read():
        installation = get_installation(home, asset)
        if lines and installation.release.package_digest == digest:
            return _tree(home, installation, path, site_of(home, installation).body(path).decode(), lines)
        return _tree(home, installation, path, text, None)


def read_attachment(home: Home, asset: str, path: str) -> bytes:
    """An attached file of the Release that serves, by its path in the Package.

    Raises:
        NotFound: There is none.
    """
    installation = get_installation(home, asset)
    digest = installation.release.package_digest
    if path not in _attachments(home, installation.asset_id, digest).values():
        raise NotFound(f"{installation.name} has no attached file at {path!r}.")
    with open_installed(home, asset, digest) as package:
        return package.read_payload(path)


def _tree(home: Home, installation: Installation, path: str, text: str, lines: tuple[int, int] | None) -> Tree:
    files: dict[str, str] = {}
    # The store has the text, so a kept Package that is lost costs only the images.
    with suppress(OSError, OctxError):
        files = _attachments(home, installation.asset_id, installation.release.package_digest)
    resolve = partial(_resolve, site_of(home, installation), files, FileFinder(files), path)
    return sanitised(render(text, lines), resolve)


def _resolve(
    site: Site, files: dict[str, str], finder: FileFinder, page: str, target: str, is_image: bool
) -> Attributes:
    is_wiki = target.startswith(("[[", "![["))
    name = finder.find(author_path(page).removeprefix("knowledge/"), target, is_wiki=is_wiki)
    if name and (not is_image or name.lower().endswith(IMAGE_SUFFIXES)):
        return {"data-file": files[name], "data-type": mimetypes.guess_type(name)[0] or "image/*"}
    if is_image and not is_wiki:
        return {}
    if found := site.links.find_page(page, target):
        destination = parse_target(target, site_url=site.url)
        return {"data-page": found, "data-anchor": destination.fragment if destination else ""}
    return {}


@lru_cache(_RELEASES_KEPT)
def _attachments(home: Home, asset_id: str, digest: str) -> dict[str, str]:
    """The path in the Package of each attached file, by the name that pages know it by."""
    with open_installed(home, asset_id, digest) as package:
        entries = octx.attachments.extract(package)
    named = ((entry.get("name"), entry.get("path")) for entry in entries)
    return {name: path for name, path in named if isinstance(name, str) and isinstance(path, str)}


def _description(home: Home, asset: str, path: str) -> str | None:
    with suppress(OSError, OctxError), open_installed(home, asset) as package:
        if document := next(package.iter_documents([path]), None):
            description = document.metadata.get("description")
            return description if isinstance(description, str) else None
    return None
