"""Bring a store up to this release's schema version.

`schema/<version>/*.sql` takes a store from the version before to that one. A released version is never edited.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from octx_sag.errors import SagError

SCHEMA_VERSION = 1
_SCHEMA = Path(__file__).with_name("schema")


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Apply the missing versions in one transaction.

    Raises:
        SagError: A newer release wrote the store.
    """
    if _version(db, path) == SCHEMA_VERSION:
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        # Read again under the lock: another process may have migrated meanwhile.
        for version in range(_version(db, path) + 1, SCHEMA_VERSION + 1):
            for statement in _statements(version):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise SagError(
            f"{path} has schema version {version}, and this release reads up to {SCHEMA_VERSION}. Upgrade octx.",
            code="OCTX_SAG_STORE_TOO_NEW",
            path=str(path),
        )
    return version


def _statements(version: int) -> Iterator[str]:
    # executescript() would commit the open transaction first.
    for script in sorted((_SCHEMA / str(version)).glob("*.sql")):
        statement = ""
        for line in script.read_text("utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
