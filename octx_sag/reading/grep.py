"""Find the lines of installed pages that hold some text, or match a regular expression.

Patterns run on RE2, whose time grows only in step with the text, whatever the pattern.
"""

import time
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import re2

from octx.links import author_path
from octx_sag.errors import Refused
from octx_sag.reading.pages import chosen_installations
from octx_sag.search.paths import path_matches
from octx_sag.storage.home import Home
from octx_sag.storage.sites import site_of

MAX_PATTERN = 1000  # characters
MAX_CONTEXT = 10  # lines
_MAX_PROGRAM = 6000  # RE2's instructions. At worst, each byte of text costs one step for each.
_SECONDS = 10
_LINE_BYTES = 400


@dataclass(frozen=True)
class Match:
    """A matching line. A long line is cut to the part around the match, with `…` at each cut.

    Attributes:
        name: The Installation's name.
        path: The page's path, as its author knows it.
        line: Counted from 1, after the frontmatter.
        before: With `after`, the lines around it that were asked for.
    """

    name: str
    version: str
    path: str
    line: int
    text: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class GrepResults:
    """Matches by Installation, path and line. `next_offset` fetches more, and is None at the end."""

    matches: list[Match]
    next_offset: int | None

    def to_dict(self) -> dict[str, Any]:
        """The results as `octx-sag grep --json` prints them."""
        return asdict(self)


def grep(
    home: Home,
    pattern: str,
    *,
    regex: bool = False,
    ignore_case: bool = False,
    assets: Sequence[str] = (),
    paths: Sequence[str] = (),
    context: int = 0,
    offset: int = 0,
    limit: int = 100,
) -> GrepResults:
    """Find up to `limit` matching lines, after the first `offset`.

    Args:
        regex: `pattern` has RE2's syntax. Otherwise it is plain text.
        assets: Names or IDs of the Installations to look in. Defaults to all.
        paths: Look only in pages at or under one of these paths, or that match one as a glob.

    Raises:
        Refused: The pattern is malformed, too large or too slow, or a number is out of range.
        NotFound: One of `assets` is not installed.
    """
    if offset < 0 or limit < 1 or not 0 <= context <= MAX_CONTEXT:
        raise Refused(f"The offset is at least 0, the limit at least 1, and the context 0 to {MAX_CONTEXT} lines.")
    compiled = _compile(pattern, regex, ignore_case)
    deadline = time.monotonic() + _SECONDS
    matches: list[Match] = []
    to_skip = offset
    with home.read() as db:
        for installation in chosen_installations(db, assets):
            site = site_of(home, installation)
            for path in (path for path in site.paths if not paths or path_matches(path, paths)):
                if time.monotonic() > deadline:
                    raise Refused(f"Stopped after {_SECONDS} seconds. Simplify the pattern, or name a path.")
                body = site.body(path)
                if b"\r" in body:
                    body = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                found = list(islice(_matching_lines(compiled, body), to_skip + limit + 1 - len(matches)))
                wanted, to_skip = found[to_skip:], max(0, to_skip - len(found))
                lines = body.removesuffix(b"\n").split(b"\n") if wanted else []
                matches += [
                    Match(
                        name=installation.name,
                        version=installation.release.version,
                        path=author_path(path),
                        line=index + 1,
                        text=_shortened(lines[index], column),
                        before=[_shortened(line) for line in lines[max(0, index - context) : index]],
                        after=[_shortened(line) for line in lines[index + 1 : index + 1 + context]],
                    )
                    for index, column in wanted
                ]
                if len(matches) > limit:
                    return GrepResults(matches[:limit], offset + limit)
    return GrepResults(matches, None)


def _compile(pattern: str, regex: bool, ignore_case: bool) -> Any:
    if not 0 < len(pattern) <= MAX_PATTERN or "\n" in pattern or "\r" in pattern:
        raise Refused(f"A pattern is one line of 1 to {MAX_PATTERN} characters.")
    source = pattern.encode(errors="replace")
    if not regex:
        # An accented letter looks the same whether it is one character or two.
        spellings = {source, *(unicodedata.normalize(form, source.decode()).encode() for form in ("NFC", "NFD"))}
        source = b"|".join(map(re2.escape, sorted(spellings)))
    options = re2.Options()
    options.case_sensitive = not ignore_case
    options.never_nl = options.never_capture = True
    options.log_errors = False
    try:
        compiled = re2.compile(b"(?m)" + source, options)
    except re2.error as error:
        problem = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise Refused(f"Bad regular expression: {problem}. RE2 has no look-around or back-references.") from None
    if regex and compiled.programsize > _MAX_PROGRAM:
        raise Refused("The regular expression is too large. Use smaller counts in {...}, or * and +.")
    return compiled


def _matching_lines(compiled: Any, body: bytes) -> Iterator[tuple[int, int]]:
    """The index of each matching line, and the byte in it at which the match starts."""
    index = start = 0
    while start < len(body) and (match := compiled.search(body, start)):
        position = match.start()
        line_start = body.rfind(b"\n", 0, position) + 1
        if line_start == len(body):
            return
        index += body.count(b"\n", start, line_start)
        yield index, position - line_start
        line_end = body.find(b"\n", position)
        if line_end < 0:
            return
        index, start = index + 1, line_end + 1


def _shortened(line: bytes, column: int = 0) -> str:
    if len(line) <= _LINE_BYTES:
        return line.decode()
    start = min(max(0, column - _LINE_BYTES // 3), len(line) - _LINE_BYTES)
    end = start + _LINE_BYTES
    return ("…" if start else "") + line[start:end].decode(errors="ignore") + ("…" if end < len(line) else "")


def numbered_lines(matches: Sequence[Match]) -> list[tuple[int, str, str]]:
    """The lines of one page's matches, each once, with grep's mark: `:` for a match and `-` for context."""
    lines: dict[int, tuple[str, str]] = {}
    for match in matches:
        around = [*match.before, match.text, *match.after]
        for number, text in enumerate(around, match.line - len(match.before)):
            lines.setdefault(number, ("-", text))
        lines[match.line] = (":", match.text)
    return [(number, *lines[number]) for number in sorted(lines)]
