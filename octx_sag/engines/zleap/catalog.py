"""Look at what an engine holds. `asset` is an Asset's ID, its unique name, or the ID of its data source."""

from dataclasses import dataclass
from typing import Any, TypeVar

from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import Engine, database_of, engine_errors
from octx_sag.engines.zleap.ledger import Installation, Ledger
from octx_sag.errors import NotFound
from octx_sag.storage.installations import HistoryEntry

_LIVE = ("serving", "previous")


@dataclass(frozen=True)
class DataSource:
    """A data source, and the Installation that it is. One that the engine built itself has none."""

    data_source_id: str
    name: str
    installation: Installation | None

    def to_dict(self) -> dict[str, Any]:
        """The data source as JSON data."""
        return vars(self) | {"installation": self.installation and self.installation.to_dict()}


Named = TypeVar("Named", Installation, DataSource)


async def list_installations(engine: Engine) -> list[Installation]:
    """The Installations that serve, by name. Search their `data_source_id`s."""
    with engine_errors("list what is installed"):
        ledger = await Ledger.open(database_of(engine))
        return sorted(await ledger.sources("serving"), key=lambda each: each.name.casefold())


async def get_installation(engine: Engine, asset: str) -> Installation:
    """The Installation that serves an Asset now.

    Raises:
        NotFound: None has that name or ID, or several do.
    """
    installed = await list_installations(engine)
    by_id = [each for each in installed if asset.lower() in (each.asset_id, each.data_source_id)]
    return _only(asset, "Installation", by_id or _named(installed, asset))


async def history(engine: Engine, asset: str) -> list[HistoryEntry]:
    """Every switch of an Installation, oldest first. Raises what `get_installation` does."""
    asset_id = (await get_installation(engine, asset)).asset_id
    with engine_errors("read the history"):
        return await (await Ledger.open(database_of(engine))).history(asset_id)


async def list_data_sources(engine: Engine) -> list[DataSource]:
    """Every data source, by name, but for those that an install is building or removing."""
    with engine_errors("list its data sources"):
        db = database_of(engine)
        names = await tables.data_source_names(db)
        managed = await (await Ledger.open(db)).sources("staged", "serving", "previous", "retired")
    found = {identity: DataSource(identity, name, None) for identity, name in names.items()}
    found |= {each.data_source_id: DataSource(each.data_source_id, each.name, each) for each in managed}
    shown = (each for each in found.values() if not each.installation or each.installation.state in _LIVE)
    return sorted(shown, key=lambda each: (each.name.casefold(), each.data_source_id))


async def get_data_source(engine: Engine, source: str) -> DataSource:
    """The data source with this ID or unique name, or the one that serves this Asset.

    Raises:
        NotFound: None has it, or several do.
    """
    sources = await list_data_sources(engine)
    current = [each for each in sources if not each.installation or each.installation.state == "serving"]
    return _only(
        source,
        "data source",
        [each for each in sources if each.data_source_id == source]
        or [each for each in current if each.installation and each.installation.asset_id == source.lower()]
        or _named(current, source),
    )


def _named(candidates: list[Named], name: str) -> list[Named]:
    exact = [each for each in candidates if each.name == name]
    return exact or [each for each in candidates if each.name.casefold() == name.casefold()]


def _only(given: str, what: str, matches: list[Named]) -> Named:
    if not matches:
        raise NotFound(
            f"The engine has no {what} with the name or ID {given!r}. `octx-sag engine list` shows them all."
        )
    if len(matches) > 1:
        ids = ", ".join(each.data_source_id for each in matches)
        raise NotFound(f"Several are named {given!r}. Use an ID: {ids}.", code="OCTX_SAG_AMBIGUOUS")
    return matches[0]
