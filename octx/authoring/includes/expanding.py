"""Expand the directives of a page, and of what it includes, within bounds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from octx.authoring.includes import fastapi, layout, mdbook, obsidian, snippets, templates, vitepress
from octx.authoring.includes.dialect import Dialect, Place
from octx.authoring.includes.signs import signs_in
from octx.authoring.includes.sources import Files, Sources, Unreadable, is_text
from octx.authoring.includes.surroundings import span_at, spans_of
from octx.format import frontmatter
from octx.links.markdown import with_line_feeds

MAX_DEPTH = 10
PAGE_BYTES = 8 * 2**20
PAGE_INCLUDES = 2000
BUILD_BYTES = 256 * 2**20
BUILD_INCLUDES = 100_000

_DIALECTS_BY_SIGN = {
    b"<-": [snippets.SNIPPETS],
    b"<<<": [vitepress.LISTINGS],
    b"@include:": [vitepress.MARKDOWN],
    b"![[": [obsidian.OBSIDIAN],
    b"{*": [fastapi.LISTINGS],
    b"{!": [fastapi.TEXTS],
    b"{{": [mdbook.MDBOOK, templates.HUGO],
    b"{%": [templates.LIQUID],
}


class Missing(NamedTuple):
    """Content that a page lacks. `line` is that of the page's own directive, in the source."""

    line: int
    message: str


class Expanded(NamedTuple):
    """A page with its includes in place. A directive that could not be expanded stays as it was.

    Attributes:
        used: The other files that gave it text, by name.
        growth: The line of each expanded directive in the source, and the lines that the page gained there.
    """

    raw: bytes
    used: Sequence[str] = ()
    missing: Sequence[Missing] = ()
    growth: Sequence[tuple[int, int]] = ()

    def source_line(self, line: int) -> int:
        """Where a line of the expanded page is in the source. An included line has that of its directive."""
        for directive_line, gained in self.growth:
            if line <= directive_line:
                break
            line = max(directive_line, line - gained)
        return line


class _Directive(NamedTuple):
    start: int
    end: int
    match: re.Match[bytes]
    dialect: Dialect
    place: Place


class _TooMuch(Unreadable):
    """A bound on size was passed. The page's own directive is then given up whole."""


@dataclass
class _Allowance:
    """What may still be included."""

    holder: str
    size: int
    count: int


@dataclass
class _Outcome:
    """What came of one directive of a page, and of those below it."""

    allowances: tuple[_Allowance, ...]
    used: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)

    def spend(self, size: int, count: int) -> None:
        for allowance in self.allowances:
            allowance.size -= size
            allowance.count -= count
            if allowance.size < 0 or allowance.count < 0:
                raise _TooMuch(f"the {allowance.holder} includes too much")


# The files that are being included, outermost first, each with the part that was asked for.
_Chain = tuple[tuple[str, str], ...]


class Includes:
    """Expands the pages of one build, which share a bound on size and read each file once."""

    def __init__(self, files: Files) -> None:
        self._sources = Sources(files)
        self._allowance = _Allowance("source", BUILD_BYTES, BUILD_INCLUDES)

    def expand(self, name: str, raw: bytes) -> Expanded:
        """Expand one page. Its frontmatter and all its other bytes stay as they are."""
        dialects = _dialects_in(raw)
        if not dialects or not is_text(raw):
            return Expanded(raw)
        whole, body_start = with_line_feeds(raw), _body_start(raw)
        body = whole[body_start:]
        line_end = match[0] if (match := re.search(rb"\r\n|\n|\r", raw)) else b"\n"
        allowances = (_Allowance("page", PAGE_BYTES, PAGE_INCLUDES), self._allowance)
        parts, copied = [], 0
        line, counted = 1, 0
        used: set[str] = set()
        missing: list[Missing] = []
        growth: list[tuple[int, int]] = []
        for directive in _directives(body, dialects, Place(self._sources, name, name, None)):
            start, outcome = body_start + directive.start, _Outcome(allowances)
            try:
                text = _replacement(body, directive, ((name, ""),), outcome)
            except _TooMuch as error:
                text, outcome = None, _Outcome(allowances, problems=[_problem(directive, name, error)])
            line, counted = line + whole.count(b"\n", counted, start), start
            missing += [Missing(line, problem) for problem in dict.fromkeys(outcome.problems)]
            used |= outcome.used
            if text is not None:
                parts += [raw[copied:start], text.replace(b"\n", line_end)]
                copied = body_start + directive.end
                growth.append((line, text.count(b"\n") - whole.count(b"\n", start, copied)))
        return Expanded(b"".join([*parts, raw[copied:]]) if parts else raw, sorted(used - {name}), missing, growth)


def may_include(raw: bytes) -> bool:
    """Whether a page has anything in the form of a directive. If not, `expand` leaves it as it is."""
    return bool(_matches(with_line_feeds(raw[_body_start(raw) :]), _dialects_in(raw)))


def _body_start(raw: bytes) -> int:
    _, _, start = frontmatter.locate(raw) or (0, 0, 3 if raw.startswith(b"\xef\xbb\xbf") else 0)
    return start


def _dialects_in(text: bytes) -> list[Dialect]:
    return [dialect for sign in signs_in(text) for dialect in _DIALECTS_BY_SIGN[sign]]


def _matches(text: bytes, dialects: list[Dialect]) -> list[tuple[re.Match[bytes], Dialect]]:
    return [
        (match, dialect)
        for dialect in dialects
        for match in re.finditer(dialect.pattern, text)
        if not match.groupdict().get("verbatim")
    ]


def _directives(text: bytes, dialects: list[Dialect], place: Place) -> list[_Directive]:
    """The directives that are meant, in order. If `place` is in code, all of `text` is."""
    matches = _matches(text, dialects)
    spans = spans_of(text) if matches and not place.code else []
    found: list[_Directive] = []
    for match, dialect in sorted(matches, key=lambda pair: pair[0].start()):
        start, end = match.span("directive" if "directive" in match.re.groupindex else 0)
        span = span_at(spans, start)
        here = place._replace(code=span.code) if span else place
        is_example = span and not (span.code and dialect.works_in_code(here))
        if not is_example and (not found or found[-1].end <= start):
            found.append(_Directive(start, end, match, dialect, here))
    return found


def _replacement(text: bytes, directive: _Directive, chain: _Chain, outcome: _Outcome) -> bytes | None:
    """What takes the place of a directive of `text`. None if it stays."""
    place = directive.place
    try:
        content = directive.dialect.load(directive.match, place)
        if content is None:
            return None
        if content.fence is None and (content.name, content.part) in chain:
            raise Unreadable(f"{content.name} would include itself")
        if len(chain) > MAX_DEPTH:
            raise Unreadable(f"includes are nested more than {MAX_DEPTH} deep")
    except Unreadable as error:
        outcome.problems.append(_problem(directive, place.page, error))
        return None
    included = layout.as_markdown(content, in_code=bool(place.code))
    before = text[text.rfind(b"\n", 0, directive.start) + 1 : directive.start]
    after = text[directive.end : directive.end + 200].partition(b"\n")[0]
    outcome.spend(len(included), count=1)
    outcome.used.add(content.name)
    if content.fence is None:
        # In a listing, other generators' syntax is only text.
        dialects = [directive.dialect] if place.code else _dialects_in(included)
        nested = _directives(included, dialects, place._replace(file=content.name))
        included = _expanded(included, nested, (*chain, (content.name, content.part)), outcome)
    # Each line is about to gain the margin of the directive's line.
    outcome.spend(len(layout.margin_of(before)) * included.count(b"\n"), count=0)
    return layout.fitted(included, before, after, content.is_block)


def _expanded(text: bytes, directives: list[_Directive], chain: _Chain, outcome: _Outcome) -> bytes:
    parts, copied = [], 0
    for directive in directives:
        if (replacement := _replacement(text, directive, chain, outcome)) is not None:
            parts += [text[copied : directive.start], replacement]
            copied = directive.end
    return b"".join([*parts, text[copied:]])


def _problem(directive: _Directive, page: str, error: Unreadable) -> str:
    spelled = " ".join(directive.match.string[directive.start : directive.end].decode().split())
    if len(spelled) > 120:
        spelled = spelled[:120] + "…"
    where = "" if directive.place.file == page else f" in {directive.place.file}"
    return f"{spelled}{where} is not expanded: {error}"
