"""Find an installed page by any name that a reader has for it, and read a part of it."""

import posixpath
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from octx.links import Heading, Target, author_path
from octx_sag.errors import NotFound, Refused
from octx_sag.search.paths import path_matches
from octx_sag.storage import index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.sites import Site, site_of

_SUGGESTIONS = 8
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")


@dataclass(frozen=True)
class Excerpt:
    """A page, or some of its lines. Lines count from 1, after the frontmatter.

    Attributes:
        document_id: With `sha256`, None for a navigation page, which is no document.
        outline: The headings of the whole page.
        notes: What was asked for and could not be given.
    """

    installation: Installation
    path: str
    title: str
    document_id: str | None
    sha256: str | None
    url: str | None
    text: str
    first_line: int
    total_lines: int
    outline: list[Heading]
    notes: tuple[str, ...]


def read_page(
    home: Home,
    document: str,
    *,
    asset: str | None = None,
    linked_from: str | None = None,
    section: str | None = None,
    lines: tuple[int, int | None] | None = None,
) -> Excerpt:
    """Read a page of a Release that serves.

    Args:
        document: An ID, a path in the Package or in its source, a URL of its site, or a link. A fragment picks
            a section.
        asset: Needed only if several Installations have the page.
        linked_from: The page in which `document` is a link.
        section: A heading's anchor or title.
        lines: The first line and the last, or None for the end.

    Raises:
        NotFound: There is no such page or section, or several Installations have the page.
        Refused: The page lacks those lines, or both a section and lines are asked for.
    """
    if section and lines:
        raise Refused("Ask for a section or for lines, not both.")
    with home.read() as db:
        installation, target = _locate(home, db, document, asset, linked_from)
        site, path = site_of(home, installation), target.path
        if section:
            target = _section(site, path, section)
        outline = site.links.outline(path)
        row = index.find_document(db, installation.key, path)
        page_lines = _LINE.findall(row.text if row else site.navigation[path])
        first, last = lines or _lines_around(target.line, outline)
        is_backwards = last is not None and last < first
        if lines and (is_backwards or not 1 <= first <= max(len(page_lines), 1)):
            raise Refused(f"{author_path(path)} has lines 1 to {len(page_lines)}. Ask for some of those, in order.")
        url = site.address(path, first if lines or target.line else None)
    lost_fragment = "#" in document.rstrip("#") and "#" not in path and not (lines or target.line)
    if row:
        title = row.title
    elif outline:
        title = outline[0].title
    else:
        title = author_path(path)
    return Excerpt(
        installation=installation,
        path=path,
        title=title,
        document_id=row.document_id if row else None,
        sha256=row.sha256 if row else None,
        url=url,
        text="".join(page_lines[first - 1 : last]),
        first_line=first,
        total_lines=len(page_lines),
        outline=outline,
        notes=("The page has no section of that name, so this is all of it.",) if lost_fragment else (),
    )


def list_pages(home: Home, asset: str, paths: Sequence[str] = ()) -> tuple[Installation, list[dict[str, str]]]:
    """The Installation, and the ID, path and title of each document. `paths` filters them as it does a search."""
    with home.read() as db:
        installation = installations.resolve(db, asset)
        rows = index.list_documents(db, installation.key, 0, index.count_documents(db, installation.key))
    return installation, [dict(row) for row in rows if not paths or path_matches(row["path"], paths)]


def chosen_installations(db: sqlite3.Connection, assets: Sequence[str]) -> list[Installation]:
    """The Installations with these names or IDs, or all of them, by name."""
    chosen = [installations.resolve(db, asset) for asset in assets] or installations.all_installations(db)
    return sorted({each.key: each for each in chosen}.values(), key=lambda each: each.name.casefold())


def _locate(
    home: Home, db: sqlite3.Connection, document: str, asset: str | None, linked_from: str | None
) -> tuple[Installation, Target]:
    installed = chosen_installations(db, [asset] if asset else [])
    if linked_from:
        installation, origin = _locate(home, db, linked_from, asset, None)
        if target := site_of(home, installation).links.resolve(origin.path, document):
            return installation, target
        if "://" not in document:
            raise NotFound(f"The link {document!r} in {author_path(origin.path)} leads to no installed page.")
        # An address may be on the site of another Installation.
        installed = chosen_installations(db, [])
    found = [(each, target) for each in installed if (target := _named(db, each, site_of(home, each), document))]
    if len(found) > 1:
        raise NotFound(f"{' and '.join(each.name for each, _ in found)} each have {document!r}. Name the asset.")
    if not found:
        raise NotFound(_not_found([site_of(home, each) for each in installed], document))
    return found[0]


def _named(db: sqlite3.Connection, installation: Installation, site: Site, name: str) -> Target | None:
    """A file's name may hold `#` or `%`, so it is tried as it stands before it is read as a link."""
    if row := index.find_document(db, installation.key, name):
        return Target(row.path)
    return site.links.resolve("", name.removeprefix("knowledge/")) or site.links.resolve("", name)


def _not_found(sites: list[Site], document: str) -> str:
    stem = posixpath.splitext(posixpath.basename(document.partition("#")[0].rstrip("/")))[0].casefold()
    similar = [author_path(path) for site in sites for path in site.paths if stem in author_path(path).casefold()]
    advice = f" Similar paths: {', '.join(sorted(similar, key=len)[:_SUGGESTIONS])}." if stem and similar else ""
    return f"No installed document has the ID, path or address {document!r}.{advice}"


def _section(site: Site, path: str, name: str) -> Target:
    # A hit gives the whole path of headings, and a reader may copy a heading with its marks.
    titles = name.split(" › ")
    for fragment in (name.lstrip("# "), "#".join(titles), "#".join(titles[1:])):
        if target := site.links.section(path, fragment):
            return target
    anchors = ", ".join(heading.anchor for heading in site.links.outline(path)) or "none"
    raise NotFound(f"{author_path(path)} has no section {name!r}. Its anchors: {anchors}.")


def _lines_around(line: int | None, outline: list[Heading]) -> tuple[int, int | None]:
    """From a line to the end of its section. With no line, the whole page."""
    if not line:
        return 1, None
    # An HTML anchor often stands just above the heading that it is for.
    holder = next((heading for heading in reversed(outline) if heading.line <= line + 2), None)
    own = next((heading for heading in outline if heading.line == line), holder)
    return line, own.end_line if own else None
