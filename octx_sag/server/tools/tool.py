"""A tool, and the arguments that several tools share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.drafts import DraftRequest
from octx_sag.knowledge.schemas import json_schema
from octx_sag.server.bounds import bounded
from octx_sag.server.tools.draft_schema import short_schema
from octx_sag.storage.home import Home

Result = dict[str, Any]


def _as_list(value: object) -> object:
    """Models often send one string where a list is wanted."""
    return [value] if isinstance(value, str) else value


Assets = Annotated[list[str], Field(max_length=50, description="Only these Installations."), BeforeValidator(_as_list)]
Paths = Annotated[
    list[Annotated[str, Field(max_length=1000)]],
    Field(max_length=50, description="Only these pages, folders or globs."),
    BeforeValidator(_as_list),
]
Full = Annotated[bool, Field(description="Add IDs and digests.")]


class Listing(Model):
    offset: int = Field(default=0, ge=0, le=10**9, description="The last result's next_offset.")


@dataclass(frozen=True)
class Tool:
    """A function that an assistant can call, and the shape of its arguments."""

    title: str
    function: Callable[[Home, Any], Result]
    arguments: type[Model]
    read_only: bool = True

    @property
    def description(self) -> str:
        """What the model is told of it."""
        return " ".join((inspect.getdoc(self.function) or "").split())

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        """The JSON Schema of its arguments, without what a model would assume."""
        if self.arguments is DraftRequest:
            return short_schema()
        schema = json_schema(self.arguments)
        del schema["$schema"]
        for field in schema["properties"].values():
            for key in ("maxItems", "minItems", "maxLength", "minLength"):
                field.pop(key, None)
                field.get("items", {}).pop(key, None)
            if not field.get("default"):
                field.pop("default", None)
        return schema

    def call(self, home: Home, arguments: dict[str, Any]) -> Result:
        """Check the arguments, and give a result of bounded size."""
        # A draft request has rules beyond its model, so its workflow checks it as it came.
        asked = arguments if self.arguments is DraftRequest else self.arguments.parse(arguments)
        return bounded(self.function(home, asked))


def without_blanks(result: Result) -> Result:
    """Leave out the keys that say nothing: None, false, or empty."""
    return {key: value for key, value in result.items() if value or key in ("text", "results")}
