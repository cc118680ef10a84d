"""The library: objects under which a person has gathered the entities of different windows.

An object refers to window entities and never replaces their IDs. Each change is a new revision.
"""

from typing import Literal

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.entities import Entity, Level

MemberState = Literal["current", "corrected", "merged_away", "unreadable"]


class Member(Model):
    """One exact revision of a window entity, with the mentions and the reason on which it was taken in."""

    analysis_id: str
    entity_id: str
    entity_revision: int
    mention_ids: list[str]
    rationale: str


class LibraryObject(Model):
    """One immutable revision of an object. `review_id` is the link review that made it, if one did."""

    object_id: str
    revision: int
    level: Level
    label: str
    description: str
    members: list[Member]
    review_id: str | None
    reason: str
    actor: str
    created_at: str

    def member(self, entity_id: str) -> Member:
        """The member for that entity.

        Raises:
            Refused: It is not one.
        """
        for member in self.members:
            if member.entity_id == entity_id:
                return member
        raise Refused(f"The entity {entity_id} is not a member of {self.label!r}.")


class Owner(Model):
    """The head of the object that owns an entity, and the entity revision that it holds."""

    object_id: str
    revision: int
    label: str
    entity_revision: int


def as_member(analysis_id: str, entity: Entity, rationale: str) -> Member:
    """Pin `entity` with its mentions."""
    return Member(
        analysis_id=analysis_id,
        entity_id=entity.entity_id,
        entity_revision=entity.revision,
        mention_ids=[mention.mention_id for mention in entity.mentions],
        rationale=rationale,
    )


def membership_obstacle(entity: Entity, level: Level) -> str | None:
    """Why `entity` cannot belong to an object at `level`."""
    if entity.status == "unresolved":
        return f"{entity.label!r} is unresolved."
    if entity.level != level:
        return f"{entity.label!r} is at the level {entity.level!r}, not {level!r}."
    return None


def is_stale(bound: Entity | None, head: Entity | None, owner: Owner | None) -> bool:
    """Whether knowledge that is `bound` to an entity disagrees with the catalog or the library about it."""
    if not bound or not head:
        return True
    return bound.revision != head.revision or (owner is not None and owner.entity_revision != bound.revision)
