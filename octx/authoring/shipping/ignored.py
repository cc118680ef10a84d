"""A page that an ignore file kept out must not come in merely because that file was not consulted."""

import hashlib
from collections.abc import Iterator

from octx.authoring.fingerprints import short
from octx.authoring.ignoring import IGNORE_CASE
from octx.authoring.patterns import with_folders_above
from octx.authoring.selection import is_page, unguarded_files
from octx.authoring.source import Source
from octx.authoring.state import State
from octx.format.catalogue import Code
from octx.format.paths import nfc
from octx.format.report import ValidationIssue, error
from octx.links import IMAGE_SUFFIXES


def record(source: Source, before: State) -> dict[str, list[str]]:
    """What the state keeps of the names that ignore files left out."""
    selection = source.selection
    hashes: dict[str, set[str]] = {}
    for name, origin in selection.ignored.items():
        if is_page(name) or name.lower().endswith(("/", *IMAGE_SUFFIXES)):
            hashes.setdefault(origin, set()).add(_hashed(name))
    # A clone lacks the ignored files, and perhaps the rule. Where they are, they must still stay out.
    admitted = {_hashed(name) for name, _, _ in _once_ignored(source, before)}
    for origin, earlier in before.ignored.items():
        hashes.setdefault(origin, set()).update(set(earlier) - admitted)
    return {origin: sorted(names) for origin, names in hashes.items() if names}


def no_longer_ignored(source: Source, before: State) -> list[str]:
    """The files that come in because a rule was taken out of its file."""
    return sorted({file for _, file, _ in _once_ignored(source, before)})


def unguarded_pages(source: Source, before: State) -> Iterator[ValidationIssue]:
    """An error for each file that only the absence of an ignore file, or of `.git`, lets in."""
    selection = source.selection
    consulted = {file.origin for file in selection.consulted}
    if selection.at_top.ignore_case:
        consulted.add(IGNORE_CASE)
    reasons = {
        file: f"{origin} left it out of the last Release, and was not consulted this time"
        for _, file, origin in _once_ignored(source, before)
        if origin not in consulted
    }
    reasons |= unguarded_files(selection, _shipping_files(source))
    for file, reason in sorted(reasons.items()):
        yield error(Code.IGNORE_FILE_NOT_CONSULTED, reason, file)


def _once_ignored(source: Source, before: State) -> Iterator[tuple[str, str, str]]:
    """Each name that was left out and now ships something, that file, and the ignore file that left it out."""
    origins = {hashed: origin for origin, hashes in before.ignored.items() for hashed in hashes}
    if not origins:
        return
    for file in _shipping_files(source):
        for name in with_folders_above(file):
            if origin := origins.get(_hashed(name)):
                yield name, file, origin


def _shipping_files(source: Source) -> Iterator[str]:
    """The files of the source that ship without having been asked for by name."""
    files = [page.name for page in source.pages] + [name for name in source.drawn_on if not name.startswith("../")]
    yield from (file for file in files if not source.selection.include.covers(file))


def _hashed(name: str) -> str:
    return short(hashlib.sha256(nfc(name).encode("utf-8", "surrogateescape")).hexdigest())
