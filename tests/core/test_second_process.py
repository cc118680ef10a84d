"""A helper process changes how long a call takes, and nothing else."""

import hashlib
import json
import os
import signal
import sys
from functools import partial
from pathlib import Path

import pytest

import octx
from tests.core.builders import MODEL, entries, rezip, run_json, structure, tree, write

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="a helper needs Linux and two cores"
)

PAGES = 400
LAST_PAGE = f"knowledge/{PAGES - 1}.md"


@pytest.fixture
def helpers(monkeypatch):
    """The process ID of each helper that is started."""
    started, fork = [], os.fork

    def noting_fork():
        started.append(fork())
        return started[-1]

    monkeypatch.delenv("OCTX_ONE_PROCESS", raising=False)
    monkeypatch.setattr(os, "fork", noting_fork)
    return started


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A Package with enough pages and structure for a helper, and with vectors."""
    workspace, ids = tmp_path_factory.mktemp("large") / "ws", [octx.new_id() for _ in range(PAGES)]
    write(workspace, {f"knowledge/{n}.md": f"---\noctx:\n  document_id: {ids[n]}\n---\n# {n}\n" for n in range(PAGES)})
    records = structure(ids[0], PAGES)
    for chunk, document_id in zip(records["chunks"], ids, strict=True):
        chunk.update(document_id=document_id, text=os.urandom(11_000).hex())
    records["entities"][7]["name"] = records["entities"][2]["name"]
    records["events"][5]["content"] = records["chunks"][5]["text"]
    octx.write_structure(workspace, **records)
    octx.write_vectors(workspace, "chunk.content", ((chunk["id"], [1.0, 2.0]) for chunk in records["chunks"]), MODEL)
    return octx.create_octx(workspace, output=workspace.with_name("large.octx")).output


def resealed(files):
    manifest = json.loads(files["manifest.json"])
    for entry in manifest["files"]:
        entry["sha256"] = hashlib.sha256(files[entry["path"]]).hexdigest()
    manifest["release"]["package_digest"] = octx.package_digest(manifest)
    return files | {"manifest.json": json.dumps(manifest)}


def with_first_line_twice(files, path):
    return files | {path: files[path] + files[path].partition(b"\n")[0] + b"\n"}


FAULTS = {
    "FILE_DIGEST_MISMATCH": lambda files: files | {LAST_PAGE: b"changed", "data/chunks.jsonl": b"changed"},
    "DOCUMENT_FRONTMATTER": lambda files: resealed(files | {LAST_PAGE: b"# No frontmatter\n"}),
    "ID_DUPLICATE": lambda files: resealed(files | {LAST_PAGE: files["knowledge/0.md"]}),
    "SAG_CHUNK_ORDINAL_DUPLICATE": lambda files: resealed(with_first_line_twice(files, "data/chunks.jsonl")),
    "SAG_RELATION_DUPLICATE_PAIR": lambda files: resealed(with_first_line_twice(files, "relations/chunk-events.jsonl")),
    "VECTOR_ARROW_INVALID": lambda files: resealed(files | {"vectors/chunk_content.arrow": b"ARROW1"}),
    "EVENT_COPIES_CHUNK": lambda files: files,
}


@pytest.mark.parametrize("code", FAULTS)
def test_the_report_is_the_same(large, helpers, code):
    package = rezip("faulty.octx", FAULTS[code](entries(large)))
    alone = octx.validate_octx(package)
    assert not helpers
    with octx.second_process():
        helped = octx.validate_octx(package)
    assert helpers
    assert f"OCTX_{code}" in helped.issue_codes
    assert helped == alone


def test_what_sag_would_refuse_is_the_same(large, helpers):
    with octx.second_process():
        refusals = octx.sag_refusals(large)
    assert [(each.path, each.line) for each in refusals] == [("data/entities.jsonl", 8)]
    assert refusals == octx.sag_refusals(large)


def test_progress_counts_what_helpers_read_but_is_called_only_here(large, helpers):
    def progress(count, _total):
        with open("progress", "a") as log:
            print(os.getpid(), count, file=log)

    with octx.second_process():
        octx.validate_octx(large, progress=progress)
    calls = [tuple(map(int, line.split())) for line in Path("progress").read_text().splitlines()]
    assert {process for process, _ in calls} == {os.getpid()}
    assert sum(count for _, count in calls) == octx.inspect_octx(large)["size"]


def test_unpack_writes_everything_or_nothing(large, helpers):
    bad = rezip("bad.octx", FAULTS["ID_DUPLICATE"](entries(large)))
    with octx.second_process():
        assert tree(octx.unpack_octx(large, "out")) == entries(large)
        with pytest.raises(octx.OctxValidationError):
            octx.unpack_octx(bad, "other")
    assert sorted(os.listdir()) == ["bad.octx", "out"]


def test_create_gives_the_same_releases(helpers, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    pages = {f"part{n % 7}/{n}.md": f"# Page {n}\n\n[Start](../index.md), [dead](x.md)\n" for n in range(PAGES)}
    pages |= {"index.md": "Welcome.\n", "draft.md": "---\ndraft: true\n---\n", "outer.md": '--8<-- "part0/0.md"\n'}

    def releases(folder):
        source = write(folder / "docs", pages)
        (folder / "feed").mkdir()
        first = octx.create_octx(folder / "ws", source=source, previous=folder / "feed", output=folder / "1.octx")
        octx.push_octx(first.output, folder / "feed")
        (source / "part1/1.md").rename(source / "moved.md")
        second = octx.create_octx(folder / "ws", previous=folder / "feed", bump="minor", output=folder / "2.octx")
        return [(each.output.read_bytes(), each.summary, each.notes) for each in (first, second)], tree(folder / "ws")

    alone = releases(Path("alone"))
    with octx.second_process():
        helped = releases(Path("helped"))
    assert helpers
    assert helped == alone


def test_a_killed_helper_is_an_error_and_no_verdict(large, helpers, monkeypatch):
    fork = os.fork
    monkeypatch.setattr(os, "fork", lambda: fork() or os.kill(os.getpid(), signal.SIGKILL))
    with octx.second_process(), pytest.raises(ChildProcessError, match="killed"):
        octx.unpack_octx(large, "out")
    assert os.listdir() == []


def test_no_helper_outlives_a_call_that_is_interrupted(large, helpers):
    def interrupt(_count, _total):
        raise KeyboardInterrupt

    with octx.second_process(), pytest.raises(KeyboardInterrupt):
        octx.validate_octx(large, progress=interrupt)
    assert helpers
    assert not [process for process in helpers if Path(f"/proc/{process}").exists()]


def test_a_system_with_no_process_to_spare_does_without(large, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with octx.second_process():
        assert octx.validate_octx(large).valid


def test_the_variable_forbids_it(large, helpers, monkeypatch):
    monkeypatch.setenv("OCTX_ONE_PROCESS", "1")
    with octx.second_process():
        assert octx.validate_octx(large).valid
    assert not helpers


def test_the_command_fits_in_two_gibibytes_of_address_space(large):
    import resource

    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (2**31, 2**31))
    code, report = run_json("validate", large, preexec_fn=cap)
    assert code == 0
    assert report["fully_validated"]
