"""Choose the files of a source folder, and say why each other one is left out. Links are never followed."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from octx.authoring import ignoring, patterns
from octx.authoring.ignoring import GIT_IGNORE, IGNORE_CASE, OCTX_IGNORE, IgnoreFiles
from octx.authoring.patterns import Patterns
from octx.authoring.repository import find_repository
from octx.authoring.state import STATE_FILE
from octx.container.loose_files import is_folder
from octx.errors import OctxUsageError
from octx.format.catalogue import Code
from octx.links.routes import PAGE_SUFFIXES


class Selection(NamedTuple):
    """One walk of a folder. Names are `/`-separated, and one that ends in `/` stands for a whole folder.

    Attributes:
        files: The regular files that no rule leaves out.
        left_out: The reason for each other name.
        ignored: For each name that an ignore file left out, that file's path from the folder.
        consulted: Every ignore file that was read.
        at_top: The ignore files that are in force at the repository's root, or at the folder if there is none.
    """

    folder: Path
    files: dict[str, os.DirEntry[str]]
    left_out: dict[str, str]
    ignored: dict[str, str]
    consulted: list[Patterns]
    exclude: Patterns
    include: Patterns
    at_top: IgnoreFiles
    is_in_repository: bool


def is_page(name: str) -> bool:
    """Whether a file of a source is Markdown."""
    return name.lower().endswith(PAGE_SUFFIXES)


def select_files(folder: str | os.PathLike[str]) -> Selection:
    """The files of a folder that may be published: not hidden, ignored or behind a link.

    Raises:
        OctxUsageError: There is no such folder, an ignore file cannot be read, or one above the folder would
            leave a file out but for the lack of `.git`.
    """
    selection = select(Path(folder), exclude=(), include=(), workspace=None)
    if unguarded := unguarded_files(selection, selection.files):
        name = min(unguarded)
        advice = "Restore `.git`, or move the rule into the folder"
        raise OctxUsageError(f"{unguarded[name]}. {advice}", code=Code.IGNORE_FILE_NOT_CONSULTED.value, path=name)
    return selection


def unguarded_files(selection: Selection, names: Iterable[str]) -> dict[str, str]:
    """Those of the chosen files that only the lack of `.git` lets in, each with the explanation."""
    if selection.is_in_repository:
        return {}
    stranded, reasons = ignoring.stranded_above(selection.folder), {}
    for file in names if stranded.files else ():
        for name in patterns.with_folders_above(file):
            if rule := stranded.ignoring(stranded.source + name):
                reasons[file] = f"{rule.origin} leaves it out, but was not consulted, since there is no .git above it"
    return reasons


def select(folder: Path, *, exclude: Sequence[str], include: Sequence[str], workspace: Path | None) -> Selection:
    """Walk a source.

    Args:
        exclude: Patterns of more files to leave out.
        include: Patterns of hidden or ignored files to choose after all.
        workspace: A folder to leave out, even before it has a state.
    """
    source = folder.resolve()
    if not source.is_dir():
        problem = "is a file; pass the folder that holds it" if source.exists() else "does not exist"
        raise OctxUsageError(f"the source {source} {problem}", code="OCTX_SOURCE_INVALID", path=str(source))
    excluded, included = patterns.from_option(exclude, "--exclude"), patterns.from_option(include, "--include")
    repository = find_repository(source)
    at_top = ignoring.at_top(source, repository)

    def walk(above: IgnoreFiles) -> Selection:
        selection = Selection(source, {}, {}, {}, list(above.files), excluded, included, at_top, bool(repository))
        pending = [("", above, "")]
        while pending:
            pending += _visit(selection, workspace, *pending.pop())
        return selection

    above = at_top.above_source()
    selection = walk(above)
    if above.files and all(included.covers(name) for name in selection.files if is_page(name)):
        # Git ignores every page, as it may those of a generated source, and the source was asked for by name.
        return walk(above.without_blanket_rules())
    return selection


def is_workspace(folder: Path) -> bool:
    """Whether a folder is a workspace, whose copies of pages may be out of date."""
    return (folder / STATE_FILE).exists()


def default_reason(base: str) -> str:
    """Why a file, or a folder whose name ends in `/`, is left out even with no rule."""
    if base.startswith("."):
        return "hidden"
    return "node_modules" if base == "node_modules/" else ""


def _visit(
    selection: Selection, workspace: Path | None, folder: str, in_force: IgnoreFiles, inherited: str
) -> list[tuple[str, IgnoreFiles, str]]:
    """Add one folder's entries to the selection, and return the folders to visit next.

    Args:
        inherited: Why this folder is left out. Such a folder is entered only to look for what is included.
    """
    place = selection.folder / folder
    with os.scandir(place) as scan:
        entries = {entry.name: entry for entry in scan}
    if folder and (place == workspace or (".octx" in entries and is_workspace(place))):
        selection.left_out[folder] = "workspace"
        return []
    if GIT_IGNORE in entries or OCTX_IGNORE in entries:
        known = len(in_force.files)
        in_force = in_force.entering(in_force.source + folder)
        selection.consulted.extend(in_force.files[known:])

    below = []
    for base, entry in entries.items():
        descends = is_folder(entry)
        if descends:
            base += "/"
        name = folder + base
        if selection.exclude.rules and selection.exclude.covers(name):
            selection.left_out[name] = "--exclude"
            continue
        reason = inherited or default_reason(base) or _ignore(selection, in_force, name)
        if descends and (not reason or (selection.include.rules and base != ".git/")):
            below.append((name, in_force, reason))
        elif reason and (descends or not selection.include.covers(name)):
            selection.left_out[name] = reason
        elif entry.is_file(follow_symlinks=False):
            selection.files[name] = entry
        else:
            selection.left_out[name] = "symbolic link" if entry.is_symlink() else "not a regular file"
    return below


def _ignore(selection: Selection, in_force: IgnoreFiles, name: str) -> str:
    """The kind of ignore file that leaves `name` out, if one does. The selection notes which file it was."""
    rule = in_force.files and in_force.ignoring(in_force.source + name)
    if not rule:
        return ""
    selection.ignored[name] = rule.origin
    if in_force.ignore_case and not rule.with_case(ignored=False).deciding_rule(in_force.source + name):
        selection.ignored[name] = IGNORE_CASE
    return next((kind for kind in (GIT_IGNORE, OCTX_IGNORE) if rule.origin.endswith(kind)), rule.origin)
