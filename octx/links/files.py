"""Find the file that an image, or another link to a file, means."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

from octx.format.paths import nfc
from octx.links.targets import parse_target

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".ico", ".tif", ".tiff", ".apng")
# Folders whose files a site serves from its root.
_STATIC_FOLDERS = ("", "static", "public", "assets")


class FileFinder:
    """Finds files among a set of names. Those, and the pages' names, are relative to one folder."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {nfc(name): name for name in names}

    def find(self, page: str, target: str, *, is_wiki: bool = False) -> str | None:
        """The name of the file that a link in `page` means. A size, a query and a fragment are ignored."""
        for candidate in self.candidates(page, target, is_wiki=is_wiki):
            if candidate in self._names:
                return self._names[candidate]
        destination = parse_target(target, is_wiki)
        if destination and destination.by_name:
            same_base = self._by_base.get(posixpath.basename(destination.path).lower(), [])
            if found := nearest(page, destination.path, same_base):
                return self._names[found]
        return None

    @staticmethod
    def candidates(page: str, target: str, *, is_wiki: bool = False) -> list[str]:
        """The names that the file could have, most likely first.

        Those that start with `../` are outside the folder, as `static/` is outside Hugo's `content/`.
        """
        destination = parse_target(target, is_wiki)
        if not destination or not destination.path:
            return []
        page, path = nfc(page), destination.path
        if path.startswith("/"):
            roots = [*folders_above(page), "..", "../.."]
            names = [posixpath.join(root, static, path.lstrip("/")) for root in roots for static in _STATIC_FOLDERS]
        else:
            # A site that serves `a/b.md` at `a/b/` reads a relative address from there.
            bases = [posixpath.dirname(page), "" if is_wiki else page.rpartition(".")[0]]
            names = [posixpath.join(base, path) for base in bases]
        return [posixpath.normpath(name) for name in names]

    @cached_property
    def _by_base(self) -> dict[str, list[str]]:
        return by_base(self._names)


def folders_above(name: str) -> Iterator[str]:
    """The root, which is the empty string, then each folder down to the one that holds `name`."""
    parts = name.split("/")
    return ("/".join(parts[:depth]) for depth in range(len(parts)))


def by_base(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by their last part, in lower case."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.rpartition("/")[2].lower(), []).append(name)
    return groups


def nearest(page: str, ending: str, names: Iterable[str]) -> str | None:
    """Of the names that end so, the one that Obsidian takes: below the page's folder if any is, then the shortest."""
    folder = page[: page.rfind("/") + 1]
    matches = [name for name in names if f"/{name}".lower().endswith(f"/{ending}".lower())]
    return min(matches, key=lambda name: (not name.startswith(folder), len(name), name), default=None)
