"""Write and read knowledge items.

An `item` argument is a full or short ID. Each write is one transaction, or joins the caller's `home.write()`. It
takes the `expected_version` of the item, and raises `Conflict` without a change if that is stale.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, get_args

from octx import new_id
from octx_sag.errors import NotFound, Refused, Unreadable
from octx_sag.knowledge.base import Invalid, folded
from octx_sag.knowledge.content import Content, Grounding, unknown_entities
from octx_sag.knowledge.diffs import ContentDiff, diff_content
from octx_sag.knowledge.items import (
    Decision,
    Item,
    ItemHistory,
    ItemPage,
    Label,
    LabelChange,
    Revision,
    Status,
    Verdict,
    clean_label,
    clean_tags,
    head_of,
    standing_verdicts,
    status_after,
)
from octx_sag.storage import item_index
from octx_sag.storage import items as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.paging import page_end
from octx_sag.workflows.sources.lookup import published_entities, stale_entities
from octx_sag.workflows.writes import actor_or_user, check_version, replayable


@replayable("create_item")
def create_item(
    home: Home,
    content: Content,
    grounding: Grounding | None = None,
    *,
    topic: str | None = None,
    tags: Sequence[str] = (),
    retain: bool = False,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Start an item at version 1. It is a candidate, unless a person chose to `retain` it."""
    with home.write() as db:
        head = _add_revision(home, None, content, grounding or Grounding(), reason, actor)
        if retain:
            head = _add_decision(db, head, "retain", reason, actor)
        return _put(db, None, head, topic, tags, actor)


@replayable("revise_item")
def revise_item(
    home: Home,
    item: str,
    content: Content,
    grounding: Grounding | None = None,
    *,
    expected_version: int,
    topic: str | None = None,
    tags: Sequence[str] | None = None,
    retain: bool = False,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Add a revision, which inherits no decision. Grounding, topic and tags stay as they are unless given.

    Content and grounding equal to the head's make no new revision.
    """
    with home.write() as db:
        before = _load_for_write(db, item, expected_version)
        head = before.head
        grounding = grounding or head.grounding.narrowed_to(content)
        if (content, grounding) != (head.content, head.grounding):
            head = _add_revision(home, head, content, grounding, reason, actor)
        if retain and head.status != "retained":
            head = _add_decision(db, head, "retain", reason, actor)
        return _put(db, before, head, topic or before.topic, before.tags if tags is None else tags, actor)


@replayable("decide_revision")
def decide_revision(
    home: Home,
    item: str,
    verdict: Verdict,
    *,
    expected_version: int,
    revision: int | None = None,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Retain or discard one exact revision: the one with the number `revision`, else the head.

    If a candidate is discarded while an earlier revision is retained, that one becomes the head again.
    """
    if verdict not in get_args(Verdict):
        raise Refused(f"A decision is 'retain' or 'discard', not {verdict!r}.")
    with home.write() as db:
        before = _load_for_write(db, item, expected_version)
        target = before.head if revision is None else store.load_revision(db, before.knowledge_id, revision)
        _add_decision(db, target, verdict, reason, actor)
        return _put_decided(db, before, actor)


@replayable("undo_decision")
def undo_decision(
    home: Home,
    item: str,
    *,
    expected_version: int,
    revision: int | None = None,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Take back the last decision on a revision, which is then as it was before. Both stay in the history.

    Args:
        revision: Its number. The default is the revision of the item's last decision that still stands.
    """
    with home.write() as db:
        before = _load_for_write(db, item, expected_version)
        number = revision or store.last_decided(db, before.knowledge_id) or before.revision
        target = store.load_revision(db, before.knowledge_id, number)
        if not standing_verdicts(target.decisions):
            raise Refused(f"Revision {number} of {before.title!r} has no decision to take back.")
        _add_decision(db, target, "undo", reason, actor)
        return _put_decided(db, before, actor)


@replayable("label_item")
def label_item(
    home: Home,
    item: str,
    *,
    expected_version: int,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
    topic: str | None = None,
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Add and remove tags, or move the item to a topic (to none, with ""). Revision and decision stay."""
    with home.write() as db:
        before = _load_for_write(db, item, expected_version)
        removed = set(map(folded, remove))
        tags = [*(tag for tag in before.tags if folded(tag) not in removed), *add]
        return _put(db, before, before.head, before.topic if topic is None else topic, tags, actor)


def get_item(home: Home, item: str) -> Item:
    """An item with its head revision."""
    with home.read() as db:
        found = store.load_item(db, item)
        return found.model_copy(update={"stale": _is_marked_stale(home, found.knowledge_id, found.revision)})


def get_revision(home: Home, item: str, number: int) -> Revision:
    """One revision of an item."""
    with home.read() as db:
        return store.load_revision(db, store.item_id(db, item), number)


def item_history(home: Home, item: str) -> ItemHistory:
    """Every revision, decision and change of labels."""
    with home.read() as db:
        found = store.load_item(db, item)
        return ItemHistory(
            knowledge_id=found.knowledge_id,
            revisions=_revisions(db, found.knowledge_id),
            labels=store.label_changes(db, found.knowledge_id),
            reuses=store.count_reuses(db, found.knowledge_id),
        )


def diff_revisions(home: Home, item: str, old: int | None = None, new: int | None = None) -> ContentDiff:
    """Compare two revisions by number. `new` defaults to the head, and `old` to the one that `new` was made from."""
    with home.read() as db:
        after = get_item(home, item).head if new is None else get_revision(home, item, new)
        if old is None:
            old = store.revision_ids(db, after.knowledge_id).index(after.parent_id or after.revision_id) + 1
        before = get_revision(home, item, old)
    return diff_content(before.content, after.content, f"revision {before.number}", f"revision {after.number}")


def list_items(
    home: Home,
    query: str = "",
    *,
    status: Status | Sequence[Status] | None = None,
    kind: str | None = None,
    topic: str | None = None,
    tags: Sequence[str] = (),
    entity_id: str | None = None,
    analysis_id: str | None = None,
    stale: bool = False,
    limit: int | None = 50,
    offset: int = 0,
) -> ItemPage:
    """The items whose head revisions pass every filter, the last changed first.

    Args:
        query: Plain words, all of which must occur. Items that have them all in the title come first.
        status: One, or any of several.
        tags: A tag also finds those nested under it.
        entity_id: A window entity that a statement names.
        analysis_id: The entity analysis that the item is bound to.
        stale: Only those that name an entity that has been corrected since.
        limit: None for all.
    """
    filters = {"kind": kind, "topic": topic, "entity": entity_id, "analysis": analysis_id}
    facets = [item_index.facet(name, value) for name, value in filters.items() if value is not None]
    facets += [item_index.facet("tag", tag) for tag in tags]
    if status:
        facets.append(item_index.facet("status", *([status] if isinstance(status, str) else status)))
    end = page_end(limit, offset)
    with home.read() as db:
        # Staleness follows from the catalog and the library, so no index holds it.
        found = item_index.find(db, query, facets, (page_end(None, 0) if stale else end) + 1)
        bound = store.bound_items(db, found if stale else found[offset:end])
        marked = {recency: key for recency, key, number in bound if _is_marked_stale(home, key, number)}
        if stale:
            found = list(marked)
        stale_ids = set(marked.values())
        items = [
            each.model_copy(update={"stale": True}) if each.knowledge_id in stale_ids else each
            for each in store.summaries(db, found[offset:end])
        ]
        return ItemPage(items=items, next_offset=end if found[end:] else None)


def binding_is_stale(home: Home, revision: Revision) -> bool:
    """Whether an entity that the revision names is now held at another revision than it was bound to."""
    analysis = revision.grounding.analysis
    return bool(analysis and stale_entities(home, analysis.analysis_id, analysis.revision, revision.content.entity_ids))


def list_labels(home: Home, kind: store.LabelKind) -> list[Label]:
    """Every topic, or every tag, with the ID by which a draft can name it."""
    with home.read() as db:
        return store.labels(db, kind)


def _is_marked_stale(home: Home, knowledge_id: str, number: int) -> bool:
    # A damaged record is reported where it is read. It must not hide the other items of a list.
    with suppress(NotFound, Unreadable), home.read() as db:
        return binding_is_stale(home, store.load_revision(db, knowledge_id, number))
    return False


def _revisions(db: sqlite3.Connection, knowledge_id: str) -> list[Revision]:
    count = len(store.revision_ids(db, knowledge_id))
    return [store.load_revision(db, knowledge_id, number) for number in range(1, count + 1)]


def _put_decided(db: sqlite3.Connection, before: Item, actor: str | None) -> Item:
    head = head_of(_revisions(db, before.knowledge_id))
    return _put(db, before, head, before.topic, before.tags, actor, changed=True)


def _load_for_write(db: sqlite3.Connection, item: str, expected_version: int) -> Item:
    found = store.load_item(db, item)
    check_version(f"The knowledge item {short_id(found.knowledge_id)}", expected_version, found.version)
    return found


def _add_revision(
    home: Home,
    parent: Revision | None,
    content: Content,
    grounding: Grounding,
    reason: str,
    actor: str | None,
) -> Revision:
    analysis = grounding.analysis
    known = published_entities(home, analysis.analysis_id, analysis.revision, content.entity_ids) if analysis else {}
    if problems := list(unknown_entities(content, known)):
        raise Invalid(problems)
    with home.read() as db:
        # The parent is the head, which may have revisions after it that were turned down.
        count = len(store.revision_ids(db, parent.knowledge_id)) if parent else 0
    revision = Revision(
        revision_id=new_id(),
        knowledge_id=parent.knowledge_id if parent else new_id(),
        number=count + 1,
        parent_id=parent.revision_id if parent else None,
        actor=actor_or_user(actor),
        created_at=now(),
        reason=reason,
        digest=content.digest(),
        content=content,
        grounding=grounding,
        status="candidate",
        decisions=[],
    )
    with home.write() as db:
        store.add_revision(db, revision)
    return revision


def _add_decision(
    db: sqlite3.Connection, revision: Revision, verdict: Verdict | Literal["undo"], reason: str, actor: str | None
) -> Revision:
    decision = Decision(verdict=verdict, reason=reason, actor=actor_or_user(actor), decided_at=now())
    store.add_decision(db, revision.revision_id, decision)
    decisions = [*revision.decisions, decision]
    return revision.model_copy(update={"status": status_after(decisions), "decisions": decisions})


def _put(
    db: sqlite3.Connection,
    before: Item | None,
    head: Revision,
    topic: str | None,
    tags: Sequence[str],
    actor: str | None,
    *,
    changed: bool = False,
) -> Item:
    """Make `head` and the labels the item's present state. The version rises only if something changed."""
    topic = store.intern_label(db, "topic", clean_label(topic, "topic")) if topic else None
    tags = [store.intern_label(db, "tag", tag) for tag in clean_tags(tags)]
    if (topic, tags) != ((before.topic, before.tags) if before else (None, [])):
        change = LabelChange(topic=topic, tags=tags, actor=actor_or_user(actor), changed_at=now())
        store.add_label_change(db, head.knowledge_id, change)
    elif before and head is before.head and not changed:
        return before
    item = Item(
        knowledge_id=head.knowledge_id,
        version=before.version + 1 if before else 1,
        revision=head.number,
        status=head.status,
        kind=head.content.kind,
        title=head.content.title,
        summary=head.content.summary,
        topic=topic,
        tags=tags,
        updated_at=now(),
        head=head,
    )
    store.put_item(db, item)
    return item
