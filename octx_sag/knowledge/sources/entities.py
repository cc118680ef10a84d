"""The entities of one window, their mentions, and corrections. Identity here never reaches past the window."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import Field

from octx_sag.errors import NotFound, Refused
from octx_sag.knowledge.base import Model, trimmed
from octx_sag.knowledge.content import Span
from octx_sag.knowledge.forms import Lines, OptionalLine, OptionalParagraph

Level = Literal["object", "component", "instance", "version", "collection", "plan", "activity"]
EntityStatus = Literal["proposed", "unresolved"]
MentionBasis = Literal["explicit", "inference"]
Name = Annotated[str, trimmed(200)]


class Mention(Model):
    """One place where the source refers to an entity. A correction can hand it to another, but its span never moves."""

    mention_id: str
    span: Span
    basis: MentionBasis
    rationale: str


class Traits(Model):
    """What is said about an entity, apart from where it is mentioned."""

    label: Name
    level: Level
    description: OptionalParagraph = ""
    qualifiers: Lines = Field(
        default=[], description="What tells it from others of the same name, such as its project."
    )
    uncertainties: Lines = Field(default=[])
    status: EntityStatus = Field(
        default="proposed", description="unresolved: the source does not settle what is meant."
    )
    unresolved_reason: OptionalLine = ""
    candidates: list[str] = Field(default=[], description="Only if unresolved: IDs of the entities that it might be.")
    component: str | None = Field(
        default=None, description="Only for an instance or a version: the ID of its component."
    )
    members: list[str] = Field(default=[], description="Only for a collection: the IDs of its members.")

    @property
    def references(self) -> list[str]:
        """The other entities that it names."""
        return [*self.candidates, *filter(None, [self.component]), *self.members]

    def redirected(self, ids: Mapping[str, str]) -> Self:
        """With each reference that is a key of `ids` replaced by its value."""

        def each(old: list[str]) -> list[str]:
            return list(dict.fromkeys(ids.get(entity_id, entity_id) for entity_id in old))

        component = self.component and ids.get(self.component, self.component)
        update = {"candidates": each(self.candidates), "members": each(self.members), "component": component}
        return self.model_copy(update=update)


class Entity(Traits):
    """An entity as one analysis revision has it. `revision` is the analysis revision in which it last changed."""

    entity_id: str
    revision: int
    mentions: list[Mention]


class Analysis(Model):
    """One immutable revision of a window's entities."""

    analysis_id: str
    window_id: str
    revision: int
    entities: list[Entity]
    reason: str
    actor: str
    created_at: str

    def find(self, entity_id: str) -> Entity | None:
        """The entity, unless it came later or was merged away."""
        return next((entity for entity in self.entities if entity.entity_id == entity_id), None)

    def entity(self, entity_id: str) -> Entity:
        """The entity.

        Raises:
            NotFound: This revision does not have it.
        """
        if found := self.find(entity_id):
            return found
        raise NotFound(f"Revision {self.revision} of the window's analysis has no entity {entity_id}.")

    def successor(self, earlier: Entity) -> str | None:
        """The ID that stands for `earlier` here: its own, or that of the one entity that took all its mentions."""
        if self.find(earlier.entity_id):
            return earlier.entity_id
        moved = {mention.mention_id for mention in earlier.mentions}
        takers = [each.entity_id for each in self.entities if any(m.mention_id in moved for m in each.mentions)]
        return takers[0] if len(takers) == 1 else None


class Correction(Model):
    """Changes to one entity. None leaves a field alone, and "" clears `component`.

    Attributes:
        take: Mentions to take from other entities. One that is left with none is merged into this one.
    """

    label: Name | None = None
    level: Level | None = None
    description: OptionalParagraph | None = None
    qualifiers: Lines | None = None
    uncertainties: Lines | None = None
    status: EntityStatus | None = None
    unresolved_reason: OptionalLine | None = None
    candidates: list[str] | None = None
    component: str | None = None
    members: list[str] | None = None
    take: list[str] = Field(default=[])


def identity_problems(entities: Mapping[str, Traits]) -> Iterator[tuple[str, str, str]]:
    """The ID of each entity that breaks an identity rule, with the first reason and its explanation."""
    cyclic = _cyclic(entities)
    for entity_id, entity in entities.items():
        if absent := [other for other in entity.references if other not in entities]:
            yield entity_id, "missing_entity", f"It refers to {absent[0]!r}, which is unknown or was rejected."
        elif entity_id in cyclic:
            yield entity_id, "invalid_identity", "Its members form a cycle."
        elif problem := _level_problem(entity_id, entity, entities):
            yield entity_id, "invalid_identity", problem


def _level_problem(entity_id: str, entity: Traits, entities: Mapping[str, Traits]) -> str | None:
    if entity.component and entity.level not in ("instance", "version"):
        return "Only an instance or a version links to a component."
    if entity.component and entities[entity.component].level != "component":
        return "Its component is not at the level 'component'."
    if entity.members and entity.level != "collection":
        return "Only a collection has members."
    if len(set(entity.members)) < len(entity.members):
        return "It lists a member twice."
    if entity.status == "unresolved" and not entity.unresolved_reason:
        return "An unresolved entity needs a reason."
    if entity.candidates and entity.status != "unresolved":
        return "Only an unresolved entity has candidates."
    if any(other == entity_id or entities[other].level != entity.level for other in entity.candidates):
        return "Its candidates must be other entities at its own level."
    return None


def _cyclic(entities: Mapping[str, Traits]) -> set[str]:
    order = TopologicalSorter({entity_id: entity.members for entity_id, entity in entities.items()})
    with suppress(CycleError):  # The sorter still yields everything that no cycle holds back.
        order.prepare()
    stuck = set(entities)
    while ready := order.get_ready():
        stuck.difference_update(ready)
        order.done(*ready)
    return stuck


def corrected(head: Analysis, entity: Entity, correction: Correction) -> list[Entity]:
    """The entities of the revision after `head`. Only those that change get the new revision number.

    Args:
        entity: One of the head's, or a new one that has yet to take its mentions.

    Raises:
        Refused: Nothing would change, or an identity rule would break.
    """
    taken = set(correction.take)
    others = [each for each in head.entities if each.entity_id != entity.entity_id]
    changes = correction.model_dump(exclude_none=True, exclude={"take"})
    if correction.status == "proposed":
        changes = {"unresolved_reason": "", "candidates": []} | changes
    if correction.component == "":
        changes["component"] = None
    changes["mentions"] = entity.mentions + [m for each in others for m in each.mentions if m.mention_id in taken]
    if not changes["mentions"]:
        raise Refused("An entity needs at least one mention.")

    after = {each.entity_id: _without(each, taken) for each in head.entities}
    after[entity.entity_id] = entity.model_copy(update=changes)
    merged = {entity_id: entity.entity_id for entity_id, each in after.items() if not each.mentions}
    after = {
        entity_id: each.redirected(merged) if merged else each for entity_id, each in after.items() if each.mentions
    }
    if first_problem := next(identity_problems(after), None):
        entity_id, _, problem = first_problem
        raise Refused(f"{after[entity_id].label!r} would break a rule. {problem}")
    if list(after.values()) == head.entities:
        raise Refused("The correction changes nothing.")
    before = {each.entity_id: each for each in head.entities}
    return [
        each if each == before.get(entity_id) else each.model_copy(update={"revision": head.revision + 1})
        for entity_id, each in after.items()
    ]


def _without(entity: Entity, mention_ids: set[str]) -> Entity:
    return entity.model_copy(update={"mentions": [m for m in entity.mentions if m.mention_id not in mention_ids]})


def pick_mentions(mentions: Sequence[Mention], given: Sequence[str]) -> list[Mention]:
    """The mentions with these IDs, each given whole or by its end, in their own order.

    Raises:
        NotFound: An ID fits none of them, or several.
    """
    chosen = set()
    for text in given:
        found = [mention.mention_id for mention in mentions if mention.mention_id.endswith(text.lower())]
        if len(found) != 1:
            raise NotFound(f"{text!r} is not the ID of exactly one of the mentions to choose from.")
        chosen.add(found[0])
    return [mention for mention in mentions if mention.mention_id in chosen]
