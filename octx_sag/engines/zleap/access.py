"""Reach the engine: its settings, its stores and its errors. Only this module touches its private names."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

import zleap.sag
from dotenv import load_dotenv  # type: ignore[import-not-found, unused-ignore]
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
    engine = zleap.sag.DataEngine(config)
    with engine_errors("start"):
        if init_schema:
            await engine.init_schema()
        await engine.start()
    try:
        yield engine
    finally:
        await engine.aclose()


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


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """The items in lists of `size`, the last perhaps shorter."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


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
