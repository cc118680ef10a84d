"""The record of what is installed, in tables of our own in the engine's database, where every machine sees it.

A managed data source goes from `staged` to `serving`, perhaps `previous`, and `retired`. It is in the ledger before
its first row is written and until its last is deleted, so whatever a killed process left can be found.
"""

from base64 import b64decode, b64encode
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import JSON, Column, Integer, MetaData, String, Table, Text, func, inspect, select
from sqlalchemy.dialects.mysql import LONGTEXT

from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import Database, EngineError
from octx_sag.errors import Conflict
from octx_sag.storage.installations import HistoryEntry

State = Literal["staged", "serving", "previous", "retired"]

_SCHEMA_VERSION = 1
_PART_BYTES = 2**20
_ID, _DIGEST = String(36), String(71)
# Files are kept as text, since the engine's MySQL driver fails on bytes with current PyMySQL.
_LONG_TEXT = Text().with_variant(LONGTEXT(), "mysql")

_metadata = MetaData()
_schema = Table("octx_schema", _metadata, Column("version", Integer, primary_key=True, autoincrement=False))
_sources = Table(
    "octx_source",
    _metadata,
    Column("data_source_id", _ID, primary_key=True),
    Column("state", String(16), nullable=False),
    Column("asset_id", _ID, nullable=False),
    Column("name", JSON, nullable=False),  # as text, PostgreSQL would refuse some names
    Column("version", Text, nullable=False),
    Column("package_digest", _DIGEST, nullable=False),
    Column("content_digest", String(64)),
    Column("embedder", Text),
    Column("origin", Text),
)
_history = Table(
    "octx_history",
    _metadata,
    Column("number", Integer, primary_key=True),
    Column("asset_id", _ID, nullable=False),
    Column("at", String(20), nullable=False),
    Column("action", String(16), nullable=False),
    Column("version", Text, nullable=False),
    Column("package_digest", _DIGEST, nullable=False),
    Column("rules", String(16), nullable=False),
    Column("confirmed", JSON, nullable=False),
)
_parts = Table(
    "octx_package_part",
    _metadata,
    Column("package_digest", _DIGEST, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("base64", _LONG_TEXT, nullable=False),
)
_exports = Table(
    "octx_export",
    _metadata,
    Column("data_source_id", _ID, primary_key=True),
    Column("state", _LONG_TEXT, nullable=False),
)


@dataclass(frozen=True)
class Installation:
    """A Release as one managed data source.

    Attributes:
        content_digest: `Rows.digest` as it was installed.
        embedder: Tells the model and the settings that its vectors came from.
        origin: For a recovery, the damaged Package's hash.
    """

    data_source_id: str
    state: State
    asset_id: str
    name: str
    version: str
    package_digest: str
    content_digest: str | None = field(default=None, repr=False)
    embedder: str | None = field(default=None, repr=False)
    origin: str | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The Installation as JSON data."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}


class Ledger:
    """The ledger of one database. It reads as empty until `create`; writes need `sole_writer`."""

    def __init__(self, db: Database, exists: bool) -> None:
        self._db, self.exists = db, exists

    @classmethod
    async def open(cls, db: Database) -> "Ledger":
        """Look for the tables, and write nothing.

        Raises:
            EngineError: A newer release of this adapter wrote them.
        """
        async with db.connect() as connection:
            is_there = await connection.run_sync(lambda plain: inspect(plain).has_table(_schema.name))
            version = await connection.scalar(select(func.max(_schema.c.version))) if is_there else None
        if version and version > _SCHEMA_VERSION:
            raise EngineError(f"A newer octx-sag wrote this engine's OCTX tables (schema {version}). Upgrade it here.")
        return cls(db, bool(version))

    async def create(self) -> None:
        """Make the tables, if they are not there."""
        if not self.exists:
            async with self._db.begin() as connection:
                await connection.run_sync(_metadata.create_all)
                await connection.execute(_schema.insert().values(version=_SCHEMA_VERSION))
            self.exists = True

    async def sources(self, *states: State, asset_id: str | None = None) -> list[Installation]:
        """The managed data sources in these states, of one Asset or of all."""
        rows = await self._read(select(_sources).where(_sources.c.state.in_(states)).order_by(_sources.c.asset_id))
        return [Installation(**row._asdict()) for row in rows if asset_id in (None, row.asset_id)]

    async def history(self, asset_id: str) -> list[HistoryEntry]:
        """Every switch of an Asset, oldest first."""
        rows = await self._read(select(_history).where(_history.c.asset_id == asset_id).order_by(_history.c.number))
        return [HistoryEntry(row.at, row.action, row.version, row.package_digest, row.confirmed) for row in rows]

    async def stage(self, source: Installation) -> None:
        """Add a managed data source, empty and hidden."""
        async with self._db.begin() as connection:
            await connection.execute(_sources.insert().values(asdict(source)))
            description = f"Managed by octx-sag: Asset {source.asset_id}, {source.package_digest}"
            await tables.add_hidden(connection, source.data_source_id, f"{source.name} {source.version}", description)

    async def switch(
        self, source: Installation, action: str, rules: str, confirmed: Collection[str], *, keep_previous: bool
    ) -> None:
        """In one transaction, make a staged data source the one that serves its Asset.

        Raises:
            Conflict: It is no longer staged, since our lock was lost with its connection.
        """
        async with self._db.begin() as connection:
            await self._retire(connection, source.asset_id, "previous")
            if keep_previous:
                is_serving = (_sources.c.asset_id == source.asset_id) & (_sources.c.state == "serving")
                await connection.execute(_sources.update().where(is_serving).values(state="previous"))
            await self._retire(connection, source.asset_id, "serving")
            is_staged = (_sources.c.data_source_id == source.data_source_id) & (_sources.c.state == "staged")
            serving = asdict(source) | {"state": "serving"}
            if not (await connection.execute(_sources.update().where(is_staged).values(serving))).rowcount:
                raise Conflict("Another install took over the engine, and nothing changed. Run this one again.")
            await tables.set_searchable(connection, source.data_source_id, True)
            release = {"asset_id": source.asset_id, "version": source.version, "package_digest": source.package_digest}
            entry = {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "action": action, "confirmed": [*confirmed]}
            await connection.execute(_history.insert().values(**release, **entry, rules=rules))

    async def retire(self, state: State, asset_id: str | None = None) -> None:
        """Hide the data sources in `state`, of one Asset or of all, and mark them for deletion."""
        async with self._db.begin() as connection:
            await self._retire(connection, asset_id, state)

    async def remove_asset(self, asset_id: str) -> None:
        """In one transaction, retire an Asset's data sources and drop its history."""
        async with self._db.begin() as connection:
            await self._retire(connection, asset_id, "serving", "previous")
            await connection.execute(_history.delete().where(_history.c.asset_id == asset_id))

    async def forget(self, data_source_id: str) -> None:
        """Drop the record of a data source that has been deleted."""
        async with self._db.begin() as connection:
            for table in (_exports, _sources):
                await connection.execute(table.delete().where(table.c.data_source_id == data_source_id))

    async def keep_package(self, package_digest: str, path: Path) -> None:
        """Store a Package's file, unless a Release that has served holds it already."""
        if await self._read(select(_history.c.number).where(_history.c.package_digest == package_digest)):
            return
        with open(path, "rb") as file:
            for number, part in enumerate(iter(lambda: file.read(_PART_BYTES), b"")):
                async with self._db.begin() as connection:
                    values = {"package_digest": package_digest, "number": number, "base64": b64encode(part).decode()}
                    await connection.execute(_parts.insert().values(values))

    async def fetch_package(self, package_digest: str, path: Path) -> str:
        """Write a kept Package to `path`, and return the rule set that it was installed under."""
        is_part = _parts.c.package_digest == package_digest
        with open(path, "wb") as file:
            for row in await self._read(select(_parts.c.number).where(is_part).order_by(_parts.c.number)):
                (part,) = await self._read(select(_parts).where(is_part, _parts.c.number == row.number))
                file.write(b64decode(part.base64))
        switches = select(_history).where(_history.c.package_digest == package_digest).order_by(_history.c.number)
        return str((await self._read(switches))[-1].rules)

    async def drop_unused_packages(self) -> None:
        """Delete the files that no history names."""
        async with self._db.begin() as connection:
            await connection.execute(
                _parts.delete().where(_parts.c.package_digest.not_in(select(_history.c.package_digest)))
            )

    async def export_state(self, data_source_id: str) -> bytes | None:
        """The `.octx/state.json` of the Asset that a data source has been exported as."""
        rows = await self._read(select(_exports.c.state).where(_exports.c.data_source_id == data_source_id))
        return rows[0].state.encode() if rows else None

    async def save_export_state(self, data_source_id: str, state: bytes) -> None:
        """Replace that state."""
        async with self._db.begin() as connection:
            await connection.execute(_exports.delete().where(_exports.c.data_source_id == data_source_id))
            await connection.execute(_exports.insert().values(data_source_id=data_source_id, state=state.decode()))

    async def _read(self, query: Any) -> list[Any]:
        if not self.exists:
            return []
        async with self._db.connect() as connection:
            return list(await connection.execute(query))

    @staticmethod
    async def _retire(connection: Any, asset_id: str | None, *states: State) -> None:
        chosen = [_sources.c.state.in_(states)]
        if asset_id:
            chosen.append(_sources.c.asset_id == asset_id)
        for data_source_id in list(await connection.scalars(select(_sources.c.data_source_id).where(*chosen))):
            this = _sources.update().where(_sources.c.data_source_id == data_source_id, *chosen)
            if (await connection.execute(this.values(state="retired"))).rowcount:
                await tables.set_searchable(connection, data_source_id, False)
