"""With `--previous`, the last Release is all the state that a build needs."""

import os
import shutil
import uuid
from pathlib import Path

import pytest

import octx
from tests.core.builders import PROSE, STATE, documents, notes, pack, problems, release, run_json, write

PAGES = {"a.md": f"# A\n\n{PROSE}", "b.mdx": "# B\n\nQuite another matter.\n", "index.md": "See [B](b.mdx).\n"}


def in_ci(files=None, **options):
    """Build as a new job does, with no workspace and no output."""
    shutil.rmtree("docs.octx-workspace", ignore_errors=True)
    for output in Path().glob("*.octx"):
        output.unlink()
    return pack(files or {}, **{"previous": "feed", "bump": "patch"} | options)


@pytest.fixture
def first():
    result = pack(PAGES, description="Our pages")
    octx.push_octx(result.output, "feed")
    return result


def test_ids_and_moves_carry_over(first):
    os.rename("docs/b.mdx", "docs/renamed.md")
    os.unlink("docs/a.md")
    second = in_ci({"guide/moved.md": PAGES["a.md"] + "One more line.\n", "new.md": "Fresh words."})
    assert (second.asset_id, second.version) == (first.asset_id, "1.0.1")
    assert second.summary.moved == {
        "knowledge/guide/moved.md": "knowledge/a.md",
        "knowledge/renamed.md": "knowledge/b.md",
    }
    assert second.summary.added == ["knowledge/new.md"]
    assert second.document_ids["knowledge/index.page.md"] == first.document_ids["knowledge/index.page.md"]
    assert octx.inspect_octx(second.output)["asset"]["description"] == "Our pages"


def test_every_build_gives_the_same_digest(first, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    second = in_ci({"new.md": "Fresh words.", "twin.md": "Fresh words."})
    assert pack({}, previous="feed", bump="patch").package_digest == second.package_digest
    assert in_ci().package_digest == second.package_digest
    assert [uuid.UUID(identity).version for identity in set(second.document_ids.values())] == [7] * 5


def test_a_job_that_runs_again_in_place_needs_no_fixed_time(first, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000")
    second = in_ci({"new.md": "Fresh words."})
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    assert pack({}, previous="feed", bump="patch").package_digest == second.package_digest


def test_an_unchanged_source_makes_no_new_release(first):
    again = in_ci()
    assert (again.version, again.package_digest) == ("1.0.0", first.package_digest)
    assert again.summary.unchanged
    assert octx.validate_octx(again.output).package_digest == first.package_digest


def test_a_version_that_is_named_is_made(first):
    assert in_ci(bump=None, version="2.0.0").version == "2.0.0"


def test_a_change_needs_a_version(first):
    with pytest.raises(octx.ReleaseVersionError, match=r"changed knowledge/a\.md"):
        in_ci({"a.md": "Other."}, bump=None)


def test_an_empty_feed_starts_the_same_asset_each_time(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    os.mkdir("feed")
    started = in_ci(PAGES)
    assert (started.version, started.summary.new_asset) == ("1.0.0", True)
    assert pack({}, previous="feed", bump="patch").package_digest == started.package_digest
    assert in_ci().package_digest == started.package_digest
    assert in_ci({"a.md": "Another source."}).asset_id != started.asset_id


def test_a_source_that_cannot_be_read_never_starts_an_asset():
    write(Path(), {"docs/a.md": "", "broken.octx": "no"})
    for previous in ("broken.octx", "missing.octx"):
        status, printed = run_json("create", "--from", "docs", "--previous", previous)
        assert status != 0
        assert previous in printed["error"]["message"]
    assert not Path("docs.octx-workspace").exists()


def test_it_mends_a_merge_conflict_and_keeps_the_exclusions_of_both_sides(first):
    write(Path("docs"), {"hr/pay.md": "", "tmp/x.md": ""})
    release(exclude=["hr/", "tmp/"])
    STATE.write_text(
        STATE.read_text().replace('"hr/",\n      "tmp/"\n', '\n<<<<<<< HEAD\n"hr/"\n=======\n"tmp/"\n>>>>>>> b\n')
    )
    with pytest.raises(octx.OctxError, match=r"merge conflict.*--previous"):
        release()
    mended = pack({"new.md": "New."}, previous="feed", bump="patch")
    assert set(documents(mended)) == {"a.md", "b.md", "index.page.md", "new.md"}
    assert release(output="next.octx").document_ids == mended.document_ids


@pytest.mark.parametrize("damage", [None, "<<<<<<< HEAD"])
def test_it_mends_a_lost_state(first, damage):
    STATE.unlink()
    if damage:
        STATE.write_text(damage)
    mended = pack({}, previous=first.output)
    assert mended.package_digest == first.package_digest
    assert len(notes(mended, "STATE_LOST")) == 1
    assert release().asset_id == first.asset_id


def test_attachments_and_structure_of_the_previous_release_do_not_vanish():
    write(Path(), {"table.csv": "1,2"})
    attachments = [{"source": "table.csv", "document": "a.md"}]
    octx.push_octx(pack(PAGES, attachments=attachments).output, "feed")
    shutil.rmtree("docs.octx-workspace")
    assert [issue.code for issue in problems({}, previous="feed", bump="patch")] == ["OCTX_WORKSPACE_INCOMPLETE"]
    assert in_ci(attachments=attachments).summary.unchanged
