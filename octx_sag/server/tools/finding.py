"""The tools that find passages and lines.

Results are mostly text. So a version is given once, and a result names its Installation only if there are several.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby

from pydantic import Field

from octx.links import author_path
from octx_sag.knowledge.base import Model
from octx_sag.reading import grep as grepping
from octx_sag.search import pipeline
from octx_sag.search.pipeline import Hit
from octx_sag.server.bounds import count_fitting, share_out
from octx_sag.server.tools.tool import Assets, Full, Listing, Paths, Result, without_blanks
from octx_sag.storage.home import Home
from octx_sag.workflows.answering import citation

_GREP_LINES = 100
_LOOKS_LIKE_REGEX = r"\||\.[*+]|\\[bdsw.]|^\^"


class Search(Model):
    query: str = Field(min_length=1, max_length=2000, description="A question or some words.")
    assets: Assets = Field(default=[])
    paths: Paths = Field(default=[])
    k: int = Field(default=5, ge=1, le=20, description="How many passages.")
    full: Full = False


class Grep(Listing):
    pattern: str
    regex: bool = Field(default=False, description="The pattern is RE2, not plain text.")
    ignore_case: bool = False
    assets: Assets = Field(default=[])
    paths: Paths = Field(default=[])
    context: int = Field(default=0, ge=0, le=grepping.MAX_CONTEXT, description="Lines around each match.")


def search(home: Home, asked: Search) -> Result:
    """Find the passages of the installed documentation that best answer a question.

    Cite a passage's url, else its path and version. A `weak` one may be off topic. read_document has the lines around.
    """
    found = pipeline.search(home, asked.query, assets=asked.assets, paths=asked.paths, k=asked.k)
    texts = share_out([hit.text for hit in found.results])
    passages = zip(found.results, texts, strict=True)
    if asked.full:
        results = [
            asdict(hit) | {"citation": citation(hit), "text": text, "truncated": text != hit.text}
            for hit, text in passages
        ]
        return {"query": found.query, "results": results, "weak": found.weak, "notes": list(found.notes)}
    versions = {hit.name: hit.version for hit in found.results}
    results = [_passage(hit, text, len(versions) > 1) for hit, text in passages]
    notes = found.notes if results or found.notes else ["Nothing matches. Try other words, or grep."]
    return without_blanks({"results": results, "versions": versions, "notes": list(notes)})


def _passage(hit: Hit, text: str, names_asset: bool) -> Result:
    return without_blanks(
        {
            "asset": hit.name if names_asset else None,
            "path": author_path(hit.path),
            "lines": f"{hit.start_line}-{hit.end_line}" if hit.start_line else None,
            "heading": _unsaid_headings(hit),
            "url": hit.url,
            "weak": hit.weak,
            "text": text,
            "truncated": text != hit.text,
        }
    )


def _unsaid_headings(hit: Hit) -> str:
    """The headings above a passage, without those that its address or its first line already gives."""
    heading = hit.heading or hit.title
    above, _, last = heading.rpartition(" › ")
    first_line = hit.text.lstrip().partition("\n")[0]
    if hit.url:
        # For a piece of a table, the last heading holds the names of the columns.
        return last if "|" in first_line else ""
    return above if first_line.startswith("#") and last in first_line else heading


def grep(home: Home, asked: Grep) -> Result:
    """Find every line of the installed documentation that holds an exact name, flag or message, with its number."""
    found = grepping.grep(
        home,
        asked.pattern,
        regex=asked.regex,
        ignore_case=asked.ignore_case,
        assets=asked.assets,
        paths=asked.paths,
        context=asked.context,
        offset=asked.offset,
        limit=_GREP_LINES,
    )
    matches = found.matches[: count_fitting(_pages([match], True)[0] for match in found.matches)]
    versions = {match.name: match.version for match in matches}
    result = {"results": _pages(matches, len(versions) > 1), "versions": versions}
    if not matches:
        is_regex = not asked.regex and re.search(_LOOKS_LIKE_REGEX, asked.pattern)
        result["notes"] = [
            "Nothing matches as plain text. Set regex for a pattern." if is_regex else "Nothing matches."
        ]
    next_offset = asked.offset + len(matches) if len(matches) < len(found.matches) else found.next_offset
    return without_blanks(result) | {"next_offset": next_offset}


def _pages(matches: Sequence[grepping.Match], names_asset: bool) -> list[Result]:
    pages = []
    for (name, path), group in groupby(matches, lambda match: (match.name, match.path)):
        lines = (f"{number}{mark}{text}" for number, mark, text in grepping.numbered_lines(list(group)))
        pages.append(without_blanks({"asset": name if names_asset else None, "path": path, "text": "\n".join(lines)}))
    return pages
