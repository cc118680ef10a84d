"""Read the carrier and the revisions that an installed Package carries. They count as no local decision.

Validation does not look inside an extension, so everything read here is checked here.
"""

from collections.abc import Iterator

from octx import OctxPackage
from octx_sag.errors import Refused
from octx_sag.installation.catalog import open_installed
from octx_sag.knowledge.base import Model, json_digest, load_json, repeats
from octx_sag.knowledge.carrier_files import check_entries, check_frontmatter, main_path
from octx_sag.knowledge.carriers import CarrierFile, FileEntry
from octx_sag.knowledge.changes import REVISIONS_PATH
from octx_sag.knowledge.extension import (
    CARRIER_PATH,
    FILES_FOLDER,
    RELATIONS_PATH,
    CarrierRecord,
    RelationRecord,
    RevisionRecord,
)
from octx_sag.storage.home import Home

_MAX_RECORD_BYTES = 2 * 2**20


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
    for index, repeated in repeats(revision.knowledge_id for revision in revisions):
        raise Refused(f"{REVISIONS_PATH}, line {index + 1}: the item {repeated} is there twice.", path=REVISIONS_PATH)
    return InstalledKnowledge(
        asset_id=manifest["asset"]["id"],
        version=manifest["release"]["version"],
        package_digest=manifest["release"]["package_digest"],
        carrier=carrier,
        revisions=revisions,
        relations=[RelationRecord.parse(record, source) for source, record in _lines(package, RELATIONS_PATH)],
    )


def read_carrier(package: OctxPackage) -> CarrierRecord:
    """`carrier.json`, with a safe name and safe paths."""
    if CARRIER_PATH not in package.files:
        raise Refused(f"{package.manifest['asset']['name']!r} is not a published carrier: it has no {CARRIER_PATH}.")
    data = _read(package, CARRIER_PATH, _MAX_RECORD_BYTES)
    carrier = CarrierRecord.parse(load_json(data, CARRIER_PATH), CARRIER_PATH)
    check_entries(carrier.kind, carrier.name, carrier.files)
    return carrier


def read_files(package: OctxPackage, carrier: CarrierRecord) -> list[CarrierFile]:
    """The carrier's files, checked against their digests and against the format of their kind."""
    files = []
    for entry in carrier.files:
        path = f"{FILES_FOLDER}/{entry.path}"
        files.append(CarrierFile(path=entry.path, data=_read(package, path, entry.size), executable=entry.executable))
        if files[-1].entry() != FileEntry(**dict(entry)):
            raise Refused(f"{path} does not match its digest in carrier.json.", path=path)
        if entry.path == main_path(carrier.kind, carrier.name):
            check_frontmatter(carrier.kind, carrier.name, files[-1])
    return files


def _read(package: OctxPackage, path: str, limit: int) -> bytes:
    _require(package, path)
    with package.open_payload(path) as stream:
        data: bytes = stream.read(limit + 1)
    if len(data) > limit:
        raise Refused(f"{path} is larger than the {limit} bytes that it may have.", path=path)
    return data


def _lines(package: OctxPackage, path: str) -> Iterator[tuple[str, dict[str, object]]]:
    _require(package, path)
    return ((f"{path}, line {number}", record) for number, record in enumerate(package.iter_jsonl(path), 1))


def _require(package: OctxPackage, path: str) -> None:
    if path not in package.files:
        raise Refused(f"The Package has no {path}.", path=path)
