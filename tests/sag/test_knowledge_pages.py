"""Content as Markdown and as YAML: all of it is shown, and users' text stays text."""

import itertools
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from octx_sag.cli.knowledge import KINDS
from octx_sag.errors import Refused
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.editable import blank_text, content_text, parse_content
from octx_sag.knowledge.frontmatter import yaml_value
from octx_sag.knowledge.managed import END, START
from octx_sag.knowledge.pages import page
from tests.sag.knowledge_builders import content, every_form

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\n\n\n  \\*_~|#-+=>:<&![]().1a\t\r\x1b\x85\u2028'\"",
    *("# ", "- ", "1. ", "---", "===", "~~~", "    ", "**", "__", "&amp;", "&#35;", "a | b\n--- | ---", "NO", "1e3"),
    *("<script>", "<a@b.c>", "![x](https://a.example/x)", "[x]: y", "[^1]", START, END, "中文"),
]


def texts(pieces):
    return (
        st.lists(st.sampled_from(pieces), min_size=1, max_size=8)
        .map("".join)
        .filter(lambda t: 0 < len(t.strip()) < 120)
    )


def contents(text):
    statement = {"statement_id": "s", "text": text(), "scenario": text(), "conditions": [text()], "unknowns": [text()]}
    statement |= {"exceptions": [text()], "valid": {"kind": "interval", "start": text(), "end": text()}}
    for part in [*({"form": form} for form in every_form(text)), {"statements": [statement]}]:
        yield Content.parse({"title": text(), "summary": text(), "central_question": text()} | part)


def tokens(markdown):
    return [each for token in PARSER.parse(markdown) for each in token.children or [token]]


def skeleton(markdown):
    """The markup of a page, without what users may have: paragraphs, line breaks and code."""
    free = ("text", "paragraph_open", "paragraph_close", "hardbreak", "softbreak", "code_inline", "fence", "inline")
    return [(token.type, token.tag) for token in tokens(markdown) if token.type not in free]


PLAIN = [skeleton(page(each)) for each in contents(lambda: "plain")]


def test_every_piece_of_text_is_shown():
    numbers = itertools.count()
    for each in contents(lambda: f"piece{next(numbers)}x"):
        assert set(re.findall(r"piece\d+x", page(each))) == set(re.findall(r"piece\d+x", each.model_dump_json()))


def test_a_page_reads_well():
    statement = {"statement_id": "s", "text": "Clients back off.", "modality": "normative", "conditions": ["On a 429."]}
    form = {"type": "comparison", "targets": ["GET", "POST"], "criteria": [{"name": "Safe", "values": ["yes"]}]}
    evidence = [{"evidence_id": key, "statement_ids": ["s"], "basis": "source_assertion"} for key in "ab"]
    assert page(content(form=form, statements=[statement], evidence=evidence)).split("\n\n") == [
        "# Backoff",
        "In short.",
        "**Comparison**",
        "| Criterion | GET | POST |\n| --- | --- | --- |\n| Safe | yes |  |",
        "**Statements**",
        "- Clients back off.\n  - **Condition**: On a 429.\n  - **Stated as**: a rule\n"
        "  - **Evidence**: 2 source assertions in support",
    ]


def test_ordinary_text_and_code_are_left_as_written():
    text = "Set max_retries in C:\\Users so that a < b & 2 * 3 (see `rm *.tmp`).\n\n```sh\n# note\n  ls <in *_x\n```"
    assert page(content(definition=text)).endswith(text)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(texts([*PIECES, "`", "`x`", "```", "```\n", "\n```", "```sh\nx\n```"]))
def test_text_adds_no_markup_and_no_marker(text):
    for each, plain in zip(contents(lambda: text), PLAIN, strict=True):
        markdown = page(each)
        assert skeleton(markdown) == plain, markdown
        assert not re.search(r"<!--\s*octx|\x1b", markdown)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(texts([piece for piece in PIECES if piece != "\x1b"]))
def test_text_renders_as_itself(text):
    rendered = " ".join(token.content for token in tokens(page(content(text, text))))
    assert rendered.split() == f"{text} In short. Definition {text}".split()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(texts(PIECES))
def test_text_survives_yaml(text):
    original = content(text, text)
    assert parse_content(content_text(original).encode(), "item.yaml") == original
    line = f"key: {yaml_value([text])}"
    assert yaml.safe_load(line) == {"key": [text]}
    assert not re.search("---|<!--|\n", line)


def test_dates_read_as_dates():
    chronology = {"start": {"year": 44, "era": "bce", "month": 3, "day": 15}, "end": {"year": 14, "era": "ce"}}
    form = {"type": "event", "chronology": chronology | {"precision": "range"}}
    assert page(content(form=form)).endswith("**Date**: 15 March 44 BCE to 14")


def test_every_form_survives_the_editor():
    for each in contents(lambda: "2024"):
        assert parse_content(content_text(each).replace("\n", "\r\n").encode("utf-8-sig"), "item.yaml") == each


def test_every_kind_has_a_blank_to_fill_in():
    assert KINDS.split() == [each.kind for each in contents(lambda: "text")]
    for kind in KINDS.split():
        filled = re.sub("(?m)^(title|summary|  language|  text): ''", r"\1: no", blank_text(kind))
        assert (parse_content(filled.encode(), "new.yaml").kind, "title: no" in filled) == (kind, True)
    steps = blank_text("procedure").replace("title: ''", "title: Wait").replace("summary: ''", "summary: S")
    form = parse_content(steps.encode(), "new.yaml").form
    assert ([step.title for step in form.steps], form.branches) == (["Wait"], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("title: a\ntitle: b", "line 2: the key 'title'"), ("a: &x 1\nb: *x", "line 2: aliases"), ("a: b: c", "line 1")],
)
def test_bad_yaml_is_named_by_file_and_line(text, cause):
    with pytest.raises(Refused, match=f"item.yaml.*{cause}"):
        parse_content(text.encode(), "item.yaml")
