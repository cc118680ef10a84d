"""The part of a skill or prompt that is generated: the section between the markers, and four frontmatter keys."""

import hashlib
import json
import re
from collections.abc import Container, Sequence

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.carriers import Kind, Pin
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.frontmatter import Value, newline_of, set_keys, split_frontmatter
from octx_sag.knowledge.markdown import joined, shortened
from octx_sag.knowledge.pages import page

START = "<!-- octx:knowledge:start -->"
END = "<!-- octx:knowledge:end -->"
_NOTICE = "A person chose to keep the knowledge below. It was not fact-checked, so mind its conditions and exceptions."


def section_for(contents: Sequence[Content]) -> str:
    """What goes between the markers."""
    return joined([_NOTICE, *(page(content, 2) for content in contents)])


def section_digest(section: str) -> str:
    """A digest that survives an editor's changes to line endings and trailing spaces."""
    return hashlib.sha256("\n".join(line.rstrip() for line in section.strip().split("\n")).encode()).hexdigest()


def metadata_for(kind: Kind, pins: Sequence[Pin]) -> dict[str, Value]:
    """Our frontmatter keys. A skill's metadata holds only text, so its lists are JSON."""
    values: dict[str, Value] = {
        "summary": shortened("; ".join(pin.title for pin in pins), 500),
        "tags": sorted({tag for pin in pins for tag in pin.tags}),
        "revisions": [pin.revision_id for pin in pins],
        "verification_status": "not_assessed",
    }
    if kind == "skill":
        return {key: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for key, v in values.items()}
    return values


def regenerate(
    text: str,
    source: str,
    *,
    kind: Kind,
    name: str,
    description: str | None,
    pins: Sequence[Pin],
    section: str,
    known_sections: Container[str] | None,
) -> str:
    """`text` with a new managed section and metadata, and all else as it was.

    Args:
        description: None keeps the one in `text`.
        known_sections: The digests of the sections that this carrier's versions had. None for a new carrier, whose
            file need not have markers yet.

    Raises:
        Conflict: The markers are broken, or the text between them was edited.
    """
    frontmatter, body = split_frontmatter(text, source)
    newline = newline_of(text)
    metadata, under = metadata_for(kind, pins), "metadata" if kind == "skill" else None
    if known_sections is None and not _mentions(text, body):
        held = frontmatter.get(under) if under else frontmatter
        if taken := [key for key in metadata if isinstance(held, dict) and key in held]:
            raise Refused(f"{source}: a carrier writes the key {taken[0]!r} itself. Rename or remove yours.")
        if text:
            text += newline if text.endswith("\n") else newline * 2
        text += START + newline + END + newline
    start, end = _between_markers(text, body, source)
    if text[start:end].strip() and section_digest(text[start:end]) not in (known_sections or ()):
        raise Conflict(
            f"{source}: the text between the markers is not what this carrier generated, and saving would lose it. "
            "Move your edit outside them or into the knowledge item, then empty the section.",
            path=source,
        )
    text = text[:start] + f"\n{section}\n\n".replace("\n", newline) + text[end:]
    own = {"name": frontmatter.get("name") or name} | ({"description": description} if description else {})
    return set_keys(set_keys(text, source, own), source, metadata, under)


def emptied(text: str, source: str) -> str:
    """`text` with nothing between its markers."""
    start, end = _between_markers(text, split_frontmatter(text, source)[1], source)
    return text[:start] + text[end:]


def manual_text(text: str, source: str) -> str:
    """`text` without the managed section and its markers."""
    return emptied(text, source).replace(START, "").replace(END, "")


def _mentions(text: str, body: int) -> list[re.Match[str]]:
    return list(re.compile(r"<!--\s*octx:knowledge", re.IGNORECASE).finditer(text, body))


def _between_markers(text: str, body: int, source: str) -> tuple[int, int]:
    markers = list(re.compile(rf"^({START}|{END})[ \t]*(?:\r?\n|\Z)", re.MULTILINE).finditer(text, body))
    mentions = _mentions(text, body)
    if [marker[1] for marker in markers] != [START, END] or len(mentions) != len(markers):
        lines = ", ".join(str(text.count("\n", 0, mention.start()) + 1) for mention in mentions[:10])
        found = f"There are markers on line {lines}." if mentions else "It has neither."
        raise Conflict(f"{source} needs {START} and then {END}, once each, on lines of their own. {found}", path=source)
    return markers[0].end(), markers[1].start()
