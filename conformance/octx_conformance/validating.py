"""Grades `CMD validate PACKAGE --json`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .implementation import Answer, Implementation, NoAnswer, WrongAnswer, excerpt
from .suite import Case
from .trees import place_package


def grade_validate(case: Case, implementation: Implementation, scratch: Path, *, codes: bool) -> None:
    """Raises `WrongAnswer` or `NoAnswer` unless the report has the expected verdicts."""
    answer = implementation.run("validate", place_package(case, scratch), "--json", refusals=[1])
    report = _report(answer)
    if report["valid"] != answer.accepted:
        raise NoAnswer(f"the exit status contradicts valid: {json.dumps(report['valid'])}")
    grade_report(case, report, codes=codes)


def grade_report(case: Case, report: Mapping[str, Any], *, codes: bool) -> None:
    """Raises `WrongAnswer` unless the report has the expected verdicts and, with `codes`, a code that applies."""
    expect, reported = case.expect, _codes(report)
    said = f" (reported: {', '.join(reported)})" if reported else ""
    if report["valid"] != expect["valid"]:
        raise WrongAnswer(("accepted, but is invalid" if report["valid"] else "rejected, but is valid") + said)

    verdicts = {f"{name}.valid": (_verdict(report, name), wanted) for name, wanted in expect["layers"].items()}
    if expect["valid"]:
        verdicts["fully_validated"] = (report.get("fully_validated"), expect["fully_validated"])
        # Accepting a Package already shows that the digest came out right, so the report may leave it out.
        if "package_digest" in report:
            verdicts["package_digest"] = (report["package_digest"], expect["package_digest"])
    for name, (found, wanted) in verdicts.items():
        if found != wanted:
            raise WrongAnswer(f"{name} is {json.dumps(found)}, not {json.dumps(wanted)}{said}")

    applying = [*expect["codes"], *expect.get("other_codes", ())]
    if codes and applying and set(applying).isdisjoint(reported):
        raise WrongAnswer(f"the report lacks {' or '.join(applying)}{said}")


def _report(answer: Answer) -> Mapping[str, Any]:
    try:
        report = json.loads(answer.stdout)
    except ValueError:
        # A crash that exits with 1 and that we do not recognise ends up here.
        complaint = f"; standard error: {excerpt(answer.stderr)}" if answer.stderr else ""
        raise NoAnswer(f"standard output is not JSON: {excerpt(answer.stdout)}{complaint}") from None
    if not isinstance(_at(report, "valid"), bool):
        raise NoAnswer(f'the report has no boolean "valid": {excerpt(answer.stdout)}')
    return dict(report)


def _verdict(report: Mapping[str, Any], layer: str) -> Any:
    return _at(report, *(["format"] if layer == "format" else ["capabilities", layer]), "valid")


def _codes(report: Mapping[str, Any]) -> list[str]:
    issues = report.get("issues")
    return sorted({str(_at(issue, "code")) for issue in issues}) if isinstance(issues, list) else []


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
