"""`create` and `validate` against the peer, as whole processes, on the four inputs."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.timing import measure, median, table
from benchmarks.workloads import SHAPES, generate

# `make bench` points this at a plain install of the wheel, which is what the peer has too.
OURS = Path(os.environ.get("OCTX_BENCH_COMMAND") or Path(sys.executable).with_name("octx"))
CAPABILITIES = {"structured": ["sag-structured"], "vectors": ["sag-structured", "vectors"]}
# The least that any validator must do: inflate and hash every file, and parse every record and header.
_FLOOR = """
import hashlib, sys, zipfile, jiter, yaml
from isal import isal_zlib
zipfile.zlib, zipfile.crc32 = isal_zlib, isal_zlib.crc32
with zipfile.ZipFile(sys.argv[1]) as archive:
    for name in archive.namelist():
        data = archive.read(name)
        hashlib.sha256(data)
        if name.endswith(".jsonl"):
            for line in data.splitlines():
                jiter.from_json(line)
        elif name.endswith(".md"):
            for event in iter(yaml.CLoader(data[4 : data.index(b"\\n---")]).get_event, None):
                pass
"""


def rounds(kind):
    # Short runs vary most, and then those that write hundreds of megabytes.
    return {"tiny": 15, "vectors": 5}.get(kind, 3)


def create(tool, kind, source, folder):
    """Build a first Release in `folder`, from a fresh workspace."""
    shutil.rmtree(folder, ignore_errors=True)
    arguments = [f"--capability={name}=0.1" for name in CAPABILITIES.get(kind, ())] or ["--source", source]
    if kind in CAPABILITIES:
        shutil.copytree(source, folder / "workspace")
    return measure(tool, "create", folder / "workspace", *arguments, "--name", kind, "-o", folder / "1.octx")


def compare(runs, count):
    """The median cost of each run. They take turns, so that a slow minute hits all alike."""
    return [median(costs) for costs in zip(*([run() for run in runs] for _ in range(count)), strict=True)]


def cells(peer, ours):
    return f"{peer.seconds:.3f} s", f"{ours.seconds:.3f} s", f"{peer.seconds / ours.seconds:.1f}x"


def _rows(work, peer, scale, kind):
    source, tools = work / kind / "source", {peer: work / kind / "peer", OURS: work / kind / "ours"}
    generate(kind, source, scale)
    created = compare([lambda tool=tool: create(tool, kind, source, tools[tool]) for tool in tools], rounds(kind))
    yield kind, "create", *cells(*created), "", "", ""

    package = tools[OURS] / "1.octx"
    commands = [[peer, "validate"], [OURS, "validate"], [OURS.with_name("python"), "-c", _FLOOR]]
    theirs, ours, floor = compare([lambda c=command: measure(*c, package) for command in commands], rounds(kind))
    memory = f"{theirs.peak_mib:.0f} MiB", f"{ours.peak_mib:.0f} MiB"
    yield kind, "validate", *cells(theirs, ours), *memory, f"{ours.seconds / floor.seconds:.2f}"

    if kind == "docs":
        costs = [_release(source, tools, version) for version in ("1.1.0", "1.2.0", "1.3.0")]
        yield kind, "Release with 3 edits", *cells(*map(median, zip(*costs, strict=True))), "", "", ""
    shutil.rmtree(work / kind)


def _release(source, tools, version):
    for page in sorted(source.rglob("*.md"))[:3]:
        page.write_bytes(page.read_bytes() + f"\nEdited for {version}.\n".encode())
    arguments = ("create", "workspace", "--source", source, "--version", version, "-o", f"{version}.octx")
    return [measure(tool, *arguments, cwd=folder) for tool, folder in tools.items()]


def run(work: Path, peer: Path, scale: float) -> None:
    headings = ["Input", "Command", "Peer", "Ours", "Ratio", "Peer's peak", "Our peak", "Ours / hash and parse"]
    table(headings, (row for kind in SHAPES for row in _rows(work, peer, scale, kind)))
