"""The `octx-sag` command. A command's module is imported only when it runs, to keep start-up short."""

import gc
import importlib
import importlib.util
import io
import os
import sys

import click

from octx import __version__

_MODULES = {
    "installations": [
        "install",
        "list",
        "show",
        "history",
        "rollback",
        "reindex",
        "uninstall",
        "label",
        "export",
        "prune",
    ],
    "projects": ["add", "sync", "update", "outdated", "remove"],
    "search": ["search"],
    "grep": ["grep"],
    "vectors": ["embed", "chunks"],
    "drafts": ["draft"],
    "knowledge": ["knowledge"],
    "carriers": ["carrier"],
    "skills": ["skills"],
    "sources": ["source"],
    "entities": ["entity"],
    "links": ["link"],
    "library": ["library"],
    "evaluations": ["evaluation"],
    "engine": ["engine"],
    "serve": ["serve", "mcp"],
}
_COMMANDS = {name: module for module, names in _MODULES.items() for name in names}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        return next(item for item in vars(module).values() if isinstance(item, click.Command) and item.name == cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.option("--home", metavar="DIR", help="Where state lives. Default: OCTX_SAG_HOME, else the user data folder.")
@click.option("--project", metavar="DIR", help="The project to work in. Default: the nearest folder with an octx.toml.")
@click.option("--no-project", is_flag=True, help="See your own Installations, even inside a project.")
def cli(home: str | None, project: str | None, no_project: bool) -> None:
    """Install, search and export OCTX Packages, and publish reviewed knowledge as Releases."""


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
    try:
        # On Windows, click would replace `*`, `~` and `%NAME%` in a query with file names and variables.
        cli(prog_name="octx-sag", windows_expand_args=False)
    finally:
        gc.freeze()  # spares the collection at exit
