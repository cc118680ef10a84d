"""The Studio's frame, in Chromium: signing in, empty and failing pages, the theme, Connect and the API page."""

import json

import pytest
from playwright.sync_api import expect

from tests.server.browsing import at, press, sees, visit
from tests.server.serving import TOKEN

pytestmark = pytest.mark.browser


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


def test_an_old_sign_in_link_signs_no_tab_out(studio):
    late = studio.context.new_page()
    late.goto("/#token=from-the-last-start")
    at(late, "Welcome")
    visit(studio, "/drafts", "Drafts")
    assert studio.evaluate("sessionStorage.getItem('token')") == TOKEN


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
    sees(studio, "The server does not answer")
    studio.unroute("**/api/carriers")
    press(studio, "Try again")
    at(studio, "Carriers")
    visit(studio, "/knowledge/nothing", "Not found")


def test_the_theme_follows_the_system_until_one_is_chosen(studio):
    def is_dark():
        return studio.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    assert not is_dark()
    studio.emulate_media(color_scheme="dark")
    assert is_dark()
    press(studio, "Theme: Auto")
    visit(studio, "/drafts", "Drafts")
    assert not is_dark()


def test_connect_hides_the_token_and_docs_lists_the_routes(studio, api):
    visit(studio, "/connect", "Connect")
    sees(studio, f"{api.url}/mcp")
    assert api.read("/studio/status")["assistant_token"] not in studio.content()
    studio.goto("/docs")
    studio.get_by_text("/api/drafts/{draft}/approve").click()
    sees(studio, "expected_target_version")


def test_the_stdio_settings_search_as_the_server_does_and_hold_no_key(studio, embeddings, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_EMBED_KEY", "secret-key")
    visit(studio, "/connect", "Connect")
    environment = json.loads(studio.locator("pre").first.inner_text())["mcpServers"]["octx"]["env"]
    assert environment["OCTX_SAG_EMBED_URL"] == embeddings.url
    assert environment["OCTX_SAG_EMBED_KEY"] == "..."
    sees(studio, "Put your own value in place of the dots")


def test_the_api_page_copies_a_command_that_works_and_describes_an_installation(studio):
    studio.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(studio, "/api", "API")
    assert TOKEN not in studio.content()
    press(studio, "Copy")
    expect(studio.get_by_text("Copied.")).to_be_visible()
    assert f"Bearer {TOKEN}" in studio.evaluate("navigator.clipboard.readText()")
    studio.get_by_text("GET/api/installations/{asset}", exact=True).click()
    sees(studio, "The fingerprint of the key whose signature was verified.")
    sees(studio, "release.created_at")
