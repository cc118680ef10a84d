"""The committed cases. `conformance/README.md` describes `case.json`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

CASES = Path(__file__).parent / "cases"


@dataclass(frozen=True)
class Case:
    """One `case.json`. The fields from `expect` on depend on the operation."""

    id: str
    title: str
    rules: Sequence[str]
    level: str
    rule_set: str
    operation: str
    expect: Mapping[str, Any]
    directory: Mapping[str, Any] | None = None
    destination: Mapping[str, Any] | None = None
    steps: Sequence[Mapping[str, Any]] = ()

    @property
    def folder(self) -> Path:
        return CASES / self.id


@dataclass(frozen=True)
class Suite:
    """Every case, and the text of each rule by its ID."""

    version: str
    rules: Mapping[str, str]
    cases: Sequence[Case]

    def named(self, pattern: str) -> list[Case]:
        """The cases whose ID matches a glob, or whose area is `pattern`.

        Raises:
            LookupError: There are none.
        """
        found = [case for case in self.cases if fnmatchcase(case.id, pattern) or case.id.startswith(f"{pattern}/")]
        if not found:
            raise LookupError(f"no case matches {pattern!r}")
        return found

    def covering(self, pattern: str) -> list[Case]:
        """The cases of the rules whose ID matches a glob.

        Raises:
            LookupError: There are none.
        """
        found = [case for case in self.cases if any(fnmatchcase(rule, pattern.upper()) for rule in case.rules)]
        if not found:
            raise LookupError(f"no rule matches {pattern!r}")
        return found

    def select(self, names: Sequence[str], rules: Sequence[str]) -> list[Case]:
        """The cases that match one of `names` and one of `rules`. An empty filter lets all through."""
        cases = list(self.cases)
        for patterns, find in ((names, self.named), (rules, self.covering)):
            if patterns:
                wanted = {case.id for pattern in patterns for case in find(pattern)}
                cases = [case for case in cases if case.id in wanted]
        return cases


def load_suite() -> Suite:
    """Read the suite that is installed with this package."""
    about = json.loads((CASES / "suite.json").read_bytes())
    cases = [Case(**{"expect": {}, **json.loads(path.read_bytes())}) for path in CASES.glob("*/*/case.json")]
    return Suite(about["version"], about["rules"], sorted(cases, key=lambda case: case.id))
