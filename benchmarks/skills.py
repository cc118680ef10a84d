"""Packing a folder of skills, and keeping it in step on disk.

Each skill has a SKILL.md, ten references of 8 KiB and a script. Each figure is the CPU time of one call in a process
that has made it before, so start-up is left out. The last row is the plain copy that a team would otherwise script.
"""

import random
import shutil
import string
import time
from pathlib import Path

import octx
from benchmarks.timing import table
from octx_sag.skills.folders import SkillSource, apply_skills, plan_skills
from octx_sag.skills.packing import PackedSkills, pack_skills


def write_skills(folder: Path, count: int) -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(5000)]
    for number in range(count):
        skill = folder / f"skill-{number}"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text(f"---\nname: {skill.name}\ndescription: Do task {number}.\n---\n\nSteps.\n")
        (skill / "run.sh").write_text("#!/bin/sh\n")
        for page in range(10):
            lines = (" ".join(chance.choices(words, k=16)) for _ in range(64))
            (skill / f"reference-{page}.md").write_text(f"# Reference {page}\n\n" + "\n".join(lines))


def measure(work: Path, count: int) -> dict[str, float]:
    source, seconds = work / "skills", {}
    write_skills(source, count)

    def timed(step, call):
        start = time.process_time()
        result = call()
        seconds[step] = time.process_time() - start
        return result

    def sync(packed: PackedSkills) -> None:
        wanted = SkillSource("a", "skills", packed.package_digest, ["out"], lambda: octx.open_octx(packed.output))
        apply_skills(plan_skills(work / "home", work, [wanted]))

    first = timed("Pack", lambda: pack_skills(source, output=work))
    (source / "skill-0/run.sh").write_text("#!/bin/sh\nexit\n")
    second = timed(
        "Pack the next Release", lambda: pack_skills(source, output=work, previous=first.output, bump="patch")
    )
    timed("Write them all", lambda: sync(first))
    timed("Upgrade one", lambda: sync(second))
    timed("Nothing to do", lambda: sync(second))
    timed("shutil.copytree", lambda: shutil.copytree(source, work / "copy"))
    return seconds


def run(work: Path, _peer: Path, scale: float) -> None:
    counts = (5, max(int(200 * scale), 6))
    measure(work / "warm", 1)
    small, large = (measure(work / str(count), count) for count in counts)
    rows = ((step, f"{small[step] * 1000:.0f}", f"{large[step] * 1000:.0f}") for step in small)
    table(("Step", *(f"{count} skills, ms" for count in counts)), rows)
