"""The `search` command as a new process, in a home of 25,000 chunks and in one of ten times as many."""

import os
import random
import shutil
from pathlib import Path

import numpy as np

import octx
from benchmarks.adapter import COMMAND, with_vectors
from benchmarks.timing import measure, median, table
from benchmarks.workloads import generate
from octx_sag.providers.embedder_settings import configured_embedder

SHARES = (0.5, 5)  # of the structured input
QUERIES = 9


def run(work: Path, peer: Path, scale: float) -> None:
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    configured_embedder().embed(["The download is not timed."])
    homes = [_stock(work / str(share), share * scale) for share in SHARES]

    def row(label, words, *, unsaved=False):
        def search(home, texts, number):
            if unsaved:
                shutil.rmtree(home / "saved", ignore_errors=True)
            return measure(COMMAND, "search", "--home", home, "--", *words(texts[number].split()))

        turns = ([search(home, texts, number) for home, _, texts in homes] for number in range(QUERIES))
        small, large = (median(costs).seconds for costs in zip(*turns, strict=True))
        return label, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.2f}"

    rows = [
        row("8 running words", lambda words: words[:8]),
        row("3 long words", lambda words: sorted(words[:30], key=len)[-3:]),
        row("8 running words, with `saved/` deleted first", lambda words: words[:8], unsaved=True),
    ]
    table(["Query", *(f"{count:,} chunks" for _, count, _ in homes), "Ratio"], rows)


def _stock(work, share):
    """A home, its number of chunks, and some of their texts."""
    generate("structured", work / "structured", share)
    package = octx.create_octx(work / "structured", output=work / "structured.octx").output
    with octx.open_octx(package, validate=False) as opened:
        chunks = list(opened.iter_chunks())
    matrix = np.random.default_rng(1).standard_normal((len(chunks), 384), np.float32)
    measure(COMMAND, "install", with_vectors(work, chunks, matrix), "--home", work / "home")
    return work / "home", len(chunks), [chunk["text"] for chunk in random.Random(1).sample(chunks, QUERIES)]
