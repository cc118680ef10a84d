"""Follow a source folder: read its pages, and find what a person did to the workspace meanwhile."""

import hashlib
import os
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from octx.authoring.conversion import convert_pages
from octx.authoring.fingerprints import plain_crc, short, text_hash
from octx.authoring.links import IMAGE_SUFFIXES, Links
from octx.authoring.pages import Page, reused_page
from octx.authoring.selection import NOT_MARKDOWN, Selection
from octx.authoring.state import State
from octx.authoring.workspace import Workspace, read_page, sha256_of
from octx.errors import OctxError, OctxUsageError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings, ValidationIssue, warning


class Source:
    """The converted pages of a source folder, which is only ever read.

    Attributes:
        texts: The text hash of each page.
        draft_paths: The paths that the drafts would have.
        images: The page, the name and the file of each image to attach.
        memory: What the state keeps, so that the next build can follow the same source.
    """

    def __init__(
        self,
        folder: Path,
        workspace: Workspace,
        exclude: Sequence[str],
        include: Sequence[str],
        images: bool,
        found: Findings,
    ) -> None:
        self._folder = folder
        _check_apart(folder, workspace.root)
        selection = Selection(folder, workspace.root, exclude, include)
        if len(selection.pages) > workspace.limits.max_entries:
            raise workspace.limits.exceeded("entries", str(folder))
        files = {}
        for name, entry in selection.pages.items():
            try:
                files[name] = read_page(entry, name, workspace.limits)
            except OctxError as error:
                found.caught(error, name)
            except OSError as error:
                found.error(Code.SOURCE_UNREADABLE, error.strerror or str(error), name)
        texts = {name: text_hash(raw) for name, raw in files.items()}

        def earlier(name: str, path: str, raw: bytes) -> Page | None:
            mark = workspace.state and workspace.state.files.get(path)
            is_same = (
                mark and (mark.text, mark.plain) == (texts[name], plain_crc(raw)) and path == paths.KNOWLEDGE + name
            )
            if is_same and workspace.state and workspace.is_released(path):
                return reused_page(name, path, raw, workspace.page(path), workspace.state.documents[path])
            return None

        self.pages, drafts = convert_pages(
            files, workspace.limits, found, keeps_draft=selection.is_included, earlier=earlier
        )
        self.left_out = selection.left_out | {page.name: "draft" for page in drafts}
        self.draft_paths = {page.path.removesuffix(".md") + end for page in drafts for end in (".md", ".page.md")}
        self.texts = {page.path: texts[page.name] for page in self.pages}
        self.images: list[tuple[Page, str, str]] = []
        # An image goes in only if nothing but its kind keeps it out: the rules for pages hold for it too.
        self._files = {paths.nfc(name): name for name, reason in self.left_out.items() if reason == NOT_MARKDOWN}
        links = Links(self.pages, self._files)
        found.extend(links.dead)
        for page, name, line in links.images:
            found.extend(self._take_image(page, paths.nfc(name), line, images))
        content = self.texts, [sha256_of(file) for _, _, file in self.images]
        digest = short(hashlib.sha256(repr(content).encode()).hexdigest())
        self.memory: dict[str, Any] = {
            "exclude": list(exclude),
            "include": list(include),
            "images": images,
            "digest": digest,
        }
        try:
            self.memory["path"] = Path(os.path.relpath(folder, workspace.root)).as_posix()
        except ValueError:
            raise OctxUsageError("the workspace must be on the same drive as its source", path=str(folder)) from None

    def _take_image(self, page: Page, name: str, line: int, wanted: bool) -> list[ValidationIssue]:
        if name not in self._files or not name.lower().endswith(IMAGE_SUFFIXES) or paths.unsafe_reason(name):
            return [
                warning(Code.LINK_DEAD, f"the image {name} is missing, left out or outside the source", page.name, line)
            ]
        if not page.head:
            return [
                warning(Code.LINK_DEAD, f"{name} is not packed: a reserved file has no attachments", page.name, line)
            ]
        if not wanted:
            return [warning(Code.IMAGE_LEFT_OUT, f"the image {name} is not packed", page.name, line)]
        self.images.append((page, name, str(self._folder / self._files[name])))
        self.left_out.pop(self._files[name], None)
        return []


def _check_apart(folder: Path, root: Path) -> None:
    if not folder.is_dir():
        problem = "is a file; pass the folder that holds it" if folder.exists() else "does not exist"
        raise OctxUsageError(f"the source {folder} {problem}", code="OCTX_SOURCE_INVALID", path=str(folder))
    if folder == root or folder.is_relative_to(root / "knowledge"):
        message = "the workspace is written to, so it cannot be the source; name another workspace, or omit it"
        raise OctxUsageError(message, code="OCTX_SOURCE_INVALID", path=str(folder))


def hand_edits(workspace: Workspace, state: State, pages: dict[str, Page], spared: Container[str]) -> dict[str, str]:
    """The pages of the workspace that no build from a source wrote: `edited`, `added` or `deleted` for each."""
    edits = {}
    by_hand = set(state.files if state.by_hand is None else state.by_hand)
    for path in filter(paths.is_markdown, workspace.files):
        sha256 = workspace.sha256(path)
        is_released = workspace.listed.get(path) == sha256 or workspace.is_released(path)
        if path in spared or (is_released and path not in by_hand) or short(sha256) in state.unfinished.get(path, ()):
            continue
        # Neither an empty file, as a power cut can leave, nor an edit that the source has too, holds anything to lose.
        raw, page = workspace.page(path), pages.get(path)
        if raw and not (page and raw in (page.raw, page.packed(state.documents.get(path)))):
            edits[path] = "edited" if page or (path in state.files and path not in by_hand) else "added"
    if (workspace.root / "knowledge").is_dir() and not state.unfinished:
        expected = (workspace.listed.keys() & state.files.keys()) | set(state.by_hand or ())
        edits |= {path: "deleted" for path in expected - workspace.files.keys() if paths.is_markdown(path)}
    return edits


def stale_files(workspace: Workspace, state: State) -> list[str]:
    """The data and extension files that are left from an earlier Release, as after pulling a newer state."""
    listed = (path for path in workspace.listed if path in workspace.files and not paths.is_markdown(path))
    return [
        path
        for path in (listed if state.files and not state.unfinished else ())
        if not (path in state.files and state.files[path].matches(str(workspace.listed[path])))
        and workspace.sha256(path) == workspace.listed[path]
    ]
