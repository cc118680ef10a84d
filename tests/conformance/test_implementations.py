"""The whole suite, through the command lines of real implementations."""

import json
import re
import shlex
import sysconfig
from pathlib import Path

from click.testing import CliRunner
from octx_conformance.cli import main
from octx_conformance.suite import load_suite

from conformance.builder.rules import ROOT

OURS = Path(sysconfig.get_path("scripts")) / "octx"
PEER_FAILURES = ROOT / "conformance" / "expected-failures" / "pypi-octx-0.1.6.txt"
GUIDE = (ROOT / "docs" / "reference" / "implementers.md").read_text("utf-8")


def run(program, *options):
    result = CliRunner().invoke(main, ["--implementation", shlex.quote(str(program)), "--json", *map(str, options)])
    return json.loads(result.stdout)


def named(report, *statuses):
    return {case["id"]: case["message"] for case in report["cases"] if case["status"] in statuses}


def score(report, level):
    statuses = [case["status"] for case in report["cases"] if case["level"] == level and case["status"] != "skipped"]
    return f"{statuses.count('passed')} of {len(statuses)}"


def test_we_pass_every_case_with_its_codes():
    report = run(OURS, "--codes")
    assert named(report, "failed", "error") == {}
    assert len(report["cases"]) == len(load_suite().cases)
    assert all("symbolic link" in reason for reason in named(report, "skipped").values())


def test_the_guide_gives_our_score():
    levels = [case.level for case in load_suite().cases]
    required, optional = levels.count("required"), levels.count("optional")
    assert f"| {required} of {required} | {optional} of {optional} |" in GUIDE
    assert re.search(rf"\b{len(levels)} cases", GUIDE)


def test_every_disagreement_with_the_peer_is_explained(peer):
    report = run(peer, "--rules", "sag", "--expected-failures", PEER_FAILURES)
    assert named(report, "failed", "error", "unexpected_pass") == {}
    assert f"| {score(report, 'required')} | {score(report, 'optional')} |" in GUIDE
    assert named(report, "expected_failure").keys() >= {
        "structure/parent-that-does-not-exist",
        "structure/level-5-child-of-a-top-level-event",
        "manifest/version-with-a-trailing-newline",
        "manifest/asset-id-with-a-trailing-newline",
        "encoding/record-with-a-lone-surrogate",
        "names/listed-file-is-the-parent-of-another",
        "names/finder-files",
        "unpack/invalid-structure",
    }


def test_the_old_peer_confirms_the_shared_configuration(old_peer):
    report = run(old_peer, "--case", "vectors-shared")
    assert named(report, "failed", "error").keys() == {
        # It does not split APIVersion into two words.
        "vectors-shared/word-after-an-acronym",
        # It knows no recipes, so it looks inside one.
        "vectors-shared/anything-below-a-recipe",
        # It knows no role files, so it finds the fault in the format layer.
        "vectors-shared/both-layouts",
        "vectors-shared/profiles-beside-a-configuration",
        "vectors-shared/role-file-beside-a-configuration",
        "vectors-shared/target-beside-profiles",
    }
