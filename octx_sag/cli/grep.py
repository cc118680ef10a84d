"""`octx-sag grep`."""

from itertools import groupby

import click

from octx.terminal import printable_line
from octx_sag.cli.common import emit, notify, wants_json, with_home
from octx_sag.storage.home import Home


@click.command()
@click.argument("pattern")
@click.option("-E", "--regex", is_flag=True, help="PATTERN is a regular expression, in RE2's syntax.")
@click.option("-i", "--ignore-case", is_flag=True, help="Match upper and lower case alike.")
@click.option("-C", "--context", type=click.IntRange(0, 10), default=0, metavar="N", help="Show N lines around.")
@click.option("--asset", "assets", multiple=True, metavar="ASSET", help="Look only in this one. Repeat it for several.")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Look only in this page, folder or glob.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=1000, show_default=True, help="The most lines to find.")
@with_home
def grep(
    home: Home,
    pattern: str,
    regex: bool,
    ignore_case: bool,
    context: int,
    assets: tuple[str, ...],
    paths: tuple[str, ...],
    limit: int,
) -> None:
    """Print the lines of installed pages that hold PATTERN, as ASSET:PATH:LINE:TEXT.

    Lines count from the end of a page's frontmatter. Put -- before a pattern that starts with a dash.

    \b
        octx-sag grep allow_credentials -C 2
        octx-sag grep -E "timeout_[a-z]+" --path reference
    """
    from octx_sag.reading import grep as finding

    found = finding.grep(
        home, pattern, regex=regex, ignore_case=ignore_case, assets=assets, paths=paths, context=context, limit=limit
    )
    lines = [
        printable_line(f"{name}:{path}{mark}{number}{mark}{text}")
        for (name, path), matches in groupby(found.matches, lambda match: (match.name, match.path))
        for number, mark, text in finding.numbered_lines(list(matches))
    ]
    if lines or wants_json():
        emit(found.to_dict(), "\n".join(lines))
    else:
        notify("Nothing matches.")
    if found.next_offset:
        notify(f"More than {limit} lines match. Raise --limit to see them.")
