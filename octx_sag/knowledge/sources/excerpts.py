"""Cut the chosen lines of a source into excerpts: the paragraphs of a text, or the messages of a chat log."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import jiter

from octx_sag.errors import Refused
from octx_sag.knowledge.sources.windows import Excerpt, LineRange, Origin, Selection, SourceState

MAX_WINDOW_BYTES = 256 * 1024

# Chat tools agree on little. The first key that a message has counts.
_WRAPPER_KEYS = ("message", "payload")
_TEXT_KEYS = ("content", "text", "message")
_ROLE_KEYS = ("role", "sender_name", "author", "speaker", "user", "sender_id")
_TIME_KEYS = ("timestamp", "created_at", "ts")

_NumberedLines = Iterable[tuple[int, str]]


def parse_lines(text: str) -> list[LineRange]:
    """Read a choice of lines such as `3-10,14`.

    Raises:
        Refused: It is not one.
    """
    matches = [re.fullmatch(r"\s*L?(\d{1,9})\s*(?:-\s*L?(\d{1,9})\s*)?", part) for part in text.split(",")]
    if not all(matches):
        raise Refused(f"Lines are chosen as 3-10 or 3-10,14, not as {text!r}.")
    return [(int(match[1]), int(match[2] or match[1])) for match in matches if match]


def select(origin: Origin, data: bytes, lines: Sequence[LineRange] = (), limitations: Sequence[str] = ()) -> Selection:
    """The excerpts in `lines` of a source, or in all of it.

    Raises:
        Refused: The lines do not exist, cannot be read, hold no text, or hold more than one window can.
    """
    rows = data.removeprefix(codecs.BOM_UTF8).splitlines()
    ranges = _merged(origin, lines, len(rows)) if lines else [(1, len(rows))]
    notes = list(limitations)
    if ranges != [(1, len(rows))]:
        notes.append(f"Only lines {', '.join(f'{first}-{last}' for first, last in ranges)} of {len(rows)} were chosen.")
    excerpts, size, skipped = [], 0, 0
    for first, last in ranges:
        chosen = ((number, _decode(origin, number, rows[number - 1])) for number in range(first, last + 1))
        for excerpt in _messages(origin, chosen) if origin.format == "chat" else _paragraphs(chosen):
            if excerpt is None:
                skipped += 1
                continue
            size += len(f"{excerpt.ref}{excerpt.role or ''}{excerpt.timestamp or ''}{excerpt.text}".encode())
            if size > MAX_WINDOW_BYTES:
                limit = f"A window holds at most {MAX_WINDOW_BYTES // 1024} KiB of text"
                raise _refusal(origin, f"{limit}, which is passed at {excerpt.ref}. Choose fewer lines.")
            excerpts.append(excerpt)
    if not excerpts:
        hint = ' A message is an object with "content" or "text".' if origin.format == "chat" else ""
        raise _refusal(origin, f"The chosen lines hold no text.{hint}")
    if skipped:
        notes.append(f"Records or parts without text, such as tool calls, were left out: {skipped}.")
    return Selection(origin=origin, source_version=_version(data), lines=ranges, limitations=notes, excerpts=excerpts)


def compare(frozen: Selection, data: bytes) -> SourceState:
    """Hold a selection against its source as that is now. A chat log may grow; any other change is a mismatch."""
    origin = frozen.origin
    if _version(memoryview(data)[: origin.size] if origin.format == "chat" else data) == frozen.source_version:
        detail = f"{origin.name} has grown since the window was made." if len(data) > origin.size else ""
        return SourceState(status="available", detail=detail)
    rows = data.removeprefix(codecs.BOM_UTF8).splitlines()
    numbers = (number for first, last in frozen.lines for number in range(first, min(last, len(rows)) + 1))
    try:
        chosen = [(number, _decode(origin, number, rows[number - 1])) for number in numbers]
        if origin.format == "chat":
            list(_messages(origin, chosen))
    except Refused as error:
        return SourceState(status="invalid_source", detail=error.message)
    return SourceState(status="version_mismatch", detail=f"{origin.name} has changed since the window was made.")


def _version(data: bytes | memoryview) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _refusal(origin: Origin, cause: str) -> Refused:
    return Refused(f"{origin.path}: {cause}", path=origin.path)


def _merged(origin: Origin, lines: Sequence[LineRange], count: int) -> list[LineRange]:
    ranges: list[LineRange] = []
    for first, last in sorted(lines):
        if not 1 <= first <= last <= count:
            raise _refusal(origin, f"It has {count} lines, so lines {first}-{last} cannot be chosen.")
        if ranges and first <= ranges[-1][1] + 1:
            ranges[-1] = (ranges[-1][0], max(last, ranges[-1][1]))
        else:
            ranges.append((first, last))
    return ranges


def _decode(origin: Origin, number: int, row: bytes) -> str:
    try:
        return row.decode()
    except UnicodeDecodeError:
        raise _refusal(origin, f"Line {number} is not UTF-8 text. Save the file as UTF-8.") from None


def _paragraphs(lines: _NumberedLines) -> Iterator[Excerpt | None]:
    for has_text, run in groupby(lines, key=lambda line: bool(line[1].strip())):
        if has_text:
            numbers, texts = zip(*run, strict=True)
            yield Excerpt(ref=f"L{numbers[0]}", text="\n".join(texts))


def _messages(origin: Origin, lines: _NumberedLines) -> Iterator[Excerpt | None]:
    """Each message, and None for each record or part that has no text."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = jiter.from_json(line.encode())
        except ValueError as error:
            cause = str(error).replace(" at line 1 ", " at ")
            raise _refusal(origin, f"Line {number} is not JSON ({cause}). A chat log has one object a line.") from None
        if not isinstance(record, dict):
            raise _refusal(origin, f"Line {number} is not a JSON object. A chat log has one object a line.")
        if isinstance(record.get("messages"), list):
            for position, message in enumerate(record["messages"], 1):
                yield from _message(f"L{number}.{position}", message if isinstance(message, dict) else {})
        else:
            yield from _message(f"L{number}", record | (_first(record, _WRAPPER_KEYS, dict) or {}))


def _message(ref: str, message: dict[str, Any]) -> Iterator[Excerpt | None]:
    content = _first(message, _TEXT_KEYS, (str, list))
    texts = []
    for part in content if isinstance(content, list) else [content]:
        text = part.get("text") if isinstance(part, dict) else part
        if isinstance(text, str) and text.strip():
            texts.append(text)
        else:
            yield None
    if texts:
        time = _first(message, _TIME_KEYS, (str, int, float))
        role = _first(message, _ROLE_KEYS, str)
        yield Excerpt(ref=ref, role=role, timestamp=time and str(time), text="\n\n".join(texts))


def _first(record: dict[str, Any], keys: tuple[str, ...], kinds: type | tuple[type, ...]) -> Any:
    return next((record[key] for key in keys if isinstance(record.get(key), kinds) and record[key]), None)
