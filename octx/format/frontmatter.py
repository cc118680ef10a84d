"""Read a document's YAML frontmatter as YAML 1.2, by its core schema.

We build values from libyaml's events, because PyYAML's own loaders read YAML 1.1 (`NO` as false),
hide anchors and duplicate keys, and recurse without a bound.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent, YAMLError
from yaml._yaml import CParser
from yaml.events import AliasEvent, DocumentStartEvent

from octx.errors import OctxFormatError
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.yaml_stand_ins import needs_stand_ins, restored, with_stand_ins

_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?---(?:\r\n|\n|\r)")
_CLOSE = re.compile(rb"---(?<=[\r\n]---)(?:\r\n|\n|\r|\Z)")
_WORDS: dict[str, Any] = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = r"([-+]?[0-9]+)|(0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_NOT_TEXT = {"null", "bool", "int", "float"}
_STANDARD_TAGS = _NOT_TEXT | {"str", "seq", "map", "binary", "timestamp", "set", "omap", "pairs"}
_NO_KEY = object()


def locate(raw: bytes) -> tuple[int, int, int] | None:
    """Where the YAML starts and ends, and where the body starts. None if there is no closed `---` block."""
    if (opening := _BLOCK.match(raw)) and (closing := _CLOSE.search(raw, opening.end())):
        return opening.end(), closing.start(), closing.end()
    return None


def line_at(text: str, index: int) -> int:
    """The line of `text[index]`, counted from 1, whichever line ends the text has."""
    return 1 + text.count("\n", 0, index) + text.count("\r", 0, index) - text.count("\r\n", 0, index)


def load(text: str, path: str, limits: ArchiveLimits, first_line: int = 2, events: list[Any] | None = None) -> Any:
    """Parse YAML into values that JSON can hold.

    Args:
        first_line: The line of the file on which `text` starts.
        events: Receives each node's event, for a caller that needs positions.

    Raises:
        OctxFormatError: Bad YAML, an anchor, an alias, a custom tag or a duplicate key.
        OctxResourceLimitError: It is too long or nested too deeply.
    """
    if len(text) * 4 > limits.max_frontmatter_size and len(text.encode()) > limits.max_frontmatter_size:
        raise limits.exceeded("frontmatter_size", path)
    try:
        return _parse(text, limits, events)
    except RecursionError:
        raise limits.exceeded("yaml_depth", path) from None
    except _Barred as error:
        problem, index = error.args
    except YAMLError as error:
        # libyaml reads ahead through brackets, and may meet its own depth limit before we meet ours.
        if "nesting depth" in str(error):
            raise limits.exceeded("yaml_depth", path) from None
        problem, index = _describe(error, text)
    line = first_line - 1 + line_at(text, min(index, len(text.rstrip("\r\n"))))
    raise OctxFormatError(problem, code=Code.DOCUMENT_FRONTMATTER.value, path=path, line=line)


def load_as_yaml_1_1(text: str, limits: ArchiveLimits, events: list[Any] | None = None) -> Any:
    """The mapping that the syntax of YAML 1.1 finds in `text`, or None. Packages may rely on that reading."""
    try:
        value = _build(_events(text), limits.max_yaml_depth, events)
    except (YAMLError, _Barred, RecursionError):
        return None
    return value if isinstance(value, dict) else None


class _Barred(Exception):
    """Well-formed YAML that the format does not allow, and its index in the text."""


def _events(text: str) -> Iterator[Any]:
    return iter(CParser(text).get_event, None)


def _parse(text: str, limits: ArchiveLimits, events: list[Any] | None) -> Any:
    if not needs_stand_ins(text):
        return _build(_events(text), limits.max_yaml_depth, events)
    swapped, stand_ins = with_stand_ins(text)
    try:
        return _build(restored(_events(swapped), stand_ins), limits.max_yaml_depth, events)
    except (YAMLError, _Barred):
        if events:
            events.clear()
        if (older := load_as_yaml_1_1(text, limits, events)) is None:
            raise
        return older


def _build(parsed: Iterable[Any], max_depth: int, events: list[Any] | None) -> Any:
    roots: list[Any] = []
    parent: Any = roots
    outer: list[Any] = []
    key: Any = _NO_KEY
    for event in parsed:
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            # Most scalars are plain words: test the first character before any pattern.
            if event.tag or (not event.style and (value in _WORDS or value[0] in "0123456789+-.")):
                value = _scalar(event)
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            value = {} if kind is MappingStartEvent else []
            if event.tag:
                _tag(event)
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            parent = outer.pop()
            if events is not None:
                events.append(event)
            continue
        elif kind is DocumentStartEvent and roots:
            raise _Barred("the frontmatter holds a second YAML document", event.start_mark.index)
        elif kind is not AliasEvent:
            continue
        if event.anchor:
            raise _Barred("the format bars YAML anchors and aliases: write the value out", event.start_mark.index)
        if events is not None:
            events.append(event)
        if key is not _NO_KEY:
            parent[key], key = value, _NO_KEY
        elif type(parent) is list:
            parent.append(value)
        elif kind is not ScalarEvent:
            raise _Barred("a key must be text; if this is a {{template}}, put it in quotes", event.start_mark.index)
        elif (key := value if type(value) is str else json.dumps(value)) in parent:
            raise _Barred(f"the key {key[:60]!r} appears twice: keep one", event.start_mark.index)
        if kind is not ScalarEvent:
            outer.append(parent)
            parent = value
            if len(outer) > max_depth:
                raise RecursionError
    return roots[0] if roots else None


def _tag(event: Any) -> str:
    name: str = "str" if event.tag == "!" else event.tag.removeprefix("tag:yaml.org,2002:")
    if name not in _STANDARD_TAGS or name == event.tag:
        raise _Barred(f"the format bars custom tags such as {event.tag[:60]}: quote the value", event.start_mark.index)
    return name


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag and _tag(event) not in _NOT_TEXT:
        return text
    if text in _WORDS:
        return _WORDS[text]
    # What JSON cannot hold (.inf, .nan, 1e999, thousands of digits) stays text.
    if len(text) > 300 or not (number := _match_number(text)):
        return text
    if number.lastindex:
        return int(text, 10 if number[1] else 0)
    return float(text) if math.isfinite(float(text)) else text


_match_number = re.compile(_NUMBER).fullmatch


def _describe(error: Any, text: str) -> tuple[str, int]:
    if not hasattr(error, "problem_mark"):
        # The reader's errors give a byte offset, in the text that libyaml saw.
        parsed = with_stand_ins(text)[0]
        return f"bad YAML: {error.reason}", len(parsed.encode()[: error.position].decode(errors="ignore"))
    # An unclosed quote or a missing colon is noticed lines later; the context marks where it began.
    began = error.context_mark and error.context.startswith(("while scanning a", "while parsing a flow"))
    index = (error.context_mark if began and "tab" not in error.problem else error.problem_mark).index
    if text[index : index + 1] == "\t" or "tab" in error.problem:
        hint = "indent with spaces, not tabs"
    elif "escape" in error.problem:
        hint = "write the character itself, or use single quotes, in which a backslash is plain"
    elif "expected ':'" in error.problem:
        hint = "write `key: value`, with a plain space after the colon"
    else:
        hint = "put quotes around a value that holds ': ' or starts with a symbol"
    return f"bad YAML: {error.problem}; {hint}", index
