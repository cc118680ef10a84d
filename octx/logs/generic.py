"""Messages of any other tool. Tools agree on little, so the first key that a message has counts."""

import re
from collections.abc import Iterator
from typing import Any

from octx.logs.claude_code import other_blocks
from octx.logs.messages import TOOL, Part, Record, Said, as_record, as_text, texts_of, tool_call

_WRAPPER_KEYS = ("message", "payload")
_TEXT_KEYS = ("content", "text", "message")
_ROLE_KEYS = ("role", "sender_name", "author", "speaker", "user", "sender_id")
_TIME_KEYS = ("timestamp", "created_at", "ts")
_REASONING = ("reasoning", "reasoning_text", "thinking")
_LEADING_REASONING = re.compile(r"\s*<(think|thinking)>.*?(</\1>\s*|\Z)", re.DOTALL)


class Reader:
    """Reads records that are each a message, or have a list of `messages`."""

    id = title = ""

    def __init__(self) -> None:
        self._tools: dict[str, str] = {}

    def parts(self, record: Record) -> Iterator[Part]:
        """What one record says."""
        if isinstance(record.get("messages"), list):
            for message in record["messages"]:
                yield from self._message(as_record(message))
        else:
            yield from self._message(record | (_first(record, _WRAPPER_KEYS, dict) or {}))

    def _message(self, message: Record) -> Iterator[Part]:
        content, calls = _first(message, _TEXT_KEYS, (str, list)), _first(message, ("tool_calls",), list) or []
        role, when = _first(message, _ROLE_KEYS, str), _first(message, _TIME_KEYS, (str, int, float))
        time = str(when) if when else None
        if message.get("type") in _REASONING:
            yield "reasoning"
            return
        if isinstance(content, list):
            spoken = [block for block in content if as_record(block).get("type") not in _REASONING]
            if spoken != content:
                yield "reasoning"
            content = spoken
        if texts := texts_of(content):
            text = "\n\n".join(texts)
            if role == "assistant" and (reasoning := _LEADING_REASONING.match(text)):
                yield "reasoning"
                text = text[reasoning.end() :]
            yield Said(TOOL if role == "function" else role, text, time)
        elif not calls and not isinstance(content, list):
            yield "no_text"
        yield from other_blocks(content, self._tools, time)
        for call in calls:
            function = as_record(as_record(call).get("function"))
            yield tool_call(as_text(function.get("name")), function.get("arguments"), time)


def _first(record: Record, keys: tuple[str, ...], kinds: type | tuple[type, ...]) -> Any:
    return next((record[key] for key in keys if isinstance(record.get(key), kinds) and record[key]), None)
