"""What is typed in the Studio stays until it is saved or dropped."""

import re

import pytest
from playwright.sync_api import expect

from octx_sag.knowledge.content import Content
from octx_sag.workflows.carriers import get_version, main_text
from octx_sag.workflows.items import create_item, get_item, label_item, list_items
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, every_form, retained, revised, saved
from tests.server.browsing import alerted, at, field, follow, press, second_tab, sees, visit
from tests.server.serving import TOKEN
from tests.server.stocking import extracted, prepared, scripted, window

pytestmark = pytest.mark.browser


def editor(page, item):
    visit(page, f"/knowledge/{item.knowledge_id}/edit", f"Edit “{item.title}”")


def test_a_conflict_shows_the_other_edit_and_both_are_kept(studio, home):
    item = retained(home)
    other = studio.context.new_page()
    for page, label, text in ((studio, "Summary", "Mine."), (other, "Definition", "Theirs.")):
        editor(page, item)
        if page is other:
            press(other, "Drop what I typed")
            expect(field(other, "Summary")).to_have_value("In short.")
        field(page, label).fill(text)
    press(other, "Save as a new revision")
    at(other, "Backoff")

    press(studio, "Save as a new revision")
    alerted(studio, "Definition")
    expect(studio.get_by_role("alert").locator("ins")).to_have_text(["+Candidate", "+Theirs."])
    press(studio, "Carry my text onto it")
    expect(field(studio, "Definition")).to_have_value("Theirs.")
    sees(studio, "This holds what you typed")
    press(studio, "Save as a new revision")
    at(studio, "Backoff")
    content = get_item(home, item.knowledge_id).head.content
    assert content.summary == "Mine."
    assert content.form.definition == "Theirs."


def test_restored_text_still_quotes_the_version_that_it_was_typed_on(studio, home):
    item = retained(home)
    editor(studio, item)
    field(studio, "Definition").fill("Mine.")
    revised(home, item, "Theirs.")
    studio.reload()
    alerted(studio, "You changed the same place")
    with studio.expect_response("**/revisions") as refused:
        press(studio, "Save as a new revision")
    assert refused.value.status == 409
    expect(field(studio, "Definition")).to_have_value("Mine.")


def test_a_draft_edit_survives_a_new_target_and_a_changed_tag(studio, home):
    item = retained(home, "Idempotence")
    (draft,) = draft_ids(home, bundle())
    visit(studio, f"/drafts/{draft}", "Idempotence")
    studio.get_by_text("Edit before approving").click()
    field(studio, "Summary").fill("Edited first.")
    follow(studio, "Idempotence")
    expect(studio.get_by_label("A merge")).to_be_checked()
    label_item(home, item.knowledge_id, expected_version=1, add=["urgent"])
    press(studio, "Approve")
    alerted(studio, "urgent")
    press(studio, "Carry my text onto it")
    expect(studio.get_by_role("alert")).to_have_count(0)
    sees(studio, "This holds what you typed")
    press(studio, "Approve")
    at(studio, "Drafts")
    assert get_item(home, item.knowledge_id).summary == "Edited first."


def test_two_carrier_editors_keep_each_others_text_and_items(studio, home):
    carrier_id = carrier(home, retained(home)).carrier_id
    retained(home, "Jitter")
    before = main_text(home, "retries")
    visit(studio, f"/carriers/{carrier_id}/edit", "New version of retries")
    other = second_tab(studio, f"/carriers/{carrier_id}/edit", "New version of retries")
    for page, text in ((studio, before + "\nMy ending.\n"), (other, before.replace("# retries", "# Their title"))):
        page.get_by_text("Edit your own text").click()
        field(page, "SKILL.md").fill(text)
    other.get_by_label("Jitter").check()
    press(other, "Save version 2")
    at(other, "retries")

    press(studio, "Save version 2")
    alerted(studio, "Their title")
    press(studio, "Carry my text onto it")
    press(studio, "Save version 3")
    at(studio, "retries")
    assert [pin.title for pin in get_version(home, "retries").pins] == ["Backoff", "Jitter"]
    assert "# Their title" in main_text(home, "retries")
    assert "My ending." in main_text(home, "retries")


def test_a_description_typed_in_a_carriers_own_text_is_saved(studio, home):
    visit(studio, f"/carriers/{carrier(home, retained(home)).carrier_id}/edit", "New version of retries")
    studio.get_by_text("Edit your own text").click()
    field(studio, "SKILL.md").fill(main_text(home, "retries").replace("Retry failed calls.", "Try again."))
    press(studio, "Save version 2")
    at(studio, "retries")
    assert get_version(home, "retries").description.startswith("Try again.")


def test_a_dialog_keeps_its_text_over_escape_and_carries_it_over_a_conflict(studio, home):
    item = retained(home)
    visit(studio, f"/knowledge/{item.knowledge_id}", "Backoff")
    press(studio, "Topic and tags")
    field(studio, "Topic").fill("Networks")
    studio.keyboard.press("Escape")
    studio.reload()
    press(studio, "Topic and tags")
    expect(field(studio, "Topic")).to_have_value("Networks")
    label_item(home, item.knowledge_id, expected_version=1, add=["theirs"])
    press(studio, "Save")
    press(studio, "Carry my text onto it")
    expect(field(studio, "Tags")).to_have_value("theirs")
    press(studio, "Save")
    expect(studio.get_by_role("dialog")).to_be_hidden()
    assert get_item(home, item.knowledge_id).topic == "Networks"
    assert get_item(home, item.knowledge_id).tags == ["theirs"]
    expect(studio.get_by_role("link", name="Unsaved text")).to_be_hidden()


def test_text_survives_a_new_token_and_a_closed_tab(studio, home):
    editor(studio, retained(home))
    field(studio, "Summary").fill("Typed before the restart.")
    studio.evaluate("sessionStorage.setItem('token', 'of-the-last-start')")
    press(studio, "Save as a new revision")
    at(studio, "Sign in")
    studio.goto(f"/#token={TOKEN}")
    expect(field(studio, "Summary")).to_have_value("Typed before the restart.")

    other = second_tab(studio, "/unsaved", "Unsaved text")
    studio.close()
    sees(other, "Typed before the restart.")
    follow(other, "Open its page")
    expect(field(other, "Summary")).to_have_value("Typed before the restart.")
    press(other, "Sign out")
    press(other, "Drop it and sign out")
    at(other, "Sign in")
    assert "restart" not in other.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_fields_keep_text_as_typed_and_a_refusal_names_the_field(studio, home):
    visit(studio, "/knowledge/new?kind=procedure", "New item: procedure")
    field(studio, "Title").fill("Fix for bug #12")
    field(studio, "Summary").fill("Don't: 'wait' # ever")
    press(studio, "Add to Steps")
    field(studio, "Detail").fill("yes")
    press(studio, "Save")
    expect(studio.get_by_role("alert")).to_have_text("Steps 1 › Title: Fill this in.")
    studio.locator("[aria-invalid]").fill("null")
    press(studio, "Save")
    at(studio, "Fix for bug #12")
    content = get_item(home, list_items(home).items[0].knowledge_id).head.content
    assert content.summary == "Don't: 'wait' # ever"
    assert [(step.title, step.detail) for step in content.form.steps] == [("null", "yes")]


def test_an_edit_of_any_kind_of_item_changes_only_what_was_typed(studio, home):
    words = (f"Text {number}\nof: #two lines" for number in range(1000))
    contents = [{"title": "Old", "summary": "S.", "form": form} for form in every_form(lambda: next(words))]
    items = [create_item(home, Content.parse(each)) for each in contents] + [get_item(home, extracted(home)[0])]
    for item in items:
        editor(studio, item)
        field(studio, "Title").first.fill("New")
        press(studio, "Save as a new revision")
        at(studio, "New")
        assert get_item(home, item.knowledge_id).head.content == item.head.content.model_copy(update={"title": "New"})


@pytest.mark.parametrize("place", ["source", "link"])
def test_a_refused_answer_stays_in_its_dialog_and_can_be_mended(studio, home, place):
    if place == "link":
        extracted(home)
        visit(studio, f"/links/{prepared(home)}", "Are Tern and TERN the same?")
    else:
        visit(studio, f"/sources/{window(home)}", "incident.jsonl")
    press(studio, "Use your own assistant")
    field(studio, "Answer").fill("Sorry, I cannot.")
    press(studio, "Hand in")
    expect(studio.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    expect(field(studio, "Answer")).to_have_value("Sorry, I cannot.")
    field(studio, "Answer").fill(scripted("link" if place == "link" else "incident"))
    press(studio, "Hand in")
    sees(studio, "Same object" if place == "link" else "Why orders time out")


def test_samples_and_versions_are_still_there_after_back_and_for_a_new_evaluation(studio, home, llm):
    carrier_id = carrier(home, retained(home)).carrier_id
    for description in ("Second.", "Third."):
        saved(home, description=description)
    visit(studio, f"/carriers/{carrier_id}/evaluate", "Evaluate retries")
    field(studio, "Baseline").select_option(label="Version 1")
    field(studio, "Samples").fill('{"input": "Is it safe?", "exact": "OK"}')
    press(studio, "Preview")
    at(studio, "Version 3 against version 1")
    studio.go_back()
    expect(field(studio, "Samples")).to_have_value(re.compile("Is it safe"))
    studio.go_forward()
    press(studio, "Run the evaluation")
    follow(studio, "New evaluation")
    expect(field(studio, "Samples")).to_have_value(re.compile("Is it safe"))
    expect(field(studio, "Baseline")).to_have_value(f"{carrier_id}@1")
