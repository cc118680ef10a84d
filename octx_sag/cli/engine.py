"""`octx-sag engine`: install into and export from a zleap-sag engine."""

from __future__ import annotations

import importlib.util
import logging
import os
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.cli.installations import confirm_option, headline, rules_option, with_confirmations
from octx_sag.cli.tables import columns
from octx_sag.errors import NotFound, SagError
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.engines.zleap import InstallResult

Result = TypeVar("Result")

_env_file_option = click.option(
    "--env-file", metavar="FILE", help="The engine's settings as NAME=VALUE lines. The environment wins over them."
)
_discard_option = click.option(
    "--discard-changes", is_flag=True, help="Go ahead although the data source was changed in the engine."
)
_keep_option = click.option(
    "--keep-previous", is_flag=True, help="Leave the replaced data source searchable until the next install."
)


def _require_engine() -> None:
    if not importlib.util.find_spec("zleap"):
        raise SagError('This needs the "zleap" extra. In a clone of the project, run: pip install ".[zleap]"')


def _run(work: Callable[[Any], Awaitable[Result]], env_file: str | None, *, init_schema: bool = False) -> Result:
    import asyncio

    from octx_sag.engines.zleap.access import configured_engine

    async def run() -> Result:
        async with configured_engine(env_file, init_schema=init_schema) as started:
            return await work(started)

    # The engine logs a line for each text that it shortens, and again each error that it raises.
    logging.getLogger("zleap").addHandler(logging.NullHandler())
    os.environ.setdefault("LANCEDB_LOG", "error")  # it warns by the hundred while it builds an index
    return asyncio.run(run())


@click.group()
def engine() -> None:
    """Install into and export from a zleap-sag engine.

    The engine's own variables say where it is: SAG_STORAGE_MODE, OPENAI_API_KEY, LLM_MODEL, EMBEDDING_MODEL and so on.
    """


@engine.command()
@click.argument("source", metavar="PKG_OR_ASSET")
@rules_option
@confirm_option
@click.option("--fit", is_flag=True, help="Change the values that the engine's columns cannot hold, and list them.")
@_discard_option
@_keep_option
@click.option("--init-schema", is_flag=True, help="First make the engine's tables, on a server that has none.")
@_env_file_option
@with_home
def install(
    home: Home,
    source: str,
    rules: str | None,
    confirm: tuple[str, ...],
    fit: bool,
    discard_changes: bool,
    keep_previous: bool,
    init_schema: bool,
    env_file: str | None,
) -> None:
    """Make a Package, or an Installation of this home, the data source that serves its Asset.

    It needs the same confirmations as `octx-sag install`.

    \b
        octx-sag engine install handbook-1.0.0.octx --env-file engine.env
    """
    _require_engine()
    from octx_sag.engines.zleap import import_installation, import_octx
    from octx_sag.installation.catalog import get_installation

    is_package = os.path.lexists(source)
    if not is_package:
        try:
            get_installation(home, source)
        except NotFound as error:
            raise NotFound(f"There is no file {source}. {error}", code=error.code) from None

    def attempt(given: Collection[str]) -> InstallResult:
        if is_package:
            start = partial(import_octx, source=source)
        else:
            start = partial(import_installation, home=home, asset=source)
        work = partial(
            start, rules=rules, confirm=given, fit=fit, discard_changes=discard_changes, keep_previous=keep_previous
        )
        return _run(work, env_file, init_schema=init_schema)

    _print_result(with_confirmations(attempt, confirm))


@engine.command("list")
@_env_file_option
@with_home
def list_command(_: Home, env_file: str | None) -> None:
    """List the engine's data sources, and the Release that each one is."""
    _require_engine()
    from octx_sag.engines.zleap import list_data_sources

    sources = _run(list_data_sources, env_file)
    rows: list[tuple[str, ...]] = []
    for each in sources:
        if installed := each.installation:
            rows.append((each.name, each.data_source_id, installed.version, installed.state, installed.asset_id))
        else:
            rows.append((each.name, each.data_source_id, "-", "-", "-"))
    text = columns(("NAME", "DATA SOURCE", "VERSION", "STATE", "ASSET"), rows, "The engine has no data source.")
    emit({"data_sources": [each.to_dict() for each in sources]}, text)


@engine.command()
@click.argument("asset")
@_env_file_option
@with_home
def history(_: Home, asset: str, env_file: str | None) -> None:
    """List every switch of an Installation, oldest first."""
    _require_engine()
    from octx_sag.engines import zleap

    entries = _run(partial(zleap.history, asset=asset), env_file)
    rows = [(each.at, each.action, each.version, each.package_digest, ", ".join(each.confirmed)) for each in entries]
    text = columns(("WHEN", "ACTION", "VERSION", "DIGEST", "CONFIRMED"), rows, "")
    emit({"history": [each.to_dict() for each in entries]}, text)


@engine.command()
@click.argument("asset")
@click.option("--to", metavar="RELEASE", help="A version or digest from `history`. Default: the one before this.")
@_discard_option
@_keep_option
@_env_file_option
@with_home
def rollback(
    _: Home, asset: str, to: str | None, discard_changes: bool, keep_previous: bool, env_file: str | None
) -> None:
    """Switch an Installation back to a Release that the engine's database keeps."""
    _require_engine()
    from octx_sag.engines import zleap

    work = partial(zleap.rollback, asset=asset, to=to, discard_changes=discard_changes, keep_previous=keep_previous)
    _print_result(_run(work, env_file))


@engine.command()
@click.argument("source")
@click.option("-o", "--output", required=True, metavar="FILE", help="The Package to write.")
@click.option("--derive", is_flag=True, help="For an Installation: write what the engine holds, as a Derived Asset.")
@click.option("--name", help="The Asset's name. Default: the last export's, else the data source's.")
@click.option("--version", metavar="V", help="Default: 1.0.0, then the next patch whenever the content has changed.")
@click.option("--vectors/--no-vectors", default=True, help="Without vectors, no model is called.")
@_env_file_option
@with_home
def export(
    _: Home,
    source: str,
    output: str,
    derive: bool,
    name: str | None,
    version: str | None,
    vectors: bool,
    env_file: str | None,
) -> None:
    """Write a data source as a Package. SOURCE is a name or an ID from `engine list`.

    \b
        octx-sag engine export support -o support.octx --env-file engine.env
    """
    _require_engine()
    from octx_sag.engines.zleap import export_octx

    work = partial(
        export_octx, source=source, output=output, derive=derive, name=name, version=version, vectors=vectors
    )
    result = _run(work, env_file)
    headline = f"Wrote {result.output}{', a Derived Asset' if result.derived else ''}."
    lines = [headline, f"{result.asset_id} {result.version} {result.package_digest}", *result.notes]
    emit(result.to_dict(), "\n".join(lines))


@engine.command()
@click.argument("asset")
@_discard_option
@_env_file_option
@with_home
def uninstall(_: Home, asset: str, discard_changes: bool, env_file: str | None) -> None:
    """Remove an Installation with its data source, history and kept Packages."""
    _require_engine()
    from octx_sag.engines import zleap

    gone = _run(partial(zleap.uninstall, asset=asset, discard_changes=discard_changes), env_file)
    emit({"action": "uninstalled", "asset_id": gone.asset_id}, f"Uninstalled {gone.name} {gone.version}.")


def _print_result(result: InstallResult) -> None:
    lines = [
        f"{headline(result.action, result.name, result.version)} ({result.asset_id}).",
        f"Its data source is {result.data_source_id}.",
    ]
    if result.vectors_reused is not None:
        lines.append(f"Vectors: {result.vectors_reused:,} reused, {result.vectors_embedded:,} embedded.")
    emit(result.to_dict(), "\n".join([*lines, *result.notes]))
