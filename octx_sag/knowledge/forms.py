"""The shapes that knowledge can take: a bundle's `structured_content`, and a revision's `form`.

The docstrings and descriptions here are published in the draft schema, where assistants read them.
"""

from typing import Annotated, Literal

from pydantic import Field

from octx_sag.knowledge.base import WHOLE, Integer, Model, token, trimmed

Line = Annotated[str, trimmed(500)]
Paragraph = Annotated[str, trimmed(4000)]
OptionalLine = Annotated[str, trimmed(500, 0)]
OptionalParagraph = Annotated[str, trimmed(4000, 0)]
Lines = Annotated[list[Line], Field(max_length=24)]
Passages = Annotated[list[Annotated[str, trimmed(6000)]], Field(max_length=24)]
Language = Annotated[str, trimmed(255, 2), Field(description="A BCP 47 tag, such as en or zh-Hant.")]
ComponentId = Annotated[str, token(80)]


class Misconception(Model):
    """A wrong belief, and what holds instead."""

    claim: Line
    correction: Paragraph


class Concept(Model):
    """What something is. Leave a list empty unless the conversation backs its entries."""

    type: Literal["concept"]
    definition: OptionalParagraph = ""
    key_points: Passages = Field(default=[])
    examples: Lines = Field(default=[], description="Cases that meet the definition, each with why it does.")
    non_examples: Lines = Field(default=[], description="Look-alikes that fall outside it, each with what it lacks.")
    misconceptions: list[Misconception] = Field(
        default=[],
        max_length=12,
        description="Errors that people make. Do not say who made them, and do not make any up.",
    )


class Step(Model):
    """One entry of a sequence."""

    title: Line
    detail: OptionalParagraph = ""


class Branch(Model):
    """What to do in a special case."""

    condition: Line
    action: Paragraph


class FailureMode(Model):
    """A sign of trouble, and what to do about it."""

    symptom: Line
    response: Paragraph


class Procedure(Model):
    """How to get something done."""

    type: Literal["procedure"]
    goal: OptionalParagraph = ""
    prerequisites: Lines = Field(default=[])
    steps: list[Step] = Field(default=[], max_length=30)
    branches: list[Branch] = Field(default=[], max_length=16)
    failure_modes: list[FailureMode] = Field(default=[], max_length=16)
    done_when: Lines = Field(default=[])


class Criterion(Model):
    """One row of a comparison, with a value for each target, in the targets' order."""

    name: Line
    values: list[Paragraph] = Field(max_length=8)


class Choice(Model):
    """Which target suits a situation."""

    condition: Line
    recommendation: Paragraph


class Comparison(Model):
    """How alternatives differ."""

    type: Literal["comparison"]
    targets: list[Line] = Field(default=[], max_length=8)
    criteria: list[Criterion] = Field(default=[], max_length=20)
    commonalities: Lines = Field(default=[])
    differences: Lines = Field(default=[])
    choice_guide: list[Choice] = Field(default=[], max_length=16)


class Mechanism(Model):
    """How causes lead to results."""

    type: Literal["mechanism"]
    causes: Lines = Field(default=[])
    stages: list[Step] = Field(default=[], max_length=30)
    results: Lines = Field(default=[])
    conditions: Lines = Field(default=[])
    exceptions: Lines = Field(default=[])


class Component(Model):
    """One part. IDs are unique, and parents form a tree."""

    id: ComponentId
    label: Line
    role: OptionalParagraph = ""
    parent_id: ComponentId | None = None


class Connection(Model):
    """A link between two different components."""

    source_id: Annotated[str, trimmed(80)]
    target_id: Annotated[str, trimmed(80)]
    label: Line


class Structure(Model):
    """What something is made of."""

    type: Literal["structure"]
    purpose: OptionalParagraph = ""
    components: list[Component] = Field(default=[], max_length=40)
    relations: list[Connection] = Field(default=[], max_length=60)
    boundaries: Lines = Field(default=[])


class Support(Model):
    """A reason to believe the claim. The source is published with it."""

    statement: Paragraph
    source: Annotated[str, trimmed(1000)] | None = None


class ClaimEvidence(Model):
    """A claim, with what speaks for and against it."""

    type: Literal["claim_evidence"]
    claim: OptionalParagraph = ""
    evidence: list[Support] = Field(default=[], max_length=24)
    counterevidence: Lines = Field(default=[])
    scope: Lines = Field(default=[])
    limitations: Lines = Field(default=[])
    confidence: Literal["low", "medium", "high"] | None = None


class Question(Model):
    """An inquiry, and how far it has come."""

    type: Literal["question"]
    question: OptionalParagraph = ""
    context: OptionalParagraph = ""
    known_facts: Passages = Field(default=[])
    hypotheses: Passages = Field(default=[])
    next_steps: Passages = Field(default=[])
    answer_summary: OptionalParagraph = ""
    status: Literal["open", "answered"] = "open"


class Option(Model):
    """An alternative that was weighed."""

    name: Line
    tradeoffs: OptionalParagraph = ""


class DecisionRecord(Model):
    """A choice and its grounds. A person can write one; a draft cannot, as no knowledge_type matches it."""

    type: Literal["decision"]
    decision: OptionalParagraph = ""
    context: OptionalParagraph = ""
    options: list[Option] = Field(default=[], max_length=24)
    criteria: Passages = Field(default=[])
    rationale: Passages = Field(default=[])
    reconsider_when: Passages = Field(default=[])
    outcome: OptionalParagraph = ""


class HistoricalDate(Model):
    """A date in the Gregorian calendar. A day needs a month."""

    year: Annotated[Integer, Field(ge=1, le=999_999), WHOLE]
    era: Literal["bce", "ce"]
    month: Annotated[Integer, Field(ge=1, le=12), WHOLE] | None = None
    day: Annotated[Integer, Field(ge=1, le=31), WHOLE] | None = None


class Chronology(Model):
    """When something happened. Give an end for the precision range, and for no other."""

    start: HistoricalDate
    end: HistoricalDate | None = None
    precision: Literal["exact", "day", "month", "year", "decade", "century", "approximate", "range"]


class Happening(Model):
    """Something that took place."""

    type: Literal["event"]
    event: OptionalParagraph = ""
    occurred_at: OptionalLine = ""
    chronology: Chronology | None = None
    context: OptionalParagraph = ""
    changes: Passages = Field(default=[])
    causes: Passages = Field(default=[])
    consequences: Passages = Field(default=[])


class Translation(Model):
    """The expression in another language."""

    language: Language
    text: Paragraph


class Usage(Model):
    """The expression in a sentence."""

    text: Paragraph
    translation: Paragraph | None = None
    note: Paragraph | None = None


class Contrast(Model):
    """A similar expression, and what sets it apart."""

    expression: Line
    difference: Paragraph


class Mistake(Model):
    """A wrong use, and the right one."""

    incorrect: Line
    correction: Paragraph


class Expression(Model):
    """A word or phrase, and how it is used."""

    type: Literal["expression"]
    expression: OptionalParagraph = ""
    language: Language
    pronunciation: OptionalLine = ""
    meanings: Passages = Field(default=[])
    translations: list[Translation] = Field(default=[], max_length=24)
    # Every model class already has a `register` method.
    register_: OptionalLine = Field(default="", alias="register")
    nuance: OptionalParagraph = ""
    usage_contexts: Passages = Field(default=[])
    examples: list[Usage] = Field(default=[], max_length=24)
    contrasts: list[Contrast] = Field(default=[], max_length=24)
    common_mistakes: list[Mistake] = Field(default=[], max_length=24)


Form = Annotated[
    Concept
    | Procedure
    | Comparison
    | Mechanism
    | Structure
    | ClaimEvidence
    | Question
    | DecisionRecord
    | Happening
    | Expression,
    Field(discriminator="type"),
]
