"""Choose the pages of a source folder, and say why each other file is left out."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from octx.authoring.state import STATE_FILE
from octx.errors import OctxUsageError

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_IGNORE_FILES = (".gitignore", ".octxignore")


class _Rules(NamedTuple):
    """Patterns in gitignore syntax. `strip` and `prefix` turn a source name into one relative to them."""

    spec: Any
    label: str
    strip: int = 0
    prefix: str = ""

    def verdict(self, name: str) -> bool | None:
        """True if the last matching pattern selects the name, False if it is a `!` pattern."""
        include: bool | None = self.spec.check_file(self.prefix + name[self.strip :]).include
        return include


def _compile(lines: Iterable[str], label: str, strip: int = 0, prefix: str = "") -> _Rules:
    from pathspec import GitIgnoreSpec

    try:
        return _Rules(GitIgnoreSpec.from_lines(lines, backend="simple"), label, strip, prefix)
    except ValueError as error:
        raise OctxUsageError(f"{label}: {error}") from None


def _read_rules(file: str, label: str, strip: int = 0, prefix: str = "") -> _Rules:
    lines = Path(file).read_text("utf-8-sig", errors="surrogateescape").splitlines()
    return _compile(lines, label, strip, prefix)


def _ignored_by(name: str, rules: Sequence[_Rules]) -> str | None:
    # As in git, the deepest file with an opinion decides.
    for rule in reversed(rules):
        if (verdict := rule.verdict(name)) is not None:
            return rule.label if verdict else None
    return None


def _repository_rules(source: Path) -> list[_Rules]:
    """The .gitignore files between the repository's root and the source, unless they hide the source itself."""
    folders = [source, *source.parents]
    top = next((depth for depth, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    rules = [
        _read_rules(str(file), ".gitignore", prefix=source.relative_to(folder).as_posix() + "/")
        for folder in reversed(folders[1 : top + 1])
        if (file := folder / ".gitignore").is_file()
    ]
    return [] if _ignored_by("any page at all.md", rules) else rules


class Selection:
    """One walk of a source folder. Links are never followed.

    Attributes:
        pages: The chosen Markdown files, by `/`-separated name.
        left_out: The reason for each other file. A name that ends in `/` stands for a whole folder.
    """

    def __init__(self, source: Path, workspace: Path, exclude: Sequence[str], include: Sequence[str]) -> None:
        self.pages: dict[str, os.DirEntry[str]] = {}
        self.left_out: dict[str, str] = {}
        self._workspace = str(workspace)
        self._exclude = _compile(exclude, "--exclude") if exclude else None
        self._include = _compile(include, "--include") if include else None
        pending = [(str(source), "", _repository_rules(source), "")]
        while pending:
            pending += self._visit(*pending.pop())

    def is_included(self, name: str) -> bool:
        """Whether `--include` asks for this name."""
        return bool(self._include and self._include.verdict(name))

    def _visit(self, folder: str, prefix: str, rules: list[_Rules], inherited: str) -> list[Any]:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if prefix and (folder == self._workspace or (".octx" in entries and Path(folder, STATE_FILE).exists())):
            self.left_out[prefix] = "workspace"
            return []
        files = [entries[name] for name in _IGNORE_FILES if name in entries and entries[name].is_file()]
        rules = rules + [_read_rules(file.path, file.name, len(prefix)) for file in files]
        below = []
        for base, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            name = f"{prefix}{base}/" if is_folder else prefix + base
            reason = inherited or _default_reason(base, is_folder) or (rules and _ignored_by(name, rules)) or ""
            if self._exclude and self._exclude.verdict(name):
                self.left_out[name] = "--exclude"
            elif is_folder and (not reason or (self._include and base != ".git")):
                below.append((entry.path, name, rules, reason))
            elif reason and (is_folder or not self.is_included(name)):
                self.left_out[name] = reason
            elif not entry.is_file(follow_symlinks=False):
                self.left_out[name] = "symbolic link" if entry.is_symlink() else "not a regular file"
            elif base.lower().endswith(MARKDOWN_SUFFIXES):
                self.pages[name] = entry
            else:
                self.left_out[name] = "not Markdown"
        return below


def _default_reason(base: str, is_folder: bool) -> str:
    return "hidden" if base[0] == "." else "node_modules" if is_folder and base == "node_modules" else ""
