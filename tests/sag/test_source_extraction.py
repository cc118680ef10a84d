"""Extraction against a stub server: what is sent, what is archived, and what a crash leaves."""

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused, Unreadable
from octx_sag.workflows.items import get_item, list_items
from octx_sag.workflows.sources.catalog import list_entities
from octx_sag.workflows.sources.extraction import (
    admit_answer,
    extract,
    extraction_call,
    get_extraction,
    list_extractions,
    preview_admission,
    resume_extraction,
)
from tests.sag.source_support import answer, damage, die_at, entity, knowledge, mid_call, statement, text_window
from tests.sag.stub_server import Reply

ANSWER = answer([entity("Tern"), entity("Ghost")], [knowledge(statement("Tern")), knowledge(statement("Ghost"))])


@pytest.fixture
def window(home):
    return text_window(home, "Tern is slow.\n\nThe password is hunter2.", "private-name.md", lines=[(1, 1)]).window_id


def test_only_chosen_excerpts_are_sent_and_valid_parts_become_candidates(home, llm, window, tmp_path):
    llm.script(f"```json\n{ANSWER}\n```")
    extraction = extract(home, window)
    sent = str(llm.chat_calls[0].body)
    assert "Tern is slow." in sent
    assert not any(secret in sent for secret in ("hunter2", "private-name", str(tmp_path), window))
    assert extraction.state == "admitted"
    assert extraction.model == "stub-chat"
    assert len(extraction.rejections) == 4
    (item,) = (get_item(home, each) for each in extraction.knowledge_ids)
    assert (item.status, item.head.content.entity_ids) == ("candidate", extraction.entity_ids)
    call = extraction_call(home, extraction.extraction_id)
    assert call.request.messages == llm.chat_calls[0].body["messages"]
    assert "Ghost" in call.outcome.raw


def test_a_handed_in_answer_is_admitted_alike(home, llm, window):
    llm.script(ANSWER)
    sent = extract(home, text_window(home, "Tern is slow.").window_id)
    assert preview_admission(home, window, ANSWER).rejections == sent.rejections
    assert list_extractions(home, window) == []
    handed = admit_answer(home, window, ANSWER, model="my assistant")
    assert handed.rejections == sent.rejections
    assert len(handed.knowledge_ids) == 1
    assert handed.model == "my assistant"
    assert extraction_call(home, handed.extraction_id).outcome.text == ANSWER
    assert len(llm.chat_calls) == 1


def test_an_empty_result_is_valid(home, window):
    extraction = admit_answer(home, window, answer())
    assert extraction.state == "admitted"
    assert extraction.entity_ids == []
    assert extraction.rejections == []


@pytest.mark.parametrize(
    ("reply", "archived", "cause"),
    [
        (Reply(refusal="Not this."), "Not this.", "refused"),
        (Reply(ANSWER, finish_reason="length"), "Ghost", "cut off"),
        (Reply(ANSWER[:-5]), "Ghost", "not one JSON value"),
        (Reply('{"facts": []}'), "facts", "entities and knowledge"),
        (Reply(body=b"<html>Gateway</html>"), "Gateway", "unreadable"),
        (Reply("Overloaded", status=503), "Overloaded", "503"),
    ],
)
def test_refused_or_malformed_output_is_archived_and_never_retried(home, llm, window, reply, archived, cause):
    llm.script(reply, ANSWER)
    failed = extract(home, window)
    assert (failed.state, cause in failed.detail) == ("failed", True)
    assert archived in extraction_call(home, failed.extraction_id).outcome.raw
    assert resume_extraction(home, failed.extraction_id) == failed
    assert len(llm.chat_calls) == 1
    assert list_entities(home).items == []
    assert list_items(home).items == []
    again = extract(home, window)
    assert (again.state, again.retry_of) == ("admitted", failed.extraction_id)


def test_a_process_killed_after_dispatch_is_unknown_and_nothing_sends_again(home, llm, window):
    llm.script(Reply(ANSWER, hang=True), ANSWER)
    with mid_call(llm, home, "source", "extract", window):
        (running,) = list_extractions(home, window)
        assert running.state == resume_extraction(home, running.extraction_id).state == "running"
        with pytest.raises(Conflict, match="still running"):
            extract(home, window, confirm=True)
    assert get_extraction(home, running.extraction_id).state == "unknown"
    assert resume_extraction(home, running.extraction_id).state == "unknown"
    call = extraction_call(home, running.extraction_id)
    assert (call.request.messages, call.outcome) == (llm.chat_calls[0].body["messages"], None)
    with pytest.raises(ConfirmationRequired):
        extract(home, window)
    assert len(llm.chat_calls) == 1

    retry = extract(home, window, confirm=True)
    assert retry.state == "admitted"
    assert retry.retry_of == running.extraction_id
    assert len(llm.chat_calls) == 2
    assert [each.state for each in list_extractions(home, window)] == ["unknown", "admitted"]
    assert list((home.path / "running").iterdir()) == []


def test_a_process_killed_during_admission_is_resumed_from_the_archive(home, llm, window):
    llm.script(ANSWER)
    die_at("INSERT INTO knowledge_revisions", home, "source", "extract", window)
    (lost,) = list_extractions(home, window)
    assert (lost.state, list_entities(home).items) == ("unknown", [])
    with pytest.raises(Conflict, match="Resume it"):
        extract(home, window, confirm=True)
    assert resume_extraction(home, lost.extraction_id) == resume_extraction(home, lost.extraction_id)
    assert len(list_entities(home).items) == 1
    assert len(list_items(home).items) == 1
    assert len(llm.chat_calls) == 1


def test_a_window_is_extracted_once(home, llm, window):
    llm.default = ANSWER
    assert extract(home, window, request_id="r") == extract(home, window, request_id="r")
    with pytest.raises(Refused, match="already extracted"):
        extract(home, window)
    assert len(llm.chat_calls) == 1


def test_a_changed_source_is_not_sent(home, llm, window, tmp_path):
    (tmp_path / "private-name.md").write_text("Tern is fast.")
    with pytest.raises(Refused, match="version_mismatch"):
        extract(home, window)
    assert (llm.chat_calls, list_extractions(home, window)) == ([], [])


def test_a_damaged_archive_is_not_taken_for_a_missing_outcome(home, window):
    extraction = admit_answer(home, window, ANSWER)
    damage(home, "model_calls", "outcome")
    with pytest.raises(Unreadable):
        extraction_call(home, extraction.extraction_id)
