"""Take Installations out of a home, so that their text is in none of its files."""

import json
import logging
import sqlite3
from collections.abc import Sequence

from octx_sag.storage import connections, copies, derived, erasing, index, installations, packages, pins
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.installations import Installation

_CACHED_WITH_VECTORS = 3  # for each Asset: enough to go back and forth between branches
_SMALL_STEP = 20  # rows that can be deleted within the home's reserve
_log = logging.getLogger(__name__)


def hide(home: Home, db: sqlite3.Connection, installation: Installation) -> None:
    """Take an Installation out of sight in a few bytes. `purge` must follow the commit."""
    for release in installations.releases_of(db, installation.key):
        packages.mark(home, release.package_digest)
    installations.set_role(db, installation.key, "removed")


def purge(home: Home) -> None:
    """Delete and erase each hidden Installation, also one that a killed process left. Needs `changing_packages`."""
    with home.read() as db:
        hidden = [each.key for each in installations.in_any_project(db) if each.role == "removed"]
    packages.settle(home)  # the files go first, since the store needs room to delete
    if not hidden:
        return
    try:
        _delete(home, hidden)
    except sqlite3.OperationalError as error:
        if not connections.cannot_write(error):
            raise
        for key in hidden:
            _empty_in_small_steps(home, key)
        _delete(home, hidden)


def what_stays(home: Home, asset_id: str) -> list[str]:
    """A sentence on each thing that still holds text of an uninstalled Asset, and on how to remove it."""
    with home.read() as db:
        pinned = [each for each in installations.in_any_project(db) if each.asset_id == asset_id]
        notes = [
            f"The project {project} pins {each.release.version}. `octx-sag remove` there, then `prune`, erases it."
            for each in pinned
            for project in pins.projects_with(db, each.key)
        ]
        for window in map(short_id, copies.windows_from(db, asset_id)):
            notes.append(
                f"The source window {window} quotes it. `octx-sag source delete {window} --quotes` erases that."
            )
        notes += [f"Your carrier {name} was derived from it, and stays." for name in copies.carriers_from(db, asset_id)]
    return notes


def cache_unpinned(db: sqlite3.Connection) -> None:
    """Drop the text index of each Installation that no project pins any more. Its Package stays until `prune`."""
    shared = [each for each in installations.in_any_project(db) if each.role == "pinned"]
    unpinned = [each for each in shared if not pins.projects_with(db, each.key)]
    for installation in unpinned:
        _remove_text(db, installation.key)
        installations.set_role(db, installation.key, "cached")
        for sibling in shared:
            if sibling.asset_id == installation.asset_id and sibling not in unpinned:
                derived.drop_shared_vectors(db, installation.key, sibling.key)
        for key in installations.cached_keys(db, installation.asset_id)[_CACHED_WITH_VECTORS:]:
            derived.drop_all(db, key)


def _delete(home: Home, keys: Sequence[int]) -> None:
    with home.write() as db:
        for key in keys:
            _remove_text(db, key)
            installations.remove(db, key)
        erasing.rebuild_keywords(db)
        erasing.request(db)


def _remove_text(db: sqlite3.Connection, installation: int) -> None:
    index.remove_all_chunks(db, installation)
    index.remove_documents(db, installation, index.document_titles(db, installation))


def _empty_in_small_steps(home: Home, installation: int) -> None:
    """For a full disk: a deletion is first written to the log, so each step frees the room for the next."""
    _log.info("The disk is full, so this goes in small steps.")
    has_vectors = True
    while has_vectors:
        home.give_space_back()
        with home.write() as db:
            has_vectors = derived.drop_some_vectors(db, installation, _SMALL_STEP * 10)
    with home.read() as db:
        documents = list(index.document_titles(db, installation))
        chunks = json.loads(f"[{index.chunk_keys(db, installation)}]")
    for remove, rows in ((index.remove_documents, documents), (index.remove_chunks, chunks)):
        for batch in index.batches(rows, _SMALL_STEP):
            with home.write() as db:
                remove(db, installation, batch)
            home.give_space_back()
