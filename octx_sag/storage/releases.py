"""A carrier's Asset in the store: its identity, its stable IDs, and its Releases with their Packages."""

import sqlite3

from octx import new_id
from octx_sag.knowledge.carriers import Release


class StableIds:
    """The OCTX IDs of one carrier's records. An ID is minted, in the open transaction, when first asked for."""

    def __init__(self, db: sqlite3.Connection, carrier_id: str) -> None:
        self._db = db
        self._carrier_id = carrier_id
        rows = db.execute("SELECT kind, local_key, octx_id FROM carrier_ids WHERE carrier_id = ?", (carrier_id,))
        self._known: dict[tuple[str, str], str] = {(kind, key): octx_id for kind, key, octx_id in rows}

    def __call__(self, kind: str, key: str) -> str:
        if (kind, key) not in self._known:
            self.assign(kind, key, new_id())
        return self._known[kind, key]

    def assign(self, kind: str, key: str, octx_id: str) -> None:
        """Give a new record the ID that it has elsewhere."""
        self._db.execute("INSERT INTO carrier_ids VALUES (?, ?, ?, ?)", (self._carrier_id, kind, key, octx_id))
        self._known[kind, key] = octx_id

    def of_kind(self, kind: str) -> dict[str, str]:
        """Every ID of one kind so far, by its local key."""
        return {key: octx_id for (each, key), octx_id in self._known.items() if each == kind}


def releases(db: sqlite3.Connection, carrier_id: str) -> list[Release]:
    """Every attempt, oldest first. The ready ones have rising versions."""
    query = f"SELECT {', '.join(Release.model_fields)} FROM carrier_releases WHERE carrier_id = ? ORDER BY position"
    return [Release(**row) for row in db.execute(query, (carrier_id,))]


def asset_origin(db: sqlite3.Connection, carrier_id: str) -> tuple[bytes | None, str | None]:
    """The producer state after the last Release, and the manifest of the Package that the carrier derives from."""
    row = db.execute("SELECT asset_state, source_manifest FROM carriers WHERE carrier_id = ?", (carrier_id,)).fetchone()
    return row[0], row[1]


def set_source_manifest(db: sqlite3.Connection, carrier_id: str, manifest: str) -> None:
    """Make the carrier's Asset a Derived Asset of the Package with this manifest."""
    db.execute("UPDATE carriers SET source_manifest = ? WHERE carrier_id = ?", (manifest, carrier_id))


def package_bytes(db: sqlite3.Connection, carrier_id: str, version: str) -> bytes:
    """The `.octx` file of a ready Release."""
    query = "SELECT package FROM carrier_releases WHERE carrier_id = ? AND version = ? AND status = 'ready'"
    return bytes(db.execute(query, (carrier_id, version)).fetchone()[0])


def begin(db: sqlite3.Connection, carrier_id: str, version: str, number: int, content_digest: str, at: str) -> None:
    """Record that a Release is being built. The publishing lock allows one at a time in a home."""
    db.execute(
        "INSERT INTO carrier_releases (carrier_id, version, carrier_version, status, content_digest, created_at) "
        "VALUES (?, ?, ?, 'building', ?, ?)",
        (carrier_id, version, number, content_digest, at),
    )


def finish(db: sqlite3.Connection, carrier_id: str, asset_id: str, digest: str, package: bytes, state: bytes) -> None:
    """Make the Release that is being built ready, together with its Package and the Asset's new state."""
    db.execute(
        "UPDATE carrier_releases SET status = 'ready', asset_id = ?, package_digest = ?, package = ? "
        "WHERE carrier_id = ? AND status = 'building'",
        (asset_id, digest, package, carrier_id),
    )
    db.execute("UPDATE carriers SET asset_state = ? WHERE carrier_id = ?", (state, carrier_id))


def fail(db: sqlite3.Connection, reason: str) -> None:
    """Mark whichever Release is still being built as failed."""
    db.execute("UPDATE carrier_releases SET status = 'failed', reason = ? WHERE status = 'building'", (reason,))
