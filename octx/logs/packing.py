"""A log or an export, in the form that `create_octx` takes."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from octx.errors import OctxUsageError
from octx.logs.archives import folder_as_archive
from octx.logs.credentials import mask_credentials
from octx.logs.messages import TOOL, Conversation, Record
from octx.logs.reading import read_log


def conversations_to_pack(path: str | os.PathLike[str], chosen: Sequence[str] = ()) -> list[Any]:
    """What was said in a log, an export or an export's folder. Credentials are masked, and tool calls left out.

    A file that is already `{conversation_id, name, messages}`, or a list of those, is returned as it is.

    Args:
        chosen: The conversations to take, as `Log.choose` names them. By default, all but the private ones.

    Raises:
        OctxUsageError: It cannot be read as any of those, or a chosen conversation is not in it.
    """
    source = Path(path)
    try:
        data = folder_as_archive(source) if source.is_dir() else source.read_bytes()
        own = _own_form(data)
        if own is not None and not chosen:
            return own
        log = read_log(data)
        public = [conversation for conversation in log.conversations if not conversation.is_private]
        picked = [log.choose(wanted) for wanted in chosen] or public
        if not picked:
            raise OctxUsageError("it has only private conversations; name the ones to pack with --choose")
    except OctxUsageError as error:
        raise OctxUsageError(error.message, path=os.fspath(path)) from None
    if own is not None:
        return [each for each in own if str(each.get("conversation_id")) in {one.id for one in picked}]
    # Slack names a day's file by its date alone.
    name = f"{source.resolve().parent.name}-{source.stem}" if log.format == "slack" else source.stem
    return [
        _packable(conversation, name if len(log.conversations) == 1 else f"{name}-{number}")
        for number, conversation in enumerate(log.conversations, 1)
        if conversation in picked
    ]


def _own_form(data: bytes) -> list[Record] | None:
    with suppress(RecursionError, ValueError):
        value = json.loads(data)
        values = value if isinstance(value, list) else [value]
        if all(isinstance(each, dict) and "conversation_id" in each and "mapping" not in each for each in values):
            return values
    return None


def _packable(conversation: Conversation, name: str) -> Record:
    messages = []
    for message in conversation.messages:
        if message.role != TOOL:
            fields = {"sender_id": message.role, "sender_name": message.role, "timestamp": message.timestamp}
            content, _ = mask_credentials(message.text)
            messages.append({key: value for key, value in fields.items() if value} | {"content": content})
    title, _ = mask_credentials(conversation.title)
    return {"conversation_id": conversation.id or name, "name": title or name, "messages": messages}
