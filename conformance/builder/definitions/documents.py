"""Concept Documents and their frontmatter."""

from ..case import invalid, valid
from ..package import Content, Package
from ..samples import (
    ASSET,
    BAD_IDS,
    BODY,
    COFFEE,
    DOCUMENT_1,
    DOCUMENT_2,
    EXTENSION_FILE,
    PAGE,
    PLAIN,
    SECOND_PAGE,
    UNKNOWN_ID,
    page,
)

TEXT = page()


def text(content: Content) -> Package:
    return PLAIN.put(PAGE, content)


def typed(value: str) -> Package:
    return text(page(f"type: {value}\n"))


def keys(lines: str) -> Package:
    return text(page(f"type: Guide\n{lines}\n"))


def identified(lines: str) -> Package:
    return text(f"---\ntype: Guide\n{lines}\n---\n{BODY}")


def last(lines: str) -> Package:
    """With these lines after the required keys, so that a parser which stops at them has all that it needs."""
    return text(TEXT.replace("\n---\n", f"\n{lines}\n---\n"))


CASES = [
    invalid("DOC-1", "empty list of files", PLAIN.drop(PAGE), also="MAN-3"),
    invalid("DOC-1", "only an index", PLAIN.drop(PAGE).put("knowledge/index.md", "# Tea\n\n- [Tea](tea.md)\n")),
    invalid("DOC-1 EXT-2", "only an extension", PLAIN.move(PAGE, EXTENSION_FILE)),
    valid("DOC-1", "Index with a capital is a document", PLAIN.move(PAGE, "knowledge/Index.md")),
    valid("DOC-1", "changelog is a document", PLAIN.move(PAGE, "knowledge/changelog.md")),
    valid("DOC-2", "BOM", text("\ufeff" + TEXT)),
    valid("DOC-2", "CRLF", text(TEXT.replace("\n", "\r\n"))),
    valid("DOC-2", "CR alone", text(TEXT.replace("\n", "\r"))),
    valid("DOC-2", "mixed line ends", text(TEXT.replace("\n", "\r\n", 2))),
    valid("DOC-2", "other scripts", text(page("type: 指南\nтема: чай\n", body="# شاي 🍵\n"))),
    invalid("DOC-2", "Latin-1 in the body", text(page(body="Thé\n").encode("latin-1"))),
    invalid("DOC-2", "UTF-16", text(("\ufeff" + TEXT).encode("utf-16-le"))),
    invalid("DOC-2", "character cut off at the end", text(page(body="茶").encode()[:-1])),
    invalid("DOC-3", "no frontmatter", text(BODY), also="DOC-6 DOC-7"),
    invalid("DOC-3", "second document with no frontmatter", PLAIN.put("knowledge/z.md", BODY), also="DOC-6 DOC-7"),
    invalid("DOC-3", "file of no bytes", text(""), also="DOC-6 DOC-7"),
    invalid("DOC-3", "blank line before the frontmatter", text("\n" + TEXT), also="DOC-6 DOC-7"),
    invalid("DOC-3", "opening line with a trailing space", text(TEXT.replace("---", "--- ", 1)), also="DOC-6 DOC-7"),
    invalid("DOC-3", "frontmatter never closed", text(TEXT.replace("\n---\n", "\n"))),
    invalid("DOC-3", "frontmatter closed by dots", text(TEXT.replace("\n---\n", "\n...\n"))),
    invalid("DOC-3", "frontmatter closed by four hyphens", text(TEXT.replace("\n---\n", "\n----\n"))),
    invalid(
        "DOC-3",
        "TOML frontmatter",
        text(f'+++\ntype = "Guide"\noctx.document_id = "{DOCUMENT_1}"\n+++\n'),
        also="DOC-6 DOC-7",
    ),
    invalid("DOC-3", "frontmatter that is a list", text("---\n- type: Guide\n---\n"), also="DOC-6 DOC-7"),
    invalid("DOC-3", "unquoted colon in a value", last("title: Tea: a guide")),
    invalid("DOC-3", "tab as indentation", last("source:\n\ttitle: Tea")),
    invalid("DOC-3", "quote never closed", last('title: "Tea')),
    invalid("DOC-3", "bracket never closed", last("tags: [tea, hot")),
    invalid("DOC-3", "unknown escape", last(r'path: "C:\docs"')),
    invalid("DOC-3", "second YAML document", last("--- \ntitle: Tea")),
    invalid("DOC-3", "empty frontmatter", text(f"---\n---\n{BODY}"), also="DOC-6 DOC-7"),
    valid("DOC-3", "closing line ends the file", text(page(body="")[:-1])),
    valid("DOC-3", "hyphens inside a block scalar", keys("note: |\n  above\n  ---\n  below")),
    valid("DOC-3", "second header in the body is text", text(page(body=f"\n{page('type: [', DOCUMENT_2)}"))),
    valid(
        "DOC-3",
        "frontmatter as JSON",
        text(f'---\n{{"type": "Guide", "octx": {{"document_id": "{DOCUMENT_1}"}}}}\n---\n'),
    ),
    valid("DOC-3", "comments and blank lines", text(page("# About tea\n\ntype: Guide # or Note\n"))),
    invalid("DOC-4", "anchor that is never used", keys("made: &day Monday")),
    invalid("DOC-4", "alias", keys("tags: &tags [tea]\nalso: *tags")),
    invalid("DOC-4", "custom tag on a scalar", keys("logo: !include logo.md")),
    invalid("DOC-4", "custom tag on a mapping", keys("size: !!python/object:Size {cups: 2}")),
    invalid("DOC-4", "repeated key", keys("type: Guide")),
    invalid("DOC-4", "repeated key in another spelling", keys('"type": Note')),
    invalid("DOC-4", "repeated nested key", keys("steps:\n  - {do: boil, do: pour}")),
    invalid("DOC-4", "template makes a mapping of a key", keys("created: {{date}}")),
    valid("DOC-4", "number as a key", keys("2026: A good year")),
    valid("DOC-4", "same key in two mappings", keys("source:\n  type: Book")),
    valid("DOC-4", "indicators inside strings", keys("title: Tea & cake *today*!\nquoted: '&a *b !c'")),
    valid("DOC-4", "standard string tag", typed("!!str 2026")),
    valid(
        "DOC-4", "tags of the core schema", keys("x: !!map {a: !!seq [!!int 1, !!float 1.5, !!bool true, !!null null]}")
    ),
    valid("DOC-4", "non-specific tag makes a string", typed("! 2026")),
    invalid("DOC-4", "custom tag with a standard name", keys("title: !str Tea")),
    invalid("DOC-4", "verbatim custom tag", keys("title: !<str> Tea")),
    invalid("DOC-10", "integer key beside its text", keys('1: one\n"1": two')),
    invalid("DOC-4", "integer key in two bases", keys("1: one\n0x1: two")),
    invalid("DOC-10", "boolean key beside its text", keys('True: one\n"true": two')),
    valid("DOC-4", "keys 1 and true differ", keys("1: one\ntrue: two")),
    valid("DOC-4", "keys that differ in case", keys("title: Tea\nTitle: Tea")),
    valid("DOC-5", "type NO is a string", typed("NO")),
    valid("DOC-5", "type like a clock time is a string", typed("10:30")),
    valid("DOC-5", "type like a date is a string", typed("2026-01-01")),
    valid("DOC-5", "impossible date is a string", keys("due: 2026-02-30")),
    valid("DOC-5", "keys on and yes differ", keys("on: push\nyes: please")),
    valid("DOC-5", "equals sign is a string", keys("operator: =")),
    invalid("DOC-6 DOC-5", "merge key does not merge", text(page("<<: {type: Guide}\n"))),
    invalid("DOC-6 DOC-5", "type with an exponent is a number", typed("1e3")),
    invalid("DOC-6", "no type", text(page(""))),
    invalid("DOC-6", "type key in capitals", text(page("Type: Guide\n"))),
    invalid("DOC-6", "empty type", typed('""')),
    invalid("DOC-6", "null type", typed("")),
    invalid("DOC-6", "type as an integer", typed("42")),
    invalid("DOC-6", "type as a boolean", typed("true")),
    invalid("DOC-6", "type as a list", typed("[Guide, Note]")),
    valid("DOC-6", "quoted number as the type", typed('"42"')),
    invalid("DOC-7", "no octx key", identified("title: Tea")),
    invalid("DOC-7", "ID at the top level", identified(f"document_id: {DOCUMENT_1}")),
    invalid("DOC-7", "ID under a dotted key", identified(f"octx.document_id: {DOCUMENT_1}")),
    invalid("DOC-7", "octx as a string", identified(f"octx: {DOCUMENT_1}")),
    invalid("DOC-7", "octx with no ID", identified("octx: {}")),
    invalid("DOC-7", "ID in capitals", text(page(document_id=DOCUMENT_1.upper()))),
    invalid("DOC-7", "ID of UUID version 4", text(page(document_id=DOCUMENT_1.replace("-7000-", "-4000-")))),
    invalid("DOC-7", "ID of another variant", text(page(document_id=UNKNOWN_ID.replace("-8000-", "-c000-")))),
    *(invalid("DOC-7", f"ID with {fault}", text(page(document_id=bad))) for fault, bad in BAD_IDS.items()),
    invalid("DOC-7", "ID with a block scalar's newline", text(page(document_id=f"|\n    {DOCUMENT_1}"))),
    valid("DOC-7", "ID quoted in a flow mapping", identified(f"octx: {{document_id: '{DOCUMENT_1}'}}")),
    invalid("ID-2", "two documents with one ID", PLAIN.put(SECOND_PAGE, COFFEE.replace(DOCUMENT_2, DOCUMENT_1))),
    invalid("ID-2", "document with the Asset's ID", text(page(document_id=ASSET))),
    valid("DOC-8", "unknown keys of every type", keys("title: 7\ntags: [a, b]\nmeta: {draft: true, by: null, x: 1.5}")),
    valid("DOC-8", "unknown key inside octx", identified(f"octx:\n  note: kept\n  document_id: {DOCUMENT_1}")),
    valid("DOC-8", "empty body", text(page(body=""))),
    valid("DOC-8", "dead links", text(page(body="[Gone](gone.md) ![Cup](../../cup.png)\n"))),
    valid("DOC-9", "line separator in a plain scalar", keys("title: Green\u2028tea")),
    valid("DOC-9", "paragraph separator in a block scalar", keys("note: |\n  Green\u2029tea")),
    valid("DOC-9", "next line character in a comment", keys("# Was\x85type: Note")),
    valid("DOC-9", "colon starts a scalar in brackets", keys("tags: [:tea, {by: :me}]")),
    valid("DOC-9", "question mark starts a key in brackets", keys("query: {?a: 1, a: 2}")),
    valid("DOC-9", "pair of escaped surrogates", keys(r'title: "\ud83c\udf75"')),
]
