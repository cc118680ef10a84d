"""The sag-structured layer: stream its five files through their schemas and the structure rules."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, TypeVar

from octx.errors import OctxError
from octx.forking import SharedJobs, is_allowed
from octx.format import schemas
from octx.format.advice import Habits, advise
from octx.format.catalogue import Code
from octx.format.ids import is_id
from octx.format.limits import MIB
from octx.format.paths import STRUCTURE_FILES
from octx.format.records import Records
from octx.format.relations import Relations
from octx.format.report import Findings, ValidationIssue
from octx.format.sag_limits import SagLimits
from octx.format.strict_json import Batch, Record, parse_jsonl
from octx.format.structure import Structure
from octx.payloads import Payloads
from octx.validation.reading import check_file

Part = TypeVar("Part", Records, Relations)
# Takes a batch of records that have passed their schema.
Add = Callable[[list[Record], Sequence[int], Findings], None]
# For less, a second process costs more than it saves.
_LARGE = 8 * MIB


class _Scan(Generic[Part]):
    """What one file gave. It shares nothing that changes, so it can come from another process.

    Attributes:
        found: The issues of this layer.
        integrity: A missing or damaged file, which counts against the format layer.
        refusals: What the SAG application would refuse, if that was asked for.
    """

    def __init__(self, part: Part, limit: int) -> None:
        self.part: Part = part
        self.habits = Habits(part.kind)
        self.found, self.integrity = Findings(limit), Findings(limit)
        self.refusals = Findings(limit)


class StructureScan:
    """Reads the five files in two rounds, since relations name records. In the second, a helper can take half.

    Args:
        refusals: Gets what the SAG application would refuse, if that is wanted.
    """

    def __init__(self, payloads: Payloads, limit: int, refusals: Findings | None) -> None:
        self._payloads, self._limit, self._refusals = payloads, limit, refusals
        sizes = payloads.container.sizes
        self._is_large = sum(sizes.get(path, 0) for path in STRUCTURE_FILES.values()) > _LARGE
        # A helper makes better use of the second core than a thread that inflates.
        self._reads_ahead = not (self._is_large and is_allowed())

    def read_first(self) -> None:
        """Read the events and the entities."""
        self._events, self._entities = self._scan_records("event"), self._scan_records("entity")

    def read_rest(
        self, jobs: SharedJobs, found: Findings, integrity: Findings
    ) -> tuple[Structure, list[ValidationIssue]]:
        """Read the other files, and report on all five. Returns what they hold, and the advice on it."""
        events, entities = self._events, self._entities
        # The helper gets relations, since they are handed back far more quickly than the IDs of records.
        scan_event_entities = jobs.add(partial(self._scan_relations, events.part, entities.part))
        with jobs.running(is_large=self._is_large):
            chunks = self._scan_records("chunk")
            chunk_events = self._scan_relations(chunks.part, events.part)
            event_entities = scan_event_entities()
        habits = {}
        for scan in (chunks, events, entities, chunk_events, event_entities):
            found.merge(scan.found)
            integrity.merge(scan.integrity)
            habits[scan.part.kind] = scan.habits
            if self._refusals:
                self._refusals.merge(scan.refusals)
        structure = Structure(chunks.part, events.part, entities.part, chunk_events.part, event_entities.part)
        return structure, list(advise(structure, habits)) if structure.is_whole else []

    def _scan_records(self, kind: str) -> _Scan[Records]:
        records = Records(kind)
        return self._scan(records, records.add)

    def _scan_relations(self, left: Records, right: Records) -> _Scan[Relations]:
        relations = Relations(f"{left.kind}-{right.kind}")
        return self._scan(relations, partial(relations.add, (left, right)))

    def _scan(self, part: Part, add: Add) -> _Scan[Part]:
        scan = _Scan(part, self._limit)
        check = partial(self._check, scan, add)
        if part.path not in self._payloads.manifest.hashes:
            scan.found.error(Code.CAPABILITY_FILE_REQUIRED, "sag-structured needs this file", part.path)
            part.forget()
        elif not check_file(self._payloads, part.path, check, scan.found, scan.integrity, read_ahead=self._reads_ahead):
            part.forget()
        part.finish(scan.found)
        return scan

    def _check(self, scan: _Scan[Part], add: Add, blocks: Iterator[bytes], found: Findings) -> bool:
        """Returns whether the file was read to its end."""
        part, sag = scan.part, SagLimits(scan.refusals)

        def bad_line(error: OctxError) -> None:
            part.is_whole = False
            found.caught(error)

        is_valid = schemas.validator(part.kind).is_valid
        for batch in parse_jsonl(blocks, part.path, self._payloads.limits, bad_line):
            if not all(map(is_valid, batch[0])):
                part.is_whole = False
                batch = _without_misshapen(part.kind, batch, found)
            add(*batch, found)
            scan.habits.add(*batch)
            if self._refusals:
                sag.records(part.kind, *batch)
            if found.overflowed:
                return False
        if self._refusals and isinstance(part, Records) and part.is_whole:
            sag.last_record(part)
        return True


def _without_misshapen(kind: str, batch: Batch, found: Findings) -> Batch:
    good = {}
    for record, line in zip(*batch, strict=True):
        problems = [message for _, message in schemas.problems(kind, record)]
        for message in problems:
            identity = record["id"] if is_id(record.get("id")) else None
            found.error(Code.SCHEMA_VALIDATION, message, STRUCTURE_FILES[kind], line, identity)
        if not problems:
            good[line] = record
    return list(good.values()), list(good)
