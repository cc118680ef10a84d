"""Links on real sites, grep beside the system's, and how much of an MCP search result is passages.

A dead link counts as missed if some packed page has the name in which it ends. That overstates the misses, since
such a link may well mean a page that is not packed. Times are CPU time.
"""

import json
import os
import posixpath
import resource
import subprocess
import tarfile
import time
from pathlib import Path
from statistics import median

import octx
from benchmarks.timing import table
from benchmarks.workloads import generate
from octx.links import IMAGE_SUFFIXES, LinkResolver, author_path, find_links
from octx.links.targets import parse_target
from octx_sag.installation.install import import_octx
from octx_sag.reading.grep import grep
from octx_sag.server.bounds import size_of
from octx_sag.server.tools import TOOLS
from octx_sag.storage.home import Home

PATTERNS = [
    ("absent text", "no_such_name", False),
    ("expression", "[a-z]+_[0-9]{4}x", True),
    ("nested", "(a+)+q$", True),
]


def run(work: Path, peer: Path, scale: float) -> None:
    os.environ["OCTX_SAG_EMBED_LOCAL"] = "off"
    try:
        _grep(work, scale)
        if not os.environ.get("OCTX_TEST_DATA"):
            print("\nskipped the rest: OCTX_TEST_DATA is not set")
            return
        data = Path(os.environ["OCTX_TEST_DATA"], "data")
        headings = ["Site", "Links to pages", "Missed", "Resolved", "Fragments found", "ms"]
        table(headings, (_links(work, site) for site in sorted((data / "corpora").iterdir())))
        headings = ["Passages in a result", "All questions", "Median question", "With `full`"]
        table(headings, (_passages(work, data, name) for name in ("aws", "cookbook")))
    finally:
        del os.environ["OCTX_SAG_EMBED_LOCAL"]


def _pack(work, source, name):
    return octx.create_octx(work / f"{name}.workspace", source=source, name=name, output=work / f"{name}.octx").output


def _grep(work, scale):
    generate("docs", work / "docs", scale, seed=7)
    with Home(work / "home") as home:
        import_octx(home, _pack(work, work / "docs", "docs"))
        grep(home, "warm")
        table(["Grep, warm", "Ours, ms", "grep -r, ms"], (_grep_row(home, work / "docs", *each) for each in PATTERNS))


def _grep_row(home, folder, label, pattern, regex):
    start = time.process_time()
    grep(home, pattern, regex=regex, limit=10**6)
    ours, before = time.process_time() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["grep", "-rnE" if regex else "-rnF", pattern, folder], capture_output=True)
    theirs = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    return [label, f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}"]


def _links(work, site):
    with octx.open_octx(_pack(work, site, site.name)) as package:
        pages = {path: package.read_payload(path) for path in package.files if path.endswith(".md")}
    links = [
        (path, link, destination)
        for path, page in pages.items()
        for link in find_links(page)
        if (destination := parse_target(link.target, link.is_wiki)) and not destination.path.endswith(IMAGE_SUFFIXES)
    ]
    start = time.process_time()
    resolver = LinkResolver(pages, pages.__getitem__)
    found = [resolver.find_page(path, link.target, is_wiki=link.is_wiki) for path, link, _ in links]
    seconds = time.process_time() - start
    names = {_last_name(author_path(path)) for path in pages}
    resolved, missed, sections = 0, 0, []
    for (_, _, destination), page in zip(links, found, strict=True):
        if destination.path and page:
            resolved += 1
        elif destination.path and _last_name(destination.path) in names:
            missed += 1
        if page and destination.fragment:
            sections.append(resolver.section(page, destination.fragment) is not None)
    share = f"{resolved / (resolved + missed):.1%}"
    return [site.name, resolved + missed, missed, share, f"{sum(sections)} of {len(sections)}", f"{seconds * 1000:.0f}"]


def _last_name(path):
    stem = posixpath.splitext(path.rstrip("/"))[0].removesuffix("/index").removesuffix("/_index")
    return posixpath.basename(stem).lower()


def _passages(work, data, name):
    with tarfile.open(data / "questions" / f"{name}.tar.xz") as archive:
        archive.extractall(work, filter="data")
    questions = [json.loads(line)["question"] for line in (work / name / "questions.jsonl").read_text().splitlines()]
    with Home(work / f"{name}.home") as home:
        import_octx(home, _pack(work, work / name / "pages", name))
        lean, full = ([_sizes(home, question, full) for question in questions] for full in (False, True))
    overall, with_keys = (sum(text for text, _ in sizes) / sum(whole for _, whole in sizes) for sizes in (lean, full))
    return [name, f"{overall:.0%}", f"{median(text / whole for text, whole in lean):.0%}", f"{with_keys:.0%}"]


def _sizes(home, question, full):
    result = TOOLS["search"].call(home, {"query": question, "full": full})
    return sum(len(hit["text"].encode()) for hit in result["results"]), size_of(result)
