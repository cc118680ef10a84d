"""Knowledge items and their history: revisions, decisions, tags and relations."""

from collections.abc import Iterable, Sequence
from typing import Literal

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model, folded
from octx_sag.knowledge.content import Content, Grounding

MAX_TAGS = 32
MAX_LABEL_LENGTH = 80

Verdict = Literal["retain", "discard"]
Status = Literal["candidate", "retained", "discarded"]
RelationType = Literal[
    "related",
    "prerequisite",
    "generalizes",
    "derived_from",
    "equivalent_to",
    "supersedes",
    "answers",
    "supports",
    "contradicts",
    "causes",
    "contributes_to",
    "enables",
    "inhibits",
]
CAUSAL_RELATIONS = frozenset({"causes", "contributes_to", "enables", "inhibits"})
# A draft's relation of these types is made only if a person accepts it by itself.
WEIGHTY_RELATIONS = CAUSAL_RELATIONS | {"supersedes"}


class Decision(Model):
    """A person's verdict on one exact revision. Retained means kept, not true. `undo` takes back the last one."""

    verdict: Literal["retain", "discard", "undo"]
    reason: str
    actor: str
    decided_at: str


class Revision(Model):
    """One immutable state of an item, with the decisions on it, oldest first. The last that stands counts."""

    revision_id: str
    knowledge_id: str
    number: int
    parent_id: str | None
    actor: str
    created_at: str
    reason: str
    digest: str
    content: Content
    grounding: Grounding
    status: Status
    decisions: list[Decision]


class Label(Model):
    """A topic or a tag. The first spelling of a name is the one that is kept."""

    id: str
    name: str


class ItemSummary(Model):
    """An item as lists show it.

    Attributes:
        version: Rises with each change to the item's content, decision, topic or tags. Writes quote it.
        revision: The number of the head revision, which `status` is about. See `head_of`.
        stale: The head names an entity that has been corrected since. It is worked out when the item is read.
    """

    knowledge_id: str
    version: int
    revision: int
    status: Status
    kind: str
    title: str
    summary: str
    topic: str | None
    tags: list[str]
    updated_at: str
    stale: bool = False


class Item(ItemSummary):
    """An item with its head revision."""

    head: Revision


class ItemPage(Model):
    """A stretch of a list. `next_offset` fetches the next one, and is None at the end."""

    items: list[ItemSummary]
    next_offset: int | None


class LabelChange(Model):
    """The topic and tags that an item had from `changed_at` on."""

    topic: str | None
    tags: list[str]
    actor: str
    changed_at: str


class ItemHistory(Model):
    """Everything that happened to an item, oldest first. `reuses` counts the times that an assistant was given it."""

    knowledge_id: str
    revisions: list[Revision]
    labels: list[LabelChange]
    reuses: int


class Relation(Model):
    """A directed link between two items, whatever their revisions."""

    source_id: str
    source_title: str
    type: RelationType
    target_id: str
    target_title: str
    weight: float | None


def standing_verdicts(decisions: Iterable[Decision]) -> list[Verdict]:
    """The verdicts that were not taken back, oldest first."""
    standing: list[Verdict] = []
    for decision in decisions:
        if decision.verdict != "undo":
            standing.append(decision.verdict)
        elif standing:
            standing.pop()
    return standing


def status_after(decisions: Iterable[Decision]) -> Status:
    """The status of a revision with these decisions."""
    standing = standing_verdicts(decisions)
    if not standing:
        return "candidate"
    return "retained" if standing[-1] == "retain" else "discarded"


def head_of(revisions: Sequence[Revision]) -> Revision:
    """The revision that stands for an item: the newest, as a rule.

    Turning a candidate down withdraws nothing, so while an earlier revision is retained, such ones are passed over.
    Discarding a revision that was retained does take the item out of use.
    """
    kept = [each for each in revisions if set(standing_verdicts(each.decisions)) != {"discard"}]
    decided = [each for each in kept if each.status != "candidate"]
    return kept[-1] if decided and decided[-1].status == "retained" else revisions[-1]


def clean_label(name: str, what: str) -> str:
    """The name of a topic or tag, with its spacing evened out.

    Raises:
        Refused: It is empty or too long.
    """
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_LABEL_LENGTH:
        raise Refused(f"A {what} has 1 to {MAX_LABEL_LENGTH} characters, and {name!r} has {len(name)}.")
    return name


def clean_tags(tags: Iterable[str]) -> list[str]:
    """The tags, each once whatever its case, in sorted order.

    Raises:
        Refused: A tag is empty or too long, or there are too many.
    """
    unique: dict[str, str] = {}
    for tag in tags:
        unique.setdefault(folded(tag), clean_label(tag, "tag"))
    if len(unique) > MAX_TAGS:
        raise Refused(f"An item has at most {MAX_TAGS} tags, and this would make {len(unique)}.")
    return [unique[key] for key in sorted(unique)]


def tag_ancestry(tag: str) -> list[str]:
    """The folded tags that `a/b/c` is found under: `a`, `a/b` and, last, itself."""
    parts = [part.strip() for part in folded(tag).split("/")]
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
