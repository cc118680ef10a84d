"""Issues and reports as text for people. Everything from a Package goes through `printable`."""

from collections.abc import Callable, Iterable

from octx.format.report import ValidationIssue, ValidationReport, located
from octx.terminal import printable_line

Paint = Callable[[str, str], str]
_WARNINGS_SHOWN = 5
_VERDICTS = {True: ("valid", "green"), False: ("invalid", "red"), None: ("not checked", "yellow")}


def _plain(text: str, _colour: str) -> str:
    return text


def describe_issues(issues: Iterable[ValidationIssue], paint: Paint = _plain) -> list[str]:
    """One block for each code: where it occurs, then its remedy once. Every error is shown."""
    groups: dict[str, list[ValidationIssue]] = {}
    for issue in issues:
        groups.setdefault(issue.code, []).append(issue)
    lines = []
    for code, group in groups.items():
        is_error = group[0].severity == "error"
        count = f" ({len(group):,})" if len(group) > 1 else ""
        lines.append(f"{paint(group[0].severity, 'red' if is_error else 'yellow')} {code}{count}")
        shown = group if is_error else group[:_WARNINGS_SHOWN]
        lines += [f"  {printable_line(located(issue))}" for issue in shown]
        if len(shown) < len(group):
            lines.append(f"  and {len(group) - len(shown):,} more (--json lists them)")
        lines.append(paint(f"  fix: {group[0].remedy}", "dim"))
    return lines


def describe_report(report: ValidationReport, paint: Paint = _plain) -> str:
    """The verdict, then each layer with its issues."""
    partly = ", but not fully validated" if report.valid and not report.fully_validated else ""
    lines = [f"{paint(*_VERDICTS[report.valid])}{partly} ({report.rules} rules)"]
    for name, layer in report.layers:
        title = printable_line(f"{name} {layer.version}" if layer.version else name)
        lines.append(f"  {title}: {paint(*_VERDICTS[layer.valid])}")
        lines += [f"    {line}" for line in describe_issues(layer.issues, paint)]
    if report.truncated:
        lines.append("  There are more issues. To see them, raise --limit issues=N.")
    if report.package_digest:
        lines.append(f"  Package Digest: {report.package_digest}")
    if report.signer:
        lines.append(printable_line(f"  Signed by {report.signer}"))
    return "\n".join(lines)
