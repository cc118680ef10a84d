"""What the SAG application 1.7 refuses to import although it is valid OCTX."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from octx.format.catalogue import Code
from octx.format.limits import GIB, MIB
from octx.format.paths import STRUCTURE_FILES, VECTOR_CONFIG
from octx.format.records import Records
from octx.format.report import Findings, ValidationIssue, warning
from octx.format.strict_json import Record

_LENGTHS = {"chunk": {"heading": 500}, "event": {"category": 50}, "entity": {"name": 500, "type": 50}}
_TITLE_LENGTH = 500
_MAX_WEIGHT = 9.99
_MAX_ENTRIES = 10_000
_MAX_RECORDS = 1_000_000
_MAX_ARROW_VALUES = 100_000_000


class SagLimits:
    """Watches a Package go by during validation, so that no file is read twice.

    Attributes:
        refusals: Gets a warning for each reason, with how to avoid it.
    """

    def __init__(self, refusals: Findings) -> None:
        self.refusals = refusals
        # A hash of each entity's type and name, in the order of the lines.
        self._entity_names = array("q")

    def _refuse(self, message: str, path: str | None = None, line: int | None = None, record_id: Any = None) -> None:
        self.refusals.extend([warning(Code.SAG_WOULD_REFUSE, message, path, line, record_id)])

    def files(self, sizes: Mapping[str, int], archive_size: int) -> None:
        """See the size of each file, the manifest included, and of the archive."""
        if len(sizes) > _MAX_ENTRIES:
            self._refuse(f"SAG accepts {_MAX_ENTRIES:,} entries, not {len(sizes):,}; split it into several Assets")
        if archive_size > 2 * GIB or sum(sizes.values()) > 4 * GIB:
            self._refuse("SAG accepts 2 GiB packed and 4 GiB unpacked; split it into several Assets")
        if max(sizes.values()) > 512 * MIB:
            for path in (path for path, size in sizes.items() if size > 512 * MIB):
                self._refuse("SAG accepts 512 MiB a file; split the Asset, or leave the file out", path)
        if VECTOR_CONFIG in sizes:
            self._refuse("SAG reads only role profiles; write the vectors by role, or leave them out", VECTOR_CONFIG)

    def document(self, path: str, metadata: Mapping[str, Any]) -> None:
        """See a document's frontmatter."""
        if isinstance(title := metadata.get("title"), str) and len(title) > _TITLE_LENGTH:
            self._refuse(f"SAG accepts a title of {_TITLE_LENGTH} characters; shorten it", path)

    def records(self, kind: str, records: list[Record], lines: Sequence[int]) -> None:
        """See a batch of records that have passed their schema."""
        path = STRUCTURE_FILES[kind]
        if _MAX_RECORDS + 1 in lines:
            self._refuse(f"SAG accepts {_MAX_RECORDS:,} records a file; split it into several Assets", path)
        for field, most in _LENGTHS.get(kind, {}).items():
            for index in [i for i, r in enumerate(records) if field in r and len(str(r[field])) > most]:
                message = f"SAG accepts {most} characters in `{field}`; shorten it"
                self._refuse(message, path, lines[index], records[index]["id"])
        if kind == "event-entity" and not all(0 <= w <= _MAX_WEIGHT for w in {r.get("weight", 1) for r in records}):
            for index in [i for i, r in enumerate(records) if not 0 <= r.get("weight", 1) <= _MAX_WEIGHT]:
                self._refuse(f"SAG accepts weights from 0 to {_MAX_WEIGHT}; rescale them", path, lines[index])
        elif kind == "entity":
            self._entity_names.fromlist([hash(f"{r['type']}\0{r['name']}".casefold()) for r in records])

    def last_record(self, records: Records) -> None:
        """See that a file has gone by whole."""
        if records.kind != "entity":
            return
        first_lines: dict[int, int] = {}
        for identity, line in records.lines.items():
            if (first := first_lines.setdefault(self._entity_names[line - 1], line)) != line:
                message = f"SAG refuses a second entity with the name and type of line {first}; qualify one name"
                self._refuse(message, records.path, line, identity)

    def multi_chunk_events(self, breaches: Iterable[ValidationIssue]) -> None:
        """See the events that the `sag` rules refuse."""
        for issue in breaches:
            self._refuse("SAG accepts one chunk for an event; keep one", issue.path, issue.line, issue.record_id)

    def vectors(self, path: str, values: int) -> None:
        """See how many numbers an Arrow file holds."""
        if values > _MAX_ARROW_VALUES:
            self._refuse(f"SAG accepts {_MAX_ARROW_VALUES:,} values a file; use fewer dimensions or no vectors", path)

    def unknown_capability(self, name: str) -> None:
        """See a capability that cannot be validated."""
        self._refuse(f"SAG needs every layer fully validated; do not declare {name}")
