"""The cases have one fault each, and together they notice a validator that lacks a check."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
from octx_conformance.suite import load_suite

import octx
from conformance.builder.rules import ROOT

ARCHIVED = [case for case in load_suite().cases if case.operation == "validate" and case.directory is None]
REPORT_SCHEMA = json.loads((ROOT / "schemas" / "validation-report.schema.json").read_bytes())


@pytest.fixture(scope="module")
def reports():
    rules = {"core": "core", "sag": "sag"}
    return [
        (case, octx.validate_octx(case.folder / "package.octx", rules=rules.get(case.rule_set))) for case in ARCHIVED
    ]


def measure(folder):
    return subprocess.run([sys.executable, "-m", "conformance.measure"], cwd=folder, capture_output=True, text=True)


def test_every_check_is_noticed_or_explained():
    done = measure(ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout in (ROOT / "conformance" / "README.md").read_text("utf-8")


def test_the_measure_names_a_check_whose_case_is_gone(tmp_path):
    shutil.copytree(ROOT / "conformance", tmp_path / "conformance", ignore=shutil.ignore_patterns("link-with-no-text"))
    (tmp_path / "conformance" / "octx_conformance").rename(tmp_path / "octx_conformance")
    done = measure(tmp_path)
    assert done.returncode == 1
    assert r"needs a case (nothing changes): pattern LINK_BULLET: length of [^\]]+" in done.stdout


def test_we_report_the_code_of_each_case_and_no_error_that_it_does_not_name(reports):
    for case, report in reports:
        errors = {issue.code for issue in report.issues if issue.severity == "error"}
        named = {*case.expect["codes"], *case.expect.get("other_codes", ()), "OCTX_CAPABILITY_DEPENDENCY_INVALID"}
        assert report.issue_codes >= set(case.expect["codes"]), case.id
        assert errors <= named, case.id


def test_our_reports_and_those_in_the_guide_fit_the_published_schema(reports):
    guide = (ROOT / "docs" / "reference" / "implementers.md").read_text("utf-8")
    samples = [json.loads(block) for block in re.findall(r"(?s)```json\n(.*?)```", guide)]
    schema = jsonschema.Draft202012Validator(REPORT_SCHEMA)
    assert samples
    for report in [*samples, *(report.to_dict() for _, report in reports)]:
        schema.validate(report)
    assert not schema.is_valid(samples[0] | {"format": {"valid": False}})
