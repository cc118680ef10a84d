"""Sources, entities, links and the library in the Studio. Each warning leads to the step that clears it."""

import json
import re

import pytest
from playwright.sync_api import expect

from octx_sag.installation.install import import_octx
from octx_sag.workflows.sources.catalog import list_entities
from octx_sag.workflows.sources.links import reject_link
from octx_sag.workflows.sources.windows import get_window, list_windows
from tests.sag import source_support
from tests.server.browsing import at, field, follow, in_dialog, press, sees, visit
from tests.server.stocking import EXAMPLES, extracted, linked, scripted

pytestmark = pytest.mark.browser


def entity(home, label):
    return next(each for each in list_entities(home).items if each.entity.label == label)


def open_entity(page, home, label):
    visit(page, f"/library/entities/{entity(home, label).entity.entity_id}", label)


def test_a_document_becomes_one_source_that_names_its_package_and_can_be_deleted(studio, home, publisher):
    asset = import_octx(home, publisher.release()).asset_id
    for _ in range(2):
        visit(studio, f"/installations/{asset}/document?path=knowledge/heron.md", "Heron arm")
        follow(studio, "Use as a source")
        press(studio, "Add the source")
        at(studio, "knowledge/heron.md (handbook 1.0.0)")
    (source,) = list_windows(home).items
    mentions = [{"ref": "L3", "quote": quote} for quote in ("welding robot", "absent")]
    answer = {"entities": [{"id": "e", "label": "Heron", "level": "object", "mentions": mentions}], "knowledge": []}
    in_dialog(studio, "Use your own assistant", "Hand in", Answer=json.dumps(answer))
    expect(studio.locator("mark")).to_have_text("welding robot")
    sees(studio, "1 part of the answer could not be kept")
    in_dialog(studio, "Delete", "Delete")
    at(studio, "Sources")
    assert get_window(home, source.window_id).excerpts == []


def test_a_log_is_uploaded_and_its_lines_are_chosen(studio, home):
    visit(studio, "/sources", "Sources")
    follow(studio, "Add a source")
    field(studio, "File").set_input_files(EXAMPLES / "sources" / "incident.jsonl")
    ticks = studio.locator(".source-lines input")
    field(studio, "Lines").fill("1")
    expect(ticks.first).to_be_checked()
    ticks.nth(2).check()
    expect(field(studio, "Lines")).to_have_value("1,3")
    press(studio, "Add the source")
    at(studio, "incident.jsonl")
    assert [each.ref for each in get_window(home, list_windows(home).items[0].window_id).excerpts] == ["L1", "L3"]


def test_notes_that_are_too_long_for_one_source_become_several(studio, home):
    visit(studio, "/sources/new?tab=notes", "Add a source")
    notes = "".join(f"Note {number}. {'Words and words. ' * 8}\n\n" for number in range(250))
    studio.context.grant_permissions(["clipboard-write"])
    studio.evaluate("(text) => navigator.clipboard.writeText(text)", notes)
    field(studio, "Notes").press("Control+v")
    sees(studio, "Passages 1 to 200 of 250")
    press(studio, "Add the source")
    at(studio, "Sources")
    assert sum(each.excerpt_count for each in list_windows(home).items) == 250


def test_an_entity_is_corrected_split_and_merged(studio, home):
    extracted(home)
    open_entity(studio, home, "Checkout")
    press(studio, "Correct")
    field(studio, "Level").select_option("object")
    field(studio, "Is it clear what is meant?").select_option("unresolved")
    field(studio, "If not, why").fill("There are two.")
    press(studio, "Save")
    press(studio, "Resolve it")
    field(studio, "Is it clear what is meant?").select_option("proposed")
    press(studio, "Save")
    expect(studio.get_by_role("button", name="Resolve it")).to_have_count(0)
    assert entity(home, "Checkout").entity.level == "object"

    press(studio, "Split")
    studio.get_by_role("checkbox").last.check()
    field(studio, "Name of the new entity").fill("Till")
    press(studio.get_by_role("dialog"), "Split")
    at(studio, "Till")
    press(studio, "Merge")
    field(studio, "Merge into").select_option(label="Checkout · object")
    press(studio.get_by_role("dialog"), "Merge")
    at(studio, "Checkout")
    assert len(entity(home, "Checkout").entity.mentions) == 3


def test_stale_knowledge_is_marked_and_its_warning_leads_through_both_steps(studio, home):
    extracted(home)
    linked(home)
    open_entity(studio, home, "Tern")
    in_dialog(studio, "Correct", "Save", Name="Tern 2")
    at(studio, "Tern 2")
    visit(studio, "/knowledge", "Knowledge")
    field(studio, "Stale").select_option("true")
    expect(studio.locator(".entries li")).to_have_text([re.compile("Why orders time out.*Stale")])
    follow(studio, "Why orders time out")
    press(studio, "Apply the correction")
    expect(studio.get_by_role("button", name="Apply the correction")).to_have_count(0)
    in_dialog(studio, "Confirm it in the Library", "Confirm")
    expect(studio.locator(".notice.warn")).to_have_count(0)


def test_evidence_is_highlighted_and_a_link_is_decided_side_by_side(studio, home):
    visit(studio, f"/knowledge/{extracted(home)[0]}", "Why orders time out")
    expect(studio.locator(".passage mark")).to_have_text(
        "Checkout waits for the message broker to acknowledge each order"
    )

    visit(studio, "/links", "Links")
    follow(studio, "Tern and TERN")
    # The first excerpt starts with an emoji, which would shift a mark that was not placed in UTF-16 units.
    expect(studio.locator(".halves mark")).to_have_text(
        ["Tern", "the message broker", "TERN", "our message broker", "TERN"]
    )
    press(studio, "Start the review")
    in_dialog(studio, "Use your own assistant", "Hand in", Answer=scripted("link"))
    sees(studio, "Same object")
    in_dialog(studio, "Link them", "Link", Reason="One broker.", Name="Broker")
    follow(studio, "Open the object")
    at(studio, "Broker")


def test_an_unlinked_pair_says_so_and_can_be_compared_again(studio, home):
    extracted(home)
    review = linked(home)
    visit(studio, f"/library/{review.object_id}", "Tern")
    in_dialog(studio, "Rename or describe", "Save", Name="Broker")
    at(studio, "Broker")
    follow(studio, "Make a carrier")
    expect(studio.get_by_label("Log compaction")).to_be_checked()
    studio.go_back()
    press(studio.get_by_role("listitem").first, "Unlink")
    press(studio.get_by_role("dialog"), "Unlink")
    sees(studio, "Revision 3: Broker, 1 member")
    visit(studio, f"/links/{review.review_id}", "Are Tern and TERN the same?")
    expect(studio.locator(".page > header")).to_contain_text("Unlinked")
    follow(studio, "Compare them again")
    press(studio, "Start the review")
    sees(studio, "Get a suggestion")


def test_a_link_that_would_undo_a_rejection_says_so_and_needs_a_tick(studio, home):
    a, b, c = (source_support.tern(home) for _ in range(3))
    source_support.linked(home, a, b)
    review = source_support.suggested(home, c, b)
    reject_link(home, source_support.suggested(home, c, a).review_id, reason="Another team's.")
    visit(studio, f"/links/{review.review_id}", "Are Tern and Tern the same?")
    sees(studio, "entities that you decided to keep apart")
    press(studio, "Link them")
    field(studio, "Reason").fill("I was wrong.")
    press(studio, "Link")
    expect(studio.get_by_label("Overrule that decision")).to_be_focused()
    studio.keyboard.press("Space")
    press(studio, "Link")
    sees(studio, "They are one object")
