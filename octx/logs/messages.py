"""The messages that are read from a log, and the pieces that every reader builds it from."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from octx.errors import OctxUsageError

LogFormat = Literal["claude-code", "codex", "chatgpt", "slack", "generic"]
Omission = Literal["damaged", "injected", "reasoning", "no_text"]
Record = dict[str, Any]

TOOL = "tool"
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Message(NamedTuple):
    """One thing that was said or done.

    Attributes:
        position: Its line in a log of lines, else its number in the conversation. From 1.
        ref: `L12` for a line, `M12` for a number, and `L12.2` for the second of several at one position.
    """

    position: int
    ref: str
    role: str | None
    timestamp: str | None
    text: str


class Conversation(NamedTuple):
    """The messages of one session, chat or channel, in order.

    Attributes:
        id, title: Empty if the log gives none.
        unit: What positions count.
        length: The last position.
        omissions: The position of each record or part that was left out, and why.
        is_private: Its export says that only its members could read it.
    """

    id: str
    title: str
    unit: Literal["lines", "messages"]
    length: int
    messages: list[Message]
    omissions: list[tuple[int, Omission]]
    is_private: bool = False


class Log(NamedTuple):
    """A log or an export. Conversations with no message are left out."""

    format: LogFormat
    conversations: list[Conversation]

    def choose(self, wanted: str) -> Conversation:
        """The conversation with this ID, else this number from 1, else this title or a part that only one title has.

        Raises:
            OctxUsageError: None fits, or several do.
        """
        folded = wanted.casefold()
        for found in (
            [each for each in self.conversations if each.id == wanted],
            [each for number, each in enumerate(self.conversations, 1) if str(number) == wanted],
            [each for each in self.conversations if each.title.casefold() == folded],
            [each for each in self.conversations if folded in each.title.casefold()],
        ):
            if len(found) == 1:
                return found[0]
            if found:
                raise OctxUsageError(f"{len(found)} conversations fit {wanted!r}; choose one by its number or ID")
        raise OctxUsageError(f"no conversation has the number, ID or title {wanted!r}")


class Said(NamedTuple):
    """A message that a reader found, before it has its place."""

    role: str | None
    text: str
    time: str | None = None


Part = Said | Omission


def assemble(
    identity: object,
    title: object,
    unit: Literal["lines", "messages"],
    length: int,
    records: Iterable[tuple[int, Iterable[Part]]],
) -> Conversation:
    """Number what a reader found at each position."""
    messages: list[Message] = []
    omissions: list[tuple[int, Omission]] = []
    letter = "L" if unit == "lines" else "M"
    for position, parts in records:
        said = []
        for part in parts:
            if not isinstance(part, Said):
                omissions.append((position, part))
            elif not part.text.strip():
                omissions.append((position, "no_text"))
            elif _is_damaged(part):
                omissions.append((position, "damaged"))
            else:
                said.append(part)
        for number, part in enumerate(said, 1):
            ref = f"{letter}{position}.{number}" if len(said) > 1 else f"{letter}{position}"
            messages.append(Message(position, ref, part.role, part.time, part.text))
    return Conversation(_label(identity), _label(title), unit, length, messages, omissions)


def _is_damaged(said: Said) -> bool:
    """Whether it holds half an emoji, or bytes that were not UTF-8. Both arrive as lone surrogates."""
    try:
        f"{said.role}{said.time}{said.text}".encode()
    except UnicodeEncodeError:
        return True
    return False


def _label(value: object) -> str:
    text = str(value) if isinstance(value, str | int) else ""
    return " ".join(text.encode(errors="replace").decode().split())


def as_record(value: object) -> Record:
    """`value` if it is a JSON object, else an empty one."""
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    """`value` if it is a string, else an empty one."""
    return value if isinstance(value, str) else ""


def texts_of(content: object) -> list[str]:
    """The text of each part of a content, which is a string or a list of strings and objects with `text`."""
    parts = content if isinstance(content, list) else [content]
    texts = (as_text(part.get("text") if isinstance(part, dict) else part) for part in parts)
    return [text for text in texts if text.strip()]


def utc_time(seconds: Any) -> str | None:
    """Seconds since 1970, in ISO 8601."""
    try:
        return datetime.fromtimestamp(float(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (OSError, OverflowError, TypeError, ValueError):
        return None


def decoded(value: object) -> object:
    """The JSON object that a string spells, else the value as it is."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except (RecursionError, ValueError):
            pass
    return value


def tool_call(name: str, arguments: object, time: str | None) -> Said:
    """A call, with its arguments as plain text, so that a command or an edit can be quoted as it was written."""
    arguments = decoded(arguments)
    if isinstance(arguments, dict):
        lines = [f"{key}: {_plain(value)}" for key, value in arguments.items()]
    else:
        lines = [_plain(arguments)]
    return Said(TOOL, "\n".join([f"Called {name or 'a tool'}", *lines]), time)


def tool_result(name: str, output: object, time: str | None, *, failed: bool = False) -> Part:
    """What a call gave."""
    text = _COLOURS.sub("", "\n".join(texts_of(output))).strip()
    if not text and not failed:
        return "no_text"
    return Said(TOOL, f"{name or 'The tool'} {'failed' if failed else 'returned'}\n{text}".rstrip(), time)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
