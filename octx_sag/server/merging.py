"""Carry one person's edit onto another's: a three-way merge of JSON data. Pure."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.diffs import diff_text

Path = tuple[str | int, ...]


class Change(Model):
    """A value that the other side changed. It `clashes` if both sides changed the same place in it."""

    path: list[str | int]
    diff: str
    clashes: bool


class Merge(Model):
    """Both edits together, with mine wherever they clash, and what the other side changed."""

    merged: Any
    changes: list[Change]


class _Edit(NamedTuple):
    """`new` takes the place of the base's entries from `start` up to `end`."""

    start: int
    end: int
    new: Sequence[Any]


def merge(base: Any, mine: Any, theirs: Any, path: Path = ()) -> Merge:
    """Merge objects by their keys, lists by their entries, and texts by their lines."""
    if theirs == base:
        return Merge(merged=mine, changes=[])
    if all(isinstance(each, dict) for each in (base, mine, theirs)):
        parts = {
            key: merge(base.get(key), mine.get(key), theirs.get(key), (*path, key)) for key in theirs | base | mine
        }
        changes = [change for part in parts.values() for change in part.changes]
        return Merge(merged={key: part.merged for key, part in parts.items()}, changes=changes)
    if _has_same_entries(base, mine, theirs):
        entries = [merge(*each, (*path, index)) for index, each in enumerate(zip(base, mine, theirs, strict=True))]
        changes = [change for entry in entries for change in entry.changes]
        return Merge(merged=[entry.merged for entry in entries], changes=changes)
    if mine in (base, theirs):
        merged, clashes = theirs, False
    elif all(isinstance(each, list) for each in (base, mine, theirs)):
        merged, clashes = _merge_entries(base, mine, theirs)
    elif all(isinstance(each, str) for each in (base, mine, theirs)):
        lines, clashes = _merge_entries(base.split("\n"), mine.split("\n"), theirs.split("\n"))
        merged = "\n".join(lines)
    else:
        merged, clashes = mine, True
    diff = diff_text("\n".join(_lines(base)), "\n".join(_lines(theirs)), "before", "now")
    return Merge(merged=merged, changes=[Change(path=list(path), diff=diff, clashes=clashes)])


def _has_same_entries(*sides: Any) -> bool:
    """Whether these are lists of objects that were only edited in place: each entry keeps some value on every side."""
    if not all(isinstance(side, list) and len(side) == len(sides[0]) for side in sides):
        return False
    for base, *edits in zip(*sides, strict=True):
        if not all(isinstance(each, dict) for each in (base, *edits)):
            return False
        if not all(any(value and edit.get(key) == value for key, value in base.items()) for edit in edits):
            return False
        if any(edit.get(key) != base[key] for edit in edits for key in base if key.endswith("_id")):
            return False
    return True


def _merge_entries(base: list[Any], mine: list[Any], theirs: list[Any]) -> tuple[list[Any], bool]:
    my_edits = _edits(base, mine)
    their_edits = [edit for edit in _edits(base, theirs) if edit not in my_edits]
    apart = [edit for edit in their_edits if not any(_overlap(edit, other) for other in my_edits)]
    merged: list[Any] = []
    position = 0
    for edit in sorted([*apart, *my_edits], key=lambda each: (each.start, each.end)):
        merged += [*base[position : edit.start], *edit.new]
        position = edit.end
    return merged + base[position:], len(apart) < len(their_edits)


def _edits(old: list[Any], new: list[Any]) -> list[_Edit]:
    old_keys, new_keys = ([json.dumps(entry, sort_keys=True) for entry in each] for each in (old, new))
    opcodes = SequenceMatcher(None, old_keys, new_keys).get_opcodes()
    return [_Edit(start, end, new[first:last]) for kind, start, end, first, last in opcodes if kind != "equal"]


def _overlap(one: _Edit, other: _Edit) -> bool:
    return one.start < other.end and other.start < one.end


def _lines(value: Any) -> Iterator[str]:
    """What a reader sees of a value: its texts, without the IDs that tie them together."""
    if isinstance(value, dict):
        for key, each in value.items():
            if not key.endswith(("_id", "_ids")):
                yield from _lines(each)
    elif isinstance(value, list):
        for each in value:
            yield from _lines(each)
    elif value not in (None, ""):
        yield str(value)
