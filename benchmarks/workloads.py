"""Seeded benchmark inputs in four shapes.

    python -m benchmarks.workloads KIND DEST [SCALE [SEED]]

`tiny` and `docs` are folders of plain Markdown. `structured` and `vectors` are workspaces with no manifest yet.
"""

import json
import random
import sys
from itertools import accumulate
from pathlib import Path

import numpy as np

import octx

# Pages, and chunks on each. A chunk brings one event, one entity and five relations: eight records.
SHAPES = {"tiny": (20, 0), "docs": (5_000, 0), "structured": (2_000, 25), "vectors": (1_000, 20)}
DIMENSIONS = 1024
_VOCABULARY = 30_000
_LETTERS = "e" * 5 + "t" * 3 + "aoinsr" * 2 + "hdlcumwfgypbvk"
# Frequent enough that nearly every text needs escapes and more than one byte a character.
_AWKWARD = ['"said"', "naïve", "索引", "文档结构", "k:v", "{n}", "D:\\data", "stop.\n"]


class Prose:
    """Made-up words with the frequencies of a natural language."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self._plain = ["".join(self.rng.choices(_LETTERS, k=self.rng.randint(2, 10))) for _ in range(_VOCABULARY)]
        self._words = self._plain[:40] + _AWKWARD + self._plain[40:]
        self._zipf = list(accumulate(1 / (rank + 1) for rank in range(len(self._words))))

    def text(self, count):
        return " ".join(self.rng.choices(self._words, cum_weights=self._zipf, k=count))

    def name(self, count):
        return " ".join(self.rng.choices(self._plain, k=count)).title()

    def id(self):
        digits = self.rng.randbytes(16).hex()
        return f"019d{digits[:4]}-{digits[4:8]}-7{digits[8:11]}-a{digits[11:14]}-{digits[14:26]}"

    def header(self, more=""):
        keys = f'title: "{self.name(4)}"\ndescription: "{self.name(12)}"\ntags: [{self.name(3).replace(" ", ", ")}]\n'
        return f"---\n{keys}{more}---\n\n"


def _save(folder, number, text):
    file = folder / f"section-{number % 50}" / f"topic-{number}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def _plain_pages(prose, dest, pages):
    for number in range(pages):
        parts = [prose.header() if number % 4 else "", f"# {prose.name(4)}\n"]
        parts += [f"\n## {prose.name(3)}\n\n{prose.text(150)}\n" for _ in range(prose.rng.randint(1, 9))]
        _save(dest, number, "".join(parts))


def _structure(prose, dest, pages, per_page):
    chunks = []
    for number in range(pages):
        page_id, texts = prose.id(), [prose.text(150) for _ in range(per_page)]
        header = prose.header(f"type: Reference\noctx:\n  document_id: {page_id}\n")
        _save(dest / "knowledge", number, header + "\n\n".join(texts))
        chunks += [{"id": prose.id(), "document_id": page_id, "ordinal": n, "text": t} for n, t in enumerate(texts)]
    events = [{"id": prose.id(), "title": prose.name(5), "content": prose.text(50)} for _ in chunks]
    for parent, child in zip(events[::5], events[1::5], strict=False):
        child.update(parent_id=parent["id"], level=1)
    entities = [
        {"id": prose.id(), "name": prose.name(2), "type": "concept", "description": prose.text(10)} for _ in chunks
    ]
    files = {
        "data/chunks": chunks,
        "data/events": events,
        "data/entities": entities,
        "relations/chunk-events": [
            {"chunk_id": c["id"], "event_id": e["id"]} for c, e in zip(chunks, events, strict=True)
        ],
        "relations/event-entities": [
            {"event_id": event["id"], "entity_id": entities[other]["id"], "weight": 1.0}
            for own, event in enumerate(events)
            for other in sorted({own, *prose.rng.choices(range(len(entities)), k=3)})
        ],
    }
    for name, records in files.items():
        (dest / name).parent.mkdir(exist_ok=True)
        with open(dest / f"{name}.jsonl", "w", encoding="utf-8", newline="\n") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return {"chunk.content": chunks, "event.content": events, "entity.name": entities}


def generate(kind: str, dest: Path, scale: float = 1.0, seed: int = 1) -> None:
    """Write one input to `dest`."""
    pages, per_page = SHAPES[kind]
    prose, pages = Prose(seed), max(1, round(pages * scale))
    if not per_page:
        _plain_pages(prose, dest, pages)
        return
    targets, rng = _structure(prose, dest, pages, per_page), np.random.default_rng(seed)
    for role, records in targets.items() if kind == "vectors" else ():
        rows = ((record["id"], rng.standard_normal(DIMENSIONS, np.float32)) for record in records)
        octx.write_vectors(dest, role, rows, {"model": "benchmark/noise", "revision": "1", "normalized": False})


if __name__ == "__main__":
    generate(sys.argv[1], Path(sys.argv[2]), *map(float, sys.argv[3:4]), *map(int, sys.argv[4:5]))
