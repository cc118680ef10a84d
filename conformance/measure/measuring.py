"""Run the cases in this process, with every check on and then with one off."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from octx_conformance.implementation import WrongAnswer
from octx_conformance.suite import Case, load_suite
from octx_conformance.trees import CannotRun, place_package
from octx_conformance.validating import grade_report

import octx
from octx.format import schemas

from .check import Check, Trace
from .code_checks import SWITCHBOARD, code_checks
from .data_checks import data_checks
from .schema_checks import schema_checks


class Effect(StrEnum):
    """What the suite sees when a check is off, from the clearest sign to none."""

    VERDICT = "a verdict changes"
    CRASH = "the validator crashes"
    CODE = "only a code changes"
    NONE = "nothing changes"

    @property
    def is_noticed(self) -> bool:
        """Whether a plain run of the suite fails."""
        return self in (Effect.VERDICT, Effect.CRASH)


class Outcome(NamedTuple):
    """A check's clearest effect, and the case that shows it."""

    check: str
    effect: Effect
    case: str = ""


def measure(scratch: Path) -> list[Outcome]:
    """The outcome for each check.

    Raises:
        WrongAnswer: The validator fails a case with every check on.
    """
    cases = [case for case in load_suite().cases if case.operation == "validate"]
    # A validator that is graded on the required cases alone should be caught too.
    cases.sort(key=lambda case: case.level != "required")
    packages = _placed(cases, scratch)
    traces = [_trace(case, packages[case.id]) for case in cases if case.id in packages]
    return [_outcome(check, traces, packages) for check in (*code_checks(), *schema_checks(), *data_checks())]


def _placed(cases: Sequence[Case], scratch: Path) -> dict[str, Path]:
    packages = {}
    for case in cases:
        if case.directory is None:
            packages[case.id] = case.folder / "package.octx"
            continue
        (scratch / case.id).mkdir(parents=True)
        try:
            packages[case.id] = place_package(case, scratch / case.id)
        except CannotRun:
            continue
    return packages


def _validate(case: Case, package: Path) -> octx.ValidationReport:
    return octx.validate_octx(package, rules=case.rule_set if case.rule_set in ("core", "sag") else None)


@contextmanager
def _noting_misshapen(trace: Trace) -> Iterator[None]:
    problems = schemas.problems

    def noted(name: str, value: Any) -> Any:
        if not schemas.validator(name).is_valid(value):
            trace.misshapen.append((name, value))
        return problems(name, value)

    with patch.object(schemas, "problems", noted):
        yield


def _trace(case: Case, package: Path) -> Trace:
    trace = Trace(case)
    SWITCHBOARD.held.clear()
    with _noting_misshapen(trace):
        report = _validate(case, package)
    try:
        grade_report(case, report.to_dict(), codes=True)
    except WrongAnswer as error:
        raise WrongAnswer(f"{case.id}: {error}") from None
    trace.clauses = set(SWITCHBOARD.held)
    trace.issues = {(issue.code, issue.path) for issue in report.issues}
    return trace


def _outcome(check: Check, traces: Sequence[Trace], packages: dict[str, Path]) -> Outcome:
    shown_by = {Effect.NONE: ""}
    for case in (trace.case for trace in traces if check.took_part(trace)):
        with check.switched_off():
            effect = _effect(case, packages[case.id])
        shown_by.setdefault(effect, case.id)
        if effect is Effect.VERDICT:
            break
    clearest = next(effect for effect in Effect if effect in shown_by)
    return Outcome(check.name, clearest, shown_by[clearest])


def _effect(case: Case, package: Path) -> Effect:
    try:
        report = _validate(case, package)
    except Exception:
        return Effect.CRASH
    try:
        grade_report(case, report.to_dict(), codes=False)
    except WrongAnswer:
        return Effect.VERDICT
    return Effect.NONE if report.issue_codes.issuperset(case.expect["codes"]) else Effect.CODE
