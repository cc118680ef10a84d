"""Which project a command runs in. Every command asks, so this imports nothing slow."""

import os
from pathlib import Path

from octx_sag.errors import NotFound

PROJECT_FILE, LOCK_FILE = "octx.toml", "octx.lock"


def find_project(start: str | os.PathLike[str] = ".") -> Path | None:
    """The nearest folder with an `octx.toml`, from `start` upward."""
    folder = Path(os.path.abspath(os.path.expanduser(start)))
    return next((each for each in (folder, *folder.parents) if os.path.isfile(each / PROJECT_FILE)), None)


def no_project(folder: Path | None) -> NotFound:
    """The error for a command that needs a project, and has none."""
    return NotFound(
        f"There is no {PROJECT_FILE} in {folder or 'this folder or above'}. `octx-sag add SOURCE` makes one."
    )
