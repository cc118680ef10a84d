"""The draft request that an assistant sends, and the drafts that it becomes.

The request's models hold only its shape, and their docstrings are published in the draft schema. `draft_rules` has
the rest.
"""

from typing import Annotated, Literal

from pydantic import Field, Strict, StringConstraints, WithJsonSchema

from octx_sag.knowledge.base import WHOLE, Integer, Model, Token, token, trimmed
from octx_sag.knowledge.content import Content, Evidence, EvidenceSource, Selector, Title
from octx_sag.knowledge.forms import Form, Line
from octx_sag.knowledge.items import RelationType

_MULTIPLE_OF_4 = "(?:0[48]|[2468][048]|[13579][26])"
_DATE = (
    "[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    f"|(?:[0-9]{{2}}{_MULTIPLE_OF_4}|(?:00|{_MULTIPLE_OF_4})00)-02-29"
)
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_TIMESTAMP = rf"^(?:{_DATE})T{_CLOCK}(?::[0-5][0-9](?:\.[0-9]+)?)?(?:Z|[+-]{_CLOCK})$"

Name = Annotated[str, trimmed(160)]
LabelName = Annotated[str, trimmed(48)]
Notes = Annotated[list[Line], Field(max_length=50)]
Timestamp = Annotated[str, StringConstraints(pattern=_TIMESTAMP), Field(json_schema_extra={"format": "date-time"})]
Url = Annotated[str, trimmed(2048, 0), Field(json_schema_extra={"format": "uri"})]
KnowledgeType = Literal[
    "concept", "procedure", "comparison", "mechanism", "structure", "claim_evidence", "question", "event", "expression"
]
Action = Literal["save_new", "merge", "update"]
DraftStatus = Literal["pending", "saved", "merged", "updated", "ignored"]


class Provenance(Model):
    """The conversation that the bundles come from. It is never published."""

    type: Literal["current_conversation"]
    conversation_ref: Annotated[str, token(240)]
    source_url: Url | None = None
    discussed_at: Timestamp | None = None
    reported_model: Name | None = None
    reported_agent: Name | None = None
    client_version: Name | None = None


class ProposedRelation(Model):
    """A link to other knowledge. Give evidence for causes, contributes_to, enables and inhibits."""

    target_kind: Literal["private", "draft"] = Field(
        description="private: target_id is an item's ID. draft: it is a client_bundle_id in this request."
    )
    target_id: Token
    type: RelationType
    direction: Literal["outgoing", "incoming"] | None = None
    weight: Annotated[float, Strict(), Field(gt=0, le=1)] | None = None
    evidence_selector_indexes: list[Annotated[Integer, Field(ge=0, le=23), WHOLE]] = Field(
        default_factory=list, max_length=24, description="Positions in this bundle's evidence_selectors, from 0."
    )


class ChangeSummary(Model):
    """How the bundle stands to the items that it was compared with."""

    preserved: Notes = Field(default=[])
    added: Notes = Field(default=[])
    changed: Notes = Field(default=[])
    conflicts: Notes = Field(default=[])


class Proposal(Model):
    """Advice to the reviewer. Merge and update name a target and its version, and save_new names neither.

    The bundle then holds the target's complete new content, since no text is combined for you.
    """

    action: Action
    target_item_id: Token | None = None
    expected_target_version: Annotated[Integer, Field(ge=1, le=2**53 - 1), WHOLE] | None = None
    source_item_ids: list[Token] = Field(
        min_length=1, max_length=50, description="The items that you compared it with."
    )
    change_summary: ChangeSummary
    reason: Annotated[str, trimmed(1000)]


class Bundle(Model):
    """One piece of knowledge that can be read alone."""

    client_bundle_id: Token | None = Field(
        default=None, description="Unique in the request. Default: card-1, card-2..."
    )
    knowledge_scope: Literal["general_knowledge"] = Field(
        description="Your word that anyone could reuse this: it is not about one person, firm or product, "
        "nor about someone's tastes, plans, tasks or choices."
    )
    title: Title
    central_question: Line
    knowledge_type: KnowledgeType = Field(description="Equal to structured_content.type.")
    summary: Line
    structured_content: Form
    bundle_schema_version: Annotated[Integer, Field(ge=1, le=1), WHOLE, WithJsonSchema({"type": "number", "const": 1})]
    topic: LabelName
    topic_id: Token | None = Field(default=None, description="An existing topic, which then stands in for topic.")
    tag_ids: list[Token] = Field(default_factory=list, max_length=12, description="Existing tags, added to tags.")
    tags: list[LabelName] = Field(max_length=12, description="Case is ignored. A slash nests them.")
    relations: list[ProposedRelation] = Field(default_factory=list, max_length=12)
    evidence_selectors: list[Selector] = Field(default_factory=list, max_length=24)
    resolution_proposal: Proposal | None = None

    def content(self) -> Content:
        """What can be published. Of each selector, only the class of evidence is kept."""
        evidence = [
            Evidence(
                evidence_id=source.evidence_id,
                stance="opposes" if selector.polarity == "contradicts" else "supports",
                basis="inference" if selector.relation_origin == "model_inferred" else "source_assertion",
                quality=selector.quality,
            )
            for source, selector in zip(self.sources(), self.evidence_selectors, strict=True)
        ]
        return Content(
            title=self.title,
            summary=self.summary,
            central_question=self.central_question,
            form=self.structured_content,
            evidence=evidence,
        )

    def sources(self) -> list[EvidenceSource]:
        """The private half of the evidence."""
        numbered = enumerate(self.evidence_selectors, 1)
        return [EvidenceSource(evidence_id=f"selector-{number}", selector=each) for number, each in numbered]


class DraftRequest(Model):
    """Knowledge from a conversation, offered for review. Nothing is kept as knowledge until a person approves it."""

    provider: Literal["chatgpt", "claude", "gemini", "other"]
    request_id: Token = Field(description="Send the same ID again to retry safely. Other content needs another ID.")
    provenance: Provenance
    bundles: list[Bundle] = Field(min_length=1, max_length=50)

    @property
    def bundle_ids(self) -> list[str]:
        """Each bundle's `client_bundle_id`, or else a default that no other bundle has."""
        given = {bundle.client_bundle_id for bundle in self.bundles}
        ids = []
        for number, bundle in enumerate(self.bundles, 1):
            default = f"card-{number}"
            while default in given:
                default += "-b"
            ids.append(bundle.client_bundle_id or default)
        return ids


class DraftSummary(Model):
    """A draft as lists show it. Once it is approved, `knowledge_id` is the item that it went into."""

    draft_id: str
    batch_id: str
    client_bundle_id: str
    version: int
    status: DraftStatus
    title: str
    knowledge_type: KnowledgeType
    topic: str
    warnings: list[str]
    knowledge_id: str | None


class Draft(DraftSummary):
    """A draft with its bundle as it was submitted, and who resolved it, when and why."""

    bundle: Bundle
    provider: str
    provenance: Provenance
    kept_relations: list[int]
    actor: str | None
    reason: str | None
    resolved_at: str | None


class DraftPage(Model):
    """A stretch of a list. `next_offset` fetches the next one, and is None at the end."""

    drafts: list[DraftSummary]
    next_offset: int | None


class Submission(Model):
    """The batch for a request. `created` is false if the request had been sent before."""

    batch_id: str
    created: bool
    drafts: list[DraftSummary]


class BatchStatus(Model):
    """How far the review of a batch has come."""

    batch_id: str
    created_at: str
    status: Literal["pending", "partly_reviewed", "reviewed"]
    counts: dict[DraftStatus, int]
    drafts: list[DraftSummary]
