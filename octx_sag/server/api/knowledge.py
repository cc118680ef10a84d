"""Knowledge items: revisions, decisions, labels, relations and evidence."""

from typing import Annotated

from fastapi import Query

from octx_sag.knowledge.content import Content
from octx_sag.knowledge.diffs import ContentDiff
from octx_sag.knowledge.items import Item, ItemHistory, ItemPage, Label, Relation, RelationType, Status, Verdict
from octx_sag.server.api.common import AtHome, Limit, Offset, Reasoned, Versioned, Write, routes
from octx_sag.workflows import items, relations
from octx_sag.workflows.sources import bindings

router = routes("Knowledge")


class NewItem(Reasoned):
    """An item is a candidate, unless `retain` is set."""

    content: Content
    topic: str | None = None
    tags: tuple[str, ...] = ()
    retain: bool = False


class Revise(Versioned):
    """A new revision inherits no decision."""

    content: Content
    retain: bool = False


class Decide(Versioned):
    """`revision` is a number. The default is the head."""

    verdict: Verdict
    revision: int | None = None


class Undo(Versioned):
    """`revision` is a number. The default is the revision that was decided on last."""

    revision: int | None = None


class Relabel(Write):
    """Tags to add and remove. An empty `topic` takes the item out of its topic."""

    expected_version: int
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    topic: str | None = None


class Relate(Write):
    """A causal relation needs `evidence`."""

    relation: RelationType
    target: str
    weight: float | None = None
    evidence: str = ""


class Rebind(Versioned):
    """`replace` maps an entity that the statements name to the one that they should name."""

    analysis_revision: int | None = None
    replace: dict[str, str] | None = None


@router.get("/knowledge")
def list_items(
    home: AtHome,
    q: str = "",
    status: Annotated[tuple[Status, ...], Query()] = (),
    kind: str | None = None,
    topic: str | None = None,
    tag: Annotated[tuple[str, ...], Query()] = (),
    analysis_id: str | None = None,
    stale: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> ItemPage:
    """The items that pass every filter, the last changed first."""
    return items.list_items(
        home,
        q,
        status=status,
        kind=kind,
        topic=topic,
        tags=tag,
        analysis_id=analysis_id,
        stale=stale,
        limit=limit,
        offset=offset,
    )


@router.post("/knowledge")
def create_item(home: AtHome, body: NewItem) -> Item:
    """Start an item."""
    return items.create_item(
        home,
        content=body.content,
        topic=body.topic,
        tags=body.tags,
        retain=body.retain,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/knowledge/{item}")
def get_item(home: AtHome, item: str) -> Item:
    """An item with its head revision."""
    return items.get_item(home, item)


@router.get("/knowledge/{item}/history")
def item_history(home: AtHome, item: str) -> ItemHistory:
    """Every revision, decision and change of labels."""
    return items.item_history(home, item)


@router.get("/knowledge/{item}/diff")
def diff_revisions(home: AtHome, item: str, old: int | None = None, new: int | None = None) -> ContentDiff:
    """Compare two revisions. The default is the head with the one before it."""
    return items.diff_revisions(home, item, old, new)


@router.get("/knowledge/{item}/source")
def item_source(home: AtHome, item: str, revision: int | None = None) -> bindings.ItemSource:
    """The evidence of an extracted revision, each quote in its excerpt."""
    return bindings.item_source(home, item, revision)


@router.post("/knowledge/{item}/revisions")
def revise_item(home: AtHome, item: str, body: Revise) -> Item:
    """Add a revision."""
    return items.revise_item(
        home,
        item,
        content=body.content,
        retain=body.retain,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/knowledge/{item}/decisions")
def decide_revision(home: AtHome, item: str, body: Decide) -> Item:
    """Retain or discard one exact revision."""
    return items.decide_revision(
        home,
        item,
        verdict=body.verdict,
        revision=body.revision,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/knowledge/{item}/undo")
def undo_decision(home: AtHome, item: str, body: Undo) -> Item:
    """Take back the last decision on a revision."""
    return items.undo_decision(
        home,
        item,
        revision=body.revision,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/knowledge/{item}/labels")
def label_item(home: AtHome, item: str, body: Relabel) -> Item:
    """Change the topic or the tags."""
    return items.label_item(
        home,
        item,
        add=body.add,
        remove=body.remove,
        topic=body.topic,
        expected_version=body.expected_version,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/knowledge/{item}/apply-correction")
def apply_correction(home: AtHome, item: str, body: Rebind) -> Item:
    """Bind an item to its corrected entities, as a new candidate revision."""
    return bindings.apply_correction(
        home,
        item,
        analysis_revision=body.analysis_revision,
        replace=body.replace,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/knowledge/{item}/relations")
def list_relations(home: AtHome, item: str) -> list[Relation]:
    """The relations that start or end at an item."""
    return relations.list_relations(home, item)


@router.post("/knowledge/{item}/relations")
def relate_items(home: AtHome, item: str, body: Relate) -> list[Relation]:
    """Link an item to another."""
    return relations.relate_items(
        home,
        item,
        relation=body.relation,
        target=body.target,
        weight=body.weight,
        evidence=body.evidence,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.delete("/knowledge/{item}/relations/{relation}/{target}")
def unrelate_items(
    home: AtHome, item: str, relation: RelationType, target: str, request_id: str | None = None
) -> list[Relation]:
    """Remove a link."""
    return relations.unrelate_items(home, item, relation, target, request_id=request_id)


@router.get("/topics")
def list_topics(home: AtHome) -> list[Label]:
    """Every topic."""
    return items.list_labels(home, "topic")


@router.get("/tags")
def list_tags(home: AtHome) -> list[Label]:
    """Every tag."""
    return items.list_labels(home, "tag")
