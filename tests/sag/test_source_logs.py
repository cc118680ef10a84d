"""From a real log to candidates: windows, secrets, answers, and deleting it all again."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from octx.logs import MASK
from octx_sag.errors import Conflict, Refused
from octx_sag.installation.install import import_octx
from octx_sag.storage.sources import put_window
from octx_sag.workflows.items import get_item, list_items
from octx_sag.workflows.sources.catalog import get_entity
from octx_sag.workflows.sources.extraction import admit_answer, cancel_extraction, extract, list_extractions
from octx_sag.workflows.sources.links import answer_link, get_link, prepare_link
from octx_sag.workflows.sources.windows import Upload, add_window, add_windows, delete_window, list_windows
from tests.core.log_builders import chatgpt, chatgpt_message, claude, claude_tool, lines
from tests.sag.knowledge_builders import carrier
from tests.sag.made_up_secrets import GITHUB_TOKEN, scrambled
from tests.sag.packages import sag
from tests.sag.source_support import SAME, answer, entity, knowledge, quote, retain, statement, tern, text_window
from tests.sag.stub_server import Reply

GOOD = answer([entity("Tern")], [knowledge(statement("Tern"))])


def turns(first, last):
    """A session's records: a question and an answer of about 300 bytes for each number."""
    roles = ("user", "assistant")
    return lines(*(claude(role, f"Tern {n} " + "word " * 60) for n in range(first, last) for role in roles))


def about_the_first_excerpt(call):
    ref = json.loads(call.prompt)["excerpts"][0]["ref"]
    return answer([entity("Tern", quote("Tern", ref))], [knowledge(statement("Tern", quote("Tern", ref)))])


def files_holding(home, text):
    return [path.name for path in home.path.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_log_is_recognised_from_its_content_and_other_json_stays_a_text(home):
    assert text_window(home, turns(0, 1).decode(), "session.txt").origin.log_format == "claude-code"
    assert text_window(home, '{"level": "info", "message": "Started"}', "app.log").origin.format == "text"
    assert text_window(home, '{"name": "shop"}', "package.json").origin.format == "text"
    with pytest.raises(Refused, match="not valid JSON"):
        text_window(home, '[{"title": "Slow build", "mapping": {', "conversations.json")
    with pytest.raises(Refused, match="no message"):
        text_window(home, json.dumps([chatgpt("Slow build")]), "conversations.json")


def test_an_export_is_listed_and_chosen_from(home, tmp_path):
    export = tmp_path / "conversations.json"
    export.write_text(json.dumps([chatgpt(title, chatgpt_message("user", f"{title}?")) for title in ("Tern", "Wren")]))
    assert "Wren" in sag(home, "source", "add", export, exit_code=1)
    listed = sag(home, "source", "conversations", export, "--json")["conversations"]
    assert [each["title"] for each in listed] == ["Tern", "Wren"]
    added = sag(home, "source", "add", export, "--conversation", "2", "--json")
    assert [(each["ref"], each["text"]) for each in added["excerpts"]] == [("M1", "Wren?")]
    assert "conversations.json › Wren" in sag(home, "source", "list")


def test_a_long_tool_result_keeps_its_ends_and_its_error(home):
    output = "first\n" + "compiling\n" * 5000 + "error: no cache\n" + "linking\n" * 5000 + "last"
    window = add_window(home, Upload("s.jsonl", lines(*claude_tool("Bash", {}, output))))
    result = window.excerpts[1].text
    assert len(result) < 2100
    assert all(kept in result for kept in ("first", "error: no cache", "last"))
    assert window.limitations == ["Long excerpts were shortened at […]: 1."]


def test_a_long_log_is_split_before_the_users_turns_and_nothing_is_lost(home, tmp_path):
    (tmp_path / "s.jsonl").write_bytes(turns(0, 600))
    windows = sag(home, "source", "add", tmp_path / "s.jsonl", "--json")["windows"]
    assert len(windows) == 2
    assert [each["ref"] for window in windows for each in window["excerpts"]] == [f"L{n}" for n in range(1, 1201)]
    assert windows[1]["excerpts"][0]["role"] == "user"
    assert windows[1]["lines"] == [[windows[0]["lines"][0][1] + 1, 1200]]


def test_a_long_text_with_no_blank_line_is_split_between_lines(home):
    text = "\n".join(f"Line {number}" for number in range(1000))
    windows = add_windows(home, Upload("notes.txt", text.encode()), size=2048)
    assert len(windows) == 5
    assert "\n".join(each.text for window in windows for each in window.excerpts) == text


def test_one_command_goes_from_a_log_to_candidates_and_sends_nothing_twice(home, llm, tmp_path):
    log = tmp_path / "s.jsonl"
    log.write_bytes(turns(0, 9))
    llm.default = about_the_first_excerpt
    llm.script("I cannot help.")
    command = ("source", "learn", log, "--window-size", "2", "--json")
    assert len(sag(home, *command, exit_code=1)["knowledge_ids"]) == 2
    assert len(sag(home, *command)["knowledge_ids"]) == 1
    assert sag(home, *command)["knowledge_ids"] == []
    assert len(llm.calls) == 4
    log.write_bytes(turns(0, 10))
    sag(home, *command)
    assert [each["ref"] for each in json.loads(llm.calls[-1].prompt)["excerpts"]] == ["L19", "L20"]
    assert [each.status for each in list_items(home).items] == ["candidate"] * 4


def test_learning_stops_sending_once_the_endpoint_fails(home, llm, tmp_path):
    (tmp_path / "s.jsonl").write_bytes(turns(0, 9))
    llm.default = Reply("Bad key", status=401)
    assert "Bad key" in sag(home, "source", "learn", tmp_path / "s.jsonl", "--window-size", "2", exit_code=1)
    assert len(llm.calls) == 1


def test_a_pasted_token_reaches_neither_the_model_nor_the_home(home, llm, tmp_path):
    # The second stands where the output is cut short.
    cut_through = "x" * 760 + f" {GITHUB_TOKEN} " + "y" * 5000
    log = lines(claude("user", f"Tern wants {GITHUB_TOKEN}"), *claude_tool("Bash", {}, cut_through))
    (tmp_path / "s.jsonl").write_bytes(log)
    llm.default = GOOD
    assert "Credentials were masked: 2." in sag(home, "source", "learn", tmp_path / "s.jsonl")
    assert GITHUB_TOKEN[:12] not in llm.calls[0].prompt
    assert files_holding(home, GITHUB_TOKEN[:12]) == []


def test_a_private_key_is_masked_though_only_its_middle_is_chosen(home):
    body = [scrambled(64, seed=line) for line in range(6)]
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *body, "-----END RSA PRIVATE KEY-----"])
    assert [each.text for each in text_window(home, f"{key}\n\nAfter.").excerpts] == [MASK, "After."]
    [after] = text_window(home, f"{key}\n\nAfter.", lines=[(3, 10)]).excerpts
    assert (after.ref, after.text) == ("L10", "After.")


def test_a_window_that_was_frozen_with_a_token_does_not_send_it(home):
    window = text_window(home, "Tern")
    unmasked = window.excerpts[0].model_copy(update={"text": f"Tern wants {GITHUB_TOKEN}"})
    with home.write() as db:
        put_window(db, window.model_copy(update={"excerpts": [unmasked]}))
    assert f"Tern wants {MASK}" in sag(home, "source", "prompt", window.window_id)


def test_a_quote_of_a_tool_is_an_observation(home):
    window = add_window(home, Upload("s.jsonl", lines(*claude_tool("Bash", {}, "Tern is down"))))
    found = answer([entity("Tern", quote("Tern", "L2"))], [knowledge(statement("Tern", quote("is down", "L2")))])
    [item] = admit_answer(home, window.window_id, found).knowledge_ids
    assert get_item(home, item).head.content.evidence[0].basis == "direct_observation"


def test_an_upload_stays_available_and_adding_it_again_makes_no_twin(home):
    upload = Upload("C:\\notes\\tern.md", b"One.\n\nTern is slow.\n")
    [window] = add_windows(home, upload, lines=[(3, 3)], reuse=True)
    assert add_windows(home, upload, lines=[(3, 3)], reuse=True) == [window]
    [listed] = list_windows(home).items
    assert (listed.source_name, listed.source.status) == ("tern.md", "available")


def test_a_window_of_an_installed_document_names_its_package(home, publisher):
    import_octx(home, publisher.release(), embed=False)
    add_window(home, "knowledge/leave.md", asset="handbook")
    assert list_windows(home).items[0].source_name == "knowledge/leave.md (handbook 1.0.0)"


def test_an_answer_in_prose_with_slips_is_admitted_but_quotes_stay_exact(home):
    tern = entity("Tern", quote("Tern", "l1", occurrence="0"), level="Component", qualifiers="EU", component="")
    claim = statement("Tern", quote("is slow", basis="Source assertion"), modality="Descriptive")
    found = answer([tern, entity("Wren", quote("tern"))], [knowledge(claim)])
    text = f"<think>Hm.</think>Here is the result:\n```json\n{found}\n```\nTell me if you need more."
    extraction = admit_answer(home, text_window(home, "Tern is slow.").window_id, text)
    assert len(extraction.knowledge_ids) == 1
    assert get_entity(home, *extraction.entity_ids).entity.qualifiers == ["EU"]
    assert (extraction.rejections[0].about, extraction.rejections[0].reason) == ("Wren", "quote_mismatch")


@pytest.mark.parametrize(
    ("given", "exit_code", "told"),
    [(answer([entity("Ghost")]), 1, "Nothing in the answer could be kept"), (answer(), 0, "Nothing was found")],
)
def test_an_answer_that_leaves_nothing_says_so_and_keeps_the_window_open(home, given, exit_code, told):
    window = text_window(home, "Tern is slow.").window_id
    for options in (["--dry-run"], []):
        assert told in sag(home, "source", "admit", window, "-", *options, input=given, exit_code=exit_code)
    assert admit_answer(home, window, GOOD).knowledge_ids


def test_a_server_with_no_json_schema_is_asked_without_one(home, llm):
    llm.default = lambda call: Reply(status=400) if "response_format" in call.body else GOOD
    assert extract(home, text_window(home, "Tern is slow.").window_id).knowledge_ids


def test_a_cancelled_extraction_keeps_nothing_of_its_late_answer(home, llm):
    window = text_window(home, "Tern is slow.").window_id
    llm.script(Reply(GOOD, hang=True))
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(extract, home, window)
        llm.wait_for_calls(1)
        [running] = list_extractions(home, window)
        cancel_extraction(home, running.extraction_id)
        llm.release()
        assert call.result().state == "cancelled"
    assert running.state == "running"
    assert list_items(home).items == []
    with pytest.raises(Conflict, match="already ended"):
        cancel_extraction(home, admit_answer(home, window, GOOD).extraction_id)


def test_a_deleted_windows_text_is_in_no_file_and_its_quotes_go_on_request(home, llm, tmp_path):
    (tmp_path / "a.md").write_text("Tern, the quoted-marker, is near the private-marker.")
    window = add_window(home, tmp_path / "a.md", request_id="add").window_id
    mentioned = entity("Tern", quote("Tern"), quote("quoted-marker"))
    claim = statement("Tern", quote("the quoted-marker"), quote("private-marker, misquoted"))
    llm.script(answer([mentioned], [knowledge(claim)]))
    extraction = extract(home, window, request_id="extract")
    carrier(home, retain(home, *extraction.knowledge_ids))
    review = prepare_link(home, *extraction.entity_ids, tern(home), request_id="link").review_id
    answer_link(home, review, json.dumps(SAME | {"rationale": "Both are near the private-marker."}))
    assert files_holding(home, "private-marker")

    printed = sag(home, "source", "delete", window, "--yes")
    assert files_holding(home, "private-marker") == []
    assert extraction.knowledge_ids[0][-8:] in printed
    assert "--quotes" in printed
    assert files_holding(home, "quoted-marker")
    with pytest.raises(Conflict, match="deleted"):
        add_window(home, tmp_path / "a.md", request_id="add")

    assert delete_window(home, window, quotes=True, confirm=True).quoted_by == []
    assert files_holding(home, "quoted-marker") == []
    assert get_item(home, *extraction.knowledge_ids).status == "retained"
    assert get_link(home, review).suggestion.verdict == "same_object"
    assert "«[removed]»" in sag(home, "source", "evidence", *extraction.knowledge_ids)
    assert "erased" in sag(home, "link", "show", review, "--call")


def test_an_answer_that_arrives_after_the_deletion_is_not_archived(home, llm):
    window = text_window(home, "Tern has a private-marker.").window_id
    llm.script(Reply(answer([entity("Tern", quote("private-marker"))]), hang=True))
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(extract, home, window)
        llm.wait_for_calls(1)
        delete_window(home, window, confirm=True)
        llm.release()
        assert call.result().state == "failed"
    assert files_holding(home, "private-marker") == []
