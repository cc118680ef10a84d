"""Which other files a page may draw on. The rules that keep a page out of a Release keep these out too."""

import os
import posixpath
from pathlib import Path

from octx.authoring.ignoring import IgnoreFiles, at_top
from octx.authoring.selection import Selection, default_reason, is_workspace
from octx.format.paths import nfc

# A folder with one of these is the root of a site, which keeps its static files beside its pages.
_SITE_SETTINGS = ("hugo.*", "config.toml", "zola.toml", "docusaurus.config.*")


class OutOfReach(Exception):
    """A file may not be read. The message says why, and completes "it is …"."""


class Reach:
    """Finds files by their name from the source, which starts with `../` for one outside it."""

    def __init__(self, selection: Selection, top: IgnoreFiles) -> None:
        self._selection, self._top = selection, top
        self._inside = {nfc(name): entry for name, entry in selection.files.items()}
        self._in_force: dict[str, IgnoreFiles] = {}

    def normalized(self, name: str) -> str:
        """The shortest spelling of a name. It may have left the source only to come back."""
        from_top = posixpath.normpath(self._top.source + name)
        if from_top.startswith("../") or name.startswith("/"):
            return posixpath.normpath(name)
        return posixpath.relpath(f"/{from_top}", f"/{self._top.source}")

    def locate(self, name: str) -> str | None:
        """The place of a file on disk, or None if there is no such file.

        Raises:
            OutOfReach: It must not be published.
        """
        name = self.normalized(name)
        if entry := self._inside.get(nfc(name)):
            return entry.path
        if not os.path.lexists(self._selection.folder / name):
            return None
        if name.startswith("../"):
            return self._locate_outside(name)
        for left_out, reason in self._selection.left_out.items():
            if f"{nfc(name)}/".startswith(nfc(left_out).removesuffix("/") + "/"):
                raise OutOfReach(f"left out ({reason})")
        raise OutOfReach("not a regular file of this spelling")

    def _locate_outside(self, name: str) -> str:
        from_top = posixpath.normpath(self._top.source + name)
        if from_top.startswith("../") or from_top == "..":
            if self._selection.is_in_repository:
                raise OutOfReach("outside the repository")
            raise OutOfReach("outside the source, and no git repository holds both")
        folder = ""
        for part in from_top.split("/")[:-1]:
            self._check_entry(folder, f"{part}/")
            folder += f"{part}/"
        self._check_entry(folder, from_top[len(folder) :])
        if self._selection.exclude.covers(from_top):
            raise OutOfReach("left out (--exclude)")
        file = self._top.top / from_top
        if not file.is_file():
            raise OutOfReach("not a regular file")
        return str(file)

    def _check_entry(self, folder: str, base: str) -> None:
        parent = self._top.top / folder
        # The listing has the true spelling. A file system that ignores case would let another one evade a rule.
        if base.removesuffix("/") not in os.listdir(parent):
            raise OutOfReach("spelled differently on disk")
        place = parent / base
        if place.resolve() != place:
            raise OutOfReach("behind a symbolic link")
        if self._top.source.startswith(folder + base) and base.endswith("/"):
            return  # the way to the source itself, which was asked for by name
        if reason := default_reason(base):
            raise OutOfReach(f"left out ({reason})")
        if is_workspace(place):
            raise OutOfReach("left out (workspace)")
        if rule := self._rules_in(folder).ignoring(folder + base):
            raise OutOfReach(f"left out ({rule.origin})")

    def _rules_in(self, folder: str) -> IgnoreFiles:
        if folder not in self._in_force:
            above = self._rules_in(folder[: folder.rfind("/", 0, -1) + 1]) if folder else self._top
            self._in_force[folder] = above.entering(folder)
        return self._in_force[folder]


def within_repository(selection: Selection) -> Reach:
    """The files of the source's repository; if there is none, those of the source."""
    return Reach(selection, selection.at_top)


def within_site(selection: Selection) -> Reach:
    """The same, but a source in no repository may still be part of a site."""
    if not selection.is_in_repository:
        for folder in selection.folder.parents[:2]:
            if _is_site(folder):
                name = selection.folder.relative_to(folder).as_posix()
                return Reach(selection, at_top(folder, None)._replace(source=f"{name}/"))
    return within_repository(selection)


def _is_site(folder: Path) -> bool:
    return any(any(folder.glob(settings)) for settings in _SITE_SETTINGS)
