"""A ChatGPT export: `conversations.json`. Each conversation is a tree, with a branch for each edit and each retry."""

import re

from octx.logs.messages import (
    Conversation,
    Part,
    Record,
    Said,
    as_record,
    as_text,
    assemble,
    texts_of,
    tool_call,
    tool_result,
    utc_time,
)

# The page draws a citation, a name, a link or a widget in place of these private-use characters and what they enclose.
_MARKER = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_ENTITY_NAME = re.compile(r'\["[^"]*", *"(.*?)"[,\]]')  # its kind, its name, and perhaps more
_OLD_CITATION = re.compile(r"【\d+(?::\d+)?†[^【】]*】|[\ue203-\ue206]")


def recognises(record: Record) -> bool:
    """Whether this is a conversation of an export."""
    return isinstance(record.get("mapping"), dict)


def read(conversation: Record) -> Conversation:
    """The branch that the page showed last."""
    messages = _current_branch(as_record(conversation.get("mapping")), as_text(conversation.get("current_node")))
    identity = conversation.get("conversation_id") or conversation.get("id")
    records = ((number, [_part(message)]) for number, message in enumerate(messages, 1))
    return assemble(identity, conversation.get("title"), "messages", len(messages), records)


def _current_branch(mapping: Record, current: str) -> list[Record]:
    messages = {key: as_record(as_record(node).get("message")) for key, node in mapping.items()}
    if current not in mapping:
        current = max(reversed(mapping), key=lambda key: utc_time(messages[key].get("create_time")) or "", default="")
    branch = []
    while current in messages:
        branch.append(messages.pop(current))  # so that a cycle ends
        current = as_text(as_record(mapping[current]).get("parent"))
    return [message for message in reversed(branch) if message]


def _part(message: Record) -> Part:
    author, content = as_record(message.get("author")), as_record(message.get("content"))
    metadata, kind = as_record(message.get("metadata")), as_text(content.get("content_type"))
    role, recipient = author.get("role"), as_text(message.get("recipient")) or "all"
    text = "\n\n".join(texts_of(content.get("parts") or content.get("text") or content.get("result")))
    time = utc_time(message.get("create_time"))
    if kind in ("thoughts", "reasoning_recap") or "finished_duration_sec" in metadata:
        return "reasoning"
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    if is_hidden or kind.endswith("_editable_context") or role not in ("user", "assistant", "tool"):
        return "injected"
    if role == "tool":
        return tool_result(as_text(author.get("name")), text, time, failed=kind == "system_error")
    if role == "assistant" and recipient != "all":
        return tool_call(recipient, text, time)
    if message.get("channel") == "analysis":
        return "reasoning"
    return Said(role, _OLD_CITATION.sub("", _MARKER.sub(_as_shown, text)), time)


def _as_shown(marker: re.Match[str]) -> str:
    """The words that the page shows for a marker. A citation or a widget has none."""
    space = marker[1]
    match marker[2].split("\ue202"):
        case ["entity" | "product_entity" | "link_title", field, *_]:
            listed = _ENTITY_NAME.match(field)
            return space + (listed[1] if listed else field)
        case ["url", label, address]:
            return f"{space}{label} ({address})"
    return ""
