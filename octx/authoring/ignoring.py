"""The ignore files that are in force in a folder, and which of them leaves a name out."""

import posixpath
from pathlib import Path
from typing import NamedTuple

from octx.authoring import patterns
from octx.authoring.patterns import Patterns
from octx.authoring.repository import Repository

GIT_IGNORE = ".gitignore"
OCTX_IGNORE = ".octxignore"
# Stands for the file of a rule that matches only while git ignores letter case.
IGNORE_CASE = "core.ignorecase"
# No rule is written for this page, so a rule that matches it hides any page.
_ANY_PAGE = "\x01.md"


class IgnoreFiles(NamedTuple):
    """Every name here counts from `top`, and a folder's ends in `/`.

    Attributes:
        top: The repository's root. Outside a repository, the source.
        source: The name of the source folder. The origin of each file is its path from there.
        files: The weakest first.
    """

    top: Path
    source: str
    ignore_case: bool = False
    files: tuple[Patterns, ...] = ()

    def entering(self, folder: str, names: tuple[str, ...] = (GIT_IGNORE, OCTX_IGNORE)) -> "IgnoreFiles":
        """These files, and those that lie in `folder`."""
        files = list(self.files)
        for name in names:
            file = self.top / folder / name
            if file.is_file():
                origin = posixpath.relpath(f"/{folder}{name}", f"/{self.source}")
                ignore_case = self.ignore_case and name == GIT_IGNORE
                files.append(patterns.from_file(file, origin, folder, ignore_case=ignore_case))
        return self._replace(files=tuple(files))

    def above_source(self) -> "IgnoreFiles":
        """These files, and those of each folder from the top to the source's parent."""
        in_force, folder = self, ""
        for part in self.source.split("/")[:-1]:
            in_force = in_force.entering(folder)
            folder += f"{part}/"
        return in_force

    def ignoring(self, name: str) -> Patterns | None:
        """The rule that leaves `name` out. As in git, the deepest file with an opinion decides.

        An `.octxignore` can bring back what git ignores, but git's files cannot bring back what it leaves out.
        """
        is_kept_by_git = False
        for file in reversed(self.files):
            is_ours = file.origin.endswith(OCTX_IGNORE)
            if is_kept_by_git and not is_ours:
                continue
            rule = file.deciding_rule(name)
            if rule is None:
                continue
            if rule.is_exclude:
                return file.only(rule)
            if is_ours:
                return None
            is_kept_by_git = True
        return None

    def without_blanket_rules(self) -> "IgnoreFiles":
        """Without those of git's rules that hide any page of the source, such as `site/*`."""
        page, files = self.source + _ANY_PAGE, []
        for file in self.files:
            if not file.origin.endswith(OCTX_IGNORE):
                rules = [rule for rule in file.rules if not file.only(rule).deciding_rule(page)]
                file = file._replace(rules=rules)
            files.append(file)
        return self._replace(files=tuple(files))


def at_top(source: Path, repository: Repository | None) -> IgnoreFiles:
    """What is in force before any folder is entered."""
    if repository is None:
        return IgnoreFiles(source, "")
    files = (
        patterns.from_file(file, origin, "", ignore_case=repository.ignore_case)
        for origin, file in repository.exclude_files.items()
    )
    return IgnoreFiles(repository.root, _folder_name(source, repository.root), repository.ignore_case, tuple(files))


def stranded_above(source: Path) -> IgnoreFiles:
    """The ignore files above a source that is in no repository. Nothing says how far up they count, so none does."""
    root, here = Path(source.anchor), Path.cwd()
    stranded = IgnoreFiles(root, _folder_name(source, root))
    for folder in reversed(source.parents):
        # Above the current folder, a `.gitignore` is likely to be another project's.
        names = (GIT_IGNORE, OCTX_IGNORE) if folder.is_relative_to(here) else (OCTX_IGNORE,)
        stranded = stranded.entering(_folder_name(folder, root), names)
    return stranded.without_blanket_rules()


def _folder_name(folder: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)
