"""The `octx-conformance` command: parse, run, print."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click

from .expected_failures import read_expected_failures
from .implementation import Implementation
from .reports import as_json, as_junit, as_text, totals
from .running import OPERATIONS, Result, Scope, run_cases
from .suite import Case, load_suite


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--implementation", "command", metavar="CMD", help="The command to test, with any leading arguments.")
@click.option("--case", "names", metavar="GLOB", multiple=True, help="Only these cases or areas. Repeatable.")
@click.option("--covers", metavar="RULE", multiple=True, help="Only the cases of a rule: ZIP-2, 'ZIP-*'. Repeatable.")
@click.option(
    "--operation",
    "operations",
    type=click.Choice(OPERATIONS),
    multiple=True,
    default=OPERATIONS,
    help="Grade this operation and skip the others. Repeatable.",
)
@click.option("--rules", type=click.Choice(["core", "sag"]), help="Grade this rule set and skip the other.")
@click.option("--required-only", is_flag=True, help="Skip the cases of optional rules.")
@click.option("--codes", is_flag=True, help="Also require an issue code that applies in each validation report.")
@click.option(
    "--expected-failures",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of lines 'GLOB reason'. A listed case that passes fails the run.",
)
@click.option("--json", "json_output", is_flag=True, help="Print JSON instead of text.")
@click.option("--junit", type=click.File("wb", lazy=False), metavar="FILE", help="Also write JUnit XML.")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Cases to run at once.  [default: one for each CPU]")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    show_default=True,
    help="Seconds for each call.",
)
@click.option("--keep", is_flag=True, help="Keep each case's scratch directory, and say where.")
@click.option("--list", "list_only", is_flag=True, help="List the cases instead of running them.")
def main(
    command: str | None,
    names: Sequence[str],
    covers: Sequence[str],
    operations: Sequence[str],
    rules: str | None,
    required_only: bool,
    codes: bool,
    expected_failures: Path | None,
    json_output: bool,
    junit: BinaryIO | None,
    jobs: int | None,
    timeout: float,
    keep: bool,
    list_only: bool,
) -> None:
    """Test an implementation of OCTX 0.1. Exits 1 if any case fails.

    \b
    octx-conformance --implementation octx
    octx-conformance --implementation "node cli.js" --operation validate --rules core
    """
    suite = load_suite()
    try:
        cases = suite.select(names, covers)
        excuses = read_expected_failures(expected_failures, suite) if expected_failures else {}
    except (LookupError, ValueError) as error:
        raise click.UsageError(str(error)) from None
    scope = Scope(operations, rules, optional=not required_only, codes=codes, expected_failures=excuses)
    graded = [case for case in cases if not scope.reason_to_skip(case)]
    if not graded:
        raise click.UsageError("these options leave no case to run")
    if list_only:
        _list(graded, json_output)
        return

    results = _run(cases, Implementation(_words(command), timeout), scope, jobs or os.cpu_count() or 1, keep)
    if junit:
        junit.write(as_junit(suite, results))
    click.echo(json.dumps(as_json(suite, results), indent=2) if json_output else "\n".join(as_text(suite, results)))
    sys.exit(1 if totals(results)["failed"] else 0)


def _words(command: str | None) -> list[str]:
    """The command split as a shell would, with its program found."""
    try:
        words = shlex.split((command or "").replace("\\", "\\\\") if os.name == "nt" else command or "")
    except ValueError as error:
        raise click.UsageError(f"--implementation: {error}") from None
    if not words:
        raise click.UsageError("name the command to test, as in --implementation octx")
    program = shutil.which(os.path.expanduser(words[0]))
    if not program:
        raise click.UsageError(f"--implementation: found no program {words[0]!r}")
    return [program, *words[1:]]


def _list(cases: Sequence[Case], json_output: bool) -> None:
    if json_output:
        listed = [{"id": case.id, "rules": case.rules, "path": str(case.folder)} for case in cases]
        click.echo(json.dumps({"cases": listed}, indent=2))
    else:
        click.echo("\n".join(f"{case.id}  {' '.join(case.rules)}" for case in cases))


def _run(cases: Sequence[Case], implementation: Implementation, scope: Scope, jobs: int, keep: bool) -> list[Result]:
    prefix = "octx-conformance-"
    place = nullcontext(tempfile.mkdtemp(prefix=prefix)) if keep else tempfile.TemporaryDirectory(prefix=prefix)
    with place as scratch:
        if keep:
            click.echo(f"Scratch directories are in {scratch}", err=True)
        # Resolved, since an implementation may refuse a path that leads through a link, as /tmp does on macOS.
        running = run_cases(cases, implementation, scope, Path(scratch).resolve(), jobs)
        with click.progressbar(running, len(cases), file=sys.stderr, hidden=not sys.stderr.isatty()) as results:
            return list(results)
