"""Text that was taken back is in no later Package, or the build stops."""

import json
import os
import shutil
from pathlib import Path

import pytest

import octx
from tests.core.builders import (
    MODEL,
    PROSE,
    STATE,
    documents,
    entries,
    fresh_checkout,
    holds,
    notes,
    pack,
    release,
    structure,
    write,
)

WORKSPACE = Path("docs.octx-workspace")
SECRET = "The door code is 4711."
PAGE = f"# Office\n\nWe are upstairs.\n\n{SECRET}\n"
CHAT = {"conversation_id": "chat", "messages": [{"content": "Hello"}, {"content": SECRET}]}
EXPLICIT = {"sag-structured": "0.1"}


def redact(file):
    Path(file).write_text(Path(file).read_text().replace(SECRET, "Ask at the desk."))


def stops(workspace=WORKSPACE, **options):
    with pytest.raises(octx.OctxValidationError) as caught:
        octx.create_octx(workspace, **{"bump": "minor"} | options)
    return [(issue.code.removeprefix("OCTX_"), issue.path) for issue in caught.value.report.issues]


def chunked(workspace, document_id, second=SECRET):
    records = structure(document_id)
    records["chunks"][0]["text"] = "We are upstairs."
    records["chunks"][1]["text"] = second
    octx.write_structure(workspace, **records)
    return records


@pytest.fixture(params=["followed", "own", "edited by hand", "unpacked"])
def redacted(request):
    """A workspace whose page was released with chunks and then redacted; its options; and the page's ID."""
    first = (
        octx.create_octx(write(WORKSPACE, {"knowledge/a.md": PAGE})) if request.param == "own" else pack({"a.md": PAGE})
    )
    (document_id,) = first.document_ids.values()
    chunked(WORKSPACE, document_id)
    second = release()
    if request.param == "unpacked":
        redact(octx.unpack_octx(second.output, "theirs") / "knowledge/a.md")
        return Path("theirs"), {"derive": True, "bump": None, "output": "mine.octx"}, document_id
    redact("docs/a.md" if request.param == "followed" else WORKSPACE / "knowledge/a.md")
    return WORKSPACE, {"bump": "minor"}, document_id


@pytest.mark.parametrize("capabilities", [None, EXPLICIT])
def test_chunks_do_not_outlive_a_redaction(redacted, capabilities):
    workspace, options, document_id = redacted
    assert stops(workspace, capabilities=capabilities, **options) == [("STRUCTURE_STALE", "data/chunks.jsonl")]
    chunked(workspace, document_id, "Ask at the desk.")
    assert not holds(octx.create_octx(workspace, capabilities=capabilities, **options), SECRET)


def test_writing_the_old_chunks_again_does_not_help(redacted):
    workspace, options, document_id = redacted
    chunked(workspace, document_id)
    assert stops(workspace, **options) == [("STRUCTURE_STALE", "data/chunks.jsonl")]


def test_events_do_not_outlive_chunks_that_were_redacted_by_hand(redacted):
    workspace, options, _ = redacted
    redact(workspace / "data/chunks.jsonl")
    assert stops(workspace, **options) == [("STRUCTURE_STALE", "data/events.jsonl")]


def test_the_structure_can_be_dropped_or_vouched_for(redacted):
    workspace, options, _ = redacted
    assert octx.create_octx(workspace, keep_structure=True, dry_run=True, **options).report.capabilities
    assert not holds(octx.create_octx(workspace, capabilities={}, **options), SECRET)


def test_structure_that_sat_out_a_release_is_checked_when_it_returns():
    chunked(WORKSPACE, pack({"a.md": PAGE}).document_ids["knowledge/a.md"])
    release()
    redact("docs/a.md")
    release(capabilities={})
    assert stops(capabilities=EXPLICIT) == [("STRUCTURE_STALE", "data/chunks.jsonl")]


def test_first_chunks_are_checked_against_a_source_that_has_moved_on():
    chunked(WORKSPACE, pack({"a.md": PAGE}).document_ids["knowledge/a.md"])
    redact("docs/a.md")
    assert stops() == [("STRUCTURE_STALE", "data/chunks.jsonl")]


def test_vectors_do_not_outlive_their_chunks():
    records = chunked(WORKSPACE, pack({"a.md": PAGE}).document_ids["knowledge/a.md"])
    rows = [(chunk["id"], [1.0, 2.0]) for chunk in records["chunks"]]
    octx.write_vectors(WORKSPACE, "chunks", rows, MODEL)
    release()
    redact("docs/a.md")
    records["chunks"][1]["text"] = "Ask at the desk."
    octx.write_structure(WORKSPACE, **records)
    assert stops() == [("STRUCTURE_STALE", "vectors/chunks.arrow")]
    octx.write_vectors(WORKSPACE, "chunks", rows, MODEL)
    assert release().version == "1.2.0"


@pytest.mark.parametrize("is_followed", [True, False])
def test_messages_go_with_their_page(is_followed):
    other = {"conversation_id": "other", "messages": [{"content": "Fine"}]}
    if is_followed:
        pack({"a.md": ""}, conversations=[CHAT, other])
    else:
        octx.create_octx(WORKSPACE, conversations=[CHAT, other])
    os.unlink(WORKSPACE / "knowledge/chat.md")
    result = release()
    assert not holds(result, SECRET)
    with octx.open_octx(result.output) as package:
        assert [each["conversation_id"] for each in octx.conversation.extract(package)] == ["other"]


@pytest.mark.parametrize("first", [0, 1])
def test_a_conversation_is_redacted_in_both_places_or_not_released(first):
    pack({"a.md": ""}, conversations=[CHAT])
    places = ["knowledge/chat.md", "extensions/com.zleap.conversation/1.0/messages/chat.jsonl"]
    redact(WORKSPACE / places[first])
    assert stops() == [("CONVERSATION_STALE", places[1 - first])]
    redact(WORKSPACE / places[1 - first])
    assert not holds(release(), SECRET)


def test_a_conversation_whose_folder_is_committed_is_rebuilt_in_a_clone():
    first = pack({"a.md": ""}, conversations=[CHAT])
    shutil.copytree(WORKSPACE / "extensions", "committed")
    fresh_checkout()
    assert [code for code, _ in stops()] == ["WORKSPACE_INCOMPLETE"]
    shutil.copytree("committed", WORKSPACE / "extensions")
    assert release(bump=None).package_digest == first.package_digest


@pytest.fixture
def redacted_by_hand():
    pack({"a.md": PAGE, "b.md": PROSE})
    shutil.copytree(WORKSPACE, "colleague")
    redact(WORKSPACE / "knowledge/a.md")
    return release()


@pytest.mark.parametrize("options", [{}, {"source": "docs"}])
def test_a_clone_does_not_undo_a_redaction_made_by_hand(redacted_by_hand, options):
    fresh_checkout()
    assert stops(**options) == [("WORKSPACE_INCOMPLETE", "knowledge/a.md")]
    redact("docs/a.md")
    assert release(bump=None, **options).package_digest == redacted_by_hand.package_digest


def test_nor_does_an_older_workspace(redacted_by_hand):
    shutil.copy(STATE, "colleague/.octx/state.json")
    assert stops("colleague") == [("WORKSPACE_INCOMPLETE", "knowledge/a.md")]


def test_a_lost_edit_can_be_given_up(redacted_by_hand):
    fresh_checkout()
    assert documents(release(discard=["a.md"]))["a.md"].body == PAGE


def test_an_edit_in_an_older_workspace_does_not_bring_its_other_pages_back():
    pack({"a.md": PAGE, "b.md": PROSE})
    shutil.copytree(WORKSPACE, "colleague")
    redact("docs/a.md")
    release()
    shutil.copy(STATE, "colleague/.octx/state.json")
    write(Path("colleague"), {"knowledge/mine.md": "# Mine\n"})
    assert not holds(octx.create_octx("colleague", bump="minor"), SECRET)


def test_a_page_deleted_by_hand_stays_out():
    pack({"a.md": PAGE, "b.md": PROSE})
    os.unlink(WORKSPACE / "knowledge/a.md")
    release()
    assert not holds(pack({"c.md": "New."}, bump="minor"), SECRET)
    fresh_checkout()
    os.rename("docs/a.md", "docs/moved.md")
    result = release()
    assert result.summary.left_out == {"moved.md": "deleted by hand"}
    assert len(notes(result, "WORKSPACE_EDITED")) == 1
    assert holds(release(discard=["knowledge/moved.md"]), SECRET)


def test_a_page_that_includes_one_redacted_by_hand_stops_the_build():
    pack({"a.md": PAGE, "b.md": "![[a]]\n"})
    redact(WORKSPACE / "knowledge/a.md")
    assert stops() == [("WORKSPACE_CONFLICT", "b.md")]
    redact(WORKSPACE / "knowledge/b.md")
    assert not holds(release(), SECRET)


def test_an_image_goes_when_its_link_is_removed_by_hand():
    pack({"a.md": "![](i.png) ![](j.png)", "i.png": SECRET, "j.png": "kept"}, images=True)
    page = WORKSPACE / "knowledge/a.md"
    page.write_text(page.read_text().replace("![](i.png)", ""))
    result = release()
    assert not holds(result, SECRET)
    assert holds(result, "kept")


def test_attachments_do_not_vanish_in_a_clone():
    write(Path(), {"table.csv": "1,2"})
    attachments = [{"source": "table.csv", "document": "a.md"}]
    first = pack({"a.md": "![](i.png)", "i.png": "png"}, images=True, attachments=attachments)
    (path,) = [name for name in entries(first.output) if name.endswith("table.csv")]
    fresh_checkout()
    assert stops() == [("WORKSPACE_INCOMPLETE", path)]
    assert release(bump=None, attachments=attachments).package_digest == first.package_digest
    fresh_checkout()
    assert path not in entries(release(discard=["extensions/"]).output)


def test_attachments_can_be_deleted_where_they_are():
    write(Path(), {"table.csv": SECRET})
    pack({"a.md": ""}, attachments=[{"source": "table.csv", "document": "a.md"}])
    shutil.rmtree(WORKSPACE / "extensions")
    assert not holds(release(), SECRET)


def test_a_state_of_version_1_knows_what_was_done_by_hand(redacted_by_hand):
    state = json.loads(STATE.read_bytes())
    del state["edited_by_hand"], state["linked_images"], state["source"]["includes"]
    del state["files"]["knowledge/b.md"], state["documents"]["knowledge/b.md"]
    STATE.write_text(json.dumps(state | {"state_version": 1, "by_hand": ["knowledge/a.md", "knowledge/b.md"]}))
    fresh_checkout()
    assert stops() == [("WORKSPACE_INCOMPLETE", "knowledge/a.md")]
    redact("docs/a.md")
    assert set(documents(release())) == {"a.md"}
