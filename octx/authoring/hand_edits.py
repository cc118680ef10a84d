"""What a person did to the workspace's pages. An edit is never overwritten, and a deletion never undone, unasked."""

import os
from collections.abc import Container, Mapping
from typing import NamedTuple

from octx.authoring.fingerprints import short
from octx.authoring.request import Request
from octx.authoring.source import Source
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings, warning


class HandEdits(NamedTuple):
    """How a Release's pages differ from the source's.

    Attributes:
        edited: `edited` or `added`, for each page whose copy in the workspace counts.
        deleted: The text hash of each page of the source that stays out.
    """

    edited: dict[str, str]
    deleted: dict[str, str]


def find_hand_edits(
    request: Request, workspace: Workspace, state: State, source: Source | None, conversations: Container[str]
) -> HandEdits:
    """Compare the workspace with what the last build wrote. The pages of conversations are its own anyway."""
    pages = {page.path: page for page in source.pages} if source else {}
    edited = {}
    workspace.hash_pages()
    by_hand = set(state.files if state.own_pages else state.edited_by_hand)
    for path in filter(paths.is_markdown, workspace.files):
        if path in conversations or _was_written_by_a_build(path, workspace, state, by_hand):
            continue
        # Neither an empty file, as a power cut can leave, nor an edit that the source has too, holds anything to lose.
        raw, page = workspace.page(path), pages.get(path)
        if raw and not (page and raw in (page.raw, page.packed(state.documents.get(path)))):
            edited[path] = "edited" if page or (path in state.files and path not in by_hand) else "added"

    deleted = dict(state.deleted_by_hand)
    # With `--from`, a copy that was deleted since the last build is taken from the source again.
    if not request.source:
        deleted |= {
            path: state.files[path].text for path in _newly_deleted(workspace, state) if path not in conversations
        }
    deleted = {path: text for path, text in deleted.items() if path not in edited and not request.discards(path)}
    return HandEdits(edited, _in_source(deleted, source, state) if source else deleted)


def report_hand_edits(
    edits: HandEdits, request: Request, workspace: Workspace, state: State, source: Source | None, found: Findings
) -> None:
    """An edit can be released while nothing else changes. Once the source moves on, one of the two would be lost."""
    is_conflict = source is not None and (request.source is not None or source.followed != state.source)
    for path, how in sorted(edits.edited.items()):
        if is_conflict:
            where = os.path.join(workspace.root.name, path)
            found.error(Code.WORKSPACE_CONFLICT, f"{how} by hand in the workspace, and not overwritten", where)
        else:
            found.extend([warning(Code.WORKSPACE_EDITED, f"{how} by hand", path)])
    for path in sorted(edits.deleted):
        message = "deleted by hand, so it stays out; `--discard` takes it from the source again"
        found.extend([warning(Code.WORKSPACE_EDITED, message, path)])


def _was_written_by_a_build(path: str, workspace: Workspace, state: State, by_hand: Container[str]) -> bool:
    sha256 = workspace.sha256(path)
    if short(sha256) in state.unfinished.get(path, ()):
        return True
    if state.released(path, sha256):
        return path not in by_hand
    # An older copy, from before the state was pulled. Whether it may be replaced is a question of what may ship.
    return workspace.listed.get(path) == sha256


def _newly_deleted(workspace: Workspace, state: State) -> list[str]:
    if state.unfinished or not (workspace.root / "knowledge").is_dir():
        return []
    gone = (workspace.listed.keys() & state.files.keys()) - workspace.files.keys()
    return [path for path in gone if paths.is_markdown(path)]


def _in_source(deleted: Mapping[str, str], source: Source, state: State) -> dict[str, str]:
    """The deletions that still keep something out, each under the path that its page has now."""
    if not deleted:
        return {}
    texts = set(deleted.values())
    kept = {
        path: text
        for path, text in source.texts.items()
        if path in deleted or (text in texts and path not in state.files)
    }
    # A page that is a draft, or ignored, may come back.
    waiting = tuple(paths.KNOWLEDGE + _without_suffix(name) for name in source.left_out)
    return {path: text for path, text in deleted.items() if path.startswith(waiting)} | kept


def _without_suffix(name: str) -> str:
    return paths.nfc(name if name.endswith("/") else os.path.splitext(name)[0] + ".")
