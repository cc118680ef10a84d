"""Which Installations each project sees. Every function runs in its caller's transaction."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple


class Pin(NamedTuple):
    """A project's use of an Installation. The schema describes the fields."""

    installation: int
    name: str
    source: str
    signer: str | None
    signers_sha256: str | None


def pins_of(db: sqlite3.Connection, project: str) -> list[Pin]:
    """A project's pins."""
    query = "SELECT installation, name, source, signer, signers_sha256 FROM project_pins WHERE project = ?"
    return [Pin(*row) for row in db.execute(query, (project,))]


def replace_pins(db: sqlite3.Connection, project: str, pins: Iterable[Pin]) -> None:
    """Give a project exactly these pins."""
    db.execute("DELETE FROM project_pins WHERE project = ?", (project,))
    for pin in pins:
        add_pin(db, project, pin)


def add_pin(db: sqlite3.Connection, project: str, pin: Pin) -> None:
    """Give a project one more pin."""
    db.execute("INSERT OR REPLACE INTO project_pins VALUES (?, ?, ?, ?, ?, ?)", (project, *pin))


def all_projects(db: sqlite3.Connection) -> list[str]:
    """Every project that pins something."""
    return [project for (project,) in db.execute("SELECT DISTINCT project FROM project_pins ORDER BY project")]


def projects_with(db: sqlite3.Connection, installation: int) -> list[str]:
    """The projects that pin an Installation."""
    query = "SELECT project FROM project_pins WHERE installation = ? ORDER BY project"
    return [project for (project,) in db.execute(query, (installation,))]
