"""Read the files of pages, and keep little of their text: it would be most of a large build's memory."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from octx.authoring.pages import Page, PageFile
from octx.authoring.workspace import read_page
from octx.container.compression import zlib
from octx.errors import OctxError
from octx.forking import in_shares, is_worth_a_helper
from octx.format.catalogue import Code
from octx.format.limits import MIB, ArchiveLimits
from octx.format.report import Findings

# So many bytes of pages are kept. The others are read again at each use.
_MOST_KEPT = 32 * MIB
# Given a name, the file's bytes and their SHA-256, the page. None puts the file aside. It may run in another process.
MakePage = Callable[[str, bytes, str], Page | None]


class Loaded(NamedTuple):
    """What a set of files gave, in the order of their names.

    Attributes:
        hashes: The SHA-256 of each page's file, by name.
        aside: The bytes of each file that was put aside.
    """

    pages: list[Page]
    hashes: dict[str, str]
    aside: dict[str, bytes]


def load_pages(files: Mapping[str, str], make: MakePage, limits: ArchiveLimits, found: Findings) -> Loaded:
    """Make a page of each file, given by name. What cannot be read or packed goes to `found`."""
    loaded = Loaded([], {}, {})
    for share, problems in in_shares(partial(_load, files, make, limits), sorted(files)):
        loaded.pages.extend(share.pages)
        loaded.hashes.update(share.hashes)
        loaded.aside.update(share.aside)
        found.merge(problems)
    return loaded


def _load(
    files: Mapping[str, str], make: MakePage, limits: ArchiveLimits, names: Sequence[str]
) -> tuple[Loaded, Findings]:
    loaded, found = Loaded([], {}, {}), Findings(len(names))
    # Reading a page again is quicker than handing it over from a helper.
    room = 0 if is_worth_a_helper(len(files)) else _MOST_KEPT * len(names) // len(files)
    for name in names:
        try:
            raw = _read(files[name], name, limits)
            sha256 = hashlib.sha256(raw).hexdigest()
            page = make(name, raw, sha256)
        except OctxError as error:
            found.caught(error, name)
            continue
        if page is None:
            loaded.aside[name] = raw
            continue
        room -= len(raw)
        page.origin = PageFile(files[name], len(raw), zlib.crc32(raw), raw if room >= 0 else None)
        loaded.pages.append(page)
        loaded.hashes[name] = sha256
    return loaded, found


def _read(file: str, name: str, limits: ArchiveLimits) -> bytes:
    try:
        return read_page(file, name, limits)
    except OSError as error:
        raise OctxError(error.strerror or str(error), code=Code.SOURCE_UNREADABLE.value, path=name) from None
