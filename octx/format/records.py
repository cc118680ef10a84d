"""The rules within one file of chunks, events or entities. No text is kept: a record is known by its line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import itemgetter

from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import Findings, ValidationIssue
from octx.format.strict_json import Record


class Records:
    """What the records of one file add up to.

    Attributes:
        lines: The line of each ID.
        is_whole: Whether every record could be read. If not, no rule is applied that would only echo that fault.
        by_document: For chunks, the line of each, by document ID and ordinal.
    """

    def __init__(self, kind: str) -> None:
        self.kind, self.path = kind, STRUCTURE_FILES[kind]
        self.lines: dict[str, int] = {}
        self.is_whole = True
        self.by_document: dict[str, dict[int, int]] = defaultdict(dict)
        self._parents: dict[str, tuple[str, int]] = {}

    def add(self, records: list[Record], lines: Sequence[int], found: Findings) -> None:
        """Take a batch of records that have passed their schema."""
        seen = self.lines
        for identity, line in zip(map(itemgetter("id"), records), lines, strict=True):
            if (first := seen.setdefault(identity, line)) != line:
                found.error(Code.ID_DUPLICATE, f"line {first} has this ID too", self.path, line, identity)
        if self.kind == "chunk":
            self._add_chunks(records, lines, found)
        elif self.kind == "event":
            self._parents.update({r["id"]: (r["parent_id"], r["level"]) for r in records if "parent_id" in r})

    def _add_chunks(self, records: list[Record], lines: Sequence[int], found: Findings) -> None:
        for chunk, line in zip(records, lines, strict=True):
            if self.by_document[chunk["document_id"]].setdefault(chunk["ordinal"], line) != line:
                message = f"another chunk of this document has the ordinal {chunk['ordinal']}"
                found.error(Code.SAG_CHUNK_ORDINAL_DUPLICATE, message, self.path, line, chunk["id"])

    def finish(self, found: Findings) -> None:
        """Apply the rules that need the whole file."""
        if self.is_whole:
            self._check_hierarchy(found)
        self._parents.clear()

    def forget(self) -> None:
        """Drop the records of a file that could not be read to its end."""
        self.is_whole = False
        self.lines.clear()
        self.by_document.clear()

    def lines_of(self, identities: list[str]) -> list[int]:
        """The line of each ID, or 0 if no record has it."""
        # A lookup mostly waits for memory. With the hashes made first and a tight loop, the waits overlap.
        sum(map(hash, identities))
        if len(identities) > 1:
            with suppress(KeyError):
                return list(itemgetter(*identities)(self.lines))
        return [self.lines.get(identity, 0) for identity in identities]

    def ids_by_line(self) -> dict[int, str]:
        """The reverse of `lines`."""
        return {line: identity for identity, line in self.lines.items()}

    def issues(self, code: Code, message: str, identities: Iterable[str]) -> Iterator[ValidationIssue]:
        """One error for each of these records."""
        for identity in identities:
            yield ValidationIssue(code.value, "error", message, self.path, self.lines[identity], identity)

    def _check_hierarchy(self, found: Findings) -> None:
        mismatched = []
        for child, (parent, level) in self._parents.items():
            if parent not in self.lines:
                message = f"no event has the parent's ID {parent}"
                found.extend(self.issues(Code.SAG_EVENT_PARENT_MISSING, message, [child]))
                continue
            parent_level = self._parents[parent][1] if parent in self._parents else 0
            expected = parent_level + 1
            if level != expected:
                message = f"the level is {level}, but its parent's level makes it {expected}"
                found.extend(self.issues(Code.SAG_EVENT_LEVEL_MISMATCH, message, [child]))
                mismatched.append(child)
        # Levels cannot rise all the way round a cycle, so every cycle holds a mismatch.
        reached_from: dict[str, str] = {}
        for start in mismatched:
            event = start
            while event in self._parents and event not in reached_from:
                reached_from[event] = start
                event = self._parents[event][0]
            if reached_from.get(event) == start:
                found.extend(self.issues(Code.SAG_EVENT_CYCLE, "the event is its own ancestor", [event]))
