"""What a carrier version pins beside its revisions: the entities that they name, and the relations among them."""

from collections.abc import Sequence

from octx_sag.knowledge.carriers import CarrierVersion, Pin, PinnedEntity, PinnedRelation, Ties
from octx_sag.storage import past, releases, sources
from octx_sag.storage.home import Home
from octx_sag.storage.items import load_revision
from octx_sag.storage.relations import relations_of
from octx_sag.workflows.sources.lookup import published_entities


def present_ties(home: Home, pins: Sequence[Pin]) -> Ties:
    """The entities and relations of these revisions, as the library and the items have them now."""
    entities = {pin.knowledge_id: named for pin in pins if (named := present_entities(home, pin))}
    return Ties(entities=entities, relations=present_relations(home, pins))


def present_entities(home: Home, pin: Pin) -> dict[str, PinnedEntity]:
    """The resolved entities that a revision names, by the IDs that its statements use."""
    with home.read() as db:
        revision = load_revision(db, pin.knowledge_id, pin.revision)
    analysis = revision.grounding.analysis
    if not analysis:
        return {}
    named = published_entities(home, analysis.analysis_id, analysis.revision, revision.content.entity_ids)
    return {
        local_id: PinnedEntity(**each.model_dump(include=set(PinnedEntity.model_fields)))
        for local_id, each in named.items()
        if each.resolved
    }


def present_relations(home: Home, pins: Sequence[Pin]) -> list[PinnedRelation]:
    """The relations that have both ends among `pins`."""
    chosen = {pin.knowledge_id for pin in pins}
    with home.read() as db:
        return [
            PinnedRelation(source_id=each.source_id, type=each.type, target_id=each.target_id, weight=each.weight)
            for pin in pins
            for each in relations_of(db, pin.knowledge_id)
            if each.source_id == pin.knowledge_id and each.target_id in chosen
        ]


def ties_of(home: Home, version: CarrierVersion) -> Ties:
    """What the version pins.

    A version that store schema 1 saved has no ties of its own. History gives them: as they were at its last Release,
    else when it was saved.
    """
    if version.ties:
        return version.ties
    chosen = [pin.knowledge_id for pin in version.pins]
    with home.read() as db:
        attempts = releases.releases(db, version.carrier_id)
        published = [r.created_at for r in attempts if r.status == "ready" and r.carrier_version == version.number]
        at = published[-1] if published else version.created_at
        entities = {pin.knowledge_id: named for pin in version.pins if (named := _entities_at(home, pin, at))}
        relations = [each for key in chosen for each in past.relations_from(db, key, at) if each.target_id in chosen]
    return Ties(entities=entities, relations=relations)


def _entities_at(home: Home, pin: Pin, at: str) -> dict[str, PinnedEntity]:
    named = {}
    with home.read() as db:
        revision = load_revision(db, pin.knowledge_id, pin.revision)
        if not (binding := revision.grounding.analysis):
            return {}
        analysis = sources.load_analysis(db, binding.analysis_id, binding.revision, shared=True)
        for entity in filter(None, map(analysis.find, revision.content.entity_ids)):
            if entity.status == "unresolved":
                continue
            owner = past.owner_at(db, entity.entity_id, entity.revision, at)
            shown = owner or entity
            named[entity.entity_id] = PinnedEntity(
                key=owner.object_id if owner else entity.entity_id,
                label=shown.label,
                level=shown.level,
                description=shown.description,
                qualifiers=() if owner else tuple(entity.qualifiers),
            )
    return named
