"""Drafts, items and carriers in the Studio."""

import pytest
from playwright.sync_api import expect

import octx
from octx_sag.knowledge.evaluation import parse_samples
from octx_sag.workflows.carriers import main_text
from octx_sag.workflows.evaluation import preview_evaluation, run_evaluation
from octx_sag.workflows.items import list_items
from octx_sag.workflows.relations import list_relations
from tests.sag.knowledge_builders import carrier, retained, revised, saved
from tests.server.browsing import at, field, follow, in_dialog, press, sees, visit
from tests.server.stocking import DRAFT_REQUEST

pytestmark = pytest.mark.browser


def test_drafts_are_reviewed_one_after_another(studio, home):
    visit(studio, "/drafts", "Drafts")
    press(studio, "Submit a file")
    studio.get_by_label("JSON file").set_input_files(DRAFT_REQUEST)
    press(studio, "Submit")
    follow(studio, "Idempotent requests")
    studio.get_by_text("Edit before approving").click()
    field(studio, "Title").fill("Safe requests")
    press(studio, "Approve")
    at(studio, "Retry with backoff")
    press(studio, "Approve")
    sees(studio, "No drafts are waiting")
    (relation,) = list_relations(home, list_items(home).items[0].knowledge_id)
    assert (relation.source_title, relation.type) == ("Safe requests", "prerequisite")


def test_an_item_is_written_edited_decided_and_compared(studio, home):
    visit(studio, "/knowledge", "Knowledge")
    in_dialog(studio, "New item", "Continue")
    for label, text in {"Title": "Jitter", "Summary": "Spread out.", "Definition": "Wait a random time."}.items():
        field(studio, label).fill(text)
    press(studio, "Save")
    for word in ("varied", "mixed"):
        follow(studio, "Edit")
        field(studio, "Definition").fill(f"Wait a {word} time.")
        press(studio, "Save as a new revision")
    in_dialog(studio, "Retain", "Retain", Reason="Clearer.")
    sees(studio, "Clearer.")
    expect(studio.locator(".diff del b")).to_have_text("varied")
    field(studio, "Compare with").select_option("1")
    expect(studio.locator(".diff del b")).to_have_text("random")
    follow(studio, "Revision 1")
    sees(studio, "The item is at revision 3")
    assert [(each.revision, each.status) for each in list_items(home).items] == [(3, "retained")]


def test_a_carrier_is_previewed_saved_published_and_installed(studio, home):
    item = retained(home)
    visit(studio, "/carriers/new", "New carrier")
    studio.get_by_label("Name").fill("retries")
    studio.get_by_label("Description").fill("Use when retrying.")
    studio.get_by_label("Backoff").check()
    sees(studio, "Wait longer each time.")
    press(studio, "Save version 1")
    follow(studio, "Publish")
    studio.get_by_text("knowledge/backoff").click()
    sees(studio, "Wait longer each time.")
    press(studio, "Publish 1.0.0")
    at(studio, "retries")

    revised(home, item, "Add jitter.")
    studio.reload()
    follow(studio, "Preview a new version")
    studio.get_by_text("Edit your own text").click()
    studio.get_by_label("SKILL.md").fill(main_text(home, "retries") + "\n我的话 ???>>>\n")
    expect(studio.locator(".diff")).to_contain_text("我的话")
    press(studio, "Save version 2")
    follow(studio, "Publish")
    assert "Add jitter." in main_text(home, "retries")
    assert main_text(home, "retries").endswith("我的话 ???>>>\n")
    press(studio, "Publish 1.1.0")
    newest = studio.get_by_role("listitem").filter(has_text="1.1.0")
    with studio.expect_download() as download:
        press(newest, "Download")
    assert download.value.suggested_filename == "retries-1.1.0.octx"
    assert octx.validate_octx(download.value.path()).valid
    press(newest, "Install here")
    press(studio, "Install")
    sees(studio, "Version 1.1.0")


def test_a_carrier_is_made_from_a_tag(studio, home):
    retained(home, tags=["net/http"])
    retained(home, "Other")
    visit(studio, "/knowledge?tag=net", "Knowledge")
    follow(studio, "Make a carrier of these")
    expect(studio.get_by_label("Backoff")).to_be_checked()
    expect(studio.get_by_label("Other")).not_to_be_checked()


def test_every_evaluation_of_a_version_is_listed_and_a_use_is_recorded(studio, home, llm):
    carrier_id = carrier(home, retained(home)).carrier_id
    saved(home, description="Better.")
    for _ in range(4):
        plan = preview_evaluation(home, "retries@1", "retries@2", parse_samples(b'{"input": "a", "exact": "OK"}', "s"))
        run_evaluation(home, plan.evaluation_id, confirm=True)
    visit(studio, f"/carriers/{carrier_id}", "retries")
    expect(studio.get_by_role("link", name="Against version 1")).to_have_count(4)
    in_dialog(studio, "Record a use", "Record", Where="In the billing service.")
    sees(studio, "In the billing service.")
