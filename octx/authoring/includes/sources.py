"""The files that includes draw on. Names are `/`-separated, count from the source folder, and may start with `../`."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Protocol

from octx.links import LinkResolver
from octx.links.files import folders_above


class Unreadable(Exception):
    """An include cannot be expanded. The message says why."""


class Files(Protocol):
    """What the caller lets includes read."""

    @property
    def pages(self) -> Collection[str]:
        """The names of the source's Markdown files."""

    @property
    def folders_above(self) -> int:
        """How many folders lie between the source and its repository's root. 0 if it is the root, or there is none."""

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or None if there is no such file. The name is normalised, and never absolute.

        Raises:
            Unreadable: It may not be read. The message completes "NAME is ...", as "hidden" does.
        """


class Sources:
    """Finds files, and keeps their lines for the length of a build."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._lines: dict[str, list[bytes] | None] = {}
        self.above = ["/".join([".."] * depth) for depth in range(1, files.folders_above + 1)]

    def find(self, path: str, folders: Iterable[str]) -> tuple[str, list[bytes]]:
        """The name and lines of `path` in the first of `folders` that has it.

        Raises:
            Unreadable: None has it, or the first that does may not give it.
        """
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", path):
            raise Unreadable("a URL is never fetched")
        if re.match(r"[/\\~]|[A-Za-z]:[/\\]", path) or not path.isprintable():
            raise Unreadable("only a relative path can be included")
        names = [posixpath.normpath(posixpath.join(folder, path.replace("\\", "/"))) for folder in folders]
        for name in names:
            if (lines := self.lines(name)) is not None:
                return name, lines
        if any(name.split("/").count("..") > len(self.above) for name in names[:1]):
            raise Unreadable(f"{path} is outside the source, and in no git repository with it")
        raise Unreadable(f"{path} was not found")

    def lines(self, name: str) -> list[bytes] | None:
        """The lines of a text file, without their ends. None if there is no such file."""
        if name not in self._lines:
            self._lines[name] = self._read(name)
        return self._lines[name]

    def text(self, name: str) -> bytes | None:
        """A file that is only consulted, such as a site's settings. None if it is absent or may not be read."""
        try:
            lines = self.lines(name)
        except Unreadable:
            return None
        return None if lines is None else b"\n".join(lines)

    def folders_up(self, page: str) -> list[str]:
        """From the page's folder up to the repository's root."""
        return [*reversed(list(folders_above(page))), *self.above]

    def nearest(self, page: str, bases: Collection[str]) -> str | None:
        """The nearest file above a page that has one of these names."""
        names = (posixpath.join(folder, base) for folder in self.folders_up(page) for base in bases)
        return next((name for name in names if self.text(name) is not None), None)

    @cached_property
    def links(self) -> LinkResolver:
        """Finds a page of the source by its bare name."""
        return LinkResolver(self._files.pages, lambda name: self.text(name) or b"", root="")

    def _read(self, name: str) -> list[bytes] | None:
        if name.startswith("/"):
            raise Unreadable("only a relative path can be included")
        try:
            raw = self._files.read(name)
        except Unreadable as error:
            raise Unreadable(f"{name} is {error}") from None
        if raw is None:
            return None
        if not is_text(raw):
            raise Unreadable(f"{name} is not UTF-8 text")
        return raw.removeprefix(b"\xef\xbb\xbf").splitlines()


def is_text(raw: bytes) -> bool:
    """Whether the bytes are UTF-8 text. UTF-16 can pass as UTF-8, but has NULs."""
    try:
        raw.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in raw
