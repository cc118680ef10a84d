"""Files that spare a new process the work of reading a large Installation out of the store.

Each is made from the store or a kept Package, and may be deleted at any time. Its name starts with a stamp of the
state that it was made from, so no reader can take it for another's, and a sweep knows when its time is over.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from octx.staging import staged_file
from octx_sag.storage import index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation

# With fewer chunks, reading the store takes no longer than reading a file.
WORTH_SAVING = 500
# Raise it when the content of any saved file changes. The earlier ones are then swept away.
_VERSION = 1


def stamp(*facts: object) -> str:
    """A short name for these values."""
    return hashlib.sha256(repr((_VERSION, facts)).encode()).hexdigest()[:24]


def index_stamp(db: sqlite3.Connection, installation: Installation) -> str:
    """Changes with an Installation's chunks and vectors."""
    generations = installation.chunk_generation, installation.vector_generation
    # A store that was deleted, or put back from a copy, counts the same generations again.
    past = installations.history_of(db, installation.key), index.last_key(db, installation.key)
    return stamp(installation.key, generations, past)


def home_stamp(db: sqlite3.Connection) -> str:
    """Changes with the chunks and vectors of any Installation, in any project."""
    return stamp([index_stamp(db, each) for each in _serving(db)])


def live_stamps(home: Home) -> set[str]:
    """The stamps of what serves now: of each index, of each Package Digest, and of the home."""
    with home.read() as db:
        serving = _serving(db)
        digests = {stamp(each.release.package_digest) for each in serving}
        return {index_stamp(db, each) for each in serving} | digests | {home_stamp(db)}


def _serving(db: sqlite3.Connection) -> list[Installation]:
    return [each for each in installations.in_any_project(db) if each.role in ("own", "pinned")]


def path_of(home: Home, name: str) -> Path:
    """Where the file of this name is, if it has been saved. A name is a stamp, a dot, and anything else."""
    return home.path / "saved" / name


def is_due(home: Home, name: str) -> bool:
    """Whether the file is missing, could be written, and is of something that still serves."""
    if path_of(home, name).exists() or not os.access(home.path, os.W_OK):
        return False
    return name.partition(".")[0] in live_stamps(home)


def save(home: Home, name: str, parts: Sequence[bytes | memoryview]) -> None:
    """Write a file, unless the home is read-only or short of room. Call it outside a transaction."""
    with suppress(OSError):
        if shutil.disk_usage(home.path).free > 2 * sum(map(len, parts)):
            with staged_file(path_of(home, name)) as file:
                file.writelines(parts)
    # An uninstall may have swept while this was being written.
    sweep(home)


def discard(home: Home, name: str) -> None:
    """Remove a file. One that cannot go now, as on Windows while a server has it open, goes at a later sweep."""
    with suppress(OSError):
        path_of(home, name).unlink()


def sweep(home: Home) -> None:
    """Remove the files of whatever no longer serves, and those that a killed process left unfinished."""
    if names := [path.name for path in path_of(home, "").glob("*")]:
        live = live_stamps(home)
        for name in names:
            if name.partition(".")[0] not in live:
                discard(home, name)
