"""The checks that are written in JSON Schema: each keyword of each field, and each part of each pattern."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import jsonschema_rs

from octx.format import paths, schemas

from .check import Check, Trace
from .patterns import loosened

NAMES = ["manifest", *paths.STRUCTURE_FILES, "attachment", "vector-config", "vector-profiles"]
_KEYWORDS = ("type", "const", "enum", "minimum", "minLength", "minItems", "minProperties", "anyOf")
# Beside a pattern, these only refuse a trailing newline, for engines whose `$` allows one.
_NEWLINE_GUARDS = ("maxLength", "not")
# A record's ID has its form checked again wherever it is referred to. That is one check.
_ID_OF = {
    (schema, field): f"{kind} ID"
    for kind in ("chunk", "event", "entity")
    for schema, field in [(kind, "id"), ("chunk-event", f"{kind}_id"), ("event-entity", f"{kind}_id")]
} | {("event", "parent_id"): "event ID"}

Schema = dict[str, Any]
Place = tuple[str, ...]


def schema_checks() -> Iterator[Check]:
    """The checks of every schema that the validator applies."""
    written_out = {name: _written_out(schemas.load(f"{name}.schema.json")) for name in NAMES}
    changes: dict[str, dict[str, Schema]] = {}
    for name, schema in written_out.items():
        for place, rule in _rules(schema, ()):
            for check, looser in _looser_rules(name, place, rule):
                changed = changes.setdefault(check, {})
                changed[name] = _replaced(changed.get(name, schema), place, looser)
    return (_check(check, changed) for check, changed in changes.items())


def _looser_rules(name: str, place: Place, rule: Schema) -> Iterator[tuple[str, Schema]]:
    """Each check in one field's rule, and the rule without it. Checks of one name are switched off together."""
    field = ".".join(step for step in place if step != "properties") or "the whole"
    subject = _ID_OF.get((name, field), f"{name} schema, {field}")
    for demand, looser in _without_each_demand(rule):
        yield f"{subject}: {demand}", looser
    if "pattern" in rule:
        described = rule["description"].partition(", such as")[0].rstrip(".")
        for demand, pattern in loosened(rule["pattern"]):
            yield f"pattern for {described}: {demand}", _without(rule, *_NEWLINE_GUARDS) | {"pattern": pattern}


def _written_out(rule: Any, definitions: Schema | None = None) -> Any:
    """With each reference replaced by its definition, so that one use of it can be changed alone."""
    if not isinstance(rule, dict):
        return rule
    definitions = definitions or rule.get("$defs", {})
    if "$ref" in rule:
        rule = definitions[rule["$ref"].rpartition("/")[2]]
    return {key: _written_out(value, definitions) for key, value in rule.items() if key != "$defs"}


def _rules(rule: Schema, place: Place) -> Iterator[tuple[Place, Schema]]:
    yield place, rule
    for field, inner in rule.get("properties", {}).items():
        if inner is not False:
            yield from _rules(inner, (*place, "properties", field))
    for keyword in ("items", "additionalProperties", "then", "else"):
        if isinstance(rule.get(keyword), dict):
            yield from _rules(rule[keyword], (*place, keyword))


def _without_each_demand(rule: Schema) -> Iterator[tuple[str, Schema]]:
    for keyword in _KEYWORDS:
        if keyword in rule:
            yield keyword, _without(rule, keyword, *_NEWLINE_GUARDS)
    if "pattern" in rule:
        yield "pattern", _without(rule, "pattern", *_NEWLINE_GUARDS)
    if rule.get("additionalProperties") is False:
        yield "no unknown field", _without(rule, "additionalProperties")
    for field in rule.get("required", ()):
        yield f"{field} is required", rule | {"required": [other for other in rule["required"] if other != field]}
    for field in rule.get("dependentRequired", ()):
        yield f"{field} is not alone", rule | {"dependentRequired": _without(rule["dependentRequired"], field)}
    for field, inner in rule.get("properties", {}).items():
        if inner is False:
            yield f"{field} is barred", rule | {"properties": rule["properties"] | {field: True}}


def _without(rule: Schema, *keys: str) -> Schema:
    return {key: value for key, value in rule.items() if key not in keys}


def _replaced(schema: Schema, place: Place, rule: Schema) -> Schema:
    if not place:
        return rule
    return schema | {place[0]: _replaced(schema[place[0]], place[1:], rule)}


def _check(name: str, changed: dict[str, Schema]) -> Check:
    validators = {schema: jsonschema_rs.Draft202012Validator(rules) for schema, rules in changed.items()}
    return Check(name, partial(_applying, changed, validators), partial(_finds_less, validators))


def _finds_less(validators: dict[str, Any], trace: Trace) -> bool:
    return any(name in validators and validators[name].is_valid(value) for name, value in trace.misshapen)


@contextmanager
def _applying(changed: dict[str, Schema], validators: dict[str, Any]) -> Iterator[None]:
    load, validator = schemas.load, schemas.validator
    with (
        patch.object(schemas, "load", lambda file: changed.get(file.removesuffix(".schema.json")) or load(file)),
        patch.object(schemas, "validator", lambda name: validators.get(name) or validator(name)),
    ):
        yield
