"""What a carrier version's Package holds, and which Release it becomes.

The inputs are content and pins. Grounding, actors and reasons are never passed in, so they cannot leak out.
"""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from semver import Version

from octx_sag.errors import Refused
from octx_sag.knowledge import markdown
from octx_sag.knowledge.base import Model, json_digest
from octx_sag.knowledge.carrier_files import as_skill, main_text_of
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion, Pin, PinnedEntity, Release
from octx_sag.knowledge.changes import REVISIONS_PATH
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.extension import (
    CARRIER_PATH,
    FILES_FOLDER,
    RELATIONS_PATH,
    CarrierRecord,
    EntityRecord,
    PublishedFile,
    RelationRecord,
    RevisionRecord,
)
from octx_sag.knowledge.frontmatter import Value, yaml_value
from octx_sag.knowledge.inheritance import INDEX_PAGE, SKILL_PAGES
from octx_sag.knowledge.managed import manual_text
from octx_sag.knowledge.pages import page_sections
from octx_sag.knowledge.skill_pages import skill_pages
from octx_sag.knowledge.skill_rules import read_instructions
from octx_sag.knowledge.structure import (
    Document,
    StableId,
    Structure,
    chunk_ids,
    event_ids,
    map_structure,
    why_no_structure,
)

Bump = Literal["major", "minor", "patch"]


@dataclass(frozen=True)
class Selected:
    """A pinned revision's content, with the resolved entities that it names."""

    pin: Pin
    content: Content
    entities: Mapping[str, PinnedEntity]


@dataclass(frozen=True)
class Payload:
    """All that goes into a Package: files by path, and either structure or the reason why there is none."""

    files: dict[str, bytes]
    structure: Structure | None
    structure_left_out: str | None

    def digest(self) -> str:
        """Equal for equal content, whatever version it is released under."""
        hashes = {path: hashlib.sha256(data).hexdigest() for path, data in self.files.items()}
        return json_digest([hashes, self.structure and vars(self.structure)])


def payload_for(
    version: CarrierVersion,
    files: Sequence[CarrierFile],
    selection: Sequence[Selected],
    relations: Sequence[RelationRecord],
    inherited: Mapping[str, bytes],
    stable_id: StableId,
    rules: str,
) -> Payload:
    """Lay a carrier version out as a Package. `relations` have both ends in `selection`.

    Args:
        inherited: The files that a derived carrier took over from its Package.
    """
    ids = {each.pin.knowledge_id: stable_id("document", each.pin.knowledge_id) for each in selection}
    names = {each.pin.knowledge_id: _file_name(each.pin.title, ids[each.pin.knowledge_id]) for each in selection}
    links = {
        each.pin.knowledge_id: markdown.link(each.pin.title, quote(names[each.pin.knowledge_id])) for each in selection
    }
    related = defaultdict(list)
    for relation in relations:
        related[relation.source_id].append(f"{relation.type.replace('_', ' ')} → {links[relation.target_id]}")

    documents, laid_out = [], {}
    for each in selection:
        key = each.pin.knowledge_id
        sections = page_sections(each.content, related=markdown.bullets(related[key]))
        documents.append(Document(key, ids[key], each.content, sections, each.entities))
        laid_out[f"knowledge/{names[key]}"] = _document(documents[-1], each.pin)

    left_out = why_no_structure(documents, rules)
    if not left_out and any(path.startswith("knowledge/") for path in inherited):
        left_out = "It has pages from the Package that it derives from, and those have no Chunks."
    # Structure needs Chunks for every page, and manual text has none.
    manual = _manual_pages(version, files) if left_out else {}
    manual_links = [markdown.link(path.removeprefix(f"{SKILL_PAGES}/"), _from_index(path)) for path in manual]
    laid_out = {INDEX_PAGE: _index(version, [*links.values(), *manual_links])} | laid_out
    structure_ids = None if left_out else stable_id
    pairs = zip(selection, documents, strict=True)
    laid_out[REVISIONS_PATH] = _lines(_revision(each.pin, document, structure_ids) for each, document in pairs)
    laid_out[RELATIONS_PATH] = _lines(relations)
    laid_out[CARRIER_PATH] = _carrier(version).model_dump_json(indent=2) + "\n"
    return Payload(
        files={path: text.encode() for path, text in laid_out.items()}
        | manual
        | {f"{FILES_FOLDER}/{file.path}": file.data for file in files}
        | dict(inherited),
        structure=None if left_out else map_structure(documents, stable_id),
        structure_left_out=left_out,
    )


def choose_version(ready: Sequence[Release], content_digest: str, version: str | None, bump: Bump | None) -> str:
    """The version under which content is published. If one of the `ready` Releases has it, that Release is reused.

    Raises:
        Refused: The content needs a higher version than the one asked for.
    """
    if version is not None and bump:
        raise Refused("Give a version or a bump, not both.")
    if version is not None and not Version.is_valid(version):
        raise Refused(f"{version!r} is not a SemVer version, such as 1.2.0.")
    if not ready:
        return version or "1.0.0"
    latest = ready[-1].version
    same = [release.version for release in ready if release.content_digest == content_digest]
    # Content that has a Release is not bumped: a rerun is harmless, and an old version does not pass for a new one.
    if version is None and same:
        return same[-1]
    if bump:
        return str(Version.parse(latest).next_version(bump))
    if version and (version in same or Version.parse(version) > latest):
        return version
    raise Refused(
        f"This content needs a version above {latest}, the last Release. Give one, or bump major, minor or patch.",
        code="OCTX_RELEASE_VERSION_REQUIRED",
    )


def _manual_pages(version: CarrierVersion, files: Sequence[CarrierFile]) -> dict[str, bytes]:
    """The searchable pages for what a skill's author wrote. Its items have pages of their own."""
    # A version from store schema 1 keeps the layout that its Releases have.
    if version.kind != "skill" or version.ties is None:
        return {}
    if not version.pins:
        return skill_pages(as_skill(version.name, files), SKILL_PAGES)
    text = manual_text(main_text_of(files[0]), files[0].path)
    body = read_instructions(files[0].path, text.encode(), version.name).body
    main = [] if body.strip() in ("", f"# {version.name}") else [CarrierFile(path=files[0].path, data=text.encode())]
    return skill_pages(as_skill(version.name, [*main, *files[1:]]), SKILL_PAGES)


def _from_index(path: str) -> str:
    return quote(path.removeprefix("knowledge/"))


def _file_name(title: str, document_id: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower())
    slug = unicodedata.normalize("NFC", "-".join(words)[:48].rstrip("-"))
    return f"{slug or 'item'}-{document_id[-8:]}.md"


def _index(version: CarrierVersion, links: Iterable[str]) -> str:
    about = version.description and f"About: {markdown.inline(version.description)}"
    return markdown.joined([markdown.heading(1, version.name), about, markdown.bullets(links)]) + "\n"


def _document(document: Document, pin: Pin) -> str:
    keys: dict[str, Value | None] = {
        "type": document.content.kind.replace("_", " ").title(),
        "title": document.content.title,
        "description": document.content.summary,
        "topic": pin.topic,
        "tags": pin.tags,
    }
    frontmatter = "".join(f"{key}: {yaml_value(value)}\n" for key, value in keys.items() if value)
    body = markdown.joined(section.text for section in document.sections)
    return f"---\n{frontmatter}octx:\n  document_id: {document.document_id}\n---\n\n{body}\n"


def _revision(pin: Pin, document: Document, stable_id: StableId | None) -> RevisionRecord:
    return RevisionRecord(
        knowledge_id=pin.knowledge_id,
        revision_id=pin.revision_id,
        number=pin.revision,
        digest=document.content.digest(),
        content=document.content,
        topic=pin.topic,
        tags=pin.tags,
        document_id=document.document_id,
        entities={
            local_id: EntityRecord(
                label=each.label, level=each.level, entity_id=stable_id("entity", each.key) if stable_id else None
            )
            for local_id, each in document.entities.items()
        },
        chunk_ids=chunk_ids(document, stable_id) if stable_id else [],
        event_ids=event_ids(document, stable_id) if stable_id else {},
    )


def _carrier(version: CarrierVersion) -> CarrierRecord:
    return CarrierRecord(
        kind=version.kind,
        name=version.name,
        description=version.description,
        version=version.number,
        verification_status="not_assessed",
        files=[PublishedFile(**dict(entry)) for entry in version.files],
    )


def _lines(records: Iterable[Model]) -> str:
    return "".join(record.model_dump_json(exclude_none=True) + "\n" for record in records)
