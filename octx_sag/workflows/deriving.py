"""Make installed knowledge editable: as a Derived Asset, whose items start as candidates."""

import json

from octx import OctxPackage, is_id
from octx_sag.errors import Refused
from octx_sag.installation.catalog import open_installed
from octx_sag.knowledge.carrier_files import main_path, main_text_of
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion
from octx_sag.knowledge.changes import REVISIONS_PATH
from octx_sag.knowledge.content import Grounding
from octx_sag.knowledge.extension import CARRIER_PATH, RELATIONS_PATH, CarrierRecord, RelationRecord, RevisionRecord
from octx_sag.knowledge.frontmatter import set_keys
from octx_sag.knowledge.generation import generate_version, pins_for
from octx_sag.knowledge.inheritance import inherited_paths
from octx_sag.knowledge.items import Item
from octx_sag.knowledge.managed import emptied
from octx_sag.skills.reading import read_files
from octx_sag.storage.carriers import add_inherited_files, add_version
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.relations import add_relation
from octx_sag.storage.releases import StableIds, set_source_manifest
from octx_sag.workflows.carriers import check_unused_name
from octx_sag.workflows.installed import InstalledKnowledge, read_knowledge
from octx_sag.workflows.items import create_item
from octx_sag.workflows.pinning import present_ties
from octx_sag.workflows.writes import actor_or_user, replayable


@replayable("derive_carrier")
def derive_carrier(
    home: Home, asset: str, *, name: str | None = None, actor: str | None = None, request_id: str | None = None
) -> CarrierVersion:
    """Copy an installed carrier and its revisions into this home. It cannot be published until they are retained.

    Other extensions, other pages and unknown manifest fields are kept. `not_derived` names what is not.
    """
    with open_installed(home, asset) as package:
        source, manifest = read_knowledge(package), package.manifest
        files = read_files(package, source.carrier)
        paths = _inherited_paths(package, source)
        inherited = {path: package.read_payload(path) for path in paths}
    if not source.revisions and source.carrier.kind != "skill":
        raise Refused(f"{asset!r} holds no knowledge revisions.")
    name, actor = name or source.carrier.name, actor_or_user(actor)
    with home.write() as db:
        check_unused_name(home, name)
        items = {revision.knowledge_id: _candidate(home, source, revision, actor) for revision in source.revisions}
        for each in source.relations:
            if each.source_id != each.target_id and each.source_id in items and each.target_id in items:
                edge = (items[each.source_id].knowledge_id, each.type, items[each.target_id].knowledge_id)
                add_relation(db, edge, each.weight, f"From {source.package_digest}", actor, now())
        generated = generate_version(
            name,
            source.carrier.kind,
            list(items.values()),
            [_renamed(file, source, name) for file in files],
            ties=present_ties(home, pins_for(list(items.values()))),
            description=None if files else source.carrier.description,
            actor=actor,
            created_at=now(),
        )
        key = generated.version.carrier_id
        add_version(db, *generated)
        set_source_manifest(db, key, json.dumps(manifest))
        add_inherited_files(db, key, inherited)
        # Attachments and other extensions name documents by ID.
        stable_id = StableIds(db, key)
        for revision in source.revisions:
            if is_id(revision.document_id):
                stable_id.assign("document", items[revision.knowledge_id].knowledge_id, revision.document_id)
    return generated.version


def not_derived(home: Home, asset: str) -> list[str]:
    """What a carrier derived from this Installation does not keep, in a sentence each."""
    with open_installed(home, asset) as package:
        source, manifest = read_knowledge(package), package.manifest
        unknown = _unknown_fields(package)
    lost = []
    if any(statement.entity_ids for each in source.revisions for statement in each.content.statements):
        lost.append("Statements lose their subjects and objects, which belong to the publisher's sources.")
    for capability in manifest.get("capabilities", {}):
        lost.append(f"The capability {capability} is left out: its data describes the text as it was.")
    for key in sorted(manifest["release"].keys() - {"version", "created_at", "package_digest"}):
        lost.append(f"The manifest's release.{key} describes the original Release, and is left out.")
    if unknown:
        lost.append(f"These fields of the carrier's own records are unknown, and left out: {', '.join(unknown)}.")
    return lost


def _inherited_paths(package: OctxPackage, source: InstalledKnowledge) -> list[str]:
    ids = {revision.document_id for revision in source.revisions}
    pages = {document.path for document in package.iter_documents() if document.id in ids}
    return inherited_paths(package.files, {CARRIER_PATH, REVISIONS_PATH, RELATIONS_PATH, *pages})


def _unknown_fields(package: OctxPackage) -> list[str]:
    unknown = json.loads(package.read_payload(CARRIER_PATH)).keys() - CarrierRecord.model_fields.keys()
    for path, model in ((REVISIONS_PATH, RevisionRecord), (RELATIONS_PATH, RelationRecord)):
        for record in package.iter_jsonl(path):
            unknown |= record.keys() - model.model_fields.keys()
    return sorted(unknown)


def _candidate(home: Home, source: InstalledKnowledge, revision: RevisionRecord, actor: str) -> Item:
    statements = [each.model_copy(update={"subject": None, "object": None}) for each in revision.content.statements]
    origin = {"asset_id": source.asset_id, "package_digest": source.package_digest, "revision_id": revision.revision_id}
    return create_item(
        home,
        revision.content.model_copy(update={"statements": statements}),
        Grounding(provenance=origin),
        topic=revision.topic,
        tags=revision.tags,
        reason=f"Derived from {source.carrier.name} {source.version}",
        actor=actor,
    )


def _renamed(file: CarrierFile, source: InstalledKnowledge, name: str) -> CarrierFile:
    carrier = source.carrier
    if file.path != main_path(carrier.kind, carrier.name) or (name == carrier.name and not source.revisions):
        return file
    text = emptied(main_text_of(file), file.path) if source.revisions else main_text_of(file)
    text = set_keys(text, file.path, {"name": name})
    return CarrierFile(path=main_path(carrier.kind, name) or file.path, data=text.encode())
