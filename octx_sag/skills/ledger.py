"""What a home remembers of the skill folders that it wrote. It holds names and hashes, and no text.

It lies in the home, so that a cloned repository can neither claim a folder nor permit a write outside itself.
"""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from octx_sag.errors import Unreadable
from octx_sag.knowledge.skill_files import FolderState


class Listing(NamedTuple):
    """A skill of a Release: its folder's name, the name in its frontmatter, and its digest."""

    name: str
    declared_name: str
    digest: str


@dataclass
class Entry:
    """One folder on disk.

    Attributes:
        package: The name of the Package that it belongs to, or the ID of a materialized carrier.
        written: The folder's state when it held the skill with each digest: two during an upgrade, else one.
        is_ours: False for a folder that someone else put there, with the same files.
    """

    package: str
    written: dict[str, FolderState]
    is_ours: bool = True


@dataclass
class Ledger:
    """The skill folders of one project.

    Attributes:
        folders: By absolute path, with links resolved.
        releases: The skills of each Release in use, by Package Digest, so that it need not be opened again.
        granted: The folders outside the project that the user has named.
    """

    folders: dict[str, Entry] = field(default_factory=dict)
    releases: dict[str, list[Listing]] = field(default_factory=dict)
    granted: list[str] = field(default_factory=list)


def ledger_path(home: Path, project: Path | None) -> Path:
    """The file for a project, or for the folders that were written outside any."""
    name = hashlib.sha256(os.fsencode(project)).hexdigest()[:32] if project else "materialized"
    return home / "skills" / f"{name}.json"


def load_ledger(path: Path) -> Ledger:
    """The ledger at `path`, or an empty one."""
    try:
        data = json.loads(path.read_bytes())
        return Ledger(
            {folder: Entry(**entry) for folder, entry in data["folders"].items()},
            {digest: [Listing(*each) for each in listings] for digest, listings in data["releases"].items()},
            data["granted"],
        )
    except FileNotFoundError:
        return Ledger()
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"{path} is damaged. Delete it: skill folders that match their Release are then recognised again."
        raise Unreadable(message, path=str(path)) from None


def save_ledger(path: Path, ledger: Ledger) -> None:
    """Replace the file, whole or not at all."""
    from octx.staging import staged_file

    with staged_file(path) as file:
        file.write(json.dumps(ledger, default=vars).encode())
