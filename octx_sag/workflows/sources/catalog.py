"""The entity catalog: the current entities of every window. Finding two by one name does not make them one."""

import sqlite3
from functools import cache

from octx_sag.errors import NotFound
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.entities import Analysis, Entity, EntityStatus, Level
from octx_sag.knowledge.sources.library import Owner
from octx_sag.knowledge.sources.links import recall_key
from octx_sag.knowledge.sources.windows import Passage, SourceState, passage
from octx_sag.storage import library, sources
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.sources.origins import source_checker
from octx_sag.workflows.sources.pages import Page, read_page


class CatalogEntry(Model):
    """A current entity, and where it belongs. A correction quotes `analysis_revision` as its expected version."""

    entity: Entity
    analysis_id: str
    analysis_revision: int
    window_id: str
    source_name: str
    source: SourceState
    owner: Owner | None


class EntityDetail(CatalogEntry):
    """An entry with each mention in its excerpt, by mention ID. A deleted window has no passages."""

    passages: dict[str, Passage | None]


class EntityChange(Model):
    """An entity as one analysis revision left it: None if that revision merged it away."""

    revision: int
    entity: Entity | None
    reason: str
    actor: str
    created_at: str


class Catalog:
    """Reads entries within one transaction, loading each analysis, window and source once."""

    def __init__(self, home: Home, db: sqlite3.Connection) -> None:
        self._db = db
        self.analysis = cache(lambda analysis_id: sources.load_analysis(db, analysis_id))
        self.window = cache(lambda window_id: sources.load_window(db, window_id))
        check = source_checker(home)
        self._source = cache(lambda window_id: check(self.window(window_id)))

    def locate(self, given: str) -> tuple[Analysis, Entity]:
        """A current entity and the head of its analysis.

        Raises:
            NotFound: There is no such entity, or it was merged into another.
        """
        entity_id, analysis_id = sources.locate_entity(self._db, given)
        head = self.analysis(analysis_id)
        if entity := head.find(entity_id):
            return head, entity
        raise NotFound(f"The entity {short_id(entity_id)} was merged into another. Its history says when.")

    def entry(self, given: str) -> CatalogEntry:
        """The entry of a current entity."""
        head, entity = self.locate(given)
        return CatalogEntry(
            entity=entity,
            analysis_id=head.analysis_id,
            analysis_revision=head.revision,
            window_id=head.window_id,
            source_name=self.window(head.window_id).origin.label,
            source=self._source(head.window_id),
            owner=library.owner_of(self._db, entity.entity_id),
        )


def list_entities(
    home: Home,
    query: str = "",
    *,
    window: str | None = None,
    level: Level | None = None,
    status: EntityStatus | None = None,
    limit: int | None = 50,
    offset: int = 0,
) -> Page[CatalogEntry]:
    """The entities that have `query` in their label or in a mention, newest first."""
    with home.read() as db:
        ids = sources.entity_ids(db, recall_key(query), window and sources.window_id(db, window), level, status)
        return read_page(ids, Catalog(home, db).entry, limit, offset)


def get_entity(home: Home, entity: str) -> EntityDetail:
    """A current entity, with its mentions in place."""
    with home.read() as db:
        catalog = Catalog(home, db)
        entry = catalog.entry(entity)
        excerpts = catalog.window(entry.window_id).excerpts
    passages = {mention.mention_id: passage(excerpts, mention.span) for mention in entry.entity.mentions}
    return EntityDetail(**dict(entry), passages=passages)


def entity_history(home: Home, entity: str) -> list[EntityChange]:
    """Each revision that changed an entity, oldest first."""
    with home.read() as db:
        entity_id, analysis_id = sources.locate_entity(db, entity)
        changes, before = [], None
        for number in range(1, sources.load_analysis(db, analysis_id).revision + 1):
            analysis = sources.load_analysis(db, analysis_id, number)
            if (after := analysis.find(entity_id)) != before:
                facts = analysis.model_dump(include={"revision", "reason", "actor", "created_at"})
                changes.append(EntityChange(entity=after, **facts))
            before = after
        return changes
