"""The adapter's speed: installing, upgrading, and a warm query, each against its yardstick."""

import os
import random
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np

import octx
from benchmarks.timing import measure, table
from benchmarks.workloads import generate
from octx_sag.installation.catalog import get_installation
from octx_sag.installation.install import import_octx
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home

COMMAND = Path(sys.executable).with_name("octx-sag")
# Embedding all of the docs input would take many minutes, and a smaller one only makes the ratio harder to reach.
EMBEDDED_SHARE = 0.1
QUERIES = 100


def run(work: Path, peer: Path, scale: float) -> None:
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    configured_embedder().embed(["The download is not timed."])
    table(["Task", "Time", "Yardstick", "Its time", "Ratio", "Target"], _rows(work, peer, scale))


def _rows(work, peer, scale):
    generate("structured", work / "structured", scale)
    package = octx.create_octx(work / "structured", output=work / "structured.octx").output
    ours = measure(COMMAND, "install", package, "--no-embed", "--home", work / "plain").seconds
    theirs = measure(peer, "validate", package).seconds
    yield _row("Install structured, `--no-embed`", ours, "the peer validates it", theirs, "below 0.5")
    yield _upgrade(work / "embedded", scale * EMBEDDED_SHARE, [], "at most 0.1")
    yield _upgrade(work / "unembedded", scale, ["--no-embed"], "")
    yield from _queries(work, package)


def _row(task, seconds, yardstick, its_seconds, target):
    times = [f"{each:.2f} s" if each >= 0.1 else f"{each * 1000:.1f} ms" for each in (seconds, its_seconds)]
    return [task, times[0], yardstick, times[1], f"{seconds / its_seconds:.2f}", target]


def _upgrade(work, scale, flags, target):
    generate("docs", work / "source", scale)
    pages = sorted((work / "source").rglob("*.md"))
    first = octx.create_octx(work / "workspace", source=work / "source", output=work / "first.octx").output
    for page in pages[::100]:
        # Every section changes, so that none of the page's vectors can be kept.
        page.write_text(page.read_text("utf-8").replace("\n## ", "\n## Revised "), "utf-8")
    second = octx.create_octx(work / "workspace", bump="minor", output=work / "second.octx").output
    install, upgrade = (measure(COMMAND, "install", each, *flags, "--home", work / "home") for each in (first, second))
    task = ", ".join([f"Upgrade 1% of {len(pages):,} pages", *(f"`{flag}`" for flag in flags)])
    return _row(task, upgrade.seconds, "the first install", install.seconds, target)


def _queries(work, package):
    with octx.open_octx(package, validate=False) as opened:
        chunks = list(opened.iter_chunks())
    texts, rng = [chunk["text"] for chunk in chunks], random.Random(1)
    matrix = np.random.default_rng(1).standard_normal((len(texts), 384), np.float32)
    with Home(work / "home") as home, closing(sqlite3.connect(work / "bare.sqlite3")) as bare:
        installed = import_octx(home, with_vectors(work, chunks, matrix))
        if installed.state != "ready":
            raise SystemExit(installed.reason)
        count = get_installation(home, installed.asset_id).chunks
        bare.execute("CREATE VIRTUAL TABLE words USING fts5 (text)")
        bare.executemany("INSERT INTO words VALUES (?)", zip(texts))
        bare.commit()

        def yardstick(words):
            match = " OR ".join(f'"{word}"' for word in words)
            bare.execute("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 5", (match,)).fetchall()
            return matrix @ matrix[0]

        def frequency(word):
            return bare.execute("SELECT count(*) FROM words WHERE words MATCH ?", (f'"{word}"',)).fetchone()[0]

        sampled = [[word for word in text.split() if word.isalpha()] for text in rng.sample(texts, min(QUERIES, count))]
        kinds = {
            "8 running words": [words[:8] for words in sampled],
            "3 rare words": [sorted(words[:30], key=frequency)[:3] for words in sampled],
        }
        search(home, "warm up")
        for kind, queries in kinds.items():
            pairs = [(_time(search, home, " ".join(words)), _time(yardstick, words)) for words in queries]
            ours, theirs = map(median, zip(*pairs, strict=True))
            yield _row(
                f"Warm query of {kind}, {count:,} chunks", ours, "bare FTS5 and dot product", theirs, "at most 5"
            )


def with_vectors(work, chunks, matrix):
    """The structured input with random vectors that claim to be the default embedder's, so that it installs quickly."""
    declaration = configured_embedder().declare(matrix[0])
    rows = zip((chunk["id"] for chunk in chunks), matrix, strict=True)
    octx.write_vectors(work / "structured", "chunk.content", rows, declaration)
    capabilities = {"sag-structured": "0.1", "vectors": "0.1"}
    return octx.create_octx(
        work / "structured", output=work / "vectors.octx", bump="minor", capabilities=capabilities
    ).output


def _time(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start
