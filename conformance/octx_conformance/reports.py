"""Results as text, JSON and JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from .running import Result, Status
from .suite import Suite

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


def as_json(suite: Suite, results: Sequence[Result]) -> dict[str, Any]:
    """The totals and every result."""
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
    return {"suite_version": suite.version, **totals(results), "cases": cases}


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
    for level in ("required", "optional"):
        graded = [result for result in results if result.case.level == level and result.status != Status.SKIPPED]
        if graded:
            yield f"  {level}: {totals(graded)['passed']} of {len(graded)}"
    yield "{passed} passed, {failed} failed, {skipped} skipped, {expected_failures} failed as expected".format_map(
        totals(results)
    )


def as_junit(suite: Suite, results: Sequence[Result]) -> bytes:
    """One test suite, in which a case's area is its class."""
    tags = Counter(JUNIT_TAGS.get(result.status) for result in results)
    counts = {"tests": len(results), "failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    root = ElementTree.Element("testsuites")
    group = ElementTree.SubElement(
        root, "testsuite", {key: str(n) for key, n in counts.items()}, name="octx-conformance"
    )
    properties = ElementTree.SubElement(group, "properties")
    ElementTree.SubElement(properties, "property", name="suite_version", value=suite.version)
    for result in results:
        area, _, name = result.case.id.partition("/")
        test = ElementTree.SubElement(group, "testcase", classname=area, name=name, time=f"{result.seconds:.3f}")
        if tag := JUNIT_TAGS.get(result.status):
            ElementTree.SubElement(test, tag, message=_printable(result.message))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _printable(text: str) -> str:
    """Messages quote the implementation, whose control characters would drive a terminal or break the XML."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
