"""The Studio shows the real state of long work, after a reload too."""

import json

import pytest
from playwright.sync_api import expect

from octx_sag.knowledge.evaluation import parse_samples
from octx_sag.workflows.evaluation import preview_evaluation
from octx_sag.workflows.sources.catalog import list_entities
from octx_sag.workflows.sources.extraction import list_extractions
from tests.sag.knowledge_builders import carrier, retained, saved
from tests.sag.source_support import die_at
from tests.sag.stub_server import Reply
from tests.server.browsing import at, drop, field, follow, in_dialog, press, second_tab, sees, visit
from tests.server.stocking import extracted, prepared, scripted, window

pytestmark = pytest.mark.browser


def test_an_install_shows_its_progress_after_a_reload_and_offers_no_cancel(studio, publisher, embeddings):
    embeddings.script_embeddings(Reply(hang=True))
    drop(studio, publisher.release())
    press(studio, "Install")
    at(studio, "Installing handbook-1.0.0.octx")
    studio.reload()
    sees(studio, "Chunks with vectors: 0 of")
    expect(studio.get_by_role("button", name="Cancel")).to_have_count(0)
    other = second_tab(studio, "/installations/handbook", "handbook")
    expect(other.get_by_role("progressbar")).to_be_visible()
    embeddings.release()
    for page in (studio, other):
        expect(page.locator(".page > header")).to_contain_text("Ready")


def test_a_cancelled_extraction_keeps_nothing_and_its_end_disturbs_no_dialog(studio, home, llm):
    source, item = window(home), retained(home)
    llm.script(Reply(scripted("incident"), hang=True))
    visit(studio, f"/sources/{source}", "incident.jsonl")
    other = second_tab(studio, f"/knowledge/{item.knowledge_id}", "Backoff")
    in_dialog(studio, "Ask the model", "Send")
    sees(studio, "has not answered yet")
    press(studio, "Cancel the extraction")
    sees(studio, "Cancelled")
    studio.goto(other.url)
    press(studio, "Topic and tags")
    with studio.expect_response("**/extract"):
        llm.release()
    field(studio, "Topic").fill("Still here")
    press(studio, "Save")
    sees(studio, "Still here")
    assert [each.state for each in list_extractions(home, source)] == ["cancelled"]
    assert not list_entities(home).items


def test_an_extraction_is_followed_over_a_reload_and_nonsense_can_be_retried(studio, home, llm):
    nonsense = {"id": "e", "label": "Unicorn", "level": "object", "mentions": [{"ref": "L1", "quote": "absent"}]}
    llm.script(Reply(json.dumps({"entities": [nonsense], "knowledge": []}), hang=True), scripted("incident"))
    visit(studio, f"/sources/{window(home)}", "incident.jsonl")
    in_dialog(studio, "Ask the model", "Send")
    studio.reload()
    sees(studio, "has not answered yet")
    llm.release()
    sees(studio, "The last attempt kept nothing")
    expect(studio.get_by_role("listitem").filter(has_text="Unicorn").first).to_be_in_viewport()
    expect(studio.get_by_role("main")).not_to_contain_text("Admitted")
    in_dialog(studio, "Ask the model again", "Send")
    sees(studio, "Why orders time out")


def test_an_extraction_whose_process_died_is_resumed_without_a_call(studio, home, llm):
    source = window(home)
    llm.script(scripted("incident"))
    die_at("INSERT INTO knowledge_revisions", home, "source", "extract", source)
    visit(studio, f"/sources/{source}", "incident.jsonl")
    press(studio, "Resume")
    sees(studio, "Why orders time out")
    assert len(llm.calls) == 1


def test_a_link_review_is_followed_over_a_reload(studio, home, llm):
    extracted(home)
    llm.script(Reply(scripted("link"), hang=True))
    visit(studio, f"/links/{prepared(home)}", "Are Tern and TERN the same?")
    press(studio, "Ask the model")
    sees(studio, "has not answered yet")
    studio.reload()
    sees(studio, "has not answered yet")
    llm.release()
    sees(studio, "Same object")


def test_an_evaluation_is_confirmed_watched_and_adopted(studio, home, llm):
    address = f"/carriers/{carrier(home, retained(home)).carrier_id}/evaluate"
    saved(home, description="Better.")
    llm.default = lambda call: Reply(str("Better." in call.body["messages"][0]["content"]), hang=len(llm.calls) == 3)
    visit(studio, address, "Evaluate retries")
    studio.get_by_label("Samples").fill("\n".join(f'{{"input": "Task {n}", "exact": "True"}}' for n in range(6)))
    press(studio, "Preview")
    sees(studio, "12 calls to stub-chat")
    assert not llm.calls
    press(studio, "Run the evaluation")
    expect(studio.get_by_role("progressbar")).to_be_visible()
    studio.reload()
    sees(studio, "of 12. It goes on")
    llm.release()
    sees(studio, "The candidate did better")
    in_dialog(studio, "Adopt or decline", "Record", Reason="It won.")
    follow(studio, "retries")
    expect(studio.get_by_role("listitem").first).to_contain_text("ImprovedAdopted")


def test_an_evaluation_stops(studio, home, llm):
    carrier(home, retained(home))
    saved(home, description="Better.")
    llm.default = Reply("OK", hang=True)
    samples = parse_samples(b"\n".join(b'{"input": "Task %d", "exact": "OK"}' % number for number in range(20)), "s")
    plan = preview_evaluation(home, "retries@1", "retries@2", samples)
    visit(studio, f"/carriers/evaluations/{plan.evaluation_id}", "Version 2 against version 1")
    press(studio, "Run the evaluation")
    press(studio, "Stop")
    sees(studio, "Cancelled")
    with studio.expect_response("**/run"):
        llm.release()
    assert len(llm.calls) < 40
