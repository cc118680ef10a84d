"""Fixtures for the servers' tests."""

import shutil

import pytest

from tests.sag.conftest import _no_download, embeddings, home, llm, publisher, stub  # noqa: F401
from tests.server.serving import TOKEN, serving

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def api(home):  # noqa: F811
    """A client of a running server for `home`."""
    with serving(home) as client:
        yield client


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # With none on the PATH, Playwright looks for its own, and says how to get it.
        path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def studio(chromium, api):
    """A signed-in page. A script error, a breach of the content policy or a request to elsewhere fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    faults = []
    with chromium.new_context(base_url=api.url) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        # The browser logs each refusal of the server's, which tests provoke.
        context.on("console", lambda m: m.type == "error" and "Failed to load" not in m.text and faults.append(m.text))
        context.on("request", lambda request: api.url in request.url or faults.append(request.url))
        page = context.new_page()
        page.goto(f"/#token={TOKEN}")
        page.wait_for_selector(".page")
        yield page
    assert not faults
