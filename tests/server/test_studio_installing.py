"""Installing in the Studio."""

import re

import pytest
from playwright.sync_api import expect

from octx_sag.installation.catalog import get_installation, list_installations
from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
from tests.sag.feeds import Feed, Key
from tests.sag.packages import PAGES, Publisher, altered, sag
from tests.server.browsing import alerted, at, drop, follow, in_dialog, press, sees, visit
from tests.server.stocking import DRAFT_REQUEST

pytestmark = pytest.mark.browser


def test_a_dropped_package_is_planned_installed_compared_and_exported(studio, home, publisher, tmp_path):
    old = publisher.release()
    new = publisher.release(PAGES | {"leave.md": PAGES["leave.md"].replace("thirty", "forty")}, "1.1.0")
    drop(studio, new)
    sees(studio, "Validation under the core rules")
    press(studio, "Install")
    at(studio, "handbook")

    drop(studio, old)
    sees(studio, "lower than the installed 1.1.0")
    press(studio, "Switch")
    assert get_installation(home, "handbook").release.version == "1.1.0"
    studio.get_by_label("Go back to a lower version").check()
    press(studio, "Switch")
    follow(studio, "Releases (2)")
    sees(studio, "to a lower version")
    follow(studio, "Compare")
    expect(studio.locator(".diff ins b")).to_have_text("thirty")

    follow(studio, "handbook")
    in_dialog(studio, "Switch to this", "Switch")
    sees(studio, "Upgraded to 1.1.0")
    in_dialog(studio, "Rename or tag", "Save", Tags="hr, team")
    sees(studio, "hrteam")
    with studio.expect_download() as download:
        in_dialog(studio, "Export", "Download")
    assert download.value.path().read_bytes() == new.read_bytes()
    in_dialog(studio, "Uninstall", "Uninstall")
    sees(studio, "Nothing is installed")

    drop(studio, altered(old, "knowledge/leave.md", lambda data: data + b"!", reseal=False))
    sees(studio, "OCTX_FILE_DIGEST_MISMATCH")
    press(studio, "Cancel")
    studio.locator("input[type=file]").set_input_files(DRAFT_REQUEST)
    alerted(studio, "It is not a Package")


def test_an_export_that_lacks_a_layer_says_so_without_commands(studio, home, publisher):
    visit(studio, f"/installations/{import_octx(home, publisher.release()).asset_id}", "handbook")
    press(studio, "Export")
    studio.get_by_label("A new identity").check()
    with studio.expect_download():
        press(studio, "Download")
    notes = studio.locator(".toasts")
    expect(notes).to_contain_text("language model")
    assert not re.findall(r"`|--\w|octx-sag", notes.inner_text())


def test_each_of_two_dropped_packages_gets_its_plan(studio, home, publisher, tmp_path):
    drop(studio, publisher.release(), Publisher(tmp_path / "other", "runbook").release())
    for name in ("runbook", "handbook"):
        follow(studio, f"{name}-1.0.0.octx")
        press(studio, "Install")
        if name == "runbook":
            follow(studio, "1 Package waiting")
    at(studio, "handbook")
    assert [each.name for each in list_installations(home)] == ["handbook", "runbook"]


def test_a_dropped_folder_is_called_one(studio, tmp_path):
    (tmp_path / "docs").mkdir()
    devtools = studio.context.new_cdp_session(studio)
    data = {"items": [], "files": [str(tmp_path / "docs")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})
    alerted(studio, "docs cannot be installedIt is a folder.")


def test_a_recovery_says_what_it_left_out(studio, publisher):
    drop(studio, altered(publisher.release(), "knowledge/leave.md", lambda data: b"\xff" + data, reseal=False))
    studio.get_by_label("Recover it").check()
    press(studio, "Install")
    at(studio, "handbook")
    studio.reload()
    expect(studio.locator(".notice").filter(has_text="recovered from a damaged")).to_contain_text("leave.md")


def test_a_page_that_took_a_removed_ones_path_is_listed_once(studio, home, publisher):
    asset = import_octx(home, publisher.release()).asset_id
    publisher.document_ids["leave.md"] = publisher.document_ids.pop("mara.md")
    import_octx(
        home, publisher.release({"heron.md": PAGES["heron.md"], "leave.md": PAGES["mara.md"] + "More.\n"}, "1.1.0")
    )
    visit(studio, f"/installations/{asset}/diff?old=1.0.0", "Changes from 1.0.0 to 1.1.0")
    expect(studio.locator(".fold summary")).to_have_text(
        ["Removed knowledge/leave.md", "Edited Moved knowledge/mara.md → knowledge/leave.md"]
    )
    expect(studio.locator(".fold").last.locator("ins")).to_have_text("+More.")
    expect(studio.locator(".fold").first).to_contain_text("-Everyone gets thirty days")


def test_the_signer_the_source_and_an_update_are_shown_and_a_new_signer_is_asked_about(studio, home, tmp_path):
    feed, key = Feed(tmp_path), Key(tmp_path, "ci")
    feed.push("1.0.0", "Thirty days.", key)
    import_octx(home, feed.path)
    feed.push("1.1.0", "Forty days.")
    visit(studio, "/installations", "Installations")
    press(studio, "Check for updates")
    sees(studio, "1.1.0 is available")
    follow(studio, "handbook")
    sees(studio, f"Signer{key.fingerprint}Source{feed.path}")
    press(studio, "Update to 1.1.0")
    studio.get_by_label("Accept it although its signer differs").check()
    press(studio, "Update")
    sees(studio, "No signature was checked")
    assert get_installation(home, "handbook").release.version == "1.1.0"


class TestInAProject:
    @pytest.fixture
    def home(self, tmp_path):
        (tmp_path / "app").mkdir()
        with Home(tmp_path / "home", project=tmp_path / "app") as opened:
            yield opened

    def test_nothing_is_offered_that_only_its_commands_can_do(self, studio, home, tmp_path, monkeypatch):
        feed = Feed(tmp_path)
        feed.push("1.0.0", "Thirty days.")
        monkeypatch.chdir(home.project)
        sag(home, "add", feed.path)
        visit(studio, "/installations/handbook", "handbook")
        sees(studio, "Pinned by the project")
        expect(studio.locator(".page > header").get_by_role("button")).to_have_text(["Export"])
        drop(studio, feed.publisher.folder / "handbook-1.0.0.octx")
        sees(studio, "This server installs nothing")
