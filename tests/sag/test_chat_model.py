"""The language-model client sends once, and reports whatever came of it."""

import json

import pytest

from octx_sag.errors import SagError
from octx_sag.providers.chat import ChatRequest, Outcome, configured_model, json_answer
from tests.sag.stub_server import Reply

REQUEST = ChatRequest([{"role": "user", "content": "Hello"}])
OUTCOMES = [
    (Reply("Hi there"), "completed", "Hi there"),
    (Reply(refusal="No."), "refused", None),
    (Reply("Hi", finish_reason="content_filter"), "refused", "Hi"),
    (Reply('{"a": ', finish_reason="length"), "cut_off", '{"a": '),
    (Reply(status=429), "http_error", None),
    (Reply(status=500, body=b"<html>"), "http_error", None),
    (Reply(status=307, headers={"Location": "/v1/chat/completions"}), "http_error", None),
    (Reply(drop=True), "connection_error", None),
    (Reply(body=b"data: {\n\n"), "unreadable", None),
]


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [*OUTCOMES, (Reply(body=b'{"choices": []}'), "unreadable", None), (Reply(None), "unreadable", None)],
)
def test_one_call_gives_an_outcome_that_can_be_archived(llm, reply, status, text):
    llm.script(reply)
    outcome = configured_model().execute(REQUEST)
    assert (outcome.status, outcome.text) == (status, text)
    assert Outcome.from_dict(json.loads(json.dumps(outcome.to_dict()))) == outcome
    assert len(llm.calls) == 1


@pytest.mark.parametrize(("reply", "status", "text"), [*OUTCOMES, (Reply("Hi", finish_reason=None), "cut_off", "Hi")])
def test_a_stream_gives_its_pieces_and_then_the_outcome(llm, reply, status, text):
    llm.script(reply)
    *pieces, outcome = configured_model().stream(REQUEST)
    assert outcome.status == status
    assert "".join(pieces) == (text or "")
    assert (outcome.text or None) == text
    assert len(llm.calls) == 1


def test_a_time_out_is_an_outcome(llm, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_LLM_TIMEOUT", "0.2")
    llm.script(Reply(hang=True))
    assert configured_model().execute(REQUEST).status == "timeout"
    llm.wait_for_calls(1)
    assert len(llm.calls) == 1


def test_the_outcome_keeps_the_usage_and_the_body(llm):
    outcome = configured_model().execute(ChatRequest(REQUEST.messages, schema={"type": "object"}, temperature=0))
    assert outcome.usage["total_tokens"] == 10
    assert json.loads(outcome.raw)["choices"][0]["message"]["content"] == "OK"
    assert llm.calls[0].body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert llm.calls[0].body["temperature"] == 0


def test_a_key_that_the_server_quotes_stays_out_of_the_outcome(llm, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_LLM_KEY", "sk-marker")
    llm.script(lambda call: Reply(f"{call.headers['authorization']} is wrong", status=401))
    outcome = configured_model().execute(REQUEST)
    assert outcome.detail == "Bearer [key] is wrong"
    assert "sk-marker" not in json.dumps(outcome.to_dict())


def test_settings_meant_for_openai_are_not_sent_elsewhere(llm, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "marker")
    configured_model().execute(REQUEST)
    assert "marker" not in str(llm.calls[0].headers)


@pytest.mark.parametrize("name", ["X-Gateway-Key", "Authorization", "authorization"])
def test_headers_meant_for_openai_are_not_sent_elsewhere(llm, monkeypatch, name):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: marker\n {name} : marker")
    monkeypatch.setenv("OCTX_SAG_LLM_KEY", "ours")
    configured_model().execute(REQUEST)
    assert "marker" not in str(llm.calls[0].headers)
    assert llm.calls[0].headers["authorization"] == "Bearer ours"


def test_an_openai_key_alone_configures_no_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "marker")
    assert configured_model() is None


@pytest.mark.parametrize(("name", "value"), [("MODEL", ""), ("URL", "localhost:1"), ("TIMEOUT", "soon"), ("KEY", "é")])
def test_a_bad_setting_is_named(llm, monkeypatch, name, value):
    monkeypatch.setenv(f"OCTX_SAG_LLM_{name}", value)
    with pytest.raises(SagError, match=f"OCTX_SAG_LLM_{name}"):
        configured_model()


def test_an_answer_is_read_with_or_without_a_code_fence():
    assert json_answer('```json\n{"a": 1}\n```\n') == json_answer(' {"a": 1}') == {"a": 1}
    with pytest.raises(ValueError, match="duplicate"):
        json_answer('{"a": 1, "a": 2}')
