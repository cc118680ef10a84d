"""Carriers, their versions and their files in the store."""

import sqlite3
from collections.abc import Iterable, Mapping

from octx_sag.errors import NotFound, Unreadable
from octx_sag.knowledge.carriers import Carrier, CarrierFile, CarrierVersion, FileEntry, Use
from octx_sag.storage.ids import SHORT_LENGTH, resolve_id
from octx_sag.storage.records import decode

_CARRIERS = """
    SELECT carrier_id, name, kind, number AS version, json_extract(record, '$.description') AS description,
        json_array_length(record, '$.pins') AS item_count
    FROM carriers JOIN carrier_versions USING (carrier_id)
    WHERE number = (SELECT max(number) FROM carrier_versions WHERE carrier_id = carriers.carrier_id)
"""


def id_for_name(db: sqlite3.Connection, name: str) -> str | None:
    """The ID of the carrier with exactly this name."""
    row = db.execute("SELECT carrier_id FROM carriers WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def carrier_id(db: sqlite3.Connection, given: str) -> str:
    """The full ID for a name, or a full or short ID."""
    if named := id_for_name(db, given):
        return named
    # A short mistyped name, such as "01", must not pass for the start of an ID.
    if len(given) < SHORT_LENGTH:
        raise NotFound(f"No carrier has the name or ID {given!r}.")
    try:
        return resolve_id(db, "carriers", "carrier_id", given, "carrier")
    except NotFound as error:
        raise NotFound(error.message.replace("has the ID", "has the name or ID")) from None


def carriers(db: sqlite3.Connection, only: str | None = None) -> list[Carrier]:
    """Every carrier by name, or the one with the full ID `only`."""
    rows = db.execute(f"{_CARRIERS} AND carrier_id = coalesce(?, carrier_id) ORDER BY name", (only,))
    return [Carrier(**row) for row in rows]


def load_version(db: sqlite3.Connection, given: str, number: int | None = None) -> CarrierVersion:
    """A carrier's version with this number, else its newest."""
    row = db.execute(
        "SELECT number, record AS body FROM carrier_versions WHERE carrier_id = ? AND number = coalesce(?, number) "
        "ORDER BY number DESC",
        (carrier_id(db, given), number if number is None or abs(number) < 2**63 else 0),
    ).fetchone()
    if not row:
        raise NotFound(f"The carrier {given!r} has no version {number}.")
    return decode(CarrierVersion, row, f"Version {row['number']} of the carrier {given!r}")


def load_file(db: sqlite3.Connection, entry: FileEntry) -> CarrierFile:
    """A saved file, checked against its digest."""
    row = db.execute("SELECT data FROM carrier_blobs WHERE sha256 = ?", (entry.sha256,)).fetchone()
    file = CarrierFile(path=entry.path, data=row[0], executable=entry.executable) if row else None
    if not file or file.entry() != entry:
        raise Unreadable(f"The saved file {entry.path!r} is damaged.")
    return file


def section_digests(db: sqlite3.Connection, carrier_id: str) -> set[str]:
    """The managed sections that a carrier's versions have had."""
    return {
        row[0] for row in db.execute("SELECT section_digest FROM carrier_versions WHERE carrier_id = ?", (carrier_id,))
    }


def add_version(
    db: sqlite3.Connection, version: CarrierVersion, files: Iterable[CarrierFile], section_digest: str | None
) -> None:
    """Store a version, and with the first one its carrier."""
    if version.number == 1:
        row = (version.carrier_id, version.name, version.kind)
        db.execute("INSERT INTO carriers (carrier_id, name, kind) VALUES (?, ?, ?)", row)
    blobs = ((entry.sha256, file.data) for entry, file in zip(version.files, files, strict=True))
    db.executemany("INSERT OR IGNORE INTO carrier_blobs VALUES (?, ?)", blobs)
    db.execute(
        "INSERT INTO carrier_versions VALUES (?, ?, ?, ?)",
        (version.carrier_id, version.number, section_digest, version.model_dump_json()),
    )


def put_copy(db: sqlite3.Connection, carrier_id: str, path: str, files_digest: str) -> None:
    """Remember which files were at `path`, at a time when the store held all that was in them."""
    db.execute("INSERT OR REPLACE INTO carrier_copies VALUES (?, ?, ?)", (path, carrier_id, files_digest))


def copies(db: sqlite3.Connection, carrier_id: str) -> dict[str, str]:
    """The digest remembered for each place that a carrier was written to or read from."""
    return dict(db.execute("SELECT path, files_digest FROM carrier_copies WHERE carrier_id = ?", (carrier_id,)))


def add_use(db: sqlite3.Connection, use: Use) -> None:
    """Store a new use."""
    db.execute("INSERT INTO carrier_uses VALUES (NULL, ?, ?)", (use.carrier_id, use.model_dump_json()))


def uses(db: sqlite3.Connection, carrier_id: str) -> list[Use]:
    """Every use of a carrier's versions, oldest first."""
    rows = db.execute("SELECT body FROM carrier_uses WHERE carrier_id = ? ORDER BY position", (carrier_id,))
    return [decode(Use, row, "A use of this carrier") for row in rows]


def add_inherited_files(db: sqlite3.Connection, carrier_id: str, files: Mapping[str, bytes]) -> None:
    """Store the files that a derived carrier takes over, by their paths in the Package."""
    rows = ((carrier_id, path, data) for path, data in files.items())
    db.executemany("INSERT INTO carrier_inherited_files VALUES (?, ?, ?)", rows)


def inherited_files(db: sqlite3.Connection, carrier_id: str) -> dict[str, bytes]:
    """What `add_inherited_files` stored."""
    query = "SELECT path, data FROM carrier_inherited_files WHERE carrier_id = ? ORDER BY path"
    return dict(db.execute(query, (carrier_id,)))
