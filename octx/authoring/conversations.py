"""The conversations extension. Each conversation is an index entry, its messages and a page, and they go together."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from octx.authoring.indexes import check_record, read_index
from octx.authoring.state import State
from octx.authoring.wording import Wording
from octx.authoring.workspace import Workspace
from octx.container.loose_files import Content
from octx.errors import OctxUsageError
from octx.format import paths
from octx.format.extensions import CONVERSATION_INDEX, CONVERSATION_MESSAGES
from octx.format.strict_json import Record, dump_jsonl
from octx.quoting import yaml_quoted


def stored_conversations(workspace: Workspace) -> dict[str, Record]:
    """The workspace's index entries, by the path of their page."""
    return {_page_path(entry["id"]): entry for entry in read_index(workspace, CONVERSATION_INDEX, "conversation")}


def messages_path(entry: Record) -> str:
    """Where a conversation's messages lie."""
    return f"{CONVERSATION_MESSAGES}{entry['message_file']}"


def given_conversations(conversations: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Record], dict[str, bytes]]:
    """The index entry of each, by the path of its page; and their pages and messages.

    Raises:
        OctxUsageError: One is malformed.
    """
    entries, files = {}, {}
    for number, conversation in enumerate(conversations, 1):
        entry, messages = _conversation_entry(conversation, f"conversation {number}")
        path = _page_path(entry["id"])
        if path in entries:
            raise OctxUsageError(f"conversation {number}: an earlier one has the ID {entry['id']}")
        entries[path] = entry
        files[path] = _conversation_page(entry, messages)
        files[messages_path(entry)] = dump_jsonl(messages)
    return entries, files


def absent_pages(workspace: Workspace, state: State, stored: Mapping[str, Record]) -> dict[str, bytes]:
    """The pages of the last Release that this workspace never held, as in a fresh clone, written from the messages."""
    return {
        path: _conversation_page(entry, list(workspace.records(messages_path(entry))))
        for path, entry in stored.items()
        if path in state.files and path not in workspace.files and path not in workspace.listed
    }


def is_edited(workspace: Workspace, path: str, entry: Record) -> bool:
    """Whether a conversation's page is not what its stored messages give."""
    # PyPI octx lays its pages out differently. Its manifest says whether they are untouched.
    is_peers = not (workspace.state and workspace.state.files)
    if is_peers and workspace.listed.get(path) == workspace.sha256(path):
        return False
    text = _conversation_text(list(workspace.records(messages_path(entry))))
    return not workspace.page(path).endswith(f"---\n{text}".encode())


def withdrawn_messages(workspace: Workspace, entry: Record, page: bytes) -> Iterator[int]:
    """The line of each stored message that its page no longer shows."""
    wording = Wording(page.decode(errors="replace"))
    for line, message in enumerate(workspace.records(messages_path(entry)), 1):
        shown = [_content(message), *(str(message.get(key) or "") for key in ("sender_name", "resource_url"))]
        if not wording.holds("\n".join(shown)):
            yield line


def with_conversations(
    contents: Mapping[str, Content], stored: Mapping[str, Record], given: Mapping[str, Record], pages: Container[str]
) -> dict[str, Content]:
    """A Release's files, with an index entry and messages for just those conversations whose page is in `pages`."""
    entries = {path: entry for path, entry in {**stored, **given}.items() if path in pages}
    indexed = {messages_path(entry) for entry in entries.values()}
    files = {
        path: content
        for path, content in contents.items()
        if path in indexed or not path.startswith(CONVERSATION_MESSAGES)
    }
    if stored and not entries:
        del files[CONVERSATION_INDEX]
    elif given or entries != stored:
        files[CONVERSATION_INDEX] = dump_jsonl(sorted(entries.values(), key=lambda entry: entry["id"]))
    return files


def _page_path(conversation_id: str) -> str:
    return f"{paths.KNOWLEDGE}{conversation_id}.md"


def _content(message: Record) -> str:
    content = message.get("content", "")
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _conversation_entry(conversation: Any, subject: str) -> tuple[Record, list[Record]]:
    if not isinstance(conversation, Mapping) or not isinstance(conversation.get("messages"), list | tuple):
        raise OctxUsageError(f"{subject} needs `conversation_id` and a list of `messages`")
    given, messages = conversation.get("conversation_id"), list(conversation["messages"])
    identity = paths.nfc(str(given)) if isinstance(given, str | int) else ""
    if "/" in identity or paths.unsafe_reason(identity) or paths.is_reserved(f"{identity}.md"):
        raise OctxUsageError(f"{subject}: `conversation_id` names its files, and {given!r} cannot")
    for number, message in enumerate(messages, 1):
        check_record("message", message, f"{subject}, message {number}")
    entry = {
        "id": identity,
        "name": conversation.get("name") or identity,
        "message_file": f"{identity}.jsonl",
        "message_count": len(messages),
        **({"source": conversation["source"]} if conversation.get("source") else {}),
        "participants": sorted({message["sender_id"] for message in messages if "sender_id" in message}, key=str),
    }
    check_record("conversation", entry, subject)
    return entry, messages


def _conversation_page(entry: Record, messages: list[Record]) -> bytes:
    title, identity = yaml_quoted(entry["name"]), yaml_quoted(entry["id"])
    header = f"type: Conversation\ntitle: {title}\noctx:\n  conversation_id: {identity}\n"
    return f"---\n{header}---\n{_conversation_text(messages)}".encode()


def _conversation_text(messages: list[Record]) -> str:
    def one_line(value: object) -> str:
        return "".join(f"\\{char}" if char in "\\`*_[]<>&" else char for char in " ".join(str(value).split()))

    parts = []
    for message in messages:
        lines = _content(message).splitlines()
        if message.get("resource_url"):
            lines.append(one_line(message["resource_url"]))
        sender = one_line(message.get("sender_name") or message.get("sender_id") or "Unknown")
        details = ", ".join(one_line(message[key]) for key in ("type", "timestamp") if key in message)
        parts.append(f"\n**{sender}** ({details}):\n\n" if details else f"\n**{sender}**:\n\n")
        # As a quotation, a message cannot pass for the next speaker's line.
        parts += [f"> {line}\n" for line in lines]
    return "".join(parts)
