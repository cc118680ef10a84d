"""One 10,000-chunk Package in our embedded store and in zleap-sag's (SQLite and LanceDB).

Both sides get their vectors from one stub on loopback that costs almost nothing. The Package favours the engine: it
carries every vector that the engine needs, and none that our store can use.
"""

import asyncio
import os
import random
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
from zleap.sag.pipeline import SearchOptions, SearchRequest, SearchScope

import octx
from benchmarks.timing import measure, table
from benchmarks.workloads import generate
from octx_sag.engines.declarations import RECIPES, application_declaration
from octx_sag.engines.zleap import list_installations
from octx_sag.engines.zleap.access import configured_engine
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from tests.engine.deployment import EngineStub, engine_environment
from tests.sag.stub_server import DIMENSIONS, bag_of_words

COMMAND = Path(sys.executable).with_name("octx-sag")
SHARE = 0.2  # of the structured input's 50,000 chunks
QUERIES = 30


def run(work: Path, peer: Path, scale: float) -> None:
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    with EngineStub() as stub:
        os.environ.update(engine_environment(stub, work / "engine") | stub.embed_environment)
        table(["Task", "Our store", "The engine's", "Times faster", "Target"], _rows(work, stub, scale))


def _rows(work, stub, scale):
    package, texts = _package(work, stub, scale)
    ours = measure(COMMAND, "install", package, "--home", work / "home").seconds
    theirs = measure(COMMAND, "engine", "install", package).seconds
    yield _row(f"Install {len(texts):,} chunks", ours, theirs)

    rng = random.Random(1)
    queries = [" ".join(rng.sample(text.split(), 8)) for text in rng.choices(texts, k=QUERIES + 1)]
    with Home(work / "home") as home:
        for mode, strategy in (("full", "pruned_expand_rff"), ("vector", "vector")):
            ours = median([_our_query(home, query, mode) for query in queries][1:])
            theirs = median(asyncio.run(_their_queries(queries, strategy))[1:])
            yield _row(f"Warm query: our `{mode}`, its `{strategy}`", ours, theirs)


def _row(task, ours, theirs):
    times = [f"{each:.2f} s" if each >= 0.1 else f"{each * 1000:.1f} ms" for each in (ours, theirs)]
    return [task, *times, f"{theirs / ours:.1f}", "2"]


def _package(work, stub, scale):
    workspace = work / "workspace"
    generate("structured", workspace, scale * SHARE)
    with octx.open_octx(octx.create_octx(workspace, output=work / "plain.octx").output) as plain:
        chunks, events, entities = (
            list(each) for each in (plain.iter_chunks(), plain.iter_events(), plain.iter_entities())
        )
        names = {entity["id"]: entity["name"] for entity in entities}
        links = [link | {"description": f"about {names[link['entity_id']]}"} for link in plain.iter_event_entities()]
        structure = {"chunks": chunks, "events": events, "entities": entities, "event_entities": links}
        octx.write_structure(workspace, **structure, chunk_events=plain.iter_chunk_events())
    links = [link | {"id": f"event_entity:{link['event_id']}:{link['entity_id']}"} for link in links]
    declaration = application_declaration(os.environ["EMBEDDING_MODEL"], DIMENSIONS, stub.url)
    roles = {"chunk.content": chunks, "event.title": events, "event.content": events, "entity.name": entities}
    for role, records in (roles | {"event_entity.relation": links}).items():
        inputs = ((record["id"], octx.recipe_input(RECIPES[role]["recipe"], record)) for record in records)
        vectors = ((identity, np.array(bag_of_words(text))) for identity, text in inputs)
        octx.write_vectors(workspace, role, vectors, declaration | RECIPES[role])
    package = octx.create_octx(workspace, output=work / "package.octx", bump="minor").output
    return package, [chunk["text"] for chunk in chunks]


def _our_query(home, query, mode):
    start = time.perf_counter()
    results = search(home, query, k=5, mode=mode)
    seconds = time.perf_counter() - start
    assert results.results, query
    assert not results.notes, results.notes
    return seconds


async def _their_queries(queries, strategy):
    times = []
    async with configured_engine() as engine:
        scope = SearchScope(data_source_ids=[each.data_source_id for each in await list_installations(engine)])
        options = SearchOptions(strategy=strategy, return_type="chunk", top_k=5)
        for query in queries:
            start = time.perf_counter()
            result = await engine.search(SearchRequest(query=query, scope=scope, options=options))
            times.append(time.perf_counter() - start)
            assert result.chunks, query
    return times
