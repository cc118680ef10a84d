"""Everyone can use the Studio: by keyboard, with assistive technology, and on a phone."""

import fnmatch
import re
from pathlib import Path

import axe_playwright_python
import pytest
from playwright.sync_api import expect

from octx_sag.installation.install import import_octx
from octx_sag.knowledge.evaluation import parse_samples
from octx_sag.workflows.evaluation import preview_evaluation, run_evaluation
from octx_sag.workflows.sources.library import unlink_member
from octx_sag.workflows.sources.recall import list_pairs
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, retained, revised, saved
from tests.sag.packages import FACTS, PAGES
from tests.server.browsing import at, press, sees, visit
from tests.server.stocking import drafted, extracted, linked, window

pytestmark = pytest.mark.browser


RICH = """# Rich

Text with [a link](leave.md), `code`, a note[^1] and ![a gap](gone.png).

> [!WARNING]
> Careful with `this` and [that](https://example.org).

:::tip
```js
// A comment
const answer = "text" + 42;
```
:::

## Table

| A | B |
|--:|---|
| 1 | 2 |

## Tasks

- [x] Done

[^1]: The note.
"""
AXE = Path(axe_playwright_python.__file__).with_name("axe.min.js").read_text("utf-8")
SERIOUS = """async (theme) => {
    document.documentElement.dataset.theme = theme;
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    const serious = violations.filter((each) => ["serious", "critical"].includes(each.impact));
    return serious.flatMap((each) => each.nodes.map((node) => `${each.id}: ${node.html.slice(0, 120)}`));
}"""


@pytest.fixture
def addresses(home, api, publisher, llm):
    """The address of every kind of page, in a home that gives each something to show."""
    asset = import_octx(home, publisher.release(facts=FACTS)).asset_id
    import_octx(home, publisher.release(PAGES | {"rich.md": RICH}, "1.1.0"))
    upload = api.send_file("/uploads", publisher.folder / "handbook-1.0.0.octx", 201)["upload_id"]
    item = extracted(home)[0]
    (pair,) = list_pairs(home).items
    left, right = pair.left.entity.entity_id, pair.right.entity.entity_id
    review = linked(home)
    unlink_member(home, review.object_id, right, expected_version=1)
    own = retained(home, topic="HTTP", tags=["net"])
    carrier_id = carrier(home, own).carrier_id
    revised(home, own, "Add jitter.")
    saved(home)
    plan = preview_evaluation(home, "retries@1", "retries@2", parse_samples(b'{"input": "a", "exact": "OK"}', "s"))
    run_evaluation(home, plan.evaluation_id, confirm=True)
    return f"""/ /?q=rich+note /install /install/{upload} /installations /installations/{asset}
        /installations/{asset}?tab=releases /installations/{asset}/document?path=knowledge/rich.md&line=3
        /installations/{asset}/diff?old=1.0.0 /drafts /drafts/{drafted(home).drafts[0].draft_id}?target={item}
        /knowledge /knowledge/new?kind=event /knowledge/{item} /knowledge/{item}/edit /sources /sources/new
        /sources/new?asset={asset}&path=knowledge/rich.md /sources/{pair.left.window_id} /sources/{window(home)}
        /links /links/new?left={left}&right={right} /links/{review.review_id} /library /library/entities/{left}
        /library/{review.object_id} /carriers /carriers/new /carriers/evaluations/{plan.evaluation_id}
        /carriers/{carrier_id} /carriers/{carrier_id}/edit /carriers/{carrier_id}/publish
        /carriers/{carrier_id}/evaluate /unsaved /connect /api""".split()


def show(page, address):
    page.evaluate("document.querySelector('.page').remove()")
    page.goto("/#/nowhere" if page.url.endswith(f"#{address}") else f"/#{address}")
    page.goto(f"/#{address}")
    expect(page.get_by_role("heading", level=1)).not_to_have_text(re.compile("Not found|went wrong"))
    # A fold that starts open gets its content after the page has appeared.
    expect(page.locator("details[open]").get_by_text("Loading…")).to_have_count(0)


def findings(page):
    return [f"{theme}: {each}" for theme in ("light", "dark") for each in page.evaluate(SERIOUS, theme)]


def test_axe_finds_nothing_serious_on_any_page_in_either_theme(studio, addresses):
    patterns = re.findall(r'^  "(/.*)":', studio.request.get("/studio/js/routes.js").text(), re.MULTILINE)
    paths = [address.partition("?")[0] for address in addresses]
    assert [each for each in patterns if not fnmatch.filter(paths, each)] == []
    studio.emulate_media(reduced_motion="reduce")
    studio.evaluate(AXE)
    found = {}
    for address in addresses:
        show(studio, address)
        if address != "/api":
            studio.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        found[address] = findings(studio)
    show(studio, next(each for each in addresses if "/entities/" in each))
    press(studio, "Correct")
    found["a dialog"] = findings(studio)
    studio.keyboard.press("Escape")
    press(studio, "Sign out")
    at(studio, "Sign in")
    found["signing in"] = findings(studio)
    report = [f"{where}: {finding}" for where, each in found.items() for finding in each]
    assert not report, "\n".join(report)


def test_no_page_scrolls_sideways_on_a_phone_or_speaks_of_flags_states_or_paths(studio, addresses):
    studio.set_viewport_size({"width": 375, "height": 700})
    for address in addresses:
        show(studio, address)
        assert studio.evaluate("document.documentElement.scrollWidth") <= 375, address
        if address not in ("/api", "/connect", "/install"):
            # What a page quotes is not its own speech.
            studio.evaluate(
                "document.querySelectorAll('pre, .passage, .source-lines').forEach((each) => each.remove())"
            )
            words = studio.get_by_role("main").inner_text()
            assert not re.findall(r"\s--[a-z]+|\$\.\w+|\b[a-z]+_[a-z_]+\b|undefined|\bnull\b", words), address


def test_extract_comes_before_the_excerpts_on_a_phone(studio, home):
    studio.set_viewport_size({"width": 375, "height": 700})
    visit(studio, f"/sources/{window(home)}", "incident.jsonl")
    expect(studio.get_by_role("button", name="Use your own assistant")).to_be_in_viewport()


def reach(page, name):
    """Press Tab until the control with this name has the focus."""
    script = """() => {
        const control = document.activeElement;
        return (control.ariaLabel ?? control.labels?.[0]?.innerText ?? control.innerText).split("\\n")[0];
    }"""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate(script) == name:
            return
    pytest.fail(f"Tab does not reach {name!r}")


def enter(page, name, title):
    reach(page, name)
    expect(page.locator(":focus")).to_be_enabled()
    page.keyboard.press("Enter")
    at(page, title)


def test_knowledge_goes_from_a_draft_to_an_installation_by_keyboard(studio, home):
    draft_ids(home, bundle())
    enter(studio, "Drafts", "Drafts")
    enter(studio, "Idempotence", "Idempotence")
    enter(studio, "Edit before approving", "Idempotence")
    enter(studio, "Add to Key points", "Idempotence")
    studio.keyboard.type("PUT is.")
    enter(studio, "Approve", "Drafts")
    enter(studio, "Carriers", "Carriers")
    enter(studio, "New carrier", "New carrier")
    for label, text in {"Name": "retries", "Description": "Use when retrying.", "Idempotence": " "}.items():
        reach(studio, label)
        studio.keyboard.type(text)
    enter(studio, "Save version 1", "retries")
    enter(studio, "Publish", "Publish retries")
    enter(studio, "Publish 1.0.0", "retries")
    enter(studio, "Install here", "retries 1.0.0")
    enter(studio, "Install", "retries")
    enter(studio, "Rename or tag", "retries")
    studio.keyboard.press("Escape")
    expect(studio.get_by_role("button", name="Rename or tag")).to_be_focused()
    enter(studio, "Idempotence", "Idempotence")
    sees(studio, "PUT is.")
