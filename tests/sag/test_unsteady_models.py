"""Searching, extracting and chatting with servers that hang, limit their rate, or send their reasoning along."""

import os
import subprocess
import sys
import time

import pytest

from octx_sag.installation.install import import_octx
from octx_sag.providers import endpoint_embedder
from octx_sag.providers.chat import ChatRequest, configured_model
from octx_sag.search.pipeline import search
from octx_sag.workflows.answering import ONLY_WEAK, Turn, answer, prepare_question, stream_answer
from octx_sag.workflows.sources.extraction import extract
from octx_sag.workflows.sources.windows import add_windows
from tests.sag.stub_server import Reply

LIMITED = Reply(status=429, headers={"Retry-After": "0.01"})
LONE_END = "Passage [2] is beside the point.\n</think>\n\nThirty days [1]."


def test_a_search_has_one_deadline_for_all_its_calls(home, publisher, embeddings, monkeypatch):
    import_octx(home, publisher.release())
    monkeypatch.setattr(endpoint_embedder, "QUERY_SECONDS", 0.6)

    def slowly(_):
        time.sleep(0.4)
        return Reply()

    embeddings.default_embedding = slowly
    assert "timed out" in search(home, "holiday").notes[0]


def test_the_next_process_leaves_a_hanging_embedder_alone_for_a_while(home, publisher, embeddings, monkeypatch):
    import_octx(home, publisher.release())
    monkeypatch.setattr(endpoint_embedder, "QUERY_SECONDS", 0.3)
    embeddings.default_embedding = Reply(hang=True)
    search(home, "holiday")
    embeddings.default_embedding = Reply()

    command = [sys.executable, "-c", "from octx_sag.cli import main; main()", "search", "vacation"]
    monkeypatch.setenv("OCTX_SAG_HOME", str(home.path))
    assert b"left alone" in subprocess.check_output(command, stderr=subprocess.STDOUT)
    assert "vacation" not in embeddings.embedded

    os.utime(home.path / "unanswered", (0, 0))
    subprocess.check_output(command)
    assert "vacation" in embeddings.embedded


@pytest.fixture
def window(home, tmp_path):
    (tmp_path / "notes.md").write_text("The lift hums.\n")
    return add_windows(home, tmp_path / "notes.md")[0].window_id


def test_an_extraction_waits_out_a_rate_limit(home, llm, window):
    llm.script(LIMITED, LIMITED, {"entities": [], "knowledge": []})
    assert extract(home, window).state == "admitted"


@pytest.mark.parametrize("failure", [Reply(drop=True), Reply(status=500)])
def test_a_request_that_may_have_run_is_not_sent_again_after_a_rate_limit(home, llm, window, failure):
    llm.script(LIMITED, failure)
    assert extract(home, window).state != "admitted"
    assert len(llm.chat_calls) == 2


def streamed(llm, reply):
    llm.script(reply)
    return list(configured_model().stream(ChatRequest([])))[:-1]


@pytest.mark.parametrize("model", ["deepseek-r1:8b", "Qwen/QwQ-32B", "Qwen3-4B-Thinking-2507"])
def test_a_stream_hides_reasoning_that_the_models_template_opened(llm, monkeypatch, model):
    monkeypatch.setenv("OCTX_SAG_LLM_MODEL", model)
    assert streamed(llm, LONE_END) == ["Thirty ", "days ", "[1]."]
    assert streamed(llm, f"<think>{LONE_END}") == ["Thirty ", "days ", "[1]."]
    assert streamed(llm, "No reasoning.") == ["No reasoning."]


def test_a_model_of_another_name_is_known_by_its_first_answer(llm):
    assert streamed(llm, "As it comes") == ["As ", "it ", "comes"]
    streamed(llm, LONE_END)
    assert streamed(llm, LONE_END) == ["Thirty ", "days ", "[1]."]


def test_chat_tells_the_model_and_the_user_of_weak_matches(home, publisher, llm):
    import_octx(home, publisher.release({"a.md": "Holiday is 30 days.", "b.md": "The lift hums."}))
    llm.default = "Thirty days [1]."
    weak = prepare_question(home, [Turn("user", "gestation days elephant giraffe zebra")])
    *pieces, given = stream_answer(weak, configured_model())
    assert '"weak": true' in llm.chat_calls[-1].prompt
    assert ONLY_WEAK in given.text
    assert given.text.endswith("(weak match)")
    assert "".join(pieces) == given.text

    given = answer(prepare_question(home, [Turn("user", "holiday")]), configured_model())
    assert "weak" not in llm.chat_calls[-1].prompt
    assert "match" not in given.text


def test_a_server_that_refuses_base64_is_asked_for_floats(home, publisher, embeddings):
    refusal = Reply("encoding_format must be float", status=400)
    embeddings.default_embedding = lambda call: Reply() if call.body["encoding_format"] == "float" else refusal
    assert import_octx(home, publisher.release()).state == "ready"


def test_an_error_that_comes_with_http_200_is_named_without_the_key(llm, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_LLM_KEY", "ours")
    llm.script(Reply(body=b'{"error": {"message": "No credit for ours"}}'))
    outcome = configured_model().execute(ChatRequest([]))
    assert outcome.detail == "No credit for [key]"
    assert "ours" not in outcome.raw
