"""Select and convert the pages of a source folder, which is only ever read."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from octx.authoring.conversion import convert_page, make_pages, settle_paths
from octx.authoring.fingerprints import Fingerprint, short
from octx.authoring.images import Image, choose_images
from octx.authoring.includes.signs import signs_in
from octx.authoring.links import follow_links
from octx.authoring.loading import load_pages
from octx.authoring.pages import Page, reused_page
from octx.authoring.patterns import relative_to_source
from octx.authoring.request import Request
from octx.authoring.selection import Selection, is_page, select
from octx.authoring.state import Followed, State
from octx.authoring.workspace import Workspace, sha256_of
from octx.errors import OctxUsageError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings, warning

if TYPE_CHECKING:
    from octx.authoring.includes.expanding import Expanded


class Source(NamedTuple):
    """What a source folder gives a Release.

    Attributes:
        followed: What the state keeps, so that the next build can follow the same source.
        texts: The text hash of each page, by path.
        drawn_on: The name of each other file whose content a page includes or shows.
        included: By a page's name, the names of the files whose text was put into it.
    """

    followed: Followed
    selection: Selection
    pages: list[Page]
    drafts: list[Page]
    texts: dict[str, str]
    images: list[Image]
    drawn_on: set[str]
    included: dict[str, Sequence[str]]

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each file of the source that is not packed."""
        unused = self.selection.files.keys() - self.drawn_on - {page.name for page in self.pages}
        drafts = {page.name: "draft" for page in self.drafts}
        return self.selection.left_out | dict.fromkeys(filterfalse(is_page, unused), "not Markdown") | drafts


def source_to_follow(request: Request, state: State) -> Followed | None:
    """The source that is given or remembered, with its options. None if the workspace has only its own pages."""
    remembered = state.source
    if request.source:
        try:
            path = Path(os.path.relpath(request.source, request.workspace)).as_posix()
        except ValueError:
            message = "the workspace must be on the same drive as its source"
            raise OctxUsageError(message, path=str(request.source)) from None
        remembered = remembered._replace(path=path) if remembered else Followed(path, [], [])
    if remembered is None:
        if any(request.exclude) or request.unexclude or request.include or request.images:
            raise OctxUsageError("--exclude, --include and --images choose from a source: pass --from too")
        return None
    folder = folder_of(remembered, request.workspace)
    return remembered._replace(
        exclude=_exclusions(remembered.exclude, request, folder),
        include=remembered.include if request.include is None else relative_to_source(request.include, folder),
        images=remembered.images if request.images is None else request.images,
        includes=remembered.includes if request.includes is None else request.includes,
    )


def folder_of(followed: Followed, workspace: Path) -> Path:
    """Where the source is."""
    return (workspace / followed.path).resolve()


def _exclusions(remembered: list[str], request: Request, folder: Path) -> list[str]:
    """Exclusions add up. Only `unexclude` takes one back, and only an empty pattern takes back all."""
    kept = [] if "" in request.exclude else list(remembered)
    for glob in request.unexclude:
        spellings = {glob, *relative_to_source([glob], folder)}
        if spellings.isdisjoint(kept):
            raise OctxUsageError(f"{glob} is not one of the exclusions, which are: {', '.join(kept) or 'none'}")
        kept = [excluded for excluded in kept if excluded not in spellings]
    added = relative_to_source(request.exclude, folder)
    if set(added) <= set(kept) and not any(glob.startswith("!") for glob in kept):
        return kept
    # The last matching pattern decides, so one that is given again moves to the end.
    return [glob for glob in kept if glob not in added] + added


def select_source(followed: Followed, workspace: Workspace) -> Selection:
    """Choose the source's files."""
    folder, root = folder_of(followed, workspace.root), workspace.root
    if folder.is_dir() and (folder == root or folder.is_relative_to(root / "knowledge")):
        message = "the workspace is written to, so it cannot be the source; name another workspace, or omit it"
        raise OctxUsageError(message, code="OCTX_SOURCE_INVALID", path=str(folder))
    return select(folder, exclude=followed.exclude, include=followed.include, workspace=root)


def convert_source(followed: Followed, selection: Selection, workspace: Workspace, found: Findings) -> Source:
    """Turn the chosen files into pages. What cannot be packed goes to `found`."""
    converted, expanded = _convert_files(followed, selection, workspace, found)
    pages, drafts = [], []
    for page in converted:
        if page.is_draft and not selection.include.covers(page.name):
            drafts.append(page)
        else:
            pages.append(page)
    settle_paths(pages)
    linked = follow_links(pages, expanded)
    found.extend(linked.dead)
    images = choose_images(linked.images, selection, followed.images, found)

    texts = {page.path: page.mark.text for page in linked.pages}
    content = texts, [sha256_of(image.file) for image in images]
    digest = short(hashlib.sha256(repr(content).encode()).hexdigest())
    drawn_on = {image.origin for image in images}
    for page in linked.pages:
        if outcome := expanded.get(page.name):
            drawn_on.update(outcome.used)
            found.extend(warning(Code.CONTENT_MISSING, why, page.name, line) for line, why in outcome.missing)
    included = {name: outcome.used for name, outcome in expanded.items() if outcome.used}
    followed = followed._replace(digest=digest)
    return Source(followed, selection, linked.pages, drafts, texts, images, drawn_on, included)


def _convert_files(
    followed: Followed, selection: Selection, workspace: Workspace, found: Findings
) -> tuple[list[Page], dict[str, "Expanded"]]:
    """The pages in the order of their names, and the outcome for each that has an include."""
    limits = workspace.limits
    files = {name: entry.path for name, entry in selection.files.items() if is_page(name)}
    if len(files) > limits.max_entries:
        raise limits.exceeded("entries", str(selection.folder))
    convert = partial(convert_page, limits=limits, earlier=partial(_as_last_packed, workspace))

    def convert_unless_including(name: str, raw: bytes, sha256: str) -> Page | None:
        return None if followed.includes and _may_include(raw) else convert(name, raw, sha256)

    pages, _, including = load_pages(files, convert_unless_including, limits, found)
    if not including:
        return pages, {}
    from octx.authoring.including import expand_includes

    expanded = expand_includes(including, selection, limits)
    pages += make_pages(including | {name: outcome.raw for name, outcome in expanded.items()}, convert, found)
    return sorted(pages, key=lambda page: page.name), expanded


def _may_include(raw: bytes) -> bool:
    if not signs_in(raw):
        return False
    from octx.authoring.includes.expanding import may_include

    return may_include(raw)


def _as_last_packed(workspace: Workspace, name: str, path: str, raw: bytes, mark: Fingerprint) -> Page | None:
    """The page that the last Release made of these very bytes, if the workspace still has it."""
    state = workspace.state
    if not state or path not in state.files or path not in workspace.files or path != paths.KNOWLEDGE + name:
        return None
    earlier = state.files[path]
    if (earlier.text, earlier.plain) != (mark.text, mark.plain):
        return None
    packed = workspace.page(path)
    return reused_page(name, path, raw, packed, state.documents[path]) if earlier.matches(sha256_of(packed)) else None
