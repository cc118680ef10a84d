"""The runner, against stubs that are each wrong in one way."""

import json
import shlex
import shutil
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from click.testing import CliRunner
from octx_conformance.cli import main
from octx_conformance.suite import load_suite

from conformance.builder.archive import DEFLATE64, archive
from conformance.builder.rules import ROOT
from conformance.builder.samples import COFFEE, JUNK, PAGE, PLAIN, SECOND_PAGE, WRONG_DIGEST, page

SUITE = load_suite()
VALID, INVALID = "archive/stored-entries", "archive/file-of-no-bytes"
PRELUDE = """
import json, os, sys
arguments = sys.argv[2:]
def report(valid, **more):
    layer = {"valid": valid}
    print(json.dumps({"valid": valid, "fully_validated": True, "format": layer, "capabilities": {}, **more}))
    sys.exit(0 if valid else 1)
def extract():
    import zipfile
    zipfile.ZipFile(arguments[0]).extractall(arguments[1])
"""


def invoke(*options):
    return CliRunner().invoke(main, list(map(str, options)), catch_exceptions=False)


@pytest.fixture
def run(tmp_path):
    """Run the suite against a Python script."""

    def run(script, *options):
        stub = tmp_path / "my stub.py"
        stub.write_text(PRELUDE + textwrap.dedent(script), "utf-8")
        return invoke("--implementation", shlex.join([sys.executable, "-I", "-S", str(stub)]), *options)

    return run


@pytest.fixture
def grade(run):
    """One case's status and message."""

    def grade(script, case, *options):
        result = run(script, "--case", case, "--json", *options)
        [outcome] = json.loads(result.stdout)["cases"]
        assert result.exit_code == (outcome["status"] in ("failed", "error", "unexpected_pass"))
        return f"{outcome['status']}: {outcome['message']}"

    return grade


@pytest.mark.parametrize("accepts", [True, False])
def test_a_stub_with_one_answer_fails_every_case_that_needs_the_other(run, accepts):
    result = run(f"report({accepts})", "--json", "--case", "documents", "--case", "unpack", "--case", "create")
    failed = {case["id"] for case in json.loads(result.stdout)["cases"] if case["status"] == "failed"}
    assert result.exit_code == 1
    for case in SUITE.select(["documents", "unpack", "create"], []):
        answers = {expect["valid"] for expect in [step["expect"] for step in case.steps] or [case.expect]}
        writes_nothing = accepts and case.operation != "validate"
        assert (case.id in failed) == (answers != {accepts} or writes_nothing), case.id


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sys.exit(1)", "not JSON"),
        ("print('[]'); sys.exit(1)", 'no boolean "valid"'),
        ("print('{\"valid\": false}'); sys.exit(2)", "exit status 2"),
        ("print('{\"valid\": false}')", "contradicts"),
        ("print('{\"valid\": false}'); 1 / 0", "crashed"),
    ],
)
def test_an_accident_is_no_rejection(grade, script, message):
    outcome = grade(script, INVALID)
    assert outcome.startswith("error") and message in outcome


def test_a_crash_is_no_refusal_to_unpack(grade):
    assert grade("1 / 0", "unpack/link").startswith("error: crashed")
    assert grade("sys.exit(2)", "unpack/link").startswith("passed")


@pytest.mark.parametrize("ending", ["Node.js v20.1.0", "an unknown runtime"])
def test_the_start_and_the_end_of_a_crash_are_kept(grade, ending):
    output = "TypeError: no such field\n" + "    at read (cli.js:1:1)\n" * 200 + ending
    outcome = grade(f"sys.exit({output!r})", INVALID)
    assert "TypeError: no such field" in outcome
    assert outcome.endswith(ending)
    assert len(outcome) < 1200


def test_a_hang_is_an_error(grade):
    assert grade("import time; time.sleep(60)", INVALID, "--timeout", "0.2") == "error: no answer in 0.2 seconds"


@pytest.mark.parametrize(
    ("script", "case", "outcome"),
    [
        ("report(True)", VALID, "passed"),
        (f"report(True, package_digest={PLAIN.digest!r})", VALID, "passed"),
        (f"report(True, package_digest={WRONG_DIGEST!r})", VALID, "failed: package_digest is"),
        ("report(True)", "capabilities/structure", "failed: sag-structured.valid is null, not true"),
        ("report(True)", "capabilities/unknown-capability", "failed: fully_validated is true, not false"),
        ("report(False)", "records/negative-ordinal", "failed: format.valid is false, not true"),
    ],
)
def test_layers_and_digests_are_graded(grade, script, case, outcome):
    assert grade(script, case).startswith(outcome)


def test_codes_are_graded_on_request(grade):
    wrong, right = (f"report(False, issues=[{{'code': 'OCTX_{code}'}}])" for code in ("OTHER", "ARCHIVE_INVALID"))
    assert grade(wrong, INVALID).startswith("passed")
    assert grade(wrong, INVALID, "--codes").startswith("failed: the report lacks OCTX_ARCHIVE_INVALID")
    assert grade(right, INVALID, "--codes").startswith("passed")


@pytest.mark.parametrize(
    ("code", "status"), [("SCHEMA_VALIDATION", "passed"), ("CONCEPT_REQUIRED", "passed"), ("FILE_MISSING", "failed")]
)
def test_any_code_that_applies_is_accepted(grade, code, status):
    script = f"report(False, issues=[{{'code': 'OCTX_{code}'}}])"
    assert grade(script, "documents/empty-list-of-files", "--codes").startswith(status)


@pytest.mark.parametrize(
    ("script", "case", "outcome"),
    [
        ("extract()", "one-document", "passed"),
        ("extract()", "unlisted-files-stay-behind", "destination/.DS_Store is new"),
        ("extract(); open(arguments[1] + '/manifest.json', 'a').write(' ')", "one-document", "json is different"),
        ("extract(); open(arguments[1] + '.log', 'w')", "one-document", "destination.log is new"),
        ("extract(); sys.exit(1)", "invalid-document", "refused, but wrote"),
        ("extract(); sys.exit(2)", "over-a-file-of-the-same-name", "tea.md is different"),
        pytest.param(
            "extract(); os.chmod(arguments[1] + '/manifest.json', 0o755)",
            "setuid-*",
            "archived permissions",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="no execute bit"),
        ),
    ],
)
def test_unpacked_files_are_graded(grade, script, case, outcome):
    assert outcome in grade(script, f"unpack/{case}")


def writes(package):
    return f"open(arguments[-1], 'wb').write({package.stored or archive(package.entries())!r})"


@pytest.mark.parametrize(
    ("script", "case", "outcome"),
    [
        pytest.param(writes(PLAIN), "one-page", "passed", id="right"),
        pytest.param(writes(PLAIN.damaged(lambda data: data[:100])), "one-page", "not a Package", id="no archive"),
        pytest.param(writes(PLAIN.entry(method=DEFLATE64)), "one-page", "STORE or DEFLATE", id="method"),
        pytest.param(writes(PLAIN.beside(JUNK)), "one-page", "not those that its manifest lists", id="unlisted"),
        pytest.param(writes(PLAIN.beside(PLAIN.entries()[1])), "one-page", "name repeats", id="entry twice"),
        pytest.param(writes(PLAIN.respell("Tea", "Tee")), "one-page", "wrong Package Digest", id="digest"),
        pytest.param(writes(PLAIN.set("asset.id", "1")), "one-page", "asset.id is '1'", id="asset"),
        pytest.param(writes(PLAIN.put(PAGE, "# Tea")), "one-page", "no frontmatter", id="frontmatter"),
        pytest.param(writes(PLAIN.put(PAGE, page(""))), "one-page", "type is None", id="type"),
        pytest.param(writes(PLAIN.put(SECOND_PAGE, page())), "one-page", "ID repeats", id="ID twice"),
        pytest.param(writes(PLAIN.put(SECOND_PAGE, COFFEE)), "one-page", "paths is", id="fact"),
        pytest.param(writes(PLAIN) + "; os.remove(arguments[2] + '/tea.md')", "one-page", "the source", id="source"),
        pytest.param(writes(PLAIN) + "; sys.exit(1)", "page-in-latin-1", "refused, but wrote", id="refusal"),
        pytest.param(
            f"{writes(PLAIN)} if arguments[-1].endswith('1.octx') else {writes(PLAIN.set('x', 1))}",
            "unchanged-source",
            "step 2: manifest release.package_digest is",
            id="kept",
        ),
        pytest.param(
            writes(
                PLAIN.put(PAGE, page(body="# Tea\n\nSteep for three minutes.\n")).set(
                    "asset.derived_from.version", "3.0.0"
                )
            ),
            "derived",
            "asset.id is still",
            id="other",
        ),
    ],
)
def test_created_packages_are_graded(grade, script, case, outcome):
    assert outcome in grade(script, f"create/{case}")


@pytest.mark.parametrize(
    ("case", "options", "outcome"),
    [
        (VALID, [], "unset"),
        (VALID, ["--rules", "core"], "core"),
        ("structure/sag-allows-chunks-alone", [], "sag"),
        ("structure/default-with-profiles-needs-no-events", [], "unset"),
    ],
)
def test_the_rule_set_is_passed_in_the_environment(grade, monkeypatch, case, options, outcome):
    monkeypatch.setenv("OCTX_RULES", "inherited")
    assert grade("print(os.environ.get('OCTX_RULES', 'unset'))", case, *options).endswith(outcome)


@pytest.mark.parametrize(
    ("options", "case"),
    [
        (["--operation", "validate"], "unpack/link"),
        (["--rules", "core"], "structure/sag-allows-chunks-alone"),
        (["--rules", "sag"], "structure/default-with-profiles-needs-no-events"),
        (["--required-only"], "strict/gap-between-entries"),
    ],
)
def test_what_is_not_graded_is_skipped(run, options, case):
    result = run("report(True)", "--json", "--case", VALID, "--case", case, *options)
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert report["passed"] == 1
    assert report["failed"] == 0
    assert report["skipped"] == 1


def test_filters_combine():
    listed = invoke("--list", "--case", "unpack", "--case", "files", "--covers", "zip-*").stdout.splitlines()
    assert [line.split()[0] for line in listed] == ["unpack/deflate64", "unpack/last-file-has-the-wrong-crc"]
    [case] = json.loads(invoke("--list", "--json", "--case", VALID).stdout)["cases"]
    assert (Path(case["path"]) / "package.octx").is_file()


def test_expected_failures_are_strict(grade, tmp_path):
    listed = tmp_path / "known.txt"
    listed.write_bytes(f"\ufeff# Known\r\n\r\n  {INVALID[:-3]}*\tNot yet \r\n".encode())
    assert grade("report(True)", INVALID, "--expected-failures", listed).startswith("expected_failure: Not yet")
    assert grade("report(False)", INVALID, "--expected-failures", listed).startswith("unexpected_pass")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\narchive/gone Why", "line 2: no case matches 'archive/gone'"),
        (VALID.encode(), "line 1: give a reason"),
        (f"{VALID} Why".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_expected_failures_file_is_named(run, tmp_path, content, message):
    (tmp_path / "known.txt").write_bytes(content)
    result = run("report(True)", "--expected-failures", tmp_path / "known.txt")
    assert result.exit_code == 2 and "known.txt" in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "name the command"),
        (["--implementation", "no-such-program x"], "found no program 'no-such-program'"),
        (["--implementation", "'open"], "closing quotation"),
        (["--list", "--case", "archive/gone"], "no case matches"),
        (["--list", "--covers", "ZIP-99"], "no rule matches"),
        (["--list", "--case", "strict", "--required-only"], "no case to run"),
    ],
)
def test_usage_errors(options, message):
    result = invoke(*options)
    assert result.exit_code == 2 and message in result.stderr


def test_text_and_junit_reports(run, tmp_path):
    script = "report(True) if sys.argv[1] == 'validate' else print('\\x1b[2J<&') or sys.exit(3)"
    cases = ["--case", VALID, "--case", INVALID, "--case", "unpack/link", "--case", "strict/gap-*"]
    result = run(script, *cases, "--required-only", "--junit", tmp_path / "junit.xml")

    assert f"FAILED {INVALID}\n  accepted, but is invalid\n  ZIP-1 (required): An archive is" in result.stdout
    assert "ERROR unpack/link\n  exit status 3: \\x1b[2J<&\n" in result.stdout
    assert f"suite {SUITE.version}\n  required: 1 of 3 passed, 2 failed\n" in result.stdout
    assert result.stdout.endswith("  optional: 0 of 0 passed, 1 skipped\n")
    group, optional = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert optional.get("skipped") == "1"
    assert [group.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["3", "1", "1", "0"]
    assert group.find("properties/property").get("value") == SUITE.version
    assert group.find("testcase[@name='link']/error").get("message") == "exit status 3: \\x1b[2J<&"


def test_optional_cases_are_counted_apart(run):
    cases = ["--case", VALID, "--case", "strict/gap-*"]
    report = json.loads(run("report(True)", *cases, "--json").stdout)
    jsonschema.validate(report, json.loads((ROOT / "schemas" / "conformance-report.schema.json").read_bytes()))
    assert report["required"] == {"passed": 1, "failed": 0, "skipped": 0, "expected_failures": 0}
    assert report["optional"] == {"passed": 0, "failed": 1, "skipped": 0, "expected_failures": 0}
    assert "Only optional cases failed" in run("report(True)", *cases).stdout


def test_jobs_run_side_by_side(run, tmp_path):
    script = f"""
        import time
        open(os.path.join({str(tmp_path)!r}, f"{{os.getpid()}}.started"), "w")
        while sum(name.endswith(".started") for name in os.listdir({str(tmp_path)!r})) < 2:
            time.sleep(0.01)
        report(True)
    """
    assert run(script, "--case", VALID, "--case", "archive/manifest-last", "--jobs", "2").exit_code == 0


def test_scratch_is_removed_unless_kept(run, grade):
    package = grade("print(arguments[0])", VALID).rpartition("JSON: ")[2]
    assert package.endswith("package.octx") and not Path(package).exists()

    kept = Path(run("report(True)", "--case", VALID, "--keep").stderr.partition(" are in ")[2].strip())
    assert (kept / VALID / "package.octx").is_file()
    shutil.rmtree(kept)
