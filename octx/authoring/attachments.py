"""The attachments extension. New entries join those that the workspace has, and go when their page goes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from octx.authoring.indexes import read_index
from octx.authoring.workspace import Workspace, sha256_of
from octx.container.loose_files import Content, size_of
from octx.errors import OctxUsageError
from octx.format import paths
from octx.format.extensions import ATTACHMENT_INDEX, LINKED_IMAGE, attachment_path
from octx.format.strict_json import Record, dump_jsonl


class Attachment(NamedTuple):
    """An index entry. `file` is None if the workspace already has the content."""

    entry: Record
    file: str | None = None

    @property
    def is_linked_image(self) -> bool:
        """Whether it is here only because its page shows it."""
        return bool(self.entry.get(LINKED_IMAGE))


def stored_attachments(workspace: Workspace) -> list[Attachment]:
    """Those that the workspace has."""
    return [Attachment(entry) for entry in read_index(workspace, ATTACHMENT_INDEX, "attachment")]


def linked_image(document_id: str, name: str, file: str) -> Attachment:
    """An image that a page shows."""
    return _attachment(document_id, name, file, {LINKED_IMAGE: True})


def given_attachments(declarations: Sequence[Any], ids: Mapping[str, str]) -> list[Attachment]:
    """Read `{source, document | document_id, name?, mime_type?}` declarations.

    Args:
        ids: The ID of each document, under every name by which it is known.

    Raises:
        OctxUsageError: One is malformed, or names no file or no document.
    """
    known = set(ids.values())
    given: dict[tuple[str, str], Attachment] = {}
    for number, item in enumerate(declarations, 1):
        if not isinstance(item, Mapping) or not isinstance(item.get("source"), str | os.PathLike):
            raise OctxUsageError(f"attachment {number} needs `source`, and `document` or `document_id`")
        file = os.fspath(item["source"])
        document_id = str(item.get("document_id") or ids.get(paths.nfc(str(item.get("document")))))
        name = paths.nfc(str(item.get("name") or os.path.basename(file)))
        if document_id not in known:
            wanted = item.get("document_id") or item.get("document")
            raise OctxUsageError(f"attachment {number}: the Package has no document {wanted}", path=file)
        if not os.path.isfile(file):
            raise OctxUsageError(f"attachment {number}: there is no file {file}", path=file)
        if reason := paths.unsafe_reason(name):
            raise OctxUsageError(f"attachment {number}: the name {name!r} {reason}", path=file)
        if (document_id, name) in given:
            raise OctxUsageError(f"attachment {number}: the name {name!r} is already taken", path=file)
        more = {"mime_type": item["mime_type"]} if item.get("mime_type") else {}
        given[document_id, name] = _attachment(document_id, name, os.path.realpath(file), more)
    return list(given.values())


def with_attachments(
    contents: Mapping[str, Content], stored: Iterable[Attachment], attachments: Mapping[str, Attachment]
) -> dict[str, Content]:
    """A Release's files, with `attachments` in place of the stored ones. An unchanged index keeps its bytes."""
    before = {entry["path"]: entry for entry, _ in stored}
    after = {path: attachments[path].entry for path in sorted(attachments)}
    files = {path: content for path, content in contents.items() if path in after or path not in before}
    files |= {path: file for path, (_, file) in attachments.items() if file}
    if before and not after:
        del files[ATTACHMENT_INDEX]
    elif after != before:
        files[ATTACHMENT_INDEX] = dump_jsonl(after.values())
    return files


def _attachment(document_id: str, name: str, file: str, more: Record) -> Attachment:
    entry = {
        "path": attachment_path(document_id, name),
        "document_id": document_id,
        "name": name,
        "size": size_of(file),
        "sha256": sha256_of(file),
    }
    return Attachment(entry | more, file)
