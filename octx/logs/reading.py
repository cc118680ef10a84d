"""Recognise a log's format from its content, and hand it to that format's reader."""

import codecs
import json
from collections import defaultdict

from octx.errors import OctxUsageError
from octx.logs import archives, chatgpt, claude_code, codex, generic, slack
from octx.logs.messages import Conversation, Log, LogFormat, Part, Record, as_record, as_text, assemble


class NotALog(OctxUsageError):
    """JSON that is something else."""


def looks_like_log(data: bytes) -> bool:
    """Whether `read_log` is worth trying on a file of unknown kind: it starts as JSON or as a ZIP file does."""
    start = data[:1000].removeprefix(codecs.BOM_UTF8)
    return archives.is_archive(data) or b"".join(start.split()).startswith((b'{"', b'[{"'))


def read_log(data: bytes) -> Log:
    """Read JSON Lines, one JSON document, or the ZIP file of an export. A damaged record costs only itself.

    Raises:
        NotALog: It is JSON, but of no known format, and has no message.
        OctxUsageError: It is none of those, or is a log in which nothing was said.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise OctxUsageError("not UTF-8 text; save it as UTF-8")
    format, conversations = _archive(data) if archives.is_archive(data) else _file(data.removeprefix(codecs.BOM_UTF8))
    if spoken := [each for each in conversations if each.messages]:
        return Log(format, spoken)
    if format != "generic":
        raise OctxUsageError(f"it has the format {format}, but no message of a person, an assistant or a tool")
    raise NotALog('no message was found. A message is a JSON object with "content" or "text"')


def _file(data: bytes) -> tuple[LogFormat, list[Conversation]]:
    lines = data.splitlines()
    first = next((line.strip() for line in lines if line.strip()), b"")
    # A document that is spread over lines starts with a bracket alone; JSON Lines never do.
    if first.startswith(b"[") or first == b"{":
        return _document(_whole(data))
    values = {number: _parsed(line) for number, line in enumerate(lines, 1) if line.strip()}
    records = [value for value in values.values() if isinstance(value, dict)]
    if any(map(chatgpt.recognises, records)) or not records:
        return _document(records if len(records) == len(values) else _whole(data))
    format, reader = _line_reader(records)
    damaged: list[Part] = ["damaged"]
    found = ((number, reader.parts(each) if isinstance(each, dict) else damaged) for number, each in values.items())
    return format, [assemble(reader.id, reader.title, "lines", len(lines), found)]


def _line_reader(records: list[Record]) -> tuple[LogFormat, claude_code.Reader | codex.Reader | generic.Reader]:
    if any(map(codex.recognises, records)):
        return "codex", codex.Reader(records)
    if any(map(claude_code.recognises, records)):
        return "claude-code", claude_code.Reader(records)
    return "generic", generic.Reader()


def _document(value: object) -> tuple[LogFormat, list[Conversation]]:
    records = _records(value)
    if any(map(chatgpt.recognises, records)):
        return "chatgpt", [chatgpt.read(each) for each in records]
    if any(map(slack.recognises, records)):
        return "slack", [slack.read("", records, {})]
    if listed := [each for each in records if isinstance(each.get("messages"), list)]:
        return "generic", [_listed(each, _records(each["messages"])) for each in listed]
    return "generic", [_listed({}, records)]


def _listed(conversation: Record, messages: list[Record]) -> Conversation:
    _, reader = _line_reader(messages)
    identity = conversation.get("conversation_id") or conversation.get("id")
    title = conversation.get("name") or conversation.get("title")
    return assemble(identity, title, "messages", len(messages), enumerate(map(reader.parts, messages), 1))


def _archive(data: bytes) -> tuple[LogFormat, list[Conversation]]:
    files = archives.export_files(data)
    if names := [name for name in files if archives.CHATGPT_FILE.fullmatch(name)]:
        return _document([record for name in names for record in _records(_whole(files[name], name))])
    members: dict[str, str] = {}
    private: set[str] = set()
    channels: dict[str, list[Record]] = defaultdict(list)
    for name, content in files.items():
        records = _records(_whole(content, name))
        if day := archives.SLACK_DAY.fullmatch(name):
            channels[day["channel"] or ""] += records
        elif archives.SLACK_PRIVATE.fullmatch(name):
            private.update(as_text(record.get("name") or record.get("id")) for record in records)
        else:
            members |= slack.names_of(records)
    if not channels:
        raise OctxUsageError("not an export of ChatGPT or Slack: it has no conversations.json, and no channel's days")
    return "slack", [
        slack.read(channel, messages, members)._replace(is_private=channel in private)
        for channel, messages in channels.items()
    ]


def _records(value: object) -> list[Record]:
    return [as_record(each) for each in (value if isinstance(value, list) else [value])]


def _whole(data: bytes, name: str = "") -> object:
    try:
        return _loads(data)
    except (RecursionError, ValueError) as error:
        raise OctxUsageError(f"{name + ' is ' if name else ''}not valid JSON: {error}") from None


def _parsed(line: bytes) -> object:
    try:
        return _loads(line)
    except (RecursionError, ValueError):
        return None


def _loads(data: bytes) -> object:
    # Unlike a strict parser, this lets half an emoji through, so that only its own message is lost.
    return json.loads(data.decode("utf-8-sig", "surrogateescape"))
