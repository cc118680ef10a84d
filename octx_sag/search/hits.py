"""What a search returns."""

import re
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Hit:
    """A whole Source Chunk, and where it comes from.

    Attributes:
        name: The Installation's name.
        heading: The page's title and every heading above the chunk.
        score: From 0 to 1, against the best result of the same query.
        via: The entities that led here from the chunk `via_chunk_id`. Empty for a direct match.
        start_line: Its first line in the document, counted from 1 after the frontmatter. None if a Package's own
            Chunk is not in its document.
        end_line: Its last line.
        weak: It has few of the query's words and little of its meaning, so it may well not be an answer.
        url: Its address on the published site, if the Package names one.
    """

    asset_id: str
    name: str
    version: str
    package_digest: str
    document_id: str
    path: str
    title: str
    chunk_id: str
    heading: str
    text: str
    score: float
    via: list[str]
    via_chunk_id: str | None
    start_line: int | None = None
    end_line: int | None = None
    weak: bool = False
    url: str | None = None


@dataclass(frozen=True)
class SearchResults:
    """The hits, best first; none if nothing matches.

    Attributes:
        notes: Why the search was less than it could be.
        weak: There are hits, but every one is weak.
    """

    query: str
    results: list[Hit]
    notes: tuple[str, ...] = ()
    weak: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The results as `octx-sag search --json` prints them."""
        results = {"query": self.query, "results": [asdict(hit) for hit in self.results], "weak": self.weak}
        return results | ({"notes": list(self.notes)} if self.notes else {})


def lines_in(document: str, chunk: str) -> tuple[int | None, int | None]:
    """The first and last line of the document at which a chunk's words first stand, whatever space is between them."""
    document, chunk = _with_lf(document), _with_lf(chunk).strip()
    start = document.find(chunk)
    end = start + len(chunk)
    if start < 0:
        found = re.search(r"\s+".join(map(re.escape, chunk.split())), document)
        if not found:
            return None, None
        start, end = found.span()
    return document.count("\n", 0, start) + 1, document.count("\n", 0, end) + 1


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
