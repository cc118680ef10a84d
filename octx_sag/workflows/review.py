"""What a person does with a pending draft: save it as new, merge it into an item, update an item, or ignore it."""

import sqlite3
from collections.abc import Mapping, Sequence

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.content import Content, Grounding
from octx_sag.knowledge.diffs import ContentDiff, diff_content
from octx_sag.knowledge.drafts import Action, Draft, DraftStatus, DraftSummary
from octx_sag.knowledge.items import WEIGHTY_RELATIONS, Item, ItemSummary, clean_tags
from octx_sag.knowledge.pages import page
from octx_sag.storage import drafts as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.items import find_summary, label_with_id, load_item
from octx_sag.workflows.draft_relations import RelationReview, kept_relations, make_relations, proposed_relations
from octx_sag.workflows.items import create_item, list_items, revise_item
from octx_sag.workflows.writes import actor_or_user, check_version, replayable

_STATUS: dict[Action, DraftStatus] = {"save_new": "saved", "merge": "merged", "update": "updated"}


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
            relations=proposed_relations(db, found),
            target=find_summary(db, item.knowledge_id) if item else None,
            diff=diff_content(item.head.content, content, f"revision {item.revision}", "draft") if item else None,
            similar=list_items(home, found.title, limit=5).items,
        )


@replayable("approve_draft")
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
        kept = kept_relations(db, found, accept_relations, drop_relations)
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
        return Approval(draft=_summary(found), item=item, notes=make_relations(db, found))


@replayable("approve_batch")
def approve_batch(
    home: Home,
    batch: str,
    *,
    drafts: Mapping[str, int] | None = None,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> BatchApproval:
    """Save a batch's pending drafts as new, but for those with a causal relation or a merge or update proposal.

    Args:
        drafts: The version of each draft that the person has seen, by its full ID. The others are left pending.

    Raises:
        Conflict: One of `drafts` has changed.
    """
    approved, left = [], []
    with home.write() as db:
        for draft_id, version in (drafts or {}).items():
            _pending(db, draft_id, version)
        for draft in store.summaries(db, "pending", store.load_batch(db, batch)[0]):
            bundle = store.load_draft(db, draft.draft_id).bundle
            targeted = bundle.resolution_proposal and bundle.resolution_proposal.target_item_id
            is_unseen = drafts is not None and draft.draft_id not in drafts
            if is_unseen or targeted or any(relation.type in WEIGHTY_RELATIONS for relation in bundle.relations):
                left.append(draft)
            else:
                approved.append(
                    approve_draft(home, draft.draft_id, expected_version=draft.version, reason=reason, actor=actor)
                )
    return BatchApproval(approved=approved, left=left)


@replayable("ignore_draft")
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


@replayable("reopen_draft")
def reopen_draft(
    home: Home,
    draft: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> DraftSummary:
    """Make an ignored draft pending again.

    Raises:
        Conflict: It is not ignored, or has changed.
    """
    with home.write() as db:
        found = store.load_draft(db, draft)
        name = f"The draft {short_id(found.draft_id)}"
        if found.status != "ignored":
            raise Conflict(f"{name} is {found.status}. Only an ignored draft can be reopened.")
        check_version(name, expected_version, found.version)
        return _summary(store.reopen(db, found.draft_id, actor_or_user(actor), reason, now()))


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
    return topic.name if topic else bundle.topic, clean_tags([*bundle.tags, *(tag.name for tag in known if tag)])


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
