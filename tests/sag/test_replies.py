"""Answers as models really write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from octx_sag.installation.install import import_octx
from octx_sag.providers.chat import ChatRequest, configured_model
from octx_sag.providers.replies import ReasoningFilter, json_answer, without_reasoning
from octx_sag.workflows.answering import Turn, answer, prepare_question, stream_answer
from tests.sag.packages import extraction
from tests.sag.stub_server import Reply

VALUE = {"events": ["a } b", "</think>", "```"]}
JSON = json.dumps(VALUE)


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is: {JSON} Tell me if you need more.",
        f"Here:\r\n```json\r\n{JSON}\r\n```\r\nDone {{really}}.",
        f'<think>Perhaps {{"events": []}}?</think>\n\n{JSON}',
        f'Perhaps {{"events": []}}?\n</think>\n\n{JSON}',
        f'The log quotes {{"port": 80}} and {{"a": oops}}. So: {JSON}',
        f'If nothing were found I would say {{"events": []}}.\n```\n{JSON}\n```',
        f"{JSON}\n\nAgain: {JSON}",
        f"\ufeff{JSON}",
    ],
)
def test_the_json_is_found_among_other_words(text):
    assert json_answer(text, ["events"]) == VALUE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I cannot help.", "no JSON object"),
        (f"<think>Perhaps {JSON}", "no JSON object"),
        (f'Either {JSON} or {{"events": []}}', "several"),
        ('{"events": [{"events": []},\n', "line 2"),
        ('So: {"events": [], "events": []}', "duplicate"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_an_answer_with_no_single_reading_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        json_answer(text, ["events"])


def test_an_answer_about_the_tags_keeps_them():
    text = "Models write <think>\nreasoning\n</think>\nbefore they answer."
    assert without_reasoning(text) == text


@given(st.lists(st.integers(0, 40)), st.sampled_from(["\n<think>Hm [2].</think>\n\n", ""]))
def test_reasoning_is_dropped_however_a_stream_is_cut(cuts, reasoning):
    text, edges = f"{reasoning}<b>Yes</b> [1].", [0, *sorted(cuts), None]
    passing = ReasoningFilter()
    shown = [passing.passed(text[edges[n] : edges[n + 1]]) for n in range(len(edges) - 1)]
    assert "".join(shown) + passing.rest() == "<b>Yes</b> [1]."


def test_an_answer_in_parts_is_read_without_its_thinking(llm):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hi"}]
    llm.script(Reply(body=json.dumps({"choices": [{"message": {"content": parts}}]}).encode()))
    assert configured_model().execute(ChatRequest([])).text == "Hi"


def test_chunks_are_extracted_by_a_reasoning_model(home, publisher, llm, embeddings):
    llm.default = lambda call: f"<think>Let me see.</think>\nSure!\n```json\n{json.dumps(extraction(call))}\n```"
    assert import_octx(home, publisher.release()).state == "ready"


def test_chat_cites_nothing_that_only_the_reasoning_mentions(home, publisher, llm):
    import_octx(home, publisher.release({"a.md": "Holiday is 30 days.", "b.md": "Holiday needs a form."}))
    llm.default = "<think>Passage [2] is beside the point.</think>\n\nThirty days [1]."
    question = prepare_question(home, [Turn("user", "holiday")])
    *pieces, streamed = stream_answer(question, configured_model())
    assert "".join(pieces) == streamed.text
    for given_answer in (streamed, answer(question, configured_model())):
        assert given_answer.text.startswith("Thirty days [1].")
        assert [each["cited"] for each in given_answer.citations] == [True, False]
