"""What every write shares: request IDs, expected versions, and who wrote."""

import functools
import getpass
import hashlib
import inspect
import itertools
import json
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from octx_sag.errors import Conflict

_P = ParamSpec("_P")
_R = TypeVar("_R")
_ERASED = ""  # no JSON value is empty


def replayable(name: str) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Run `workflow(home, ..., request_id=None)` in one write transaction, and at most once for each request ID.

    The result is stored as a receipt in that same transaction. A repeat returns it and changes nothing, and the
    same ID with other arguments is a `Conflict`. Arguments and result must dump to JSON.

    Stored receipts depend on `name` and on the names of the parameters, so those never change. The function may be
    renamed, and may gain parameters that have defaults.
    """
    return functools.partial(_with_receipts, name)


def erase_receipts(db: sqlite3.Connection, containing: str) -> None:
    """Drop each stored result that holds this text, such as an ID. Its request ID stays used: a repeat is refused."""
    db.execute("UPDATE receipts SET result = ? WHERE instr(result, ?)", (_ERASED, containing))


def _with_receipts(name: str, workflow: Callable[_P, _R]) -> Callable[_P, _R]:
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
            receipt = db.execute("SELECT digest, result FROM receipts WHERE request_id = ?", (request_id,)).fetchone()
            if receipt is None:
                digest = _digest(name, arguments)
                result = workflow(*args, **kwargs)
                stored = _results(workflow).dump_json(result).decode()
                db.execute("INSERT INTO receipts VALUES (?, ?, ?)", (request_id, digest, stored))
                return result
            if receipt["digest"] not in (_digest(name, each) for each in _spellings(signature, arguments)):
                raise Conflict(f"The request ID {request_id!r} was used for another request. Choose a new one.")
            if receipt["result"] == _ERASED:
                raise Conflict(f"The request {request_id!r} was done, and what it made has since been deleted.")
            first: _R = _results(workflow).validate_json(receipt["result"])
            return first

    return run


def _digest(name: str, arguments: dict[str, Any]) -> str:
    asked = json.dumps([name, to_jsonable_python(arguments, bytes_mode="hex")], sort_keys=True)
    return hashlib.sha256(asked.encode()).hexdigest()


def _spellings(signature: inspect.Signature, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The arguments as this release gives them, then as each would that lacked some of those left at their default."""
    defaults = [key for key, value in arguments.items() if value == signature.parameters[key].default]
    for count in range(len(defaults) + 1):
        for unknown in itertools.combinations(defaults, count):
            yield {key: value for key, value in arguments.items() if key not in unknown}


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
