"""The git repository around a source, and those of its settings that decide what git ignores."""

import os
from pathlib import Path
from typing import NamedTuple

from octx.errors import OctxUsageError


class Repository(NamedTuple):
    """A work tree.

    Attributes:
        exclude_files: The ignore files that git keeps outside the tree, by name, the weakest first.
    """

    root: Path
    ignore_case: bool
    exclude_files: dict[str, Path]


def find_repository(folder: Path) -> Repository | None:
    """The nearest repository that holds `folder`. Git itself need not be installed."""
    root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if root is None:
        return None
    from dulwich.config import ConfigFile, StackedConfig
    from dulwich.ignore import default_user_ignore_filter_path

    git_folder = _git_folder(root)
    try:
        own = [ConfigFile.from_path(git_folder / "config")] if (git_folder / "config").is_file() else []
        config = StackedConfig(own + StackedConfig.default_backends())
    except ValueError as error:
        raise OctxUsageError(f"git's settings cannot be read: {error}", path=str(git_folder / "config")) from None
    try:
        ignore_case = config.get(b"core", b"ignorecase").lower() in (b"true", b"yes", b"on", b"1")
    except KeyError:
        ignore_case = False
    files = {
        "core.excludesFile": root / os.path.expanduser(default_user_ignore_filter_path(config)),
        ".git/info/exclude": git_folder / "info" / "exclude",
    }
    return Repository(root, ignore_case, {name: file for name, file in files.items() if file.is_file()})


def _git_folder(root: Path) -> Path:
    """In a submodule or a linked work tree, `.git` is a file that says where the folder is."""
    folder = root / ".git"
    if folder.is_file():
        folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    if (folder / "commondir").is_file():
        folder = folder / os.fsdecode((folder / "commondir").read_bytes()).strip()
    return folder
