"""Expand the includes of a source's pages, from just those files that could themselves be published."""

from collections.abc import Mapping
from typing import NamedTuple

from octx.authoring import reach
from octx.authoring.includes.expanding import Expanded, Includes
from octx.authoring.includes.sources import Unreadable
from octx.authoring.pages import complete_page
from octx.authoring.reach import OutOfReach, Reach
from octx.authoring.selection import Selection, is_page
from octx.container.loose_files import read_file
from octx.errors import OctxError
from octx.format.limits import ArchiveLimits


class _PublishableFiles(NamedTuple):
    pages: list[str]
    folders_above: int
    selection: Selection
    reach: Reach
    limits: ArchiveLimits

    def read(self, name: str) -> bytes | None:
        try:
            file = self.reach.locate(name)
            if file is None:
                return None
            raw = read_file(file, self.limits.max_document_size)
        except OutOfReach as refusal:
            raise Unreadable(str(refusal)) from None
        except OSError as error:
            raise Unreadable(f"unreadable ({error.strerror})") from None
        if len(raw) > self.limits.max_document_size:
            raise Unreadable("too large")
        if is_page(name) and not self.selection.include.covers(self.reach.normalized(name)):
            self._refuse_draft(name, raw)
        return raw

    def _refuse_draft(self, name: str, raw: bytes) -> None:
        try:
            is_draft = complete_page(name, name, raw, self.limits, convert=True).is_draft
        except OctxError as error:
            raise Unreadable(f"not readable as a page, and may be a draft: {error.message}") from None
        if is_draft:
            raise Unreadable("a draft")


def expand_includes(pages: Mapping[str, bytes], selection: Selection, limits: ArchiveLimits) -> dict[str, Expanded]:
    """The outcome for each page that has an include. The files that were used are named as from the source."""
    within = reach.within_repository(selection)
    names = list(filter(is_page, selection.files))
    includes = Includes(_PublishableFiles(names, selection.at_top.source.count("/"), selection, within, limits))
    outcomes = {}
    for name in sorted(pages):
        expanded = includes.expand(name, pages[name])
        if expanded.raw is not pages[name] or expanded.missing:
            outcomes[name] = expanded._replace(used=[within.normalized(used) for used in expanded.used])
    return outcomes
