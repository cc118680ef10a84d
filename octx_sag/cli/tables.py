"""Lay rows out for a terminal."""

import unicodedata
from collections.abc import Sequence

from octx.terminal import printable


def columns(header: Sequence[str], rows: Sequence[Sequence[object]], empty: str, next_offset: int | None = None) -> str:
    """A list under its header, or `empty` if it has no rows."""
    if not rows:
        return empty
    more = "" if next_offset is None else f"\nThere are more: --offset {next_offset}"
    return aligned([header, *rows]) + more


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """The rows in columns, one a line whatever their text holds."""
    cells = [[printable(" ".join(str(cell).splitlines())).replace("\t", " ") for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _width(text: str) -> int:
    """The cells that a terminal gives the text: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
