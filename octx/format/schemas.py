"""Run the published schema files, so that no rule about shape is written twice."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# A wheel carries the folder inside the package; a checkout has it beside the package.
_ROOT = _PACKAGE if os.path.isdir(os.path.join(_PACKAGE, "schemas")) else os.path.dirname(_PACKAGE)

Location = list[str | int]


@cache
def load(file: str) -> dict[str, Any]:
    """A file of the `schemas/` folder."""
    with open(os.path.join(_ROOT, "schemas", file), "rb") as stream:
        schema: dict[str, Any] = json.load(stream)
    return schema


@cache
def validator(name: str) -> Any:
    """The compiled form of `<name>.schema.json`."""
    # The linear-time engine: a pattern must not be a way to stall the validator.
    options = jsonschema_rs.RegexOptions()
    return jsonschema_rs.Draft202012Validator(load(f"{name}.schema.json"), pattern_options=options, mask="the value")


def problems(name: str, value: object) -> Iterator[tuple[Location, str]]:
    """Where `value` breaks a schema, and how. A field is named once."""
    seen = set()
    for error in validator(name).iter_errors(value):
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.instance_path)
        message = f"`{field.lstrip('.')}`: {_explain(name, error)}" if field else error.message
        if message not in seen:
            seen.add(message)
            yield error.instance_path, message


def _explain(name: str, error: Any) -> str:
    if error.message.startswith("False schema"):
        return "this field is not allowed here"
    rule: Any = load(f"{name}.schema.json")
    for part in error.schema_path[:-1]:
        rule = rule[int(part) if isinstance(rule, list) else part]
    if "pattern" in rule:
        # A pattern means little to a person; its description says the same in words.
        return f"{repr(error.instance)[:80]} is not {rule['description'][0].lower()}{rule['description'][1:-1]}"
    return str(error.message)
