"""Vectors and extractions are made once, and a model's failure degrades an Installation with the reason."""

import json
import threading

import pytest

from octx_sag.installation.catalog import describe_installation
from octx_sag.installation.install import import_octx, reindex, rollback
from octx_sag.providers.endpoint import RATE_LIMIT_RETRIES
from octx_sag.providers.retries import ATTEMPTS
from octx_sag.search.pipeline import search
from tests.sag.packages import FACTS, PAGES, extraction, found, start
from tests.sag.stub_server import Reply, bag_of_words

ONE_PAGE = {"heron.md": PAGES["heron.md"]}
NEWER = PAGES | {"mara.md": "She moved to Oslo."}
PLACEHOLDERS = {"events": [{"title": "...", "content": "...", "entities": [{"name": "...", "type": "..."}]}]}
SOON = {"Retry-After": "0.01"}


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("octx_sag.providers.retries._FIRST_PAUSE_SECONDS", 0.001)


def chunks_embedded(stub):
    texts = [text for text in stub.embedded if "\n\n" in text]
    stub.calls.clear()
    return texts


def test_without_vectors_keywords_work_the_state_says_why_and_reindex_finishes(home, publisher, embeddings):
    result = import_octx(home, publisher.release(), embed=False)
    assert result.state == "degraded"
    assert found(home, "holiday")[0] == "leave.md"
    assert embeddings.calls == []
    assert "--no-embed" in result.reason
    assert (reindex(home, "handbook").state, found(home, "holiday", mode="vector")[0]) == ("ready", "leave.md")


def test_a_model_that_cannot_be_fetched_is_announced_and_explained(home, publisher, tmp_path, monkeypatch):
    for name, value in {"OCTX_SAG_EMBED_LOCAL": "", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": tmp_path / "none"}.items():
        monkeypatch.setenv(name, str(value))
    out, err = start(home, "install", publisher.release()).communicate()
    assert "Fetching the embedding model" in err
    assert "degraded: the embedding model Xenova/all-MiniLM-L6-v2 could not be loaded" in out
    assert found(home, "holiday")[0] == "leave.md"


def test_only_changed_chunks_are_embedded_and_extracted_again(home, publisher, embeddings, llm):
    llm.default = extraction
    import_octx(home, publisher.release())
    assert (len(llm.chat_calls), len(chunks_embedded(embeddings))) == (4, 4)
    import_octx(home, publisher.release(NEWER, "1.1.0"))
    assert (len(llm.chat_calls), chunks_embedded(embeddings)) == (1, ["mara\n\nShe moved to Oslo."])
    assert rollback(home, "handbook").state == "ready"
    assert (llm.chat_calls, chunks_embedded(embeddings)) == ([], [])
    assert describe_installation(home, "handbook").extracted == 4


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=401),
        Reply(body=b"<html>"),
        Reply(body=b'{"data": []}'),
        Reply(body=b'{"data": [{"embedding": [NaN]}]}'),
        Reply(body=b'{"data": [{"embedding": [1, 2]}]}'),
    ],
)
def test_a_bad_embedding_answer_degrades(home, publisher, embeddings, reply):
    embeddings.script_embeddings(Reply(), reply)
    result = import_octx(home, publisher.release(ONE_PAGE))
    assert (result.state, found(home, "robot")) == ("degraded", ["heron.md"])
    assert "stub-embed" in result.reason


def test_search_falls_back_to_keywords_when_the_embedder_fails(home, publisher, embeddings):
    import_octx(home, publisher.release())
    embeddings.script_embeddings(Reply(status=401))
    answer = search(home, "holiday")
    assert answer.results[0].path == "knowledge/leave.md"
    assert "HTTP 401" in answer.notes[0]


def test_vectors_of_another_model_are_not_compared_with_the_query(home, publisher, embeddings, monkeypatch):
    import_octx(home, publisher.release())
    monkeypatch.setenv("OCTX_SAG_EMBED_MODEL", "another")
    answer = search(home, "holiday", mode="vector")
    assert answer.results == []
    assert "reindex" in answer.notes[0]
    reindex(home, "handbook")
    assert found(home, "holiday", mode="vector")[0] == "leave.md"


def test_a_model_that_was_swapped_under_its_name_is_noticed(home, publisher, embeddings):
    import_octx(home, publisher.release())
    search(home, "holiday")
    embeddings.embed = lambda text: bag_of_words(text)[::-1]
    embeddings.calls.clear()
    reindex(home, "handbook")
    assert len(chunks_embedded(embeddings)) == 4
    assert found(home, "holiday", mode="vector")[0] == "leave.md"


def test_extracted_entities_link_chunks_that_share_no_name(home, publisher, llm):
    llm.default = {"events": [{"title": "t", "content": "c", "entities": [{"name": "the lift", "type": "machine"}]}]}
    import_octx(home, publisher.release({"a.md": "the lift hums", "b.md": "the lift was serviced"}))
    assert [hit.via for hit in search(home, "hums").results] == [[], ["the lift"]]


def test_chunks_are_extracted_side_by_side(home, publisher, llm):
    together = threading.Barrier(4, timeout=30)
    llm.default = lambda call: (together.wait(), extraction(call))[1]
    import_octx(home, publisher.release())
    assert describe_installation(home, "handbook").extracted == 4


def test_a_valid_structure_is_never_sent_to_the_language_model(home, publisher, llm):
    import_octx(home, publisher.release(facts=FACTS))
    assert llm.calls == []


@pytest.mark.parametrize("failure", [Reply(status=429, headers=SOON), Reply(status=503), Reply(drop=True), "{"])
def test_a_passing_failure_is_retried(home, publisher, llm, embeddings, failure):
    llm.script(failure, extraction)
    assert import_octx(home, publisher.release(ONE_PAGE)).state == "ready"


@pytest.mark.parametrize(
    ("failure", "calls", "reason"),
    [
        (Reply(status=429, headers=SOON), RATE_LIMIT_RETRIES + 1, "HTTP 429"),
        (Reply(hang=True), ATTEMPTS, "timed out"),
        (Reply("Sure! Here are the events"), ATTEMPTS, "unreadable"),
        (Reply('{"events": [{"title": 1}]}'), ATTEMPTS, "unreadable"),
        (Reply(json.dumps(PLACEHOLDERS)), ATTEMPTS, "names nothing that is in the text"),
        (Reply(refusal="I cannot"), 1, "refused"),
        (Reply('{"events": []}', finish_reason="length"), 1, "cut off"),
        (Reply(status=401), 1, "HTTP 401"),
    ],
)
def test_a_lasting_failure_degrades_and_is_not_cached(
    home, publisher, llm, embeddings, monkeypatch, failure, calls, reason
):
    monkeypatch.setenv("OCTX_SAG_LLM_TIMEOUT", "0.2" if failure.hang else "60")
    llm.default = failure
    result = import_octx(home, publisher.release(ONE_PAGE))
    assert result.state == "degraded"
    assert len(llm.chat_calls) == calls
    assert found(home, "robot") == ["heron.md"]
    assert reason in result.reason
    monkeypatch.delenv("OCTX_SAG_LLM_TIMEOUT")
    llm.default = extraction
    assert reindex(home, "handbook").state == "ready"


def test_reindex_asks_only_for_the_chunks_that_failed(home, publisher, llm):
    llm.default = lambda call: Reply(refusal="No") if "Sick" in call.prompt else extraction(call)
    import_octx(home, publisher.release())
    llm.default, llm.calls[:] = extraction, []
    reindex(home, "handbook")
    assert ["Sick" in call.prompt for call in llm.chat_calls] == [True]


def test_a_dead_endpoint_is_not_asked_about_every_chunk(home, publisher, llm):
    llm.default = Reply(status=401)
    result = import_octx(home, publisher.release({f"{number}.md": f"page {number}" for number in range(50)}))
    assert "HTTP 401" in result.reason
    assert len(llm.chat_calls) < 12


def test_a_server_that_takes_no_schema_is_asked_without_one(home, publisher, llm):
    llm.default = lambda call: Reply(status=400) if "response_format" in call.body else extraction(call)
    import_octx(home, publisher.release())
    assert describe_installation(home, "handbook").extracted == 4


@pytest.mark.parametrize("usable", [False, True])
def test_a_run_stops_early_only_if_the_model_fails_on_everything(home, publisher, llm, usable):
    llm.default = lambda call: {"events": []} if usable and "Good" in call.prompt else Reply(refusal="No.")
    pages = {"a.md": "".join(f"# Bad {number}\n\nText.\n\n" for number in range(25))}
    pages["b.md"] = pages["a.md"].replace("Bad", "Good")
    assert import_octx(home, publisher.release(pages)).state == "degraded"
    assert len(llm.calls) == 50 if usable else len(llm.calls) < 25
