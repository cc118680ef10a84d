"""Read the carrier and the revisions that an installed Package carries. They count as no local decision.

Validation does not look inside an extension, so everything read here is checked here.
"""

from collections.abc import Iterator

from octx import OctxPackage
from octx_sag.errors import Refused
from octx_sag.installation.catalog import open_installed
from octx_sag.knowledge.base import Model, first_repeat, json_digest
from octx_sag.knowledge.changes import REVISIONS_PATH
from octx_sag.knowledge.extension import (
    RELATIONS_PATH,
    CarrierRecord,
    RelationRecord,
    RevisionRecord,
)
from octx_sag.skills.reading import read_carrier
from octx_sag.storage.home import Home


class InstalledKnowledge(Model):
    """What the current Release of an Installation holds in our extension."""

    asset_id: str
    version: str
    package_digest: str
    carrier: CarrierRecord
    revisions: list[RevisionRecord]
    relations: list[RelationRecord]


def installed_knowledge(home: Home, asset: str) -> InstalledKnowledge:
    """The carrier and the exact revisions of an installed Asset.

    Raises:
        Refused: The Package is not a published carrier, or its extension is damaged.
    """
    with open_installed(home, asset) as package:
        return read_knowledge(package)


def read_knowledge(package: OctxPackage) -> InstalledKnowledge:
    """The extension of an open Package, with each revision checked against its digest."""
    carrier, manifest = read_carrier(package), package.manifest
    revisions = []
    for source, record in _lines(package, REVISIONS_PATH):
        revisions.append(RevisionRecord.parse(record, source))
        if json_digest(record["content"]) != revisions[-1].digest:
            raise Refused(f"{source}: the content does not match its digest.", path=REVISIONS_PATH)
    index = first_repeat(revision.knowledge_id for revision in revisions)
    if index is not None:
        repeated = revisions[index].knowledge_id
        raise Refused(f"{REVISIONS_PATH}, line {index + 1}: the item {repeated} is there twice.", path=REVISIONS_PATH)
    return InstalledKnowledge(
        asset_id=manifest["asset"]["id"],
        version=manifest["release"]["version"],
        package_digest=manifest["release"]["package_digest"],
        carrier=carrier,
        revisions=revisions,
        relations=[RelationRecord.parse(record, source) for source, record in _lines(package, RELATIONS_PATH)],
    )


def _lines(package: OctxPackage, path: str) -> Iterator[tuple[str, dict[str, object]]]:
    if path not in package.files:
        raise Refused(f"The Package has no {path}.", path=path)
    return ((f"{path}, line {number}", record) for number, record in enumerate(package.iter_jsonl(path), 1))
