"""Admission: keep each part of a model's answer that is well formed and located in the window, and reject the rest.

Rejection cascades from mention to entity to statement to knowledge, and valid siblings survive. Admission proves
where a quote stands, never that it supports the claim.
"""

from typing import Any, NamedTuple, TypeVar

from pydantic import Field

from octx import logs, new_id
from octx_sag.knowledge.base import Invalid, Model, Problem
from octx_sag.knowledge.content import Content, Evidence, EvidenceSource, Span, Statement
from octx_sag.knowledge.sources.entities import Entity, Mention, identity_problems
from octx_sag.knowledge.sources.proposals import (
    ProposedEntity,
    ProposedEvidence,
    ProposedKnowledge,
    ProposedMention,
    ProposedStatement,
)
from octx_sag.knowledge.sources.slips import forgiven
from octx_sag.knowledge.sources.windows import Excerpt, Unlocated, locate

_M = TypeVar("_M", bound=Model)
_Path = tuple[str | int, ...]

ANSWER_KEYS = ("entities", "knowledge")


class Rejection(Model):
    """A part of the answer that was not admitted.

    Attributes:
        path: Its JSON path there.
        about: The label or the title that the model gave the entity or the item to which it belongs.
    """

    path: str
    about: str = ""
    reason: str
    detail: str


class Candidate(Model):
    """Admitted knowledge, not yet reviewed. `partial` means that some of what was proposed for it was rejected."""

    content: Content
    evidence: list[EvidenceSource]
    partial: bool


class Admission(Model):
    """What an answer comes to."""

    entities: list[Entity]
    knowledge: list[Candidate]
    rejections: list[Rejection]

    @property
    def is_empty(self) -> bool:
        """Whether nothing was kept: because nothing was found, or because all of it was rejected."""
        return not self.entities and not self.knowledge


class _Envelope(Model):
    entities: list[Any] = Field(default=[], max_length=1000)
    knowledge: list[Any] = Field(default=[], max_length=1000)


class _Backed(NamedTuple):
    statement: Statement
    evidence: list[tuple[ProposedEvidence, Span]]


def admit(excerpts: list[Excerpt], answer: object) -> Admission:
    """Judge a decoded answer against the window's excerpts.

    Raises:
        Invalid: It is not an object with a list of `entities` or of `knowledge`.
    """
    envelope = _envelope(answer)
    judge = _Judge(excerpts, envelope)
    entities = judge.entities(envelope.entities)
    ids = {local: entity.entity_id for local, entity in entities.items()}
    knowledge = [judge.knowledge(("knowledge", index), raw, ids) for index, raw in enumerate(envelope.knowledge)]
    return Admission(
        entities=[entity.redirected(ids) for entity in entities.values()],
        knowledge=[candidate for candidate in knowledge if candidate],
        rejections=judge.rejections,
    )


def _envelope(answer: object) -> _Envelope:
    keys = answer.keys() if isinstance(answer, dict) else set()
    # An answer in another shape must not pass for one that found nothing.
    if not isinstance(answer, dict) or not (keys == set(ANSWER_KEYS) or any(map(answer.get, ANSWER_KEYS))):
        raise Invalid([Problem((), "The answer is not an object with the lists entities and knowledge")])
    # Beside both lists, another key is a remark. Beside one, it may be the other list misspelt.
    if keys >= set(ANSWER_KEYS):
        answer = {key: answer[key] for key in ANSWER_KEYS}
    return _Envelope.parse(forgiven(answer))


class _Judge:
    """Walks one answer. A method that returns None has recorded why."""

    def __init__(self, excerpts: list[Excerpt], envelope: _Envelope) -> None:
        self.rejections: list[Rejection] = []
        self._envelope = envelope
        self._excerpts = {excerpt.ref: excerpt for excerpt in excerpts}
        self._mentioned: set[Span] = set()

    def entities(self, proposed: list[Any]) -> dict[str, Entity]:
        """The admitted entities, by the model's own IDs, which their references still use."""
        found: dict[str, Entity] = {}
        paths: dict[str, _Path] = {}
        proposed = [forgiven(raw) for raw in proposed]
        names = [raw.get("id") for raw in proposed if isinstance(raw, dict)]
        for index, raw in enumerate(proposed):
            path = ("entities", index)
            if not (entity := self._parse(ProposedEntity, path, raw, "mentions")):
                continue
            # Keeping either one could attach a statement to the wrong thing.
            if names.count(entity.id) > 1:
                self._reject(path, "duplicate_id", f"More than one entity has the ID {entity.id!r}.")
                continue
            judged = (self._mention((*path, "mentions", n), each) for n, each in enumerate(raw["mentions"]))
            if mentions := [mention for mention in judged if mention]:
                traits = entity.model_dump(exclude={"id", "mentions"})
                found[entity.id] = Entity(**traits, entity_id=new_id(), revision=1, mentions=mentions)
                paths[entity.id] = path
            else:
                self._reject(path, "no_mention", f"{entity.label!r} has no valid mention.")
        while problems := list(identity_problems(found)):
            for local, reason, detail in problems:
                self._reject(paths[local], reason, detail)
                del found[local]
        return found

    def knowledge(self, path: _Path, raw: Any, ids: dict[str, str]) -> Candidate | None:
        raw = forgiven(raw)
        if not (item := self._parse(ProposedKnowledge, path, raw, "statements")):
            return None
        rejected_before = len(self.rejections)
        judged = (self._statement((*path, "statements", n), each, ids) for n, each in enumerate(raw["statements"]))
        backed = [each for each in judged if each]
        if not backed:
            self._reject(path, "no_statement", f"{item.title!r} has no valid statement.")
            return None
        evidence: list[Evidence] = []
        sources = []
        for statement, quotes in backed:
            for quote, span in quotes:
                name = f"ev{len(evidence) + 1}"
                classes = quote.model_dump(include={"stance", "basis", "quality"})
                if "basis" not in quote.model_fields_set and self._excerpts[span.ref].role == logs.TOOL:
                    classes["basis"] = "direct_observation"
                evidence.append(Evidence(evidence_id=name, statement_ids=[statement.statement_id], **classes))
                sources.append(EvidenceSource(evidence_id=name, interpretation=quote.interpretation, span=span))
        whole = dict(item, statements=[each.statement for each in backed], evidence=evidence)
        if not (content := self._parse(Content, path, whole)):
            return None
        return Candidate(content=content, evidence=sources, partial=len(self.rejections) > rejected_before)

    def _mention(self, path: _Path, raw: Any) -> Mention | None:
        mention = self._parse(ProposedMention, path, raw)
        if not mention or not (span := self._locate(path, mention)):
            return None
        if span in self._mentioned:
            self._reject(path, "duplicate_span", f"That {span.quote!r} in {span.ref} is already a mention.")
            return None
        self._mentioned.add(span)
        return Mention(mention_id=new_id(), span=span, basis=mention.basis, rationale=mention.rationale)

    def _statement(self, path: _Path, raw: Any, ids: dict[str, str]) -> _Backed | None:
        raw = forgiven(raw)
        if not (proposed := self._parse(ProposedStatement, path, raw, "evidence")):
            return None
        if absent := [local for local in proposed.entity_ids if local not in ids]:
            self._reject(path, "missing_entity", f"It names {absent[0]!r}, which is unknown or was rejected.")
            return None
        quotes = []
        for index, each in enumerate(raw["evidence"]):
            quote = self._parse(ProposedEvidence, (*path, "evidence", index), each)
            if quote and (span := self._locate((*path, "evidence", index), quote)):
                quotes.append((quote, span))
        if not quotes:
            self._reject(path, "no_evidence", "The statement has no valid quote.")
            return None
        fields = proposed.model_dump(exclude={"evidence"}) | {"statement_id": f"s{int(path[-1]) + 1}"}
        roles = {role: ids.get(fields[role]) for role in ("subject", "object")}
        return _Backed(Statement.model_validate(fields | roles), quotes)

    def _parse(self, model: type[_M], path: _Path, raw: Any, children: str | None = None) -> _M | None:
        """Check one part. The list under `children` is left for the caller, so that each child stands alone."""
        raw = forgiven(raw)
        if isinstance(raw, dict) and isinstance(raw.get(children), list):
            raw[children] = []
        try:
            return model.parse(raw)
        except Invalid as error:
            self._reject(path, "malformed", "; ".join(str(problem.under(*path)) for problem in error.problems[:5]))
            return None

    def _locate(self, path: _Path, quote: ProposedMention | ProposedEvidence) -> Span | None:
        try:
            return locate(self._excerpts, quote.ref, quote.quote, quote.occurrence)
        except Unlocated as error:
            self._reject(path, error.reason, error.message)
            return None

    def _reject(self, path: _Path, reason: str, detail: str) -> None:
        whole = dict(self._envelope)[str(path[0])][path[1]]
        name = whole.get("label") or whole.get("title") if isinstance(whole, dict) else None
        about = name[:120] if isinstance(name, str) else ""
        self.rejections.append(Rejection(path=Problem(path, "").json_path, about=about, reason=reason, detail=detail))
