"""In the Studio one click does one thing, to what the person has seen, and a mistake can be undone."""

import pytest
from playwright.sync_api import expect

from octx_sag.installation.catalog import get_installation
from octx_sag.installation.install import import_octx, rollback
from octx_sag.workflows.carriers import get_version
from octx_sag.workflows.drafts import get_draft
from octx_sag.workflows.items import decide_revision, get_item, list_items
from octx_sag.workflows.publishing import publish_carrier
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, proposal, retained, revised, saved
from tests.sag.packages import PAGES
from tests.server.browsing import alerted, at, drop, field, follow, press, sees, visit

pytestmark = pytest.mark.browser


def two_drafts(page, home):
    drafts = draft_ids(home, bundle(title="First"), bundle(title="Second"))
    visit(page, f"/drafts/{drafts[0]}", "First")
    return drafts


@pytest.mark.parametrize("name", ["Approve", "Ignore"])
def test_a_second_click_does_not_decide_the_next_draft(studio, home, name):
    _, second = two_drafts(studio, home)
    # The second click comes as soon as the next draft is there, however slow the machine is.
    script = """(name) => new MutationObserver((_, observer) => {
        observer.disconnect();
        [...document.querySelectorAll("main button")].find((each) => each.textContent === name).click();
    }).observe(document.querySelector("main"), { childList: true })"""
    studio.evaluate(script, name)
    press(studio, name)
    at(studio, "Second")
    button = studio.get_by_role("button", name=name, exact=True)
    button.hover()
    expect(button).to_be_enabled()
    studio.mouse.down(click_count=2)
    studio.mouse.up(click_count=2)
    field(studio, "Reason (optional)").press("Enter")
    studio.wait_for_timeout(300)
    assert get_draft(home, second).status == "pending"


def test_ignoring_can_be_undone_at_once_or_later(studio, home):
    first, _ = two_drafts(studio, home)
    press(studio, "Ignore")
    at(studio, "Second")
    press(studio, "Undo")
    at(studio, "First")
    press(studio, "Ignore")
    at(studio, "Second")
    visit(studio, "/drafts?status=ignored", "Drafts")
    follow(studio, "First")
    press(studio, "Review it again")
    sees(studio, "Your decision")
    assert get_draft(home, first).status == "pending"


def test_discarding_a_candidate_leaves_the_retained_revision_in_use_and_can_be_undone(studio, home):
    item = revised(home, retained(home), "Not so good.", retain=False)
    visit(studio, f"/knowledge/{item.knowledge_id}", "Backoff")
    press(studio, "Discard")
    expect(studio.get_by_role("dialog")).to_contain_text("Revision 1 is retained, and stays in use.")
    press(studio.get_by_role("dialog"), "Discard")
    expect(studio.locator(".page > header")).to_contain_text("RetainedRevision 1")
    press(studio, "Undo")
    expect(studio.locator(".page > header")).to_contain_text("CandidateRevision 2")


def test_a_retry_after_a_lost_response_makes_no_second_item(studio, home):
    def lose_the_response(route):
        route.fetch()
        route.abort()

    visit(studio, "/knowledge/new", "New item: concept")
    for label in ("Title", "Summary", "Definition"):
        field(studio, label).fill("Once")
    studio.route("**/api/knowledge", lose_the_response, times=1)
    press(studio, "Save")
    alerted(studio, "The server does not answer")
    studio.reload()
    press(studio, "Save")
    at(studio, "Once")
    assert len(list_items(home).items) == 1


def test_an_old_page_neither_exports_nor_uninstalls_another_release(studio, home, publisher):
    asset = import_octx(home, publisher.release()).asset_id
    visit(studio, f"/installations/{asset}", "handbook")
    import_octx(home, publisher.release(PAGES | {"new.md": "# New\n"}, "1.1.0"))
    for opener, submit in (("Export", "Download"), ("Uninstall", "Uninstall")):
        press(studio, opener)
        press(studio.get_by_role("dialog"), submit)
        alerted(studio, "Nothing was changed")
        studio.keyboard.press("Escape")
    assert get_installation(home, asset).release.version == "1.1.0"


def test_a_tab_that_is_shown_again_offers_what_can_be_done_now(studio, home):
    item = retained(home)
    visit(studio, f"/knowledge/{item.knowledge_id}", "Backoff")
    decide_revision(home, item.knowledge_id, "discard", expected_version=1)
    studio.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    press(studio, "Undo the discard")
    expect(studio.locator(".page > header")).to_contain_text("Retained")


def test_an_old_plan_switches_nothing(studio, home, publisher):
    first = publisher.release()
    second = publisher.release(PAGES | {"new.md": "# New\n"}, "1.1.0")
    for package in (first, second):
        import_octx(home, package)
    drop(studio, second)
    sees(studio, "installed already")
    rollback(home, "handbook")
    press(studio, "Open it")
    at(studio, "handbook")
    assert get_installation(home, "handbook").release.version == "1.0.0"

    drop(studio, second)
    sees(studio, "takes the place of 1.0.0")
    import_octx(home, publisher.release(PAGES, "2.0.0"))
    press(studio, "Upgrade")
    press(studio, "Load the latest")
    sees(studio, "lower than the installed 2.0.0")
    expect(studio.get_by_role("main")).not_to_contain_text("--confirm")


def test_choosing_all_takes_every_item_of_a_topic(studio, home):
    with home.write():
        for number in range(120):
            retained(home, f"Item {number}", topic="HTTP")
        retained(home, "Other", topic="Mail")
    visit(studio, "/carriers/new", "New carrier")
    field(studio, "Name").fill("everything")
    studio.get_by_label("Collection").check()
    field(studio, "Topic").select_option("HTTP")
    press(studio, "Choose all that match")
    sees(studio, "120 items chosen")
    press(studio, "Save version 1")
    at(studio, "everything")
    assert len(get_version(home, "everything").pins) == 120


def test_an_old_version_is_not_offered_as_new_knowledge(studio, home, tmp_path):
    item = retained(home)
    carrier_id = carrier(home, item).carrier_id
    publish_carrier(home, "retries", output=tmp_path / "first.octx")
    revised(home, item, "Add jitter.")
    saved(home)
    publish_carrier(home, "retries", bump="minor", output=tmp_path / "second.octx")
    visit(studio, f"/carriers/{carrier_id}/publish?number=1", "Publish retries")
    sees(studio, "published already")
    expect(studio.get_by_role("main")).not_to_contain_text("1.2.0")


def test_a_stale_page_changes_nothing_and_offers_the_latest(studio, home):
    item = retained(home)
    (draft,) = draft_ids(home, bundle(resolution_proposal=proposal("update", item)))
    visit(studio, f"/drafts/{draft}", "Idempotence")
    revised(home, item, "Changed meanwhile.")
    press(studio, "Approve")
    alerted(studio, "Changed meanwhile.")
    assert get_draft(home, draft).status == "pending"
    press(studio, "Carry my text onto it")
    sees(studio, "changed since the assistant read it")
    expect(studio.locator(".diff")).to_contain_text("Changed meanwhile.")
    studio.get_by_label("An update").check()
    press(studio, "Approve")
    at(studio, "Drafts")
    assert get_item(home, item.knowledge_id).title == "Idempotence"
