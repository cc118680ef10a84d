"""`diff_octx`: what changed between two Packages, by ID, so that a consumer can re-index only that."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jiter

from octx.format import paths
from octx.format.limits import ArchiveLimits
from octx.format.strict_json import parse_json
from octx.package import OctxPackage, StrPath, borrowed, payloads_of, require_valid

# Under `added`, `removed` and `changed`: sorted IDs or paths.
Changes = dict[str, Any]

_RECORDS = {
    "chunks": ("chunk", ("id",)),
    "events": ("event", ("id",)),
    "entities": ("entity", ("id",)),
    "chunk_events": ("chunk-event", ("chunk_id", "event_id")),
    "event_entities": ("event-entity", ("event_id", "entity_id")),
}


@dataclass(frozen=True)
class PackageDiff:
    """The differences between two Packages. docs/reference/cli.md shows each part.

    Attributes:
        old: Its `asset_id`, `name`, `version`, `package_digest`, and the `invalid_layers` that count as absent.
        release_conflict: Whether one Asset and version has two digests.
        documents: Under `added`, `removed`, `moved` and `edited`; a document can be both moved and edited.
        records: The changes for each kind of record. A relation is the pair of its two IDs.
        vectors: The changes for each target that differs.
        reserved: The changes to `index.md` and `log.md` files.
    """

    old: dict[str, Any]
    new: dict[str, Any]
    identical: bool
    same_asset: bool
    release_conflict: bool
    documents: dict[str, list[dict[str, Any]]]
    records: dict[str, Changes]
    vectors: dict[str, Changes]
    extensions: Changes
    reserved: Changes

    def to_dict(self) -> dict[str, Any]:
        """The differences as `octx diff --json` prints them."""
        return dict(vars(self))


def diff_octx(
    old: OctxPackage | StrPath,
    new: OctxPackage | StrPath,
    *,
    text: bool = False,
    limits: ArchiveLimits | None = None,
    rules: str | None = None,
    old_rules: str | None = None,
) -> PackageDiff:
    """Validate and compare two Packages. A capability that is not valid counts as absent.

    Args:
        text: Give each edited document a unified `diff`.
        old_rules: The rule set for `old`, if it is not `rules`.

    Raises:
        OctxValidationError: The format layer of one is invalid.
    """
    with borrowed(old, limits) as old_package, borrowed(new, limits) as new_package:
        before, after = _Side(old_package, old_rules or rules), _Side(new_package, rules)
        identical = before.release["package_digest"] == after.release["package_digest"]
        same_asset = before.release["asset_id"] == after.release["asset_id"]
        return PackageDiff(
            old=before.release,
            new=after.release,
            identical=identical,
            same_asset=same_asset,
            release_conflict=same_asset and not identical and before.release["version"] == after.release["version"],
            documents=_documents(before, after, text),
            records={name: _records(before, after, *kind) for name, kind in _RECORDS.items()},
            vectors=dict(_vectors(before, after)),
            extensions=_changes(
                *({p: h for p, h in side.hashes.items() if paths.is_extension(p)} for side in (before, after))
            ),
            reserved=_changes(
                *(
                    {p: h for p, h in side.hashes.items() if paths.is_markdown(p) and paths.is_reserved(p)}
                    for side in (before, after)
                )
            ),
        )


class _Side:
    """One Package, with the hashes of the files in its valid layers."""

    def __init__(self, package: OctxPackage, rules: str | None) -> None:
        report = require_valid(package, rules, format_only=True)
        manifest = payloads_of(package).manifest
        invalid = sorted(name for name, layer in report.capabilities.items() if not layer.valid)
        self.package = package
        self.hashes = {
            path: sha256 for path, sha256 in manifest.hashes.items() if paths.CAPABILITY_OF.get(path) not in invalid
        }
        self.release = {
            "asset_id": manifest.text("asset", "id"),
            "name": manifest.text("asset", "name"),
            "version": manifest.text("release", "version"),
            "package_digest": report.package_digest,
            "invalid_layers": invalid,
        }

    def documents_not_in(self, other: "_Side") -> dict[str, str]:
        """The path of each document ID, but for the files that both sides share."""
        differing = (path for path, sha256 in self.hashes.items() if other.hashes.get(path) != sha256)
        return {str(document.id): document.path for document in self.package.iter_documents(differing)}

    def declaration(self, target: str) -> Any:
        """What the Package says of a target's embedding space, or None if it lacks that target."""
        path = paths.VECTOR_PROFILES if target in paths.ROLES else paths.VECTOR_CONFIG
        if paths.vector_path(target) not in self.hashes:
            return None
        declared = parse_json(self.package.read_payload(path), path, self.package.limits)
        return (
            next(entry for entry in declared["profiles"] if entry["role"] == target)
            if target in paths.ROLES
            else declared
        )


def _changes(before: Mapping[Any, object], after: Mapping[Any, object]) -> Changes:
    return {
        "added": sorted(after.keys() - before.keys()),
        "removed": sorted(before.keys() - after.keys()),
        "changed": sorted(key for key, value in after.items() if before.get(key, value) != value),
    }


def _documents(before: _Side, after: _Side, text: bool) -> dict[str, list[dict[str, Any]]]:
    old, new = before.documents_not_in(after), after.documents_not_in(before)
    result: dict[str, list[dict[str, Any]]] = {"added": [], "removed": [], "moved": [], "edited": []}
    for identity, path in sorted((old | new).items(), key=lambda item: item[1]):
        entry = {"document_id": identity, "path": path}
        if identity not in old or identity not in new:
            result["added" if identity in new else "removed"].append(entry)
            continue
        if old[identity] != path:
            result["moved"].append(entry | {"old_path": old[identity]})
        if before.hashes[old[identity]] != after.hashes[path]:
            result["edited"].append(entry | ({"diff": _text_diff(before, old[identity], after, path)} if text else {}))
    return result


def _text_diff(before: _Side, old_path: str, after: _Side, new_path: str) -> str:
    import difflib

    old, new = before.package.read_payload(old_path), after.package.read_payload(new_path)
    lines = difflib.diff_bytes(
        difflib.unified_diff, old.splitlines(True), new.splitlines(True), old_path.encode(), new_path.encode()
    )
    return "".join(line.decode().removesuffix("\n") + "\n" for line in lines)


def _records(before: _Side, after: _Side, kind: str, key_fields: tuple[str, ...]) -> Changes:
    from operator import itemgetter

    path, key = paths.STRUCTURE_FILES[kind], itemgetter(*key_fields)

    def digests(side: _Side) -> dict[Any, bytes]:
        records = side.package.iter_jsonl(path) if path in side.hashes else ()
        # The order of a record's keys means nothing.
        return {key(record): hashlib.sha256(jiter.to_json(sorted(record.items()))).digest() for record in records}

    if before.hashes.get(path) == after.hashes.get(path):
        return _changes({}, {})
    changes = _changes(digests(before), digests(after))
    return changes if len(key_fields) == 1 else {how: list(map(list, pairs)) for how, pairs in changes.items()}


def _vectors(before: _Side, after: _Side) -> Iterator[tuple[str, Changes]]:
    for target in (*paths.SHARED_TARGETS, *paths.ROLES):
        path = paths.vector_path(target)
        is_same_file = before.hashes.get(path) == after.hashes.get(path)
        redeclared = before.declaration(target) != after.declaration(target)
        rows = [
            {} if is_same_file or path not in side.hashes else _rows(side.package, target) for side in (before, after)
        ]
        if any((changes := _changes(*rows)).values()) or redeclared:
            yield target, changes | {"declaration_changed": redeclared}


def _rows(package: OctxPackage, target: str) -> dict[str, bytes]:
    rows = {}
    for batch in package.iter_vector_batches(target):
        if batch.num_rows:
            width, values = 4 * batch["vector"].type.list_size, batch["vector"].flatten()
            data = memoryview(values.buffers()[1])[4 * values.offset :]
            for row, identity in enumerate(batch["record_id"].to_pylist()):
                rows[identity] = hashlib.sha256(data[row * width : (row + 1) * width]).digest()
    return rows
