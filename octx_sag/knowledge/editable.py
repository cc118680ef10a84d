"""Content as a file that a person edits."""

from typing import Any, get_args

from octx_sag.knowledge.base import decode_text, load_json
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.forms import Form
from octx_sag.knowledge.yaml_text import dump_yaml, load_yaml

_NUMBERS = ("year", "month", "day")
_FORMS = {get_args(form.model_fields["type"].annotation)[0]: form for form in get_args(get_args(Form)[0])}


def content_text(content: Content) -> str:
    """`content` as YAML, with its empty fields there to fill in."""
    return dump_yaml(content.canonical())


def blank_text(kind: str) -> str:
    """YAML to fill in, for a form's type or `statements`."""
    if kind not in _FORMS:
        return dump_yaml({"title": "", "summary": "", "statements": [{"statement_id": "s1", "text": ""}]})
    fields = _FORMS[kind].model_fields.items()
    form = {f.alias or name: "" if f.is_required() else f.default for name, f in fields if f.default is not None}
    return dump_yaml({"title": "", "summary": "", "form": form | {"type": kind}})


def parse_content(data: bytes, source: str) -> Content:
    """Read a file of content: JSON if `source` ends in `.json`, else YAML.

    Raises:
        Refused: With `source`, and the line or the JSON path of each problem.
    """
    if source.lower().endswith(".json"):
        return Content.parse(load_json(data, source), source)
    return Content.parse(_typed(load_yaml(decode_text(data, source), source)), source)


def _typed(data: Any, key: str = "") -> Any:
    """Make numbers of a date's parts, and treat a key with no value as absent."""
    if isinstance(data, dict):
        return {key: _typed(value, key) for key, value in data.items() if value != ""}
    if isinstance(data, list):
        return [_typed(value) for value in data]
    return int(data) if key in _NUMBERS and data.isdecimal() and len(data) < 10 else data
