"""Errors as the faces report them: the CLI's `{"error": {"code", "message"}}`, and an HTTP status."""

import json
import sqlite3
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from octx import OctxError
from octx.errors import OctxIntegrityError, OctxOpenError, OctxValidationError
from octx_sag.errors import ConfirmationRequired, Conflict, NotFound, Refused
from octx_sag.knowledge.base import Invalid, problems_in
from octx_sag.providers.endpoint import ProviderError
from octx_sag.server.expected import EXPECTED, as_octx_error

# The first match counts. Any other error is the caller's to mend: 400.
_STATUSES: tuple[tuple[Any, int], ...] = (
    (NotFound, 404),
    (Conflict | ConfirmationRequired, 409),
    (Refused | OctxValidationError | OctxOpenError | OctxIntegrityError, 422),
    (ProviderError, 502),
    (OSError | sqlite3.DatabaseError, 500),
)
# Python's own names for these vary by version.
_CODES = {413: "OCTX_SAG_TOO_LARGE", 503: "OCTX_SAG_UNAVAILABLE"}


def report_failures(app: FastAPI) -> None:
    """Answer each error that `app` expects in the one shape."""
    for kind in (*EXPECTED, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _handle)


def http_failure(error: HTTPException) -> Response:
    """The response to an error of HTTP itself."""
    code = _CODES.get(error.status_code) or f"OCTX_SAG_{HTTPStatus(error.status_code).name}"
    response = _response(error.status_code, {"error": {"code": code, "message": error.detail}})
    response.headers.update(error.headers or {})
    return response


async def _handle(request: Request, raised: Exception) -> Response:
    if isinstance(raised, HTTPException):
        return http_failure(raised)
    if isinstance(raised, ClientDisconnect):
        return Response(status_code=400)
    error = _invalid(raised) if isinstance(raised, RequestValidationError) else as_octx_error(raised)
    body: dict[str, Any] = {"error": error.to_dict()}
    if isinstance(error, ConfirmationRequired):
        body |= {"action": "confirmation_required", "plan": error.plan}
    if isinstance(error, OctxValidationError):
        body["validation"] = error.report.to_dict()
    statuses = (status for kind, status in _STATUSES if isinstance(error, kind) or isinstance(raised, kind))
    status = next(statuses, 400)
    # The OpenAI protocol has one status for all bad requests.
    return _response(400 if status == 422 and request.scope["path"].startswith("/v1/") else status, body)


def _invalid(error: RequestValidationError) -> OctxError:
    if isinstance(error.body, bytes):
        return Refused("Send the body as JSON, with the header `Content-Type: application/json`.", code=Invalid.code)
    # A location starts with where the value came from: the body, the query or the path.
    details = [each | {"loc": each["loc"][1:]} for each in error.errors()]
    return Invalid(problem for detail in details for problem in problems_in(detail, error.body))


def _response(status: int, body: dict[str, Any]) -> Response:
    # Escaped to ASCII, since a message may quote text that has no UTF-8 form.
    return Response(json.dumps(body), status, media_type="application/json")
