"""What validation found: issues, grouped by layer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from octx.errors import OctxError
from octx.format.catalogue import Code

if TYPE_CHECKING:
    from octx.signatures import Signer


@dataclass(frozen=True)
class ValidationIssue:
    """One problem. `severity` is `error` or `warning`; `line` counts from 1."""

    code: str
    severity: str
    message: str
    path: str | None = None
    line: int | None = None
    record_id: str | None = None

    @property
    def remedy(self) -> str:
        """What to do about it."""
        code = Code.__members__.get(self.code.removeprefix("OCTX_"))
        return code.remedy if code else ""

    def to_dict(self) -> dict[str, Any]:
        """The issue as JSON data, without the fields that do not apply."""
        return {name: value for name, value in vars(self).items() if value is not None} | {"remedy": self.remedy}


def error(code: Code, message: str, path: str | None = None, line: int | None = None) -> ValidationIssue:
    """An issue that stops a build."""
    return ValidationIssue(code.value, "error", message, path, line)


def warning(
    code: Code, message: str, path: str | None = None, line: int | None = None, record_id: str | None = None
) -> ValidationIssue:
    """An issue that leaves the Package valid."""
    return ValidationIssue(code.value, "warning", message, path, line, record_id)


@dataclass(frozen=True)
class LayerResult:
    """The verdict on the format layer or on one capability. `valid` is None if we do not know the layer."""

    declared: bool
    valid: bool | None
    version: str | None
    fully_validated: bool
    issues: tuple[ValidationIssue, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON data."""
        return vars(self) | {"issues": [issue.to_dict() for issue in self.issues]}


@dataclass(frozen=True)
class ValidationReport:
    """The verdict on a Package. `str(report)` is the text that the CLI prints.

    Attributes:
        rules: The rule set that was applied.
        package_digest: The Package Digest, if the format layer is valid.
        truncated: Whether `max_issues` cut the list of issues short.
        signer: Who signed the Package, if signers were given and it is one of them.
    """

    format: LayerResult
    capabilities: Mapping[str, LayerResult]
    rules: str
    package_digest: str | None = None
    truncated: bool = False
    signer: Signer | None = None

    @property
    def layers(self) -> list[tuple[str, LayerResult]]:
        """Each layer with its name, the format layer first."""
        return [("format", self.format), *self.capabilities.items()]

    @property
    def valid(self) -> bool:
        """Whether no layer has an error."""
        return self.format.valid is True and all(layer.valid is not False for layer in self.capabilities.values())

    @property
    def fully_validated(self) -> bool:
        """Whether every layer was known to us and checked to its end."""
        return all(layer.fully_validated for _, layer in self.layers)

    @property
    def issues(self) -> tuple[ValidationIssue, ...]:
        """The issues of all layers."""
        return tuple(issue for _, layer in self.layers for issue in layer.issues)

    @property
    def issue_codes(self) -> frozenset[str]:
        """The codes of `issues`."""
        return frozenset(issue.code for issue in self.issues)

    def to_dict(self) -> dict[str, Any]:
        """The report as `octx validate --json` prints it."""
        return {
            "valid": self.valid,
            "fully_validated": self.fully_validated,
            "format": self.format.to_dict(),
            "capabilities": {name: layer.to_dict() for name, layer in self.capabilities.items()},
            "issues": [issue.to_dict() for issue in self.issues],
            "rules": self.rules,
            "package_digest": self.package_digest,
        } | ({"signer": vars(self.signer)} if self.signer else {})

    def __str__(self) -> str:
        from octx.format.report_text import describe_report

        return describe_report(self)


class Findings:
    """Collects the issues of one layer, and keeps at most `limit` errors and as many warnings."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.errors: list[ValidationIssue] = []
        self.warnings: list[ValidationIssue] = []
        self.overflowed = False

    def error(
        self, code: Code, message: str, path: str | None = None, line: int | None = None, record_id: str | None = None
    ) -> None:
        """Record an error."""
        self.extend([ValidationIssue(code.value, "error", message, path, line, record_id)])

    def caught(self, error: OctxError, path: str | None = None, line: int | None = None) -> None:
        """Record an error that a reader raised."""
        issue = ValidationIssue(str(error.code), "error", error.message, error.path or path, error.line or line)
        self.extend([issue])

    def merge(self, other: Findings) -> None:
        """Record all that `other` found."""
        self.extend(other.errors)
        self.extend(other.warnings)
        self.overflowed |= other.overflowed

    def extend(self, issues: Iterable[ValidationIssue]) -> None:
        """Record issues of either severity."""
        for issue in issues:
            kept = self.errors if issue.severity == "error" else self.warnings
            if len(kept) < self.limit:
                kept.append(issue)
            elif kept is self.errors:
                self.overflowed = True
                return


def summarize(errors: Iterable[ValidationIssue]) -> str:
    """The first error and a count of the rest, for an exception's message."""
    first, *rest = [issue for issue in errors if issue.severity == "error"]
    return f"{located(first)} (and {len(rest)} more)" if rest else located(first)


def located(issue: ValidationIssue) -> str:
    """An issue's message after its file and line, as `a.md:3: ...`."""
    where = ":".join(str(part) for part in (issue.path, issue.line) if part)
    return f"{where}: {issue.message}" if where else issue.message
