"""The JSON Schemas that are published in `schemas/`, generated from the models that do the checking."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.drafts import DraftRequest
from octx_sag.knowledge.extension import CarrierRecord, RelationRecord, RevisionRecord
from octx_sag.knowledge.skill_extension import SkillIndex

PUBLISHED: dict[str, type[Model]] = {
    "knowledge-bundle-drafts.schema.json": DraftRequest,
    "org.octx.knowledge/1.0/carrier.schema.json": CarrierRecord,
    "org.octx.knowledge/1.0/revision.schema.json": RevisionRecord,
    "org.octx.knowledge/1.0/relation.schema.json": RelationRecord,
    "org.octx.skills/1.0/skills.schema.json": SkillIndex,
}


class _Generator(GenerateJsonSchema):
    """On the wire an absent value is left out, never null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def json_schema(model: type[Model]) -> dict[str, Any]:
    """A model's schema with every reference written out, since many assistants' clients do not follow `$ref`."""
    schema = model.model_json_schema(schema_generator=_Generator)
    definitions = schema.pop("$defs", {})

    def expanded(node: Any, is_schema: bool = True) -> Any:
        if isinstance(node, list):
            return [expanded(each) for each in node]
        if not isinstance(node, dict):
            return node
        if not is_schema:
            return {name: expanded(value) for name, value in node.items()}
        node = definitions.get(node.get("$ref", "").rpartition("/")[2], {}) | node
        dropped = ("$ref", "title", "discriminator")
        return {key: expanded(value, key != "properties") for key, value in node.items() if key not in dropped}

    return {"$schema": _Generator.schema_dialect, **expanded(schema)}


def draft_schema() -> dict[str, Any]:
    """The schema of a draft request."""
    return json_schema(DraftRequest)
