"""Turn a set of Markdown files into the pages of a Package. Pure: bytes in, pages and problems out."""

import itertools
import re
from collections.abc import Callable, Mapping

import yaml

from octx.authoring.pages import Page, check_text, complete_page
from octx.errors import OctxError, OctxFormatError
from octx.format import frontmatter, paths
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.paths import KNOWLEDGE
from octx.format.report import Findings


def convert_pages(
    files: Mapping[str, bytes],
    limits: ArchiveLimits,
    found: Findings,
    *,
    keeps_draft: Callable[[str], bool] = lambda _: True,
    earlier: Callable[[str, str, bytes], Page | None] = lambda *_: None,
    salvage: bool = False,
) -> tuple[list[Page], list[Page]]:
    """Give each source file a path and its missing keys. What cannot be packed goes to `found`.

    Args:
        earlier: Given a name, a path and the bytes, the page that the last Release made of them, if it is at hand.
        salvage: As for `complete_page`.

    Returns:
        The pages, and the drafts that were left out.
    """
    pages, drafts = [], []
    for name, raw in sorted(files.items()):
        try:
            path = _natural_path(name)
            if paths.is_reserved(path) and _stays_reserved(raw, name, path, limits):
                page = Page(name, path, raw)
            else:
                page = earlier(name, path, raw) or complete_page(name, path, raw, limits, convert=True, salvage=salvage)
        except OctxError as error:
            found.caught(error, name)
            continue
        if page.is_draft and not keeps_draft(name):
            drafts.append(page)
        else:
            pages.append(page)
    _settle_paths(pages)
    return pages, drafts


def complete_in_place(files: Mapping[str, bytes], limits: ArchiveLimits, found: Findings) -> list[Page]:
    """Add the missing keys to a workspace's own pages. Nothing is skipped, renamed or converted."""
    pages = []
    for path, raw in sorted(files.items()):
        try:
            page = Page(path, path, raw)
            if not paths.is_reserved(path):
                page = complete_page(path, path, raw, limits, convert=False)
        except OctxError as error:
            found.caught(error, path)
            continue
        page.is_own = True
        pages.append(page)
    return pages


def _natural_path(name: str) -> str:
    path = KNOWLEDGE + paths.nfc(name.rpartition(".")[0]).replace("\\", "_") + ".md"
    if not path.isascii() and (reason := paths.unsafe_reason(path)):
        raise OctxFormatError(f"the file's name {reason}", code=Code.SOURCE_UNREADABLE.value, path=name)
    return path


def _stays_reserved(raw: bytes, name: str, path: str, limits: ArchiveLimits) -> bool:
    """Whether an index.md or a log.md is OKF's own, and not a page that happens to have that name."""
    from octx.format.reserved import LINK_BULLET, check_reserved

    check_text(raw, name)
    try:
        lines = check_reserved(raw, path, limits)
    except OctxFormatError:
        return False
    header = raw[span[0] : span[1]] if (span := frontmatter.locate(raw)) else b""
    try:
        # PyPI octx would refuse the Package over such a header, or over lone CRs. As a page, it can be mended.
        declares_version = bool(yaml.safe_load(header))
    except (yaml.YAMLError, ValueError):
        return False
    if re.search(rb"\r(?!\n)", raw):
        return False
    if declares_version or path.endswith("/log.md"):
        return True
    return all(re.match(rf"\s*$|#{{1,6}} |{LINK_BULLET}", line) for line in lines)


def _settle_paths(pages: list[Page]) -> None:
    """Give a free path to each page whose natural one is reserved or taken, and note every renaming."""
    taken = paths.folders_of(page.path for page in pages)
    displaced = []
    # A page that needs no renaming has the first claim on its path.
    for page in sorted(pages, key=lambda page: page.path != KNOWLEDGE + page.name):
        if page.path in taken or (page.head and paths.is_reserved(page.path)):
            displaced.append(page)
        taken.add(page.path)
    for page in displaced:
        stem = page.path.removesuffix(".md")
        if not page.head:
            # A second reserved file for one folder, such as index.mdx beside index.md, needs an ID.
            pages[pages.index(page)] = page = complete_page(
                page.name, page.path, page.raw, ArchiveLimits(), convert=True
            )
        names = (f"{stem}.page{f'-{number}' if number > 1 else ''}.md" for number in itertools.count(1))
        page.path = next(path for path in names if path not in taken)
        taken.add(page.path)
    for page in pages:
        if page.path != KNOWLEDGE + page.name:
            page.converted += (f"renamed to {page.path.removeprefix(KNOWLEDGE)}",)
