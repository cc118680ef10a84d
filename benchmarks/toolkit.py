"""`create` and `validate` against the peer, as whole processes, on the four inputs."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing import measure, median, table
from benchmarks.workloads import SHAPES, generate

# `make bench` points this at a plain install of the wheel, which is what the peer has too.
OURS = Path(os.environ.get("OCTX_BENCH_COMMAND") or Path(sys.executable).with_name("octx"))
CAPABILITIES = {"structured": ["sag-structured"], "vectors": ["sag-structured", "vectors"]}


def rounds(kind):
    # Short runs vary most, and then those that write hundreds of megabytes.
    return {"tiny": 31, "structured": 5, "vectors": 5}.get(kind, 3)


def create(tool, kind, source, folder, run=measure):
    """Build a first Release in `folder`, from a fresh workspace."""
    shutil.rmtree(folder, ignore_errors=True)
    arguments = [f"--capability={name}=0.1" for name in CAPABILITIES.get(kind, ())] or ["--source", source]
    if kind in CAPABILITIES:
        shutil.copytree(source, folder / "workspace")
    return run(tool, "create", folder / "workspace", *arguments, "--name", kind, "-o", folder / "1.octx")


def in_turns(runs, count):
    """All the costs of each run. They take turns, so that a slow minute hits all alike."""
    return zip(*([run() for run in runs] for _ in range(count)), strict=True)


def compare(runs, count):
    """The median cost of each run."""
    return [median(costs) for costs in in_turns(runs, count)]


def cells(peer, ours):
    return f"{peer.seconds:.3f} s", f"{ours.seconds:.3f} s", f"{peer.seconds / ours.seconds:.1f}x"


def _rows(work, peer, scale, kind):
    source, tools = work / kind / "source", {peer: work / kind / "peer", OURS: work / kind / "ours"}
    generate(kind, source, scale)
    in_one_process = partial(measure, one_process=True)
    builds = [(peer, measure), (OURS, measure), (OURS, in_one_process)]
    runs = [partial(create, tool, kind, source, tools[tool], run) for tool, run in builds]
    theirs, ours, alone = compare(runs, rounds(kind))
    yield kind, "create", *cells(theirs, ours), cells(theirs, alone)[-1], *_peaks(theirs, ours)

    runs = [partial(run, tool, "validate", tools[OURS] / "1.octx") for tool, run in builds]
    theirs, ours, alone = compare(runs, rounds(kind))
    yield kind, "validate", *cells(theirs, ours), cells(theirs, alone)[-1], *_peaks(theirs, ours)

    if kind == "docs":
        costs = [_release(source, tools, version) for version in ("1.1.0", "1.2.0", "1.3.0")]
        yield kind, "Release with 3 edits", *cells(*map(median, zip(*costs, strict=True))), "", "", ""
    shutil.rmtree(work / kind)


def _peaks(*costs):
    return (f"{cost.peak_mib:.0f} MiB" for cost in costs)


def _release(source, tools, version):
    for page in sorted(source.rglob("*.md"))[:3]:
        page.write_bytes(page.read_bytes() + f"\nEdited for {version}.\n".encode())
    arguments = ("create", "workspace", "--source", source, "--version", version, "-o", f"{version}.octx")
    return [measure(tool, *arguments, cwd=folder) for tool, folder in tools.items()]


def run(work: Path, peer: Path, scale: float) -> None:
    headings = ["Input", "Command", "Peer", "Ours", "Ratio", "In one process", "Peer's peak", "Our peak"]
    table(headings, (row for kind in SHAPES for row in _rows(work, peer, scale, kind)))
