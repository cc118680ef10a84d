"""The sag-structured layer: stream its five files through their schemas and the structure rules."""

from collections.abc import Iterator
from functools import partial

from octx.errors import OctxError
from octx.format import schemas
from octx.format.advice import Advice
from octx.format.catalogue import Code
from octx.format.ids import is_id
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import Findings
from octx.format.sag_limits import SagLimits
from octx.format.strict_json import Batch, parse_jsonl
from octx.format.structure import Structure
from octx.payloads import Payloads
from octx.validation.reading import check_file


def check_structure(
    payloads: Payloads, structure: Structure, found: Findings, integrity: Findings, sag: SagLimits | None
) -> None:
    """Read every record into `structure`, and apply the rules that both rule sets share."""
    advice = Advice()

    def check(kind: str, blocks: Iterator[bytes], found: Findings) -> bool:
        def bad_line(error: OctxError) -> None:
            structure.incomplete.add(kind)
            found.caught(error)

        is_valid = schemas.validator(kind).is_valid
        for batch in parse_jsonl(blocks, STRUCTURE_FILES[kind], payloads.limits, bad_line):
            if not all(map(is_valid, batch[0])):
                structure.incomplete.add(kind)
                batch = _without_misshapen(kind, batch, found)
            structure.add(kind, *batch, found)
            advice.add(kind, *batch)
            if sag:
                sag.records(kind, *batch)
            if found.overflowed:
                return False
        return True

    for kind, path in STRUCTURE_FILES.items():
        if path not in payloads.manifest.hashes:
            found.error(Code.CAPABILITY_FILE_REQUIRED, "sag-structured needs this file", path)
            structure.forget(kind)
        elif not check_file(payloads, path, partial(check, kind), found, integrity):
            structure.forget(kind)
    structure.finish(found)
    if not structure.incomplete:
        found.extend(advice.warnings())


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
