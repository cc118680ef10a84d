"""Print the measure. Exits 1 if a check can be switched off unnoticed, unless `unnoticed.txt` says why."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from .code_checks import import_wired

UNNOTICED = Path(__file__).with_name("unnoticed.txt")


def read_reasons() -> dict[str, str]:
    """The reason for each check. In the file, a reason is followed by the indented names of its checks."""
    reasons, reason = {}, ""
    for line in UNNOTICED.read_text("utf-8").splitlines():
        if line.startswith(" "):
            reasons[line.strip()] = reason
        elif line and not line.startswith("#"):
            reason = line
    return reasons


def main() -> int:
    parser = argparse.ArgumentParser("python -m conformance.measure", description=__doc__)
    parser.add_argument("--all", action="store_true", help="list every check, with the case that notices it")
    arguments = parser.parse_args()
    os.environ.pop("OCTX_RULES", None)
    import_wired()
    from .measuring import Effect, measure

    with tempfile.TemporaryDirectory() as scratch:
        outcomes = measure(Path(scratch))
    reasons = read_reasons()
    unnoticed = {outcome.check.strip(): outcome for outcome in outcomes if not outcome.effect.is_noticed}
    if arguments.all:
        for outcome in outcomes:
            print(f"{outcome.check}\n  {outcome.effect}: {reasons.get(outcome.check, outcome.case)}")
    faults = [f"needs a case ({each.effect}): {name}" for name, each in unnoticed.items() if name not in reasons]
    faults += [f"remove from {UNNOTICED.name}: {name}" for name in reasons if name not in unnoticed]
    counts = Counter(outcome.effect for outcome in outcomes)
    print(*faults, f"{len(outcomes)} checks", *(f"  {effect}: {counts[effect]}" for effect in Effect), sep="\n")
    return 1 if faults else 0


sys.exit(main())
