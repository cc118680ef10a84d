"""Readable differences between two contents, or two texts."""

import difflib
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from octx_sag.knowledge.base import Model, Problem
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.pages import page


class ContentDiff(Model):
    """How two contents differ.

    Attributes:
        fields: The JSON path of each value that differs, including those that a page does not show.
        text: A unified diff of the two pages.
    """

    fields: list[str]
    text: str

    def __str__(self) -> str:
        return self.text or (f"Changed: {', '.join(self.fields)}" if self.fields else "The content is the same.")


def diff_content(old: Content, new: Content, old_name: str, new_name: str) -> ContentDiff:
    """Compare two contents, under the given names."""
    return ContentDiff(
        fields=list(_changed(old.canonical(), new.canonical())),
        text=diff_text(page(old), page(new), old_name, new_name),
    )


def diff_text(old: str, new: str, old_name: str, new_name: str) -> str:
    """A unified diff, empty for equal texts."""
    return "\n".join(difflib.unified_diff(old.splitlines(), new.splitlines(), old_name, new_name, lineterm=""))


def _changed(old: Any, new: Any, *path: str | int) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changed(old.get(key), new.get(key), *path, key)
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip_longest(old, new)):
            yield from _changed(before, after, *path, index)
    elif old != new:
        yield Problem(path, "").json_path
