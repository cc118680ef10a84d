"""Make installed knowledge editable: as a Derived Asset, whose items start as candidates."""

import json

from octx_sag.errors import Refused
from octx_sag.installation.catalog import open_installed
from octx_sag.knowledge.carrier_files import main_path, main_text_of
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion
from octx_sag.knowledge.content import Grounding
from octx_sag.knowledge.extension import CarrierRecord, RevisionRecord
from octx_sag.knowledge.frontmatter import set_keys
from octx_sag.knowledge.generation import generate_version
from octx_sag.knowledge.items import Item
from octx_sag.knowledge.managed import emptied
from octx_sag.storage.carriers import add_version
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.relations import add_relation
from octx_sag.storage.releases import set_source_manifest
from octx_sag.workflows.carriers import check_unused_name
from octx_sag.workflows.installed import InstalledKnowledge, read_files, read_knowledge
from octx_sag.workflows.items import create_item
from octx_sag.workflows.writes import actor_or_user, replayable


@replayable
def derive_carrier(
    home: Home, asset: str, *, name: str | None = None, actor: str | None = None, request_id: str | None = None
) -> CarrierVersion:
    """Copy an installed carrier and its revisions into this home. It cannot be published until they are retained.

    Statements lose their subjects and objects, since those entities belong to the publisher's source windows.
    """
    with open_installed(home, asset) as package:
        source, manifest = read_knowledge(package), package.manifest
        files = read_files(package, source.carrier)
    if not source.revisions:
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
            [_renamed(file, source.carrier, name) for file in files],
            description=None if files else source.carrier.description,
            actor=actor,
            created_at=now(),
        )
        add_version(db, *generated)
        set_source_manifest(db, generated.version.carrier_id, json.dumps(manifest))
    return generated.version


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


def _renamed(file: CarrierFile, carrier: CarrierRecord, name: str) -> CarrierFile:
    if file.path != main_path(carrier.kind, carrier.name):
        return file
    text = set_keys(emptied(main_text_of(file), file.path), file.path, {"name": name})
    return CarrierFile(path=main_path(carrier.kind, name) or file.path, data=text.encode())
