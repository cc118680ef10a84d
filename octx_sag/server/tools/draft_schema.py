"""The draft request's schema in two sizes: a short one for the list of tools, and whole parts on demand.

Both are cut from the published schema. The short one accepts every request that the published one does.
"""

from functools import cache
from typing import Any, Literal

from octx_sag.knowledge.drafts import KnowledgeType
from octx_sag.knowledge.schemas import draft_schema

Detail = Literal["relations", "evidence_selectors", "resolution_proposal"]
Part = Literal[KnowledgeType, Detail, "request"]

_FORM = "structured_content"
_POINTERS = {
    _FORM: "Its fields depend on knowledge_type: see get_draft_schema.",
    "relations": "See get_draft_schema.",
    "evidence_selectors": "See get_draft_schema.",
    "resolution_proposal": "To merge into or update an item. See get_draft_schema.",
}
_SHAPE = ("type", "enum", "const", "required", "description")
_published = cache(draft_schema)


def short_schema() -> dict[str, Any]:
    """The names and types of a request's fields, with a pointer in place of each large part."""
    return _shape(_published())


def schema_of(part: Part) -> dict[str, Any]:
    """The whole schema of one knowledge type's form, of another large part, or of the request around them."""
    request = _published()
    fields = request["properties"]["bundles"]["items"]["properties"]
    if part in _POINTERS:
        return dict(fields[part])
    if part != "request":
        forms = {form["properties"]["type"]["const"]: form for form in fields[_FORM]["oneOf"]}
        return dict(forms[part])
    bundles = request["properties"]["bundles"]
    bundle = bundles["items"] | {"properties": fields | {name: _pointer(name, fields[name]) for name in _POINTERS}}
    return request | {"properties": request["properties"] | {"bundles": bundles | {"items": bundle}}}


def _shape(schema: dict[str, Any]) -> dict[str, Any]:
    short = {key: schema[key] for key in _SHAPE if key in schema}
    if "items" in schema:
        short["items"] = _shape(schema["items"])
    if "properties" in schema:
        short.pop("description", None)
        short["properties"] = {
            name: _pointer(name, field) if name in _POINTERS else _shape(field)
            for name, field in schema["properties"].items()
        }
    return short


def _pointer(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    # Some clients close an object that does not say that it is open.
    any_object = {"type": "object", "additionalProperties": True}
    shape = {"type": "array", "items": any_object} if schema.get("type") == "array" else any_object
    return shape | {"description": _POINTERS[name]}
