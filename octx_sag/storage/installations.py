"""Installations, their Releases and their history. Every function runs in its caller's transaction.

A connection sees the Installations of its Home's project, or the user's own. Only `in_any_project` sees them all.
"""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from octx_sag.errors import NotFound
from octx_sag.storage.clock import now

State = Literal["installed", "indexing", "ready", "degraded"]
Role = Literal["own", "pinned", "cached", "removed"]  # the schema describes them

_JSON_FIELDS = ("derived_from", "left_out", "limits")


@dataclass(frozen=True)
class Release:
    """A Release whose format layer is valid, and what validation found of its other layers.

    Attributes:
        rules: The rule set that it was validated under.
        structure: Its `sag-structured` layer. Unless that is `valid`, the Installation's structure is rebuilt.
        has_vectors: Whether it has a valid `vectors` layer.
        source: The feed or URL that it came from. None for a file.
        signer: The fingerprint of the key whose signature was verified.
        left_out: For a recovery, why each file of the invalid Package is not in it.
        limits: The `ArchiveLimits` that were raised to install it.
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
    source: str | None = None
    signer: str | None = None
    left_out: dict[str, str] = field(default_factory=dict, hash=False)
    limits: dict[str, float] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """The Release as JSON data."""
        return asdict(self)


@dataclass(frozen=True)
class Installation:
    """An Asset in a home. `key`, `embedder` and the generations are the store's own, and stay out of `to_dict`.

    Attributes:
        release: The Release that serves.
        reason: Why the state is `degraded`.
        available_version: A higher version that its source had when `outdated` last asked.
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
    role: Role = "own"
    available_version: str | None = None

    @property
    def asset_id(self) -> str:
        """The Asset's ID."""
        return self.release.asset_id

    @property
    def name(self) -> str:
        """The local name if there is one, else the publisher's."""
        return self.local_name or self.release.name

    def goes_by(self, name: str) -> bool:
        """Whether this is its local name or the publisher's, in any case."""
        return name.casefold() in (self.name.casefold(), self.release.name.casefold())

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
            "source": self.release.source,
            "signer": self.release.signer,
            "available_version": self.available_version,
            "pinned": self.role == "pinned",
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


_INSTALLATIONS = """
    SELECT i.*, r.*, p.name AS pin_name, p.source AS pin_source, p.signer AS pin_signer, u.version AS available_version
    FROM installations i
    JOIN installed_releases r ON r.installation = i.key AND r.package_digest = i.package_digest
    LEFT JOIN project_pins p ON p.installation = i.key AND p.project = this_project()
    LEFT JOIN available_updates u ON u.installation = i.key AND u.project = this_project()
"""


def all_installations(db: sqlite3.Connection) -> list[Installation]:
    """Every Installation of the project, or outside one the user's own, oldest first."""
    is_seen = "p.name IS NOT NULL OR (role = 'own' AND this_project() = '')"
    return [_installation(row) for row in db.execute(f"{_INSTALLATIONS} WHERE {is_seen} ORDER BY i.key")]


def in_any_project(db: sqlite3.Connection) -> list[Installation]:
    """Every Installation in the store, whatever its role, oldest first."""
    return [_installation(row) for row in db.execute(f"{_INSTALLATIONS} ORDER BY i.key")]


def by_asset_id(db: sqlite3.Connection, asset_id: str) -> Installation | None:
    """The Asset's Installation, if it has one."""
    return next((each for each in all_installations(db) if each.asset_id == asset_id), None)


def resolve(db: sqlite3.Connection, asset: str) -> Installation:
    """The Installation with this ID or name, chosen as by `choose_asset`."""
    installed, project = all_installations(db), db.execute("SELECT this_project()").fetchone()[0]
    if project and not any(each.goes_by(asset) or each.asset_id == asset.lower() for each in installed):
        raise NotFound(f"The project {project} has no Installation {asset!r}. With --no-project you see your own.")
    asset_id = choose_asset(installed, asset)
    return next(each for each in installed if each.asset_id == asset_id)


def choose_asset(installed: Sequence[Installation], asset: str) -> str:
    """The ID of the Asset with this ID, else this name as listed, else this publisher's name, else that in any case.

    Raises:
        NotFound: None has it, or several do.
    """
    for matches in (
        [each for each in installed if each.asset_id == asset.lower()],
        [each for each in installed if each.name == asset],
        [each for each in installed if each.release.name == asset],
        [each for each in installed if each.goes_by(asset)],
    ):
        ids = list(dict.fromkeys(each.asset_id for each in matches))
        if len(ids) == 1:
            return ids[0]
        if ids:
            message = f"Several Installations are named {asset!r}. Use an ID: {', '.join(ids)}."
            raise NotFound(message, code="OCTX_SAG_AMBIGUOUS")
    raise NotFound(f"No Installation has the name or ID {asset!r}. `octx-sag list` shows them all.")


def shared_for(db: sqlite3.Connection, package_digest: str) -> Installation | None:
    """The Installation that projects share for this Release, if there is one."""
    query = f"{_INSTALLATIONS} WHERE i.package_digest = ? AND role IN ('pinned', 'cached')"
    row = db.execute(query, (package_digest,)).fetchone()
    return _installation(row) if row else None


def cached_keys(db: sqlite3.Connection, asset_id: str) -> list[int]:
    """The Asset's cached Installations, the one that was pinned last first."""
    query = "SELECT key FROM installations WHERE asset_id = ? AND role = 'cached' ORDER BY cached_order DESC"
    return [key for (key,) in db.execute(query, (asset_id,))]


def releases_of(db: sqlite3.Connection, installation: int, *, with_pruned: bool = False) -> list[Release]:
    """Every kept Release, in the order in which they first served."""
    query = """SELECT r.*, asset_id FROM installed_releases r JOIN installations i ON i.key = installation
               WHERE installation = ? AND (? OR NOT is_pruned) ORDER BY r.key"""
    return [_release(row) for row in db.execute(query, (installation, with_pruned))]


def kept_as(db: sqlite3.Connection, package_digest: str) -> list[Release]:
    """The Release with this digest, once for each Installation that keeps it, in any project."""
    query = """SELECT r.*, asset_id FROM installed_releases r JOIN installations i ON i.key = installation
               WHERE r.package_digest = ? AND NOT is_pruned AND role != 'removed'"""
    return [_release(row) for row in db.execute(query, (package_digest,))]


def recovered_from(db: sqlite3.Connection, origin: str) -> Installation | None:
    """The Installation that was recovered from the invalid Package with this hash."""
    keys = {
        key for (key,) in db.execute("SELECT installation FROM installed_releases WHERE recovered_from = ?", (origin,))
    }
    return next((each for each in all_installations(db) if each.key in keys), None)


def add(db: sqlite3.Connection, release: Release, role: Role) -> int:
    """Begin an Installation, and return its key. `switch` must follow."""
    query = "INSERT INTO installations (asset_id, package_digest, state, role) VALUES (?, ?, 'installed', ?)"
    return db.execute(query, (release.asset_id, release.package_digest, role)).lastrowid or 0


def switch(
    db: sqlite3.Connection,
    installation: int,
    release: Release,
    action: str,
    confirmed: Collection[str],
    origin: str | None = None,
) -> None:
    """Make the Release the one that serves, and record that."""
    query = "UPDATE installations SET package_digest = ?, state = 'installed', reason = NULL WHERE key = ?"
    db.execute(query, (release.package_digest, installation))
    put_release(db, installation, release, origin)
    entry = (installation, now(), action, release.package_digest, json.dumps(sorted(confirmed)))
    db.execute("INSERT INTO installation_history VALUES (NULL, ?, ?, ?, ?, ?)", entry)
    set_available(db, installation, None)


def put_release(db: sqlite3.Connection, installation: int, release: Release, origin: str | None = None) -> None:
    """Record a kept Release. One that is known keeps its source and its signer, unless it now comes with others."""
    as_json = {name: json.dumps(getattr(release, name)) for name in _JSON_FIELDS}
    db.execute(
        """INSERT INTO installed_releases
           VALUES (NULL, :key, :package_digest, :name, :version, :created_at, :derived_from, :rules, :structure,
                   :has_vectors, :origin, :left_out, :source, :signer, :limits, 0)
           ON CONFLICT (installation, package_digest) DO UPDATE
           SET rules = :rules, structure = :structure, has_vectors = :has_vectors, limits = :limits, is_pruned = 0,
               source = coalesce(:source, source), signer = coalesce(:signer, signer)""",
        vars(release) | as_json | {"key": installation, "origin": origin},
    )


def mark_pruned(db: sqlite3.Connection, installation: int, package_digest: str) -> None:
    """Record that a Release is no longer kept. History still names it."""
    query = "UPDATE installed_releases SET is_pruned = 1 WHERE installation = ? AND package_digest = ?"
    db.execute(query, (installation, package_digest))


def history_of(db: sqlite3.Connection, installation: int) -> list[HistoryEntry]:
    """Every switch, oldest first."""
    query = """SELECT at, action, version, package_digest, confirmed FROM installation_history h
               JOIN installed_releases USING (installation, package_digest) WHERE installation = ? ORDER BY h.key"""
    rows = db.execute(query, (installation,))
    return [HistoryEntry(at, action, version, digest, json.loads(said)) for at, action, version, digest, said in rows]


def remembered_signer(db: sqlite3.Connection, asset_id: str) -> str | None:
    """The fingerprint of the key that last signed the Asset, in any project."""
    row = db.execute("SELECT signer FROM remembered_signers WHERE asset_id = ?", (asset_id,)).fetchone()
    return row[0] if row else None


def remember_signer(db: sqlite3.Connection, asset_id: str, signer: str) -> None:
    """Expect this key to sign the Asset from now on."""
    db.execute("INSERT OR REPLACE INTO remembered_signers VALUES (?, ?)", (asset_id, signer))


def set_available(db: sqlite3.Connection, installation: int, version: str | None) -> None:
    """Record the higher version that the Installation's source has, or that it has none."""
    db.execute("DELETE FROM available_updates WHERE project = this_project() AND installation = ?", (installation,))
    if version:
        db.execute("INSERT INTO available_updates VALUES (this_project(), ?, ?)", (installation, version))


def set_role(db: sqlite3.Connection, installation: int, role: Role) -> None:
    """Replace the role."""
    query = """UPDATE installations SET role = ?,
               cached_order = (SELECT coalesce(max(cached_order), 0) + 1 FROM installations) WHERE key = ?"""
    db.execute(query, (role, installation))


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


def _installation(row: sqlite3.Row) -> Installation:
    release, local_name = _release(row), row["local_name"]
    if row["pin_name"] is not None:
        # Projects share the Installation, and each has its own name and source for it.
        release = replace(release, source=row["pin_source"], signer=row["pin_signer"])
        local_name = row["pin_name"] if row["pin_name"] != release.name else None
    return Installation(
        release=release,
        state=row["state"],
        reason=row["reason"],
        local_name=local_name,
        tags=tuple(json.loads(row["tags"])),
        chunks=row["chunks"],
        key=row["installation"],
        embedder=row["embedder"],
        chunk_generation=row["chunk_generation"],
        vector_generation=row["vector_generation"],
        role=row["role"],
        available_version=row["available_version"],
    )


def _release(row: sqlite3.Row) -> Release:
    fields = {name: row[name] for name in Release.__dataclass_fields__}
    fields |= {name: json.loads(row[name]) for name in _JSON_FIELDS}
    fields["has_vectors"] = bool(row["has_vectors"])
    return Release(**fields)
