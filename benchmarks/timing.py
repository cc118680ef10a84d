"""Time whole processes, and print tables."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small interpreter stands between us and the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def measure(*command, cwd=None, one_process=False) -> Cost:
    """Run a command once. It must succeed. The peak is that of its largest process."""
    # Data that an earlier step wrote should not be flushed on this one's time.
    os.sync()
    launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    environment = os.environ | {"OCTX_ONE_PROCESS": "1"} if one_process else None
    return Cost(*map(float, subprocess.check_output(launcher, cwd=cwd, env=environment).split()))


def peak_with_helpers(*command) -> float:
    """The most MiB that a command and its helpers hold together, with what they share counted once. Linux only."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # one of them has just ended
                helpers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                summaries = "".join(Path(f"/proc/{each}/smaps_rollup").read_text() for each in (process.pid, *helpers))
                peak = max(peak, sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", summaries))))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 2**10


def median(costs) -> Cost:
    """The run with the middle time."""
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]


def table(headings, rows) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
