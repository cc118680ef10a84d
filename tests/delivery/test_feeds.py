"""A feed's folder: what is published never changes, and nothing unverified comes out."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import octx
from tests.core.builders import entries, rezip, run, run_json, tree, write
from tests.delivery.publisher import Key, build, edit_index, publish, replace_file, rivals


def push_at_once(packages):
    command = [sys.executable, "-m", "octx", "push"]
    pushes = [subprocess.Popen([*command, package, "feed"], stdout=subprocess.DEVNULL) for package in packages]
    return [push.wait() for push in pushes]


def test_what_is_pushed_is_pulled_with_its_signature_and_vectors(key):
    package = build("1.0.0", key=key)
    Path(f"{package}.vectors").write_bytes(b"vectors")
    assert run_json("push", package, "feed")[1]["added"] == ["package", "signature", "vectors"]
    status, pulled = run_json("pull", "feed", "--signers", key.signers, "-o", "out/docs-1.0.0.octx")
    assert status == 0
    assert pulled["signer"]["principal"] == "ci@example.com"
    assert tree(Path("out")) == tree(Path("built"))


def test_pull_takes_the_highest_version_in_the_range():
    packages = [build(version) for version in ("1.2.0", "1.9.0", "1.10.0", "2.0.0", "3.0.0-rc.1")]
    for package in reversed(packages):
        octx.push_octx(package, "feed")
    assert octx.pull_octx("feed").release.version == "2.0.0"
    assert octx.pull_octx("feed", version="^1.2").path == Path("docs-1.10.0.octx").absolute()
    with octx.previous_release("feed") as previous:
        assert previous.read_bytes() == packages[-1].read_bytes()
    with pytest.raises(octx.ReleaseNotFoundError, match=r"it has 1\.2\.0, 1\.9\.0, 1\.10\.0"):
        octx.pull_octx("feed", version="^4")


def test_pushing_again_changes_nothing_even_from_another_archive_and_key(key):
    before = tree(publish("1.0.0", key=key))
    package = Path("built/docs-1.0.0.octx")
    rezip(package, entries(package))
    octx.sign_octx(package, Key.make("other").private)
    result = octx.push_octx(package, "feed")
    assert result.status == "unchanged"
    assert "keeps the signature" in result.notes[0]
    assert tree(Path("feed")) == before


def test_a_forgotten_signature_can_be_added(key):
    publish("1.0.0")
    octx.sign_octx("built/docs-1.0.0.octx", key.private)
    assert octx.push_octx("built/docs-1.0.0.octx", "feed").added == ("signature",)
    assert octx.pull_octx("feed", signers=key.signers).signer.principal == "ci@example.com"


def test_other_content_another_asset_and_a_stale_signature_are_refused(key):
    first, second = rivals("1.0.0", 2)
    octx.push_octx(first, "feed")
    before = tree(Path("feed"))
    for package in (second, build("1.0.0+other")):
        with pytest.raises(octx.PushRefusedError, match="already published"):
            octx.push_octx(package, "feed")
    with pytest.raises(octx.PushRefusedError, match="another Asset"):
        octx.push_octx(build("2.0.0", asset="other"), "feed")
    shutil.copy(f"{build('2.0.0', key=key)}.sig", f"{build('3.0.0')}.sig")
    with pytest.raises(octx.SignatureError):
        octx.push_octx("built/docs-3.0.0.octx", "feed")
    assert tree(Path("feed")) == before


def test_pushes_at_once_lose_nothing():
    versions = [f"1.{minor}.0" for minor in range(5)]
    assert push_at_once([build(version) for version in versions]) == [0] * 5
    assert [octx.pull_octx("feed", version=version).release.version for version in versions] == versions


def test_of_rival_pushes_at_once_just_one_wins():
    packages = rivals("1.0.0", 4)
    statuses = push_at_once(packages)
    assert sorted(statuses) == [0, 2, 2, 2]
    assert octx.pull_octx("feed").path.read_bytes() == packages[statuses.index(0)].read_bytes()


@pytest.mark.parametrize("renames", range(4))
def test_a_push_that_breaks_off_shows_no_release_and_can_be_run_again(key, monkeypatch, renames):
    package, done, rename = build("1.0.0", key=key), [], os.replace

    def failing(*paths):
        if len(done) == renames:
            raise OSError("No space left on device")
        done.append(rename(*paths))

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "replace", failing)
        octx.push_octx(package, "feed")
    with octx.open_source("feed") as source:
        assert source.releases() == []
    octx.push_octx(package, "feed")
    assert octx.pull_octx("feed", signers=key.signers).release.version == "1.0.0"


def test_unknown_fields_of_the_index_survive_a_push():
    publish("1.0.0")
    edit_index(lambda index: index["releases"][0].update(note="kept"))
    publish("1.1.0")
    assert json.loads(Path("feed/index.json").read_text())["releases"][0]["note"] == "kept"


def newest(**fields):
    return lambda: edit_index(lambda index: index["releases"][-1].update(fields))


def tampered():
    files = entries("built/docs-1.1.0.octx") | {"knowledge/page.md": b"changed"}
    return rezip(Path("tampered.zip"), files).read_bytes()


LIES = {
    "a swapped file": (lambda: shutil.copy("built/docs-1.0.0.octx", "feed/docs-1.1.0.octx"), "swapped or damaged"),
    "a missing file": (lambda: os.remove("feed/docs-1.1.0.octx"), "lacks it"),
    "an old Release": (lambda: replace_file("package", Path("built/docs-1.0.0.octx").read_bytes()), "1.0.0 as 1.1.0"),
    "another Asset": (lambda: replace_file("package", build("1.1.0", asset="other").read_bytes()), "another Asset"),
    "a changed page": (lambda: replace_file("package", tampered()), "is invalid"),
    "no Package": (lambda: replace_file("package", b"<html>"), "not a Package"),
    "a false version": (newest(version="9.0.0"), "1.1.0 as 9.0.0"),
    "a false digest": (newest(package_digest="sha256:" + "0" * 64), "signature of docs 1.1.0 is refused"),
    "an old signature": (lambda: replace_file("signature", Path("built/docs-1.0.0.octx.sig").read_bytes()), "refused"),
    "no signature": (lambda: edit_index(lambda index: index["releases"][-1]["files"].pop("signature")), "not signed"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_feed_that_lies_is_refused_and_the_old_output_stays(key, lie):
    publish("1.0.0", "1.1.0", key=key)
    octx.pull_octx("feed", version="1.0.0", output="out/docs.octx")
    before = tree(Path("out"))
    tell, cause = LIES[lie]
    tell()
    done = run("pull", "feed", "--signers", key.signers, "-o", "out/docs.octx")
    assert done.returncode == 1
    assert cause in done.stderr
    assert tree(Path("out")) == before


def test_a_pinned_release_is_not_taken_with_other_content():
    first, second = rivals("1.0.0", 2)
    pinned = octx.push_octx(first, "honest").release
    octx.push_octx(second, "feed")
    with octx.open_source("feed") as source, pytest.raises(octx.SourceRefusedError, match="must never change"):
        source.fetch(pinned, "out")


def test_an_output_goes_back_in_version_only_on_request(key):
    publish("1.0.0")
    publish("1.1.0", key=key)
    octx.pull_octx("feed", output="docs.octx")
    edit_index(lambda index: index["releases"].pop())
    with pytest.raises(octx.SourceRefusedError, match="to go back"):
        octx.pull_octx("feed", output="docs.octx")
    assert octx.pull_octx("feed", version="1.0.0", output="docs.octx").release.version == "1.0.0"
    assert not Path("docs.octx.sig").exists()


def test_an_output_that_holds_something_else_is_kept():
    Path("notes.txt").write_text("mine")
    with pytest.raises(octx.OutputExistsError):
        octx.pull_octx(publish("1.0.0"), output="notes.txt")


def test_damaged_vectors_are_passed_over():
    Path(f"{build('1.0.0')}.vectors").write_bytes(b"vectors")
    octx.push_octx("built/docs-1.0.0.octx", "feed")
    Path("feed/docs-1.0.0.octx.vectors").write_bytes(b"damaged")
    fetched = octx.pull_octx("feed")
    assert fetched.vectors is None
    assert "passed over" in fetched.notes[0]


def test_a_package_past_the_cap_is_refused():
    done = run("pull", publish("1.0.0"), "--limit", "download_size=100")
    assert done.returncode == 1
    assert "download_size" in done.stderr


@pytest.mark.parametrize("files", [None, {}, {".nojekyll": "", "README.md": "Our feed"}])
def test_a_feed_with_no_release_yet_has_no_previous_release(files):
    if files is not None:
        Path("feed").mkdir()
        write(Path("feed"), files)
    with octx.previous_release("feed") as previous:
        assert previous is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda: os.remove("feed/index.json"),
        lambda: Path("feed/index.json").write_text(""),
        lambda: Path("feed/index.json").write_text('{"pages": []}'),
        lambda: edit_index(lambda index: index["releases"].extend(index["releases"])),
        lambda: edit_index(lambda index: index["releases"][0]["files"]["package"].update(name="../built/a.octx")),
    ],
)
def test_a_feed_that_cannot_be_read_is_never_taken_for_an_empty_one(damage):
    publish("1.0.0")
    damage()
    with pytest.raises(octx.SourceError), octx.previous_release("feed"):
        pass
    with pytest.raises(octx.SourceError):
        octx.push_octx(build("2.0.0"), "feed")


def test_a_package_built_into_the_feed_can_be_pushed_from_there():
    Path("feed").mkdir()
    octx.push_octx(shutil.copy(build("1.0.0"), "feed"), "feed")
    assert octx.pull_octx("feed").release.version == "1.0.0"


def test_a_package_directory_is_pushed_and_pulled_as_a_file(key):
    octx.unpack_octx(build("1.0.0"), "unpacked")
    octx.sign_octx("unpacked", key.private)
    octx.push_octx("unpacked", "feed")
    for number, source in enumerate(("feed", "unpacked")):
        assert octx.pull_octx(source, signers=key.signers, output=f"{number}.octx").path.is_file()


def test_other_commands_import_nothing_of_delivery():
    timed = run("validate", build("1.0.0"), command=(sys.executable, "-X", "importtime", "-m", "octx"))
    assert "octx.validation" in timed.stderr
    assert [name for name in ("octx.delivery", "octx.signatures", "requests") if name in timed.stderr] == []
