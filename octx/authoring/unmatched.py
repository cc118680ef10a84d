"""Find the patterns that match nothing. A misspelled one lets in what its author meant to keep out."""

from collections.abc import Iterator

from octx.authoring.ignoring import OCTX_IGNORE
from octx.authoring.patterns import Patterns
from octx.authoring.selection import Selection
from octx.container.loose_files import walk
from octx.format.catalogue import Code
from octx.format.paths import folders_of
from octx.format.report import ValidationIssue, warning

_NEVER_SEARCHED = (".git/", "node_modules/")


def unmatched_patterns(selection: Selection) -> Iterator[ValidationIssue]:
    """A warning for each pattern of `--exclude`, `--include` or an `.octxignore` that matches no name."""
    source = selection.at_top.source
    lists = [(options, "") for options in (selection.exclude, selection.include)]
    lists += [(file, source) for file in selection.consulted if file.origin.endswith(OCTX_IGNORE)]
    pending = [(patterns.only(rule), prefix) for patterns, prefix in lists for rule in patterns.rules]
    if not pending:
        return
    names = _with_folders([*selection.files, *selection.left_out])
    pending = [(pattern, prefix) for pattern, prefix in pending if not _first_match(pattern, prefix, names)]
    if not pending:
        return
    # Only now is it worth looking inside the folders that were left out.
    unseen = _with_folders(list(_inside_left_out_folders(selection)))
    for pattern, prefix in pending:
        if _first_match(pattern, prefix, unseen):
            continue
        text = str(pattern.rules[0])
        near = _first_match(pattern.with_case(ignored=True), prefix, names)
        # A file above the source also holds rules for other folders.
        is_above = pattern.origin.startswith("../")
        if is_above and not near and not (pattern.folder + text.lstrip("!/")).startswith(source):
            continue
        hint = f"; {near} differs from it in letter case" if near else ""
        yield warning(Code.PATTERN_UNMATCHED, f"the pattern {text} matches nothing{hint}", pattern.origin)


def _with_folders(names: list[str]) -> list[str]:
    return [*sorted(f"{folder}/" for folder in folders_of(names)), *names]


def _first_match(pattern: Patterns, prefix: str, names: list[str]) -> str | None:
    for name in names:
        full = prefix + name
        if full.startswith(pattern.folder) and pattern.deciding_rule(full):
            return name
    return None


def _inside_left_out_folders(selection: Selection) -> Iterator[str]:
    for folder in selection.left_out:
        if folder.endswith("/") and not folder.endswith(_NEVER_SEARCHED):
            try:
                yield from (name for name, _ in walk(str(selection.folder / folder), folder))
            except OSError:
                continue  # a folder that is left out need not be readable
