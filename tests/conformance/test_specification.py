"""The specification, the cases and the canonical examples agree."""

import hashlib
import json
import re

import pytest
from octx_conformance.suite import load_suite

import octx
from conformance.builder.rules import ROOT, RULES, SPECIFICATION
from octx import errors
from octx.format.catalogue import Code

CASES = load_suite().cases
TEXT = SPECIFICATION.read_text("utf-8")
EXAMPLES = ROOT / "examples" / "packages"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def blocks(heading):
    """The fenced blocks of one section, by language."""
    section = re.split(r"\n#{2,4} ", TEXT.partition(f"# {heading}\n")[2])[0]
    return dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))


def worked(console):
    """The canonical text of a worked example, and the hash that is shown for it."""
    return re.fullmatch(r"\$ printf %s '(.*)' \| sha256sum\n(\w+)  -\n", console).groups()


def test_every_rule_is_the_point_of_a_case_and_every_case_has_a_rule():
    assert {case.rules[0] for case in CASES} == {rule for case in CASES for rule in case.rules} == set(RULES)


def test_every_code_of_a_validator_has_a_case():
    coded = {(name, f"OCTX_{code}") for name, rule in RULES.items() for code in rule.codes if "CREATE" not in name}
    assert coded == {(case.rules[0], code) for case in CASES for code in case.expect.get("codes", ())}


def test_codes_are_those_that_we_report():
    ours = {
        *Code,
        *(error.code for error in vars(errors).values() if isinstance(error, type) and hasattr(error, "code")),
    }
    assert {f"OCTX_{code}" for rule in RULES.values() for code in rule.codes} <= ours


def test_digest_by_hand():
    shown = blocks("A digest by hand")
    manifest = json.loads(shown["json"])
    canonical, digest = worked(shown["console"])
    assert manifest == json.loads((EXAMPLES / "minimal" / "manifest.json").read_bytes())
    assert manifest["files"][0]["sha256"] == sha256(shown["markdown"])
    assert f"{len(shown['markdown'])} bytes" in TEXT
    assert octx.package_digest(manifest) == f"sha256:{digest}" == f"sha256:{sha256(canonical)}"
    assert manifest["release"].pop("package_digest") == f"sha256:{digest}"
    assert json.loads(canonical) == manifest


def test_fingerprint_by_hand():
    shown = blocks("A fingerprint by hand")
    config = json.loads(shown["json"])
    canonical, digest = worked(shown["console"])
    assert config == json.loads((EXAMPLES / "vectors" / "vectors" / "config.json").read_bytes())
    assert octx.vector_config_fingerprint(config) == f"sha256:{digest}" == f"sha256:{sha256(canonical)}"
    assert config.pop("fingerprint") == f"sha256:{digest}"
    assert json.loads(canonical) == config


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir()))
def test_example_is_valid_and_has_the_digest_in_its_readme(name):
    report = octx.validate_octx(EXAMPLES / name)
    assert report.valid and report.fully_validated and not report.issues
    assert re.search(rf"\| \[{name}\].*`{report.package_digest}`", (EXAMPLES / "README.md").read_text("utf-8"))
