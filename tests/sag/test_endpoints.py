"""The servers that people run: their limits, their refusals, and the way to them."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from octx_sag.installation.catalog import describe_installation
from octx_sag.installation.install import import_octx
from octx_sag.providers import endpoint_embedder
from octx_sag.providers.chat import ChatRequest, configured_model
from octx_sag.providers.endpoint import Endpoint, ProviderError, TextsRefused
from octx_sag.providers.endpoint_embedder import EndpointEmbedder
from octx_sag.search.pipeline import search
from tests.sag.packages import extraction
from tests.sag.stub_server import Reply, StubServer, bag_of_words

HELLO = [{"role": "user", "content": "Hello"}]
MANY_PAGES = {f"{number}.md": f"Page {number} is about the topic t{number}." for number in range(70)}


@pytest.fixture(autouse=True)
def _own_network_settings(monkeypatch):
    monkeypatch.setattr("octx_sag.providers.retries._FIRST_PAUSE_SECONDS", 0.001)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def refusing(is_refused, status, message):
    return lambda call: Reply(message, status=status) if is_refused(call.body["input"]) else Reply()


def embedder_at(stub, **settings):
    return EndpointEmbedder(Endpoint(stub.url, "stub-embed", **settings))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_text_for_this_machine_goes_to_no_proxy(llm, monkeypatch, host, variable):
    with StubServer() as proxy:
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("OCTX_SAG_LLM_URL", llm.url.replace("127.0.0.1", host))
        assert configured_model().execute(ChatRequest(HELLO)).text == "OK"
        assert proxy.calls == []


@pytest.mark.parametrize("scheme", ["socks", "socks4", "socks5", "socks5h"])
def test_a_socks_variable_does_not_concern_this_machine(llm, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", llm.url.replace("http", scheme).removesuffix("/v1"))
    assert configured_model().execute(ChatRequest(HELLO)).text == "OK"


@pytest.fixture
def remote(llm, monkeypatch):
    """The stub, taken for a server elsewhere."""
    monkeypatch.setattr("octx_sag.providers.connections._is_this_machine", lambda _: False)
    return llm


def test_another_machine_is_reached_through_the_proxy(remote, monkeypatch):
    with StubServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        configured_model().execute(ChatRequest(HELLO))
        assert len(proxy.calls) == 1
    assert remote.calls == []


def test_a_proxy_that_cannot_be_used_is_explained_without_its_password(remote, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", remote.url.replace("http://", "socks://me:marker@").removesuffix("/v1"))
    model = configured_model()
    for outcome in (model.execute(ChatRequest(HELLO)), *model.stream(ChatRequest(HELLO))):
        assert outcome.status == "connection_error"
        assert "ALL_PROXY" in outcome.detail
        assert "marker" not in outcome.detail


@pytest.mark.parametrize("operation", ["", "/", "/chat/completions"])
def test_an_azure_url_keeps_its_query_and_gets_its_key(llm, monkeypatch, operation):
    monkeypatch.setenv("OCTX_SAG_LLM_URL", f"{llm.url}/deployments/d{operation}?api-version=2024-10-21")
    monkeypatch.setenv("OCTX_SAG_LLM_KEY", "ours")
    configured_model().execute(ChatRequest(HELLO))
    [call] = llm.calls
    assert call.path == "/v1/deployments/d/chat/completions"
    assert call.query == "api-version=2024-10-21"
    assert call.headers["api-key"] == "ours"


def like_a_reasoning_model(call):
    if "max_tokens" in call.body:
        return Reply("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", status=400)
    if "temperature" in call.body:
        return Reply("Unsupported value: 'temperature' does not support 0 with this model.", status=400)
    return "Hi"


def test_parameters_that_a_reasoning_model_refuses_are_adapted_once(llm):
    llm.default = like_a_reasoning_model
    request = ChatRequest(HELLO, temperature=0, max_tokens=50)
    outcome = configured_model().execute(request)
    assert outcome.text == "Hi"
    assert outcome.adapted == ["max_tokens", "temperature"]
    assert llm.calls[-1].body["max_completion_tokens"] == 50
    llm.calls.clear()
    assert list(configured_model().stream(request))[-1].text == "Hi"
    assert len(llm.calls) == 1


def test_a_stream_asks_for_usage_unless_the_server_refuses_that(llm):
    list(configured_model().stream(ChatRequest(HELLO)))
    assert llm.calls[0].body["stream_options"] == {"include_usage": True}
    llm.default = lambda call: Reply("Extra: stream_options", status=422) if "stream_options" in call.body else "Hi"
    *pieces, outcome = configured_model().stream(ChatRequest(HELLO))
    assert pieces == ["Hi"]
    assert outcome.status == "completed"


def test_a_request_that_fails_for_another_reason_does_not_cost_later_ones_their_schema(llm):
    llm.script(Reply("Too many tokens", status=400), Reply("Too many tokens", status=400))
    request = ChatRequest(HELLO, schema={"type": "object"})
    assert configured_model().execute(request).http_status == 400
    configured_model().execute(request)
    assert "response_format" in llm.calls[-1].body


def test_a_trickle_of_bytes_does_not_evade_the_time_out(llm, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_LLM_TIMEOUT", "0.5")
    llm.default = Reply(trickle=True)
    assert configured_model().execute(ChatRequest(HELLO)).status == "timeout"
    assert list(configured_model().stream(ChatRequest(HELLO)))[-1].status == "timeout"


def test_a_rate_limit_is_waited_out_while_indexing(home, publisher, llm, embeddings):
    limited = [Reply(status=429, headers={"Retry-After": "0.01"})] * 8
    llm.script(*limited)
    llm.script_embeddings(*limited)
    llm.default = extraction
    assert import_octx(home, publisher.release({"a.md": "The lift hums."})).state == "ready"


def test_an_account_with_no_credit_is_not_waited_for(stub):
    stub.default_embedding = Reply(status=429, body=json.dumps({"error": {"code": "insufficient_quota"}}).encode())
    with pytest.raises(ProviderError, match="HTTP 429"):
        embedder_at(stub).embed(["a"])
    assert len(stub.calls) == 1


def test_a_batch_that_is_too_large_is_split_and_the_size_remembered(stub):
    stub.default_embedding = refusing(lambda texts: len(texts) > 10, 400, "batch size is invalid")
    embedder, texts = embedder_at(stub), [f"w{number}" for number in range(32)]
    assert np.array_equal(embedder.embed(texts), [bag_of_words(text) for text in texts])
    stub.calls.clear()
    embedder.embed(texts)
    assert [len(call.body["input"]) for call in stub.calls] == [8] * 4


@pytest.mark.parametrize("words", [300, 3000])
def test_a_text_that_is_too_long_is_embedded_in_pieces_down_to_its_end(stub, words):
    too_large = "input is too large to process. increase the physical batch size"
    stub.default_embedding = refusing(lambda texts: max(map(len, texts)) > 500, 500, too_large)
    embedder = embedder_at(stub)
    short, long = embedder.embed(["start", "start " * words + "finish"])
    assert short @ bag_of_words("start") == 1
    assert long @ bag_of_words("finish") > 0
    assert np.linalg.norm(long) == pytest.approx(1)
    stub.calls.clear()
    embedder.embed(["start"] * 32)
    assert len(stub.calls) == 1
    assert embedder.embed_query("start " * words) @ bag_of_words("start") == 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_that_is_refused_in_every_form_leaves_the_others_their_vectors(stub, status):
    stub.default_embedding = refusing(lambda texts: any("poison" in text for text in texts), status, "No.")
    with pytest.raises(TextsRefused) as refused:
        embedder_at(stub).embed(["one", "some words " * 30 + "poison", "three"])
    assert list(refused.value.causes) == [1]
    assert list(refused.value.vectors) == [0, 2]


def test_a_server_that_refuses_everything_stops_the_run(stub):
    stub.default_embedding = Reply("No such model", status=400)
    with pytest.raises(ProviderError, match="No such model") as failure:
        embedder_at(stub).embed(["word"] * 32)
    assert not isinstance(failure.value, TextsRefused)
    assert len(stub.calls) < 10


def test_a_refused_chunk_is_named_and_all_others_are_embedded(home, publisher, embeddings):
    embeddings.default_embedding = refusing(lambda texts: any("t7." in text for text in texts), 400, "Filtered")
    result = import_octx(home, publisher.release(MANY_PAGES))
    assert "knowledge/7.md" in result.reason
    assert describe_installation(home, "handbook").embedded == 69


def test_installing_again_after_an_offline_install_tries_again(home, publisher, embeddings):
    package = publisher.release()
    embeddings.default_embedding = Reply(drop=True)
    assert import_octx(home, package).state == "degraded"
    embeddings.default_embedding = Reply()
    assert import_octx(home, package).state == "ready"


@pytest.mark.parametrize("failure", [Reply(hang=True), Reply(trickle=True)])
def test_searches_fall_back_to_keywords_and_leave_a_hanging_embedder_alone(
    home, publisher, embeddings, monkeypatch, failure
):
    import_octx(home, publisher.release())
    monkeypatch.setattr(endpoint_embedder, "QUERY_SECONDS", 0.3)
    embeddings.default_embedding = failure
    first = search(home, "holiday")
    assert first.results[0].path == "knowledge/leave.md"
    assert "timed out" in first.notes[0]
    with ThreadPoolExecutor(8) as pool:
        later = list(pool.map(lambda _: search(home, "holiday"), range(40)))
    assert all("left alone" in each.notes[0] for each in later)
    assert embeddings.embedded.count("holiday") <= 1


def test_an_embedder_is_asked_again_after_its_rest(stub, monkeypatch):
    monkeypatch.setattr(endpoint_embedder, "REST_SECONDS", 0)
    stub.script_embeddings(Reply(status=503))
    embedder = embedder_at(stub)
    with pytest.raises(ProviderError, match="HTTP 503"):
        embedder.embed_query("word")
    assert embedder.embed_query("word").any()
