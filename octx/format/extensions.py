"""The two published extensions: where their files lie, and the rules for the attachment index."""

from collections.abc import Container, Iterable, Mapping

from octx.format import schemas
from octx.format.catalogue import Code
from octx.format.report import Findings
from octx.format.strict_json import Record

ATTACHMENTS = "extensions/com.zleap.attachments/1.0/"
ATTACHMENT_INDEX = f"{ATTACHMENTS}index.jsonl"
ATTACHMENT_FILES = f"{ATTACHMENTS}files/"

CONVERSATIONS = "extensions/com.zleap.conversation/1.0/"
CONVERSATION_INDEX = f"{CONVERSATIONS}conversations.jsonl"
CONVERSATION_MESSAGES = f"{CONVERSATIONS}messages/"

# Our own field in an attachment's entry: its `name` is where a page's link expects it, below knowledge/.
LINKED_IMAGE = "linked_image"


def attachment_path(document_id: str, name: str) -> str:
    """Where an attachment lies in a Package."""
    return f"{ATTACHMENT_FILES}{document_id}/{name}"


def check_attachments(
    entries: Iterable[tuple[Record, int]],
    hashes: Mapping[str, str],
    sizes: Mapping[str, int],
    documents: Container[str] | None,
    found: Findings,
) -> None:
    """Check the index's entries against the manifest. `documents` is None if some ID could not be read."""
    indexed = set()
    for entry, line in entries:
        faults = [(Code.ATTACHMENT_INDEX_INVALID, message) for _, message in schemas.problems("attachment", entry)]
        if not faults and entry["path"] in indexed:
            faults = [(Code.ATTACHMENT_INDEX_INVALID, f"an earlier line has the path {entry['path']}")]
        for code, message in faults or _faults(entry, hashes, sizes, documents):
            found.error(code, message, ATTACHMENT_INDEX, line)
        indexed.add(str(entry.get("path")))
    for path in hashes:
        if path.startswith(ATTACHMENT_FILES) and path not in indexed:
            found.error(Code.ATTACHMENT_ORPHAN, "the attachment index has no line for this file", path)


def _faults(
    entry: Record, hashes: Mapping[str, str], sizes: Mapping[str, int], documents: Container[str] | None
) -> Iterable[tuple[Code, str]]:
    path = entry["path"]
    if documents is not None and entry["document_id"] not in documents:
        yield Code.ATTACHMENT_DOCUMENT_MISSING, f"no document has the ID {entry['document_id']}"
    if path != attachment_path(entry["document_id"], entry["name"]):
        yield Code.ATTACHMENT_PATH_OWNERSHIP, f"{path} is not the place for this document and name"
    if path not in hashes:
        yield Code.ATTACHMENT_PATH_MISSING, f"the manifest does not list {path}"
        return
    if entry["sha256"] != hashes[path]:
        yield Code.ATTACHMENT_DIGEST_MISMATCH, f"the manifest gives {path} another SHA-256"
    if path in sizes and entry["size"] != sizes[path]:
        yield Code.ATTACHMENT_SIZE_MISMATCH, f"{path} has {sizes[path]} bytes, not {entry['size']}"
