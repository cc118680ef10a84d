"""The relations that a draft proposes: which a person must decide on, and making them once both ends exist."""

import json
import sqlite3
from collections.abc import Sequence

from octx_sag.errors import ConfirmationRequired, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.drafts import Draft, ProposedRelation
from octx_sag.knowledge.items import WEIGHTY_RELATIONS, Item, RelationType
from octx_sag.storage import drafts as store
from octx_sag.storage.clock import now
from octx_sag.storage.ids import short_id
from octx_sag.storage.items import load_item
from octx_sag.storage.relations import add_relation


class RelationReview(Model):
    """A proposed relation, by its index in the bundle. One that `needs_decision` must be accepted or dropped."""

    index: int
    type: RelationType
    incoming: bool
    other_title: str
    needs_decision: bool

    def __str__(self) -> str:
        ends = ["this draft", repr(self.other_title)][:: -1 if self.incoming else 1]
        return f"[{self.index}] {ends[0]} --{self.type}--> {ends[1]}"


def proposed_relations(db: sqlite3.Connection, draft: Draft) -> list[RelationReview]:
    """The draft's relations, as a reviewer sees them."""
    return [
        RelationReview(
            index=index,
            type=relation.type,
            incoming=relation.direction == "incoming",
            other_title=_other_end(db, draft, relation).title,
            needs_decision=relation.type in WEIGHTY_RELATIONS,
        )
        for index, relation in enumerate(draft.bundle.relations)
    ]


def kept_relations(db: sqlite3.Connection, draft: Draft, accept: Sequence[int], drop: Sequence[int]) -> list[int]:
    """The indexes of the relations to make.

    Raises:
        ConfirmationRequired: A causal or superseding one was neither accepted nor dropped.
    """
    indexes = range(len(draft.bundle.relations))
    for index in (*accept, *drop):
        if index not in indexes:
            raise Refused(f"The draft {short_id(draft.draft_id)} has no relation {index}.")
    undecided = [
        each for each in proposed_relations(db, draft) if each.needs_decision and each.index not in (*accept, *drop)
    ]
    if undecided:
        raise ConfirmationRequired(
            "A causal or superseding relation needs a decision of its own. Accept or drop each, by its index:\n"
            + "\n".join(map(str, undecided)),
            {"draft_id": draft.draft_id, "relations": [each.to_dict() for each in undecided]},
        )
    return [index for index in indexes if index not in drop]


def make_relations(db: sqlite3.Connection, draft: Draft) -> list[str]:
    """Make the relations of a draft that was just approved, and those that waited for it."""
    for waiting in store.approved_with_relations(db, draft.batch_id):
        for relation in (waiting.bundle.relations[index] for index in waiting.kept_relations):
            if (relation.target_kind, relation.target_id) == ("draft", draft.client_bundle_id):
                _make_relation(db, waiting, relation)
    obstacles = {index: _make_relation(db, draft, draft.bundle.relations[index]) for index in draft.kept_relations}
    return [f"Relation {index} {obstacle}." for index, obstacle in obstacles.items() if obstacle]


def _other_end(db: sqlite3.Connection, draft: Draft, relation: ProposedRelation) -> Draft | Item:
    if relation.target_kind == "draft":
        return store.sibling(db, draft, relation.target_id)
    return load_item(db, relation.target_id)


def _make_relation(db: sqlite3.Connection, draft: Draft, relation: ProposedRelation) -> str | None:
    """Make one relation, or say what stands in its way."""
    other = _other_end(db, draft, relation)
    if other.status == "pending":
        return f"will be made when {other.title!r} is approved"
    if not other.knowledge_id or load_item(db, other.knowledge_id).status == "discarded":
        return f"was left out: {other.title!r} was {'discarded' if other.knowledge_id else 'ignored'}"
    if other.knowledge_id == draft.knowledge_id:
        return "was left out: both of its ends are now one item"
    assert draft.knowledge_id and draft.actor
    source, target = [draft.knowledge_id, other.knowledge_id][:: -1 if relation.direction == "incoming" else 1]
    selectors = [
        draft.bundle.evidence_selectors[index].to_dict() for index in dict.fromkeys(relation.evidence_selector_indexes)
    ]
    add_relation(db, (source, relation.type, target), relation.weight, json.dumps(selectors), draft.actor, now())
    return None
