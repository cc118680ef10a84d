"""`install` from feeds and URLs: nothing unverified is used, and a signer is remembered."""

import shutil
from pathlib import Path

import pytest

import octx
from octx_sag.errors import Conflict
from octx_sag.installation.catalog import get_installation, list_installations
from octx_sag.installation.install import import_octx, plan_install, rollback, uninstall
from octx_sag.workflows.comparing import compare_document, compare_releases
from tests.sag.feeds import Feed, Key, files_holding, served
from tests.sag.packages import FACTS, PAGES, Publisher, altered, found, sag


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path)


@pytest.fixture
def ci(tmp_path):
    return Key(tmp_path, "ci")


@pytest.fixture
def stranger(tmp_path):
    return Key(tmp_path, "stranger")


def serving(home):
    return get_installation(home, "handbook").release.version


def test_a_feed_gives_its_highest_release_with_its_signer(home, feed, ci):
    feed.push("1.0.0", "Thirty days.", ci)
    feed.push("1.1.0", "A sabbatical.", ci)
    with served(feed.path) as (url, _):
        result = sag(home, "install", url.replace("//", "//ada:hunter2@"), "--signers", ci.signers, "--json")
    assert result["version"] == "1.1.0"
    assert result["signer"] == ci.fingerprint
    assert sag(home, "show", "handbook", "--json")["source"] == url
    assert found(home, "sabbatical") == ["leave.md"]
    assert not files_holding(home, "hunter2")


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("as_file", [False, True])
def test_listed_signers_refuse_any_other_release(home, feed, ci, stranger, signed, as_file):
    package = feed.push("1.0.0", "Thirty days.", stranger if signed else None)
    sag(home, "install", package if as_file else feed.path, "--signers", ci.signers, exit_code=1)
    assert not list_installations(home)


@pytest.mark.parametrize("signed", [False, True])
def test_another_signer_or_none_needs_a_confirmation(home, feed, ci, stranger, signed):
    sag(home, "install", feed.push("1.0.0", "Thirty days.", ci))
    forged = feed.push("9.0.0", "No days.", stranger if signed else None)
    assert sag(home, "install", forged, "--json", exit_code=3)["plan"]["missing"] == ["signer"]
    assert serving(home) == "1.0.0"
    sag(home, "install", forged, "--confirm", "signer")
    assert serving(home) == "9.0.0"


def test_a_signer_is_remembered_past_an_uninstall_and_an_unsigned_release(home, feed, ci):
    sag(home, "install", feed.push("1.0.0", "Thirty days.", ci))
    sag(home, "install", feed.push("1.1.0", "Forty days."), "--confirm", "signer")
    sag(home, "uninstall", "handbook")
    sag(home, "install", feed.push("1.2.0", "No days."), exit_code=3)


def test_listing_a_new_key_replaces_the_old(home, feed, ci, stranger):
    sag(home, "install", feed.push("1.0.0", "Thirty days.", ci))
    sag(home, "install", feed.push("1.1.0", "Forty days.", stranger), "--signers", stranger.signers)
    sag(home, "install", feed.push("1.2.0", "Fifty days.", stranger))
    sag(home, "install", feed.push("1.3.0", "No days.", ci), exit_code=3)


def test_signing_the_serving_release_again_does_not_take_the_asset_over(home, feed, ci, stranger):
    package = feed.push("1.0.0", "Thirty days.", ci)
    sag(home, "install", package)
    Path(f"{package}.sig").unlink()
    octx.sign_octx(package, stranger.path)
    assert sag(home, "install", package, "--json")["signer"] == ci.fingerprint
    sag(home, "install", feed.push("9.0.0", "No days.", stranger), exit_code=3)


def test_a_damaged_package_is_not_recovered_against_a_digest_or_signers(home, feed, ci):
    package = feed.push("1.0.0", "Thirty days.", ci)
    damaged = altered(package, "knowledge/leave.md", lambda data: data + b"More.", reseal=False)
    shutil.copy(f"{package}.sig", f"{damaged}.sig")
    digest = octx.validate_octx(package).package_digest
    for check in (["--signers", ci.signers], ["--expect-digest", digest]):
        sag(home, "install", damaged, "--confirm", "recover", *check, exit_code=1)
    assert not list_installations(home)


def test_an_expected_digest_picks_its_release_or_refuses(home, feed):
    digest = octx.validate_octx(feed.push("1.0.0", "Thirty days.")).package_digest
    later = feed.push("1.1.0", "Forty days.")
    assert digest in sag(home, "install", later, "--expect-digest", digest, exit_code=1)
    assert sag(home, "install", feed.path, "--expect-digest", digest, "--json")["version"] == "1.0.0"


def test_a_download_past_the_limit_is_refused(home, feed):
    feed.push("1.0.0", "Thirty days.")
    with served(feed.path) as (url, _):
        assert "download_size" in sag(home, "install", url, "--limit", "download_size=100", exit_code=1)


def test_a_raised_limit_holds_for_the_kept_package(home, publisher, tmp_path):
    pages = {"long.md": "---\ntype: Document\nnote: " + "many words " * 100_000 + "\n---\n# Long\n\nTern.\n"}
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "long.md").write_text(pages["long.md"])
    limits = octx.ArchiveLimits(max_frontmatter_size=2**22)
    package = octx.create_octx(
        tmp_path / "work", source=tmp_path / "docs", name="handbook", output=tmp_path / "long.octx", limits=limits
    ).output
    sag(home, "install", package, exit_code=1)
    sag(home, "install", package, "--limit", f"frontmatter_size={2**22}")
    sag(home, "export", "handbook", "-o", tmp_path / "again.octx")
    assert (tmp_path / "again.octx").read_bytes() == package.read_bytes()


def test_a_feed_that_swaps_a_file_or_an_asset_leaves_the_old_release_serving(home, feed, tmp_path):
    first = feed.push("1.0.0", "Thirty days.")
    sag(home, "install", feed.path)
    feed.push("1.1.0", "Forty days.")
    shutil.copy(first, feed.path / "handbook-1.1.0.octx")
    sag(home, "install", feed.path, exit_code=1)
    other = Feed(tmp_path, "recipes")
    other.push("2.0.0", "Soup.")
    shutil.rmtree(feed.path)
    other.path.rename(feed.path)
    assert "another Asset" in sag(home, "install", feed.path, exit_code=1)
    assert [each.release.version for each in list_installations(home)] == ["1.0.0"]


def test_outside_a_project_update_follows_the_feed_and_never_back(home, feed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feed.push("1.0.0", "Thirty days.")
    old_index = (feed.path / "index.json").read_bytes()
    sag(home, "install", feed.path)
    feed.push("1.1.0", "Forty days.")
    assert sag(home, "outdated", "--json")["outdated"][0]["latest"] == "1.1.0"
    assert get_installation(home, "handbook").available_version == "1.1.0"
    assert "edited  leave.md" in sag(home, "update")
    assert get_installation(home, "handbook").available_version is None
    (feed.path / "index.json").write_bytes(old_index)
    assert "gone back" in sag(home, "update", exit_code=1)
    assert serving(home) == "1.1.0"


def test_a_second_asset_with_an_installed_name_needs_a_confirmation(home, publisher, tmp_path):
    sag(home, "install", publisher.release())
    twin = Publisher(tmp_path / "twin", "Handbook")
    assert "--confirm name" in sag(home, "install", twin.release(), exit_code=3)
    assert len(list_installations(home)) == 1
    sag(home, "install", twin.release(), "--confirm", "name")
    sag(home, "install", twin.release(PAGES | {"new.md": "# New\n"}, "1.1.0"))


def test_a_request_made_for_another_release_changes_nothing(home, publisher):
    first = import_octx(home, publisher.release(), expected_current="")
    second = publisher.release({"a.md": "# A\n"}, "1.1.0")
    with pytest.raises(Conflict):
        import_octx(home, second, expected_current="")
    import_octx(home, second, expected_current=first.package_digest)
    for action in (rollback, uninstall):
        with pytest.raises(Conflict, match=r"1\.1\.0 serves now"):
            action(home, "handbook", expected_current=first.package_digest)


def test_a_recovery_says_what_it_leaves_out_before_and_after(home, publisher):
    damaged = altered(publisher.release(facts=FACTS), "knowledge/leave.md", lambda data: data + b"More.", reseal=False)
    planned = plan_install(home, damaged).left_out
    assert "data/chunks.jsonl" in planned
    assert import_octx(home, damaged, confirm=["recover"]).left_out == planned
    assert get_installation(home, "handbook").release.left_out == planned


def test_each_side_of_a_diff_is_judged_by_its_own_rules(home, publisher):
    # Only `core` accepts two entities with one name and type, and only `sag` a chunk without an event.
    twins = {page: [(("entity", page), "Voss")] for page in PAGES}
    import_octx(home, publisher.release(facts=twins, rules="core"), rules="core")
    import_octx(home, publisher.release(version="1.1.0", facts={"heron.md": [(1, "Heron")]}, rules="sag"), rules="sag")
    diff = compare_releases(home, "handbook", "1.0.0")
    assert diff["old"]["invalid_layers"] == []
    assert diff["new"]["invalid_layers"] == []
    assert diff["records"]["chunks"]["added"] == 0


def test_a_page_that_moved_onto_a_removed_one_is_told_from_it(home, publisher):
    import_octx(home, publisher.release({"a.md": "# Alpha\n", "b.md": "# Beta\n"}))
    removed = publisher.document_ids["a.md"]
    publisher.document_ids = {"a.md": publisher.document_ids["b.md"]}
    import_octx(home, publisher.release({"a.md": "# Beta\n\nMore.\n"}, "1.1.0"))
    documents = compare_releases(home, "handbook", "1.0.0")["documents"]
    assert [page["edited"] for page in documents["moved"]] == [True]
    assert documents["edited"] == []
    assert "Beta" not in compare_document(home, "handbook", removed, "1.0.0")


@pytest.mark.parametrize("output", ["dist/", "~/dist/"])
def test_an_output_folder_gets_the_releases_name(home, publisher, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    sag(home, "install", publisher.release())
    written = sag(home, "export", "handbook", "-o", output, "--json")["output"]
    assert written == str(tmp_path / "dist" / "handbook-1.0.0.octx")
