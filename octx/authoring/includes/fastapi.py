"""The includes of FastAPI's docs and its sister projects. Paths count from the folder of mkdocs.yml.

`{* file ln[3:6,8] title["name"] *}` is a listing (markdown-include-variants).
`{! file [ln:3-6,8] !}` is the file's text (mdx_include).
"""

import re

from octx.authoring.includes import mkdocs_settings
from octx.authoring.includes.dialect import Content, Dialect, Place, group, language_of, line_range, number

_LISTING = rb"(?m)^[ \t>]*(?P<directive>\{\*[ \t]*(?P<path>[^\s*]*[./][^\s*]+)(?P<options>[^\n*]*)\*\})(?=[ \t]*\r?$)"
_TEXT = rb"(?<!\\)\{![-+]?>?[ \t]*(?P<path>[^\s!|{}[$]+)[ \t]*(?:\[ln:(?P<ranges>[^]\n]*)\][ \t]*)?(?:\|[ \w-]*)?!\}"
_OMITTED = [b"", b"# ...", b""]


def _find(match: re.Match[bytes], place: Place) -> tuple[str, list[bytes]]:
    settings = mkdocs_settings.settings_of(place, "mdx_include", "markdown_include.include")
    return place.sources.find(group(match, "path"), settings.folders)


def _load_listing(match: re.Match[bytes], place: Place) -> Content:
    name, lines = _find(match, place)
    options = dict(re.findall(r"(\w+)\[([^]]*)\]", group(match, "options")))
    if "ln" in options:
        lines = _in_ranges(name, lines, options["ln"], ":", _OMITTED)
    title = f" title={options['title']}" if "title" in options else ""
    return Content(name, lines, fence=language_of(name) + title)


def _load_text(match: re.Match[bytes], place: Place) -> Content:
    name, lines = _find(match, place)
    ranges = group(match, "ranges")
    return Content(name, _in_ranges(name, lines, ranges, "-", [b""]) if ranges else lines, ranges)


def _in_ranges(name: str, lines: list[bytes], ranges: str, joiner: str, gap: list[bytes]) -> list[bytes]:
    chosen: list[bytes] = []
    for each in ranges.rstrip(",").split(","):
        first, is_range, last = each.partition(joiner)
        if chosen:
            chosen += gap
        chosen += line_range(name, lines, number(first), number(last if is_range else first))
    return chosen


LISTINGS = Dialect(_LISTING, _load_listing)
TEXTS = Dialect(_TEXT, _load_text, mkdocs_settings.works_in_code)
