"""Content as a file that a person edits."""

from typing import Any

from octx_sag.knowledge.base import decode_text, load_json
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.schemas import json_schema
from octx_sag.knowledge.yaml_text import dump_yaml, load_yaml, refuse_cut_text

_NUMBERS = ("year", "month", "day")
_HINT = (
    "# Fill in what applies. Whatever you leave blank is left out.\n"
    "# Between single quotes, type an apostrophe twice: 'Don''t wait'.\n"
)


def content_text(content: Content) -> str:
    """`content` as YAML, with its empty fields there to fill in."""
    return dump_yaml(content.canonical())


def blank_text(kind: str) -> str:
    """YAML to fill in, for a form's type or `statements`. Each list has one blank entry, to show its shape."""
    forms = json_schema(Content)["properties"]["form"]["oneOf"]
    form = next((each for each in forms if each["properties"]["type"]["const"] == kind), None)
    statement = {"statement_id": "s1", "text": "", "conditions": [""], "exceptions": [""], "unknowns": [""]}
    body = {"form": _blank(form)} if form else {"statements": [statement]}
    return _HINT + dump_yaml({"title": "", "summary": "", "central_question": ""} | body)


def parse_content(data: bytes, source: str) -> Content:
    """Read a file of content: JSON if `source` ends in `.json`, else YAML.

    Raises:
        Refused: With `source`, and the line or the JSON path of each problem.
    """
    if source.lower().endswith(".json"):
        return Content.parse(load_json(data, source), source)
    text = decode_text(data, source)
    fields = load_yaml(text, source)
    refuse_cut_text(text, source)
    return Content.parse(_typed(fields), source)


def _blank(schema: dict[str, Any]) -> Any:
    if schema["type"] == "object":
        return {key: _blank(child) for key, child in schema["properties"].items()}
    if schema["type"] == "array":
        return [_blank(schema["items"])]
    return schema.get("const", schema.get("default", ""))


def _typed(data: Any, key: str = "") -> Any:
    """Make numbers of a date's parts, and leave out what is blank."""
    if isinstance(data, dict):
        fields = {name: _typed(value, name) for name, value in data.items()}
        return {name: value for name, value in fields.items() if value not in ("", {})} if any(fields.values()) else {}
    if isinstance(data, list):
        return [value for value in map(_typed, data) if value not in ("", {})]
    return int(data) if key in _NUMBERS and data.isdecimal() and len(data) < 10 else data
