"""Relations between knowledge items. They belong to neither item, so they change no version."""

from typing import get_args

from octx_sag.errors import NotFound, Refused
from octx_sag.knowledge.items import CAUSAL_RELATIONS, Relation, RelationType
from octx_sag.storage import relations as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.items import item_id
from octx_sag.workflows.writes import actor_or_user, replayable


@replayable("relate_items")
def relate_items(
    home: Home,
    source: str,
    relation: RelationType,
    target: str,
    *,
    weight: float | None = None,
    evidence: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> list[Relation]:
    """Link two items, and return the source's relations. A causal link needs `evidence`, which stays private."""
    if relation not in get_args(RelationType):
        raise Refused(f"{relation!r} is not a type of relation. Choose from: {', '.join(get_args(RelationType))}.")
    if relation in CAUSAL_RELATIONS and not evidence.strip():
        raise Refused(f"A relation of type {relation!r} needs evidence.")
    if weight is not None and not 0 < weight <= 1:
        raise Refused("A weight is above 0 and at most 1.")
    with home.write() as db:
        source_id, target_id = item_id(db, source), item_id(db, target)
        if source_id == target_id:
            raise Refused("An item cannot relate to itself.")
        store.add_relation(db, (source_id, relation, target_id), weight, evidence, actor_or_user(actor), now())
        return store.relations_of(db, source_id)


@replayable("unrelate_items")
def unrelate_items(
    home: Home, source: str, relation: RelationType, target: str, *, request_id: str | None = None
) -> list[Relation]:
    """Remove a link, and return the source's relations."""
    with home.write() as db:
        source_id = item_id(db, source)
        if not store.remove_relation(db, (source_id, relation, item_id(db, target)), now()):
            raise NotFound(f"There is no relation {relation!r} from {source} to {target}.")
        return store.relations_of(db, source_id)


def list_relations(home: Home, item: str) -> list[Relation]:
    """The relations that start or end at an item."""
    with home.read() as db:
        return store.relations_of(db, item_id(db, item))
