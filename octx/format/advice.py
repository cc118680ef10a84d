"""Structure that is valid, but that the format's definitions tell producers to avoid. It gets warnings."""

from array import array
from collections.abc import Iterator, Sequence
from operator import itemgetter

from octx.format.catalogue import Code
from octx.format.paths import STRUCTURE_FILES
from octx.format.report import ValidationIssue, warning
from octx.format.strict_json import Record

_END_LENGTH = 40
_ID_FIELDS = ("id", "uuid", "relation_id")
_TIME_FIELDS = ("created_at", "created_time", "create_time", "creation_time", "createdAt", "created")
_AVOIDED = dict.fromkeys(_ID_FIELDS, Code.RELATION_HAS_ID) | dict.fromkeys(_TIME_FIELDS, Code.RELATION_HAS_TIME)


class Advice:
    """Watches the records go by, in the order of `STRUCTURE_FILES`. Of a text it keeps only a hash.

    A producer repeats its habit on every line, so each habit gets one warning for each file.
    """

    def __init__(self) -> None:
        self._chunk_ids: list[str] = []
        self._chunk_texts = array("q")
        self._known_texts: set[int] = set()
        # The events whose content is the text of some chunk, with that text and their line.
        self._suspects: dict[str, tuple[int, int]] = {}
        self._text_of_chunk: dict[str, int] = {}
        self._copies: dict[str, int] = {}
        # The first line of each avoided field, by kind of relation and name.
        self._fields: dict[tuple[str, str], int] = {}

    def add(self, kind: str, records: list[Record], lines: Sequence[int]) -> None:
        """See a batch of records that have passed their schema."""
        if kind == "chunk":
            texts = _hashes(records, "text")
            self._chunk_ids += map(itemgetter("id"), records)
            self._chunk_texts.extend(texts)
            self._known_texts.update(texts)
        elif kind == "event":
            self._find_suspects(records, lines)
        elif kind != "entity":
            self._find_fields(kind, records, lines)
        if kind == "chunk-event" and self._suspects:
            self._find_copies(records)

    def warnings(self) -> Iterator[ValidationIssue]:
        """What was seen."""
        if self._copies:
            first = min(self._copies, key=self._copies.__getitem__)
            message = "the event's content only copies the text of its chunk"
            if len(self._copies) > 1:
                message += f" ({len(self._copies):,} events do this)"
            yield warning(Code.EVENT_COPIES_CHUNK, message, STRUCTURE_FILES["event"], self._copies[first], first)
        for (kind, field), line in self._fields.items():
            message = f"this is the first relation with the field `{field}`"
            yield warning(_AVOIDED[field], message, STRUCTURE_FILES[kind], line)

    def _find_suspects(self, events: list[Record], lines: Sequence[int]) -> None:
        texts = _hashes(events, "content")
        if not self._known_texts.isdisjoint(texts):
            for event, text, line in zip(events, texts, lines, strict=True):
                if text in self._known_texts:
                    self._suspects[event["id"]] = text, line

    def _find_copies(self, relations: list[Record]) -> None:
        if not self._text_of_chunk:
            self._text_of_chunk = dict(zip(self._chunk_ids, self._chunk_texts, strict=True))
        for relation in relations:
            if suspect := self._suspects.get(relation["event_id"]):
                text, line = suspect
                if text == self._text_of_chunk.get(relation["chunk_id"]):
                    self._copies[relation["event_id"]] = line

    def _find_fields(self, kind: str, relations: list[Record], lines: Sequence[int]) -> None:
        for field in sorted(set().union(*relations) & _AVOIDED.keys()):
            if (kind, field) not in self._fields:
                first = next(index for index, relation in enumerate(relations) if field in relation)
                self._fields[kind, field] = lines[first]


def _hashes(records: list[Record], field: str) -> list[int]:
    """A text is known by its length and its two ends, which costs far less than reading all of it."""
    texts = map(str.strip, map(itemgetter(field), records))
    return [hash((len(text), text[:_END_LENGTH], text[-_END_LENGTH:])) for text in texts]
