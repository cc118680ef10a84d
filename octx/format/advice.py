"""Structure that is valid, but that the format's definitions tell producers to avoid. It gets warnings."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import ValidationIssue, warning
from octx.format.strict_json import Record
from octx.format.structure import Structure

_ends = itemgetter(slice(40), slice(-40, None))
_ID_FIELDS = ("id", "uuid", "relation_id")
_TIME_FIELDS = ("created_at", "created_time", "create_time", "creation_time", "createdAt", "created")
_AVOIDED = dict.fromkeys(_ID_FIELDS, Code.RELATION_HAS_ID) | dict.fromkeys(_TIME_FIELDS, Code.RELATION_HAS_TIME)


class Habits:
    """What one file shows of its producer's habits. Each gets one warning for a file, since it recurs on every line.

    Attributes:
        texts: A hash of the text of each chunk, or of the content of each event, in the order of the lines.
        fields: The first line of each field that a relation should not have.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.texts = array("q")
        self.fields: dict[str, int] = {}

    def add(self, records: list[Record], lines: Sequence[int]) -> None:
        """See a batch of records that have passed their schema."""
        if self.kind == "chunk":
            self.texts.fromlist(_hashes(records, "text"))
        elif self.kind == "event":
            self.texts.fromlist(_hashes(records, "content"))
        elif self.kind != "entity":
            for field in sorted((set().union(*records) & _AVOIDED.keys()) - self.fields.keys()):
                self.fields[field] = next(line for record, line in zip(records, lines, strict=True) if field in record)


def advise(structure: Structure, habits: Mapping[str, Habits]) -> Iterator[ValidationIssue]:
    """The warnings for a structure that is whole, given the habits of each kind of file."""
    texts, contents = habits["chunk"].texts, habits["event"].texts
    pairs = filter(all, structure.chunk_events.pairs())
    if copies := {event for chunk, event in pairs if texts[chunk - 1] == contents[event - 1]}:
        message = "the event's content only copies the text of its chunk"
        if len(copies) > 1:
            message += f" ({len(copies):,} events do this)"
        events, line = structure.events, min(copies)
        yield warning(Code.EVENT_COPIES_CHUNK, message, events.path, line, events.ids_by_line()[line])
    for kind, path in STRUCTURE_FILES.items():
        for field, line in habits[kind].fields.items():
            yield warning(_AVOIDED[field], f"this is the first relation with the field `{field}`", path, line)


def _hashes(records: list[Record], field: str) -> list[int]:
    """A text is known by its length and its two ends, which costs far less than reading all of it."""
    texts = list(map(str.strip, map(itemgetter(field), records)))
    return list(map(hash, zip(map(len, texts), map(_ends, texts), strict=True)))
