"""Bring a store up to this release's schema version.

The files in `schema/<version>/` take a store from the version before to that one, in the order of their names. A
step is SQL, or Python that defines `migrate(db)`. A released version is never edited.

Foreign keys are off meanwhile, because dropping a table in order to rebuild it would delete every row that refers to
it. They are checked before the commit.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from octx_sag.errors import SagError

SCHEMA_VERSION = 2
_SCHEMA = Path(__file__).with_name("schema")


def migrate(db: sqlite3.Connection, path: Path, *, schema: Path = _SCHEMA, target: int = SCHEMA_VERSION) -> None:
    """Apply the missing versions in one transaction, and leave foreign keys on.

    Raises:
        SagError: A newer release wrote the store, or a step would leave a row that refers to nothing.
    """
    if _version(db, path, target) < target:
        db.execute("PRAGMA foreign_keys = OFF")  # has no effect inside a transaction
        db.execute("BEGIN IMMEDIATE")
        with db:
            # Damage that was there before is not the migration's, and must not lock the user out.
            dangling = _dangling(db)
            # Read again under the lock: another process may have migrated meanwhile.
            for version in range(_version(db, path, target) + 1, target + 1):
                for step in sorted((schema / str(version)).iterdir()):
                    _run(db, step)
            if broken := _dangling(db) - dangling:
                raise SagError(
                    f"{path} was left as it is: upgrading it would break references in {', '.join(sorted(broken))}.",
                    path=str(path),
                )
            db.execute(f"PRAGMA user_version = {target}")
    db.execute("PRAGMA foreign_keys = ON")


def _version(db: sqlite3.Connection, path: Path, target: int) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > target:
        raise SagError(
            f"{path} has schema version {version}, and this release reads up to {target}. Upgrade octx.",
            code="OCTX_SAG_STORE_TOO_NEW",
            path=str(path),
        )
    return version


def _dangling(db: sqlite3.Connection) -> set[str]:
    """The tables with a row that refers to nothing."""
    return {row[0] for row in db.execute("PRAGMA foreign_key_check")}


def _run(db: sqlite3.Connection, step: Path) -> None:
    if step.suffix == ".py":
        import runpy

        runpy.run_path(str(step))["migrate"](db)
    elif step.suffix == ".sql":
        # executescript() would commit the open transaction first.
        for statement in _statements(step.read_text("utf-8")):
            db.execute(statement)


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement  # a last one that lacks its semicolon, or nothing
