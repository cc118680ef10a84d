"""Write, read and delete a data source in the engine's own tables."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import delete, insert, select, update
from zleap.sag import db as models

from octx_sag.engines.rows import Row, Rows, scoped_id
from octx_sag.engines.zleap.access import Database
from octx_sag.storage.index import batches

# Short transactions keep a SQLite reader from waiting, and each statement inside the engine's time limit.
BATCH_ROWS = 1000
_NAME_CHARACTERS = 100
_PLACE = ("id", "source_type", "source_id", "rank", "content", "extra_data")
# `Rows.digest` covers these. With another column, every installed data source would look changed.
_COLUMNS = {
    models.Article: ("id", "title", "content", "extra_data"),
    models.ChatConversation: ("id", "title", "extra_data"),
    models.SourceChunk: (*_PLACE, "heading"),
    models.SourceEvent: (
        *_PLACE,
        *("chunk_id", "level", "parent_id", "title", "summary", "category", "keywords", "start_time", "end_time"),
    ),
    models.Entity: ("id", "type", "name", "normalized_name", "description", "extra_data"),
    models.EventEntity: ("id", "event_id", "entity_id", "weight", "description"),
}
_ROWS_OF_COLLECTION = {
    "source_chunks": models.SourceChunk,
    "event_vectors_wide": models.SourceEvent,
    "entity_vectors": models.Entity,
    "event_entity_vectors": models.EventEntity,
}


async def data_source_names(db: Database) -> dict[str, str]:
    """The name of every data source, by its ID."""
    async with db.connect() as connection:
        return {row.id: row.name for row in await connection.execute(select(models.DataSource))}


async def add_hidden(connection: Any, data_source_id: str, name: str, description: str) -> None:
    """Add an empty data source that the engine's searches pass over, even those that name it."""
    values = {"id": data_source_id, "name": name.replace("\0", "")[:_NAME_CHARACTERS], "description": description}
    await connection.execute(insert(models.DataSource).values(values))
    await connection.execute(insert(models.SAGDataSourceManifest).values(data_source_id=data_source_id, active=False))


async def set_searchable(connection: Any, data_source_id: str, is_searchable: bool) -> None:
    """Show a data source to the engine's searches, or hide it."""
    manifest = models.SAGDataSourceManifest
    changes = {"active": is_searchable, "revision": manifest.revision + 1}
    await connection.execute(update(manifest).where(manifest.data_source_id == data_source_id).values(changes))


async def write_rows(db: Database, data_source_id: str, rows: Rows) -> None:
    """Insert the rows, each after those that it refers to."""
    type_ids = {row["type"]: scoped_id(data_source_id, f"type {row['type']}") for row in rows.entities}
    events = sorted(rows.events, key=lambda row: row["level"])
    owned = {
        models.Article: (row | {"status": "COMPLETED", "parse_status": "COMPLETED"} for row in rows.articles),
        models.SourceChunk: (
            row | {"article_id": row["source_id"], "chunk_length": len(row["content"])} for row in rows.chunks
        ),
        models.SourceEvent: (row | {"article_id": row["source_id"], "type": row["source_type"]} for row in events),
        models.EntityType: (
            {"id": key, "scope": "source", "type": name, "name": name} for name, key in type_ids.items()
        ),
        models.Entity: (row | {"entity_type_id": type_ids[row["type"]]} for row in rows.entities),
        models.EventEntity: rows.links,
    }
    for model, table in owned.items():
        owner = {} if model is models.EventEntity else {"data_source_id": data_source_id}
        for batch in batches(table, BATCH_ROWS):
            async with db.begin() as connection:
                await connection.execute(insert(model.__table__).values(owner), batch)


async def read_rows(db: Database, data_source_id: str) -> Rows:
    """What the engine's searches see of a data source, at one moment."""
    async with _snapshot(db) as connection:

        async def read(model: Any, *conditions: Any, also: tuple[str, ...] = ()) -> list[Row]:
            columns = [getattr(model, name) for name in (*_COLUMNS[model], *also)]
            result = await connection.execute(_of_source(select(*columns), model, data_source_id).where(*conditions))
            return [row._asdict() for row in result]

        manifest = models.SAGSourceManifest
        managed = await connection.execute(select(manifest).where(manifest.data_source_id == data_source_id))
        # A source that `process_source` manages may hold old and unfinished generations beside the one that serves.
        serving = {row.source_id: row.active_generation_id if row.status == "ready" else "" for row in managed}
        chunks, events = (
            [row for row in table if row.pop("generation_id") == serving.get(row["source_id"])]
            for table in (
                await read(models.SourceChunk, also=("generation_id",)),
                await read(models.SourceEvent, models.SourceEvent.not_deleted(), also=("generation_id",)),
            )
        )
        event_ids = {row["id"] for row in events}
        links = [row for row in await read(models.EventEntity) if row["event_id"] in event_ids]
        articles, conversations = await read(models.Article), await read(models.ChatConversation)
        return Rows(articles, conversations, chunks, events, await read(models.Entity), links)


async def entry_ids(db: Database, data_source_id: str, collection: str) -> list[str]:
    """The IDs that the data source may have in a collection. Rows come before their vectors and go after them."""
    return await _ids(db, _ROWS_OF_COLLECTION[collection], data_source_id)


async def delete_rows(db: Database, data_source_id: str) -> None:
    """Delete the data source with all its rows."""
    large = (models.EventEntity, models.SourceEvent, models.SourceChunk, models.Entity, models.Article)
    for model in large:
        for batch in batches(await _ids(db, model, data_source_id), BATCH_ROWS):
            async with db.begin() as connection:
                await connection.execute(delete(model).where(model.id.in_(batch)))
    async with db.begin() as connection:
        for model in (models.KBDocument, models.SAGSourceManifest, models.SAGDataSourceManifest):
            await connection.execute(delete(model).where(model.data_source_id == data_source_id))
        await connection.execute(delete(models.DataSource).where(models.DataSource.id == data_source_id))


async def _ids(db: Database, model: Any, data_source_id: str) -> list[str]:
    async with db.connect() as connection:
        return list(await connection.scalars(_of_source(select(model.id), model, data_source_id)))


def _of_source(query: Any, model: Any, data_source_id: str) -> Any:
    if model is models.EventEntity:
        query, model = query.join(models.SourceEvent), models.SourceEvent
    return query.where(model.data_source_id == data_source_id)


@asynccontextmanager
async def _snapshot(db: Database) -> AsyncIterator[Any]:
    async with db.connect() as connection:
        if db.dialect.name == "sqlite":
            await connection.exec_driver_sql("BEGIN")  # its driver starts none for reads
        else:
            await connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection
