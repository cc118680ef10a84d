"""Gather the pages of the next Release: the source's, the workspace's own, and those of conversations."""

from functools import partial
from typing import NamedTuple

from octx.authoring import conversations
from octx.authoring.conversion import complete_in_place, make_pages
from octx.authoring.hand_edits import HandEdits, find_hand_edits, report_hand_edits
from octx.authoring.loading import load_pages
from octx.authoring.pages import Page
from octx.authoring.request import Request
from octx.authoring.source import Source
from octx.authoring.state import STATE_FILE, State
from octx.authoring.workspace import Workspace
from octx.errors import OctxUsageError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings
from octx.format.strict_json import Record


class Gathered(NamedTuple):
    """The pages, and where they came from.

    Attributes:
        texts: The text hash of each page.
        source: None if the workspace follows none, or it is gone.
        are_all_own: Whether no source ever gave this workspace a page.
        stored_conversations: The workspace's index entries, by the path of their page.
        given_conversations: Those that came with the request.
        messages: The message files of the latter.
    """

    pages: list[Page]
    texts: dict[str, str]
    source: Source | None
    hand_edits: HandEdits
    are_all_own: bool
    stored_conversations: dict[str, Record]
    given_conversations: dict[str, Record]
    messages: dict[str, bytes]


def gather_pages(
    request: Request, workspace: Workspace, state: State, source: Source | None, found: Findings
) -> Gathered:
    """Lay what was done in the workspace over the source's pages. What cannot be packed goes to `found`."""
    stored = conversations.stored_conversations(workspace)
    given, generated = conversations.given_conversations(request.conversations)
    for path in sorted(given.keys() & stored.keys() & workspace.files.keys()):
        if conversations.is_edited(workspace, path, stored[path]):
            found.error(Code.WORKSPACE_CONFLICT, "edited by hand, and not replaced by the new messages", path)

    are_all_own = not source and not state.source and (state.own_pages or not state.ready)
    edits = HandEdits({}, {}) if are_all_own else find_hand_edits(request, workspace, state, source, stored)
    if source or state.source:
        report_hand_edits(edits, request, workspace, state, source, found)
    if state.source and not source and not edits.edited and edits.deleted == state.deleted_by_hand:
        folder = (workspace.root / state.source.path).resolve()
        message = f"the source {folder} is gone: pass --from, or delete `source` in {STATE_FILE} to stop following it"
        raise OctxUsageError(message, code="OCTX_SOURCE_INVALID", path=str(folder))

    if source:
        followed = [page for page in source.pages if page.path not in edits.edited and page.path not in edits.deleted]
        own = edits.edited.keys() | (stored.keys() & workspace.files.keys())
    else:
        followed, own = [], set(filter(paths.is_markdown, workspace.files))
    absent = conversations.absent_pages(workspace, state, stored)
    _check_apart(
        {page.path for page in followed} | (own - stored.keys()), (stored.keys() & (own | absent.keys())) | given.keys()
    )
    rendered = {path: raw for path, raw in absent.items() if path not in own}
    rendered |= {path: generated[path] for path in given}

    complete = partial(complete_in_place, limits=workspace.limits)
    loaded = load_pages({path: workspace.files[path] for path in own - given.keys()}, complete, workspace.limits, found)
    workspace.note_hashes(loaded.hashes)
    own_pages = sorted(loaded.pages + make_pages(rendered, complete, found), key=lambda page: page.path)
    texts = {page.path: page.mark.text for page in followed + own_pages}
    messages = {path: raw for path, raw in generated.items() if path not in given}
    return Gathered(followed + own_pages, texts, source, edits, are_all_own, stored, given, messages)


def _check_apart(pages: set[str], conversation_pages: set[str]) -> None:
    if clashes := pages & conversation_pages:
        raise OctxUsageError(f"{min(clashes)} would be both a page and a conversation; rename one", path=min(clashes))
