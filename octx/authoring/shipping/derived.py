"""Structure, vectors, messages and includes repeat a page's text, so they must not outlive it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice

from octx.authoring import conversations
from octx.authoring.plan import Plan
from octx.authoring.request import Request
from octx.authoring.state import State
from octx.authoring.wording import Wording
from octx.authoring.workspace import Workspace, sha256_of
from octx.errors import OctxError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import ValidationIssue, error
from octx.format.strict_json import Record

_CHUNKS = STRUCTURE_FILES["chunk"]
_TEXT_FIELDS = {
    "chunk": ("text", "heading"),
    "event": ("title", "content", "summary"),
    "entity": ("name", "description"),
}
_CHUNK_VECTORS = (paths.vector_path("chunks"), paths.vector_path("chunk.content"))
# So many records of each kind show how their producer works.
_SAMPLED = 10


def quoting_fields(workspace: Workspace, page_of: Callable[[str], bytes]) -> set[str]:
    """The fields, such as `chunk.text`, in which the producer repeats pages word for word.

    A language model's words cannot be compared with a page, but a copy can.

    Args:
        page_of: Gives the page that has a document ID; nothing if there is none.
    """
    try:
        samples = {kind: list(islice(workspace.records(STRUCTURE_FILES[kind]), _SAMPLED)) for kind in _TEXT_FIELDS}
    except OctxError:
        return set()  # validation says what is wrong with the records
    pages = {page_of(str(chunk.get("document_id"))) for chunk in samples["chunk"]}
    wording = Wording(b"\n".join(pages).decode(errors="replace"))
    fields = set()
    for kind, records in samples.items():
        for field in _TEXT_FIELDS[kind]:
            quoted = [wording.holds(record[field]) for record in records if isinstance(record.get(field), str)]
            # Some of the chunks may be the very ones that are out of date.
            needed = len(quoted) / 2 if field == "text" else len(quoted)
            if quoted and sum(quoted) >= needed:
                fields.add(f"{kind}.{field}")
    # A model takes most names from the page, but not all.
    return fields - {"entity.name"}


def stale_structure(plan: Plan, request: Request, workspace: Workspace, before: State) -> Iterator[ValidationIssue]:
    """An error for each file of structure or vectors that was made from what a page used to say."""
    changed = _changed_documents(plan, before) if _CHUNKS in plan.contents else {}
    if not changed:
        return
    # The workspace's copies are the pages that the producer saw, even if the source has moved on.
    copies = {identity: path for path, identity in (plan.state.documents | before.documents).items()}
    copies = {identity: path for identity, path in copies.items() if path in workspace.files}
    quoting = quoting_fields(
        workspace, lambda identity: workspace.page(copies[identity]) if identity in copies else b""
    )
    quoting.update(before.quoting_fields)

    @cache
    def wording(identity: str) -> Wording:
        return Wording(plan.page(identity).decode(errors="replace"))

    are_chunks_kept = before.released(_CHUNKS, plan.hashes[_CHUNKS])
    # A file that was not written again must show that all of it still holds. In any other, only copies can be checked.
    compared = {}
    for kind, fields in _TEXT_FIELDS.items():
        is_old = not _was_written_again(STRUCTURE_FILES[kind], plan, workspace, before)
        if kind == "chunk" and are_chunks_kept:
            is_old = True
        compared[kind] = [field for field in fields if is_old or f"{kind}.{field}" in quoting]

    with suppress(OctxError):  # validation says what is wrong with the records
        for kind, line, record, documents in _records_with_documents(workspace, compared):
            if changed.keys().isdisjoint(documents):
                continue
            path, page = STRUCTURE_FILES[kind], changed[min(changed.keys() & documents)]
            if are_chunks_kept and request.capabilities is None:
                yield error(Code.STRUCTURE_STALE, f"the chunks were made before {page} changed", path)
                return
            texts = [record[field] for field in compared[kind] if isinstance(record.get(field), str)]
            if not all(any(wording(identity).holds(text) for identity in documents) for text in texts):
                yield error(Code.STRUCTURE_STALE, f"this {kind} was made before {page} changed", path, line)
                return
    for path in _CHUNK_VECTORS:
        if path in plan.contents and not are_chunks_kept and not _was_written_again(path, plan, workspace, before):
            yield error(Code.STRUCTURE_STALE, "the vectors were made before the chunks changed", path)


def stale_conversations(plan: Plan, workspace: Workspace, before: State) -> Iterator[ValidationIssue]:
    """An error for each conversation that was redacted in its page or in its messages, but not in both."""
    gathered = plan.gathered
    for path, entry in gathered.stored_conversations.items():
        messages = conversations.messages_path(entry)
        if path in gathered.given_conversations or messages not in plan.contents:
            continue
        page = plan.page(plan.state.documents.get(path) or before.documents[path])
        if not before.released(path, sha256_of(page)):
            line = next(conversations.withdrawn_messages(workspace, entry, page), None)
            if line:
                yield error(Code.CONVERSATION_STALE, f"this message is no longer in {path}", messages, line)
        elif not before.released(messages, plan.hashes[messages]) and conversations.is_edited(workspace, path, entry):
            yield error(Code.CONVERSATION_STALE, f"the page was made before {messages} changed", path)


def stale_includes(plan: Plan) -> Iterator[ValidationIssue]:
    """An error for each page that includes the source's text of a page that was edited or deleted by hand."""
    source, edits = plan.gathered.source, plan.gathered.hand_edits
    if not source or not source.included:
        return
    by_hand = {page.name for page in source.pages if page.path in edits.edited or page.path in edits.deleted}
    for page in plan.gathered.pages:
        if not page.is_own and (names := by_hand.intersection(source.included.get(page.name, ()))):
            message = f"it includes {min(names)} as the source has it, without the change made by hand"
            yield error(Code.WORKSPACE_CONFLICT, message, page.name)


def _changed_documents(plan: Plan, before: State) -> dict[str, str]:
    """The path of each document that the structure may have seen with another text, by ID."""
    if not before.files:
        return {}
    # While the structure was left out of the Releases, nothing watched the pages.
    unchanged = set() if paths.STRUCTURED in before.undeclared else {mark.packed for mark in before.files.values()}
    documents = plan.state.documents
    return {documents[path]: path for path in documents if plan.state.files[path].packed not in unchanged}


def _was_written_again(path: str, plan: Plan, workspace: Workspace, before: State) -> bool:
    """Whether a producer has written this file since the last build. It may well have written the same."""
    if path in before.files and not before.released(path, plan.hashes.get(path)):
        return True
    if path not in workspace.files or not workspace.manifest or not before.ready:
        return path not in before.files
    return os.stat(workspace.files[path]).st_mtime_ns >= (workspace.root / paths.MANIFEST).stat().st_mtime_ns


def _records_with_documents(
    workspace: Workspace, compared: Mapping[str, list[str]]
) -> Iterator[tuple[str, int, Record, set[str]]]:
    """The kind and line of each record that is worth reading, the record, and the documents that it was made from."""
    documents: dict[str, set[str]] = {}
    has_more = bool(compared["event"] or compared["entity"])
    for line, chunk in enumerate(workspace.records(_CHUNKS) if compared["chunk"] or has_more else (), 1):
        documents[str(chunk.get("id"))] = own = {str(chunk.get("document_id"))}
        yield "chunk", line, chunk, own
    if not has_more:
        return
    for origin, kind in (("chunk", "event"), ("event", "entity")):
        for relation in workspace.records(STRUCTURE_FILES[f"{origin}-{kind}"]):
            inherited = documents.get(str(relation.get(f"{origin}_id")), set())
            documents.setdefault(str(relation.get(f"{kind}_id")), set()).update(inherited)
        for line, record in enumerate(workspace.records(STRUCTURE_FILES[kind]), 1):
            yield kind, line, record, documents.get(str(record.get("id")), set())
