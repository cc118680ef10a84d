"""What the index holds for a Package: its own structure as it is, or chunks rebuilt from its Markdown."""

import hashlib
import itertools
import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from octx import ROLE_RECIPES, Document, OctxPackage, recipe_input
from octx_sag.indexing.chunking import HEADING_LIMIT, Passage, chunk_markdown
from octx_sag.indexing.keys import key_of, name_key, names_of, pack, unpack
from octx_sag.indexing.names import find_names, subject_of
from octx_sag.storage.index import ChunkRow, DocumentRow
from octx_sag.text.visible import visible_text

CHUNK_ROLE = "chunk.content"
HEADING_SEPARATOR = " › "
# An event may belong to any number of chunks, so what each chunk copies from its events is bounded.
_EVENT_CHARACTERS = 20_000
_ENTITIES = 1000
_TITLE_CHARACTERS = 500
_ABOUT_KEYS = ("description", "summary", "aliases", "alias", "tags", "keywords")
_ABOUT_CHARACTERS = 4000


class Page(NamedTuple):
    """A document or a `log.md`. `about` is what its path and frontmatter say of it."""

    row: DocumentRow
    description: str
    about: str


def model_input(heading: str, text: str) -> str:
    """A chunk by the SAG application's recipe. A language model reads this, and vectors are kept under its hash."""
    return recipe_input(ROLE_RECIPES[CHUNK_ROLE]["recipe"], {"heading": heading, "text": text}) or ""


def document_row(document: Document) -> DocumentRow:
    """A validated document, as the index holds it."""
    title = document.metadata.get("title")
    if not isinstance(title, str | int | float) or not str(title).strip():
        first = next(chunk_markdown(document.body), None)
        title = first.headings[0] if first and first.headings else PurePosixPath(document.path).stem
    sha256 = hashlib.sha256(document.raw).hexdigest()
    return DocumentRow(document.metadata["octx"]["document_id"], document.path, str(title), sha256, document.body)


def package_chunks(package: OctxPackage, structure_is_valid: bool, has_vectors: bool) -> Iterator[ChunkRow]:
    """Every chunk that an Installation of the Package holds. `has_vectors` says whether it has valid ones."""
    pages = list(read_pages(package, package.files))
    return chunks_of(package, pages, structure_is_valid, has_vectors)


def chunks_of(
    package: OctxPackage, pages: Collection[Page], structure_is_valid: bool, has_vectors: bool
) -> Iterator[ChunkRow]:
    """The same, given all of the Package's pages."""
    if structure_is_valid:
        # A Package's own vectors can be reused only for the very input that they were made of.
        yield from _imported_chunks(package, pages, fill_headings=not has_vectors)
    for page in pages:
        if not structure_is_valid or _is_log(page.row.path):
            yield from rebuilt_chunks(page)


def read_pages(package: OctxPackage, paths: Collection[str]) -> Iterator[Page]:
    """The documents and logs among a Package's `paths`."""
    for document in package.iter_documents(paths):
        row, metadata = document_row(document), document.metadata
        said = [_name_of(row.path), *(text for key in _ABOUT_KEYS for text in _texts(metadata.get(key)))]
        yield Page(row, " ".join(_texts(metadata.get("description"))), "\n".join(said)[:_ABOUT_CHARACTERS])
    for path in sorted(filter(_is_log, paths)):
        raw = package.read_payload(path)
        text = raw.decode("utf-8-sig")
        # A log has no ID in the Package.
        identity = _derived_id(f"{package.manifest['asset']['id']}\0{path}")
        row = DocumentRow(identity, path, _name_of(path), hashlib.sha256(raw).hexdigest(), text)
        yield Page(row, "", _name_of(path))


def _is_log(path: str) -> bool:
    return path.startswith("knowledge/") and path.endswith("/log.md")


def _name_of(path: str) -> str:
    return path.removeprefix("knowledge/").removesuffix(".md").removesuffix(".page")


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [str(each) for each in values if isinstance(each, str | int | float) and not isinstance(each, bool)]


def _derived_id(seed: str) -> str:
    identity = str(uuid.UUID(bytes=hashlib.sha256(seed.encode()).digest()[:16], version=4))
    return f"{identity[:14]}7{identity[15:]}"


def rebuilt_chunks(page: Page) -> Iterator[ChunkRow]:
    """Chunk a page, and link the chunks by the names in them."""
    document = page.row
    passages = [(passage, text) for passage in chunk_markdown(document.text) if (text := visible_text(passage.text))]
    if not passages:
        # A page of frontmatter alone is still found by what that says.
        text = f"{document.title}\n\n{page.description}".strip()
        passages = [(Passage((), text, 1, 1), text)]
    title = " ".join(document.title.split())[:HEADING_LIMIT]
    seen: Counter[str] = Counter()
    for ordinal, (passage, visible) in enumerate(passages):
        seen[passage.text] += 1
        # The same text in the same document has the same ID in every Release and every home.
        identity = _derived_id(f"{document.document_id}\0{seen[passage.text]}\0{passage.text}")
        trail = list(dict.fromkeys([title, *passage.headings]))
        topics = _keyed([subject_of(trail[0]), subject_of(trail[-1])])
        yield _row(
            chunk_id=identity,
            document_id=document.document_id,
            ordinal=ordinal,
            title=title,
            heading=HEADING_SEPARATOR.join([*trail, passage.columns] if passage.columns else trail),
            text=passage.text,
            about="" if ordinal else page.about,
            lines=(passage.start_line, passage.end_line),
            names=_keyed([name for name in find_names(passage.text) if name in visible]) | topics,
            subjects=topics,
            headings=topics,
        )


def with_extraction(chunk: ChunkRow, extractor: str, events: list[dict[str, Any]]) -> ChunkRow:
    """A rebuilt chunk, linked also by the entities that a language model found in it."""
    extracted = [entity["name"] for event in events for entity in event["entities"]]
    topics = {key: name for key, name in names_of(chunk).items() if key in unpack(chunk.subjects)}
    names = _keyed(find_names(chunk.text)) | topics | _keyed(extracted)
    words = "\n".join([*(f"{event['title']}\n{event['content']}" for event in events), *extracted])
    return chunk._replace(events=words, names=json.dumps([*names.values()]), entities=pack(names), extractor=extractor)


def _imported_chunks(package: OctxPackage, pages: Collection[Page], *, fill_headings: bool) -> Iterator[ChunkRow]:
    """A Package's own chunks, linked by the IDs of their events' entities: equal names stay apart.

    Args:
        fill_headings: Let the title stand in for a missing heading, which makes a better vector.
    """
    titles = {page.row.document_id: page.row.title for page in pages}
    unsaid = {page.row.document_id: page.about for page in pages}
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
            chunk_id=chunk["id"],
            document_id=chunk["document_id"],
            ordinal=min(int(chunk["ordinal"]), 2**63 - 1),
            title=title,
            heading=heading or (title if fill_headings else ""),
            text=chunk["text"],
            events=words[:_EVENT_CHARACTERS],
            about=unsaid.pop(chunk["document_id"], ""),
            names=names | subjects,
            subjects=subjects,
            headings=topics,
        )


def _keyed(names: list[str]) -> dict[int, str]:
    keyed = {name_key(name): name for name in names}
    keyed.pop(name_key(""), None)
    return keyed


def _row(
    *,
    chunk_id: str,
    document_id: str,
    ordinal: int,
    title: str,
    heading: str,
    text: str,
    events: str = "",
    about: str,
    lines: tuple[int | None, int | None] = (None, None),
    names: dict[int, str],
    subjects: Collection[int],
    headings: Collection[int],
) -> ChunkRow:
    listed = json.dumps([*names.values()])
    links = pack(names), pack(subjects), pack(headings)
    read = hashlib.sha256(model_input(heading, text).encode()).digest()
    said = "\0".join([chunk_id, document_id, str(ordinal), title, heading, text, events, listed, about, str(lines)])
    fingerprint = hashlib.sha256(b"\0".join([said.encode(), *links])).digest()[:16]
    return ChunkRow(
        chunk_id,
        ordinal,
        title,
        heading,
        text,
        events,
        listed,
        about,
        *lines,
        document_id,
        fingerprint,
        read,
        None,
        *links,
    )
