"""Which of a Package's vectors come from the engine's model, and how the engine's own are declared. Pure."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from octx import ROLE_RECIPES

Declaration = dict[str, Any]

_TEXT_ALONE = ROLE_RECIPES["chunk.content"]["recipe"] | {"fields": ["text"], "separator": ""}
RECIPES = ROLE_RECIPES | {"chunk.content": {"recipe_id": "zleap-sag.chunk-text/1", "recipe": _TEXT_ALONE}}
"""The SAG application's recipes, but that the engine embeds a chunk without its heading."""

_MODEL_KEYS = ("model", "revision", "model_fingerprint", "dimensions", "normalized")


def application_declaration(model: str, dimensions: int, base_url: str | None) -> Declaration:
    """How the SAG application declares this model at this address."""
    settings = {"base_url": base_url, "dimensions": dimensions, "implementation": "openai-compatible/1", "model": model}
    digits = hashlib.sha256(json.dumps(settings, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    fingerprint = f"sag-config:sha256:{digits}"
    return {"model": model, "model_fingerprint": fingerprint, "dimensions": dimensions, "normalized": False}


def roles_from(profiles: Iterable[Declaration], declarations: list[Declaration]) -> set[str]:
    """The roles whose profile names a model as one of `declarations` does. Inputs are compared later, by hash."""
    return {
        profile["role"]
        for profile in profiles
        if {key: profile[key] for key in _MODEL_KEYS if key in profile} in declarations
    }
