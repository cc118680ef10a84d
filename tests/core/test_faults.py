"""After a kill or a full disk at any write, the state is the old or the new, and a rerun succeeds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import octx
from tests.core.builders import PROSE, documents, entries, pack, tree, write
from tests.faults import broken_runs, each_fault

STATE = Path("docs.octx-workspace/.octx/state.json")
OLD = {"a.md": PROSE, "sub/b.md": "# B\n", "c.md": "# C\n"}
NEW = {"moved/a.md": PROSE, "sub/b.md": "# B, edited\n", "d.md": "Something new.\n"}


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "start").mkdir()
    monkeypatch.chdir(tmp_path / "start")
    return tmp_path / "start"


def first_release():
    return octx.create_octx(source="docs", output="out/1.octx")


def next_release():
    return octx.create_octx("docs.octx-workspace", version="1.1.0", output="out/2.octx")


def own_pages():
    return octx.create_octx("ws", output="1.octx")


def unpack():
    return octx.unpack_octx("docs-1.0.0.octx", "deep/out")


def status(version):
    return json.loads(STATE.read_bytes())["releases"].get(version, {}).get("status") if STATE.exists() else None


def bodies(result):
    return {name: document.body for name, document in documents(result).items()}


def assert_rerun_agrees(operation, output, pages):
    """An output that has its name is whole, and its version keeps that digest."""
    seen = octx.validate_octx(output).package_digest if Path(output).exists() else False
    result = operation()
    assert seen in (False, result.package_digest)
    assert bodies(result) == pages
    assert octx.validate_octx(result.workspace).package_digest == result.package_digest
    return result


@each_fault
def test_a_first_release(start, fault, monkeypatch):
    write(Path("docs"), OLD)
    outcomes = set()
    for _ in broken_runs(start, first_release, fault, monkeypatch):
        outcomes.add((status("1.0.0"), os.path.exists("out/1.octx")))
        if fault == "full" and not STATE.exists():
            assert os.listdir() == ["docs"]
        assert_rerun_agrees(first_release, "out/1.octx", OLD)
    assert outcomes == {(None, False), ("ready", False), ("ready", True)}


@each_fault
@pytest.mark.parametrize("edited_before_rerun", [False, True])
def test_a_later_release(start, fault, edited_before_rerun, monkeypatch):
    first = pack(OLD)
    shutil.rmtree("docs")
    write(Path("docs"), NEW)
    outcomes = set()
    for _ in broken_runs(start, next_release, fault, monkeypatch):
        outcomes.add((status("1.1.0"), os.path.exists("out/2.octx")))
        pages = NEW | ({"d.md": "Changed again.\n"} if edited_before_rerun and status("1.1.0") != "ready" else {})
        write(Path("docs"), pages)
        result = assert_rerun_agrees(next_release, "out/2.octx", pages)
        assert result.document_ids["knowledge/moved/a.md"] == first.document_ids["knowledge/a.md"]
        assert status("1.0.0") == status("1.1.0") == "ready"
    assert outcomes == {(None, False), ("building", False), ("ready", False), ("ready", True)}


@each_fault
def test_the_only_copy_of_a_page_is_never_lost(start, fault, monkeypatch):
    write(Path("ws/knowledge"), OLD)
    for _ in broken_runs(start, own_pages, fault, monkeypatch):
        assert all(Path("ws/knowledge", name).read_text().endswith(text) for name, text in OLD.items())
        assert_rerun_agrees(own_pages, "1.octx", OLD)


@each_fault
def test_unpack(start, fault, monkeypatch):
    files, outcomes = entries(pack(OLD).output), set()
    for _ in broken_runs(start, unpack, fault, monkeypatch):
        outcomes.add(is_there := os.path.exists("deep/out"))
        if fault == "full":
            assert os.path.exists("deep") == is_there
        assert tree(Path("deep/out") if is_there else unpack()) == files
    assert outcomes == {False, True}


def test_two_writers_on_one_workspace():
    write(Path("docs"), {f"{n}.md": PROSE for n in range(200)})

    def at_once(*options):
        command = [sys.executable, "-m", "octx", "create", "--from", "docs", "--json", *options]
        writers = [subprocess.Popen([*command], stdout=subprocess.PIPE) for _ in range(3)]
        return [json.loads(writer.communicate()[0]) for writer in writers]

    assert len({result["package_digest"] for result in at_once()}) == 1
    assert sorted(result["version"] for result in at_once("--bump", "minor")) == ["1.1.0", "1.2.0", "1.3.0"]
    releases = json.loads(STATE.read_bytes())["releases"]
    assert {version: octx.validate_octx(f"docs-{version}.octx").package_digest for version in releases} == {
        version: release["package_digest"] for version, release in releases.items()
    }
