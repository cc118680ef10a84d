"""After a kill or a full disk at any write, the home holds the old state or the new, and a rerun succeeds."""

from pathlib import Path

import pytest

from octx import open_octx, validate_octx
from octx_sag.installation import catalog
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.carriers import CarrierFile
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import read_copy
from octx_sag.workflows.carriers import version_files
from octx_sag.workflows.materializing import materialize_carrier
from octx_sag.workflows.publishing import list_releases, publish_carrier
from tests.faults import broken_runs, each_fault
from tests.sag.knowledge_builders import carrier, retained, saved
from tests.sag.packages import Publisher
from tests.sag.test_install_faults import assert_sound, edition, serving

pytestmark = each_fault


@pytest.fixture
def home(tmp_path):
    with Home(tmp_path / "start/home") as opened:
        yield opened


def install():
    with Home("home") as home:
        return import_octx(home, "handbook-2.0.0.octx")


def publish():
    with Home("home") as home:
        return publish_carrier(home, "retries", output=Path("out/r.octx"), bump="minor")


def materialize():
    with Home("home") as home:
        return materialize_carrier(home, "retries", Path("out"))


def homes_left_by(operation, home, fault, monkeypatch):
    home.close()
    for _ in broken_runs(home.path.parent, operation, fault, monkeypatch):
        with Home("home") as left:
            with left.read() as db:
                assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            yield left


@pytest.mark.parametrize("before", [set(), {("1.0.0", "old")}], ids=["install", "upgrade"])
def test_install(home, before, fault, monkeypatch):
    publisher, outcomes = Publisher(home.path.parent), []
    if before:
        import_octx(home, publisher.release(edition("old")))
    publisher.release(edition("new"), "2.0.0")
    for left in homes_left_by(install, home, fault, monkeypatch):
        installed = catalog.list_installations(left)
        outcomes.append(serving(left) if installed else set())
        for each in installed:
            assert (
                validate_octx(catalog.package_path(left, each.asset_id)).package_digest
                == each.to_dict()["package_digest"]
            )
        install()
        assert serving(left) == {("2.0.0", "new")}
        assert_sound(left)
    assert set(map(frozenset, outcomes)) == {frozenset(before), frozenset({("2.0.0", "new")})}


def test_publish(home, tmp_path, fault, monkeypatch):
    carrier(home, retained(home))
    first = publish_carrier(home, "retries", output=tmp_path)
    saved(home, description="Changed.")
    outcomes = set()
    for left in homes_left_by(publish, home, fault, monkeypatch):
        ready = [release.package_digest for release in list_releases(left, "retries") if release.status == "ready"]
        output = Path("out/r.octx")
        if output.exists():
            with open_octx(output) as package:
                assert package.manifest["release"]["package_digest"] == ready[1]
        outcomes.add((len(ready), output.exists()))
        again = publish()
        assert again.asset_id == first.asset_id
        assert again.version == "1.1.0"
        assert again.created == (len(ready) == 1)
        after = [each.package_digest for each in list_releases(left, "retries") if each.status != "failed"]
        assert after == [first.package_digest, again.package_digest]
        assert after[: len(ready)] == ready
        assert not (left.path / "publishing").exists()
    assert outcomes == {(1, False), (2, False), (2, True)}


def test_materialize(home, fault, monkeypatch):
    files = [CarrierFile(path="SKILL.md", data=b""), CarrierFile(path="scripts/run", data=b"exit", executable=True)]
    files = version_files(home, carrier(home, retained(home), files=files))
    outcomes = set()
    for _ in homes_left_by(materialize, home, fault, monkeypatch):
        target = Path("out/retries")
        existed = target.exists()
        outcomes.add(existed)
        assert materialize().written != existed
        assert read_copy(target, "skill", "retries").files == files
    assert outcomes == {False, True}
