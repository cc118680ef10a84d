"""`/v1`, through the real `openai` client."""

import json

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from octx_sag.installation.install import import_octx
from tests.sag.packages import Publisher
from tests.sag.stub_server import Reply

QUESTION = [{"role": "user", "content": "Who designed the welding robot?"}]
SOURCE = "- [1] Heron arm (handbook 1.0.0, knowledge/heron.md)"


@pytest.fixture
def client(api, home, publisher):
    """It comes before `llm` among a test's arguments, so that installing asks no model."""
    import_octx(home, publisher.release())
    token = api.read("/studio/status")["assistant_token"]
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key=token, max_retries=0) as opened:
        yield opened


def ask(client, messages=QUESTION, model="octx", **options):
    return client.chat.completions.create(model=model, messages=messages, **options)


def passages(call):
    return [json.loads(line) for line in call.prompt.splitlines() if line.startswith("{")]


def test_an_answer_lists_the_sources_that_it_cites(client, llm):
    llm.script("Mara Voss [1], not `list[2]` or [9].")
    answer = ask(client, model="gpt-anything", temperature=0.5, max_completion_tokens=50)
    ChatCompletion.model_validate(answer.to_dict())
    assert answer.choices[0].message.content == f"Mara Voss [1], not `list[2]` or [9].\n\nSources:\n{SOURCE}"
    assert [(each["path"], each["cited"]) for each in answer.citations][:2] == [
        ("knowledge/heron.md", True),
        ("knowledge/mara.md", False),
    ]
    assert (answer.choices[0].finish_reason, answer.usage.total_tokens) == ("stop", 10)
    (call,) = llm.chat_calls
    assert "designed by Mara Voss" in passages(call)[0]["text"]
    assert call.body["model"] == "stub-chat"
    assert call.body["temperature"] == 0.5
    assert call.body["max_completion_tokens"] == 50
    assert client.api_key not in str(call.headers)


def test_a_stream_gives_the_same_text_in_pieces(client, llm):
    llm.default = "Mara Voss designed it [1]."
    chunks = list(ask(client, stream=True, stream_options={"include_usage": True}))
    *middle, usage = [ChatCompletionChunk.model_validate(chunk.to_dict()) for chunk in chunks]
    pieces = [chunk.choices[0].delta.content or "" for chunk in middle]
    assert len(pieces) > 5
    assert "".join(pieces) == ask(client).choices[0].message.content
    assert (middle[-1].choices[0].finish_reason, middle[-1].citations[0]["cited"]) == ("stop", True)
    assert (usage.choices, usage.usage.total_tokens) == ([], 10)
    with client.chat.completions.stream(model="octx", messages=QUESTION) as stream:
        assert stream.get_final_completion().choices[0].message.content.endswith(SOURCE)


def test_an_answer_that_cites_nothing_claims_no_sources(client, llm):
    assert f"OK\n\nPassages consulted:\n{SOURCE}" in ask(client).choices[0].message.content


def test_a_follow_up_finds_the_subject_of_the_last_question(client, llm):
    system = {"role": "developer", "content": "Be brief."}
    follow_up = {"role": "user", "content": [{"type": "text", "text": "Really?"}]}
    ask(client, [system, *QUESTION, {"role": "assistant", "content": "Mara."}, follow_up])
    (call,) = llm.chat_calls
    assert [each["role"] for each in call.body["messages"]] == ["system", "user", "assistant", "user"]
    assert call.body["messages"][0]["content"].startswith("Be brief.")
    assert "heron.md" in passages(call)[0]["source"]


def test_a_model_name_chooses_the_installation_and_titles_stay_text(client, home, tmp_path, request):
    page = "# `![x](http://localhost/x.png)`\n\nA welding robot.\n"
    import_octx(home, Publisher(tmp_path / "other", "other").release({"![y](y).md": page}))
    request.getfixturevalue("llm")
    assert [model.id for model in client.models.list()] == ["octx", "octx/handbook", "octx/other"]
    assert client.models.retrieve("octx/other").id == "octx/other"
    answer = ask(client, model="octx/other")
    assert {each["name"] for each in answer.citations} == {"other"}
    assert "![y]" not in answer.choices[0].message.content
    with pytest.raises(openai.NotFoundError, match="nothing"):
        ask(client, model="octx/nothing")


def test_with_nothing_found_the_model_is_not_asked(client, llm):
    unknown = [{"role": "user", "content": "zzzz"}]
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in ask(client, unknown, stream=True))
    assert streamed == ask(client, unknown).choices[0].message.content == "The installed knowledge has nothing on that."
    assert not llm.calls


def test_failures_of_the_model_reach_the_client(client, llm):
    llm.script(Reply("Mara", finish_reason="length"), Reply(refusal="No."), Reply(status=429), Reply(drop=True))
    assert ask(client).choices[0].finish_reason == "length"
    assert ask(client).choices[0].message.refusal == "No."
    for stream in (False, True):
        with pytest.raises(openai.InternalServerError, match="gave no answer") as raised:
            ask(client, stream=stream)
        assert raised.value.status_code == 502
    llm.script(Reply(body=b'data: {"choices": [{"delta": {"content": "Mara"}}]}\n\ndata: {broken\n\n'))
    with pytest.raises(openai.APIError, match="unreadable"):
        list(ask(client, stream=True))


def test_what_cannot_be_honoured_is_refused(client, llm):
    image = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
    for options in ({"n": 2}, {"response_format": {"type": "json_object"}}, {"messages": []}, {"messages": image}):
        with pytest.raises(openai.BadRequestError):
            ask(client, **options)
    assert not llm.calls


def test_without_a_model_the_error_says_what_to_set(client):
    with pytest.raises(openai.APIStatusError, match="OCTX_SAG_LLM_URL"):
        ask(client)
