"""`source add` on a short and a long Claude Code session: reading, masking, splitting and storing.

The tool results are this project's own source files. Each figure is the median of three whole commands.
"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path

from benchmarks.timing import measure, median, table

ROOT = Path(__file__).parents[1]


def _write_session(path: Path, turns: int) -> None:
    sources = [each.read_text(encoding="utf-8") for each in sorted(ROOT.glob("octx*/**/*.py"))]
    with path.open("w", encoding="utf-8") as log:
        for number, source in enumerate(islice(cycle(sources), turns)):
            for role, block in (
                ("user", {"type": "text", "text": f"What does file {number} do?"}),
                ("assistant", {"type": "tool_use", "id": str(number), "name": "Read", "input": {"file": number}}),
                ("user", {"type": "tool_result", "tool_use_id": str(number), "content": source}),
                ("assistant", {"type": "text", "text": source[:400]}),
            ):
                print(json.dumps({"type": role, "message": {"role": role, "content": [block]}}), file=log)


def run(work: Path, peer: Path, scale: float) -> None:
    def row(turns: int) -> tuple[object, ...]:
        log = work / f"{turns}.jsonl"
        _write_session(log, turns)
        command = (sys.executable, "-c", "from octx_sag.cli import main; main()", "source", "add", log)
        cost = median(measure(*command, "--home", work / f"home-{turns}-{attempt}") for attempt in range(3))
        return turns * 4, f"{log.stat().st_size / 1e6:.1f}", f"{cost.seconds:.2f}", f"{cost.peak_mib:.0f}"

    table(("Records", "MB", "Seconds", "Peak MiB"), map(row, (10, max(int(10_000 * scale), 20))))
