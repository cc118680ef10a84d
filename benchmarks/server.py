"""Each HTTP route and MCP tool, on a small home and on a large one.

A real `octx-sag serve` answers one client on loopback. Each figure is the median wall time of `ROUNDS` calls, taken in
turn from the two homes, except that a route which works on a whole Package is called once. The language model is a
stub that answers at once, and there is no embedder, so the figures are the server's own.
"""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import octx
from benchmarks.server_tour import Tour, draft_request, extraction_answer
from benchmarks.timing import table
from benchmarks.workloads import Prose, generate
from octx_sag.installation.install import import_octx
from octx_sag.server.api import ROUTERS
from octx_sag.server.tools import TOOLS
from octx_sag.storage.home import Home
from octx_sag.workflows.drafts import submit_drafts
from octx_sag.workflows.review import approve_batch
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.windows import add_window
from tests.sag.stub_server import StubServer
from tests.server.serving import Api, serve_command

ROUNDS = 5
# As shares of 50,000 chunks, 10,000 items and 500 sources.
SMALL, LARGE = 0.01, 1.0
CLIENTS = 16


def run(work: Path, peer: Path, scale: float) -> None:
    """Print the table, the slowest first."""
    with ExitStack() as stack:
        stub = stack.enter_context(StubServer())
        stack.enter_context(patch.dict(os.environ, stub.llm_environment | {"OCTX_SAG_EMBED_LOCAL": "off"}))
        tours = [
            _start(stack, work / name, share, stub) for name, share in (("small", SMALL), ("large", LARGE * scale))
        ]
        for _ in range(ROUNDS):
            for step in (Tour.read, Tour.review, Tour.link, Tour.tend_source, Tour.publish):
                for tour in tours:
                    step(tour)
        rates = [(_searches_a_second(tour, 1), _searches_a_second(tour, CLIENTS)) for tour in tours]
        for tour in tours:
            tour.call("DELETE /api/installations/{asset}")

    small, large = ({route: statistics.median(each) * 1000 for route, each in tour.seconds.items()} for tour in tours)
    routes = sorted(large, key=large.get, reverse=True)
    rows = ((f"`{r}`", f"{small[r]:.1f}", f"{large[r]:.1f}", f"{large[r] / small[r]:.1f}") for r in routes)
    table(["Route or tool", "Small home, ms", f"{LARGE * scale / SMALL:g} times as large, ms", "Ratio"], rows)
    rows = ((name, *(f"{rate:.0f}" for rate in pair)) for name, pair in zip(("Small", "Large"), rates, strict=True))
    table(["Searches a second", "1 client", f"{CLIENTS} clients"], rows)
    offered = {f"{min(route.methods)} {route.path_format}" for router in ROUTERS for route in router.routes}
    if missing := (offered | {f"MCP {tool}" for tool in TOOLS}) - set(routes):
        raise SystemExit(f"Not timed: {', '.join(sorted(missing))}")


def _start(stack, folder, share, stub):
    home, prose = stack.enter_context(Home(folder / "home")), Prose(1)
    _stock(home, folder, prose, share)
    old, new = _releases(folder, share)
    octx.push_octx(old, folder / "feed")
    import_octx(home, folder / "feed")
    octx.push_octx(new, folder / "feed")
    start = time.perf_counter()
    _, announced = stack.enter_context(serve_command(home))
    tour = Tour(stack.enter_context(Api(announced["url"], announced["token"])), stub, prose)
    tour.api.read("/installations")
    tour.seconds["octx-sag serve, to its first answer"].append(time.perf_counter() - start)
    with octx.open_octx(old, validate=False) as package:
        tour.ids["attachment"] = octx.attachments.extract(package)[0]["path"]
    tour.update()
    tour.install(old, new)
    return tour


def _releases(folder, share):
    """Two Releases that differ in one page."""
    workspace = folder / "workspace"
    generate("structured", workspace, share)
    attached = [{"source": __file__, "document": "section-0/topic-0.md"}]
    old = octx.create_octx(workspace, name="bench", attachments=attached, output=folder / "old.octx").output
    with next(workspace.glob("knowledge/*/*.md")).open("a") as page:
        page.write("\n\nOne more line.\n")
    return old, octx.create_octx(workspace, version="1.1.0", output=folder / "new.octx", keep_structure=True).output


def _stock(home, folder, prose, share):
    with home.write():
        for _ in range(max(2, round(200 * share))):
            approve_batch(home, submit_drafts(home, draft_request(prose, 50)).batch_id)
    for number in range(round(500 * share)):
        notes = folder / f"notes-{number}.md"
        notes.write_text("\n\n".join(prose.text(60) for _ in range(10)), "utf-8")
        window = add_window(home, notes)
        # Two sources share each name, so there are pairs to list.
        admit_answer(home, window.window_id, extraction_answer(window.excerpts[0].to_dict(), f"Thing {number // 2}"))


def _searches_a_second(tour, clients):
    queries = [tour.prose.text(8) for _ in range(160)]
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda query: tour.api.read("/search", q=query), queries))
    return len(queries) / (time.perf_counter() - start)
