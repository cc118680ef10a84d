"""What differs on Windows and macOS: line ends, names, executable bits, and files that are open."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from octx.staging import staged_file
from octx_sag.skills.gathering import gather_skills
from tests.sag.feeds import Feed
from tests.sag.packages import sag
from tests.sag.skill_builders import tree, write_skill
from tests.sag.test_skill_folders import PDF, Refused, SkillFile, actions, package, skill, source, sync

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path)


def check_out_with_crlf(folder):
    for path, (data, _) in tree(folder).items():
        (folder / path).write_bytes(data.replace(b"\n", b"\r\n"))


def test_a_committed_skill_with_crlf_is_in_step_and_is_upgraded():
    one, two = package("one", skill()), package("two", skill(text="Two."))
    sync(source(one))
    check_out_with_crlf(PDF)
    assert sync(source(one), home="teammate").changes == []
    assert actions(sync(source(two, earlier=one), home="another")) == [("upgraded", "pdf")]


def test_a_crlf_skill_that_was_also_edited_is_left_alone():
    one, two = package("one", skill()), package("two", skill(text="Two."))
    sync(source(one))
    check_out_with_crlf(PDF)
    with open(PDF / "SKILL.md", "ab") as file:
        file.write(b"Mine.\r\n")
    assert sync(source(two, earlier=one), home="teammate").blocked
    assert b"Mine." in (PDF / "SKILL.md").read_bytes()


def test_a_script_is_packed_as_executable():
    write_skill(Path("skills"), "pdf", files={"run.sh": "#!/bin/sh\n", "run.bat": "echo\n"})
    (gathered,) = gather_skills(Path("skills")).skills
    assert [path for path, file in gathered.files.items() if file.executable] == ["run.sh"]


@on_windows
@pytest.mark.parametrize("path", ["nul", "docs/aux.md", "why?.md", "notes./a.md"])
def test_a_name_that_windows_cannot_hold_writes_nothing(path, monkeypatch):
    listed = skill(**{path: SkillFile(b"Text.")})
    monkeypatch.setattr("octx_sag.skills.reading.read_skills", lambda _: [listed])
    with pytest.raises(Refused, match="Windows cannot hold"):
        sync(source(package("one", skill())))
    assert tree(Path("project")) == {}


def test_a_file_is_replaced_though_someone_reads_it_for_a_moment():
    target = Path("octx.lock")
    target.write_bytes(b"old")
    with open(target, "rb") as reader:
        closing = threading.Timer(0.1, reader.close)
        with staged_file(target) as file:
            file.write(b"new")
            closing.start()
        closing.join()
    assert target.read_bytes() == b"new"


def test_a_release_is_installed_again_and_upgraded_while_a_server_reads_it(home, tmp_path):
    feed = Feed(tmp_path)
    first = feed.push("1.0.0", "Thirty days.")
    sag(home, "install", first)
    (kept,) = home.path.glob("packages/*.octx")
    with open(kept, "rb"):
        sag(home, "install", first)
        sag(home, "install", feed.push("1.1.0", "Forty days."))
        sag(home, "rollback", "handbook")
        sag(home, "uninstall", "handbook")
        sag(home, "install", first)
    assert "Thirty days." in sag(home, "search", "days")


def test_a_project_with_crlf_files_syncs_and_is_not_rewritten(home, tmp_path, monkeypatch):
    Feed(tmp_path).push("1.0.0", "Thirty days.")
    monkeypatch.chdir("project")
    sag(home, "add", Path("../feeds/handbook"))
    assert 'source = "../feeds/handbook"' in Path("octx.toml").read_text()
    assert b"\r" not in Path("octx.lock").read_bytes()
    monkeypatch.chdir(shutil.copytree(tmp_path / "project", tmp_path / "clone"))
    check_out_with_crlf(Path())
    before = tree(Path())
    sag(home, "sync")
    assert tree(Path()) == before
    assert "Thirty days." in sag(home, "search", "days")
