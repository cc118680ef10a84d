"""Releases follow their source, and one version never has two digests."""

import json
import os
import shutil
from pathlib import Path

import pytest

import octx
from tests.core.builders import (
    PROSE,
    ROOT,
    STATE,
    documents,
    entries,
    fresh_checkout,
    notes,
    pack,
    problems,
    release,
    rezip,
    structure,
    tree,
    write,
)

KNOWLEDGE = Path("docs.octx-workspace/knowledge")
PAGES = {
    "a.md": f"# A\n\n{PROSE}",
    "b.md": "# B\n\nQuite another matter, briefly put.\n",
    "c.md": "---\nx: 1\n---\n# C\n",
}


def test_the_first_release_is_a_new_asset_and_rebuilds_to_the_same_bytes():
    first = pack(PAGES)
    raw = first.output.read_bytes()
    again = pack({})
    assert first.output.name == "docs-1.0.0.octx"
    assert first.version == "1.0.0"
    assert first.status == "ready"
    assert (first.summary.new_asset, again.summary.new_asset) == (True, False)
    assert again.output.read_bytes() == raw
    assert tree(Path("docs")) == {name: page.encode() for name, page in PAGES.items()}
    assert octx.validate_octx(first.workspace).package_digest == first.package_digest


def test_a_deleted_page_and_a_removed_key_are_gone():
    pack(PAGES)
    os.unlink("docs/b.md")
    write(Path("docs"), {"c.md": "# C\n"})
    result = release()
    assert result.version == "1.1.0"
    assert result.summary.removed == ["knowledge/b.md"]
    assert result.summary.changed == ["knowledge/c.md"]
    assert set(documents(result)) == {"a.md", "c.md"} == set(os.listdir(KNOWLEDGE))
    assert "x" not in documents(result)["c.md"].metadata


def test_a_failed_build_changes_nothing_and_a_retry_succeeds():
    pack(PAGES)
    before = tree(KNOWLEDGE), STATE.read_bytes()
    problems({"a.md": "edited", "bad.md": "---\na: b: c\n---\n"}, version="2.0.0")
    assert (tree(KNOWLEDGE), STATE.read_bytes()) == before
    assert pack({"bad.md": "mended"}, version="2.0.0").version == "2.0.0"


def test_a_release_that_fails_validation_is_recorded_and_can_be_retried():
    pack(PAGES)
    with pytest.raises(octx.OctxValidationError):
        release(capabilities={"sag-structured": "0.1"})
    assert json.loads(STATE.read_bytes())["releases"]["1.1.0"]["status"] == "failed"
    assert not Path("docs-1.1.0.octx").exists()
    assert release().version == "1.1.0"
    assert json.loads(STATE.read_bytes())["releases"]["1.1.0"]["status"] == "ready"


def test_the_state_and_the_source_are_enough_anywhere(tmp_path_factory, monkeypatch):
    first, state = pack(PAGES), STATE.read_text()
    assert str(Path.cwd()) not in state
    assert state == json.dumps(json.loads(state), indent=2, sort_keys=True) + "\n"
    monkeypatch.chdir(tmp_path_factory.mktemp("clone"))
    write(Path("docs"), PAGES)
    write(Path(), {STATE: state.replace("\n", "\r\n")})
    again = release(bump=None)
    assert again.asset_id == first.asset_id
    assert again.document_ids == first.document_ids
    assert again.package_digest == first.package_digest
    assert release(bump="major").version == "2.0.0"


def test_a_stale_workspace_follows_a_newer_state():
    pack(PAGES)
    shutil.copytree("docs.octx-workspace", "stale")
    os.unlink("docs/b.md")
    newer = pack({"a.md": "new", "d.md": "added"}, bump="minor")
    shutil.copy(STATE, "stale/.octx/state.json")
    assert octx.create_octx("stale").package_digest == newer.package_digest


def test_changed_content_needs_a_version_and_the_error_lists_the_changes():
    pack(PAGES)
    fresh_checkout()
    write(Path("docs"), {"a.md": PAGES["a.md"].replace("\n", "\r\n")})
    with pytest.raises(octx.ReleaseVersionError, match=r"changed knowledge/a\.md; only line endings differ"):
        pack({})
    with pytest.raises(octx.ReleaseVersionError, match=r"added knowledge/d\.md; changed knowledge/a\.md\. ") as caught:
        pack({"d.md": ""}, version="1.0.0")
    assert caught.value.code == "OCTX_RELEASE_VERSION_REQUIRED"


@pytest.mark.parametrize("version", ["0.9.0", "1.0.0-rc.1", "1.0.0+other"])
def test_a_new_version_must_be_higher(version):
    pack(PAGES)
    with pytest.raises(octx.ReleaseVersionError, match=r"above 1\.0\.0"):
        pack({"a.md": "x"}, version=version)


@pytest.mark.parametrize(
    ("given", "advice"), [("v1.2.0", "1.2.0"), ("1.2", "1.2.0"), ("1.0.0\n", "1.0.0"), ("latest", "MAJOR")]
)
def test_a_misspelled_version_gets_a_suggestion(given, advice):
    with pytest.raises(octx.OctxUsageError, match=f"write {advice}"):
        pack(PAGES, version=given)


def test_another_package_is_never_overwritten():
    raw = pack(PAGES, output="out.octx").output.read_bytes()
    write(Path(), {"notes.txt": "mine"})
    for output in ("out.octx", "notes.txt", "docs"):
        with pytest.raises(octx.OutputExistsError):
            release(output=output)
    assert (Path("out.octx").read_bytes(), Path("notes.txt").read_text()) == (raw, "mine")


def test_hand_edits_are_never_overwritten():
    pack(PAGES)
    edited = tree(write(KNOWLEDGE, {"a.md": (KNOWLEDGE / "a.md").read_text() + "By hand.\n", "mine.md": "# Mine\n"}))
    os.unlink("docs/a.md")
    assert {(issue.code, Path(issue.path).name) for issue in problems({}, bump="minor")} == {
        ("OCTX_WORKSPACE_CONFLICT", "a.md"),
        ("OCTX_WORKSPACE_CONFLICT", "mine.md"),
    }
    with pytest.raises(octx.OctxValidationError, match="by hand"):
        release()
    assert tree(KNOWLEDGE) == edited


def test_hand_edits_can_be_released_and_stay_protected():
    pack(PAGES)
    write(KNOWLEDGE, {"a.md": (KNOWLEDGE / "a.md").read_text() + "By hand.\n"})
    (KNOWLEDGE / "b.md").unlink()
    result = release()
    assert documents(result)["a.md"].body.endswith("By hand.\n") and "b.md" not in documents(result)
    assert len(notes(result, "WORKSPACE_EDITED")) == 2
    assert release(bump=None).package_digest == result.package_digest
    assert [Path(issue.path).name for issue in problems({}, bump="minor")] == ["a.md"]
    (KNOWLEDGE / "a.md").unlink()
    assert documents(pack({}, bump="minor"))["a.md"].body == PAGES["a.md"]


def test_a_hand_edit_that_was_made_in_the_source_too_is_no_conflict():
    pack(PAGES)
    write(KNOWLEDGE, {"b.md": (KNOWLEDGE / "b.md").read_text() + "More.\n"})
    assert pack({"b.md": PAGES["b.md"] + "More.\n"}, bump="minor").summary.changed == ["knowledge/b.md"]


def test_a_source_that_is_gone_is_an_error():
    pack(PAGES)
    os.rename("docs", "elsewhere")
    with pytest.raises(octx.OctxUsageError, match="is gone"):
        release()


def test_source_date_epoch_dates_a_new_release(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert pack(PAGES).created_at == "2023-11-14T22:13:20Z"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    assert (pack({}).created_at, release().created_at) == ("2023-11-14T22:13:20Z", "2027-01-15T08:00:00Z")


def test_a_dry_run_reports_the_same_and_writes_nothing():
    write(Path("docs"), PAGES)
    for change in ({}, {"a.md": "new", "d.mdx": "", ".e.md": ""}):
        before = tree(write(Path("docs"), change).parent)
        planned = pack({}, dry_run=True, bump="minor")
        assert (planned.status, tree(Path())) == ("planned", before)
        assert planned.summary == pack({}, bump="minor").summary


def test_a_workspace_without_a_source_only_gains_keys():
    pages = {".hidden.md": "a", "draft.md": "---\ndraft: true\nop: =\n---\nb", "toml.md": "+++\na = 1\n+++\n"}
    write(Path("ws/knowledge"), pages)
    first = octx.create_octx("ws")
    assert {name: doc.body for name, doc in documents(first).items()} == pages | {"draft.md": "b"}
    assert tree(Path("ws/knowledge")) == {name: doc.raw for name, doc in documents(first).items()}
    write(Path("other"), {".octx/state.json": Path("ws/.octx/state.json").read_bytes(), "knowledge/draft.md": "new"})
    second = octx.create_octx("other", version="1.0.1")
    assert (second.asset_id, second.document_ids["knowledge/draft.md"]) == (
        first.asset_id,
        first.document_ids["knowledge/draft.md"],
    )


@pytest.mark.parametrize("state", [b"", b"[]", b'{"asset": 1}', b"<<<<<<< HEAD", b'{"state_version": 99}'])
def test_a_damaged_state_is_named_and_kept(state):
    write(Path(), {STATE: state})
    with pytest.raises(octx.OctxError) as caught:
        pack(PAGES)
    assert (caught.value.code, STATE.read_bytes()) == ("OCTX_STATE_INVALID", state)


@pytest.fixture
def unpacked():
    """Someone else's Package, with an unknown field, an unknown capability and an extension."""
    write(Path("docs.octx-workspace"), {"extensions/com.example/1.0/x.bin": b"\0\xff"})
    files = entries(pack(PAGES).output)
    manifest = json.loads(files["manifest.json"]) | {
        "licence": "CC-BY-4.0",
        "capabilities": {"future": {"version": "1.0"}},
    }
    manifest["release"]["package_digest"] = octx.package_digest(manifest)
    octx.unpack_octx(rezip("theirs.octx", files | {"manifest.json": json.dumps(manifest)}), "theirs")
    return manifest


def test_an_unpacked_package_repacks_losslessly(unpacked):
    write(Path("theirs"), {"knowledge/.DS_Store": "", "extensions/com.example/1.0/.DS_Store": ""})
    result = octx.create_octx("theirs", output="again.octx")
    assert result.package_digest == unpacked["release"]["package_digest"]
    assert entries("again.octx") == entries("theirs.octx")
    assert len(result.document_ids) == 3 and not Path("theirs/.octx").exists()


def test_a_changed_unpacked_package_must_be_derived(unpacked):
    with pytest.raises(octx.DerivationRequired, match="another version"):
        octx.create_octx("theirs", version="9.0.0")
    write(Path("theirs"), {"knowledge/mine.md": "# Mine\n"})
    with pytest.raises(octx.DerivationRequired, match=r"added knowledge/mine\.md"):
        octx.create_octx("theirs")
    result = octx.create_octx("theirs", derive=True, output="mine.octx")
    manifest = json.loads(entries(result.output)["manifest.json"])
    origin = {
        "asset_id": unpacked["asset"]["id"],
        "version": "1.0.0",
        "package_digest": unpacked["release"]["package_digest"],
    }
    assert manifest["asset"]["derived_from"] == origin and result.asset_id != origin["asset_id"]
    assert manifest["licence"] == "CC-BY-4.0"
    assert "capabilities" not in manifest
    assert [note.message.split()[0] for note in notes(result, "FIELD_NOT_KEPT")] == ["capabilities.future"]
    assert "extensions/com.example/1.0/x.bin" in entries(result.output)
    later = octx.create_octx("theirs", bump="patch")
    assert octx.inspect_octx(later.output)["asset"]["derived_from"] == origin
    assert json.loads(entries(later.output)["manifest.json"])["licence"] == "CC-BY-4.0"


def test_a_stale_workspace_does_not_bring_a_withdrawn_file_back():
    write(Path("docs.octx-workspace"), {"extensions/com.example/1.0/secret": "x"})
    pack(PAGES)
    shutil.copytree("docs.octx-workspace", "stale")
    shutil.rmtree("docs.octx-workspace/extensions")
    release()
    shutil.copy(STATE, "stale/.octx/state.json")
    with pytest.raises(octx.OctxValidationError, match="secret: it is left from an earlier Release"):
        octx.create_octx("stale", bump="minor")


def test_chunks_do_not_outlive_the_text_that_they_were_made_of():
    (document_id,) = pack({"a.md": "A secret."}).document_ids.values()
    octx.write_structure("docs.octx-workspace", **structure(document_id))
    release()
    assert [issue.code for issue in problems({"a.md": "Redacted."}, bump="minor")] == ["OCTX_STRUCTURE_STALE"]
    octx.write_structure("docs.octx-workspace", **structure(document_id))
    assert release().report.capabilities["sag-structured"].valid


@pytest.mark.parametrize("output", ["dist/", "docs.octx-workspace/manifest.json", "docs.octx-workspace/knowledge/x.md"])
def test_an_output_cannot_be_a_folder_or_part_of_the_workspace(output):
    with pytest.raises(octx.OctxUsageError):
        pack(PAGES, output=output)


def test_an_output_may_lie_in_a_new_workspace():
    assert octx.validate_octx(pack(PAGES, output="docs.octx-workspace/dist/x.octx").output).valid


def test_a_state_of_version_1_still_gives_its_release():
    shutil.copytree(ROOT / "tests/fixtures/state-1", ".", dirs_exist_ok=True)
    state = json.loads(STATE.read_bytes())
    rebuilt = release(bump=None)
    assert (rebuilt.version, rebuilt.package_digest) == ("1.1.0", state["releases"]["1.1.0"]["package_digest"])
    os.rename("docs/a.md", "docs/moved.md")
    later = pack({"moved.md": Path("docs/moved.md").read_text() + "More.\n", "draft.md": "Finished.\n"}, bump="patch")
    assert later.document_ids["knowledge/moved.md"] == state["documents"]["knowledge/a.md"]
    assert later.document_ids["knowledge/draft.md"] == state["resting"]["knowledge/draft.md"]
    assert "knowledge/internal.md" not in later.document_ids


def test_a_state_of_version_2_still_gives_its_release():
    shutil.copytree(ROOT / "tests/fixtures/state-2", ".", dirs_exist_ok=True)
    state = json.loads(STATE.read_bytes())
    assert release(bump=None).package_digest == state["releases"]["1.1.0"]["package_digest"]
    later = pack({"draft.md": "Finished.\n"}, bump="patch")
    assert set(documents(later)) == {"a.md", "draft.md"}
    assert later.document_ids["knowledge/draft.md"] == state["draft_ids"]["knowledge/draft.md"]
    os.unlink("docs/.octxignore")
    assert [issue.path for issue in problems({}, bump="patch")] == ["private.md"]
