"""Role profiles."""

from typing import Any

from ..arrow import arrow_file
from ..case import VECTORS, invalid, valid
from ..package import ABSENT, Package, canonical_digest, merged, pretty
from ..samples import (
    CHUNK_1,
    CHUNK_2,
    DECLARES_VECTORS,
    ENTITY_1,
    ENTITY_2,
    EVENT_1,
    EVENT_2,
    NAME_VECTORS,
    PROFILES_FILE,
    ROLES,
    UNKNOWN_ID,
    WRONG_DIGEST,
    columns,
    profile,
    profiles,
    recipe,
)

FINGERPRINT = profile()["fingerprint"]
REBUILD = {
    "reuse_policy": "rebuild_required",
    **dict.fromkeys(["model", "revision", "normalized", "fingerprint"], ABSENT),
}
PAIRS = [f"event_entity:{pair}" for pair in (f"{EVENT_1}:{ENTITY_1}", f"{EVENT_2}:{ENTITY_1}", f"{EVENT_2}:{ENTITY_2}")]
RECORDS = {
    "chunk.heading": [CHUNK_1, CHUNK_2],
    "chunk.content": [CHUNK_1, CHUNK_2],
    "event.title": [EVENT_1, EVENT_2],
    "event.content": [EVENT_1, EVENT_2],
    "entity.name": [ENTITY_1, ENTITY_2],
    "event_entity.relation": PAIRS,
}
FALLBACK = {"fields": ["event.title", "entity.name"], "separator": "\n\n"}
TITLE_VECTORS = "vectors/event_title.arrow"


def profiled(**changes: Any) -> Package:
    return ROLES.put(PROFILES_FILE, profiles(profile(**changes)))


def rebuilt(**changes: Any) -> Package:
    return profiled(**REBUILD | changes)


def cooked(*fields: Any, **changes: Any) -> Package:
    return profiled(recipe=recipe(*fields, **changes))


def falling_back(**changes: Any) -> Package:
    return cooked("name", fallback=merged(FALLBACK, **changes))


def with_roles(*each: dict[str, Any], record_ids: list[str] | None = None) -> Package:
    """These profiles with their files, which cover `record_ids` or else every record."""
    package = DECLARES_VECTORS.put(PROFILES_FILE, profiles(*each))
    for declared in each:
        rows = RECORDS[declared["role"]] if record_ids is None else record_ids
        table = columns(rows, rows, width=declared["dimensions"])
        package = package.put(f"vectors/{declared['role'].replace('.', '_')}.arrow", arrow_file(table))
    return package


def partial(*record_ids: str) -> Package:
    return with_roles(profile(coverage="partial"), record_ids=list(record_ids))


def relations(*record_ids: str) -> Package:
    return with_roles(profile(role="event_entity.relation"), record_ids=list(record_ids))


TWO_ROLES = with_roles(profile(), profile(role="event.title"))
EVERY_ROLE = with_roles(*(profile(role=role) for role in RECORDS))
BAD_RECIPE_IDS = {
    "a capital first": "Sag.name/1",
    "a capital inside": "sag.Name/1",
    "a colon": "sag.name:1",
    "the number zero": "sag.name/0",
    "a letter in its number": "sag.name/1a",
}
PINS = ("model", "revision", "model_fingerprint", "provider")

CASES = [
    valid("ROLE-1 ROLE-7", "one role", ROLES),
    valid("VEC-1", "read under the core rules", ROLES, rule_set="core"),
    valid("ROLE-1 ROLE-5", "all six roles", EVERY_ROLE),
    valid(
        "ROLE-1 VEC-7",
        "roles with different models",
        with_roles(profile(), profile(role="event.title", model="b", dimensions=5)),
    ),
    valid(
        "ROLE-1", "model fingerprint in place of a revision", profiled(revision=ABSENT, model_fingerprint="config:1")
    ),
    valid("ROLE-1", "model fingerprint beside a revision", profiled(model_fingerprint="config:1")),
    invalid("ROLE-1", "bare array of profiles", ROLES.put(PROFILES_FILE, pretty([profile()]))),
    invalid("ROLE-1", "no profiles", DECLARES_VECTORS.put(PROFILES_FILE, profiles())),
    invalid(
        "ROLE-1",
        "unknown field beside the profiles",
        ROLES.put(PROFILES_FILE, pretty({"profiles": [profile()], "x": 1})),
    ),
    invalid("ROLE-1", "unknown field in a profile", profiled(pooling="mean")),
    invalid(
        "ROLE-1",
        "unknown role",
        ROLES.put(PROFILES_FILE, profiles(profile(), profile(role="entity.type"))),
        also="ROLE-5",
    ),
    invalid("ROLE-1", "no dimensions", profiled(dimensions=ABSENT)),
    invalid("ROLE-1", "dtype float16", profiled(dtype="float16")),
    invalid("ROLE-1", "no coverage", profiled(coverage=ABSENT)),
    invalid("ROLE-1", "unknown coverage", profiled(coverage="most")),
    invalid("ROLE-1", "recipe ID with no number", profiled(recipe_id="sag.entity-name")),
    invalid("ROLE-1", "recipe ID with a trailing newline", profiled(recipe_id="sag.entity-name/1\n")),
    invalid("ROLE-1", "no recipe", profiled(recipe=ABSENT)),
    invalid("ROLE-1", "another hash algorithm", profiled(input_hash_algorithm="sha512")),
    invalid("ROLE-1", "unknown reuse policy", profiled(reuse_policy="always")),
    invalid("ROLE-1", "compatible with no model", profiled(model=ABSENT)),
    invalid("ROLE-1", "compatible with no normalized field", profiled(normalized=ABSENT)),
    invalid(
        "ROLE-1",
        "compatible with no fingerprint",
        profiled(reuse_policy="compatible", fingerprint=ABSENT),
        also="ROLE-7",
    ),
    invalid("ROLE-1", "compatible with an unpinned model", profiled(revision=ABSENT)),
    invalid("ROLE-1", "no profiles field", DECLARES_VECTORS.put(PROFILES_FILE, "{}")),
    invalid("ROLE-1", "profiles as an object", DECLARES_VECTORS.put(PROFILES_FILE, pretty({"profiles": {}}))),
    invalid("ROLE-1", "profile as a string", ROLES.put(PROFILES_FILE, profiles(profile(), "event.title"))),
    invalid("ROLE-1", "no role", profiled(role=ABSENT), also="ROLE-6"),
    invalid("ROLE-1", "role spelled like its file", profiled(role="entity_name"), also="ROLE-6"),
    *(
        invalid("ROLE-1", f"no {field}", profiled(**{field: ABSENT}))
        for field in ("dtype", "recipe_id", "input_hash_algorithm")
    ),
    *(
        invalid("ROLE-1", f"{field} as a number", profiled(**{field: 1}))
        for field in (*PINS, "recipe_id", "recipe", "normalized")
    ),
    *(invalid("ROLE-1", f"empty {field}", profiled(**{field: ""})) for field in PINS),
    invalid("ROLE-1", "dimensions as a string", profiled(dimensions="3"), also="VEC-7"),
    invalid(
        "ROLE-1",
        "zero dimensions",
        profiled(dimensions=0).put(NAME_VECTORS, arrow_file(columns(RECORDS["entity.name"], "ab", width=0))),
    ),
    *(invalid("ROLE-1", f"recipe ID with {fault}", profiled(recipe_id=bad)) for fault, bad in BAD_RECIPE_IDS.items()),
    valid("ROLE-2", "rebuild required", rebuilt()),
    valid(
        "ROLE-2", "rebuild required for one role of two", with_roles(profile(), profile(role="event.title", **REBUILD))
    ),
    invalid("ROLE-2", "rebuild required with a model", rebuilt(model="toy-embedder")),
    invalid("ROLE-2", "rebuild required with normalized", rebuilt(normalized=False)),
    invalid(
        "ROLE-2",
        "rebuild required with a fingerprint",
        rebuilt(fingerprint=canonical_digest(merged(profile(**REBUILD), coverage=ABSENT, reuse_policy=ABSENT))),
    ),
    invalid("ROLE-2", "rebuild required with a revision", rebuilt(revision="1")),
    invalid("ROLE-2", "rebuild required with a model fingerprint", rebuilt(model_fingerprint="config:1")),
    invalid("ROLE-2", "rebuild required with a provider", rebuilt(provider="local")),
    invalid(
        "VEC-11 ROLE-2", "rebuild required is still checked", with_roles(profile(**REBUILD), record_ids=[ENTITY_1])
    ),
    valid(
        "ROLE-3",
        "recipe with a fallback and dotted paths",
        with_roles(profile(role="event_entity.relation", recipe=recipe("description", fallback=FALLBACK))),
    ),
    valid("ROLE-3", "recipe that names an absent field", cooked("name", "alias_2", separator=" / ")),
    invalid("ROLE-3", "recipe with no fields", cooked()),
    invalid("ROLE-3", "recipe field with a capital", cooked("Name")),
    invalid("ROLE-3", "recipe field with an empty part", cooked("entity..name")),
    invalid("ROLE-3", "recipe with no separator", cooked("name", separator=ABSENT)),
    invalid("ROLE-3", "recipe in UTF-16", cooked("name", encoding="UTF-16")),
    invalid("ROLE-3", "recipe in NFKC", cooked("name", unicode_normalization="NFKC")),
    invalid("ROLE-3", "recipe with CRLF", cooked("name", newline="CRLF")),
    invalid("ROLE-3", "recipe that spells out null", cooked("name", null_as="null")),
    invalid("ROLE-3", "recipe that trims", cooked("name", trim=True)),
    invalid("ROLE-3", "recipe with a constant left out", cooked("name", trim=ABSENT)),
    invalid("ROLE-3", "recipe with an unknown field", cooked("name", lowercase=True)),
    invalid("ROLE-3", "fallback with no separator", cooked("name", fallback={"fields": ["type"]})),
    invalid("ROLE-3", "fallback with its own fallback", cooked("name", fallback={**FALLBACK, "fallback": FALLBACK})),
    *(
        invalid("ROLE-3", f"recipe without {field}", profiled(recipe=merged(recipe("name"), **{field: ABSENT})))
        for field in ("fields", "encoding", "unicode_normalization", "newline", "null_as")
    ),
    invalid("ROLE-3", "recipe fields as a string", profiled(recipe=recipe() | {"fields": "name"})),
    invalid("ROLE-3", "recipe field as a number", cooked(1)),
    invalid("ROLE-3", "null separator", cooked("name", separator=None)),
    invalid("ROLE-3", "fallback as a string", cooked("name", fallback="type")),
    invalid("ROLE-3", "fallback without fields", falling_back(fields=ABSENT)),
    invalid("ROLE-3", "fallback with no fields", falling_back(fields=[])),
    invalid("ROLE-3", "fallback fields as a string", falling_back(fields="type")),
    invalid("ROLE-3", "fallback field as a number", falling_back(fields=[1])),
    invalid("ROLE-3", "fallback field with a capital", falling_back(fields=["Type"])),
    invalid("ROLE-3", "fallback with a null separator", falling_back(separator=None)),
    invalid("ROLE-4", "role twice", with_roles(profile(), profile(model="b"))),
    invalid("ROLE-5", "profile with no file", TWO_ROLES.drop(TITLE_VECTORS)),
    invalid("ROLE-6", "file with no profile", ROLES.put(TITLE_VECTORS, TWO_ROLES.files[TITLE_VECTORS])),
    invalid("CAP-3", "role file with no declaration", ROLES.drop(PROFILES_FILE), VECTORS, also="ROLE-6"),
    invalid("ROLE-7", "fingerprint of something else", profiled(fingerprint=WRONG_DIGEST)),
    invalid("ROLE-7", "recipe changed after the fingerprint", profiled(recipe=recipe("type"), fingerprint=FINGERPRINT)),
    invalid(
        "ROLE-7",
        "fingerprint of another role",
        with_roles(profile(), profile(role="event.title", fingerprint=FINGERPRINT)),
    ),
    invalid(
        "ROLE-7",
        "fingerprint that covers coverage",
        profiled(fingerprint=canonical_digest(profile(fingerprint=ABSENT))),
    ),
    valid("ROLE-7", "provider is outside the fingerprint", profiled(provider="local", fingerprint=FINGERPRINT)),
    valid(
        "ROLE-7",
        "reuse policy is outside the fingerprint",
        profiled(reuse_policy="compatible", fingerprint=FINGERPRINT),
    ),
    valid("ROLE-8", "partial coverage", partial(ENTITY_2)),
    valid("ROLE-8", "partial coverage of every record", partial(ENTITY_1, ENTITY_2)),
    invalid("ROLE-8", "partial coverage of nothing", partial()),
    invalid("VEC-11 ROLE-8", "partial coverage with an unknown record", partial(ENTITY_1, UNKNOWN_ID)),
    invalid("VEC-11", "relation with no row", relations(*PAIRS[:2])),
    *(
        invalid("VEC-11", f"{role} with a row missing", with_roles(profile(role=role), record_ids=RECORDS[role][:1]))
        for role in ("chunk.heading", "chunk.content", "event.title", "event.content")
    ),
    invalid("VEC-11", "relation IDs with no prefix", relations(*(pair.partition(":")[2] for pair in PAIRS))),
    invalid("VEC-11", "row for an unrelated pair", relations(*PAIRS, f"event_entity:{EVENT_1}:{ENTITY_2}")),
    invalid("VEC-2", "URL as the provider", profiled(provider="https://models.example/v1")),
    valid("VEC-2", "URL inside a recipe", cooked("type", "name", separator="https://")),
]
