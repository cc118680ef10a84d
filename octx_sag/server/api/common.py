"""What the routes share: the home, paging, and the fields of a write."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from octx_sag.knowledge.base import Model
from octx_sag.storage.home import Home


# Declared async, so that it costs no trip to a worker thread.
async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


AtHome = Annotated[Home, Depends(_home)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0)]
Rules = Literal["core", "sag"] | None
Json = dict[str, Any]

_PACKAGE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
TAKES_PACKAGE: Json = {"requestBody": {"required": True, **_PACKAGE}}
GIVES_PACKAGE: dict[int | str, Json] = {200: _PACKAGE}


class Error(BaseModel):
    """What went wrong. `problems` gives the JSON path of each bad value."""

    code: str
    message: str
    path: str | None = None
    problems: list[dict[str, str]] | None = None


class Failure(BaseModel):
    """A request that changed nothing. `plan` is what needs confirming, and `validation` a Package's report."""

    error: Error
    plan: Json | None = None
    validation: Json | None = None


class Body(Model):
    """A request's JSON."""

    # FastAPI warns of a body whose model is built later, at its first request.
    model_config = ConfigDict(defer_build=False)


class Write(Body):
    """A write. Sending its `request_id` again gives the first result. `actor` defaults to the server's user."""

    actor: str | None = None
    request_id: str | None = None


class Reasoned(Write):
    """A write with a reason for the record."""

    reason: str = ""


class Versioned(Reasoned):
    """A write that is refused unless its target is still at `expected_version`."""

    expected_version: int


def routes(tag: str, prefix: str = "/api") -> APIRouter:
    """A router whose routes are listed under `tag`."""
    return APIRouter(prefix=prefix, tags=[tag], responses={"4XX": {"model": Failure, "description": "Refused"}})
