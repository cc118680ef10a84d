"""Read the logs and exports that assistants and chat tools write.

    log = octx.logs.read_log(Path("conversations.json").read_bytes())
    for conversation in log.conversations:
        for message in conversation.messages:
            print(message.role, message.text)

The format is recognised from the content: Claude Code, Codex, a ChatGPT export, a Slack export, or generic messages.
Only what a person typed has the role `user`, and tool calls and their results have the role `tool`.
"""

from octx.logs.archives import folder_as_archive
from octx.logs.credentials import MASK, Credential, find_credentials, mask_credentials
from octx.logs.messages import TOOL, Conversation, Log, Message
from octx.logs.packing import conversations_to_pack
from octx.logs.reading import NotALog, looks_like_log, read_log

__all__ = [
    "MASK",
    "TOOL",
    "Conversation",
    "Credential",
    "Log",
    "Message",
    "NotALog",
    "conversations_to_pack",
    "find_credentials",
    "folder_as_archive",
    "looks_like_log",
    "mask_credentials",
    "read_log",
]
