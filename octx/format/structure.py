"""The rules of sag-structured 0.1 that span files."""

from collections.abc import Iterator, Set
from itertools import combinations
from typing import NamedTuple

from octx.format.catalogue import Code
from octx.format.records import Records
from octx.format.relations import Relations
from octx.format.report import Findings, ValidationIssue

# Each of these records must be named by one of these relations.
_COVERAGE = [
    ("events", "chunk_events", Code.SAG_EVENT_IN_CHUNK_RELATION, "the event has no chunk"),
    ("events", "event_entities", Code.SAG_EVENT_IN_ENTITY_RELATION, "the event has no entity"),
    ("entities", "event_entities", Code.SAG_ENTITY_IN_RELATION, "no event uses the entity"),
]


class Structure(NamedTuple):
    """What the five files hold."""

    chunks: Records
    events: Records
    entities: Records
    chunk_events: Relations
    event_entities: Relations

    @property
    def is_whole(self) -> bool:
        """Whether every record of every file could be read."""
        return all(part.is_whole for part in self)

    def check(self, documents: dict[str, str], are_all_read: bool, asset_id: str | None, found: Findings) -> None:
        """Apply the rules that both rule sets share.

        Args:
            documents: The path of each document ID.
            are_all_read: Whether every document gave its ID.
            asset_id: It shares the ID space too.
        """
        if are_all_read:
            self._check_documents_exist(documents, found)
        self._check_id_space(documents, asset_id, found)
        if self.chunks.is_whole:
            for identity, path in documents.items():
                if identity not in self.chunks.by_document:
                    found.error(Code.SAG_DOCUMENT_HAS_CHUNK, "the document has no chunk", path, None, identity)
        for file, relation, code, message in _COVERAGE:
            records, relations = getattr(self, file), getattr(self, relation)
            found.extend(records.issues(code, message, relations.unrelated(records)))

    def breaches(self, rule: Code) -> Iterator[ValidationIssue]:
        """The records that break a rule which only one rule set applies."""
        if rule is Code.SAG_CHUNK_HAS_EVENT:
            return self.chunks.issues(rule, "the chunk has no event", self.chunk_events.unrelated(self.chunks))
        return self.events.issues(rule, "the event comes from several chunks", self.chunk_events.shared(self.events))

    def vector_ids(self, kind: str) -> Set[str]:
        """The `record_id` that a vector file uses for each record of `kind`."""
        for records in (self.chunks, self.events, self.entities):
            if records.kind == kind:
                return records.lines.keys()
        events, entities = self.events.ids_by_line(), self.entities.ids_by_line()
        pairs = filter(all, self.event_entities.pairs())
        return {relation_vector_id(events[event], entities[entity]) for event, entity in pairs}

    def _check_documents_exist(self, documents: dict[str, str], found: Findings) -> None:
        missing = [identity for identity in self.chunks.by_document if identity not in documents]
        chunk_ids = self.chunks.ids_by_line() if missing else {}
        for identity in missing:
            for line in self.chunks.by_document[identity].values():
                message = f"no document has the ID {identity}"
                found.error(Code.CHUNK_DOCUMENT_MISSING, message, self.chunks.path, line, chunk_ids.get(line))

    def _check_id_space(self, documents: dict[str, str], asset_id: str | None, found: Findings) -> None:
        files = (self.chunks, self.events, self.entities)
        others = {"the Asset": {asset_id: 0}.keys(), "a document": documents.keys()}
        clashes = [(records, owner, ids) for records in files for owner, ids in others.items()]
        clashes += [(later, f"a record in {first.path}", first.lines.keys()) for first, later in combinations(files, 2)]
        for records, owner, ids in clashes:
            repeated = sorted(records.lines.keys() & ids)
            found.extend(records.issues(Code.ID_DUPLICATE, f"{owner} has this ID too", repeated))


def relation_vector_id(event_id: str, entity_id: str) -> str:
    """The `record_id` of an event-entity relation, which has no ID of its own."""
    return f"event_entity:{event_id}:{entity_id}"
