"""Run the benchmarks: `python -m benchmarks --peer PATH [AREA]...`. `make bench` sets everything up."""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

AREAS = ("toolkit", "breadth", "adapter", "retrieval", "reading", "knowledge", "skills", "logs", "commands", "server")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "areas", nargs="*", default=AREAS, help=f"default: {' '.join(AREAS)}; also: delivery engine first_search scaling"
)
parser.add_argument("--peer", type=Path, required=True, help="the octx command of PyPI octx 0.1.6")
parser.add_argument("--scale", type=float, default=1.0, help="multiply the size of each input")
options = parser.parse_args()

print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for area in options.areas:
    print(f"\n## {area}", flush=True)
    with tempfile.TemporaryDirectory(prefix="octx-bench-") as work:
        importlib.import_module(f"benchmarks.{area}").run(Path(work), options.peer.absolute(), options.scale)
