"""Installations, their Releases and their history. Every function runs in its caller's transaction."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from octx_sag.errors import NotFound
from octx_sag.storage.clock import now

State = Literal["installed", "indexing", "ready", "degraded"]


@dataclass(frozen=True)
class Release:
    """A Release whose format layer is valid, and what validation found of its other layers.

    Attributes:
        rules: The rule set that it was validated under.
        structure: Its `sag-structured` layer. Unless that is `valid`, the Installation's structure is rebuilt.
        has_vectors: Whether it has a valid `vectors` layer.
    """

    asset_id: str
    name: str
    version: str
    package_digest: str
    created_at: str
    derived_from: dict[str, Any] | None
    rules: str
    structure: Literal["valid", "absent", "invalid"]
    has_vectors: bool

    def to_dict(self) -> dict[str, Any]:
        """The Release as JSON data."""
        return asdict(self)


@dataclass(frozen=True)
class Installation:
    """An Asset in a home. `key`, `embedder` and the generations are the store's own, and stay out of `to_dict`.

    Attributes:
        release: The Release that serves.
        reason: Why the state is `degraded`.
    """

    release: Release
    state: State
    reason: str | None
    local_name: str | None
    tags: tuple[str, ...]
    chunks: int
    key: int
    embedder: str | None
    chunk_generation: int
    vector_generation: int

    @property
    def asset_id(self) -> str:
        """The Asset's ID."""
        return self.release.asset_id

    @property
    def name(self) -> str:
        """The local name if there is one, else the publisher's."""
        return self.local_name or self.release.name

    def to_dict(self) -> dict[str, Any]:
        """The Installation as JSON data."""
        return {
            "asset_id": self.asset_id,
            "name": self.name,
            "version": self.release.version,
            "package_digest": self.release.package_digest,
            "state": self.state,
            "reason": self.reason,
            "local_name": self.local_name,
            "tags": list(self.tags),
        }


@dataclass(frozen=True)
class HistoryEntry:
    """One switch: when it happened, to which Release, and what a person confirmed for it."""

    at: str
    action: str
    version: str
    package_digest: str
    confirmed: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The entry as JSON data."""
        return asdict(self)


def all_installations(db: sqlite3.Connection) -> list[Installation]:
    """Every Installation, oldest first."""
    rows = db.execute("SELECT * FROM installations i JOIN installed_releases USING (package_digest) ORDER BY i.key")
    return [
        Installation(
            _release(row),
            row["state"],
            row["reason"],
            row["local_name"],
            tuple(json.loads(row["tags"])),
            row["chunks"],
            row["installation"],
            row["embedder"],
            row["chunk_generation"],
            row["vector_generation"],
        )
        for row in rows
    ]


def by_asset_id(db: sqlite3.Connection, asset_id: str) -> Installation | None:
    """The Asset's Installation, if it has one."""
    return next((each for each in all_installations(db) if each.asset_id == asset_id), None)


def resolve(db: sqlite3.Connection, asset: str) -> Installation:
    """The Installation with this ID, else this name as listed, else this publisher's name, else that in any case.

    Raises:
        NotFound: None has it, or several do.
    """
    installed = all_installations(db)
    for matches in (
        [each for each in installed if each.asset_id == asset.lower()],
        [each for each in installed if each.name == asset],
        [each for each in installed if each.release.name == asset],
        [each for each in installed if asset.casefold() in (each.name.casefold(), each.release.name.casefold())],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            ids = ", ".join(each.asset_id for each in matches)
            raise NotFound(f"Several Installations are named {asset!r}. Use an ID: {ids}.", code="OCTX_SAG_AMBIGUOUS")
    raise NotFound(f"No Installation has the name or ID {asset!r}. `octx-sag list` shows them all.")


def releases_of(db: sqlite3.Connection, installation: int) -> list[Release]:
    """Every Release that has served, in the order in which they first did."""
    query = """SELECT r.*, asset_id FROM installed_releases r JOIN installations i ON i.key = installation
               WHERE installation = ? ORDER BY r.key"""
    return [_release(row) for row in db.execute(query, (installation,))]


def is_kept(db: sqlite3.Connection, package_digest: str) -> bool:
    """Whether some Installation has this Release."""
    return bool(db.execute("SELECT 1 FROM installed_releases WHERE package_digest = ?", (package_digest,)).fetchone())


def recovered_from(db: sqlite3.Connection, origin: str) -> Installation | None:
    """The Installation that was recovered from the invalid Package with this hash."""
    row = db.execute("SELECT installation FROM installed_releases WHERE recovered_from = ?", (origin,)).fetchone()
    return next(each for each in all_installations(db) if each.key == row[0]) if row else None


def switch(
    db: sqlite3.Connection, release: Release, action: str, confirmed: Collection[str], origin: str | None = None
) -> int:
    """Make the Release the one that serves, record that, and return the Installation's key."""
    (key,) = db.execute(
        """INSERT INTO installations (asset_id, package_digest, state) VALUES (?, ?, 'installed')
           ON CONFLICT (asset_id) DO UPDATE
           SET package_digest = excluded.package_digest, state = 'installed', reason = NULL RETURNING key""",
        (release.asset_id, release.package_digest),
    ).fetchone()
    db.execute(
        """INSERT INTO installed_releases VALUES (NULL, :key, :package_digest, :name, :version, :created_at,
                                                  :derived_from, :rules, :structure, :has_vectors, :origin)
           ON CONFLICT (package_digest) DO UPDATE SET rules = :rules, structure = :structure, has_vectors = :has_vectors
        """,
        vars(release) | {"key": key, "origin": origin, "derived_from": json.dumps(release.derived_from)},
    )
    entry = (key, now(), action, release.package_digest, json.dumps(sorted(confirmed)))
    db.execute("INSERT INTO installation_history VALUES (NULL, ?, ?, ?, ?, ?)", entry)
    return int(key)


def history_of(db: sqlite3.Connection, installation: int) -> list[HistoryEntry]:
    """Every switch, oldest first."""
    query = """SELECT at, action, version, package_digest, confirmed FROM installation_history h
               JOIN installed_releases USING (package_digest) WHERE h.installation = ? ORDER BY h.key"""
    rows = db.execute(query, (installation,))
    return [HistoryEntry(at, action, version, digest, json.loads(said)) for at, action, version, digest, said in rows]


def set_state(db: sqlite3.Connection, installation: int, state: State, reason: str | None = None) -> None:
    """Replace the state and its reason."""
    db.execute("UPDATE installations SET state = ?, reason = ? WHERE key = ?", (state, reason, installation))


def set_label(db: sqlite3.Connection, installation: int, local_name: str | None, tags: Sequence[str]) -> None:
    """Replace the local name and tags."""
    query = "UPDATE installations SET local_name = ?, tags = ? WHERE key = ?"
    db.execute(query, (local_name, json.dumps(tags), installation))


def remove(db: sqlite3.Connection, installation: int) -> None:
    """Remove the Installation with all that hangs on it, but for its chunks."""
    db.execute("DELETE FROM installations WHERE key = ?", (installation,))


def _release(row: sqlite3.Row) -> Release:
    fields = {name: row[name] for name in Release.__dataclass_fields__}
    fields |= {"derived_from": json.loads(row["derived_from"]), "has_vectors": bool(row["has_vectors"])}
    return Release(**fields)
