"""Find a page's frontmatter as site generators do, which is more forgiving than the format."""

import re
from itertools import takewhile
from typing import Any, NamedTuple

from octx.errors import OctxError, OctxFormatError
from octx.format import frontmatter
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits

BOM = b"\xef\xbb\xbf"
_EOL = rb"(?:\r*\n|\r)"
_PAD = rb"(?:[ \t]|\xc2\xa0)*"
_START = rb"(?:%s)*(?:[ \t\r\n]*[\r\n])?" % BOM
# After the marker, a comment becomes the header's first line.
_OPENING = re.compile(rb"%s([ \t]*)(---|\+\+\+)(?:(?:ya?ml)?%s%s(?:%s)*|[ \t]+(?=#))" % (_START, _PAD, _EOL, BOM))
_FIRST_ENTRY = r"(?m)(?:^|\r)[ \t]*([^#\s][^\r\n]*)"


class Header(NamedTuple):
    """A page's frontmatter as YAML; empty if the page has none.

    Attributes:
        events: The parser's events, which give positions in `text`.
        first_line: The line of the page on which `text` starts.
        body: The offset of the first byte after the frontmatter.
        eol: The page's line ending.
        converted: What had to change, for the build summary.
    """

    text: str
    data: dict[str, Any]
    events: list[Any]
    first_line: int
    body: int
    eol: str
    converted: tuple[str, ...] = ()


def no_header(raw: bytes) -> Header:
    """The reading of a page as all body."""
    line_end = re.search(rb"[\r\n]\r*\n?", raw[:65536])
    ending = line_end[0] if line_end else b"\n"
    if ending.startswith(b"\n"):
        eol = "\n"
    elif ending.endswith(b"\n"):
        eol = "\r\n"
    else:
        eol = "\r"
    return Header("", {}, [], 2, len(BOM) if raw.startswith(BOM) else 0, eol)


def read_header(raw: bytes, name: str, limits: ArchiveLimits, *, convert: bool) -> Header:
    """Read the frontmatter of a UTF-8 page. Prose between two rules is not frontmatter.

    Args:
        convert: Convert a TOML or JSON header. Otherwise it counts as body.

    Raises:
        OctxError: The page has frontmatter, and it cannot be packed.
    """
    plain = no_header(raw)
    if convert and re.match(rb'%s\{\s*"' % _START, raw):
        return _json_header(raw, name, limits, plain)
    if not (opening := _OPENING.match(raw)) or (opening[2] == b"+++" and not convert):
        return plain
    is_toml, start = opening[2] == b"+++", opening.end()
    marker = rb"[ \t]*\+\+\+" if is_toml else rb"(?:%s)?(?:---|\.\.\.)" % opening[1]
    closing = re.compile(rb"(?<=[\r\n])%s%s(?:%s|\Z)" % (marker, _PAD, _EOL)).search(raw, start)
    text = raw[start : closing.start() if closing else None].decode()
    first_line = len((opening[0] + b".").splitlines())
    if not closing:
        if _is_meant_as_header(text, is_toml):
            message = f"the frontmatter is never closed: end it with a {opening[2].decode()} line"
            raise OctxFormatError(message, code=Code.DOCUMENT_FRONTMATTER.value, path=name, line=first_line - 1)
        return plain
    events: list[Any] = []
    try:
        yaml_text = _from_toml(text, name, first_line, plain.eol) if is_toml else text
        data = frontmatter.load(yaml_text, name, limits, first_line, events)
    except OctxError:
        if _is_meant_as_header(text, is_toml):
            raise
        return plain
    if not is_toml and not _is_header(text, data, events):
        if _is_meant_as_header(text, is_toml):
            message = "the frontmatter is not a mapping: write `key: value`, with a plain space after the colon"
            raise OctxFormatError(message, code=Code.DOCUMENT_FRONTMATTER.value, path=name, line=first_line)
        return plain
    rule = f"---{plain.eol}".encode()
    is_plain = raw[plain.body : start] == rule and closing[0] in (b"---", b"---\n", b"---\r\n", b"---\r")
    change = "TOML frontmatter to YAML" if is_toml else "frontmatter delimiters to plain ---"
    converted = () if is_plain else (change,)
    return Header(yaml_text, data or {}, events, first_line, closing.end(), plain.eol, converted)


def _from_toml(text: str, name: str, first_line: int, eol: str) -> str:
    from octx.authoring.other_headers import toml_to_yaml

    return toml_to_yaml(text, name, first_line, eol)


def _json_header(raw: bytes, name: str, limits: ArchiveLimits, plain: Header) -> Header:
    from octx.authoring.other_headers import json_to_yaml

    text, body = json_to_yaml(raw, name, plain.eol)
    events: list[Any] = []
    data = frontmatter.load(text, name, limits, 2, events)
    return Header(text, data, events, 2, body, plain.eol, ("JSON frontmatter to YAML",))


def _opens_with_blank_line(text: str) -> bool:
    return text.lstrip(" \t").startswith(("\r", "\n"))


def _is_header(text: str, data: Any, events: list[Any]) -> bool:
    """Whether well-formed YAML is frontmatter. A blank line after a rule suggests prose: `Note: mind the gap.`"""
    if not _opens_with_blank_line(text):
        return isinstance(data, dict) or not events
    if isinstance(data, dict):
        return any(key == key.lower() and " " not in key for key in data)
    return not text.strip()


def _is_meant_as_header(text: str, is_toml: bool) -> bool:
    """Whether text that does not parse starts as frontmatter does, so that its author should hear of it."""
    if not (entry := re.search(_FIRST_ENTRY, text)):
        return False
    if is_toml:
        return re.match(r"""\[[\w.-]+\]\s*$|[\w."'-]+\s*=""", entry[1]) is not None
    first_paragraph = takewhile(str.strip, text[entry.start(1) :].splitlines())
    if any(line.startswith(("draft:", "title:", "tags:")) for line in first_paragraph):
        return True
    key = r"[a-z_][\w.-]*\s*" if _opens_with_blank_line(text) else r"""["']?\w[\w .-]{0,40}["']?\s?"""
    return re.match(rf"{key}:(?!//)", entry[1]) is not None
