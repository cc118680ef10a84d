"""Look at a source before anything is stored: its conversations, and the windows that it would give."""

from collections.abc import Sequence
from pathlib import PurePath

from octx import OctxUsageError, logs
from octx.logs import mask_credentials
from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.excerpts import MAX_WINDOW_BYTES, Reading, read_conversation, read_text, refusal
from octx_sag.knowledge.sources.selecting import parse_log, source_version
from octx_sag.knowledge.sources.windows import LineRange, Origin, SourceFormat
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.origins import Source, read_source

_LOG_SUFFIXES = (".jsonl", ".ndjson", ".zip")
# An excerpt's line reference counts toward its window's size.
_BYTES_FOR_REF = 16


class ConversationSummary(Model):
    """One conversation of an export. Its `number`, its ID or its title chooses it."""

    number: int
    conversation_id: str
    title: str
    messages: int
    started_at: str | None


class ConversationRequired(Refused):
    """The source holds several conversations, and none was chosen."""

    code = "OCTX_SAG_CONVERSATION_REQUIRED"


def list_conversations(home: Home, source: Source) -> list[ConversationSummary]:
    """The conversations in a log or an export. A text has none."""
    log = _log_in(*read_source(home, source), None)
    return [
        ConversationSummary(
            number=number,
            conversation_id=each.id,
            title=each.title,
            messages=len(each.messages),
            started_at=each.messages[0].timestamp,
        )
        for number, each in enumerate(log.conversations if log else (), 1)
    ]


def read_choice(
    home: Home,
    source: Source,
    *,
    asset: str | None,
    conversation: str | None,
    lines: Sequence[LineRange],
    format: SourceFormat | None,
    size: int | None = None,
) -> tuple[Reading, str]:
    """The chosen excerpts of a source, and its version. With `size`, they are meant for windows of that many bytes."""
    if size is not None and not 1024 <= size <= MAX_WINDOW_BYTES:
        raise Refused(f"A window's size is from 1 to {MAX_WINDOW_BYTES // 1024} KiB.")
    if asset and format == "chat":
        raise Refused("A document of a Package is Markdown, and cannot be read as a chat log.")
    origin, data = read_source(home, source, asset)
    log = _log_in(origin, data, "text" if asset else format)
    if not log:
        if conversation:
            raise refusal(origin, "It is read as a text, which has no conversations to choose from.")
        longest_text = None if size is None else size - _BYTES_FOR_REF
        return read_text(origin, data, lines, longest_text), source_version(data)
    chosen = _chosen(origin, log, conversation)
    title = mask_credentials(chosen.title)[0] or None
    if len(log.conversations) > 1 and not title:
        title = chosen.id or conversation
    origin = origin.model_copy(update={"format": "chat", "log_format": log.format, "conversation": title})
    return read_conversation(origin, chosen, lines), source_version(data)


def _log_in(origin: Origin, data: bytes, format: SourceFormat | None) -> logs.Log | None:
    suffix = PurePath(origin.name).suffix.lower()
    if format == "text":
        return None
    if format == "chat" or suffix in _LOG_SUFFIXES:
        return parse_log(origin, data)
    if not logs.looks_like_log(data) and suffix != ".json":
        return None
    try:
        log = parse_log(origin, data)
    except Refused as error:
        # A damaged export must not pass for a text, and become excerpts of raw JSON.
        if not isinstance(error.__cause__, logs.NotALog) and (suffix == ".json" or data.startswith(b"PK")):
            raise
        return None
    # A program's own log has objects with a `message` too, but nobody speaks in it.
    has_speakers = any(message.role for each in log.conversations for message in each.messages)
    return log if has_speakers else None


def _chosen(origin: Origin, log: logs.Log, wanted: str | None) -> logs.Conversation:
    if wanted is None and len(log.conversations) > 1:
        message = f"{origin.path}: It holds {len(log.conversations)} conversations. Choose one."
        raise ConversationRequired(message, path=origin.path)
    try:
        return log.conversations[0] if wanted is None else log.choose(wanted)
    except OctxUsageError as error:
        raise refusal(origin, f"{error.message}.") from None
