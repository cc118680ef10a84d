"""What every `octx-sag` command shares: `--home`, `--json`, safe printing and exit codes."""

import functools
import json
import logging
import sqlite3
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

import click

from octx import OctxError
from octx.errors import (
    PACKAGE_FAULTS,
    OctxValidationError,
)
from octx.forking import second_process
from octx.terminal import printable
from octx_sag.errors import ConfirmationRequired, Refused, SagError
from octx_sag.projects.finding import find_project, no_project
from octx_sag.storage.home import Home

_REFUSALS = (Refused, *PACKAGE_FAULTS)
_READING_COMMANDS = [["list"], ["search"], ["grep"], ["mcp"], ["serve"]]
# These validate and index whole Packages, and have no other thread at work meanwhile, so they may fork.
_HELPED_COMMANDS = [["install"], ["rollback"], ["add"], ["sync"], ["update"]]


def with_home(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--home` and `--json`, pass the `Home` as the first argument, and turn errors into exit codes."""

    @click.option("--home", metavar="DIR", help="Where state lives. Default: OCTX_SAG_HOME, else the user data folder.")
    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @click.option("--project", "project_folder", hidden=True)  # `octx-sag --help` describes these two
    @click.option("--no-project", "outside_project", is_flag=True, hidden=True)
    @functools.wraps(command)
    def run(home: str | None, as_json: bool, project_folder: str | None, outside_project: bool, **options: Any) -> None:
        context = click.get_current_context()
        context.meta["json"] = as_json
        show_notices()
        root = context.find_root().params
        folder = project_folder or root.get("project")
        project = None if outside_project or root.get("no_project") else _project_at(folder)
        with Home(home or root.get("home"), project=project) as opened:
            try:
                if folder and project and context.info_name != "add" and not find_project(project):
                    raise no_project(project)
                # Bytes that are not UTF-8 arrive as lone surrogates, which neither the store nor a model takes.
                json.dumps(options, ensure_ascii=False, default=str).encode()
                if project and context.command_path.split()[1:] in _READING_COMMANDS:
                    _note_stale(opened)
                with second_process() if context.command_path.split()[1:] in _HELPED_COMMANDS else nullcontext():
                    command(opened, **options)
            except ConfirmationRequired as error:
                emit({"action": "confirmation_required", "plan": error.plan}, error.message)
                sys.exit(3)
            except OctxError as error:
                _fail(error)
            except BrokenPipeError:
                raise  # click ends quietly on it
            except OSError as error:
                path = error.filename and str(error.filename)
                message = f"{path}: {error.strerror}" if path else str(error)
                _fail(SagError(message, code="OCTX_IO_ERROR", path=path))
            except UnicodeEncodeError:
                _fail(SagError("an argument or a file name is not valid UTF-8", code="OCTX_USAGE_ERROR"))
            except sqlite3.DatabaseError as error:
                _fail(SagError(f"{opened.store_path}: {error}", code="OCTX_SAG_STORE", path=str(opened.store_path)))

    return run


def _project_at(folder: str | None) -> Path | None:
    if folder:
        return find_project(folder) or Path(folder)
    try:
        return find_project()
    except FileNotFoundError:  # the current folder has been deleted
        return None


def _note_stale(home: Home) -> None:
    from octx_sag.projects.syncing import is_behind_lock

    if is_behind_lock(home):
        notify(f"The project {home.project} is not in step with its octx.lock and its signers. Run `octx-sag sync`.")


def wants_json() -> bool:
    """Whether the running command was given `--json`."""
    return bool(click.get_current_context().meta.get("json"))


def is_interactive() -> bool:
    """Whether a person is there to answer a prompt."""
    return sys.stdin.isatty() and sys.stdout.isatty() and not wants_json()


def emit(data: object, text: str) -> None:
    """Print a result: `data` on one line with `--json`, else `text`."""
    click.echo(json.dumps(data) if wants_json() else printable(text))


def notify(text: str) -> None:
    """Tell the person something beside the result."""
    click.echo(printable(text), err=True)


def _fail(error: OctxError) -> NoReturn:
    report = error.report if isinstance(error, OctxValidationError) else None
    if wants_json():
        emit({"error": error.to_dict()} | ({"validation": report.to_dict()} if report else {}), "")
    else:
        notify(f"error: {error}" + (f"\n{report}" if report else ""))
    sys.exit(1 if isinstance(error, _REFUSALS) else 2)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


_NOTICES = _Notices()


def show_notices() -> None:
    """Print the adapter's notices and progress beside the result."""
    log = logging.getLogger("octx_sag")
    log.addHandler(_NOTICES)
    log.setLevel(logging.INFO)
