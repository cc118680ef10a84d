"""Choose the pages of a source folder, and say why each other file is left out."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from octx.authoring import patterns
from octx.authoring.patterns import IGNORE_FILES, Patterns
from octx.authoring.state import STATE_FILE
from octx.container.loose_files import is_folder

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
NOT_MARKDOWN = "not Markdown"


class Selection:
    """One walk of a source folder. Links are never followed.

    Attributes:
        pages: The chosen Markdown files, by `/`-separated name.
        left_out: The reason for each other file. A name that ends in `/` stands for a whole folder.
    """

    def __init__(self, source: Path, workspace: Path, exclude: Sequence[str], include: Sequence[str]) -> None:
        self._workspace = str(workspace)
        self._exclude, self._include = (
            patterns.from_option(exclude, "--exclude"),
            patterns.from_option(include, "--include"),
        )
        above = patterns.from_repository(source)
        self._walk(source, above)
        if above and all(map(self.is_included, self.pages)):
            # Git ignores the whole source, as it may a generated one, and it was asked for by name.
            self._walk(source, [file for file in above if file.label != ".gitignore"])

    def _walk(self, source: Path, above: list[Patterns]) -> None:
        self.pages: dict[str, os.DirEntry[str]] = {}
        self.left_out: dict[str, str] = {}
        pending = [(str(source), "", above, "")]
        while pending:
            pending += self._visit(*pending.pop())

    def is_included(self, name: str) -> bool:
        """Whether `--include` asks for this name."""
        return bool(self._include and self._include.verdict(name))

    def _visit(self, folder: str, prefix: str, rules: list[Patterns], inherited: str) -> list[Any]:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if prefix and (folder == self._workspace or (".octx" in entries and Path(folder, STATE_FILE).exists())):
            self.left_out[prefix] = "workspace"
            return []
        files = [entries[name] for name in IGNORE_FILES if name in entries and entries[name].is_file()]
        rules = rules + [patterns.from_file(Path(file), len(prefix)) for file in files]
        below = []
        for base, entry in entries.items():
            descends = is_folder(entry)
            name = f"{prefix}{base}/" if descends else prefix + base
            reason = inherited or _default_reason(base, descends) or (rules and patterns.ignored_by(name, rules)) or ""
            if self._exclude and self._exclude.verdict(name):
                self.left_out[name] = "--exclude"
            elif descends and (not reason or (self._include and base != ".git")):
                below.append((entry.path, name, rules, reason))
            elif reason and (descends or not self.is_included(name)):
                self.left_out[name] = reason
            elif not entry.is_file(follow_symlinks=False):
                self.left_out[name] = "symbolic link" if entry.is_symlink() else "not a regular file"
            elif base.lower().endswith(MARKDOWN_SUFFIXES):
                self.pages[name] = entry
            else:
                self.left_out[name] = NOT_MARKDOWN
        return below


def _default_reason(base: str, is_folder: bool) -> str:
    return "hidden" if base[0] == "." else "node_modules" if is_folder and base == "node_modules" else ""
