"""Vectors that need not be made again, because the same model has embedded the same text."""

import json
from collections.abc import Mapping
from typing import Any

from octx import OctxPackage, input_sha256
from octx_sag.engines.declarations import roles_from
from octx_sag.engines.entries import SLOTS, entries_of
from octx_sag.engines.rows import Rows
from octx_sag.engines.zleap.embedding import Model, Vector

_PROFILES = "vectors/profiles.json"


class PackageVectors:
    """The valid vectors of a Package. A shared configuration does not say what was embedded, so only profiles count."""

    def __init__(self, package: OctxPackage, model: Model) -> None:
        profiles = json.loads(package.read_payload(_PROFILES))["profiles"] if _PROFILES in package.files else []
        self.roles = roles_from(profiles, model.declarations)
        self._package = package
        self._by_hash: dict[str, dict[str, Any]] = {}

    def find(self, role: str, text: str) -> Vector | None:
        """The vector whose input was exactly `text`."""
        if role not in self.roles:
            return None
        if role not in self._by_hash:
            # Collections are written one after another, so an earlier one's vectors can go.
            collection = SLOTS[role].collection
            self._by_hash = {key: held for key, held in self._by_hash.items() if SLOTS[key].collection == collection}
            self._by_hash[role] = self._load(role)
        vector = self._by_hash[role].get(input_sha256(text))
        return None if vector is None else vector.tolist()

    def _load(self, role: str) -> dict[str, Any]:
        vectors: dict[str, Any] = {}
        for batch in self._package.iter_vector_batches(role.replace(".", "_")):
            matrix = batch["vector"].flatten().to_numpy().reshape(-1, batch["vector"].type.list_size)
            vectors.update(zip(batch["input_sha256"].to_pylist(), matrix, strict=True))
        return vectors


class EarlierVectors:
    """The vectors of the data source that an upgrade replaces."""

    def __init__(self, rows: Rows, model: Model) -> None:
        self._store = model.engine.resources.vector
        self._holders = {
            (role, input_sha256(text)): entry.id
            for entries in entries_of(rows).values()
            for entry in entries
            for role, text in entry.inputs.items()
        }

    async def find(self, collection: str, wanted: Mapping[Any, tuple[str, str]]) -> dict[Any, Vector]:
        """The vectors that it has, of those wanted as a role and a text, under the caller's keys."""
        holders = {key: self._holders.get((role, input_sha256(text))) for key, (role, text) in wanted.items()}
        ids = sorted({holder for holder in holders.values() if holder})
        stored = {record.id: record.vectors for record in await self._store.get_many(collection, ids)} if ids else {}
        found = {key: stored.get(holder, {}).get(SLOTS[wanted[key][0]].field) for key, holder in holders.items()}
        return {key: vector for key, vector in found.items() if vector}
