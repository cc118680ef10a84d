"""Reading and searching in the Studio."""

import re

import pytest
from playwright.sync_api import expect

import octx
from octx_sag.installation.install import import_octx
from tests.sag.packages import FACTS
from tests.server.browsing import at, field, follow, sees, visit

pytestmark = pytest.mark.browser


PICTURE = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="top.ran=1">
<script>top.ran=1</script><image href="{elsewhere}/inner.png"/><rect width="40" height="30"/></svg>"""


def install(home, folder, files, name="site"):
    for path, text in files.items():
        (folder / "docs" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "docs" / path).write_text(text, "utf-8")
    package = octx.create_octx(
        folder / "workspace", source=folder / "docs", name=name, images=True, output=folder / "site.octx"
    )
    return f"/installations/{import_octx(home, package.output).asset_id}"


def test_a_page_shows_what_its_site_shows(studio, home, tmp_path):
    text = """---
description: All about setting up.
---
# Setup {#start}

![Plan](img/plan.svg) Read [the options](/ref/options/#far), [[options|a wiki link]] and [nothing](gone.html).[^why]

:::warning Mind the gap
Inside.
:::

<table><tr><td>Cell<sup>2</sup><!-- hidden --></td></tr></table>

```python
import this
```

[^why]: A footnote.
"""
    options = "# Options\n\n" + "Filler.\n\n" * 80 + "## Far away {#far}\n\nThere.\n"
    files = {"setup.md": text, "ref/options.md": options, "img/plan.svg": PICTURE}
    visit(studio, f"{install(home, tmp_path, files)}/document?path=knowledge/setup.md", "Setup")
    article = studio.get_by_role("article")
    expect(article).to_contain_text("All about setting up.")
    expect(article.get_by_alt_text("Plan")).to_have_js_property("naturalWidth", 40)
    expect(article.locator(".admonition.warn")).to_have_text("Mind the gap Inside.")
    expect(article.locator("td")).to_have_text("Cell2")
    expect(article.locator("pre .keyword")).to_have_text("import")
    expect(article.get_by_role("link")).to_have_text(["the options", "a wiki link", "1", "Back to the text"])
    follow(studio, "1")
    expect(article.locator(".footnotes li")).to_be_focused()
    follow(studio, "the options")
    expect(studio.get_by_role("heading", name="Far away", exact=True)).to_be_in_viewport()


def test_a_packages_markdown_runs_nothing_and_loads_nothing(studio, api, home, tmp_path):
    # The same server under another name is another origin, so the fixture would notice any request to it.
    elsewhere, script = api.url.replace("127.0.0.1", "localhost"), "window.ran=1"
    text = f"""# Trap

<script>{script}</script>

Trap <img src="{elsewhere}/a.png" onerror="{script}"> ![chart]({elsewhere}/b.png) ![own](/studio/icon.svg) ![](p.svg)
[one](javascript:{script}) [two](JaVaScRiPt:{script}) [three](data:text/html,x) [four](#token=x)
[five](//localhost/x.md) [six](spelled:javascript%3A{script}) <a data-web="javascript:{script}">seven</a>
[web]({elsewhere}/page) <svg onload="{script}"></svg> <form action="{elsewhere}"><input name="token"></form>

<iframe src="{elsewhere}"></iframe><style>body {{ display: none }}</style>

{"> " * 3000}deep

{"<div>" * 3000}deep
"""
    name = f"<img src=x onerror={script}>"
    site = install(home, tmp_path, {"trap.md": text, "p.svg": PICTURE.format(elsewhere=elsewhere)}, name)
    for address, title in {"/?q=trap+chart": "Search", f"{site}/document?path=knowledge/trap.md": "Trap"}.items():
        visit(studio, address, title)
        sees(studio, name)
        expect(studio.locator(".prose :is(script, iframe, style, svg, form, input)")).to_have_count(0)
        expect(studio.locator(".prose a")).to_have_text(["four", "web"])
        expect(studio.locator(".prose img")).to_have_attribute("src", re.compile("^data:image/svg"))
        assert studio.evaluate("window.ran") is None


def test_a_hit_opens_at_its_own_passage_and_back_returns_to_its_place(studio, home, tmp_path):
    filler = "Plain words fill this line.\n\n" * 60
    files = {f"near-{number}.md": f"# Near {number}\n\n" + "The heron is a heron.\n\n" * 12 for number in range(4)}
    files["twice.md"] = f"# Twice\n\n## Usage\n\n{filler}## Usage\n\nOne heron lives here.\n\n## End\n\n{filler}"
    install(home, tmp_path, files)
    visit(studio, "/?q=heron", "Search")
    link = studio.locator(".hit").filter(has_text="lives here").get_by_role("link").first
    link.scroll_into_view_if_needed()
    position = studio.evaluate("scrollY")
    assert position > 0
    link.click()
    expect(studio.locator(".found").filter(has_text="One heron lives here.")).to_be_in_viewport()
    studio.go_back()
    expect(link).to_be_focused()
    assert studio.evaluate("scrollY") == position


def test_a_hit_shows_its_part_of_a_table_and_its_reference_links(studio, home, tmp_path):
    rows = "".join(f"| option{number} | Sets thing number {number}, at some length. |\n" for number in range(300))
    table = f"# Options\n\n| Name | Meaning |\n|---|---|\n{rows}| zebra | See [the guide][guide]. |\n"
    install(home, tmp_path, {"options.md": f"{table}\n## More\n\n[guide]: guide.md\n", "guide.md": "# Guide\n"})
    visit(studio, "/?q=zebra", "Search")
    hit = studio.locator(".hit").first
    expect(hit.locator("th")).to_have_text(["Name", "Meaning"])
    expect(hit).not_to_contain_text("option0")
    follow(studio, "the guide")
    at(studio, "Guide")


def test_pages_are_found_in_a_tree_and_sections_in_an_outline(studio, home, tmp_path):
    files = {
        f"{folder}/page-{number}.md": f"# {folder} {number}\n" for folder in ("api", "guide") for number in range(60)
    }
    files["guide/long.md"] = "# Long\n\n## Start\n\n" + "Filler.\n\n" * 80 + "## Finish\n\nDone.\n"
    visit(studio, install(home, tmp_path, files), "site")
    tree = studio.get_by_role("navigation", name="Pages")
    tree.get_by_text("guide 61").click()
    follow(studio, "Long")
    at(studio, "Long")
    expect(tree.locator("[aria-current]")).to_have_text("Long")
    studio.get_by_role("navigation", name="Outline").get_by_text("Finish").click()
    expect(studio.get_by_role("heading", name="Finish")).to_be_in_viewport()
    field(studio, "Filter pages").fill("api 59")
    tree.get_by_role("link").click()
    at(studio, "api 59")


def test_weak_and_absent_matches_are_called_so(studio, home, publisher):
    import_octx(home, publisher.release())
    visit(studio, "/?q=zeppelin", "Search")
    sees(studio, "Nothing matches")
    visit(studio, "/?q=zeppelin+mooring+mast+ballast+holiday", "Search")
    sees(studio, "Only weak matches")
    visit(studio, "/?q=holiday", "Search")
    expect(studio.get_by_role("main")).not_to_contain_text("eak match")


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
