"""The Package Digest: spellings that must not change it, and digests made by a plausible wrong method."""

import json
from typing import Any

from ..case import invalid, valid
from ..package import ABSENT, Package, canonical_digest, merged, pretty, sha256
from ..samples import COFFEE, DERIVED, PAGE, PLAIN, SECOND_PAGE, STRUCTURED, TWO_PAGES, WRONG_DIGEST

# U+FF5E sorts before U+1F375 in UTF-8, and after it in UTF-16.
WIDE, ASTRAL = "\uff5e", "\U0001f375"
ORDERS_DIFFER = PLAIN.move(PAGE, f"knowledge/{WIDE}.md").put(f"knowledge/{ASTRAL}.md", COFFEE)
KEYS_DIFFER = PLAIN.set("x", {WIDE: 1, ASTRAL: 2})
REVERSED = TWO_PAGES.set("files", TWO_PAGES.manifest()["files"][::-1])
ACCENTED = PLAIN.set("asset.name", "Thé 茶 🍵")
NOTED = PLAIN.set("note", "Unknown field")


def number(text: str, value: float) -> Package:
    """An unknown field that is written as `text` and digested as `value`."""
    return PLAIN.set("x", value).respell(f'"x": {value!r}', f'"x": {text}')


def digested_as(package: Package, **changes: Any) -> Package:
    return package.set("release.package_digest", canonical_digest(merged(package.digested(), **changes)))


def dumped(package: Package, *, ensure_ascii: bool) -> Package:
    """With the digest of a key-sorted dump that is not RFC 8785."""
    text = json.dumps(package.digested(), sort_keys=True, separators=(",", ":"), ensure_ascii=ensure_ascii)
    return package.set("release.package_digest", "sha256:" + sha256(text))


def pages(first: str, second: str) -> Package:
    return PLAIN.move(PAGE, f"knowledge/{first}").put(f"knowledge/{second}", COFFEE)


CASES = [
    invalid("DIGEST-1", "digest of something else", PLAIN.set("release.package_digest", WRONG_DIGEST)),
    invalid("DIGEST-1", "version changed afterwards", PLAIN.respell('"1.0.0"', '"1.0.1"')),
    invalid(
        "DIGEST-1",
        "file and its hash changed afterwards",
        PLAIN.swap(PAGE, "two", "ten").set("release.package_digest", PLAIN.digest),
    ),
    invalid("DIGEST-1", "file dropped afterwards", TWO_PAGES.drop(SECOND_PAGE).respell(PLAIN.digest, TWO_PAGES.digest)),
    invalid("DIGEST-1", "origin digest changed afterwards", DERIVED.respell(PLAIN.digest, WRONG_DIGEST)),
    invalid("DIGEST-1 MAN-7", "unknown field left out", digested_as(NOTED, note=ABSENT)),
    invalid("DIGEST-1 MAN-7", "unknown file field left out", PLAIN.respell('"path"', '"size": 145, "path"')),
    invalid("DIGEST-1", "capabilities left out", digested_as(STRUCTURED, capabilities=ABSENT)),
    invalid(
        "DIGEST-1",
        "digest field emptied instead of removed",
        digested_as(PLAIN, release={**PLAIN.head["release"], "package_digest": ""}),
    ),
    valid("DIGEST-1", "another field named package_digest stays", PLAIN.set("package_digest", WRONG_DIGEST)),
    valid("DIGEST-1", "manifest on one line", PLAIN.spell(lambda text: b"".join(text.split()))),
    valid("DIGEST-1", "manifest with CRLF and tabs", PLAIN.spell(lambda text: text.replace(b"\n", b"\r\n\t"))),
    valid("DIGEST-1", "keys in reverse order", PLAIN.spell(lambda _: pretty(dict(reversed(PLAIN.manifest().items()))))),
    valid("DIGEST-1", "files listed out of order", REVERSED),
    invalid("DIGEST-1", "files digested unsorted", digested_as(REVERSED, files=REVERSED.manifest()["files"])),
    valid("DIGEST-1", "other arrays stay unsorted", PLAIN.set("x", {"files": [{"path": "b"}, {"path": "a"}]})),
    valid("DIGEST-1", "capitals sort first in paths", pages("a.md", "B.md")),
    valid("DIGEST-1", "paths sort by bytes and not by segments", pages("tea/green.md", "tea-black.md")),
    valid("DIGEST-1", "numbers in paths sort as text", pages("9.md", "10.md")),
    valid("DIGEST-1", "paths in UTF-8 order", ORDERS_DIFFER),
    invalid(
        "DIGEST-1",
        "paths in UTF-16 order",
        digested_as(ORDERS_DIFFER, files=ORDERS_DIFFER.digested()["files"][::-1]),
    ),
    valid("DIGEST-1", "keys in UTF-16 order", KEYS_DIFFER),
    invalid("DIGEST-1", "keys in UTF-8 order", dumped(KEYS_DIFFER, ensure_ascii=False)),
    valid("DIGEST-1", "numeric keys sort as text", PLAIN.set("x", {"9": 1, "10": 2, "": 3})),
    valid("DIGEST-1", "key named proto takes part", PLAIN.set("__proto__", {"a": 1})),
    valid("DIGEST-1", "null and empty values take part", PLAIN.set("x", {"a": None, "b": [], "c": {}, "d": False})),
    valid(
        "DIGEST-1", "escapes of non-ASCII text are resolved", ACCENTED.spell(lambda text: json.dumps(json.loads(text)))
    ),
    invalid("DIGEST-1", "non-ASCII text digested as escapes", dumped(ACCENTED, ensure_ascii=True)),
    valid("DIGEST-1", "escaped slash is resolved", PLAIN.respell("knowledge/", r"knowledge\/")),
    valid("DIGEST-1", "short escapes", PLAIN.set("x", '\b\t\n\f\r"\\').respell(r"\b\t", r"\u0008\u0009")),
    valid("DIGEST-1", "control escapes in lowercase", PLAIN.set("x", "\0\x1f").respell(r"\u001f", r"\u001F")),
    valid("DIGEST-1", "DEL and line separators stay raw", PLAIN.set("x", "\x7f\x80\u2028\u2029")),
    valid("DIGEST-1", "HTML characters stay raw", PLAIN.set("x", "<tea> & 'cake'")),
    valid("DIGEST-1", "strings are not normalised", PLAIN.set("asset.name", "The\u0301")),
    valid("DIGEST-1", "whole number loses its fraction", number("1.0", 1.0)),
    invalid("DIGEST-1", "whole number digested with its fraction", dumped(PLAIN.set("x", 1.0), ensure_ascii=False)),
    valid("DIGEST-1", "negative zero becomes zero", number("-0.0", 0.0)),
    valid("DIGEST-1", "small exponent is written out", number("1.50E+2", 150.0)),
    valid("DIGEST-1", "1e20 is written out", number("1e20", 1e20)),
    valid("DIGEST-1", "1e21 keeps its exponent", number("1e21", 1e21)),
    valid("DIGEST-1", "a millionth is written out", number("1e-6", 1e-6)),
    valid("DIGEST-1", "a ten-millionth gets an exponent", number("0.0000001", 1e-7)),
    valid("DIGEST-1", "excess digits are rounded away", number("0.1000000000000000055511", 0.1)),
    valid("DIGEST-1", "seventeen digits where needed", number("0.30000000000000004", 0.1 + 0.2)),
    valid("DIGEST-1", "smallest subnormal number", number("4.9406564584124654e-324", 5e-324)),
    valid("DIGEST-2", "largest safe integers", PLAIN.set("x", [2**53 - 1, 1 - 2**53])),
    invalid("DIGEST-2", "integer above the safe range", number(str(2**53), float(2**53))),
    invalid("DIGEST-2", "integer below the safe range", number(str(-(2**53)), -float(2**53))),
]
