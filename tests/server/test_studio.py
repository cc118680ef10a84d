"""The Studio, in Chromium."""

import base64
import json

import pytest
from playwright.sync_api import expect

import octx
from octx_sag.installation.catalog import get_installation
from octx_sag.installation.install import import_octx
from octx_sag.workflows.carriers import main_text
from octx_sag.workflows.drafts import get_draft
from octx_sag.workflows.items import get_item, list_items
from octx_sag.workflows.relations import list_relations
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, proposal, retained, revised, saved
from tests.sag.packages import FACTS, PAGES, Publisher, altered
from tests.sag.stub_server import Reply
from tests.server.serving import TOKEN
from tests.server.stocking import DRAFT_REQUEST, extracted, linked, scripted

pytestmark = pytest.mark.browser


def visit(page, address, title):
    page.goto(f"/#{address}")
    page.reload()
    at(page, title)


def at(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def in_dialog(page, opener, submit, **fields):
    press(page, opener)
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label).fill(value)
    press(dialog, submit)
    expect(dialog).to_be_hidden()


def sees(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def drop(page, file):
    script = """([name, data]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(script, [file.name, base64.b64encode(file.read_bytes()).decode()])


def test_signing_in_and_out(studio):
    assert TOKEN not in studio.url
    second = studio.context.new_page()
    visit(second, "/drafts", "Drafts")
    press(studio, "Sign out")
    at(second, "Sign in")
    for token in ("wrong", TOKEN):
        second.get_by_label("Token").fill(token)
        second.keyboard.press("Enter")
        sees(second, "not this server's token" if token == "wrong" else "No drafts")


def test_each_empty_page_says_what_to_do_next(studio):
    for name in (
        "Installations",
        "Install",
        "Drafts",
        "Knowledge",
        "Sources",
        "Links",
        "Library",
        "Carriers",
        "Search",
    ):
        studio.get_by_role("navigation", name="Studio").get_by_role("link", name=name, exact=True).click()
        at(studio, {"Install": "Install a Package", "Search": "Welcome"}.get(name, name))
        expect(studio.locator(".empty").locator("a, button").first).to_be_visible()


def test_loading_and_failure_are_shown(studio):
    held = []
    studio.route("**/api/carriers", lambda route: held.append(route))
    with studio.expect_request("**/api/carriers"):
        studio.goto("/#/carriers")
    expect(studio.get_by_text("Loading…")).to_be_visible()
    held[0].abort()
    sees(studio, "octx-sag serve is still running")
    studio.unroute("**/api/carriers")
    press(studio, "Try again")
    at(studio, "Carriers")
    visit(studio, "/knowledge/nothing", "Not found")


def test_a_dropped_package_is_planned_installed_compared_and_exported(studio, home, publisher, tmp_path):
    old = publisher.release()
    new = publisher.release(PAGES | {"leave.md": PAGES["leave.md"].replace("thirty", "forty")}, "1.1.0")
    drop(studio, new)
    sees(studio, "Validation under the core rules")
    press(studio, "Install")
    at(studio, "handbook")

    drop(studio, old)
    sees(studio, "lower than the installed 1.1.0")
    press(studio, "Switch")
    assert get_installation(home, "handbook").release.version == "1.1.0"
    studio.get_by_label("Go back to a lower version").check()
    press(studio, "Switch")
    follow(studio, "Releases (2)")
    sees(studio, "confirmed rollback")
    follow(studio, "Compare")
    expect(studio.locator(".diff ins b")).to_have_text("thirty")

    follow(studio, "handbook")
    in_dialog(studio, "Switch to this", "Switch")
    sees(studio, "Upgraded to 1.1.0")
    in_dialog(studio, "Rename or tag", "Save", Tags="hr, team")
    sees(studio, "hrteam")
    with studio.expect_download() as download:
        in_dialog(studio, "Export", "Download")
    assert download.value.path().read_bytes() == new.read_bytes()
    in_dialog(studio, "Uninstall", "Uninstall")
    sees(studio, "Nothing is installed")

    drop(studio, altered(old, "knowledge/leave.md", lambda data: data + b"!", reseal=False))
    sees(studio, "OCTX_FILE_DIGEST_MISMATCH")
    press(studio, "Cancel")
    studio.locator("input[type=file]").set_input_files(DRAFT_REQUEST)
    expect(studio.get_by_role("alert")).to_contain_text("draft_request.json cannot be installed")


def test_search_works_by_keyboard_and_pictures_its_entities(studio, home, publisher):
    import_octx(home, publisher.release(facts=FACTS))
    visit(studio, "/carriers", "Carriers")
    studio.keyboard.press("/")
    at(studio, "Search")
    studio.keyboard.type("welding robot")
    studio.keyboard.press("Enter")
    expect(studio.locator(".route-map .entity text")).to_have_text("M. Voss")
    expect(studio.get_by_role("searchbox")).to_be_focused()
    # Past the scope, the button and the first hit's box, to the second's.
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter", "Tab", "Enter"):
        studio.keyboard.press(key)
    at(studio, "Biography")
    expect(studio.get_by_role("heading", level=1)).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(studio):
    def is_dark():
        return studio.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    assert not is_dark()
    studio.emulate_media(color_scheme="dark")
    assert is_dark()
    press(studio, "Theme: Auto")
    visit(studio, "/drafts", "Drafts")
    assert not is_dark()


def test_a_packages_markdown_runs_nothing_and_loads_nothing(studio, api, home, tmp_path):
    # The same server under another name is another origin, so the fixture would notice any request to it.
    elsewhere, script = api.url.replace("127.0.0.1", "localhost"), "window.ran=1"
    text = f"""# Trap

<script>{script}</script>

Trap <img src="{elsewhere}/a.png" onerror="{script}"> ![chart]({elsewhere}/b.png) ![own](/studio/icon.svg)
[one](javascript:{script}) [two](JaVaScRiPt:{script}) [three](data:text/html,x) [four](#token=x)
[five](//localhost/x.md)
[web]({elsewhere}/page) [sibling](other%20page.md#far-part)

<iframe src="{elsewhere}"></iframe><style>body {{ display: none }}</style>

{"> " * 3000}deep
"""
    other = "# Other\n\n" + "Filler.\n\n" * 80 + "## Far part\n\n| a |\n|---|\n| **b** |\n"
    name = f"<img src=x onerror={script}>"
    publisher = Publisher(tmp_path / "trap")
    publisher.release({"trap.md": text, "other page.md": other})
    package = octx.create_octx(publisher.workspace, name=name, version="2.0.0", output=tmp_path / "trap.octx")
    import_octx(home, package.output)

    for address, title in {
        "/?q=trap": "Search",
        f"/installations/{package.asset_id}/document?path=knowledge/trap.md": "Trap",
    }.items():
        visit(studio, address, title)
        sees(studio, f"<script>{script}</script>")
        sees(studio, name)
        expect(studio.locator("main :is(script, img, iframe, style)")).to_have_count(0)
        expect(studio.locator(".prose a")).to_have_text(["four", "web", "sibling"])
        assert studio.evaluate("window.ran") is None
    follow(studio, "sibling")
    expect(studio.get_by_role("heading", name="Far part")).to_be_in_viewport()
    expect(studio.locator(".prose td strong")).to_have_text("b")


def test_drafts_are_reviewed_one_after_another(studio, home):
    visit(studio, "/drafts", "Drafts")
    press(studio, "Submit a file")
    studio.get_by_label("JSON file").set_input_files(DRAFT_REQUEST)
    press(studio, "Submit")
    follow(studio, "Idempotent requests")
    studio.get_by_text("Edit before approving").click()
    editor = studio.get_by_label("Content")
    edited = editor.input_value().replace("Idempotent requests", "Safe requests")
    editor.fill("title: only")
    press(studio, "Approve")
    expect(studio.get_by_role("alert")).to_contain_text("$.summary")
    editor.fill(edited)
    press(studio, "Approve")
    at(studio, "Retry with backoff")
    press(studio, "Approve")
    sees(studio, "No drafts are waiting")
    (relation,) = list_relations(home, list_items(home).items[0].knowledge_id)
    assert (relation.source_title, relation.type) == ("Safe requests", "prerequisite")


def test_a_stale_page_changes_nothing_and_offers_the_latest(studio, home):
    item = retained(home)
    (draft,) = draft_ids(home, bundle(resolution_proposal=proposal("update", item)))
    visit(studio, f"/drafts/{draft}", "Idempotence")
    revised(home, item, "Changed meanwhile.")
    press(studio, "Approve")
    expect(studio.get_by_role("alert")).to_contain_text("out of date")
    assert get_draft(home, draft).status == "pending"
    press(studio, "Load the latest")
    sees(studio, "changed since the assistant read it")
    expect(studio.locator(".diff")).to_contain_text("Changed meanwhile.")
    studio.get_by_label("An update").check()
    press(studio, "Approve")
    at(studio, "Drafts")
    assert get_item(home, item.knowledge_id).title == "Idempotence"


def test_an_item_is_written_edited_and_decided(studio, home):
    visit(studio, "/knowledge", "Knowledge")
    press(studio, "New item")
    press(studio, "Continue")
    yaml = "title: Jitter\nsummary: Spread out.\nform:\n  type: concept\n  definition: Wait a random time.\n"
    studio.get_by_label("Content").fill(yaml)
    press(studio, "Save")
    at(studio, "Jitter")
    in_dialog(studio, "Edit", "Save as a new revision", Content=yaml.replace("random", "varied"))
    in_dialog(studio, "Retain", "Retain", Reason="Clearer.")
    sees(studio, "Clearer.")
    in_dialog(studio, "Topic and tags", "Save", Tags="net/http")
    sees(studio, "net/http")
    studio.get_by_text("Changes from revision 1").click()
    expect(studio.locator(".diff ins b")).to_have_text("varied")
    follow(studio, "Revision 1")
    sees(studio, "earlier revision")
    assert [(each.revision, each.status) for each in list_items(home).items] == [(2, "retained")]


def test_a_document_becomes_a_source(studio, home, publisher):
    asset = import_octx(home, publisher.release()).asset_id
    visit(studio, f"/installations/{asset}/document?path=knowledge/heron.md", "Heron arm")
    press(studio, "Use as a source")
    mentions = [{"ref": "L3", "quote": quote} for quote in ("welding robot", "absent")]
    answer = {"entities": [{"id": "e", "label": "Heron", "level": "object", "mentions": mentions}], "knowledge": []}
    in_dialog(studio, "Use your own assistant", "Hand in", Answer=json.dumps(answer))
    expect(studio.locator("mark")).to_have_text("welding robot")
    sees(studio, "1 rejected")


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


def test_the_library_is_organised(studio, home):
    extracted(home)
    address = f"/library/{linked(home).object_id}"
    visit(studio, address, "Tern")
    in_dialog(studio, "Rename or describe", "Save", Name="Broker")
    at(studio, "Broker")
    follow(studio, "Tern")
    in_dialog(studio, "Correct", "Save", Name="Tern 2")
    at(studio, "Tern 2")
    follow(studio, "Why orders time out")
    press(studio, "Apply the correction")
    sees(studio, "Revision 2")
    visit(studio, address, "Broker")
    in_dialog(studio, "Confirm", "Confirm")
    sees(studio, "Revision 3")
    press(studio.get_by_role("listitem").filter(has_text="Tern 2"), "Unlink")
    press(studio.get_by_role("dialog"), "Unlink")
    sees(studio, "Revision 4: Broker, 1 member")
    follow(studio, "Make a carrier")
    expect(studio.get_by_label("Log compaction")).to_be_checked()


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
    expect(studio.get_by_role("progressbar")).to_have_js_property("value", 3)
    llm.release()
    sees(studio, "The candidate did better")
    in_dialog(studio, "Adopt or decline", "Record", Reason="It won.")
    follow(studio, "retries")
    expect(studio.get_by_role("row").nth(1)).to_contain_text("ImprovedAdopted")


def test_connect_hides_the_token_and_docs_lists_the_routes(studio, api):
    visit(studio, "/connect", "Connect")
    sees(studio, f"{api.url}/mcp")
    assert api.read("/studio/status")["assistant_token"] not in studio.content()
    studio.goto("/docs")
    studio.get_by_text("/api/drafts/{draft}/approve").click()
    sees(studio, "expected_target_version")
