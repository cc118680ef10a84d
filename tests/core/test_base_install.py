"""The toolkit without isal and pyarrow, as it is installed on Windows for ARM64."""

import sys
from pathlib import Path
from random import Random

import octx
from tests.core.builders import PROSE, ROOT, entries, run_json, tree, write

WITHOUT = "import sys; sys.modules.update(isal=None, pyarrow=None); from octx.cli import main; main()"
BARE = {"command": [sys.executable, "-c", WITHOUT]}
# The large page is deflated in parts, and inflated in blocks.
PAGES = {"small.md": PROSE, "large.md": Random(1).randbytes(1_500_000).hex()}


def test_a_package_that_zlib_wrote_is_the_same_release_to_isal():
    code, built = run_json("create", "--from", write(Path("docs"), PAGES), **BARE)
    assert code == 0
    assert octx.validate_octx(built["output"]).package_digest == built["package_digest"]
    assert octx.create_octx(source="docs").package_digest == built["package_digest"]


def test_zlib_unpacks_what_isal_wrote():
    package = octx.create_octx(source=write(Path("docs"), PAGES)).output
    assert run_json("unpack", package, "out", **BARE)[0] == 0
    assert tree(Path("out")) == entries(package)


def test_zlib_reports_a_damaged_entry():
    package = octx.create_octx(source=write(Path("docs"), PAGES)).output
    raw = package.read_bytes()
    start = raw.index(b"knowledge/small.md") + len("knowledge/small.md")
    package.write_bytes(raw[:start] + b"\xff" + raw[start + 1 :])
    code, report = run_json("validate", package, **BARE)
    assert code == 1
    assert report["issues"][0]["code"] == "OCTX_ARCHIVE_CORRUPT"


def test_vectors_without_pyarrow_are_an_error_and_no_verdict():
    code, output = run_json("validate", ROOT / "examples/packages/vectors", **BARE)
    assert code == 2
    assert output["error"]["code"] == "OCTX_PYARROW_MISSING"
