"""What every write shares: request IDs, expected versions, and who wrote."""

import functools
import getpass
import hashlib
import inspect
import json
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from octx_sag.errors import Conflict

_P = ParamSpec("_P")
_R = TypeVar("_R")


def replayable(workflow: Callable[_P, _R]) -> Callable[_P, _R]:
    """Run `workflow(home, ..., request_id=None)` in one write transaction, and at most once for each request ID.

    The result is stored as a receipt in that same transaction. A repeat returns it and changes nothing, and the
    same ID with other arguments is a `Conflict`. Arguments and result must dump to JSON.
    """
    signature = inspect.signature(workflow)

    @functools.wraps(workflow)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        arguments = dict(call.arguments)
        request_id = arguments.pop("request_id")
        with arguments.pop("home").write() as db:
            if request_id is None:
                return workflow(*args, **kwargs)
            asked = json.dumps([workflow.__name__, to_jsonable_python(arguments, bytes_mode="hex")], sort_keys=True)
            digest = hashlib.sha256(asked.encode()).hexdigest()
            receipt = db.execute("SELECT digest, result FROM receipts WHERE request_id = ?", (request_id,)).fetchone()
            if receipt and receipt["digest"] != digest:
                raise Conflict(f"The request ID {request_id!r} was used for another request. Choose a new one.")
            if receipt:
                first: _R = _results(workflow).validate_json(receipt["result"])
                return first
            result = workflow(*args, **kwargs)
            stored = _results(workflow).dump_json(result).decode()
            db.execute("INSERT INTO receipts VALUES (?, ?, ?)", (request_id, digest, stored))
            return result

    return run


@functools.cache
def _results(workflow: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(workflow)["return"])


def check_version(what: str, expected: int, current: int) -> None:
    """Refuse a write that was prepared from an older state of `what`, such as "The draft 1a2b3c4d".

    Raises:
        Conflict: The versions differ.
    """
    if expected != current:
        raise Conflict(f"{what} is at version {current}, not {expected}. Nothing changed: read it again, then retry.")


def actor_or_user(actor: str | None) -> str:
    """Who a write is recorded under: `actor`, else the login name."""
    try:
        return actor or getpass.getuser()
    except (ImportError, KeyError, OSError):  # A container can run under a user ID that has no name.
        return "unknown"
