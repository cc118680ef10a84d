"""Runs cases side by side, each in its own scratch directory."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from .creating import grade_create
from .implementation import Implementation, NoAnswer, WrongAnswer
from .suite import Case
from .trees import CannotRun
from .unpacking import grade_unpack
from .validating import grade_validate

OPERATIONS = ("validate", "unpack", "create")


class Status(StrEnum):
    """How a case ended."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"
    EXPECTED_FAILURE = "expected_failure"
    UNEXPECTED_PASS = "unexpected_pass"

    @property
    def fails_run(self) -> bool:
        return self in (Status.FAILED, Status.ERROR, Status.UNEXPECTED_PASS)


@dataclass(frozen=True)
class Result:
    """A case's status, with the reason unless it passed."""

    case: Case
    status: Status
    message: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Scope:
    """What the implementation is graded on. With no `rules` it is graded on both sets, and on choosing between them."""

    operations: Collection[str] = OPERATIONS
    rules: str | None = None
    optional: bool = True
    codes: bool = False
    expected_failures: Mapping[str, str] = field(default_factory=dict)

    def reason_to_skip(self, case: Case) -> str | None:
        if case.operation not in self.operations:
            return f"{case.operation} is not graded"
        if self.rules and case.rule_set not in ("both", self.rules):
            return f"only the {self.rules} rules are graded"
        if case.level == "optional" and not self.optional:
            return "optional rules are not graded"
        return None


def run_cases(
    cases: Sequence[Case], implementation: Implementation, scope: Scope, scratch: Path, jobs: int
) -> Iterator[Result]:
    """The results, in the order of the cases."""
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(lambda case: _run(case, implementation, scope, scratch / case.id), cases)


def _run(case: Case, implementation: Implementation, scope: Scope, scratch: Path) -> Result:
    if reason := scope.reason_to_skip(case):
        return Result(case, Status.SKIPPED, reason)
    rules = case.rule_set if case.rule_set in ("core", "sag") else scope.rules
    start = time.perf_counter()
    status, message = _grade(case, replace(implementation, rules=rules), scratch, codes=scope.codes)
    if status != Status.SKIPPED and (excuse := scope.expected_failures.get(case.id)):
        if status == Status.PASSED:
            status, message = Status.UNEXPECTED_PASS, f"passes, so remove it from the expected failures ({excuse})"
        else:
            status, message = Status.EXPECTED_FAILURE, f"{excuse} ({message})"
    return Result(case, status, message, time.perf_counter() - start)


def _grade(case: Case, implementation: Implementation, scratch: Path, *, codes: bool) -> tuple[Status, str]:
    scratch.mkdir(parents=True)
    try:
        if case.operation == "validate":
            grade_validate(case, implementation, scratch, codes=codes)
        elif case.operation == "unpack":
            grade_unpack(case, implementation, scratch)
        else:
            grade_create(case, implementation, scratch)
    except WrongAnswer as error:
        return Status.FAILED, str(error)
    except NoAnswer as error:
        return Status.ERROR, str(error)
    except CannotRun as error:
        return Status.SKIPPED, str(error)
    return Status.PASSED, ""
