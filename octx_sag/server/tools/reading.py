"""The tools that list and read what is installed."""

import re
from typing import Annotated

from pydantic import Field

from octx.links import author_path
from octx_sag.installation import catalog
from octx_sag.reading import pages
from octx_sag.server.bounds import listed, stretch
from octx_sag.server.tools.tool import Full, Listing, Paths, Result, without_blanks
from octx_sag.storage.home import Home
from octx_sag.storage.sites import site_of

_Name = Annotated[str, Field(min_length=1, max_length=4000)]


class Documents(Listing):
    asset: str = Field(description="An Installation's name.")
    paths: Paths = Field(default=[])
    full: Full = False


class Document(Listing):
    document: _Name = Field(description="A path, a URL, an ID, or a link's target. #anchor picks a section.")
    asset: str | None = Field(default=None, description="Needed if several Installations have the page.")
    linked_from: _Name | None = Field(default=None, description="The page that holds the link.")
    section: _Name | None = Field(default=None, description="A heading's title or anchor.")
    lines: str | None = Field(default=None, pattern=r"^[0-9]{1,9}(-[0-9]{0,9})?$", description="Such as 10-40.")
    outline: bool = Field(default=False, description="Give only the headings, with anchors and lines.")
    full: Full = False


def list_installations(home: Home, asked: Listing) -> Result:
    """List the installed Packages, with the version and description of each."""
    records = []
    for installation in catalog.list_installations(home):
        site = site_of(home, installation)
        records.append(installation.to_dict() | without_blanks({"description": site.description, "site_url": site.url}))
    return listed("installations", records, asked.offset)


def list_documents(home: Home, asked: Documents) -> Result:
    """List the paths and titles of an Installation's documents."""
    installation, documents = pages.list_pages(home, asked.asset, asked.paths)
    facts = {"version": installation.release.version, "total": len(documents)}
    if asked.full:
        return {"asset_id": installation.asset_id} | facts | listed("documents", documents, asked.offset)
    documents = [{"path": author_path(each["path"]), "title": each["title"]} for each in documents]
    return facts | listed("documents", documents, asked.offset)


def read_document(home: Home, asked: Document) -> Result:
    """Read an installed page as Markdown: all of it, a section, some lines or its outline. It follows links too."""
    excerpt = pages.read_page(
        home,
        asked.document,
        asset=asked.asset,
        linked_from=asked.linked_from,
        section=asked.section,
        lines=_first_and_last(asked.lines) if asked.lines else None,
    )
    release = excerpt.installation.release
    result = without_blanks(
        {
            "asset": excerpt.installation.name,
            "version": release.version,
            "path": author_path(excerpt.path),
            "title": excerpt.title,
            "url": excerpt.url,
            "total_lines": excerpt.total_lines,
            "notes": list(excerpt.notes),
        }
    )
    if asked.full:
        result |= {
            "asset_id": release.asset_id,
            "package_digest": release.package_digest,
            "document_id": excerpt.document_id,
            "path": excerpt.path,
            "sha256": excerpt.sha256,
            "total_characters": len(excerpt.text),
        }
    if asked.outline:
        headings = [
            {"level": each.level, "title": each.title, "anchor": each.anchor, "lines": f"{each.line}-{each.end_line}"}
            for each in excerpt.outline
        ]
        return result | listed("outline", headings, asked.offset)
    part = stretch(excerpt.text, asked.offset)
    if text := part["text"]:
        first = excerpt.first_line + _line_ends(excerpt.text[: asked.offset])
        last = first + _line_ends(text.removesuffix("\n").removesuffix("\r"))
        result["lines"] = f"{first}-{last}"
    return result | part


def _first_and_last(lines: str) -> tuple[int, int | None]:
    first, dash, last = lines.partition("-")
    if not dash:
        return int(first), int(first)
    return int(first), int(last) if last else None


def _line_ends(text: str) -> int:
    return len(re.findall(r"\r\n|\n|\r", text))
