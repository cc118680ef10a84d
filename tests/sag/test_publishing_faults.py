"""After a kill or a full disk at any write, the state is the old or the new, and a rerun succeeds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from octx import open_octx
from octx_sag.knowledge.carriers import CarrierFile
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import read_copy
from octx_sag.workflows.carriers import version_files
from octx_sag.workflows.publishing import list_releases, publish_carrier
from tests.sag.knowledge_builders import carrier, retained, saved
from tests.sag.knowledge_faults import OPERATIONS

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="each broken run is a fork"),
    pytest.mark.parametrize("fault", ["kill", "full"]),
]


def broken_runs(home, operation, fault):
    """Yield the folder and the home that each broken run left."""
    home.close()
    root = home.path.parent
    command = [sys.executable, "-m", "tests.sag.knowledge_faults", root, operation, fault]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    for folder in (root / "runs").iterdir():
        with Home(folder / "home") as left:
            with left.read() as db:
                assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            yield folder, left


def test_publish(home, tmp_path, fault):
    carrier(home, retained(home))
    first = publish_carrier(home, "retries", output=tmp_path)
    saved(home, description="Changed.")
    outcomes = set()
    for folder, left in broken_runs(home, "publish", fault):
        ready = [release.package_digest for release in list_releases(left, "retries") if release.status == "ready"]
        output = folder / "out/r.octx"
        if output.exists():
            with open_octx(output) as package:
                assert package.manifest["release"]["package_digest"] == ready[1]
        outcomes.add((len(ready), output.exists()))
        again = OPERATIONS["publish"](left, folder)
        assert (again.asset_id, again.version, again.created) == (first.asset_id, "1.1.0", len(ready) == 1)
        after = [each.package_digest for each in list_releases(left, "retries") if each.status != "failed"]
        assert after == [first.package_digest, again.package_digest]
        assert after[: len(ready)] == ready
        assert not (left.path / "publishing").exists()
    assert outcomes == {(1, False), (2, False), (2, True)}


def test_materialize(home, fault):
    files = [CarrierFile(path="SKILL.md", data=b""), CarrierFile(path="scripts/run", data=b"exit", executable=True)]
    files = version_files(home, carrier(home, retained(home), files=files))
    outcomes = set()
    for folder, left in broken_runs(home, "materialize", fault):
        target = folder / "out/retries"
        existed = target.exists()
        outcomes.add(existed)
        assert OPERATIONS["materialize"](left, folder).written != existed
        assert read_copy(target, "skill", "retries").files == files
    assert outcomes == {False, True}
