"""How time and memory grow at ten times each input, and on a Package of over 4 GiB, under the default limits."""

import random
import shutil
import sys
from pathlib import Path

from benchmarks.timing import measure, peak_with_helpers, table
from benchmarks.toolkit import OURS, create
from benchmarks.workloads import SHAPES, generate

_COMMANDS = ("create", "validate", "unpack")


def _read(folder):
    return measure(OURS, "validate", folder / "1.octx"), measure(OURS, "unpack", folder / "1.octx", folder / "out")


def _generated(work, kind, scale):
    generate(kind, work / "source", scale)
    costs = create(OURS, kind, work / "source", work / "built"), *_read(work / "built")
    shutil.rmtree(work)
    return costs


def _one_file(work, mebibytes):
    """One file that does not compress. Past 4 GiB it needs ZIP64 sizes, and the page behind it a ZIP64 offset."""
    generate("tiny", work / "workspace/knowledge")
    file, rng = work / "workspace/extensions/org.example/1.0/noise", random.Random(1)
    file.parent.mkdir(parents=True)
    with open(file, "wb") as stream:
        stream.writelines(rng.randbytes(2**20) for _ in range(round(mebibytes)))
    costs = measure(OURS, "create", work / "workspace", "-o", work / "1.octx"), *_read(work)
    shutil.rmtree(work)
    return costs


def _rows(kind, small, large):
    for command, one, ten in zip(_COMMANDS, small, large, strict=True):
        growth = f"{ten.seconds / one.seconds:.1f}x", f"{ten.peak_mib / one.peak_mib:.1f}x"
        yield kind, command, f"{ten.seconds:.2f} s", growth[0], f"{ten.peak_mib:.0f} MiB", growth[1]


def run(work: Path, peer: Path, scale: float) -> None:
    def rows():
        for kind in SHAPES:
            yield from _rows(kind, *(_generated(work / kind, kind, scale * factor) for factor in (1, 10)))
        yield from _rows(
            f"one file of {4400 * scale:,.0f} MiB", *(_one_file(work / "big", 440 * scale * n) for n in (1, 10))
        )

    def create_with_helpers(kind):
        generate(kind, work / kind / "source", scale * 10)
        peak = create(OURS, kind, work / kind / "source", work / kind / "built", peak_with_helpers)
        shutil.rmtree(work / kind)
        return kind, f"{peak:.0f} MiB"

    if sys.platform == "linux":
        table(
            ["Input, ten times the size", "`create` and its helpers"], map(create_with_helpers, ("docs", "structured"))
        )
    table(["Input, ten times the size", "Command", "Time", "Growth", "Peak memory", "Growth"], rows())
