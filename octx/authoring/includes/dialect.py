"""What a dialect of includes provides, and the ways of choosing lines that several dialects share."""

import posixpath
import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from octx.authoring.includes.sources import Sources, Unreadable

_LANGUAGES = {"py": "python", "rs": "rust"}
# A block in one of these languages is likely to show how to write a page.
MARKUP_LANGUAGES = frozenset(
    ("md", "markdown", "mdx", "hbs", "handlebars", "liquid", "jinja", "jinja2", "django", "twig", "go-html-template")
)


class Code(NamedTuple):
    """The block of code in which a directive stands."""

    language: str
    text: bytes

    @property
    def shows_markup(self) -> bool:
        """Whether it is written as an example of Markdown: it says so, or holds a fence of its own."""
        return self.language in MARKUP_LANGUAGES or len(re.findall(rb"(?m)^[ >]*(?:```|~~~)", self.text)) > 2


class Place(NamedTuple):
    """Where a directive stands.

    Attributes:
        page: The page that is being packed.
        file: The file that holds the directive: the page, or one that it includes.
    """

    sources: Sources
    page: str
    file: str
    code: Code | None

    @property
    def folder(self) -> str:
        """The folder of the file that holds the directive."""
        return posixpath.dirname(self.file)


class Content(NamedTuple):
    """What takes a directive's place.

    Attributes:
        part: Which part of the file it is, as the directive spelled that. Empty for all of it.
        fence: It is a listing, and this follows the opening fence.
        is_block: It needs lines of its own, even if the directive stands in a sentence.
    """

    name: str
    lines: list[bytes]
    part: str = ""
    fence: str | None = None
    is_block: bool = False


class Dialect(NamedTuple):
    """One syntax of includes.

    Attributes:
        pattern: Matches a directive, but not an escaped one. A group `directive` narrows what is replaced, and a
            group `verbatim` marks text to pass over.
        load: Gives the content, or None if the match is no include after all. It raises `Unreadable`.
        works_in_code: Whether a directive in this block of code is meant, and is not an example.
    """

    pattern: bytes
    load: Callable[[re.Match[bytes], Place], Content | None]
    works_in_code: Callable[[Place], bool] = lambda _: False


def group(match: re.Match[bytes], name: str) -> str:
    """A named part of a directive. Empty if it has none."""
    return (match[name] or b"").decode().strip()


def line_range(name: str, lines: list[bytes], first: int | None, last: int | None) -> list[bytes]:
    """Lines `first` to `last`, counted from 1. None is an open end."""
    chosen = lines[max(first or 1, 1) - 1 : last]
    if not chosen:
        raise Unreadable(f"{name} has {len(lines)} lines, and none is in that range")
    return chosen


def number(text: str) -> int | None:
    """A line number, or None for an open end."""
    if not re.fullmatch(r"(?:-?[0-9]{1,9})?", text.strip()):
        raise Unreadable(f"{text[:20]!r} is not a line number")
    return int(text) if text.strip() else None


def marked_section(name: str, lines: list[bytes], section: str, opening: bytes, closing: bytes) -> list[bytes]:
    """The lines between two marks. Each pattern's first group is the name of a section."""

    def is_mark(pattern: bytes, line: bytes) -> bool:
        match = re.search(pattern, line)
        return bool(match and match[1].decode() == section)

    start = next((index + 1 for index, line in enumerate(lines) if is_mark(opening, line)), None)
    if start is None:
        raise Unreadable(f"{name} has no section {section!r}")
    end = next((index for index in range(start, len(lines)) if is_mark(closing, lines[index])), len(lines))
    return lines[start:end]


def dedented(lines: list[bytes]) -> list[bytes]:
    """The lines without the indentation that they share."""
    return textwrap.dedent(b"\n".join(lines).decode()).encode().split(b"\n")


def language_of(name: str) -> str:
    """The word that a fence has for a file's language."""
    suffix = posixpath.splitext(name)[1].removeprefix(".")
    return _LANGUAGES.get(suffix, suffix)
