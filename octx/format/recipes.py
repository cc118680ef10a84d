"""Recipes: which text of a record a role's vector embeds."""

import hashlib
import unicodedata
from collections.abc import Mapping
from typing import Any

_CONSTANTS = {"encoding": "UTF-8", "unicode_normalization": "NFC", "newline": "LF", "null_as": "", "trim": False}


def _recipe(name: str, *fields: str, fallback: tuple[str, ...] = ()) -> dict[str, Any]:
    def joined(parts: tuple[str, ...]) -> dict[str, Any]:
        return {"fields": list(parts), "separator": "\n\n" if len(parts) > 1 else ""}

    recipe = joined(fields) | ({"fallback": joined(fallback)} if fallback else {}) | _CONSTANTS
    return {"recipe_id": f"sag.{name}/1", "recipe": recipe}


ROLE_RECIPES = {
    "chunk.heading": _recipe("chunk-heading", "heading", fallback=("text",)),
    "chunk.content": _recipe("chunk-content", "heading", "text"),
    "event.title": _recipe("event-title", "title"),
    "event.content": _recipe("event-content", "title", "content"),
    "entity.name": _recipe("entity-name", "name"),
    "event_entity.relation": _recipe("event_entity-relation", "description", fallback=("event.title", "entity.name")),
}
"""The `recipe_id` and `recipe` that the SAG application uses for each role."""


def recipe_input(recipe: Mapping[str, Any], record: Mapping[str, Any]) -> str | None:
    """The text that `recipe` makes of `record`. None if a field is not a string, which rules out reuse.

    A relation's record also needs its two ends, under the keys `event` and `entity`.
    """
    parts = []
    for field in recipe["fields"]:
        value: Any = record
        for key in field.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if not isinstance(value, str | None):
            return None
        parts.append(unicodedata.normalize("NFC", (value or "").replace("\r\n", "\n").replace("\r", "\n")))
    text: str = recipe["separator"].join(parts)
    return recipe_input(recipe["fallback"], record) if not text and "fallback" in recipe else text


def input_sha256(text: str) -> str:
    """The `input_sha256` of an embedded text."""
    return hashlib.sha256(text.encode()).hexdigest()
