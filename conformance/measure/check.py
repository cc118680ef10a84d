"""One check of the validator, and the trace that tells which cases may depend on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from octx_conformance.suite import Case


@dataclass
class Trace:
    """What happened when a case ran with every check on.

    Attributes:
        clauses: The names of the clauses in the code that held.
        misshapen: Each value that a schema refused, after the schema's name.
        issues: The code and path of each issue.
    """

    case: Case
    clauses: set[str] = field(default_factory=set)
    misshapen: list[tuple[str, Any]] = field(default_factory=list)
    issues: set[tuple[str, str | None]] = field(default_factory=set)


@dataclass(frozen=True)
class Check:
    """Inside `switched_off()`, the validator lacks this check and no other."""

    name: str
    switched_off: Callable[[], AbstractContextManager[Any]]
    took_part: Callable[[Trace], bool]
