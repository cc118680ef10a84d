"""Search with the default settings and no language model, beside plain BM25 and LanceDB's hybrid search.

Each figure counts the five hits that a user gets. Hit@1 is how often the first is on a page that answers the question,
and Recall@5 the share of those pages among the five. The weights were chosen on the even-numbered questions.
"""

import itertools
import os
import random
import re
import string
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median

from benchmarks import question_sets
from benchmarks.baselines import lancedb_hybrid, plain_bm25
from benchmarks.timing import table
from octx_sag.installation.install import import_octx
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OFF_TOPIC = {"aws": "mdbook", "cookbook": "jekyll", "hugo": "aws", "mdbook": "aws", "HotpotQA": "zola"}
NAME = re.compile(r"(?<![\w-])--[a-z][\w-]+|\b[a-zA-Z]+(?:_[a-zA-Z0-9]+)+\b|(?<![\w.])\d+\.\d+\.\d+(?![\w.])")


def run(work: Path, peer: Path, scale: float) -> None:
    if not os.environ.get("OCTX_TEST_DATA"):
        print("\nskipped: OCTX_TEST_DATA is not set")
        return
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    data = Path(os.environ["OCTX_TEST_DATA"], "data")
    every = itertools.chain(
        question_sets.archived(data, "aws", work),
        question_sets.archived(data, "cookbook", work),
        question_sets.sites(data, work),
        question_sets.multi_hop(data, work),
        question_sets.archived(data, "xquad", work),
    )
    sets = {each.name: each for each in every}
    homes = {name: Home(work / "homes" / name) for name in sets}
    headings = ["Hit@1 / Recall@5", "Plain BM25", "LanceDB", "Our keywords", "Search", "Odd half", "Warm query"]
    table(headings, (_ranking(homes[name], each) for name, each in sets.items()))

    headings = ["Pages", "Answers hidden", "Answers marked weak", "Off-topic: weak or none", "Nonsense: none"]
    table(headings, (_no_answer(homes[name], sets[name], sets[other]) for name, other in OFF_TOPIC.items()))
    table(["Names in", "Names", "First hit has it"], [_names(work)])
    _multilingual(work, [each for name, each in sets.items() if "asked-in" in name])


def _ranking(home, question_set):
    _install(home, question_set.package)
    questions = question_set.questions
    others = [plain_bm25(home), lancedb_hybrid(home, configured_embedder()) if find_spec("lancedb") else None]
    cells = [_scores(questions, find) if find else "not installed" for find in others]
    cells.append(_scores(questions, lambda query: _paths(home, query, mode="keyword")))

    # A Home keeps the words that it has looked up, so the timing starts with a new one.
    with Home(home.path) as fresh:
        search(fresh, "warm up")
        found, seconds = {}, []
        for query, _ in questions:
            start = time.process_time()
            found[query] = _paths(fresh, query)
            seconds.append(time.process_time() - start)
    cells += [_scores(half, found.get) for half in (questions, questions[1::2])]
    return [f"{question_set.name} ({len(questions)})", *cells, f"{1000 * median(seconds):.1f} ms"]


def _no_answer(home, own, other):
    """An answer is hidden if one signal alone has it among its five, and the search says that nothing matches."""
    answers = [(query, gold, search(home, query)) for query, gold in own.questions]
    hidden = sum(
        bool(gold & _pages(_paths(home, query, mode="vector") + _paths(home, query, mode="keyword")))
        for query, gold, found in answers
        if not found.results
    )
    weak = sum(found.weak for _, gold, found in answers if gold & _pages(hit.path for hit in found.results))
    off_topic = [search(home, query) for query, _ in other.questions]
    rng = random.Random(1)
    nonsense = [" ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(2)) for _ in range(100)]
    return [
        own.name,
        f"{hidden} of {len(answers)}",
        f"{weak} of {len(answers)}",
        f"{sum(found.weak or not found.results for found in off_topic)} of {len(off_topic)}, on {other.name}",
        f"{sum(not search(home, query).results for query in nonsense)} of {len(nonsense)}",
    ]


def _names(work):
    """Every flag, snake_case name and version in our own manual, as a query."""
    docs = Path(__file__).parents[1] / "docs"
    text = "\n".join(page.read_text("utf-8") for page in docs.rglob("*.md"))
    names = sorted(set(NAME.findall(re.sub(r"\]\([^)]*\)", "]", text))))
    with Home(work / "homes" / "manual") as home:
        _install(home, question_sets.packed("manual", docs, work))
        first = sum(any(name in hit.text for hit in search(home, name, k=1).results) for name in names)
    return ["docs/", len(names), first]


def _multilingual(work, sets):
    if not find_spec("sentence_transformers"):
        print('\nskipped: the multilingual model needs the "models" extra')
        return

    def row(question_set):
        with Home(work / "multilingual" / question_set.name) as home:
            _install(home, question_set.package)
            return [question_set.name, _scores(question_set.questions, lambda query: _paths(home, query))]

    os.environ["OCTX_SAG_EMBED_MODEL"] = MULTILINGUAL
    try:
        table([MULTILINGUAL, "Hit@1 / Recall@5"], map(row, sets))
    finally:
        del os.environ["OCTX_SAG_EMBED_MODEL"]


def _install(home, package):
    result = import_octx(home, package, rules="sag")
    if result.state != "ready":
        raise SystemExit(result.reason)


def _paths(home, query, **options):
    return [hit.path for hit in search(home, query, **options).results]


def _pages(paths):
    return set(map(question_sets.page_name, paths))


def _scores(questions, find):
    found = [(find(query), gold) for query, gold in questions]
    first = mean(bool(_pages(paths[:1]) & gold) for paths, gold in found)
    recall = mean(len(_pages(paths) & gold) / len(gold) for paths, gold in found)
    return f"{100 * first:.0f} / {100 * recall:.1f}"
