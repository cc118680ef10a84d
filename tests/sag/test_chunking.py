"""Chunks follow the Markdown's blocks, and keep all of its text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octx_sag.indexing.chunking import BLOCK_LIMIT, chunk_markdown
from octx_sag.indexing.names import find_names


def assert_whole(body):
    rest = re.sub(r"\r(?!\n)", "\n", body)
    for _, text, *_ in chunk_markdown(body):
        assert len(text.encode()) <= BLOCK_LIMIT
        # An ellipsis may stand for a long run of encoded data.
        pattern = re.escape(text).replace("…", r"(?:…|[A-Za-z0-9+/=]{100,})")
        found = re.match(rf"\s*?{pattern}", rest)
        assert found
        rest = rest[found.end() :]
    assert not rest.strip()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_chunk_starts_at_a_heading_and_knows_those_above(newline):
    body = "Intro\n\n# A\n\n## `b` *c* {#id}\n\none\n\n```sh\n# no heading\n\nls\n```\n\nD\n-\ntwo\n".replace(
        "\n", newline
    )
    assert [(headings, text.replace(newline, "\n")) for headings, text, *_ in chunk_markdown(body)] == [
        ((), "Intro"),
        (("A", "b c"), "# A\n\n## `b` *c* {#id}\n\none\n\n```sh\n# no heading\n\nls\n```"),
        (("A", "D"), "D\n-\ntwo"),
    ]


def test_a_long_section_is_cut_between_blocks():
    blocks = ["word " * 150 + "end.", "```\n" + "code\n\n" * 300 + "```", "| a | b |\n|---|---|" + "\n| 1 | 2 |" * 150]
    assert [text for _, text, *_ in chunk_markdown("\n\n".join(blocks))] == blocks


def test_a_table_stays_with_its_introduction():
    body = "The limits are these:\n\n| a | b |\n|---|---|" + "\n| 1 | 2 |" * 150
    assert [passage.text for passage in chunk_markdown(body)] == [body]


def test_a_long_list_is_cut_between_items():
    texts = [text for _, text, *_ in chunk_markdown(f"- {'word ' * 100}\n  - inner\n" * 6)]
    assert len(texts) == 3
    assert all(text.startswith("- word") and text.endswith("- inner") for text in texts)


@pytest.mark.parametrize("unit", ["知", "知识。", "a b ", "line\n", "😀", "> ", "# h\n", "[a]: b\n"])
def test_a_block_past_the_limit_is_cut_without_loss(unit):
    assert_whole(unit * 5000)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"\n\n\r\t é知", "# ", "- ", "```", "    ", "> ", "---", "<p>", "[a]: b", "x " * 400]))
)
def test_no_text_is_lost_or_repeated(pieces):
    assert_whole("".join(pieces))


def test_pages_of_real_sites_keep_their_text(shared):
    pages = list((shared / "data" / "corpora").rglob("*.md"))
    assert pages
    for page in pages:
        # Encoded data is the one thing that a chunk shortens.
        assert_whole(re.sub(r"[A-Za-z0-9+/]{256,}", "DATA", page.read_text("utf-8")))


def test_names_are_capitalised_phrases_and_marked_spans():
    text = "The Bank of Japan hired John F. Kennedy near Łódź. It runs `pg_dump` for 《红楼梦》与Vue."
    assert set(find_names(text)) == {
        "Bank of Japan",
        "Bank",
        "Japan",
        "John F. Kennedy",
        "Łódź",
        "pg_dump",
        "红楼梦",
        "Vue",
    }


def test_the_words_between_two_marked_spans_are_no_name():
    assert find_names("use `x` and `y` with `serde`, or `i8` rather than `for` and **插槽**") == ["serde", "插槽"]
