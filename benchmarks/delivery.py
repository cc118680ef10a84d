"""Delivery: a `sync` with nothing to do against `apm install`, and an install with and without a vectors file."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import octx
import octx_sag
from benchmarks.timing import measure, median, table

COMMAND = Path(sys.executable).with_name("octx-sag")
PACKAGES = 20
RUNS = 9


def run(work: Path, peer: Path, scale: float) -> None:
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    octx_sag.configured_embedder().embed(["The download is not timed."])
    table(["Task", "Time", "Yardstick", "Its time", "Times faster", "Target"], _rows(work, scale))


def _rows(work, scale):
    if apm := os.environ.get("OCTX_BENCH_APM"):
        yield _idle_sync(work, apm)
    else:
        print("Set OCTX_BENCH_APM to the apm command to time `sync`.", file=sys.stderr)
    if data := os.environ.get("OCTX_TEST_DATA"):
        yield from _embed_once(work, Path(data, "data/questions/aws.tar.xz"), scale)
    else:
        print("Set OCTX_TEST_DATA to time an install of the aws set.", file=sys.stderr)


def _row(task, seconds, yardstick, its_seconds, target):
    return [task, f"{seconds:.2f} s", yardstick, f"{its_seconds:.2f} s", f"{its_seconds / seconds:.1f}", target]


def _quietly(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def _idle_sync(work, apm):
    """Both tools hold the same skills, one in each Package, from local sources, in `.claude/skills`."""
    ours, theirs, home = work / "ours", work / "theirs", ["--home", work / "home"]
    for folder in (ours, theirs, work / "apm-home"):
        folder.mkdir()
    skills = [_skill(work / "skills" / f"set-{number}", f"skill-{number}") for number in range(PACKAGES)]
    for skill in skills:
        package, feed = work / f"{skill.name}.octx", work / "feeds" / skill.name
        _quietly(COMMAND, "skills", "pack", skill.parent, "--previous", feed, "-o", package, *home, cwd=work)
        octx.push_octx(package, feed)
        _quietly(COMMAND, "add", feed, "--skills", ".claude/skills", *home, cwd=ours)
    listed = "".join(f"    - {skill}\n" for skill in skills)
    (theirs / "apm.yml").write_text(f"name: project\nversion: 1.0.0\ndependencies:\n  apm:\n{listed}")
    # The variable keeps apm from looking online for a newer apm, which is not what is timed.
    install = [shutil.which("env"), "APM_E2E_TESTS=1", f"HOME={work / 'apm-home'}", apm, "install", "-t", "claude"]
    _quietly(*install, cwd=theirs)
    for project in (ours, theirs):
        assert len(list(project.glob(".claude/skills/*/SKILL.md"))) == PACKAGES, project

    runs = [(measure(COMMAND, "sync", *home, cwd=ours), measure(*install, cwd=theirs)) for _ in range(RUNS)]
    sync, rival = (median(costs).seconds for costs in zip(*runs, strict=True))
    return _row(f"`sync` with nothing to do, {PACKAGES} Packages", sync, "`apm install`", rival, "2")


def _skill(folder, name):
    (folder / name / "references").mkdir(parents=True)
    header = f"---\nname: {name}\ndescription: Use when asked about {name}.\n---\n"
    (folder / name / "SKILL.md").write_text(f"{header}# {name}\n\nRead references/steps.md, and follow it.\n")
    (folder / name / "references/steps.md").write_text(f"# Steps\n\nCheck the input of {name}, then report.\n")
    return folder / name


def _embed_once(work, archive, scale):
    with tarfile.open(archive) as opened:
        opened.extractall(work, filter="data")
    pages = sorted((work / "aws/pages").rglob("*.md"))
    for page in pages[round(len(pages) * scale) :]:
        page.unlink()
    package = octx.create_octx(work / "workspace", source=work / "aws/pages", output=work / "aws.octx").output
    embedding = measure(COMMAND, "embed", package, "--home", work / "unused").seconds
    homes = [work / f"home-{number}" for number in range(3)]
    shipped = median(measure(COMMAND, "install", package, "--home", home) for home in homes).seconds
    with octx_sag.Home(homes[0]) as home:
        assert any(chunk.vector for chunk in octx_sag.iter_chunks(home, "pages", vectors=True))
    yield _row("Install the aws set with its vectors file", shipped, "`embed` it", embedding, "25")
