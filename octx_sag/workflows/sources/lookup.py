"""What carriers and publishing need to know about the entities and the source behind a revision."""

from collections.abc import Iterable
from typing import Literal

from octx_sag.errors import NotFound, Unreadable
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.entities import Level
from octx_sag.knowledge.sources.library import is_stale
from octx_sag.knowledge.sources.windows import SourceStatus
from octx_sag.storage import library, sources
from octx_sag.storage.home import Home
from octx_sag.workflows.sources.origins import source_state


class PublishedEntity(Model):
    """What an entity reference stands for outside its window. `key` is the ID of the object, or of the entity."""

    key: str
    origin: Literal["object", "entity"]
    label: str
    level: Level
    description: str
    qualifiers: tuple[str, ...]
    resolved: bool


def published_entities(
    home: Home, analysis_id: str, analysis_revision: int, entity_ids: Iterable[str]
) -> dict[str, PublishedEntity]:
    """For each entity of that analysis revision: the library object that holds it as it was then, else itself.

    IDs that the revision does not have are left out.
    """
    published = {}
    with home.read() as db:
        analysis = sources.load_analysis(db, analysis_id, analysis_revision, shared=True)
        for entity in filter(None, map(analysis.find, entity_ids)):
            owner = library.owner_of(db, entity.entity_id)
            held = (
                library.load_object(db, owner.object_id) if owner and owner.entity_revision == entity.revision else None
            )
            named = held or entity
            published[entity.entity_id] = PublishedEntity(
                key=held.object_id if held else entity.entity_id,
                origin="object" if held else "entity",
                label=named.label,
                level=named.level,
                description=named.description,
                # One member's qualifiers do not speak for the whole object.
                qualifiers=() if held else tuple(entity.qualifiers),
                resolved=entity.status != "unresolved",
            )
    return published


def stale_entities(home: Home, analysis_id: str, analysis_revision: int, entity_ids: Iterable[str]) -> list[str]:
    """Those of `entity_ids` that the catalog or the library now holds at another revision than the binding does."""
    with home.read() as db:
        head = sources.load_analysis(db, analysis_id, shared=True)
        bound = sources.load_analysis(db, analysis_id, analysis_revision, shared=True)
        return [each for each in entity_ids if is_stale(bound.find(each), head.find(each), library.owner_of(db, each))]


def source_status(home: Home, window_id: str) -> SourceStatus:
    """Whether the window's source can still be read as it was. Each call reads the source."""
    try:
        with home.read() as db:
            window = sources.load_window(db, window_id)
    except NotFound:
        return "missing"
    except Unreadable:
        return "invalid_source"
    return source_state(home, window).status
