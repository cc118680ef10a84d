"""The toolkit as users get it: a wheel or a git URL, installed outside the checkout, without the `sag` extra."""

import os
import subprocess
import sys

import pytest

from tests.core.builders import ROOT, entries, run, run_json, tree

pytestmark = pytest.mark.skipif(not os.environ.get("OCTX_TEST_INSTALL"), reason="OCTX_TEST_INSTALL is not set")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_toolkit_works(origin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    scripts, requirement = tmp_path / "env/bin", f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        # This builds the source archive first and the wheel from that, so it checks both.
        subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", ROOT], check=True, capture_output=True)
        (requirement,) = tmp_path.glob("dist/*.whl")
        shipped = set(entries(requirement))
        assert {f"octx/schemas/{name}" for name in tree(ROOT / "schemas")} | {"octx/py.typed"} <= shipped
        assert {f"octx_sag/{name}" for name in tree(ROOT / "octx_sag") if "__pycache__" not in name} <= shipped
    subprocess.run([scripts / "pip", "install", "--quiet", requirement], check=True, capture_output=True)

    command = [scripts / "octx"]
    _, built = run_json("create", "--from", ROOT / "examples/handbook", command=command)
    assert run_json("validate", built["output"], command=command)[1]["package_digest"] == built["package_digest"]
    assert run("unpack", built["output"], "out", command=command).returncode == 0
    assert tree(tmp_path / "out") == entries(built["output"])
    assert run_json("validate", ROOT / "examples/packages/vector-roles", command=command)[1]["fully_validated"]
    _, score = run_json("--implementation", command[0], "--case", "unpack", command=[scripts / "octx-conformance"])
    assert score["passed"] > 10 and not score["failed"]
    adapter = run("list", command=[scripts / "octx-sag"])
    assert adapter.returncode == 2 and '".[sag]"' in adapter.stderr
