"""How a revision's content reads as Markdown. Nothing here sees grounding, so a page can be published."""

from collections import Counter
from typing import NamedTuple

from octx_sag.knowledge.content import Content, Evidence, Statement, When
from octx_sag.knowledge.form_pages import form_sections
from octx_sag.knowledge.markdown import block, bullets, heading, joined, labelled

_MODALITIES = {"normative": "a rule", "capability": "a capability", "permission": "a permission"}


class Section(NamedTuple):
    """A heading with all that follows it, up to the next. `key` is the same in every revision that has the section."""

    key: str
    heading: str
    text: str


def page(content: Content, level: int = 1) -> str:
    """The whole content, under a heading of `level`."""
    return joined(section.text for section in page_sections(content, level))


def page_sections(content: Content, level: int = 1, related: str = "") -> list[Section]:
    """The page by heading. `related` is Markdown for a last section.

    A page with statements has one heading, and labels its parts in bold. Each section becomes a Chunk and each
    Chunk needs an Event, which a section without a statement could not have.
    """
    question = labelled("Question", content.central_question) if content.central_question else ""
    opening = joined([heading(level, content.title), block(content.summary), question])
    parts = form_sections(content.form) if content.form else {}
    parts["Statements"] = bullets(_statement(statement, content.evidence) for statement in content.statements)
    parts["Evidence"] = bullets(_evidence([entry for entry in content.evidence if not entry.statement_ids]))
    parts["Related"] = related
    parts = {name: text for name, text in parts.items() if text}
    if content.statements:
        rest = (joined([labelled(name), text]) for name, text in parts.items())
        return [Section("", content.title, joined([opening, *rest]))]
    return [
        Section("", content.title, opening),
        *(Section(name, name, joined([heading(level + 1, name), text])) for name, text in parts.items()),
    ]


def qualifications(statement: Statement) -> list[tuple[str, str]]:
    """What limits a statement, as labels with plain text."""
    reading = ["a denial" if statement.polarity == "negative" else "", _MODALITIES.get(statement.modality, "")]
    found = [
        ("Scenario", statement.scenario),
        *(("Condition", text) for text in statement.conditions),
        *(("Exception", text) for text in statement.exceptions),
        *(("Not known", text) for text in statement.unknowns),
        ("Occurred", _when(statement.occurred)),
        ("Valid", _when(statement.valid)),
        ("Stated as", ", ".join(filter(None, reading))),
    ]
    return [(label, text) for label, text in found if text]


def _statement(statement: Statement, evidence: list[Evidence]) -> str:
    notes = qualifications(statement)
    classes = _evidence([entry for entry in evidence if statement.statement_id in entry.statement_ids])
    if classes:
        notes.append(("Evidence", "; ".join(classes)))
    return f"{block(statement.text)}\n{bullets(labelled(*note) for note in notes)}".rstrip()


def _evidence(evidence: list[Evidence]) -> list[str]:
    counts = Counter((entry.stance, entry.basis, entry.quality) for entry in evidence)
    stances = {"supports": "in support", "opposes": "against", "background": "as background"}
    lines = []
    for (stance, basis, quality), count in counts.items():
        noun = basis.replace("_", " ")
        line = f"1 {noun} {stances[stance]}" if count == 1 else f"{count} {noun}s {stances[stance]}"
        lines.append(line if quality == "unknown" else f"{line}, of {quality} quality")
    return lines


def _when(when: When) -> str:
    if when.kind == "instant":
        return when.start or ""
    return " ".join(f"{word} {time}" for word, time in (("from", when.start), ("until", when.end)) if time)
