"""Write the two published extensions. New entries join those that the workspace already has."""

import json
import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from octx.authoring.workspace import Workspace, sha256_of
from octx.authoring.yaml_text import quoted
from octx.container.loose_files import Content, content_blocks, size_of
from octx.errors import OctxUsageError
from octx.format import extensions, paths, schemas
from octx.format.extensions import ATTACHMENT_INDEX, CONVERSATION_INDEX, CONVERSATION_MESSAGES, LINKED_IMAGE
from octx.format.strict_json import Record, dump_jsonl, parse_jsonl


def _records(workspace: Workspace, path: str) -> list[Record]:
    blocks = content_blocks(workspace.files.get(path, b""))
    return [record for records, _ in parse_jsonl(blocks, path, workspace.limits) for record in records]


def _index(workspace: Workspace, path: str, schema: str) -> list[Record]:
    entries = _records(workspace, path)
    for entry in entries:
        _check(schema, entry, path)
    return entries


def _check(schema: str, value: object, subject: str) -> None:
    for _, message in schemas.problems(schema, value):
        raise OctxUsageError(f"{subject}: {message}")


def conversation_pages(workspace: Workspace) -> set[str]:
    """The pages that earlier conversations added."""
    return {_page_path(entry["id"]) for entry in _index(workspace, CONVERSATION_INDEX, "conversation")}


def edited_conversation_pages(workspace: Workspace, pages: Container[str]) -> Iterator[str]:
    """Those of `pages` whose text is not what the stored messages give."""
    for entry in _index(workspace, CONVERSATION_INDEX, "conversation") if pages else ():
        path = _page_path(entry["id"])
        # PyPI octx lays its pages out differently; its manifest says whether they are untouched.
        is_peers = not (workspace.state and workspace.state.files) and path in workspace.listed
        if path in pages and not (is_peers and workspace.listed[path] == workspace.sha256(path)):
            text = _conversation_text(_records(workspace, CONVERSATION_MESSAGES + entry["message_file"]))
            if not workspace.page(path).endswith(f"---\n{text}".encode()):
                yield path


def _page_path(conversation_id: str) -> str:
    return f"{paths.KNOWLEDGE}{conversation_id}.md"


def conversation_files(workspace: Workspace, conversations: Sequence[Mapping[str, Any]]) -> dict[str, bytes]:
    """The index, the messages and a readable page for each conversation.

    Raises:
        OctxUsageError: One is malformed.
    """
    index = {entry["id"]: entry for entry in _index(workspace, CONVERSATION_INDEX, "conversation")}
    files = {}
    for number, conversation in enumerate(conversations, 1):
        entry, messages = _conversation_entry(conversation, f"conversation {number}")
        if _page_path(entry["id"]) in files:
            raise OctxUsageError(f"conversation {number}: an earlier one has the ID {entry['id']}")
        index[entry["id"]] = entry
        files[CONVERSATION_MESSAGES + entry["message_file"]] = dump_jsonl(messages)
        files[_page_path(entry["id"])] = _conversation_page(entry, messages)
    return files | {CONVERSATION_INDEX: dump_jsonl(index[key] for key in sorted(index))}


def _conversation_entry(conversation: Any, subject: str) -> tuple[Record, list[Record]]:
    if not isinstance(conversation, Mapping) or not isinstance(conversation.get("messages"), list | tuple):
        raise OctxUsageError(f"{subject} needs `conversation_id` and a list of `messages`")
    given, messages = conversation.get("conversation_id"), list(conversation["messages"])
    identity = paths.nfc(str(given)) if isinstance(given, str | int) else ""
    if "/" in identity or paths.unsafe_reason(identity) or paths.is_reserved(f"{identity}.md"):
        raise OctxUsageError(f"{subject}: `conversation_id` names its files, and {given!r} cannot")
    for number, message in enumerate(messages, 1):
        _check("message", message, f"{subject}, message {number}")
    entry = {
        "id": identity,
        "name": conversation.get("name") or identity,
        "message_file": f"{identity}.jsonl",
        "message_count": len(messages),
        **({"source": conversation["source"]} if conversation.get("source") else {}),
        "participants": sorted({message["sender_id"] for message in messages if "sender_id" in message}, key=str),
    }
    _check("conversation", entry, subject)
    return entry, messages


def _conversation_page(entry: Record, messages: list[Record]) -> bytes:
    header = f"type: Conversation\ntitle: {quoted(entry['name'])}\noctx:\n  conversation_id: {quoted(entry['id'])}\n"
    return f"---\n{header}---\n{_conversation_text(messages)}".encode()


def _conversation_text(messages: list[Record]) -> str:
    def one_line(value: object) -> str:
        return "".join(f"\\{char}" if char in "\\`*_[]<>&" else char for char in " ".join(str(value).split()))

    parts = []
    for message in messages:
        content = message.get("content", "")
        lines = (content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)).splitlines()
        lines += [one_line(message["resource_url"])] if message.get("resource_url") else []
        sender = one_line(message.get("sender_name") or message.get("sender_id") or "Unknown")
        details = ", ".join(one_line(message[key]) for key in ("type", "timestamp") if key in message)
        parts.append(f"\n**{sender}**" + f" ({details})" * bool(details) + ":\n\n")
        # As a quotation, a message cannot pass for the next speaker's line.
        parts += [f"> {line}\n" for line in lines]
    return "".join(parts)


class Attachments:
    """The attachment index of a build.

    Attributes:
        files: The content of each attachment that this build brings.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.files: dict[str, Content] = {}
        self._before = _index(workspace, ATTACHMENT_INDEX, "attachment")
        self._entries = {entry["path"]: entry for entry in self._before}

    def follow(self, document_ids: Iterable[str], images: Iterable[tuple[str, str, str]]) -> None:
        """Drop the attachments of documents that are gone, and replace the linked images."""
        present = set(document_ids)
        kept = (entry for entry in self._before if entry["document_id"] in present and not entry.get(LINKED_IMAGE))
        self._entries = {entry["path"]: entry for entry in kept}
        for document_id, name, file in images:
            if extensions.attachment_path(document_id, name) not in self._entries:
                self._add(document_id, name, file, None, {LINKED_IMAGE: True})

    def add_all(self, declarations: Sequence[Any], ids: Mapping[str, str]) -> None:
        """Add `{source, document | document_id, name?, mime_type?}` declarations.

        Args:
            ids: The ID of each document, under every name by which it is known.

        Raises:
            OctxUsageError: One is malformed, or names no file or no document.
        """
        known, added = set(ids.values()), set()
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
            if reason := paths.unsafe_reason(name) or ((document_id, name) in added and "is already taken"):
                raise OctxUsageError(f"attachment {number}: the name {name!r} {reason}", path=file)
            added.add((document_id, name))
            self._add(document_id, name, os.path.realpath(file), item.get("mime_type"), {})

    def _add(self, document_id: str, name: str, file: str, mime_type: str | None, more: Record) -> None:
        path = extensions.attachment_path(document_id, name)
        entry = {
            "path": path,
            "document_id": document_id,
            "name": name,
            "size": size_of(file),
            "sha256": sha256_of(file),
        }
        self._entries[path] = entry | ({"mime_type": mime_type} if mime_type else {}) | more
        self.files[path] = file

    def apply_to(self, contents: dict[str, Content]) -> None:
        """Bring a build's files in line with the index. An unchanged index keeps its bytes."""
        for entry in self._before:
            if entry["path"] not in self._entries:
                contents.pop(entry["path"], None)
        contents.update(self.files)
        if not self._entries and self._before:
            del contents[ATTACHMENT_INDEX]
        elif self._entries != {entry["path"]: entry for entry in self._before}:
            contents[ATTACHMENT_INDEX] = dump_jsonl(entry for _, entry in sorted(self._entries.items()))
