"""Read a model's text as models really write it: after its reasoning, and with words around the JSON."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import jiter

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
# Some chat templates open the reasoning themselves, so that the answer holds only its end.
_LONE_END = re.compile(r"^</think>|</think>[ \t\r]*$", re.MULTILINE)
_OPENED_BY_TEMPLATE = re.compile(r"\br1\b|qwq|think", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_FENCE_BEFORE = re.compile(r"(?:```|~~~)\w*\s*$")
_MOST_STARTS = 1000  # each failed start costs a pass over the text


def starts_in_reasoning(model: str) -> bool:
    """Whether the name is that of a model whose chat template opens the reasoning itself."""
    return bool(_OPENED_BY_TEMPLATE.search(model))


class ReasoningFilter:
    """Drops the reasoning at the start of an answer that comes in pieces.

    Attributes:
        is_open: The answer may start inside its reasoning, so all is held back until `</think>` or the end.
    """

    def __init__(self, *, is_open: bool = False) -> None:
        self.is_open = is_open
        self._held = ""
        self._has_reasoned = False
        self._is_answering = False

    def passed(self, piece: str) -> str:
        """What can be shown now."""
        if self._is_answering:
            return piece
        self._held += piece
        while opening := self._opening():
            _, closed, after = self._held.partition(_TAGS[opening])
            if not closed:
                return ""
            self._held, self._has_reasoned = after, True
        if self.is_open and not self._has_reasoned:
            _, closed, after = self._held.partition("</think>")
            if not closed:
                return ""
            self._held, self._has_reasoned = after, True
        if any(tag.startswith(self._held.lstrip()) for tag in _TAGS):
            return ""
        self._is_answering = True
        return self.rest()

    def rest(self) -> str:
        """What was held back, once nothing more will come. Reasoning that never ended is no answer."""
        held = "" if self._opening() else self._held
        self._held = ""
        return held.lstrip() if self._has_reasoned else held

    def _opening(self) -> str | None:
        return next((tag for tag in _TAGS if self._held.lstrip().startswith(tag)), None)


def without_reasoning(text: str) -> str:
    """An answer, less the reasoning before it."""
    reasoning = ReasoningFilter()
    text = reasoning.passed(text) + reasoning.rest()
    end = _LONE_END.search(text)
    if end and "<think>" not in text[: end.start()]:
        return text[end.end() :].lstrip()
    return text


def json_answer(text: str, keys: Collection[str] = ()) -> Any:
    """The JSON in an answer: all of it, or else the one object among its words or in its code fence.

    Args:
        keys: The object has at least one of these. That tells it from other JSON that the words quote.

    Raises:
        ValueError: There is none, or there are several that differ.
    """
    text = without_reasoning(text.removeprefix("\ufeff"))
    try:
        return _strict(text)
    except ValueError:
        pass
    found = list(_objects(text, keys))
    fenced = [value for start, value in found if _FENCE_BEFORE.search(text[max(start - 40, 0) : start])]
    first, *others = fenced or [value for _, value in found]
    if any(other != first for other in others):
        raise ValueError("it holds several JSON objects that differ")
    return first


def _objects(text: str, keys: Collection[str]) -> Iterator[tuple[int, Any]]:
    """Each outermost object that has one of `keys`, with its start. With none, it raises the likeliest cause."""
    cause, longest, position, has_found = "it holds no JSON object of the shape that was asked for", 0, 0, False
    for _ in range(_MOST_STARTS):
        if not (match := _OBJECT_START.search(text, position)):
            break
        try:
            value, position = json.JSONDecoder().raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, match.end())
            if position - match.start() > longest:
                cause, longest = f"{error.msg.removesuffix(' at')} at line {error.lineno}", position - match.start()
            continue
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if not keys or any(key in value for key in keys):
            has_found = True
            yield match.start(), _strict(text[match.start() : position])
    if not has_found:
        raise ValueError(cause)


def _strict(text: str) -> Any:
    return jiter.from_json(text.encode(errors="replace"), allow_inf_nan=False, catch_duplicate_keys=True)
