"""The state travels by git, and the rest of a workspace does not. The two must agree on what the last Release held."""

from collections.abc import Iterator

from octx.authoring.plan import Plan
from octx.authoring.request import Request
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.extensions import ATTACHMENT_FILES, ATTACHMENT_INDEX, ATTACHMENTS, CONVERSATION_INDEX, CONVERSATIONS
from octx.format.report import ValidationIssue, error
from octx.links import IMAGE_SUFFIXES


def lost_hand_edits(plan: Plan, request: Request, workspace: Workspace, before: State) -> Iterator[ValidationIssue]:
    """An error for each page that was released with an edit by hand, which this build would silently undo."""
    gathered = plan.gathered
    rewritten = gathered.stored_conversations.keys() - gathered.given_conversations.keys() - workspace.files.keys()
    for path in sorted({*before.edited_by_hand, *(rewritten & plan.contents.keys())} & before.files.keys()):
        if before.released(path, plan.hashes.get(path)) or path in before.unfinished or request.discards(path):
            continue
        # The author of the edit has seen it here, and has since changed it, deleted it or asked for the source's.
        was_here = before.released(path, workspace.listed.get(path))
        is_deliberate = was_here and (request.source or (workspace.root / "knowledge").is_dir())
        if not is_deliberate and path not in gathered.hand_edits.edited:
            message = "the last Release had an edit by hand here, which neither this workspace nor the source has"
            yield error(Code.WORKSPACE_INCOMPLETE, message, path)


def lost_extension_files(
    plan: Plan, request: Request, workspace: Workspace, before: State
) -> Iterator[ValidationIssue]:
    """An error for each extension file of the last Release that would vanish, though nobody deleted it here."""
    held = {_extension_of(path) for path in workspace.files if path.startswith("extensions/")}
    documents = set(plan.state.documents.values())
    for path in sorted(before.files.keys() - plan.contents.keys()):
        if not path.startswith("extensions/") or path in (ATTACHMENT_INDEX, CONVERSATION_INDEX):
            continue
        if path in workspace.listed or path in workspace.files or request.discards(path):
            continue
        # An extension that came with the clone is as its author committed it, deletions included.
        if _extension_of(path) in held and not (workspace.manifest and path.startswith((ATTACHMENTS, CONVERSATIONS))):
            continue
        if path.startswith(ATTACHMENT_FILES):
            document_id = path.removeprefix(ATTACHMENT_FILES).partition("/")[0]
            if document_id not in documents or _was_linked_image(path, before):
                continue
        yield error(Code.WORKSPACE_INCOMPLETE, "the last Release had this file, and this workspace never did", path)


def leftovers(plan: Plan, workspace: Workspace, before: State) -> Iterator[ValidationIssue]:
    """An error for each file that would ship as an earlier Release had it, as after pulling a newer state."""
    if not before.files or before.unfinished or not _is_behind(workspace, before):
        return
    is_following = plan.gathered.source is not None
    for path, sha256 in workspace.listed.items():
        if plan.hashes.get(path) != sha256 or before.released(path, sha256) or path == ATTACHMENT_INDEX:
            continue
        if paths.is_markdown(path):
            is_conversation = path in plan.gathered.stored_conversations.keys() - plan.gathered.given_conversations
            is_from_workspace = is_conversation or (not is_following and before.source is not None)
        else:
            is_from_workspace = plan.contents[path] == workspace.files.get(path)
        if is_from_workspace:
            yield error(Code.WORKSPACE_STALE, "it is left from an earlier Release than the state's last", path)


def _is_behind(workspace: Workspace, before: State) -> bool:
    """Whether the last build here was of another Release than the last, and not of one that is yet to be pushed."""
    if not workspace.manifest:
        return False
    version = workspace.manifest.text("release", "version")
    is_unpushed = workspace.state is not None and version == workspace.state.latest and version not in before.releases
    return not is_unpushed


def _extension_of(path: str) -> str:
    return "/".join(path.split("/")[:3])


def _was_linked_image(path: str, before: State) -> bool:
    if before.linked_images is not None:
        return path in before.linked_images
    return before.source is not None and before.source.images and path.lower().endswith(IMAGE_SUFFIXES)
