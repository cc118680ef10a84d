"""The rules, read from the tables of the specification so that each is written once."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SPECIFICATION = ROOT / "docs" / "reference" / "specification.md"


@dataclass(frozen=True)
class Rule:
    """One row of a rule table."""

    text: str
    codes: tuple[str, ...]
    rule_set: str
    optional: bool


def _read() -> dict[str, Rule]:
    rules = {}
    for row in re.findall(r"^\| [A-Z]+-[0-9]+ \|.*", SPECIFICATION.read_text("utf-8"), re.MULTILINE):
        name, text, codes, sets = (cell.strip() for cell in row.strip("|").split("|"))
        if name in rules:
            raise ValueError(f"the specification has two rules {name}")
        rule_set, _, level = sets.partition(", ")
        rules[name] = Rule(text, tuple(re.findall("[A-Z_0-9]+", codes)), rule_set, level == "optional")
    return rules


RULES = _read()
