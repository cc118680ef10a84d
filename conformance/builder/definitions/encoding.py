"""JSON and JSONL as bytes. A lenient parser would find each of the invalid Packages in order."""

from collections.abc import Iterator

from ..case import STRUCTURE, VECTORS, Case, invalid, valid
from ..package import Content, Package, pretty
from ..samples import (
    CHUNK_EVENTS,
    CHUNKS,
    CONFIG_FILE,
    ENTITIES,
    EVENT_ENTITIES,
    EVENTS,
    PLAIN,
    PROFILES_FILE,
    ROLES,
    SHARED,
    STRUCTURED,
    config,
    profile,
    profiles,
)
from . import attachments

BOM = "\ufeff"
# What lenient decoders make of bad text. Digests are computed over it, so that such a decoder finds no second fault.
REPLACEMENT = "\ufffd"
NOTED = PLAIN.set("note", "text")
LINES = STRUCTURED.files[EVENTS]


def bad_manifest(rules: str, title: str, package: Package) -> Case:
    return invalid(rules, title, package, code="MANIFEST_JSON_INVALID", also="MAN-1")


def with_field(text: Content) -> Package:
    """The first entity with an unknown field `x`, whose value is written as `text`."""
    return STRUCTURED.record(ENTITIES, 0, x="VALUE").swap(ENTITIES, '"VALUE"', text)


def faulty_lines(package: Package, path: str) -> Iterator[tuple[str, str, Package]]:
    """Each fault of encoding in one JSONL file: its rule, its name, and the Package."""
    yield "JSON-1", "BOM", package.swap(path, "{", BOM + "{")
    yield "JSON-1", "Latin-1", package.swap(path, "{", b'{"x": "\xe9", ')
    yield "JSON-2", "repeated key", package.swap(path, "{", '{"x": 1, "x": 2, ')
    yield "JSON-3", "lone surrogate", package.swap(path, "{", r'{"x": "\ud800", ')
    yield "JSON-4", "overflow", package.swap(path, "{", '{"x": 1e999, ')
    yield "JSON-5", "array", package.put(path, b"[]\n" + package.files[path])
    yield "JSON-6", "empty line", package.put(path, b"\n" + package.files[path])


def faulty_declarations(package: Package, path: str) -> Iterator[Case]:
    """The package's declaration must hold `REPLACEMENT`."""
    faults = [
        ("JSON-1", "Latin-1", package.swap(path, REPLACEMENT, b"\xe9")),
        ("JSON-3", "lone surrogate", package.swap(path, REPLACEMENT, r"\ud800")),
    ]
    for rule, fault, faulty in faults:
        yield invalid(rule, f"{fault} in {path}", faulty, VECTORS, also="CONFIG-1")


CASES = [
    bad_manifest("JSON-1", "manifest with a BOM", PLAIN.respell("{", BOM + "{")),
    bad_manifest("JSON-1", "manifest in UTF-16", PLAIN.spell(lambda text: text.decode().encode("utf-16-le"))),
    bad_manifest(
        "JSON-1", "manifest in Latin-1", PLAIN.set("asset.name", f"Th{REPLACEMENT}").respell(REPLACEMENT, b"\xe9")
    ),
    bad_manifest("JSON-1", "manifest of no bytes", PLAIN.spell(lambda _: "")),
    bad_manifest("JSON-1", "manifest with a trailing comma", NOTED.respell('"text"', '"text",')),
    bad_manifest("JSON-1", "manifest with a comment", PLAIN.respell("{", "{ // OCTX")),
    bad_manifest("JSON-1", "manifest followed by a second value", PLAIN.spell(lambda text: text + b"{}")),
    invalid("JSON-1", "record in Latin-1", with_field(b'"Th\xe9"'), STRUCTURE),
    invalid("JSON-1", "record with a raw tab in a string", with_field('"a\tb"'), STRUCTURE),
    invalid("JSON-1", "record with an unknown escape", with_field(r'"\x41"'), STRUCTURE),
    invalid("JSON-1", "record with a leading zero", with_field("01"), STRUCTURE),
    invalid("JSON-1", "last record cut short", STRUCTURED.put(EVENTS, LINES[:-2]), STRUCTURE),
    invalid(
        "JSON-1 JSON-5", "record spread over two lines", STRUCTURED.swap(EVENTS, ", ", ",\n"), STRUCTURE, also="JSON-5"
    ),
    invalid("JSON-1 JSON-5", "two records on one line", STRUCTURED.swap(EVENTS, "\n", " "), STRUCTURE, also="JSON-5"),
    invalid("JSON-1 JSON-7", "records separated by CR", STRUCTURED.swap(EVENTS, "\n", "\r"), STRUCTURE, also="JSON-5"),
    invalid(
        "JSON-1", "vector configuration with a BOM", SHARED.swap(CONFIG_FILE, "{", BOM + "{"), VECTORS, also="CONFIG-1"
    ),
    valid("JSON-1", "record with an escaped NUL", with_field(r'"\u0000"')),
    valid("JSON-1", "record with an escaped key", STRUCTURED.swap(ENTITIES, '"name"', r'"n\u0061me"')),
    valid("JSON-1", "record with an escaped ID", STRUCTURED.swap(CHUNK_EVENTS, "019b", r"\u003019b")),
    valid("JSON-1", "record with white space around it", STRUCTURED.swap(EVENTS, "}\n{", "} \n\t{")),
    invalid("JSON-2", "manifest with a repeated key", PLAIN.respell("{", '{"format": "octx",')),
    invalid("JSON-2", "manifest with a repeated nested key", PLAIN.respell('"name"', '"name": "Coffee", "name"')),
    invalid("JSON-2", "record with a repeated key", STRUCTURED.swap(CHUNKS, "{", '{"text": "Other", '), STRUCTURE),
    invalid("JSON-2", "repeated key in an unknown field", with_field('[{"a": 1, "a": 1}]'), STRUCTURE),
    invalid("JSON-2", "repeated key spelled with an escape", with_field(r'{"a": 1, "\u0061": 2}'), STRUCTURE),
    invalid(
        "JSON-2",
        "profile with a repeated key",
        ROLES.swap(PROFILES_FILE, '"dtype"', '"dtype": "float32", "dtype"'),
        VECTORS,
        also="ROLE-1",
    ),
    valid("JSON-2", "keys that differ in case or normal form", with_field(r'{"\u00e9": 1, "\u00c9": 2, "e\u0301": 3}')),
    bad_manifest(
        "JSON-3", "manifest with a lone surrogate", PLAIN.set("note", REPLACEMENT).respell(REPLACEMENT, r"\ud800")
    ),
    invalid("JSON-3", "record with a lone surrogate", STRUCTURED.swap(CHUNKS, "Steep", r"\ud83c"), STRUCTURE),
    invalid("JSON-3", "surrogates in the wrong order", with_field(r'"\udf75\ud83c"'), STRUCTURE),
    invalid("JSON-3", "lone surrogate in a key", with_field(r'{"\udc00": 1}'), STRUCTURE),
    invalid("JSON-3 JSON-1", "surrogate as raw bytes", with_field(b'"\xed\xa0\x80"'), STRUCTURE),
    valid("JSON-3", "surrogate pair", with_field(r'"\ud83c\udf75"')),
    valid("JSON-3", "escaped backslash before ud800", with_field(r'"\\ud800"')),
    bad_manifest("JSON-4", "manifest with NaN", NOTED.respell('"text"', "NaN")),
    bad_manifest("JSON-4", "manifest with a number that overflows", NOTED.respell('"text"', "1e999")),
    invalid("JSON-4", "record with Infinity", with_field("-Infinity"), STRUCTURE),
    invalid("JSON-4", "record with a nested number that overflows", with_field('{"a": [-1.8E+308]}'), STRUCTURE),
    valid("JSON-4", "largest finite number", with_field("1.7976931348623157e308")),
    valid("JSON-4", "number that underflows to zero", with_field("1e-999")),
    valid("JSON-4 DIGEST-2", "record with an integer beyond 64 bits", with_field("18446744073709551616")),
    invalid("JSON-5", "line that is an array", STRUCTURED.append(EVENTS, []), STRUCTURE),
    invalid("JSON-5", "line that is null", STRUCTURED.append(EVENTS, None), STRUCTURE),
    invalid("JSON-6", "empty line between records", STRUCTURED.swap(EVENTS, "\n", "\n\n"), STRUCTURE),
    invalid("JSON-6", "empty last line", STRUCTURED.put(EVENTS, LINES + b"\n"), STRUCTURE),
    invalid("JSON-6", "line of white space", STRUCTURED.swap(EVENTS, "\n", "\n \t\r\n"), STRUCTURE),
    valid("JSON-7", "records that end in CRLF", STRUCTURED.put(EVENTS, LINES.replace(b"\n", b"\r\n"))),
    valid("JSON-7", "no newline after the last record", STRUCTURED.put(EVENTS, LINES[:-1])),
    valid("JSON-7", "Unicode line separators in a string", with_field('"a\u2028b\u2029c\u0085d"')),
    *(
        invalid(rule, f"{fault} in {path}", package, STRUCTURE)
        for path in (CHUNKS, EVENTS, ENTITIES, CHUNK_EVENTS, EVENT_ENTITIES)
        for rule, fault, package in faulty_lines(STRUCTURED, path)
    ),
    *(
        invalid(f"ATT-1 {rule}", f"{fault} in the attachment index", package, also=f"{rule} ATT-7")
        for rule, fault, package in faulty_lines(attachments.menu(), attachments.INDEX)
    ),
    *faulty_declarations(SHARED.put(CONFIG_FILE, pretty(config(prompt=REPLACEMENT))), CONFIG_FILE),
    *faulty_declarations(ROLES.put(PROFILES_FILE, profiles(profile(provider=REPLACEMENT))), PROFILES_FILE),
    invalid("JSON-1", "profiles with a BOM", ROLES.swap(PROFILES_FILE, "{", BOM + "{"), VECTORS, also="ROLE-1"),
    invalid(
        "JSON-2",
        "vector configuration with a repeated key",
        SHARED.swap(CONFIG_FILE, "{", '{"model": "other",'),
        VECTORS,
        also="CONFIG-1",
    ),
]
