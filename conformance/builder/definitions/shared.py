"""The shared configuration, and the settings that a declaration may not hold."""

import math
from typing import Any

from ..arrow import arrow_file
from ..case import VECTORS, invalid, valid
from ..package import ABSENT, Package, pretty
from ..samples import (
    CHUNK_1,
    CHUNK_2,
    CHUNK_TABLE,
    CHUNK_VECTORS,
    CONFIG_FILE,
    ENTITY_1,
    ENTITY_2,
    EVENT_1,
    EVENT_2,
    NAME_VECTORS,
    PROFILES_FILE,
    ROLES,
    SHARED,
    WRONG_DIGEST,
    changed,
    columns,
    config,
)

EVENT_VECTORS, ENTITY_VECTORS = "vectors/events.arrow", "vectors/entities.arrow"
FINGERPRINT = config()["fingerprint"]
ALL_TARGETS = SHARED.put(EVENT_VECTORS, arrow_file(columns([EVENT_1, EVENT_2]))).put(
    ENTITY_VECTORS, arrow_file(columns([ENTITY_1, ENTITY_2]))
)
WIDE_EVENTS = SHARED.put(EVENT_VECTORS, arrow_file(columns([EVENT_1, EVENT_2], width=4)))

FORBIDDEN_WORDS = """
    api auth authorization credential credentials distance endpoint header headers
    host key metric normalization normalize password secret token url
"""


def configured(**changes: Any) -> Package:
    return SHARED.put(CONFIG_FILE, pretty(config(**changes)))


def chunk_column(name: str, /, **changes: Any) -> Package:
    return SHARED.put(CHUNK_VECTORS, arrow_file(changed(CHUNK_TABLE, name, **changes)))


CASES = [
    valid("CONFIG-1 CONFIG-3", "chunk vectors", SHARED),
    valid("CONFIG-3", "all three targets", ALL_TARGETS),
    valid("CONFIG-3", "entity vectors alone", ALL_TARGETS.drop(CHUNK_VECTORS, EVENT_VECTORS)),
    valid("VEC-1", "read under the sag rules", SHARED, rule_set="sag"),
    invalid("CONFIG-3", "configuration with no target", SHARED.drop(CHUNK_VECTORS)),
    invalid("CAP-3", "target with no configuration", SHARED.drop(CONFIG_FILE), VECTORS, also="ROLE-6"),
    invalid(
        "VEC-1",
        "both layouts",
        SHARED.put(PROFILES_FILE, ROLES.files[PROFILES_FILE]).put(NAME_VECTORS, ROLES.files[NAME_VECTORS]),
        also="ROLE-6",
    ),
    invalid(
        "VEC-1",
        "profiles beside a configuration",
        SHARED.put(PROFILES_FILE, ROLES.files[PROFILES_FILE]),
        also="ROLE-5 ROLE-6",
    ),
    invalid("ROLE-6 VEC-1", "role file beside a configuration", SHARED.put(NAME_VECTORS, ROLES.files[NAME_VECTORS])),
    invalid("ROLE-6 VEC-1", "target beside profiles", ROLES.put(CHUNK_VECTORS, arrow_file(CHUNK_TABLE))),
    valid(
        "CONFIG-1 CONFIG-2", "revision and further settings", configured(revision="3", pooling="mean", cut={"at": 512})
    ),
    invalid("CONFIG-1", "configuration as an array", SHARED.put(CONFIG_FILE, pretty([config()]))),
    invalid("CONFIG-1", "no model", configured(model=ABSENT)),
    invalid("CONFIG-1", "empty model", configured(model="")),
    invalid("CONFIG-1", "model as a number", configured(model=1)),
    invalid("CONFIG-1", "empty revision", configured(revision="")),
    invalid("CONFIG-1", "no dimensions", configured(dimensions=ABSENT)),
    invalid(
        "CONFIG-1",
        "zero dimensions",
        configured(dimensions=0).put(CHUNK_VECTORS, arrow_file(columns([CHUNK_1, CHUNK_2], width=0))),
    ),
    invalid("CONFIG-1", "dimensions as a string", configured(dimensions="3"), also="VEC-7"),
    invalid("CONFIG-1", "no normalized field", configured(normalized=ABSENT)),
    invalid("CONFIG-1", "normalized as a number", configured(normalized=1)),
    invalid("CONFIG-1", "revision as a number", configured(revision=3)),
    invalid("CONFIG-1", "no fingerprint", configured(fingerprint=ABSENT), also="CONFIG-2"),
    invalid(
        "CONFIG-1",
        "fingerprint with no prefix",
        configured(fingerprint=FINGERPRINT.removeprefix("sha256:")),
        also="CONFIG-2",
    ),
    invalid("CONFIG-2", "fingerprint of something else", configured(fingerprint=WRONG_DIGEST)),
    invalid(
        "CONFIG-2", "fingerprint leaves out a further setting", configured(pooling="mean", fingerprint=FINGERPRINT)
    ),
    invalid("CONFIG-2", "fingerprint leaves out the provider", configured(provider="local", fingerprint=FINGERPRINT)),
    valid("CONFIG-2", "fingerprint follows RFC 8785", configured(scale=1.0, epsilon=1e-7, prompt="茶:\n")),
    invalid("VEC-2", "secret in snake case", configured(api_key="none")),
    *(
        invalid("VEC-2", f"key with the word {word}", configured(**{f"my_{word}": 1}))
        for word in FORBIDDEN_WORDS.split()
    ),
    invalid("VEC-2", "address in camel case", configured(baseUrl="local")),
    invalid("VEC-2", "word after an acronym", configured(APIVersion=2)),
    invalid("VEC-2", "header in capitals with hyphens", configured(**{"X-AUTH-USER": "none"})),
    invalid("VEC-2", "distance metric", configured(metric="cosine")),
    invalid("VEC-2", "normalize is not normalized", configured(normalize=True)),
    invalid("VEC-2", "forbidden key deep in an array", configured(stages=[{"options": {"password": "none"}}])),
    invalid("VEC-2", "URL as the model", configured(model="https://models.example/toy")),
    invalid("VEC-2", "URL of another scheme in an array", configured(weights=["git+ssh://models.example/toy"])),
    valid("VEC-2", "keys that only contain a forbidden word", configured(max_tokens=512, tokenizer="toy", keywords=[])),
    valid("VEC-2", "forbidden word as a value", configured(pooling="token")),
    valid("VEC-2", "URL later in a string", configured(prompt="Text from https://docs.example/: ")),
    valid("VEC-2", "URL as a key", configured(prompts={"https://docs.example/": "Docs: "})),
    invalid("VEC-2", "URL with a forbidden word as a key", configured(prompts={"https://api.example/": "Docs: "})),
    valid("VEC-2", "anything below a recipe", configured(recipe={"url": "https://docs.example/"})),
    valid("VEC-13", "largest safe integer", configured(seed=2**53 - 1)),
    invalid(
        "VEC-13",
        "integer above the safe range",
        configured(seed=float(2**53)).swap(CONFIG_FILE, f"{2**53}.0", str(2**53)),
    ),
    valid("VEC-13", "large number with an exponent", configured(scale=1e30)),
    invalid("VEC-4", "compressed target", SHARED.put(CHUNK_VECTORS, arrow_file(CHUNK_TABLE, codec="lz4"))),
    invalid("VEC-5", "target with large strings", chunk_column("record_id", type="large_utf8")),
    invalid("VEC-6", "target with float64 values", chunk_column("vector", item="float64")),
    invalid("VEC-7", "target with other dimensions", configured(dimensions=4)),
    invalid("VEC-8", "target with a nullable column", chunk_column("vector", nullable=True)),
    invalid("VEC-9", "target with NaN", chunk_column("vector", values=[[1, 0, 0], [0, 1, math.nan]])),
    invalid(
        "VEC-10", "chunk with two vectors", SHARED.put(CHUNK_VECTORS, arrow_file(columns([CHUNK_1, CHUNK_2, CHUNK_1])))
    ),
    invalid("VEC-11", "entity with no vector", SHARED.put(ENTITY_VECTORS, arrow_file(columns([ENTITY_1])))),
    invalid("VEC-7", "second target with other dimensions", WIDE_EVENTS),
    invalid("VEC-11", "chunk with no vector", SHARED.put(CHUNK_VECTORS, arrow_file(columns([CHUNK_1])))),
    invalid("VEC-11", "chunk IDs in the event file", SHARED.move(CHUNK_VECTORS, EVENT_VECTORS)),
    invalid(
        "VEC-11",
        "partial coverage is only for profiles",
        configured(coverage="partial").put(CHUNK_VECTORS, arrow_file(columns([CHUNK_1]))),
    ),
    valid(
        "VEC-12",
        "input hash column is just another column",
        SHARED.put(CHUNK_VECTORS, arrow_file(changed(columns([CHUNK_1, CHUNK_2], "ab"), "input_sha256", values="ab"))),
    ),
]
