"""A Slack export: a folder for each channel, with a list of messages for each day, beside `users.json`."""

import re
from collections.abc import Iterable, Mapping

from octx.logs.messages import Conversation, Part, Record, Said, as_record, as_text, assemble, utc_time

# Every other subtype is Slack's own notice, such as "has joined the channel", or the history of an edit.
_SPOKEN = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message", "bot_message")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def recognises(record: Record) -> bool:
    """Whether this is a message of an export."""
    return record.get("type") == "message" and isinstance(record.get("ts"), str)


def names_of(users: Iterable[Record]) -> dict[str, str]:
    """The name of each member in `users.json`, by ID."""
    return {as_text(user.get("id")): _name(as_record(user.get("profile"))) or _name(user) for user in users}


def read(channel: str, messages: list[Record], members: Mapping[str, str]) -> Conversation:
    """A channel in the order of time, with each thread's replies after its first message."""
    profiles = {as_text(each.get("user")): _name(as_record(each.get("user_profile"))) for each in messages}
    names = {user: name for user, name in (*profiles.items(), *members.items()) if name}
    ordered = sorted(messages, key=lambda each: (as_text(each.get("thread_ts") or each.get("ts")), str(each.get("ts"))))
    records = ((number, [_part(message, names)]) for number, message in enumerate(ordered, 1))
    return assemble(channel, channel and f"#{channel}", "messages", len(ordered), records)


def _name(profile: Record) -> str:
    return as_text(profile.get("real_name") or profile.get("display_name") or profile.get("name"))


def _part(message: Record, names: Mapping[str, str]) -> Part:
    if message.get("subtype") not in _SPOKEN:
        return "injected"
    user, text = as_text(message.get("user")), as_text(message.get("text"))
    speaker = names.get(user, user)
    if message.get("bot_id") or message.get("subtype") == "bot_message":
        name = as_text(message.get("username")) or _name(as_record(message.get("bot_profile"))) or speaker
        speaker = f"{name} (bot)".strip()
        text = _said_by_app(message)
    return Said(speaker or None, _as_shown(text, names), utc_time(message.get("ts")))


def _said_by_app(message: Record) -> str:
    """An app speaks in blocks, for which `text` only stands in, and in attachments. A person's are link previews."""
    lines = _block_texts(message) or [as_text(message.get("text"))]
    for attachment in _listed(message, "attachments"):
        own = [as_text(attachment.get(key)) for key in ("pretext", "title", "text")]
        for field in _listed(attachment, "fields"):
            own.append(f"{as_text(field.get('title'))}: {as_text(field.get('value'))}")
        own += _block_texts(attachment)
        lines += own if any(own) else [as_text(attachment.get("fallback"))]
    return "\n".join(filter(None, lines))


def _block_texts(holder: Record) -> list[str]:
    texts = []
    for block in _listed(holder, "blocks"):
        if block.get("type") == "rich_text":
            texts.append(as_text(holder.get("text")))  # Slack made this block from the text
        else:
            parts = [as_record(block.get("text")), *_listed(block, "fields"), *_listed(block, "elements")]
            texts += [as_text(part.get("text")) for part in parts]
    return list(dict.fromkeys(filter(None, texts)))


def _listed(holder: Record, key: str) -> list[Record]:
    values = holder.get(key)
    return [as_record(each) for each in values] if isinstance(values, list) else []


def _as_shown(text: str, names: Mapping[str, str]) -> str:
    def shown(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] in "@#":
            return target[0] + (label or names.get(target[1:], target[1:]))
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if label and label not in target:
            return f"{label} ({target})"
        return label or target

    return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
