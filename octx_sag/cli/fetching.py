"""What the commands that read a source share: their options, and the progress bar."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

import octx

if TYPE_CHECKING:
    from tqdm import tqdm

range_option = click.option("--version", metavar="RANGE", help="Take the highest Release in this range, such as ^1.2.")
signers_option = click.option(
    "--signers", metavar="FILE", help="An allowed_signers file. The Release must be signed by a key in it."
)
limit_option = click.option(
    "--limit", "limits", multiple=True, metavar="NAME=VALUE", help="Change a limit, such as download_size=8000000000."
)


def parse_limits(given: Sequence[str]) -> octx.ArchiveLimits | None:
    """The limits that `--limit` gave, or None for the usual ones."""
    if not given:
        return None
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE", param_hint="--limit")
    return octx.parse_limits([(name, value) for name, _, value in (each.partition("=") for each in given)])


class _DownloadBar:
    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def advance(self, count: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(total=total or None, unit="B", unit_scale=True, leave=False, delay=0.5)
        self._bar.update(count)
        if total and self._bar.n >= total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


@contextmanager
def download_progress() -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal, a `progress` function that draws a bar for each download that takes a while."""
    bar = _DownloadBar()
    try:
        yield bar.advance if sys.stderr.isatty() else None
    finally:
        bar.close()
