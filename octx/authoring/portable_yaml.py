"""Respell frontmatter whose syntax is YAML 1.2 alone, so that PyPI `octx` and SAG can read the page."""

import re
from typing import Any

import yaml

from octx.authoring import yaml_text
from octx.authoring.header import Header
from octx.format import frontmatter
from octx.format.limits import ArchiveLimits
from octx.format.yaml_stand_ins import OLD_LINE_ENDS, needs_stand_ins
from octx.quoting import yaml_quoted


def portable(header: Header, name: str, limits: ArchiveLimits) -> Header:
    """The same values in syntax that YAML 1.1 shares. A header that has such syntax keeps its bytes."""
    text = header.text
    if not needs_stand_ins(text) or _suits_yaml_1_1(header, limits):
        return header
    edits = []
    scalars: list[Any] = [event for event in header.events if type(event) is yaml.ScalarEvent]
    for scalar in scalars:
        start = scalar.start_mark.index
        written = text[start : scalar.end_mark.index].rstrip(" \t\r\n")
        if needs_stand_ins(written) or (not scalar.style and scalar.value.startswith((":", "?"))):
            edits.append((start, start + len(written), yaml_quoted(scalar.value)))
    # Any that are left lie in comments.
    text = re.sub(f"[{OLD_LINE_ENDS}]", " ", yaml_text.apply(text, edits))
    events: list[Any] = []
    frontmatter.load(text, name, limits, header.first_line, events)
    converted = (*header.converted, "YAML 1.2 syntax to quoted text, which older readers take")
    return header._replace(text=text, events=events, converted=converted)


def _suits_yaml_1_1(header: Header, limits: ArchiveLimits) -> bool:
    """Whether a reader of YAML 1.1 finds the same keys, and the same `type`."""
    older = frontmatter.load_as_yaml_1_1(header.text, limits)
    return older is not None and older.keys() == header.data.keys() and older.get("type") == header.data.get("type")
