"""The `octx-sag` command. A command's module is imported only when it runs, to keep start-up short."""

import gc
import importlib
import importlib.util
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from octx import __version__
from octx.errors import OctxUsageError

# The commands by job, in the order of the help, each with the module that holds it.
JOBS = {
    "Everyday": {
        "install": "installations",
        "search": "search",
        "grep": "grep",
        "list": "installations",
        "mcp": "serve",
        "serve": "serve",
    },
    "Pin Releases in a repository": {
        "add": "projects",
        "sync": "projects",
        "outdated": "projects",
        "update": "projects",
        "remove": "projects",
    },
    "Look after Installations": {
        "show": "installations",
        "history": "installations",
        "rollback": "installations",
        "reindex": "installations",
        "label": "installations",
        "uninstall": "installations",
        "prune": "installations",
    },
    "Release from CI": {"skills": "skills", "embed": "vectors"},
    "Review knowledge and publish it": {
        "draft": "drafts",
        "knowledge": "knowledge",
        "carrier": "carriers",
        "evaluation": "evaluations",
    },
    "Learn from logs and notes": {"source": "sources", "entity": "entities", "link": "links", "library": "library"},
    "Work with other programs": {
        "export": "installations",
        "chunks": "vectors",
        "engine": "engine",
        "completion": "completion",
    },
}
_MODULES = {name: module for commands in JOBS.values() for name, module in commands.items()}


def _command(name: str) -> click.Command:
    module = importlib.import_module(f"{__name__}.{_MODULES[name]}")
    return next(item for item in vars(module).values() if isinstance(item, click.Command) and item.name == name)


def _suggestion(name: str) -> str:
    """What the user may have meant by a command that does not exist."""
    from difflib import get_close_matches

    if close := get_close_matches(name, _MODULES, n=1, cutoff=0.75):
        return f"Did you mean `octx-sag {close[0]}`?"
    return "To create, validate, sign or push a Package, use `octx`."


@contextmanager
def _reporting_usage(ctx: click.Context) -> Iterator[None]:
    """Under `--json`, print a usage error as the object that `octx` prints for one."""
    try:
        yield
    except click.UsageError as error:
        if not ctx.meta["json"]:
            raise
        message = f"{error.format_message().rstrip('.')} (see `{(error.ctx or ctx).command_path} --help`)"
        click.echo(json.dumps({"error": OctxUsageError(message).to_dict()}))
        ctx.exit(2)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _MODULES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _MODULES and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {name!r}. {_suggestion(name)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for name in _MODULES)
        for job, names in JOBS.items():
            with formatter.section(job):
                # A long summary wraps, where click would cut it short.
                formatter.write_dl([(name.ljust(width), _command(name).get_short_help_str(200)) for name in names])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Parsing may fail before it reaches `--json`, so look for that first. After `--` it is a query.
        options = args[: args.index("--")] if "--" in args else args
        ctx.meta["json"] = "--json" in options
        with _reporting_usage(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting_usage(ctx):
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.option("--home", metavar="DIR", help="Where state lives. Default: OCTX_SAG_HOME, else the user data folder.")
@click.option("--project", metavar="DIR", help="The project to work in. Default: the nearest folder with an octx.toml.")
@click.option("--no-project", is_flag=True, help="See your own Installations, even inside a project.")
def cli(home: str | None, project: str | None, no_project: bool) -> None:
    """Install and search OCTX Packages, serve them to assistants, and publish reviewed knowledge.

    \b
    Example:
      octx-sag install docs-1.0.0.octx
      octx-sag search "How do I deploy?"
      octx-sag install --help
    """


def main() -> None:
    """Run the command line."""
    if not all(importlib.util.find_spec(name) for name in ("numpy", "platformdirs", "pydantic")):
        click.echo('octx-sag needs the "sag" extra. In a clone of the project, run: pip install ".[sag]"', err=True)
        sys.exit(2)
    # Redirected output would take the system's code page, which on Windows lacks most scripts.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    # We use no plug-in, and the search for them reads every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports and indexing make many objects and few cycles. The servers run for long, so collection stays on.
    gc.set_threshold(100_000)
    if "_OCTX_SAG_COMPLETE" in os.environ:  # the shell is asking what Tab should offer
        from octx_sag.cli.completion import offer_file_names

        offer_file_names()
    try:
        # On Windows, click would replace `*`, `~` and `%NAME%` in a query with file names and variables.
        cli(prog_name="octx-sag", windows_expand_args=False)
    finally:
        gc.freeze()  # spares the collection at exit
