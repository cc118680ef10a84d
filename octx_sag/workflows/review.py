"""What a person does with a pending draft: save it as new, merge it into an item, update an item, or ignore it."""

import json
import sqlite3
from collections.abc import Sequence

from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.content import Content, Grounding
from octx_sag.knowledge.diffs import ContentDiff, diff_content
from octx_sag.knowledge.drafts import Action, Draft, DraftStatus, DraftSummary, ProposedRelation
from octx_sag.knowledge.items import CAUSAL_RELATIONS, Item, ItemSummary, RelationType
from octx_sag.knowledge.pages import page
from octx_sag.storage import drafts as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.items import find_summary, label_with_id, load_item
from octx_sag.storage.relations import add_relation
from octx_sag.workflows.items import create_item, list_items, revise_item
from octx_sag.workflows.writes import actor_or_user, check_version, replayable

_STATUS: dict[Action, DraftStatus] = {"save_new": "saved", "merge": "merged", "update": "updated"}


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


class DraftReview(Model):
    """All that a person needs in order to decide on a draft.

    Attributes:
        target: The item asked about, else the one that the draft's proposal names.
        diff: What a merge or an update would do to the target's content.
        similar: Items that hold every word of the draft's title.
    """

    draft: Draft
    content: Content
    markdown: str
    topic: str
    tags: list[str]
    relations: list[RelationReview]
    target: ItemSummary | None
    diff: ContentDiff | None
    similar: list[ItemSummary]


class Approval(Model):
    """An approved draft and its item. `notes` says which relations could not be made, or not yet."""

    draft: DraftSummary
    item: Item
    notes: list[str]


class BatchApproval(Model):
    """The drafts of a batch that were saved as new, and those that need a look of their own."""

    approved: list[Approval]
    left: list[DraftSummary]


def review_draft(home: Home, draft: str, target: str | None = None) -> DraftReview:
    """Lay a draft out for review, beside `target` if one is given. Nothing changes."""
    with home.read() as db:
        found = store.load_draft(db, draft)
        content, proposal = found.bundle.content(), found.bundle.resolution_proposal
        target = target or (proposal.target_item_id if proposal else None)
        item = load_item(db, target) if target else None
        topic, tags = _labels(db, found)
        return DraftReview(
            draft=found,
            content=content,
            markdown=page(content),
            topic=topic,
            tags=tags,
            relations=_relations(db, found),
            target=find_summary(db, item.knowledge_id) if item else None,
            diff=diff_content(item.head.content, content, f"revision {item.revision}", "draft") if item else None,
            similar=list_items(home, found.title, limit=5).items,
        )


@replayable
def approve_draft(
    home: Home,
    draft: str,
    action: Action = "save_new",
    *,
    expected_version: int,
    target: str | None = None,
    expected_target_version: int | None = None,
    content: Content | None = None,
    accept_relations: Sequence[int] = (),
    drop_relations: Sequence[int] = (),
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Approval:
    """Write a draft as a retained revision, with its relations, in one transaction.

    Merge and update both replace the target's content whole. A merge keeps the target's topic and adds the draft's
    tags; an update takes the draft's topic and tags.

    Args:
        target: Defaults to the one in the draft's proposal.
        expected_target_version: Defaults to the proposal's, if the target is the proposal's.
        content: What the reviewer made of the draft. Defaults to the draft's own.
        accept_relations: The indexes of causal relations to make. Other relations are made unless dropped.

    Raises:
        Conflict: The draft or the target has changed.
        ConfirmationRequired: A causal relation was neither accepted nor dropped.
    """
    if action not in _STATUS:
        raise Refused(f"An action is one of {', '.join(_STATUS)}, not {action!r}.")
    if action == "save_new" and target:
        raise Refused("A draft that is saved as new has no target.")
    actor = actor_or_user(actor)
    with home.write() as db:
        found = _pending(db, draft, expected_version)
        kept = _kept_relations(db, found, accept_relations, drop_relations)
        content = content or found.bundle.content()
        topic, tags = _labels(db, found)
        if action == "save_new":
            grounding = _grounding(found, content, Grounding())
            item = create_item(
                home, content, grounding, topic=topic, tags=tags, retain=True, reason=reason, actor=actor
            )
        else:
            before, version = _target(db, found, target, expected_target_version)
            item = revise_item(
                home,
                before.knowledge_id,
                content,
                _grounding(found, content, before.head.grounding),
                expected_version=version,
                topic=(before.topic or topic) if action == "merge" else topic,
                tags=[*before.tags, *tags] if action == "merge" else tags,
                retain=True,
                reason=reason,
                actor=actor,
            )
        found = store.resolve(
            db,
            found.draft_id,
            _STATUS[action],
            knowledge_id=item.knowledge_id,
            kept_relations=kept,
            actor=actor,
            reason=reason,
            at=now(),
        )
        return Approval(draft=_summary(found), item=item, notes=_make_relations(db, found))


@replayable
def approve_batch(
    home: Home, batch: str, *, reason: str = "", actor: str | None = None, request_id: str | None = None
) -> BatchApproval:
    """Save a batch's pending drafts as new, but for those with a causal relation or a merge or update proposal."""
    approved, left = [], []
    with home.write() as db:
        for draft in store.summaries(db, "pending", store.load_batch(db, batch)[0]):
            bundle = store.load_draft(db, draft.draft_id).bundle
            targeted = bundle.resolution_proposal and bundle.resolution_proposal.target_item_id
            if targeted or any(relation.type in CAUSAL_RELATIONS for relation in bundle.relations):
                left.append(draft)
            else:
                approved.append(
                    approve_draft(home, draft.draft_id, expected_version=draft.version, reason=reason, actor=actor)
                )
    return BatchApproval(approved=approved, left=left)


@replayable
def ignore_draft(
    home: Home,
    draft: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> DraftSummary:
    """Close a draft without making knowledge of it."""
    with home.write() as db:
        draft_id = _pending(db, draft, expected_version).draft_id
        return _summary(store.resolve(db, draft_id, "ignored", actor=actor_or_user(actor), reason=reason, at=now()))


def _pending(db: sqlite3.Connection, draft: str, expected_version: int) -> Draft:
    found = store.load_draft(db, draft)
    name = f"The draft {short_id(found.draft_id)}"
    if found.status != "pending":
        raise Conflict(f"{name} has already been reviewed: it was {found.status}.")
    check_version(name, expected_version, found.version)
    return found


def _summary(draft: Draft) -> DraftSummary:
    return DraftSummary(**{name: getattr(draft, name) for name in DraftSummary.model_fields})


def _labels(db: sqlite3.Connection, draft: Draft) -> tuple[str, list[str]]:
    bundle = draft.bundle
    topic = label_with_id(db, "topic", bundle.topic_id) if bundle.topic_id else None
    known = (label_with_id(db, "tag", tag_id) for tag_id in bundle.tag_ids)
    return topic.name if topic else bundle.topic, [*bundle.tags, *(tag.name for tag in known if tag)]


def _target(db: sqlite3.Connection, draft: Draft, target: str | None, version: int | None) -> tuple[Item, int]:
    proposal = draft.bundle.resolution_proposal
    target = target or (proposal.target_item_id if proposal else None)
    if not target:
        raise Refused(f"The draft {short_id(draft.draft_id)} proposes no target. Name the item to change.")
    item = load_item(db, target)
    if version is None and proposal and proposal.target_item_id == item.knowledge_id:
        version = proposal.expected_target_version
    if version is None:
        raise Refused("Give the version of the target that you reviewed.")
    return item, version


def _grounding(draft: Draft, content: Content, earlier: Grounding) -> Grounding:
    """The draft's grounding, with whatever of the target's the reviewed content still rests on."""
    sources = {source.evidence_id: source for source in earlier.evidence}
    sources |= {source.evidence_id: source for source in draft.bundle.sources()}
    provenance = draft.provenance.model_dump(exclude_none=True)
    return Grounding(
        provenance=provenance | {"provider": draft.provider, "draft_id": draft.draft_id},
        analysis=earlier.analysis if content.statements else None,
        evidence=list(sources.values()),
    ).narrowed_to(content)


def _relations(db: sqlite3.Connection, draft: Draft) -> list[RelationReview]:
    return [
        RelationReview(
            index=index,
            type=relation.type,
            incoming=relation.direction == "incoming",
            other_title=_other_end(db, draft, relation).title,
            needs_decision=relation.type in CAUSAL_RELATIONS,
        )
        for index, relation in enumerate(draft.bundle.relations)
    ]


def _other_end(db: sqlite3.Connection, draft: Draft, relation: ProposedRelation) -> Draft | Item:
    if relation.target_kind == "draft":
        return store.sibling(db, draft, relation.target_id)
    return load_item(db, relation.target_id)


def _kept_relations(db: sqlite3.Connection, draft: Draft, accept: Sequence[int], drop: Sequence[int]) -> list[int]:
    indexes = range(len(draft.bundle.relations))
    for index in (*accept, *drop):
        if index not in indexes:
            raise Refused(f"The draft {short_id(draft.draft_id)} has no relation {index}.")
    undecided = [each for each in _relations(db, draft) if each.needs_decision and each.index not in (*accept, *drop)]
    if undecided:
        raise ConfirmationRequired(
            "A causal relation needs a decision of its own. Accept or drop each, by its index:\n"
            + "\n".join(map(str, undecided)),
            {"draft_id": draft.draft_id, "relations": [each.to_dict() for each in undecided]},
        )
    return [index for index in indexes if index not in drop]


def _make_relations(db: sqlite3.Connection, draft: Draft) -> list[str]:
    """Make the relations of a draft that was just approved, and those that waited for it."""
    for waiting in store.approved_with_relations(db, draft.batch_id):
        for relation in (waiting.bundle.relations[index] for index in waiting.kept_relations):
            if (relation.target_kind, relation.target_id) == ("draft", draft.client_bundle_id):
                _make_relation(db, waiting, relation)
    obstacles = {index: _make_relation(db, draft, draft.bundle.relations[index]) for index in draft.kept_relations}
    return [f"Relation {index} {obstacle}." for index, obstacle in obstacles.items() if obstacle]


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
    selectors = [draft.bundle.evidence_selectors[index].to_dict() for index in relation.evidence_selector_indexes]
    add_relation(db, (source, relation.type, target), relation.weight, json.dumps(selectors), draft.actor, now())
    return None
