"""What the routes share: the home, paging, and the fields of a write."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from octx import new_id
from octx_sag.knowledge.base import Model
from octx_sag.server.runs import Runs
from octx_sag.storage.home import Home

_T = TypeVar("_T")


# Declared async, so that it costs no trip to a worker thread.
async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


async def _runs(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


AtHome = Annotated[Home, Depends(_home)]
ServerRuns = Annotated[Runs, Depends(_runs)]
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


class Repeatable(Body):
    """A write. Sending it again with the same `request_id` gives the first result."""

    request_id: str | None = None


NO_BODY = Repeatable()


class Write(Repeatable):
    """A write that is recorded under `actor`, else under the server's user. A `request_id` makes it safe to repeat."""

    actor: str | None = None


class Reasoned(Write):
    """A write with a reason for the record."""

    reason: str = ""


class Versioned(Reasoned):
    """A write that is refused unless its target is still at `expected_version`."""

    expected_version: int


@dataclass(frozen=True)
class _Once:
    """Honours a request ID for a workflow that keeps no receipt, as long as this server runs."""

    runs: Runs
    route: str

    def __call__(self, asked: Repeatable, work: Callable[[], _T]) -> _T:
        digest = hashlib.sha256(asked.model_dump_json().encode()).hexdigest()
        return self.runs.once(f"{self.route} {digest if asked.request_id else new_id()}", work)


async def _once(request: Request, runs: ServerRuns) -> _Once:
    return _Once(runs, f"{request.method} {request.url.path}")


Once = Annotated[_Once, Depends(_once)]


def routes(tag: str, prefix: str = "/api") -> APIRouter:
    """A router whose routes are listed under `tag`."""
    return APIRouter(prefix=prefix, tags=[tag], responses={"4XX": {"model": Failure, "description": "Refused"}})
