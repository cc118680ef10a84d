"""The expected-failures file: on each line a case's ID or a glob, white space, and the reason."""

from pathlib import Path

from .suite import Suite


def read_expected_failures(path: Path, suite: Suite) -> dict[str, str]:
    """The reason for each case's ID.

    Raises:
        ValueError: The file is not UTF-8, or a line has no reason or matches no case.
    """
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8") from None
    reasons: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        pattern, *reason = line.split()
        try:
            cases = suite.named(pattern)
        except LookupError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        if not reason:
            raise ValueError(f"{path}, line {number}: give a reason after {pattern!r}")
        reasons |= {case.id: " ".join(reason) for case in cases}
    return reasons
