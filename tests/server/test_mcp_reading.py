"""An assistant finds, greps and reads installed pages by the names that their authors use."""

import json

import pytest

from octx_sag.server.assistant import create_mcp_server
from tests.sag.sites import install_site
from tests.server.test_mcp import connected

PAGES = {
    "index.md": "# Contents\n\n* [Setup](guide/setup.mdx) - Getting a proxy going\n",
    "concepts/index.md": "# Concepts\n\nSee [ports](/start/#ports) and [[setup#Linux]].\n",
    "guide/setup.mdx": (
        "---\npermalink: /start/\n---\n# Setup\n\n## Linux\n\nRun it with --no-proxy.\n\n"
        "### Ports {#ports}\n\nThe gateway listens on 8765.\n\n## Windows\n\nUse a proxy.\n"
    ),
    "C# 100%.md": "# Sharp\n",
}
PORTS = "### Ports {#ports}\n\nThe gateway listens on 8765.\n\n"


@pytest.fixture
def assistant(home, tmp_path):
    install_site(home, tmp_path, PAGES, description="How to run\nthe gateway.", site_url="https://example.org/")
    with connected(create_mcp_server(home)) as connection:
        yield connection


def test_the_instructions_say_what_is_installed(assistant):
    assert '"handbook 1.0.0": "How to run the gateway."' in assistant.instructions


def test_the_instructions_follow_installs_and_stay_short(home, tmp_path):
    server = create_mcp_server(home)
    with connected(server) as before:
        assert "Nothing is installed" in before.instructions
    for number in range(8):
        install_site(home, tmp_path, {"a.md": "A."}, name=f"docs{number}", description="文档 " * 200)
    with connected(server) as after:
        assert "docs7" in after.instructions
        assert len(after.instructions.encode()) <= 2048


def test_a_passage_says_where_it_is_and_can_be_read_again(assistant):
    found = assistant.call("search", query="gateway listens", paths=["guide"])
    hit = found["results"][0]
    assert found["versions"] == {"handbook": "1.0.0"}
    assert hit["path"] == "guide/setup.md"
    assert hit["url"].startswith("https://example.org/start/#")
    assert "document_id" not in hit
    assert hit["text"] in assistant.call("read_document", document=hit["path"], lines=hit["lines"])["text"]
    assert hit["text"] in assistant.call("read_document", document=hit["url"])["text"]
    assert hit["url"] in assistant.call("search", query="gateway listens", full=True)["results"][0]["citation"]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("concepts/index.md", "Concepts"),
        ("knowledge/concepts/index.page.md", "Concepts"),
        ("knowledge/concepts/index.md", "Concepts"),
        ("concepts/", "Concepts"),
        ("guide/setup.mdx", "Setup"),
        ("https://example.org/start/", "Setup"),
        ("index.md", "Contents"),
        ("C# 100%.md", "Sharp"),
    ],
)
def test_a_page_is_found_by_any_of_its_names(assistant, name, title):
    assert assistant.call("read_document", document=name)["title"] == title


@pytest.mark.parametrize(
    "arguments",
    [
        {"document": "guide/setup.md", "section": "Ports"},
        {"document": "guide/setup.md", "section": "Setup › Linux › Ports"},
        {"document": "guide/setup.md#ports"},
        {"document": "guide/setup.md", "lines": "7-10"},
        {"document": "/start/#ports", "linked_from": "concepts/index.md"},
        {"document": "[[setup#Linux#Ports]]", "linked_from": "concepts/index.md"},
    ],
)
def test_a_part_of_a_page_is_read(assistant, arguments):
    part = assistant.call("read_document", **arguments)
    assert part["text"] == PORTS
    assert part["lines"] == "7-10"
    assert part["url"] == "https://example.org/start/#ports"


def test_an_outline_gives_anchors_and_lines(assistant):
    outline = assistant.call("read_document", document="guide/setup.md", outline=True)["outline"]
    assert [(each["anchor"], each["lines"]) for each in outline] == [
        ("setup", "1-13"),
        ("linux", "3-10"),
        ("ports", "7-10"),
        ("windows", "11-13"),
    ]


def test_what_is_not_there_is_answered_with_what_is(assistant, home, tmp_path):
    assert "Similar paths: guide/setup.md" in assistant.call("read_document", document="setup.md")
    assert "linux, ports" in assistant.call("read_document", document="guide/setup.md", section="Mac")
    assert "lines 1 to 13" in assistant.call("read_document", document="guide/setup.md", lines="50-60")
    assert "in order" in assistant.call("read_document", document="guide/setup.md", lines="3-0")
    assert "$.offset" in assistant.call("grep", pattern="a", offset=10**30)
    assert "no section" in assistant.call("read_document", document="guide/setup.md#mac")["notes"][0]
    install_site(home, tmp_path, PAGES, name="second")
    assert "Name the asset" in assistant.call("read_document", document="guide/setup.md")


def test_grep_gives_numbered_lines_by_page(assistant):
    assert assistant.call("grep", pattern="proxy")["results"] == [
        {"path": "guide/setup.md", "text": "5:Run it with --no-proxy.\n13:Use a proxy."},
        {"path": "index.md", "text": "3:* [Setup](guide/setup.md) - Getting a proxy going"},
    ]
    assert "Set regex" in assistant.call("grep", pattern="Linux|Windows")["notes"][0]


def test_a_chinese_page_and_its_matches_come_in_parts_that_no_client_cuts(assistant, home, tmp_path):
    page = "".join(f"第{number}行{'文档' * 60}\n" for number in range(300))
    install_site(home, tmp_path, {"long.md": page}, name="chinese")

    def parts(tool, **arguments):
        offset = 0
        while offset is not None:
            part = assistant.call(tool, offset=offset, **arguments)
            assert len(json.dumps(part)) < 40_000
            offset = part["next_offset"]
            yield part

    assert "".join(part["text"] for part in parts("read_document", document="long.md")) == page
    lines = [line for part in parts("grep", pattern="文档") for line in part["results"][0]["text"].split("\n")]
    assert [line.partition(":")[0] for line in lines] == [str(number) for number in range(1, 301)]
