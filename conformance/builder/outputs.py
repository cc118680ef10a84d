"""Every file that the builder is responsible for."""

from pathlib import Path

from .definitions import AREAS
from .package import pretty
from .rules import ROOT, RULES
from .samples import EXAMPLES

SUITE_VERSION = "1.1.0"


def outputs() -> dict[Path, dict[str, bytes]]:
    """Each generated directory, with all that it holds."""
    examples = {ROOT / "examples" / "packages" / name: package.tree() for name, package in EXAMPLES.items()}
    return {ROOT / "conformance" / "octx_conformance" / "cases": _suite(), **examples}


def _suite() -> dict[str, bytes]:
    rules = {name: rule.text for name, rule in RULES.items()}
    files = {"suite.json": pretty({"version": SUITE_VERSION, "format_version": "0.1", "rules": rules}).encode()}
    for area, cases in AREAS.items():
        for case in cases:
            if f"{area}/{case.slug}/case.json" in files:
                raise ValueError(f"two cases have the ID {area}/{case.slug}")
            files |= {f"{area}/{case.slug}/{name}": data for name, data in case.files(area).items()}
    return files
