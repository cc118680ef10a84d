"""The one content model. `Content` can be published; its `Grounding` never leaves the home."""

from collections.abc import Container, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from octx_sag.knowledge.base import WHOLE, Integer, Model, Problem, Token, enforce, json_digest, repeats, token, trimmed
from octx_sag.knowledge.form_rules import form_problems
from octx_sag.knowledge.forms import Form, Line, OptionalLine, Paragraph

Title = Annotated[str, trimmed(120)]
Stance = Literal["supports", "opposes", "background"]
Basis = Literal["direct_observation", "source_assertion", "inference"]
Quality = Literal["unknown", "low", "medium", "high"]
Modality = Literal["descriptive", "normative", "capability", "permission"]
Polarity = Literal["positive", "negative"]
Caveats = Annotated[list[Paragraph], Field(max_length=24)]


class When(Model):
    """A time, in ISO 8601 or in the source's words. An instant has only a start; an interval has one end or both."""

    kind: Literal["instant", "interval", "unknown", "not_applicable"] = "unknown"
    start: Line | None = None
    end: Line | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        fits = {"instant": self.start and not self.end, "interval": self.start or self.end}
        if not fits.get(self.kind, not self.start and not self.end):
            raise ValueError("An instant has only a start, an interval a start or an end, and other kinds neither")
        return self


class Statement(Model):
    """One claim that can be read alone. `subject` and `object` are IDs of entities in the bound analysis."""

    statement_id: Token
    text: Paragraph
    subject: Token | None = None
    object: Token | None = None
    modality: Modality = "descriptive"
    polarity: Polarity = "positive"
    scenario: OptionalLine = ""
    conditions: Caveats = Field(default=[])
    exceptions: Caveats = Field(default=[])
    unknowns: Caveats = Field(default=[])
    occurred: When = Field(default_factory=When)
    valid: When = Field(default_factory=When)

    @property
    def entity_ids(self) -> list[str]:
        """The subject and the object, each once."""
        return list(dict.fromkeys(filter(None, (self.subject, self.object))))


class Evidence(Model):
    """The class of one piece of evidence. With no `statement_ids` it bears on the whole item."""

    evidence_id: Token
    statement_ids: list[Token] = Field(default=[])
    stance: Stance = "supports"
    basis: Basis
    quality: Quality = "unknown"


class Content(Model):
    """What a revision says: a form, statements, or both."""

    title: Title
    summary: Line
    central_question: Line | None = None
    form: Form | None = None
    statements: list[Statement] = Field(default=[], max_length=200)
    evidence: list[Evidence] = Field(default=[], max_length=1000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        enforce(self._problems())
        return self

    def _problems(self) -> Iterator[Problem]:
        if self.form:
            yield from (problem.under("form") for problem in form_problems(self.form))
        elif not self.statements:
            yield Problem((), "Content needs a form, statements or both")
        statement_ids = [statement.statement_id for statement in self.statements]
        for index, repeated in repeats(statement_ids):
            yield Problem(("statements", index, "statement_id"), f"{repeated!r} is the ID of an earlier statement")
        for index, repeated in repeats(entry.evidence_id for entry in self.evidence):
            yield Problem(("evidence", index, "evidence_id"), f"{repeated!r} is the ID of earlier evidence")
        for index, entry in enumerate(self.evidence):
            for unknown in sorted(set(entry.statement_ids).difference(statement_ids)):
                yield Problem(("evidence", index, "statement_ids"), f"No statement has the ID {unknown!r}")

    @property
    def kind(self) -> str:
        """The form's type, else `statements`."""
        return self.form.type if self.form else "statements"

    @property
    def entity_ids(self) -> list[str]:
        """Every entity that a statement names, each once."""
        return list(dict.fromkeys(entity for statement in self.statements for entity in statement.entity_ids))

    def canonical(self) -> dict[str, Any]:
        """The JSON that is stored, digested and published: defaults filled in, absent values left out."""
        return self.model_dump(mode="json", exclude_none=True)

    def digest(self) -> str:
        """The digest of `canonical()`."""
        return json_digest(self.canonical())


class _Selector(Model):
    polarity: Literal["supports", "contradicts"] = "supports"
    quality: Quality = "unknown"
    relation_origin: Literal["explicit_user", "extracted_from_source", "model_inferred"] = "model_inferred"


class MessageSelector(_Selector):
    """Points at a message of the conversation."""

    selector_type: Literal["message"]
    message_ref: Annotated[str, token(240)]


class ExternalSelector(_Selector):
    """Points at an outside source: a URL, a DOI or any other citation. It is kept whole."""

    selector_type: Literal["external_ref"]
    source_ref: Annotated[str, trimmed(2048)]


class TextSelector(_Selector):
    """Points at a stretch of text. The end is not before the start."""

    selector_type: Literal["text_position"]
    start: Annotated[Integer, Field(ge=0, le=9_999_999), WHOLE]
    end: Annotated[Integer, Field(ge=1, le=10_000_000), WHOLE]


class LineSelector(_Selector):
    """Points at a run of lines, both ends included."""

    selector_type: Literal["line_range"]
    line_start: Annotated[Integer, Field(ge=1, le=1_000_000), WHOLE]
    line_end: Annotated[Integer, Field(ge=1, le=1_000_000), WHOLE]


Selector = Annotated[
    MessageSelector | ExternalSelector | TextSelector | LineSelector, Field(discriminator="selector_type")
]


class Span(Model):
    """An exact quote in the excerpt `ref` of a source window. Positions count UTF-16 code units."""

    ref: str
    start: int = Field(ge=0)
    end: int = Field(ge=1)
    quote: str = Field(min_length=1)


class EvidenceSource(Model):
    """Where an `Evidence` entry points. A span was checked against its source; a selector is an assistant's word."""

    evidence_id: Token
    interpretation: str = ""
    span: Span | None = None
    selector: Selector | None = None


class AnalysisBinding(Model):
    """The exact revision of an entity analysis that gives a revision's entity IDs their meaning."""

    window_id: str
    analysis_id: str
    revision: int


class Grounding(Model):
    """Where a revision came from."""

    provenance: dict[str, str] = Field(default={})
    analysis: AnalysisBinding | None = None
    evidence: list[EvidenceSource] = Field(default=[])

    def narrowed_to(self, content: Content) -> Self:
        """Without the sources of evidence that `content` no longer has."""
        kept = {entry.evidence_id for entry in content.evidence}
        return self.model_copy(update={"evidence": [each for each in self.evidence if each.evidence_id in kept]})


def unknown_entities(content: Content, known: Container[str]) -> Iterator[Problem]:
    """Where a statement names an entity that is not among those `known` to the bound analysis."""
    for index, statement in enumerate(content.statements):
        for key, entity_id in (("subject", statement.subject), ("object", statement.object)):
            if entity_id and entity_id not in known:
                yield Problem(("statements", index, key), f"The item's source window has no entity {entity_id!r}")
