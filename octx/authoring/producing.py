"""For producers: stream records and vectors into a workspace. `create_octx` then declares and validates them."""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import jiter

from octx.container.loose_files import content_blocks
from octx.errors import OctxUsageError
from octx.format import paths
from octx.format.digests import vector_config_fingerprint, vector_profile_fingerprint
from octx.format.limits import ArchiveLimits
from octx.format.recipes import ROLE_RECIPES, input_sha256, recipe_input
from octx.format.report import Findings, summarize
from octx.format.strict_json import Record, dump_jsonl, parse_json, parse_jsonl
from octx.format.structure import relation_vector_id
from octx.format.vector_declarations import check_config, check_profiles, without_unusable_model
from octx.staging import staged_file

T = TypeVar("T")
Records = Iterable[Mapping[str, Any]]
_BATCH_ROWS = 1024


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        yield batch


def write_structure(
    workspace: str | os.PathLike[str],
    *,
    chunks: Records,
    events: Records,
    entities: Records,
    chunk_events: Records,
    event_entities: Records,
) -> None:
    """Write the five sag-structured files, consuming the iterables in that order.

    The earlier files are replaced only once all five have been written.

    Raises:
        OctxUsageError: A record holds something that JSON cannot.
    """
    streams = (chunks, events, entities, chunk_events, event_entities)
    with ExitStack() as staged:
        for path, records in zip(paths.STRUCTURE_FILES.values(), streams, strict=True):
            file = staged.enter_context(staged_file(Path(workspace, path)))
            file.writelines(map(dump_jsonl, _batches(records)))
            file.flush()


def write_vectors(
    workspace: str | os.PathLike[str],
    target: str,
    vectors: Iterable[tuple[str, Sequence[float]]],
    declaration: Mapping[str, Any],
) -> None:
    """Write one Arrow file and declare it. Call it after `write_structure`.

    Args:
        target: `chunks`, `events` or `entities` for the shared configuration, or a role such as `chunk.content`.
        vectors: Pairs of a record's ID and its vector. A relation's ID is `event_entity:<event_id>:<entity_id>`.
        declaration: `model` and `normalized`; for a role also `revision` or `model_fingerprint`, and perhaps
            `recipe_id` and `recipe`, which default to `ROLE_RECIPES`. A role with no model is `rebuild_required`.
            Dimensions, coverage, the fingerprint and the input hashes are computed.

    Raises:
        OctxUsageError: The declaration is wrong or clashes with the workspace's, or the rows do not fit the records.
    """
    root, is_role = Path(workspace), target in paths.ROLES
    if not is_role and target not in paths.SHARED_TARGETS:
        raise OctxUsageError(f"{target!r} is not one of: {', '.join([*paths.SHARED_TARGETS, *paths.ROLES])}")
    own, other = (paths.VECTOR_PROFILES, paths.VECTOR_CONFIG)[:: 1 if is_role else -1]
    if (root / other).exists():
        raise OctxUsageError(f"a Package holds one vector layout, and the workspace already has {other}")
    settings = {**ROLE_RECIPES.get(target, {}), **declaration}
    rows = iter(vectors)
    if not (first := next(rows, None)):
        raise OctxUsageError(f"there are no vectors for {target}")
    settings["dimensions"] = settings.get("dimensions") or len(first[1])
    declare = _declare_role if is_role else _declare_shared
    declare(root, target, settings, True)  # a wrong declaration fails before any work is done
    pending = _input_hashes(root, target, settings.get("recipe") if is_role else None)
    with staged_file(root / own) as declaration_file, staged_file(root / paths.vector_path(target)) as file:
        _write_rows(file, chain([first], rows), pending, "role" if is_role else "shared", settings["dimensions"])
        declaration_file.write(jiter.to_json(declare(root, target, settings, not pending), indent=2) + b"\n")
        declaration_file.flush()


def _records(root: Path, kind: str) -> Iterator[Record]:
    path = paths.STRUCTURE_FILES[kind]
    if not (root / path).exists():
        raise OctxUsageError(f"the workspace has no {path}: call write_structure first", path=path)
    for records, _ in parse_jsonl(content_blocks(str(root / path)), path, ArchiveLimits()):
        yield from records


def _input_hashes(root: Path, target: str, recipe: Any) -> dict[str, str]:
    """The hash of the embedded text for each record ID; empty strings if there is no recipe."""
    kind = (paths.SHARED_TARGETS | paths.ROLES)[target]
    records = _records(root, kind)
    if kind == "event-entity":
        events, entities = ({record["id"]: record for record in _records(root, end)} for end in ("event", "entity"))
        records = (
            record
            | {"id": relation_vector_id(record["event_id"], record["entity_id"])}
            | {"event": events.get(record["event_id"]), "entity": entities.get(record["entity_id"])}
            for record in records
        )
    hashes = {}
    for record in records:
        if (text := recipe_input(recipe, record) if recipe else "") is None:
            raise OctxUsageError(f"the recipe for {target} names a field of {record['id']} that is not a string")
        hashes[record["id"]] = input_sha256(text) if recipe else ""
    return hashes


def _write_rows(
    file: Any, rows: Iterable[tuple[str, Any]], pending: dict[str, str], layout: str, dimensions: int
) -> None:
    """Write the rows, and take each one's ID out of `pending`."""
    from octx.format.arrow_library import pa
    from octx.format.vector_tables import arrow_schema

    schema = arrow_schema(layout, dimensions)
    with pa.ipc.new_file(file, schema) as writer:
        for batch in _batches(rows):
            values, hashes = bytearray(), []
            for identity, vector in batch:
                if identity not in pending or len(vector) != dimensions:
                    problem = (
                        f"has {len(vector)} numbers, not {dimensions}"
                        if identity in pending
                        else "is repeated, or names no record"
                    )
                    raise OctxUsageError(f"the vector for {identity} {problem}")
                hashes.append(pending.pop(identity))
                values += (
                    vector.astype("<f4", copy=False).tobytes() if hasattr(vector, "astype") else array("f", vector)
                )
            flat = pa.Array.from_buffers(pa.float32(), len(batch) * dimensions, [None, pa.py_buffer(values)])
            columns = {
                "record_id": [identity for identity, _ in batch],
                "input_sha256": hashes,
                "vector": pa.FixedSizeListArray.from_arrays(flat, dimensions),
            }
            writer.write_batch(pa.record_batch([columns[name] for name in schema.names], schema=schema))


def _existing(root: Path, path: str) -> Any:
    return parse_json((root / path).read_bytes(), path, ArchiveLimits()) if (root / path).exists() else None


def _declare_role(root: Path, role: str, settings: Record, complete: bool) -> Record:
    profile = {"role": role, "dtype": "float32", "input_hash_algorithm": "sha256"} | settings
    profile = without_unusable_model(profile | {"coverage": "complete" if complete else "partial"})
    if profile.get("reuse_policy") != "rebuild_required":
        profile["fingerprint"] = vector_profile_fingerprint(profile)
    found = Findings(10)
    check_profiles({"profiles": [profile]}, [paths.vector_path(role)], found)
    _require_sound(found)
    others = [
        entry for entry in (_existing(root, paths.VECTOR_PROFILES) or {}).get("profiles", []) if entry["role"] != role
    ]
    return {"profiles": sorted([*others, profile], key=lambda entry: entry["role"])}


def _declare_shared(root: Path, target: str, settings: Record, complete: bool) -> Record:
    if not complete:
        raise OctxUsageError(f"under a shared configuration, every one of the {target} needs a vector")
    config = settings | {"fingerprint": vector_config_fingerprint(settings)}
    found = Findings(10)
    check_config(config, [paths.vector_path(target)], found)
    _require_sound(found)
    others = [name for name in paths.SHARED_TARGETS if name != target and (root / paths.vector_path(name)).exists()]
    if others and _existing(root, paths.VECTOR_CONFIG) not in (config, None):
        raise OctxUsageError(f"the vectors for {others[0]} have another configuration; delete vectors/ to change it")
    return config


def _require_sound(found: Findings) -> None:
    if found.errors:
        raise OctxUsageError(summarize(found.errors), code=found.errors[0].code)
