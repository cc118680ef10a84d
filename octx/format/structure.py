"""The rules of sag-structured 0.1 that span records.

Records arrive in batches, file by file, in the order of `STRUCTURE_FILES`. No record text is kept:
an ID maps to its line, which then stands for the record. Where a file could not be read whole, the
rules that would only echo that fault are not applied.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import Findings, ValidationIssue
from octx.format.strict_json import Record


class _End(NamedTuple):
    """One end of a relation: the kind of record, and the code for a reference that does not resolve."""

    kind: str
    missing: Code


_RELATIONS = {
    "chunk-event": (_End("chunk", Code.CHUNK_EVENT_CHUNK_MISSING), _End("event", Code.CHUNK_EVENT_EVENT_MISSING)),
    "event-entity": (_End("event", Code.EVENT_ENTITY_EVENT_MISSING), _End("entity", Code.EVENT_ENTITY_ENTITY_MISSING)),
}
_COVERAGE = [
    ("event", "chunk-event", Code.SAG_EVENT_IN_CHUNK_RELATION, "the event has no chunk"),
    ("event", "event-entity", Code.SAG_EVENT_IN_ENTITY_RELATION, "the event has no entity"),
    ("entity", "event-entity", Code.SAG_ENTITY_IN_RELATION, "no event uses the entity"),
]
# A relation is kept as one number: `left line * _STRIDE + right line`. With a power of two, a set would hash
# these numbers by the right line alone.
_STRIDE = 2**32 + 40_503


class Structure:
    """What the records seen so far add up to.

    Args:
        documents: The path of each document ID.
        asset_id: It shares the ID space too.

    Attributes:
        lines: For chunks, events and entities, the line of each ID.
        incomplete: The kinds (or `document`) of which some could not be read.
    """

    def __init__(self, documents: dict[str, str], asset_id: str | None) -> None:
        self.lines: dict[str, dict[str, int]] = {"chunk": {}, "event": {}, "entity": {}}
        self.incomplete: set[str] = set()
        self._documents = documents
        self._asset_id = asset_id
        self._ordinals: dict[str, set[int]] = {identity: set() for identity in documents}
        self._parents: dict[str, tuple[str, int]] = {}
        self._pairs: dict[str, set[int]] = {kind: set() for kind in _RELATIONS}
        self._linked = {(end.kind, kind): set[int]() for kind, ends in _RELATIONS.items() for end in ends}

    def add(self, kind: str, records: list[Record], lines: Sequence[int], found: Findings) -> None:
        """Take a batch of records that have passed their schema."""
        if kind in _RELATIONS:
            self._add_relations(kind, records, lines, found)
            return
        seen = self.lines[kind]
        for identity, line in zip(map(itemgetter("id"), records), lines, strict=True):
            if (first := seen.setdefault(identity, line)) != line:
                found.error(Code.ID_DUPLICATE, f"line {first} has this ID too", STRUCTURE_FILES[kind], line, identity)
        if kind == "chunk":
            self._add_chunks(records, lines, found)
        elif kind == "event":
            self._parents.update({r["id"]: (r["parent_id"], r["level"]) for r in records if "parent_id" in r})

    def _add_chunks(self, records: list[Record], lines: Sequence[int], found: Findings) -> None:
        path = STRUCTURE_FILES["chunk"]
        for chunk, line in zip(records, lines, strict=True):
            ordinals = self._ordinals.get(chunk["document_id"])
            if ordinals is None:
                if "document" not in self.incomplete:
                    message = f"no document has the ID {chunk['document_id']}"
                    found.error(Code.CHUNK_DOCUMENT_MISSING, message, path, line, chunk["id"])
            elif chunk["ordinal"] in ordinals:
                message = f"another chunk of this document has the ordinal {chunk['ordinal']}"
                found.error(Code.SAG_CHUNK_ORDINAL_DUPLICATE, message, path, line, chunk["id"])
            else:
                ordinals.add(chunk["ordinal"])

    def _add_relations(self, kind: str, records: list[Record], lines: Sequence[int], found: Findings) -> None:
        path, pairs = STRUCTURE_FILES[kind], self._pairs[kind]
        lefts, rights = (self._resolve(kind, end, records, lines, found) for end in _RELATIONS[kind])
        # A pair with an end that does not resolve has been reported already.
        keys = [left * _STRIDE + right if left and right else 0 for left, right in zip(lefts, rights, strict=True)]
        if len(fresh := set(keys) - pairs) < len(keys):
            unseen = fresh.copy()
            for key, line in zip(keys, lines, strict=True):
                if key and key not in unseen:
                    found.error(Code.SAG_RELATION_DUPLICATE_PAIR, "an earlier line has the same pair", path, line)
                unseen.discard(key)
        pairs |= fresh
        pairs.discard(0)

    def _resolve(
        self, kind: str, end: _End, records: list[Record], lines: Sequence[int], found: Findings
    ) -> list[int | None]:
        field = f"{end.kind}_id"
        targets = list(map(self.lines[end.kind].get, map(itemgetter(field), records)))
        self._linked[end.kind, kind].update(filter(None, targets))
        if not all(targets) and end.kind not in self.incomplete:
            for record, target, line in zip(records, targets, lines, strict=True):
                if not target:
                    found.error(end.missing, f"no {end.kind} has the ID {record[field]}", STRUCTURE_FILES[kind], line)
        return targets

    def forget(self, kind: str) -> None:
        """Drop the records of a file that could not be read to its end."""
        self.incomplete.add(kind)
        self.lines.get(kind, {}).clear()
        self._pairs.get(kind, set()).clear()

    def finish(self, found: Findings) -> None:
        """Apply the rules that both rule sets share and that need every record."""
        self._check_id_space(found)
        if "event" not in self.incomplete:
            self._check_hierarchy(found)
        if "chunk" not in self.incomplete:
            for identity, path in self._documents.items():
                if not self._ordinals[identity]:
                    found.error(Code.SAG_DOCUMENT_HAS_CHUNK, "the document has no chunk", path, None, identity)
        for kind, relation, code, message in _COVERAGE:
            found.extend(self._issues(code, message, kind, self._unlinked(kind, relation)))

    def breaches(self, rule: Code) -> Iterator[ValidationIssue]:
        """The records that break a rule which only one rule set applies."""
        if rule is Code.SAG_CHUNK_HAS_EVENT:
            return self._issues(rule, "the chunk has no event", "chunk", self._unlinked("chunk", "chunk-event"))
        return self._issues(rule, "the event comes from several chunks", "event", self._multi_chunk_events())

    def vector_ids(self, kind: str) -> Iterable[str]:
        """The `record_id` that a vector file uses for each record of `kind`."""
        if kind != "event-entity":
            return self.lines[kind].keys()
        events, entities = ({line: name for name, line in self.lines[end].items()} for end in ("event", "entity"))
        ends = (divmod(pair, _STRIDE) for pair in self._pairs[kind])
        return (relation_vector_id(events[event], entities[entity]) for event, entity in ends)

    def _issues(self, code: Code, message: str, kind: str, identities: Iterable[str]) -> Iterator[ValidationIssue]:
        for identity in identities:
            line = self.lines[kind][identity]
            yield ValidationIssue(code.value, "error", message, STRUCTURE_FILES[kind], line, identity)

    def _unlinked(self, kind: str, relation: str) -> Iterator[str]:
        linked = self._linked[kind, relation]
        if len(linked) < len(self.lines[kind]) and self.incomplete.isdisjoint((kind, relation)):
            yield from (identity for identity, line in self.lines[kind].items() if line not in linked)

    def _multi_chunk_events(self) -> Iterator[str]:
        pairs = self._pairs["chunk-event"]
        if len(pairs) > len(self._linked["event", "chunk-event"]):
            from collections import Counter

            chunks = Counter(pair % _STRIDE for pair in pairs)
            yield from (identity for identity, line in self.lines["event"].items() if chunks[line] > 1)

    def _check_id_space(self, found: Findings) -> None:
        others = {"the Asset": {self._asset_id: 0}.keys(), "a document": self._documents.keys()}
        clashes = [(kind, owner, ids) for kind in self.lines for owner, ids in others.items()]
        clashes += [
            (kind, f"a record in {STRUCTURE_FILES[other]}", self.lines[other].keys())
            for other, kind in combinations(self.lines, 2)
        ]
        for kind, owner, ids in clashes:
            repeated = sorted(self.lines[kind].keys() & ids)
            found.extend(self._issues(Code.ID_DUPLICATE, f"{owner} has this ID too", kind, repeated))

    def _check_hierarchy(self, found: Findings) -> None:
        mismatched = []
        for child, (parent, level) in self._parents.items():
            if parent not in self.lines["event"]:
                message = f"no event has the parent's ID {parent}"
                found.extend(self._issues(Code.SAG_EVENT_PARENT_MISSING, message, "event", [child]))
                continue
            parent_level = self._parents[parent][1] if parent in self._parents else 0
            expected = parent_level + 1
            if level != expected:
                message = f"the level is {level}, but its parent's level makes it {expected}"
                found.extend(self._issues(Code.SAG_EVENT_LEVEL_MISMATCH, message, "event", [child]))
                mismatched.append(child)
        # Levels cannot rise all the way round a cycle, so every cycle holds a mismatch.
        reached_from: dict[str, str] = {}
        for start in mismatched:
            event = start
            while event in self._parents and event not in reached_from:
                reached_from[event] = start
                event = self._parents[event][0]
            if reached_from.get(event) == start:
                found.extend(self._issues(Code.SAG_EVENT_CYCLE, "the event is its own ancestor", "event", [event]))


def relation_vector_id(event_id: str, entity_id: str) -> str:
    """The `record_id` of an event-entity relation, which has no ID of its own."""
    return f"event_entity:{event_id}:{entity_id}"
