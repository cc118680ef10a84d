"""The default limits that a small file can reach, from both sides."""

from typing import Any

from ..archive import DEFLATE
from ..arrow import arrow_file
from ..case import STRUCTURE, VECTORS, invalid, valid
from ..package import Package
from ..samples import (
    ENTITIES,
    ENTITY_1,
    EXTENSION_FILE,
    NAME_VECTORS,
    PAGE,
    PLAIN,
    PROFILES_FILE,
    ROLES,
    STRUCTURED,
    columns,
    page,
    profile,
    profiles,
)

MIB = 1 << 20


def nested(depth: int) -> Any:
    return [nested(depth - 1)] if depth else 0


def zeros(*sizes: int) -> Package:
    package = PLAIN
    for index, size in enumerate(sizes):
        package = package.put(f"{EXTENSION_FILE}.{index}", bytes(size))
    return package.entry(method=DEFLATE)


def deep_page(depth: int) -> Package:
    return PLAIN.put(PAGE, page(f"type: Guide\nx: {nested(depth)}\n"))


def wide(dimensions: int) -> Package:
    declaration = profiles(profile(dimensions=dimensions, coverage="partial"))
    table = arrow_file(columns([ENTITY_1], ["Green tea"], width=dimensions))
    return ROLES.put(PROFILES_FILE, declaration).put(NAME_VECTORS, table).entry(NAME_VECTORS, method=DEFLATE)


CASES = [
    valid("LIMIT-1", "small entry with a high ratio", zeros(MIB // 2)),
    invalid("LIMIT-1", "large entry with a high ratio", zeros(2 * MIB)),
    invalid(
        "LIMIT-1",
        "one entry with a high ratio",
        PLAIN.put(EXTENSION_FILE, bytes(2 * MIB))
        .put(PAGE, page(body="tea " * 4000))
        .entry(EXTENSION_FILE, method=DEFLATE),
    ),
    invalid("LIMIT-1", "small entries with a high ratio in all", zeros(*[MIB - 1] * 3)),
    valid("LIMIT-2", "manifest 90 deep", PLAIN.set("x", nested(90)).spell(lambda text: b"".join(text.split()))),
    invalid("LIMIT-2", "manifest 110 deep", PLAIN.set("x", nested(110)).spell(lambda text: b"".join(text.split()))),
    invalid("LIMIT-2", "record 110 deep", STRUCTURED.record(ENTITIES, 0, x=nested(110)), STRUCTURE),
    invalid(
        "LIMIT-2",
        "record deep enough to exhaust a stack",
        STRUCTURED.swap(ENTITIES, "{", '{"x":' + "[" * 50_000 + "]" * 50_000 + ",").entry(ENTITIES, method=DEFLATE),
        STRUCTURE,
    ),
    valid("LIMIT-2", "brackets in a string are not depth", STRUCTURED.record(ENTITIES, 0, description="[{" * 150)),
    valid("LIMIT-2", "frontmatter 90 deep", deep_page(90)),
    invalid("LIMIT-2", "frontmatter 110 deep", deep_page(110)),
    invalid(
        "LIMIT-3",
        "entry that declares 17 GiB",
        PLAIN.entry(PAGE, method=DEFLATE, zip64="both", both={"size": 17 << 30}),
    ),
    valid("LIMIT-4", "65536 dimensions", wide(65_536)),
    invalid("LIMIT-4", "65537 dimensions", wide(65_537), VECTORS),
]
