"""What a derived carrier takes over from its Package unchanged, and what it cannot."""

import json
from collections.abc import Container, Iterable, Mapping

from octx_sag.knowledge.changes import EXTENSION

INDEX_PAGE = "knowledge/index.md"
SKILL_PAGES = "knowledge/skill"

_ATTACHMENT_INDEX = "extensions/com.zleap.attachments/1.0/index.jsonl"


def inherited_paths(paths: Iterable[str], rebuilt: Container[str]) -> list[str]:
    """The pages and extension files that the carrier does not make itself. It makes those in `rebuilt`."""
    return [
        path
        for path in paths
        if path.startswith(("knowledge/", "extensions/"))
        and not path.startswith((f"{SKILL_PAGES}/", f"{EXTENSION}/carrier/"))
        and path != INDEX_PAGE
        and path not in rebuilt
    ]


def without_attachments(files: Mapping[str, bytes], gone: Container[str]) -> dict[str, bytes]:
    """`files` without the attachments of the documents whose IDs are `gone`."""
    kept, lines = dict(files), []
    for line in files.get(_ATTACHMENT_INDEX, b"").splitlines(keepends=True):
        entry = json.loads(line) if line.strip() else {}
        if entry.get("document_id") in gone:
            kept.pop(entry["path"], None)
        else:
            lines.append(line)
    kept.pop(_ATTACHMENT_INDEX, None)
    return kept | ({_ATTACHMENT_INDEX: b"".join(lines)} if lines else {})
