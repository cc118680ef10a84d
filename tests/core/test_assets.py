"""Which Asset a build belongs to, and what the Asset says about itself."""

import os
import shutil
from pathlib import Path

import pytest

import octx
from tests.core.builders import PROSE, pack, release, run, write


@pytest.fixture
def first():
    write(Path(), {"p1/docs/index.md": PROSE, "p2/docs/index.md": "Quite another project."})
    return octx.create_octx(source="p1/docs")


def test_two_folders_of_one_name_are_two_assets(first):
    second = octx.create_octx(source="p2/docs", name="p2")
    assert second.asset_id != first.asset_id
    assert (second.version, second.workspace.name) == ("1.0.0", "p2-docs.octx-workspace")
    assert octx.create_octx(source="p2/docs", bump="minor").asset_id == second.asset_id
    assert octx.create_octx(source="p1/docs", bump="minor").asset_id == first.asset_id


@pytest.mark.parametrize("is_first_gone", [False, True])
def test_with_no_name_the_second_folder_is_refused(first, is_first_gone):
    if is_first_gone:
        shutil.rmtree("p1")
    with pytest.raises(octx.OctxUsageError, match=r"holds the Asset of .*p1"):
        octx.create_octx(source="p2/docs", bump="minor")
    assert octx.create_octx(first.workspace, source="p2/docs", bump="minor").asset_id == first.asset_id


def test_a_source_that_moved_is_the_same_asset(first):
    os.rename("p1", "moved")
    assert octx.create_octx(source="moved/docs").package_digest == first.package_digest


def test_the_description_and_the_site_url_are_remembered():
    pack({"a.md": ""}, description="How we work", site_url="https://example.org/handbook/")
    asset = octx.inspect_octx(release().output)["asset"]
    assert asset["description"] == "How we work"
    assert asset["site_url"] == "https://example.org/handbook/"
    assert "site_url" not in octx.inspect_octx(release(site_url="").output)["asset"]


def test_the_peer_accepts_them(peer):
    result = pack({"a.md": ""}, description="How we work", site_url="https://example.org/{path}.html")
    assert run("validate", result.output, command=[peer]).returncode == 0


@pytest.mark.parametrize(
    "url", ["example.org", "javascript:x", "https://me:secret@example.org/", "https://a.org/?key=1"]
)
def test_a_site_url_is_a_plain_web_address(url):
    with pytest.raises(octx.OctxUsageError, match="site URL"):
        pack({"a.md": ""}, site_url=url)
