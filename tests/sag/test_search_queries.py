"""Each kind of query finds its passage: exact names, what a page says of itself, any spelling, and nothing at all."""

import base64
import random

import pytest

from octx import create_octx
from octx_sag.installation.catalog import read_document
from octx_sag.installation.install import import_octx
from octx_sag.search.pipeline import search
from tests.sag.packages import found, sag

OTHERS = {
    "n1.md": "# Holidays\n\nEveryone has 28 days of paid leave a year.",
    "n2.md": "# Expenses\n\nSend receipts to finance within a month.",
    "n3.md": "# Deploys\n\nWe ship to production on weekdays, after review.",
    "n4.md": "# Laptops\n\nAsk the help desk for a new machine every three years.",
    "n5.md": "# Backups\n\nThe database is copied to cold storage each night.",
}
BASE64 = base64.b64encode(random.Random(1).randbytes(30_000)).decode()


@pytest.fixture
def install(home, tmp_path):
    """Pack a folder of these pages and a few others, as an author would, and install it."""

    def pack_and_install(pages):
        for name, text in (OTHERS | pages).items():
            path = tmp_path / "docs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        package = create_octx(
            tmp_path / "workspace", source=tmp_path / "docs", output=tmp_path / "docs.octx", name="docs"
        )
        return import_octx(home, package.output)

    return pack_and_install


def first(home, query):
    return search(home, query).results[0]


@pytest.mark.parametrize(
    ("name", "near_miss"),
    [
        ("--no-capabilities", "No capabilities: capabilities, capabilities and --no-capabilities-check."),
        ("--to", "To and fro, to and fro, with --token."),
        ("-k", "K, k and -K."),
        ("max_size", "Max size, max size, max_size_bytes."),
        ("3.1.2", "3.2.1 and 3.1.20 and 4.3.1.2 and 3 1 2."),
        ("OPS-142", "Ops 142, OPS-1420, ops 142."),
        ("os.path.join", "The os path join, the os path join."),
        ("C++", "C, C, C and C#."),
        ("C#", "C, C, C and C++."),
        ("=>", "An arrow -> and a sign =."),
        ("getUserName", "Get user name, get user name, get_user_name."),
        ("error: cannot open the file", "File error, open error: the file cannot open."),
    ],
)
def test_the_passage_with_the_literal_comes_first(home, install, embeddings, name, near_miss):
    filler = "Many other words make this a long passage about the weather and the tide. " * 8
    install({"has.md": f"# Notes\n\n{filler}See `{name}` too.", "near.md": f"# Notes\n\n{near_miss}"})
    hit = first(home, name)
    assert hit.path == "knowledge/has.md"
    assert not hit.weak


def test_a_name_is_found_through_markdown_escapes(home, install):
    install({"a.md": "Set max\\_rows to 1\\.2\\.3\\.", "b.md": "Max rows, max rows, 1 2 3."})
    assert found(home, "max_rows")[0] == "a.md"
    assert found(home, "1.2.3")[0] == "a.md"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Which tool needs client 3.1.2?", "exporter"),
        ("Which tool needs client 3.2.1?", "importer"),
        ("What changed in 1.5.4?", "Faster start"),
        ("What changed in v1.4.5?", "crash"),
        ("4.1.5", "New icons"),
    ],
)
def test_a_version_counts_whole_inside_a_question(home, install, query, text):
    install(
        {
            "a.md": "The exporter needs client 3.1.2 or it drops the last row of each report.",
            "b.md": "The importer needs client 3.2.1.",
            "c.md": "# Changes\n\n## 1.4.5\n\nFixed a crash.\n\n## 1.5.4\n\nFaster start.\n\n## v4.1.5\n\nNew icons.",
        }
    )
    assert text in first(home, query).text


@pytest.mark.parametrize(
    ("query", "page"), [("async thunk", "camel.md"), ("retry limit", "snake.md"), ("retryLimit", "snake.md")]
)
def test_the_parts_of_a_compound_name_find_it(home, install, query, page):
    install({"camel.md": "Call `createAsyncThunk` first.", "snake.md": "Raise `http_retry_limit`."})
    assert found(home, query) == [page]


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("Marmot", "a.md"),
        ("soc2", "b.md"),
        ("oscilloscope", "c.md"),
        ("runbooks", "runbooks/failover.md"),
        ("failover", "runbooks/failover.md"),
    ],
)
def test_a_page_is_found_by_what_it_says_about_itself(home, install, query, page):
    install(
        {
            "a.md": "---\ntitle: Invoices\naliases: [Marmot]\n---\nIt sends a bill to each customer.",
            "b.md": "---\ntitle: Visitors\ntags: [soc2]\n---\nGuests sign in.",
            "c.md": "---\ntitle: Room 4\ndescription: Where the oscilloscope is kept\n---\nLock up.",
            "runbooks/failover.md": "# Outage\n\nPromote the replica.",
        }
    )
    assert found(home, query) == [page]


def test_a_passage_keeps_its_whole_path_of_headings(home, install):
    platform = "## {}\n\nText.\n\n### Network\n\nText.\n\n#### Proxy\n\nSet {}.\n\n"
    install({"agent.md": "# Agent\n\n" + platform.format("Windows", "alpha") + platform.format("Linux", "beta")})
    assert first(home, "Linux proxy").heading == "Agent › Linux › Network › Proxy"
    assert "alpha" in first(home, "Windows proxy").text


def test_a_dated_log_is_searched_and_can_be_read(home, install):
    install({"log.md": "# Log\n\n## 2026-03-01\n\n- Moved the zeppelin to hangar two.\n"})
    hit = first(home, "zeppelin")
    assert hit.path == "knowledge/log.md"
    assert "hangar two" in read_document(home, "docs", hit.document_id).text


@pytest.mark.parametrize(
    ("written", "query"),
    [
        ("La crème brûlée", "creme brulee"),
        ("Η θάλασσα είναι ήρεμη", "θαλασσα"),
        ("Ο δρόμος", "ΔΡΟΜΟΣ"),
        ("הַסֵּפֶר עַל הַשֻּׁלְחָן", "השלחן"),
        ("الْمَدْرَسَةُ قَرِيبَةٌ", "المدرسة"),
        ("\u1109\u1165\u110b\u116e\u11af", "서울"),
        ("서울", "\u1109\u1165\u110b\u116e\u11af"),
        ("🥳launch🧪", "launch"),
        ("500₽ or ₿900", "900"),
        ("Octomat™", "octomat"),
        ("Die Straße", "STRASSE"),
        ("the ﬁrewall", "firewall"),
        ("Takımın savunması güçlüydü", "savunmayı kim yaptı"),
    ],
)
def test_spelling_does_not_hide_a_word(home, install, written, query):
    install({"a.md": written})
    assert found(home, query) == ["a.md"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_hit_gives_its_heading_and_lines_whatever_ends_a_line(home, install, newline):
    lines = [
        "# Kiln",
        "",
        "Load the shelves.",
        "",
        "## Cooling",
        "",
        "Wait twelve hours",
        "before you open the lid.",
        "",
    ]
    install({"a.md": newline.join(lines)})
    hit = first(home, "open the lid")
    assert hit.heading == "Kiln › Cooling"
    text = read_document(home, "docs", "a.md").text
    assert text.splitlines()[hit.start_line - 1 : hit.end_line] == lines[4:8]


def test_a_packages_own_chunk_stays_whole_and_gives_its_lines(home, publisher):
    page = "# Kiln\n\n" + "Load the [shelves](https://example.com/racks).\n" * 200
    import_octx(home, publisher.release({"a.md": page}, facts={"a.md": [(1, "Kiln")]}))
    hit = first(home, "shelves")
    assert (hit.text, hit.chunk_id) == (page, publisher.id(("chunk", "a.md")))
    assert (hit.start_line, hit.end_line) == (1, 202)


@pytest.mark.parametrize(
    "noise",
    [
        "[a link](https://example.com/zebrafish)",
        "[a link][1]\n\n[1]: https://example.com/zebrafish",
        '<a name="zebrafish"></a>',
        "## Part {#zebrafish}",
        "<!-- zebrafish -->",
        "{/* zebrafish */}",
        "<!--\n" + "zebrafish and more\n\n" * 900 + "-->",
        "![plan](data:image/png;base64,zebrafish)",
    ],
    ids=range(8),
)
def test_noise_is_neither_indexed_nor_embedded(home, install, embeddings, noise):
    install({"a.md": f"# Pond\n\nBefore.\n\n{noise}\n\nAfterwards."})
    assert found(home, "zebrafish", mode="keyword") == []
    assert found(home, "afterwards", mode="keyword") == ["a.md"]
    assert [text for text in embeddings.embedded if "zebrafish" in text and text != "zebrafish"] == []


def test_markup_inside_code_is_text(home, install):
    install({"a.md": "```html\n<!-- zebrafish -->\n<a href='minnow'>\n```\n\nPass a Vec<Tadpole>."})
    assert [found(home, word) for word in ("zebrafish", "minnow", "tadpole")] == [["a.md"]] * 3


def test_base64_is_no_hit_and_hides_no_text(home, install, embeddings):
    wrapped = "\n".join(BASE64[start : start + 76] for start in range(0, len(BASE64), 76))
    install(
        {
            "a.md": f"# Fire drill\n\n![map](data:image/png;base64,{BASE64})\n\nLeave by the east stairs.",
            "b.md": f"# Fire map\n\n![][image]\n\n[image]: <data:image/png;base64,{BASE64}>",
            "c.md": f"# Fire key\n\nIt is below.\n\n{wrapped}",
        }
    )
    hits = search(home, "fire drill", k=50).results
    assert "east stairs" in hits[0].text
    assert hits[0].end_line - hits[0].start_line == 4
    assert [hit.path for hit in hits if BASE64[5016:5060] in hit.text] == []
    assert max(map(len, embeddings.embedded)) < 200


def test_a_split_table_keeps_its_column_names(home, install):
    rows = "".join(f"| pump-{number:03} | S1 | 20 | kept dry in the north store |\n" for number in range(200))
    install({"parts.md": f"# Spare parts\n\n| Part | Shelf | Lead days | Note |\n|---|---|---|---|\n{rows}"})
    hit = first(home, "lead days of pump-085")
    assert "pump-085" in hit.text
    assert hit.heading == "Spare parts › Part | Shelf | Lead days | Note"


def test_identical_passages_take_one_place(home, install):
    copies = {f"v{number}/upload.md": "# Upload limit\n\nThe upload limit is set by you." for number in range(80)}
    install(copies | {"limits.md": "# Plans\n\nOn the free plan the upload limit is 25 MB."})
    assert found(home, "upload limit")[1:] == ["limits.md"]


def test_one_page_does_not_crowd_out_the_others(home, install):
    sections = "".join(f"## Kiln {number}\n\nThe kiln.\n\n" for number in range(100))
    install({"many.md": sections, "one.md": "Clay is fired in a kiln, and then it is glazed."})
    assert sorted(found(home, "kiln")) == ["many.md"] * 4 + ["one.md"]


@pytest.mark.parametrize(
    ("paths", "pages"),
    [
        (["guide"], ["guide/a.md", "guide/index.page.md"]),
        (["knowledge/guide/"], ["guide/a.md", "guide/index.page.md"]),
        (["guide/index.md"], ["guide/index.page.md"]),
        (["**/a.md", "nowhere"], ["guide/a.md", "guides/a.md"]),
    ],
)
def test_a_path_filter_keeps_the_pages_under_it(home, install, paths, pages):
    install({"guide/a.md": "A kiln.", "guide/index.md": "The kiln.", "guides/a.md": "One kiln."})
    assert sorted(found(home, "kiln", paths=paths)) == pages


def test_a_path_that_holds_no_page_is_named(home, install):
    install({})
    assert "No page is at or under gide" in sag(home, "search", "leave", "--path", "gide")


def test_a_word_in_code_does_not_lead_to_another_page(home, install):
    install({"a.md": "Fire the kiln with `timeout` set.", "b.md": "The `timeout` of a request."})
    assert found(home, "kiln") == ["a.md"]


def test_nonsense_matches_nothing_and_a_stray_word_is_weak(home, install, local_model):
    install({})
    assert "Nothing matches." in sag(home, "search", "xqzzy blorptang")
    stray = search(home, "Which volcano erupted on the night of the eclipse?")
    assert stray.results
    assert stray.weak
    assert "Nothing matches well" in sag(home, "search", stray.query)
    assert not search(home, "How much paid vacation do I have?").weak
