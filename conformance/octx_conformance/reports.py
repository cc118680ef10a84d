"""Results as text, JSON and JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from .running import Result, Status
from .suite import Suite

LEVELS = ("required", "optional")
JUNIT_TAGS = {
    Status.FAILED: "failure",
    Status.UNEXPECTED_PASS: "failure",
    Status.ERROR: "error",
    Status.SKIPPED: "skipped",
    Status.EXPECTED_FAILURE: "skipped",
}


def totals(results: Sequence[Result]) -> dict[str, int]:
    """Four counts that add up to the number of results. `failed` is whatever fails the run."""
    counts = Counter(result.status for result in results)
    return {
        "passed": counts[Status.PASSED],
        "failed": sum(result.status.fails_run for result in results),
        "skipped": counts[Status.SKIPPED],
        "expected_failures": counts[Status.EXPECTED_FAILURE],
    }


def _by_level(results: Sequence[Result]) -> dict[str, list[Result]]:
    return {level: [result for result in results if result.case.level == level] for level in LEVELS}


def as_json(suite: Suite, results: Sequence[Result]) -> dict[str, Any]:
    """The totals, of all cases and of each level, and every result."""
    cases = [
        {
            "id": result.case.id,
            "status": result.status,
            "message": result.message,
            "rules": result.case.rules,
            "level": result.case.level,
            "operation": result.case.operation,
            "seconds": round(result.seconds, 3),
        }
        for result in results
    ]
    levels = {level: totals(share) for level, share in _by_level(results).items()}
    return {"suite_version": suite.version, **totals(results), **levels, "cases": cases}


def as_text(suite: Suite, results: Sequence[Result]) -> Iterator[str]:
    """Each failure with its rule, then the score."""
    for result in results:
        if result.status.fails_run:
            case = result.case
            yield f"{result.status.replace('_', ' ').upper()} {case.id}"
            yield f"  {_printable(result.message)}"
            yield f"  {case.rules[0]} ({case.level}): {_printable(suite.rules[case.rules[0]])}"
            yield f"  {case.folder}"
            yield ""
    yield f"OCTX conformance suite {suite.version}"
    levels = _by_level(results)
    for level, share in levels.items():
        if share:
            yield f"  {level}: {_score(totals(share))}"
    if totals(results)["failed"] and not totals(levels["required"])["failed"]:
        yield "Only optional cases failed. --required-only leaves them out."


def _score(counts: dict[str, int]) -> str:
    graded = counts["passed"] + counts["failed"] + counts["expected_failures"]
    words = {"failed": "failed", "expected_failures": "failed as expected", "skipped": "skipped"}
    others = [f"{counts[key]} {word}" for key, word in words.items() if counts[key]]
    return ", ".join([f"{counts['passed']} of {graded} passed", *others])


def as_junit(suite: Suite, results: Sequence[Result]) -> bytes:
    """One test suite for each level, in which a case's area is its class."""
    root = ElementTree.Element("testsuites")
    for level, share in _by_level(results).items():
        if share:
            root.append(_junit_suite(f"octx-conformance {level}", suite.version, share))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _junit_suite(title: str, version: str, results: Sequence[Result]) -> ElementTree.Element:
    tags = Counter(JUNIT_TAGS.get(result.status) for result in results)
    counts = {"tests": len(results), "failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    group = ElementTree.Element("testsuite", {key: str(count) for key, count in counts.items()}, name=title)
    properties = ElementTree.SubElement(group, "properties")
    ElementTree.SubElement(properties, "property", name="suite_version", value=version)
    for result in results:
        area, _, name = result.case.id.partition("/")
        test = ElementTree.SubElement(group, "testcase", classname=area, name=name, time=f"{result.seconds:.3f}")
        if tag := JUNIT_TAGS.get(result.status):
            ElementTree.SubElement(test, tag, message=_printable(result.message))
    return group


def _printable(text: str) -> str:
    """Messages quote the implementation, whose control characters would drive a terminal or break the XML."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
