"""Reach the engine: its settings, its stores and its errors. Only this module touches its private names."""

import asyncio
import ipaddress
import itertools
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai
import zleap.sag
from dotenv import load_dotenv  # type: ignore[import-not-found, unused-ignore]
from sqlalchemy import text
from sqlalchemy.exc import SQLAlchemyError
from zleap.sag.exceptions import StorageInitializationRequiredError

from octx_sag.errors import SagError

T = TypeVar("T")
Engine = Any
"""A started `zleap.sag.DataEngine`."""
Database = Any
"""SQLAlchemy's `AsyncEngine`."""

VERSION = "0.15.0"


class EngineError(SagError):
    """The engine, its database or one of its models failed. CLI exit 2."""

    code = "OCTX_SAG_ENGINE"


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Raise what the engine and its database raise as `EngineError`."""
    try:
        yield
    except StorageInitializationRequiredError as error:
        raise EngineError(
            "The engine's tables are not there yet. Set EMBEDDING_SCHEMA_DIMENSIONS, and add --init-schema to install."
        ) from error
    except zleap.sag.SagError as error:
        raise EngineError(f"The engine failed to {doing}: {type(error).__name__} {error}") from error
    except SQLAlchemyError as error:
        # The error's own text repeats the statement with all its values.
        raise EngineError(f"The engine's database failed to {doing}: {getattr(error, 'orig', error)}") from error


@asynccontextmanager
async def configured_engine(env_file: str | None = None, *, init_schema: bool = False) -> AsyncIterator[Engine]:
    """Start the engine that its own environment variables describe. `env_file` adds those that are unset."""
    try:
        if env_file:
            # The engine's own reader loses the first line to a BOM. If that is the address, it calls OpenAI instead.
            with open(env_file, encoding="utf-8-sig") as file:
                load_dotenv(stream=file, interpolate=False)
        config = zleap.sag.EngineConfig.from_env()
    except (zleap.sag.SagError, ValueError) as error:
        raise EngineError(f"The engine's settings are missing or wrong: {error}", path=env_file) from error
    if not config.llm.base_url:
        raise EngineError(
            "OPENAI_BASE_URL is not set, so the engine would send text to OpenAI. Set it to your endpoint, "
            "or to https://api.openai.com/v1 if that is what you want.",
            path=env_file,
        )
    for url in (config.llm.base_url, config.embedding.base_url):
        _keep_from_proxies(urlsplit(url or "").hostname or "")
    await _check_proxies()
    engine = zleap.sag.DataEngine(config)
    with engine_errors("start"):
        if init_schema:
            await engine.init_schema()
        await engine.start()
    try:
        if init_schema and engine.resources.vector.provider == "pgvector":
            await _scan_past_other_sources(engine)
        yield engine
    finally:
        await engine.aclose()


def _keep_from_proxies(host: str) -> None:
    """The engine's clients follow the proxy variables even for this machine, unless NO_PROXY names it."""
    is_here = host == "localhost" or host.endswith(".localhost")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        is_here = address.is_loopback or address.is_unspecified
    spared = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if is_here and spared != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{spared},{host}".lstrip(",")


async def _check_proxies() -> None:
    """Make a client as the engine will, which would fail on a bad variable in the middle of its work."""
    try:
        await openai.DefaultAsyncHttpxClient().aclose()
    except ValueError:  # its text would repeat the variable, which may hold a password
        raise EngineError(
            "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used: a proxy starts with http://, https:// or socks5://."
        ) from None


async def _scan_past_other_sources(engine: Engine) -> None:
    """Have pgvector go on until it has enough hits. By default it filters the nearest few, and can return none."""
    database = pgvector_database(engine)
    name = database.dialect.identifier_preparer.quote_identifier(database.url.database)
    statement = f"ALTER DATABASE {name} SET hnsw.iterative_scan = strict_order"
    try:
        async with database.begin() as connection:
            await connection.execute(text("SELECT CAST('[1]' AS vector)"))  # loads the extension, with its settings
            await connection.exec_driver_sql(statement)
    except SQLAlchemyError:
        message = "Searches can return too few results until the database's owner runs this, on pgvector 0.8: %s"
        logging.getLogger(__name__).warning(message, statement)


def config_of(engine: Engine) -> Any:
    """Its `EngineConfig`."""
    return engine._config


def database_of(engine: Engine) -> Database:
    """Its relational store.

    Raises:
        EngineError: This is another version of the engine, whose tables may mean something else.
    """
    if zleap.sag.__version__ != VERSION:
        raise EngineError(f"This needs zleap-sag {VERSION}, and {zleap.sag.__version__} is installed.")
    return engine.resources.relational.engine()


async def lance_table(engine: Engine, collection: str) -> Any:
    """The LanceDB table of a collection, or None before its first record."""
    return await engine.resources.vector.inner._raw()._open_table(collection)


def pgvector_database(engine: Engine) -> Database:
    """The database of a pgvector store, which need not be the relational one."""
    return engine.resources.vector.inner.runtime.engine()


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int) -> None:
    """Work on several items at once. After a failure the others finish, so that no write lands after a clean-up."""
    remaining = iter(items)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            for item in itertools.takewhile(lambda _: not failures, remaining):
                await work(item)
        except Exception as error:
            failures.append(error)

    await asyncio.gather(*(worker() for _ in range(concurrency)))
    if failures:
        raise failures[0]
