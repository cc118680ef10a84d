"""Write, read and delete a data source in the engine's vector store."""

from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import column, delete, table
from zleap.sag.core.adapters import VectorRecord
from zleap.sag.core.storage.index_schemas import prepare_vector_for_index

from octx_sag.engines.entries import LITE_ROLES, SLOTS, Entry, entries_of
from octx_sag.engines.rows import Rows
from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import (
    Engine,
    EngineError,
    database_of,
    for_each,
    lance_table,
    pgvector_database,
)
from octx_sag.engines.zleap.embedding import Model, Vector
from octx_sag.engines.zleap.reuse import EarlierVectors, PackageVectors
from octx_sag.indexing.jobs import Progress
from octx_sag.storage.index import batches

COLLECTIONS = tuple(dict.fromkeys(slot.collection for slot in SLOTS.values()))
_BATCH_ENTRIES = 500
_WRITERS = 2  # one batch is embedded while another is stored

_Key = tuple[str, str]
"""An entry's ID and a role."""


@dataclass
class VectorWriter:
    """Fills the vector store for one data source.

    Attributes:
        counts: How many vectors were `reused` and `embedded`, and how many cover only the start of a `long` text.
    """

    model: Model
    data_source_id: str
    from_package: PackageVectors | None
    from_earlier: EarlierVectors | None
    counts: Counter[str] = field(default_factory=Counter)

    async def write(self, rows: Rows) -> None:
        """Store an entry for each row, and make them searchable."""
        for collection, entries in entries_of(rows).items():
            await self._write_collection(collection, list(entries))
        await self.model.engine.resources.vector.publish(COLLECTIONS)

    async def _write_collection(self, collection: str, entries: list[Entry]) -> None:
        engine, progress = self.model.engine, Progress(f"Filled {collection} for", len(entries), "records")
        common = {"data_source_id": self.data_source_id, "created_time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"}

        async def write_batch(batch: list[Entry]) -> None:
            records = {entry.id: VectorRecord(entry.id, entry.payload | common, {}) for entry in batch}
            for (identity, role), vector in (await self._vectors(collection, batch)).items():
                stored = prepare_vector_for_index(engine.storage_mode, collection, vector)
                records[identity].vectors[SLOTS[role].field] = stored
            _require_done(await engine.resources.vector.upsert(collection, list(records.values())), collection)
            progress.advance(len(batch))

        await for_each(batches(entries, _BATCH_ENTRIES), write_batch, _WRITERS)

    async def _vectors(self, collection: str, batch: list[Entry]) -> dict[_Key, Vector]:
        roles = LITE_ROLES if self.model.engine.storage_mode == "lite" else SLOTS
        found: dict[_Key, Vector] = {}
        wanted: dict[_Key, tuple[str, str]] = {}
        for entry in batch:
            for role, text in ((role, text) for role, text in entry.inputs.items() if role in roles):
                read = self.model.reads(text)
                self.counts["long"] += read != text
                if self.from_package and entry.is_portable and (vector := self.from_package.find(role, read)):
                    found[entry.id, role] = vector
                else:
                    wanted[entry.id, role] = role, text
        if self.from_earlier:
            found |= await self.from_earlier.find(collection, wanted)
        missing = {key: text for key, (_, text) in wanted.items() if key not in found}
        made = await self.model.embed(missing.values())
        self.counts.update(reused=len(found), embedded=len(missing))
        return found | {key: made[text] for key, text in missing.items()}


async def read_vectors(engine: Engine, role: str, ids: Iterable[str]) -> AsyncIterator[tuple[str, Vector]]:
    """The role's vector of each of these entries that has one, in their order."""
    collection, name = SLOTS[role]
    for batch in batches(ids, _BATCH_ENTRIES):
        for record in await engine.resources.vector.get_many(collection, batch):
            if vector := record.vectors.get(name):
                yield record.id, vector


async def delete_vectors(engine: Engine, data_source_id: str) -> None:
    """Delete a data source's entries. Its rows must still be there."""
    store = engine.resources.vector
    for collection in COLLECTIONS:
        # The engine deletes one entry at a time, and on LanceDB each deletion is a new version of the table.
        if store.provider == "lancedb":
            await _delete_from_lance(engine, collection, data_source_id)
            continue
        for batch in batches(
            await tables.entry_ids(database_of(engine), data_source_id, collection), tables.BATCH_ROWS
        ):
            if store.provider == "pgvector":
                async with pgvector_database(engine).begin() as connection:
                    await connection.execute(delete(table(collection)).where(column("id").in_(batch)))
            else:
                _require_done(await store.delete(collection, batch), collection)
    await store.publish(COLLECTIONS)


async def _delete_from_lance(engine: Engine, collection: str, data_source_id: str) -> None:
    try:
        if (found := await lance_table(engine, collection)) is not None:
            await found.delete(f"data_source_id = '{data_source_id}'")  # a UUID that we made
    except RuntimeError as error:
        raise EngineError(f"LanceDB could not delete from {collection}: {error}") from error


def _require_done(result: Any, collection: str) -> None:
    if result.failed_items:
        raise EngineError(
            f"The engine's vector store failed on {collection}: {result.failed_items[0].error}. "
            "Check that it is up, and was made for vectors of this model's size."
        )
