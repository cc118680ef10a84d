"""`octx-sag search`."""

from __future__ import annotations

import textwrap
import time
from typing import TYPE_CHECKING, TextIO

import click

from octx.terminal import printable_line
from octx_sag.cli.common import emit, notify, with_home
from octx_sag.errors import SagError
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.search.pipeline import Hit, SearchResults

# What one command spends, after it has answered, on the vectors of a home that an earlier version made.
_SPARE_SECONDS = 1


@click.command()
@click.argument("words", nargs=-1, metavar="QUERY")
@click.option("--queries", type=click.File(encoding="utf-8-sig"), metavar="FILE", help="One query a line; - is stdin.")
@click.option("--asset", "assets", multiple=True, metavar="ASSET", help="Search only this one. Repeat it for several.")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Search only pages under this path or glob.")
@click.option("-k", "count", type=click.IntRange(min=1), default=5, show_default=True, help="How many results.")
@with_home
def search(
    home: Home,
    words: tuple[str, ...],
    queries: TextIO | None,
    assets: tuple[str, ...],
    paths: tuple[str, ...],
    count: int,
) -> None:
    """Find the passages that answer a question.

    The query is plain text, with no operators. Put -- before one that starts with a dash.

    \b
        octx-sag search "Who approves a production deploy?"
        octx-sag search --queries questions.txt --asset handbook --json
    """
    from octx_sag.indexing.catching_up import catch_up
    from octx_sag.search import pipeline
    from octx_sag.search.preparing import save_loaded

    if bool(words) == bool(queries):
        raise click.UsageError("Give either a QUERY or --queries FILE.")
    noted: set[str] = set()
    for query in _lines(queries) if queries else [" ".join(words)]:
        found = pipeline.search(home, query, assets=assets, paths=paths, k=count)
        for note in found.notes:
            if note not in noted:
                notify(note)
        noted.update(found.notes)
        text = _describe_all(found)
        emit(found.to_dict(), f"== {query}\n\n{text}\n" if queries else text)
    deadline = time.monotonic() + _SPARE_SECONDS
    catch_up(home, lambda: time.monotonic() > deadline)
    save_loaded(home)


def _lines(file: TextIO) -> list[str]:
    try:
        return [line.strip() for line in file if line.strip()]
    except UnicodeDecodeError:
        raise SagError(f"{file.name} is not UTF-8. Save it as UTF-8.", path=file.name) from None


def _describe_all(found: SearchResults) -> str:
    hits = [_describe(rank, hit) for rank, hit in enumerate(found.results, 1)]
    if found.weak:
        hits.insert(0, "Nothing matches well. These are the closest passages.")
    return "\n\n".join(hits) or "Nothing matches."


def _describe(rank: int, hit: Hit) -> str:
    lines = f":{hit.start_line}-{hit.end_line}" if hit.start_line else ""
    source = f"{hit.name} {hit.version}, {hit.path}{lines}, score {hit.score:.2f}{', weak' if hit.weak else ''}"
    via = f", via {', '.join(hit.via)}" if hit.via else ""
    # Only the Package's text runs over several lines, behind a bar, so it cannot pass for another result.
    head = [f"{rank}. {hit.heading or hit.title}", f"   ({source}{via})"]
    if hit.url:
        head.append(f"   {hit.url}")
    return "\n".join([*map(printable_line, head), textwrap.indent(hit.text, "   | ", lambda _: True)])
