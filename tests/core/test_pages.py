"""A packed page is the source page's bytes plus the missing keys."""

import json
from pathlib import Path

import pytest
import yaml

import octx
from tests.core.builders import documents, pack, problems


def fm(text, body="Body.\n"):
    return f"---\n{text}\n---\n{body}"


def packed(page):
    """Pack one page. Whatever we pack, a YAML 1.1 reader must be able to read too."""
    result = pack({"page.md": page})
    document = documents(result)["page.md"]
    header = document.raw.decode("utf-8-sig").removesuffix(document.body).rstrip().removesuffix("---")
    assert yaml.safe_load(header)["octx"]["document_id"] == document.id
    return document, result.summary.converted.get("page.md", ())


def test_values_and_comments_keep_their_text():
    header = "# why\ntitle: T\n"
    header += "stale_after: 2026-12-31T00:00:00Z\nversion: 1.10\ncountry: NO\nstart: 10:30\ntags: [a, b] # two"
    document, converted = packed(fm(header))
    assert document.raw.decode() == fm(f"{header}\ntype: Document\noctx:\n  document_id: {document.id}")
    assert not converted
    values = json.loads(json.dumps(document.metadata, allow_nan=False))
    assert [values[key] for key in ("stale_after", "country", "start")] == ["2026-12-31T00:00:00Z", "NO", "10:30"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("date: 2026-02-30", {"date": "2026-02-30"}),
        ("at: 2026-01-01 25:61:00", {"at": "2026-01-01 25:61:00"}),
        ("op: =", {"op": "="}),
        ("ops: [<<, =]", {"ops": ["<<", "="]}),
        ("on: 1\nyes: 2", {"on": 1, "yes": 2}),
        ("é: 知\nnested:\n  off: 1\n  no: 2", {"nested": {"off": 1, "no": 2}}),
        ("links: [a?b=c, d]", {"links": ["a?b=c", "d"]}),
        ("a:\tb\t\nc: d\te", {"a": "b", "c": "d\te"}),
        ("type: 2024", {"type": "2024"}),
        ("type: yes", {"type": "yes"}),
    ],
)
def test_what_older_readers_refuse_is_mended_and_reported(header, expected):
    document, converted = packed(fm(header))
    assert converted
    assert expected.items() <= document.metadata.items()


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("+++\n", "+++\n"), ("\n\n+++\n", "+++\n"), ("+++  \n", " +++\t\n"), ("\ufeff+++\r\n", "+++\r\n")],
)
def test_toml_becomes_yaml(opening, closing):
    toml = """# kept
title = "A: b # c"
date = 2026-01-02T03:04:05Z
weight = 3 # heavy
ratio = 1e30
on = true
code = "0o17"
[extra.deep]
list = [{a = 1}, "x"]
"""
    document, converted = packed(f"{opening}{toml}{closing}Body.\n")
    expected = {"title": "A: b # c", "date": "2026-01-02T03:04:05Z", "weight": 3, "ratio": 1e30, "on": True}
    assert (
        expected | {"code": "0o17", "extra": {"deep": {"list": [{"a": 1}, "x"]}}}
    ).items() <= document.metadata.items()
    assert document.body == "Body.\n"
    assert b"# kept" in document.raw and b"# heavy" in document.raw
    assert converted == ("TOML frontmatter to YAML",)


@pytest.mark.parametrize(
    "page",
    [
        "--- \ntitle: T\n---\nBody.\n",
        "---\ntitle: T\n...\nBody.\n",
        "---\ntitle: T\n---\t\nBody.\n",
        "\n---\ntitle: T\n---\nBody.\n",
        "---\u00a0\ntitle: T\n---\u00a0\nBody.\n",
        " ---\n title: T\n ---\nBody.\n",
    ],
)
def test_loose_delimiters_become_plain(page):
    document, converted = packed(page)
    assert (document.metadata["title"], document.body) == ("T", "Body.\n")
    assert converted


@pytest.mark.parametrize(
    "page",
    [
        "---\n\nSome text.\n\n---\n\nMore.\n",
        "---\n\nNote: mind the gap.\n\n---\n\nMore.\n",
        "---\n\nWarning: never: ever\n\nProse.\n---\n",
        "---\n\n# Heading\n\n---\n",
        "---\n- a\n- b\n---\n",
        "---\n\nAn example:\n\n```\ntitle: x\n```\n",
        "---\nJust a rule above.\n",
        "+++\nnot a header\n+++\n",
        "",
    ],
)
def test_prose_between_rules_is_body(page):
    assert packed(page)[0].body == page


@pytest.mark.parametrize(
    "page", ["---\n---\nBody.\n", "---\n# a comment\n---\nBody.\n", "---\n\ntitle: T\n\n---\nBody.\n"]
)
def test_sparse_headers_are_headers(page):
    assert packed(page)[0].body == "Body.\n"


def test_every_bad_page_is_named_with_its_true_line_and_nothing_is_left():
    pages = {
        "colon.md": (fm("title: T\ndescription: Setup: step one"), 3, "quotes"),
        "colon2.md": ("\n\n" + fm("description: Setup: step one"), 4, "quotes"),
        "crlf.md": (fm("a: é\nb: 1\nb: 2").replace("\n", "\r\n"), 4, "twice"),
        "template.md": (fm("created: {{date}}"), 2, "quotes"),
        "obsidian.md": (fm("Date Created: {{date}}\nDraft: true"), 2, "quotes"),
        "json.md": ('{\n"a": 1,,\n}\n', 2, "JSON"),
        "anchor.md": (fm("a: 1\ncreated: &d 2026-01-01\nupdated: *d"), 3, "anchors"),
        "tag.md": (fm("a: !ruby/object x"), 2, "tags"),
        "tabs.md": (fm("a:\n\t- b"), 3, "tabs"),
        "quote.md": (fm('title: "open\nb: 1'), 2, "quotes"),
        "space.md": (fm("title:Tight"), 2, "space"),
        "open.md": ("---\ntitle: T\n\nBody.\n", 1, "never closed"),
        "toml.md": ("+++\na = 1\nb = \n+++\n", 3, "TOML"),
        "types.md": (fm("a: 1\ntype: [book, note]"), 3, "`type`"),
        "octx.md": (fm("octx: 1"), 2, "`octx`"),
        "id.md": (fm("octx:\n  document_id: 42"), 3, "UUIDv7"),
        "latin.md": ("# T\n\ncafé\n".encode("latin-1"), 3, "not UTF-8"),
        "wide.md": ("# T\n".encode("utf-16"), 1, "not UTF-8"),
        "wide-bare.md": ("# Title\n".encode("utf-16-le"), 1, "not UTF-8"),
    }
    found = {issue.path: issue for issue in problems({name: page for name, (page, _, _) in pages.items()})}
    assert {name: issue.line for name, issue in found.items()} == {name: line for name, (_, line, _) in pages.items()}
    assert [name for name, (_, _, hint) in pages.items() if hint not in found[name].message] == []
    assert [path.name for path in Path().iterdir()] == ["docs"]


@pytest.mark.parametrize("header", ["type:", "type: ~", 'type: ""', "type: # later\na: 1", "{type: , a: 1}", "{}"])
def test_an_empty_type_is_filled_in(header):
    assert packed(fm(header))[0].metadata["type"] == "Document"


@pytest.mark.parametrize(
    ("header", "others"),
    [
        ("octx:\n    mine: 1\nz: 1", {"mine": 1}),
        ("octx: {mine: 1}", {"mine": 1}),
        ("é: 知\noctx: {\n  mine: 1,\n}", {"mine": 1}),
        ("{octx: {mine: 1}}", {"mine": 1}),
        ("octx:\n  document_id:\n  mine: 1", {"mine": 1}),
        ("octx: {}", {}),
        ("octx: {? mine: 1}", {"mine": 1}),
        ("\ufeffoctx:", {}),
        ("octx:", {}),
        ("  title: indented\n  text: |\n    block", {}),
    ],
)
def test_the_id_joins_an_octx_mapping(header, others):
    document, _ = packed(fm(header))
    assert document.metadata["octx"] == others | {"document_id": document.id}


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("eol", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", ["", "---\na: 1\n---\n"])
def test_added_keys_use_the_line_ending_of_the_page(bom, eol, header):
    document, converted = packed(bom + f"{header}# Café\n\nText.\n".replace("\n", eol))
    keys = f'{"a: 1" + chr(10) if header else ""}type: Document\ntitle: "Café"\noctx:\n  document_id: {document.id}'
    assert document.raw.decode() == bom + fm(keys, "# Café\n\nText.\n").replace("\n", eol)
    assert not converted


@pytest.mark.parametrize(
    ("page", "title"),
    [
        ("# Intro {#intro}\n", "Intro"),
        ("# GET /users/{:id} with {...props}\n", "GET /users/{:id} with {...props}"),
        ("Real\n====\n", "Real"),
        ("## Real\n\n# Later\n", "Real"),
        ('<!-- note -->\n\n<a id="x"></a>\n\n## The `main` *loop* &amp; [more](x.md)\n', "The main loop & more"),
        ("```\n# not this\n```\n\n# This\n", "This"),
        ("Prose first.\n\n## A section\n", "page"),
        ('# "Quotes": and\\\\ {braces}\n', '"Quotes": and\\ {braces}'),
        ("# 知识 😀\x7f\n", "知识 😀\x7f"),
        ("---\ntitle:\n---\n# Filled\n", "Filled"),
        ("", "page"),
    ],
)
def test_a_missing_title_comes_from_the_heading_or_the_name(page, title):
    assert packed(page)[0].metadata["title"] == title


def test_a_complete_page_keeps_every_byte():
    page = f"---\ntitle: T\ntype: Note\noctx: {{document_id: {octx.new_id()}}}\n---"
    assert packed(page)[0].raw == page.encode()


def test_json_frontmatter_becomes_yaml():
    document, converted = packed('{\r\n "title": "\\ud83d\\ude00", "n": [1, null]\r\n}\r\nBody.\r\n')
    assert document.metadata["title"] == "😀"
    assert document.metadata["n"] == [1, None]
    assert document.body == "Body.\r\n"
    assert converted == ("JSON frontmatter to YAML",)
