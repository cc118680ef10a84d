"""What the index holds for a Package: its own structure as it is, or chunks rebuilt from its Markdown."""

import hashlib
import itertools
import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from octx import ROLE_RECIPES, Document, OctxPackage, recipe_input
from octx_sag.indexing.chunking import HEADING_LIMIT, Passage, chunk_markdown
from octx_sag.indexing.keys import key_of, name_key, names_of, pack, unpack
from octx_sag.indexing.names import find_names, subject_of
from octx_sag.storage.index import ChunkRow, DocumentRow

CHUNK_ROLE = "chunk.content"
HEADING_SEPARATOR = " › "
# An event may belong to any number of chunks, so what each chunk copies from its events is bounded.
_EVENT_CHARACTERS = 20_000
_ENTITIES = 1000
_TITLE_CHARACTERS = 500


def model_input(heading: str, text: str) -> str:
    """What an embedder or a language model reads of a chunk: the SAG application's recipe."""
    return recipe_input(ROLE_RECIPES[CHUNK_ROLE]["recipe"], {"heading": heading, "text": text}) or ""


def document_row(document: Document) -> DocumentRow:
    """A validated document, as the index holds it."""
    title = document.metadata.get("title")
    if not isinstance(title, str | int | float) or not str(title).strip():
        first = next(chunk_markdown(document.body), None)
        title = first.headings[0] if first and first.headings else PurePosixPath(document.path).stem
    sha256 = hashlib.sha256(document.raw).hexdigest()
    return DocumentRow(document.metadata["octx"]["document_id"], document.path, str(title), sha256, document.body)


def rebuilt_chunks(document: DocumentRow, description: object) -> Iterator[ChunkRow]:
    """Chunk a document, and link the chunks by the names in them."""
    passages = list(chunk_markdown(document.text))
    if not passages:
        # A page of frontmatter alone is still found by what that says.
        passages = [Passage((), f"{document.title}\n\n{description if isinstance(description, str) else ''}".strip())]
    title = " ".join(document.title.split())[:HEADING_LIMIT]
    seen: Counter[str] = Counter()
    for ordinal, (headings, text) in enumerate(passages):
        seen[text] += 1
        # The same text in the same document has the same ID in every Release and every home.
        digest = hashlib.sha256(f"{document.document_id}\0{seen[text]}\0{text}".encode()).digest()
        identity = str(uuid.UUID(bytes=digest[:16], version=4))
        trail = list(dict.fromkeys([title, *headings[-2:]]))
        topics = _keyed([subject_of(trail[0]), subject_of(trail[-1])])
        names = _keyed(find_names(text)) | topics
        identity = f"{identity[:14]}7{identity[15:]}"
        heading = HEADING_SEPARATOR.join(trail)
        yield _row(identity, document.document_id, ordinal, title, heading, text, "", names, topics, topics)


def with_extraction(chunk: ChunkRow, extractor: str, events: list[dict[str, Any]]) -> ChunkRow:
    """A rebuilt chunk, linked also by the entities that a language model found in it."""
    extracted = [entity["name"] for event in events for entity in event["entities"]]
    topics = {key: name for key, name in names_of(chunk).items() if key in unpack(chunk.subjects)}
    names = _keyed(find_names(chunk.text)) | topics | _keyed(extracted)
    words = "\n".join([*(f"{event['title']}\n{event['content']}" for event in events), *extracted])
    return chunk._replace(events=words, names=json.dumps([*names.values()]), entities=pack(names), extractor=extractor)


def imported_chunks(package: OctxPackage, titles: Mapping[str, str], *, fill_headings: bool) -> Iterator[ChunkRow]:
    """A Package's own chunks, linked by the IDs of their events' entities: equal names stay apart.

    Args:
        titles: Each document's title, by its ID.
        fill_headings: Let the title stand in for a missing heading, which makes a better vector.
    """
    entities = {entity["id"]: (key_of(entity["id"]), entity["name"]) for entity in package.iter_entities()}
    by_name: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for key, name in entities.values():
        by_name[name_key(name)].append((key, name))
    entities_of, events_of = defaultdict(list), defaultdict(list)
    for relation in package.iter_event_entities():
        entities_of[relation["event_id"]].append(entities[relation["entity_id"]])
    for relation in package.iter_chunk_events():
        events_of[relation["chunk_id"]].append(relation["event_id"])
    words_of = {event["id"]: f"{event['title']}\n{event['content']}" for event in package.iter_events()}

    for chunk in package.iter_chunks():
        events = sorted(events_of[chunk["id"]])
        title = titles[chunk["document_id"]][:_TITLE_CHARACTERS]
        heading = chunk["heading"] if isinstance(chunk.get("heading"), str) else ""
        topics = _keyed([subject_of(title), subject_of(heading.rpartition(HEADING_SEPARATOR)[2])])
        names = dict(sorted(itertools.islice((pair for event in events for pair in entities_of[event]), _ENTITIES)))
        # Among entities of one name, a heading stands only for one that the chunk itself mentions.
        named = [by_name[topic] for topic in topics if topic in by_name]
        subjects = {key: name for same in named for key, name in same if len(same) == 1 or key in names}
        words = "\n".join(part[:_EVENT_CHARACTERS] for part in [*map(words_of.__getitem__, events), *names.values()])
        yield _row(
            chunk["id"],
            chunk["document_id"],
            min(int(chunk["ordinal"]), 2**63 - 1),
            title,
            heading or (title if fill_headings else ""),
            chunk["text"],
            words[:_EVENT_CHARACTERS],
            names | subjects,
            subjects,
            topics,
        )


def _keyed(names: list[str]) -> dict[int, str]:
    keyed = {name_key(name): name for name in names}
    keyed.pop(name_key(""), None)
    return keyed


def _row(
    chunk_id: str,
    document_id: str,
    ordinal: int,
    title: str,
    heading: str,
    text: str,
    events: str,
    names: dict[int, str],
    subjects: Collection[int],
    headings: Collection[int],
) -> ChunkRow:
    listed = json.dumps([*names.values()])
    links = pack(names), pack(subjects), pack(headings)
    read = hashlib.sha256(model_input(heading, text).encode()).digest()
    said = "\0".join([chunk_id, document_id, str(ordinal), title, heading, text, events, listed])
    fingerprint = hashlib.sha256(b"\0".join([said.encode(), *links])).digest()[:16]
    return ChunkRow(
        chunk_id, ordinal, title, heading, text, events, listed, document_id, fingerprint, read, None, *links
    )
