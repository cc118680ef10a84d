"""Time whole processes, and print tables."""

import os
import subprocess
import sys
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


def measure(*command, cwd=None) -> Cost:
    """Run a command once. It must succeed."""
    # Data that an earlier step wrote should not be flushed on this one's time.
    os.sync()
    launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    return Cost(*map(float, subprocess.run(launcher, cwd=cwd, check=True, stdout=subprocess.PIPE).stdout.split()))


def median(costs) -> Cost:
    """The run with the middle time."""
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]


def table(headings, rows) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
