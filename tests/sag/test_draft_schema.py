"""The published schemas are the models', and the draft schema accepts what the defining one does."""

import json
import os
from pathlib import Path

import jsonschema
import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octx_sag.knowledge.base import Invalid
from octx_sag.knowledge.draft_rules import parse_request
from octx_sag.knowledge.schemas import PUBLISHED, json_schema
from tests.sag.knowledge_builders import request

SCHEMAS = Path(__file__).parents[2] / "schemas"
STRANGERS = [None, True, 0, 1.5, "1", "a b", "é", [], {}]
TIMESTAMP = "2024-02-29T10:00:00Z"


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_file_is_generated_from_the_model(name):
    """To write the files again, run this with OCTX_UPDATE_SCHEMAS=1."""
    schema = json_schema(PUBLISHED[name])
    if os.environ.get("OCTX_UPDATE_SCHEMAS"):
        (SCHEMAS / name).parent.mkdir(parents=True, exist_ok=True)
        (SCHEMAS / name).write_bytes(json.dumps(schema, indent=2).encode() + b"\n")
    assert json.loads((SCHEMAS / name).read_bytes()) == schema
    jsonschema.Draft202012Validator.check_schema(schema)


@pytest.fixture(scope="module", params=["published", "defining"])
def schema(request):
    folder = SCHEMAS if request.param == "published" else request.getfixturevalue("shared") / "sources"
    return json.loads((folder / "knowledge-bundle-drafts.schema.json").read_bytes())


@pytest.fixture(scope="module")
def published():
    return json.loads((SCHEMAS / "knowledge-bundle-drafts.schema.json").read_bytes())


@pytest.fixture(scope="module")
def verdict(schema, published):
    """Judge a request by the schema under test, by the published one and by the models. All must agree."""
    validators = [jsonschema_rs.Draft202012Validator(each, validate_formats=False) for each in (schema, published)]

    def judge(instance):
        try:
            accepted = bool(parse_request(instance))
        except Invalid:
            accepted = False
        assert [validator.is_valid(instance) for validator in validators] == [accepted, accepted], instance
        return accepted

    return judge


def smallest(node):
    if "oneOf" in node:
        return smallest(node["oneOf"][0])
    if "const" in node or "enum" in node:
        return node.get("const") or node["enum"][0]
    if node["type"] == "object":
        return {key: smallest(node["properties"][key]) for key in node.get("required", [])}
    if node["type"] == "array":
        return [smallest(node["items"])] * node.get("minItems", 0)
    if node["type"] == "string":
        return TIMESTAMP if node.get("format") == "date-time" else "x" * node.get("minLength", 1)
    return node.get("minimum", 1)


def leaf_edges(node):
    """Values on both sides of each bound of a string or number."""
    yield from node.get("enum", [node["const"]] if "const" in node else [])
    if node["type"] == "string":
        lengths = {node.get(bound, 0) + step for bound in ("minLength", "maxLength") for step in (-1, 0, 1)}
        yield from (character * length for length in sorted(lengths) for character in "x😀")
        yield from ("A.z_0:9-", "a/b", "decision")
    else:
        for bound in (node[key] for key in ("minimum", "exclusiveMinimum", "maximum", "const") if key in node):
            yield from (bound - 1, bound, float(bound), bound + 0.5, bound + 1)


def edges(node):
    """Every value that differs from the smallest in one place, at or past a bound."""
    yield from STRANGERS
    if "oneOf" in node:
        for branch in node["oneOf"]:
            yield from edges(branch)
    elif node["type"] == "object":
        base = smallest(node)
        yield base | {"unknown": 1}
        for key, child in node["properties"].items():
            yield {other: value for other, value in base.items() if other != key}
            yield from (base | {key: value} for value in edges(child))
    elif node["type"] == "array":
        yield from ([smallest(node["items"])] * (node["maxItems"] + step) for step in (0, 1))
        yield from ([value] for value in edges(node["items"]))
    else:
        yield from leaf_edges(node)


def arbitrary(node, random, slip):
    """A value with any mix of branches and optional fields. Each part goes astray with the chance `slip`."""
    if random.random() < slip:
        return random.choice([*STRANGERS, *(leaf_edges(node) if "type" in node else ())])
    if "oneOf" in node:
        return arbitrary(random.choice(node["oneOf"]), random, slip)
    if node["type"] == "object":
        keys = [key for key in node["properties"] if key in node.get("required", []) or random.random() < 0.6]
        return {key: arbitrary(node["properties"][key], random, slip) for key in keys}
    if node["type"] == "array":
        return [arbitrary(node["items"], random, slip) for _ in range(random.randint(node.get("minItems", 0), 2))]
    return random.choice(node["enum"]) if "enum" in node else smallest(node)


def test_all_agree_on_both_sides_of_every_bound(schema, published, verdict):
    verdicts = [verdict(instance) for each in (schema, published) for instance in edges(each)]
    assert verdicts.count(True) > 1000
    assert verdicts.count(False) > 1000


@settings(max_examples=300, deadline=None, derandomize=True)
@given(random=st.randoms(use_true_random=True), slip=st.sampled_from([0, 0.005, 0.03]))
def test_all_agree_on_arbitrary_requests(schema, verdict, random, slip):
    assert verdict(arbitrary(schema, random, slip)) or slip


def test_all_agree_on_timestamps(verdict):
    dates = [f"{year:04}-02-29" for year in range(0, 2500, 2)]
    dates += [f"2023-{month:02}-{day:02}" for month in range(14) for day in (0, 1, 19, 28, 29, 30, 31, 32)]
    times = ["T23:59Z", "T24:00Z", "T10:00:60Z", "T10:00:00.5+23:59", "T10:00.5Z", "T10:00", "T10:00+0100", " 10:00Z"]
    stamps = [f"{date}T10:00Z" for date in dates] + [f"2024-01-01{time}" for time in times] + ["２024-01-01T10:00Z"]
    accepted = {stamp for stamp in stamps if verdict(request(discussed_at=stamp))}
    assert {"2000-02-29T10:00Z", "2023-01-31T10:00Z", "2024-01-01T23:59Z"} <= accepted
    assert not {"1900-02-29T10:00Z", "2023-04-31T10:00Z", "2024-01-01T10:00"} & accepted


def test_the_defaults_are_the_same(schema, published):
    def defaults(node, path):
        if "default" in node:
            yield path, json.dumps(node["default"])
        children = [*node.get("properties", {}).items(), *enumerate(node.get("oneOf", []))]
        for step, child in children + ([("items", node["items"])] if "items" in node else []):
            yield from defaults(child, (*path, step))

    assert dict(defaults(schema, ())) == dict(defaults(published, ())) != {}
