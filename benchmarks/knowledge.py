"""Knowledge workflows in a home of 200 items and in one of 20,000.

Every item went through a draft and its approval, so all the tables grow. Text is drawn from a Zipf-distributed
vocabulary. Each figure is the median CPU time of calls that alternate between the two homes. A page is 20 items, so
that the small home fills it too. One word is planted in four items of each home: a word that is merely rare would have
100 times the hits in the large one, and is timed as well.
"""

import itertools
import random
import statistics
import string
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import table
from octx_sag.storage.home import Home
from octx_sag.workflows.context import get_topic_context
from octx_sag.workflows.drafts import list_drafts, submit_drafts
from octx_sag.workflows.items import get_item, list_items
from octx_sag.workflows.review import approve_batch, approve_draft, review_draft

SMALL, LARGE = 200, 20_000
BATCH = 50
ROUNDS = 50
PAGE = 20


class Stocked:
    """A home with approved items, and `ROUNDS` drafts that are still pending."""

    def __init__(self, path: Path, count: int) -> None:
        self.home = Home(path)
        self._random = random.Random(1)
        self.words = ["".join(self._random.choices(string.ascii_lowercase, k=7)) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._requests = itertools.count()
        self.items = []
        batches = count // BATCH
        for number in range(batches):
            request = self.request(BATCH)
            if number in (batches * quarter // 4 for quarter in range(4)):
                request["bundles"][1]["summary"] += " planted"
            batch = submit_drafts(self.home, request)
            self.items += [each.item for each in approve_batch(self.home, batch.batch_id).approved[:1]]
        self.pending = [draft.draft_id for draft in submit_drafts(self.home, self.request(ROUNDS)).drafts]
        self.requests = [self.request(1) for _ in range(ROUNDS)]

    def request(self, size: int) -> dict:
        provenance = {"type": "current_conversation", "conversation_ref": "benchmark"}
        bundles = [self._bundle() for _ in range(size)]
        return {
            "provider": "other",
            "request_id": f"r{next(self._requests)}",
            "provenance": provenance,
            "bundles": bundles,
        }

    def item(self, turn: int):
        return self.items[turn * 7 % len(self.items)]

    def _text(self, length: int) -> str:
        return " ".join(self._random.choices(self.words, cum_weights=self._weights, k=length))

    def _bundle(self) -> dict:
        return {
            "knowledge_scope": "general_knowledge",
            "bundle_schema_version": 1,
            "knowledge_type": "concept",
            "title": self._text(5),
            "central_question": self._text(8),
            "summary": self._text(20),
            "structured_content": {"type": "concept", "definition": self._text(40), "key_points": [self._text(30)]},
            "topic": f"Topic {self._random.randrange(5)}",
            "tags": [f"area-{self._random.randrange(4)}/{self._text(1)}"],
        }


_OPERATIONS: dict[str, Callable[[Stocked, int], object]] = {
    "list": lambda s, turn: list_items(s.home, limit=PAGE),
    "list by tag and status": lambda s, turn: list_items(s.home, tags=["area-1"], status="retained", limit=PAGE),
    "list pending drafts": lambda s, turn: list_drafts(s.home, limit=PAGE),
    "search, a common word": lambda s, turn: list_items(s.home, s.words[turn], limit=PAGE),
    "search, two common words": lambda s, turn: list_items(
        s.home, f"{s.words[turn % 5]} {s.words[5 + turn]}", limit=PAGE
    ),
    "search, a word in four items": lambda s, turn: list_items(s.home, "planted", limit=PAGE),
    "search, a rare word (more hits in the large home)": lambda s, turn: list_items(
        s.home, s.words[10_000 + turn], limit=PAGE
    ),
    "search, an item's title": lambda s, turn: list_items(s.home, s.item(turn).title, limit=PAGE),
    "show by short ID": lambda s, turn: get_item(s.home, s.item(turn).knowledge_id[-8:]),
    "topic context": lambda s, turn: get_topic_context(s.home, "Topic 1"),
    "submit a draft": lambda s, turn: submit_drafts(s.home, s.requests[turn]),
    "show a draft": lambda s, turn: review_draft(s.home, s.pending[turn]),
    "approve a draft": lambda s, turn: approve_draft(s.home, s.pending[turn][-8:], expected_version=1),
}


def run(work: Path, peer: Path, scale: float) -> None:
    """Print the table. The peer has nothing to compare."""
    sizes = (SMALL, max(SMALL, int(LARGE * scale)))
    homes = [Stocked(work / f"knowledge-{name}", size) for name, size in zip(("small", "large"), sizes, strict=True)]
    with homes[0].home, homes[1].home:
        rows = (_row(name, operation, homes) for name, operation in _OPERATIONS.items())
        table(["Operation", *(f"{size:,} items" for size in sizes), "Ratio"], rows)


def _row(name: str, operation: Callable[[Stocked, int], object], homes: list[Stocked]) -> list[str]:
    seconds: list[list[float]] = [[], []]
    for turn in range(ROUNDS):
        for stocked, samples in zip(homes, seconds, strict=True):
            start = time.process_time()
            operation(stocked, turn)
            samples.append(time.process_time() - start)
    small, large = map(statistics.median, seconds)
    return [name, f"{small * 1000:.2f} ms", f"{large * 1000:.2f} ms", f"{large / small:.2f}"]
