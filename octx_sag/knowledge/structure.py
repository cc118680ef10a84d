"""Map knowledge to `sag-structured` records, inventing nothing.

A heading section is a Chunk, a statement that names a resolved entity is an Event, and what it names is an Entity.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from octx_sag.knowledge.base import folded
from octx_sag.knowledge.carriers import PinnedEntity
from octx_sag.knowledge.content import Content, Statement
from octx_sag.knowledge.markdown import shortened
from octx_sag.knowledge.pages import Section, qualifications

# SAG cuts or refuses longer ones.
_EVENT_TITLE_LENGTH = 255
_ENTITY_NAME_LENGTH = 500

Record = dict[str, Any]
StableId = Callable[[str, str], str]
"""Gives the OCTX ID for a kind of record and a local key: the same one in every Release of the Asset."""


@dataclass(frozen=True)
class Document:
    """A revision laid out as a document. `entities` holds the resolved ones that it names, by their local IDs."""

    knowledge_id: str
    document_id: str
    content: Content
    sections: Sequence[Section]
    entities: Mapping[str, PinnedEntity]

    @property
    def events(self) -> list[Statement]:
        """The statements that become Events."""
        return [each for each in self.content.statements if any(key in self.entities for key in each.entity_ids)]


@dataclass
class Structure:
    """The five files of the capability."""

    chunks: list[Record] = field(default_factory=list)
    events: list[Record] = field(default_factory=list)
    entities: list[Record] = field(default_factory=list)
    chunk_events: list[Record] = field(default_factory=list)
    event_entities: list[Record] = field(default_factory=list)


def why_no_structure(documents: Sequence[Document], rules: str) -> str | None:
    """Why these documents cannot carry valid structure under the rule set, or None if they can."""
    bare = [document.content.title for document in documents if not document.events]
    if len(bare) == len(documents):
        return "No statement names a resolved entity, so there are no Events."
    if bare and rules == "core":
        titles = ", ".join(map(repr, bare[:3])) + (f" and {len(bare) - 3} more" if bare[3:] else "")
        return (
            f"The core rules need an Event in every Chunk, and no statement in {titles} names a resolved entity. "
            "Publish those in another carrier, or use the sag rules."
        )
    return None


def chunk_ids(document: Document, stable_id: StableId) -> list[str]:
    """The IDs of a document's Chunks, in order."""
    return [stable_id("chunk", f"{document.knowledge_id}/{section.key}") for section in document.sections]


def event_ids(document: Document, stable_id: StableId) -> dict[str, str]:
    """The IDs of a document's Events, by statement."""
    return {s.statement_id: stable_id("event", f"{document.knowledge_id}/{s.statement_id}") for s in document.events}


def map_structure(documents: Sequence[Document], stable_id: StableId) -> Structure:
    """The records for `documents`."""
    structure = Structure()
    for document in documents:
        chunks, events = chunk_ids(document, stable_id), event_ids(document, stable_id)
        for ordinal, (chunk_id, section) in enumerate(zip(chunks, document.sections, strict=True)):
            place = {"id": chunk_id, "document_id": document.document_id, "ordinal": ordinal}
            structure.chunks.append(place | {"heading": section.heading, "text": section.text})
        for statement in document.events:
            event_id = events[statement.statement_id]
            structure.events.append(_event(event_id, statement))
            # A page with statements is a single section.
            structure.chunk_events.append({"chunk_id": chunks[0], "event_id": event_id})
            named = (document.entities[each].key for each in statement.entity_ids if each in document.entities)
            for key in dict.fromkeys(named):
                structure.event_entities.append({"event_id": event_id, "entity_id": stable_id("entity", key)})
    identities = {stable_id("entity", each.key): each for document in documents for each in document.entities.values()}
    for entity_id, name in _distinct_names(identities).items():
        identity = identities[entity_id]
        described = {"description": identity.description} if identity.description else {}
        structure.entities.append({"id": entity_id, "name": name, "type": identity.level} | described)
    return structure


def _event(event_id: str, statement: Statement) -> Record:
    return {
        "id": event_id,
        "title": shortened(statement.text, _EVENT_TITLE_LENGTH),
        "content": "\n".join([statement.text, *(f"{label}: {text}" for label, text in qualifications(statement))]),
        "category": statement.modality,
    }


def _distinct_names(identities: Mapping[str, PinnedEntity]) -> dict[str, str]:
    """SAG refuses two Entities with one name and type. Tell them apart by their qualifiers, else by their IDs."""
    names = {entity_id: shortened(each.label, _ENTITY_NAME_LENGTH) for entity_id, each in identities.items()}
    marks: Iterable[Callable[[str], str]] = (
        lambda entity_id: ", ".join(identities[entity_id].qualifiers),
        lambda entity_id: entity_id[-8:],
        lambda entity_id: entity_id,
    )
    for mark in marks:
        groups = defaultdict(list)
        for entity_id, name in names.items():
            groups[identities[entity_id].level, folded(name)].append(entity_id)
        for entity_id in (each for group in groups.values() if group[1:] for each in group):
            if qualifier := shortened(mark(entity_id), 100):
                label = shortened(identities[entity_id].label, _ENTITY_NAME_LENGTH - len(qualifier) - 3)
                names[entity_id] = f"{label} ({qualifier})"
    return names
