"""Turn a set of Markdown files into the pages of a Package. Pure: bytes in, pages and problems out."""

import itertools
import re
from collections.abc import Callable, Mapping

import yaml

from octx.authoring.fingerprints import Fingerprint, of_page
from octx.authoring.pages import Page, check_text, complete_page
from octx.errors import OctxError, OctxFormatError
from octx.format import frontmatter, paths
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.paths import KNOWLEDGE
from octx.format.report import Findings

# Given a name, a path, the bytes and their fingerprint, the page that the last Release made of them, if it is at hand.
Earlier = Callable[[str, str, bytes, Fingerprint], Page | None]


def convert_page(
    name: str,
    raw: bytes,
    sha256: str | None,
    limits: ArchiveLimits,
    *,
    earlier: Earlier = lambda *_: None,
    salvage: bool = False,
) -> Page:
    """Give a source file a path and its missing keys. `settle_paths` has the last word on the path.

    Args:
        sha256: That of `raw`, if it is at hand.
        salvage: As for `complete_page`.

    Raises:
        OctxError: It cannot be packed.
    """
    path, mark = _natural_path(name), of_page(raw, sha256)
    if paths.is_reserved(path) and _stays_reserved(raw, name, path, limits):
        page = Page(name, path, raw)
    else:
        page = earlier(name, path, raw, mark) or complete_page(name, path, raw, limits, convert=True, salvage=salvage)
    page.mark = mark
    return page


def complete_in_place(path: str, raw: bytes, sha256: str | None, limits: ArchiveLimits) -> Page:
    """Add the missing keys to a workspace's own page, which is not renamed or converted. Otherwise as above."""
    page = Page(path, path, raw) if paths.is_reserved(path) else complete_page(path, path, raw, limits, convert=False)
    page.is_own, page.mark = True, of_page(raw, sha256)
    return page


def make_pages(files: Mapping[str, bytes], make: Callable[[str, bytes, None], Page], found: Findings) -> list[Page]:
    """Make a page of each of these texts, in the order of their names. What cannot be packed goes to `found`."""
    pages = []
    for name, raw in sorted(files.items()):
        try:
            pages.append(make(name, raw, None))
        except OctxError as error:
            found.caught(error, name)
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


def settle_paths(pages: list[Page]) -> None:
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
            completed = complete_page(page.name, page.path, page.raw, ArchiveLimits(), convert=True)
            completed.mark = page.mark
            pages[pages.index(page)] = page = completed
        names = (f"{stem}.page{f'-{number}' if number > 1 else ''}.md" for number in itertools.count(1))
        page.path = next(path for path in names if path not in taken)
        taken.add(page.path)
    for page in pages:
        if page.path != KNOWLEDGE + page.name:
            page.converted += (f"renamed to {page.path.removeprefix(KNOWLEDGE)}",)
