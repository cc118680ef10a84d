"""MkDocs snippets (pymdownx.snippets): `--8<-- "file"`, with `:4:6,9:` for lines or `:name` for a section.

Two bare `--8<--` lines hold a list of files. A `;` escapes a directive, or turns off one file.
"""

import posixpath
import re

from octx.authoring.includes import mkdocs_settings
from octx.authoring.includes.dialect import Content, Dialect, Place, dedented, group, line_range, marked_section, number

_SINGLE = rb"""(?P<quote>["'])(?P<target>[^\n]+?)(?P=quote)"""
_LIST = rb"\r?\n(?P<list>(?:[^\n]*\n){1,200}?)[ \t>]*-+8<-+"
_DIRECTIVE = rb"(?m)^[ \t>]*(?P<directive>-+8<-+(?:[ \t]+" + _SINGLE + rb"|" + _LIST + rb"))(?=[ \t]*\r?$)"
_TARGET = r"(.*?)(?::([-0-9][-0-9:,]*|:[-0-9:,]*)|:([A-Za-z][\w-]*))?"
_OPENING = rb"(?<![;-])-+8<-+[ \t]+\[[ \t]*start[ \t]*:[ \t]*([\w-]+)[ \t]*\]"
_CLOSING = _OPENING.replace(b"start", b"end")


def _load(match: re.Match[bytes], place: Place) -> Content | None:
    if match["list"] is not None:
        return _listed(match["list"], place)
    target = group(match, "target")
    if target.startswith(";"):
        return None
    parts = re.fullmatch(_TARGET, target, re.DOTALL)
    assert parts  # everything after the path is optional
    path, ranges, section = parts.groups()
    settings = mkdocs_settings.settings_of(place, "pymdownx.snippets")
    # A base path may be a file, which then serves only its own name.
    folders = [posixpath.dirname(base) if posixpath.basename(base) == path else base for base in settings.folders]
    name, lines = place.sources.find(path, folders)
    if section:
        lines = marked_section(name, lines, section, _OPENING, _CLOSING)
    elif ranges:
        lines = [line for each in ranges.split(",") for line in _in_range(name, lines, each)]
    lines = [line for line in lines if not (b"8<" in line and (re.search(_OPENING, line) or re.search(_CLOSING, line)))]
    part = section or ranges or ""
    return Content(name, dedented(lines) if part and settings.dedents else lines, part)


def _listed(block: bytes, place: Place) -> Content:
    """A list is the same as one directive for each of its files. Blank lines stay."""
    names = [line.lstrip(b" \t>").rstrip() for line in block.splitlines()]
    lines = [b'--8<-- "' + name + b'"' if name else b"" for name in names if not name.startswith(b";")]
    return Content(place.file, lines, part=block.decode())


def _in_range(name: str, lines: list[bytes], text: str) -> list[bytes]:
    """`3` runs to the end of the file, and a negative number counts back from there."""
    first, _, last = text.partition(":")
    ends = [len(lines) + end + 1 if end and end < 0 else end for end in (number(first), number(last))]
    return line_range(name, lines, *ends)


SNIPPETS = Dialect(_DIRECTIVE, _load, mkdocs_settings.works_in_code)
