"""Frontmatter is YAML 1.2, though libyaml knows 1.1; and what we pack, readers of 1.1 can read."""

from pathlib import Path

import pytest
import yaml

import octx
from conformance.builder.samples import DOCUMENT_1, PAGE, PLAIN, page
from tests.core.builders import documents, pack, run, write

NEWER = [
    ("a\u2028b", "a\u2028b"),
    ("a\u2029b c\x85d", "a\u2029b c\x85d"),
    ("|\n  a\u2028b\n", "a\u2028b\n"),
    ("a # one\u2028two three", "a"),
    ("[:x, ::1, ?y]", [":x", "::1", "?y"]),
    ('{:a: :b, "c" :d, "e"::f}', {":a": ":b", "c": "d", "e": ":f"}),
    ("{:: a, ?b: 1, b: 2}", {":": "a", "?b": 1, "b": 2}),
    (r'"tea \ud83c\uDF75"', "tea 🍵"),
    (r"""[:x, '\ud83c\udf75', "\\ud83c\\udf75", "\\\ud83c\udf75"]""", [":x", *[r"\ud83c\udf75"] * 2, "\\🍵"]),
    ('[:x, \U0010fffd, "\\U0010FFFC"]', [":x", "\U0010fffd", "\U0010fffc"]),
]


def stored(text):
    return write(Path("package"), PLAIN.put(PAGE, text).tree())


def metadata(text):
    with octx.open_octx(stored(text)) as package:
        return next(package.iter_documents()).metadata


@pytest.mark.parametrize(("written", "value"), [*NEWER, ("[?x]", ["?x"]), ('"a\x85 b"', "a\x85 b")])
def test_yaml_1_2_is_read(written, value):
    assert metadata(page(f"type: Guide\nx: {written}\n"))["x"] == value


@pytest.mark.parametrize(
    "text",
    [
        page("type: Guide\u2028"),
        page("# About\u2028type: Guide\n"),
        page(document_id=f"{DOCUMENT_1}\x85"),
    ],
)
def test_frontmatter_that_needs_the_line_ends_of_yaml_1_1_still_opens(text):
    assert metadata(text) == {"type": "Guide", "octx": {"document_id": DOCUMENT_1}}


@pytest.mark.parametrize("fault", [r'y: "\ud83c"', "y: a: b", "y: \x07"])
def test_a_fault_after_such_syntax_is_found_on_its_line(fault):
    [issue] = octx.validate_octx(stored(page(f"type: Guide\nx: [:a, :b, :c, d\u2028e]\n{fault}\n"))).issues
    assert (issue.code, issue.line) == ("OCTX_DOCUMENT_FRONTMATTER", 4)


@pytest.mark.parametrize(("written", "value"), NEWER)
def test_a_packed_page_has_the_same_values_in_yaml_1_1(written, value):
    document = documents(pack({"a.md": f"---\nx: {written}\nlast: 1\n---\n# A\n"}))["a.md"]
    assert document.metadata["x"] == value
    assert yaml.safe_load(document.raw.split(b"---\n")[1]) == document.metadata


def test_a_page_that_both_versions_read_keeps_its_bytes():
    text = page('type: Guide\ntitle: "a\u2028b"\nname: std::vector\n')
    assert documents(pack({"a.md": text}))["a.md"].raw == text.encode()


def test_the_peer_reads_such_pages(peer):
    result = pack({f"{number}.md": f"---\nx: {written}\n---\n# A\n" for number, (written, _) in enumerate(NEWER)})
    assert run("validate", result.output, command=[peer]).returncode == 0
