"""The entity catalog."""

from octx_sag.knowledge.sources.entities import Correction
from octx_sag.server.api.common import AtHome, Limit, Offset, Versioned, routes
from octx_sag.workflows.sources import bindings, catalog, corrections, recall
from octx_sag.workflows.sources.pages import Page

router = routes("Entities", "/api/entities")


class Correct(Versioned):
    """`expected_version` is the entry's `analysis_revision`."""

    correction: Correction


class Merge(Versioned):
    """`into` is another entity of the same window."""

    into: str


class Split(Versioned):
    """The IDs of the `mentions` that go to a new entity, and its `label`."""

    mentions: tuple[str, ...]
    label: str


@router.get("")
def list_entities(
    home: AtHome, q: str = "", window: str | None = None, limit: Limit = 50, offset: Offset = 0
) -> Page[catalog.CatalogEntry]:
    """The entities that have `q` in their label or in a mention, newest first."""
    return catalog.list_entities(home, q, window=window, limit=limit, offset=offset)


@router.get("/{entity}")
def get_entity(home: AtHome, entity: str) -> catalog.EntityDetail:
    """An entity, with each mention in its excerpt."""
    return catalog.get_entity(home, entity)


@router.get("/{entity}/knowledge")
def entity_knowledge(home: AtHome, entity: str) -> Page[bindings.BoundItem]:
    """The items that name an entity."""
    return bindings.knowledge_about(home, entity)


@router.get("/{entity}/pairs")
def recall_entity(home: AtHome, entity: str, name: str | None = None) -> Page[recall.Pair]:
    """The entities of other windows that share a name with this one, or that have `name`."""
    return recall.recall(home, entity, name=name)


@router.post("/{entity}/corrections")
def correct_entity(home: AtHome, entity: str, body: Correct) -> catalog.CatalogEntry:
    """Correct an entity. Its knowledge stays as it is until the correction is applied there."""
    return corrections.correct_entity(
        home,
        entity,
        correction=body.correction,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/{entity}/merge")
def merge_entity(home: AtHome, entity: str, body: Merge) -> catalog.CatalogEntry:
    """Hand all of an entity's mentions to another, and give that one."""
    return corrections.merge_entity(
        home,
        entity,
        into=body.into,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/{entity}/split")
def split_entity(home: AtHome, entity: str, body: Split) -> catalog.CatalogEntry:
    """Hand some of an entity's mentions to a new entity, and give that one."""
    return corrections.split_entity(
        home,
        entity,
        mentions=body.mentions,
        label=body.label,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )
