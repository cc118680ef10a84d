"""The rules within one file of relations. Each end of a relation is kept as the line of the record that it names."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import eq, itemgetter

from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.records import Records
from octx.format.report import Findings
from octx.format.strict_json import Record

_MISSING = {
    ("chunk-event", "chunk"): Code.CHUNK_EVENT_CHUNK_MISSING,
    ("chunk-event", "event"): Code.CHUNK_EVENT_EVENT_MISSING,
    ("event-entity", "event"): Code.EVENT_ENTITY_EVENT_MISSING,
    ("event-entity", "entity"): Code.EVENT_ENTITY_ENTITY_MISSING,
}


class Relations:
    """The relations from one kind of record to another, in eight bytes each.

    Attributes:
        is_whole: Whether every relation could be read.
    """

    def __init__(self, kind: str) -> None:
        self.kind, self.path = kind, STRUCTURE_FILES[kind]
        self.is_whole = True
        self._ends = {end: array("I") for end in kind.split("-")}
        self._lines: list[Sequence[int]] = []
        # How many different records each end names.
        self._named: dict[str, int] = {}

    def add(self, ends: Iterable[Records], records: list[Record], lines: Sequence[int], found: Findings) -> None:
        """Take a batch of relations that have passed their schema, and look them up in the files of their two ends."""
        self._lines.append(lines)
        for end in ends:
            field = f"{end.kind}_id"
            targets = end.lines_of(list(map(itemgetter(field), records)))
            self._ends[end.kind].fromlist(targets)
            if not all(targets) and end.is_whole:
                for record, target, line in zip(records, targets, lines, strict=True):
                    if not target:
                        message = f"no {end.kind} has the ID {record[field]}"
                        found.error(_MISSING[self.kind, end.kind], message, self.path, line)

    def finish(self, found: Findings) -> None:
        """Apply the rule that needs the whole file."""
        self._named = {kind: len(set(filter(None, lines))) for kind, lines in self._ends.items()}
        # Producers write relations nearly in order, so sorting is quicker than a set, and half its size.
        keys = sorted(self._keys())
        if any(map(eq, keys, islice(keys, 1, None))):
            self._report_repeats(found)

    def _keys(self) -> memoryview:
        """One number for each pair: its two ends side by side, read as eight bytes."""
        lefts, rights = self._ends.values()
        halves = lefts * 2
        halves[::2], halves[1::2] = rights, lefts
        return memoryview(halves).cast("B").cast("Q")

    def _report_repeats(self, found: Findings) -> None:
        seen = set()
        for pair, line in zip(self.pairs(), chain.from_iterable(self._lines), strict=True):
            # A pair with an end that names no record has been reported already.
            if pair in seen and all(pair):
                found.error(Code.SAG_RELATION_DUPLICATE_PAIR, "an earlier line has the same pair", self.path, line)
            if found.overflowed:
                return
            seen.add(pair)

    def forget(self) -> None:
        """Drop the relations of a file that could not be read to its end."""
        self.is_whole = False
        self._ends = {end: array("I") for end in self._ends}
        self._lines.clear()

    def pairs(self) -> Iterator[tuple[int, int]]:
        """The two ends of each relation. One that names no record is 0."""
        lefts, rights = self._ends.values()
        return zip(lefts, rights, strict=True)

    def unrelated(self, end: Records) -> Iterator[str]:
        """The IDs of the records at one end that no relation names."""
        if self._named[end.kind] < len(end.lines) and self.is_whole and end.is_whole:
            named = set(self._ends[end.kind])
            yield from (identity for identity, line in end.lines.items() if line not in named)

    def shared(self, end: Records) -> Iterator[str]:
        """The IDs of the records at one end that are related to several at the other."""
        if self._named[end.kind] < len(self._ends[end.kind]):
            side = list(self._ends).index(end.kind)
            partners = Counter(pair[side] for pair in set(filter(all, self.pairs())))
            yield from (identity for identity, line in end.lines.items() if partners[line] > 1)
