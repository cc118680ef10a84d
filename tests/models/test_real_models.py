"""Our requests, put to real models behind llama.cpp's server.

Each test asserts what must hold whatever the model says, and reports how much of its answer was admitted.
"""

import re
from collections import Counter

import openai
import pytest

from octx_sag.installation.catalog import describe_installation
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.evaluation import Sample
from octx_sag.search.pipeline import search
from octx_sag.workflows.evaluation import preview_evaluation, run_evaluation
from octx_sag.workflows.items import list_items
from octx_sag.workflows.sources.bindings import item_source
from octx_sag.workflows.sources.catalog import get_entity
from octx_sag.workflows.sources.extraction import extraction_call
from octx_sag.workflows.sources.learning import learn
from octx_sag.workflows.sources.library import list_objects
from octx_sag.workflows.sources.links import link_call, prepare_link, run_link
from octx_sag.workflows.sources.windows import Upload, get_window
from tests.core.log_builders import claude, claude_tool, lines
from tests.sag.knowledge_builders import carrier, retained, revised, saved
from tests.sag.made_up_secrets import GITHUB_TOKEN
from tests.sag.packages import Publisher
from tests.sag.source_support import tern
from tests.server.serving import TOKEN, serving

pytestmark = pytest.mark.models

PAGES = {
    "leave.md": "# Leave\n\nEveryone gets thirty days of holiday a year.",
    "heron.md": "# Heron\n\nHeron is the welding robot in Hall 2.",
}
SESSION = lines(
    claude("user", f"The build fails. My token is {GITHUB_TOKEN}."),
    *claude_tool("Bash", {"command": "make"}, "error: ccache directory is read-only", is_error=True),
    claude("assistant", "Set CCACHE_DIR to a writable folder, and the build passes."),
)


def installed(home, tmp_path, pages):
    return import_octx(home, Publisher(tmp_path / "publisher").release(pages))


def test_every_chunk_is_embedded_though_some_pass_the_servers_limit(home, tmp_path, embedder, embedder_url, report):
    dense = " ".join(f"q{number}z;" for number in range(200))
    too_large = pytest.raises(openai.APIStatusError, match=r"too large|larger than")
    with openai.OpenAI(base_url=embedder_url, api_key="none", max_retries=0) as client, too_large:
        client.embeddings.create(model="minilm", input=[dense])
    pages = PAGES | {"dense.md": dense} | {f"{number}.md": f"Shelf {number} holds bolts." for number in range(40)}
    assert installed(home, tmp_path, pages).state == "ready"
    found = describe_installation(home, "handbook")
    assert found.embedded >= len(pages)
    assert search(home, "vacation allowance", mode="vector").results[0].path == "knowledge/leave.md"
    report(f"Embedding: {found.embedded} chunks of {len(pages)} pages.")


def test_indexing_keeps_only_names_that_the_chunk_spells(home, tmp_path, embedder, language_model, report):
    result = installed(home, tmp_path, {"heron.md": PAGES["heron.md"]})
    assert "HTTP" not in (result.reason or "")
    extracted = describe_installation(home, "handbook").extracted
    assert (result.state == "ready") == (extracted == 1)
    assert search(home, "welding").results[0].path == "knowledge/heron.md"
    report(f"Indexing: {extracted} of 1 answers admitted, which may be an empty one. {result.reason or ''}")


def test_what_is_admitted_from_a_log_is_quoted_exactly_and_waits_for_review(home, language_model, report):
    [lesson] = learn(home, Upload("session.jsonl", SESSION))
    extraction = lesson.extraction
    call = extraction_call(home, extraction.extraction_id)
    assert call.outcome.http_status == 200
    assert call.outcome.adapted is None, "the server could not make a grammar of the schema"
    assert GITHUB_TOKEN not in str(call.request.messages)
    for entity in extraction.entity_ids:
        assert all(get_entity(home, entity).passages.values())
    for item in extraction.knowledge_ids:
        assert all(each.passage for each in item_source(home, item).evidence)
    assert [each.status for each in list_items(home).items] == ["candidate"] * len(extraction.knowledge_ids)
    is_used_up = get_window(home, lesson.window.window_id).analysis_id is not None
    assert is_used_up == bool(extraction.entity_ids or extraction.knowledge_ids)
    rejected = dict(Counter(each.reason for each in extraction.rejections))
    report(
        f"Extraction: {extraction.state}, with {len(extraction.entity_ids)} entities and "
        f"{len(extraction.knowledge_ids)} items. Rejected parts: {rejected or 0}. {extraction.detail}"
    )


def test_a_link_suggestion_links_nothing(home, language_model, report):
    review = run_link(home, prepare_link(home, tern(home), tern(home)).review_id)
    outcome = link_call(home, review.review_id).outcome
    assert outcome.http_status == 200
    assert outcome.adapted is None
    assert review.state == ("awaiting_review" if review.suggestion else "execution_failed")
    assert list_objects(home).items == []
    report(f"Link review: {review.suggestion.verdict if review.suggestion else review.journal[-1].note}")


def test_an_evaluation_scores_its_sample_and_claims_nothing_from_one(home, language_model, report):
    item = retained(home)
    carrier(home, item)
    revised(home, item, "Wait longer each time, with jitter.")
    saved(home)
    samples = [Sample(input="In one short sentence: how do I wait between retries?", contains="jitter")]
    plan = preview_evaluation(home, "retries@1", "retries@2", samples)
    result = run_evaluation(home, plan.evaluation_id, confirm=True).result
    assert result.wins + result.losses + result.ties + result.errors == 1
    assert result.verdict == ("incomplete" if result.errors else "inconclusive")
    report(f"Evaluation: {result.wins} wins, {result.losses} losses, {result.ties} ties, {result.errors} errors.")


def test_chat_streams_an_answer_with_its_usage_and_only_real_sources(home, tmp_path, embedder, request, report):
    installed(home, tmp_path, PAGES)
    request.getfixturevalue("language_model")  # only now, so that installing asks it nothing
    with serving(home) as api, openai.OpenAI(base_url=f"{api.url}/v1", api_key=TOKEN, max_retries=0) as client:
        asked = [{"role": "user", "content": "How many days of holiday do I get?"}]
        options = {"max_tokens": 40, "stream": True, "stream_options": {"include_usage": True}}
        *events, ending, usage = client.chat.completions.create(model="octx", messages=asked, **options)
    text = "".join(event.choices[0].delta.content or "" for event in events)
    assert 0 < usage.usage.completion_tokens <= 40
    assert ending.citations[0]["path"] == "knowledge/leave.md"
    cited = [each["number"] for each in ending.citations if each["cited"]]
    listed = [int(number) for number in re.findall(r"^- \[(\d)\] .*\(handbook ", text, re.MULTILINE)]
    assert listed == (cited or [each["number"] for each in ending.citations])
    report(f"Chat: it cited {len(cited)} of {len(ending.citations)} passages in {text.splitlines()[0]!r}.")
