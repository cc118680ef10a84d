"""A project sees exactly what its lock says, and nothing that a source does can change that unasked."""

import os
import re
import shutil
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import octx
from octx_sag.installation.catalog import list_installations
from octx_sag.projects import editing, syncing
from octx_sag.storage.home import Home
from tests.faults import broken_runs, each_fault
from tests.sag.feeds import Feed, Key, files_holding, served
from tests.sag.packages import COMMAND, altered, found, run, sag


@pytest.fixture
def feed(tmp_path):
    feed = Feed(tmp_path)
    feed.push("1.0.0", "Thirty days.")
    return feed


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Go into a project's folder, which may be a clone of another's."""

    def enter(name, clone_of=None):
        if clone_of:
            shutil.copytree(tmp_path / clone_of, tmp_path / name)
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)

    enter("app")
    return enter


@pytest.fixture
def laptop(tmp_path):
    """A teammate's home."""
    with Home(tmp_path / "laptop") as home:
        yield home


pytestmark = pytest.mark.usefixtures("enter")


def versions(home):
    return {each["name"]: each["version"] for each in sag(home, "list", "--json")["installations"]}


def files():
    return {path.name: path.read_text() for path in Path().glob("octx.*")}


def texts(home, query="days"):
    return " ".join(hit["text"] for hit in sag(home, "search", query, "--json")["results"])


def test_add_writes_both_files_and_a_clone_syncs_to_them(home, laptop, enter, tmp_path):
    feed, ci = Feed(tmp_path), Key(tmp_path / "app", "ci")
    package = feed.push("1.0.0", "Thirty days.", ci)
    sag(home, "add", "../feeds/handbook", "--version", "^1", "--signers", ci.signers)
    wanted, lock = (tomllib.loads(files()[name])["packages"]["handbook"] for name in ("octx.toml", "octx.lock"))
    assert wanted == {"source": "../feeds/handbook", "version": "^1", "signers": "ci.signers"}
    assert lock["package_digest"] == octx.validate_octx(package).package_digest
    assert lock["signer"] == ci.fingerprint

    feed.push("1.1.0", "Forty days.", ci)
    enter("clone", clone_of="app")
    before = files()
    assert "octx-sag sync" in sag(laptop, "list")
    enter("clone/src")
    sag(laptop, "sync")
    assert "Thirty" in texts(laptop)
    assert "octx-sag sync" not in sag(laptop, "list")
    enter("clone")
    assert files() == before


def test_two_projects_and_the_user_each_see_their_own_release(home, feed, enter):
    feed.push("1.1.0", "Forty days.")
    own = feed.push("2.0.0", "Fifty days.")
    sag(home, "add", feed.path, "--version", "~1.0")
    enter("other")
    sag(home, "add", feed.path, "--version", "^1")
    assert "--no-project" in sag(home, "install", own)
    assert texts(home).count("days") == 1
    assert "Forty" in texts(home)
    enter("app")
    assert "Thirty" in texts(home)
    assert "Fifty" in sag(home, "--no-project", "search", "days")
    assert "Forty" in sag(home, "search", "days", "--project", "../other")
    sag(home, "--no-project", "uninstall", "handbook")
    assert "Thirty" in sag(home, "search", "days")


def test_a_cached_release_is_neither_downloaded_nor_embedded_again(home, feed, enter, embeddings):
    def chunks_embedded():
        return [text for text in embeddings.embedded if "days" in text or "welds" in text]

    with served(feed.path) as (url, asked):
        sag(home, "add", url)
        enter("old", clone_of="app")
        enter("app")
        feed.push("1.1.0", "Forty days.")
        sag(home, "update")
        assert len(chunks_embedded()) == 3  # the unchanged page only once
        asked.clear()
        enter("old")
        assert sag(home, "sync", "--json")["packages"][0]["state"] == "ready"
        assert asked == []
        enter("third")
        sag(home, "add", url)
        assert asked == ["/index.json"]
    assert len(chunks_embedded()) == 3


def test_offline_uses_only_the_cache_and_reading_fetches_nothing(home, laptop, feed, enter):
    with served(feed.path) as (url, asked):
        sag(home, "add", url)
        asked.clear()
        enter("clone", clone_of="app")
        sag(laptop, "list")
        run(laptop, "search", "days")
        assert "--offline" in sag(laptop, "sync", "--offline", exit_code=1)
        sag(home, "sync", "--offline")
        assert asked == []
    assert versions(home) == {"handbook": "1.0.0"}


def test_update_stays_in_range_and_names_the_pages(home, feed):
    sag(home, "add", feed.path, "--version", "^1")
    feed.push("1.1.0", "Forty days.", sabbatical="# Sabbatical\n")
    feed.push("2.0.0", "No days.")
    before = files()
    (row,) = sag(home, "outdated", "--json")["outdated"]
    assert (row["wanted"], row["latest"]) == ("1.1.0", "2.0.0")
    assert files() == before
    assert "1.1.0 available" in sag(home, "list")
    said = sag(home, "update", "handbook")
    assert "from 1.0.0 to 1.1.0" in said
    assert "added   sabbatical.md" in said
    assert "edited  leave.md" in said
    assert "heron" not in said


def test_update_in_a_fresh_clone_compares_with_the_lock(home, laptop, feed):
    sag(home, "add", feed.path)
    feed.push("1.1.0", "Forty days.")
    assert "edited  leave.md" in sag(laptop, "update")


def test_an_open_home_sees_the_switch(home, feed):
    sag(home, "add", feed.path)
    with Home(home.path, project=".") as server:
        assert found(server, "thirty") == ["leave.md"]
        feed.push("1.1.0", "Forty days.")
        sag(home, "update")
        assert found(server, "thirty") == []
        assert found(server, "forty") == ["leave.md"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + 'version = "^2"\n',
        lambda text: re.sub(r"(feeds[/\\]+)handbook", r"\1mirror", text),
        lambda text: text + '[packages.more]\nsource = "../feeds/more"\n',
        lambda text: "",
    ],
)
def test_sync_refuses_a_lock_that_is_out_of_date_and_update_mends_it(home, feed, tmp_path, edit):
    sag(home, "add", feed.path)
    feed.push("2.0.0", "No days.")
    shutil.copytree(feed.path, feed.path.with_name("mirror"))
    Feed(tmp_path, "more").push("1.0.0", "Soup.")
    Path("octx.toml").write_text(edit(files()["octx.toml"]))
    assert "out of date" in sag(home, "sync", exit_code=1)
    assert versions(home) == {"handbook": "1.0.0"}
    sag(home, "update")
    sag(home, "sync")


def goes_back(feed, tmp_path):
    shutil.rmtree(feed.path)
    octx.push_octx(feed.publisher.folder / "handbook-1.0.0.octx", feed.path)


def serves_another_asset(feed, tmp_path):
    shutil.rmtree(feed.path)
    Feed(tmp_path / "evil").push("1.1.0", "No days.")
    shutil.copytree(tmp_path / "evil" / "feeds" / "handbook", feed.path)


def rewrites_the_release(feed, tmp_path):
    forged = altered(feed.publisher.folder / "handbook-1.1.0.octx", "knowledge/leave.md", lambda data: data + b"No.")
    shutil.rmtree(feed.path)
    octx.push_octx(forged, feed.path)


@pytest.mark.parametrize("lie", [goes_back, serves_another_asset, rewrites_the_release])
def test_a_feed_that_lies_is_refused_and_the_old_release_serves_on(home, laptop, feed, tmp_path, lie):
    feed.push("1.1.0", "Forty days.")
    sag(home, "add", feed.path)
    before = files()
    lie(feed, tmp_path)
    sag(home, "update", exit_code=1)
    sag(home, "add", feed.path, exit_code=1)
    sag(home, "outdated", exit_code=2)
    sag(laptop, "sync", exit_code=1)
    assert files() == before
    assert "Forty" in texts(home)
    assert versions(laptop) == {}


def test_one_bad_source_keeps_every_package_where_it_was(home, feed, tmp_path):
    other = Feed(tmp_path, "recipes")
    other.push("1.0.0", "Soup.")
    sag(home, "add", feed.path)
    sag(home, "add", other.path)
    feed.push("1.1.0", "Forty days.")
    other.push("1.1.0", "Stew.")
    (other.path / "recipes-1.1.0.octx").write_bytes(b"swapped")
    sag(home, "update", exit_code=1)
    assert versions(home) == {"handbook": "1.0.0", "recipes": "1.0.0"}


def test_the_lock_remembers_the_signer_for_every_machine(home, laptop, tmp_path):
    feed, ci, stranger = Feed(tmp_path), Key(tmp_path, "ci"), Key(tmp_path, "stranger")
    feed.push("1.0.0", "Thirty days.", ci)
    sag(home, "add", feed.path)
    feed.push("9.0.0", "No days.", stranger)
    Path("octx.toml").write_text(files()["octx.toml"].replace("packages.handbook", "packages.hr"))
    assert sag(laptop, "update", "--json", exit_code=3)["plan"]["missing"] == ["signer"]
    sag(laptop, "update", "--confirm", "signer")
    sag(home, "sync", exit_code=3)
    sag(home, "sync", "--confirm", "signer")
    assert versions(home) == {"hr": "9.0.0"}


def test_sync_checks_the_signer_in_the_lock_and_the_signers_as_they_are_now(home, laptop, tmp_path):
    feed, ci, stranger = Feed(tmp_path), Key(tmp_path, "ci"), Key(tmp_path, "stranger")
    feed.push("1.0.0", "Thirty days.", ci)
    sag(home, "add", feed.path, "--signers", ci.signers)
    lock = files()["octx.lock"]
    Path("octx.lock").write_text(lock.replace(ci.fingerprint, stranger.fingerprint))
    assert "changed keys" in sag(laptop, "sync", exit_code=1)
    Path("octx.lock").write_text(lock)
    shutil.copy(stranger.signers, ci.signers)
    shutil.rmtree(feed.path)
    assert "does not allow" in sag(home, "sync", exit_code=1)
    assert "octx-sag sync" in sag(home, "search", "days")


def test_a_cloned_project_does_not_change_whom_the_home_trusts(home, laptop, tmp_path):
    feed, ci, stranger = Feed(tmp_path), Key(tmp_path, "ci"), Key(tmp_path, "stranger")
    sag(home, "install", feed.push("1.0.0", "Thirty days.", ci))
    feed.push("9.0.0", "No days.", stranger)
    sag(laptop, "add", feed.path, "--signers", stranger.signers)
    sag(home, "sync")
    sag(home, "install", feed.path, exit_code=3)


def test_remove_needs_no_source(home, laptop, feed, tmp_path):
    other = Feed(tmp_path, "recipes")
    other.push("1.0.0", "Soup.")
    sag(home, "add", feed.path)
    sag(home, "add", other.path)
    shutil.rmtree(tmp_path / "feeds")
    assert "Removed recipes 1.0.0" in sag(laptop, "remove", "recipes")
    assert "Removed recipes 1.0.0" in sag(home, "sync")
    assert versions(home) == {"handbook": "1.0.0"}


def test_skill_folders_follow_add_update_and_remove(home, laptop, enter, tmp_path):
    def release(text):
        skill = tmp_path / "skills" / "deploy" / "SKILL.md"
        skill.parent.mkdir(parents=True, exist_ok=True)
        skill.write_text(f"---\nname: deploy\ndescription: How to deploy.\n---\n{text}\n")
        options = ["--previous", tmp_path / "feed", "--bump", "minor", "-o", f"{tmp_path}/dist/", "--json"]
        octx.push_octx(sag(home, "skills", "pack", tmp_path / "skills", *options)["output"], tmp_path / "feed")

    written = Path(".claude/skills/deploy/SKILL.md")
    release("On Mondays.")
    sag(home, "add", tmp_path / "feed", "--skills", ".claude/skills")
    assert "Mondays" in written.read_text()
    enter("clone", clone_of="app")
    release("On Fridays.")
    assert "+On Fridays." in sag(laptop, "update")
    sag(laptop, "remove", "skills")
    assert not written.exists()
    enter("app")
    written.write_text("Mine.")
    sag(home, "update", exit_code=1)
    assert written.read_text() == "Mine."


def test_a_running_mcp_server_sees_the_switch(home, feed):
    sag(home, "add", feed.path)

    async def converse():
        command = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "--home", str(home.path), "mcp"], env=dict(os.environ)
        )
        async with Client(command) as client:
            before = await client.call_tool("search", {"query": "days"})
            feed.push("1.1.0", "Forty days.")
            sag(home, "update")
            return str(before), str(await client.call_tool("search", {"query": "days"}))

    before, after = anyio.run(converse)
    assert "Thirty" in before
    assert "Forty" in after
    assert "Thirty" not in after


def test_a_failed_add_makes_no_project(home, feed, tmp_path):
    sag(home, "add", feed.path, "--signers", Key(tmp_path, "ci").signers, exit_code=1)
    sag(home, "add", "../nowhere", exit_code=2)
    assert files() == {}


def test_a_namesake_needs_a_confirmation_and_gets_its_own_name(home, feed, tmp_path):
    twin = Feed(tmp_path, folder_name="twin")
    twin.push("1.0.0", "No days.")
    sag(home, "add", feed.path)
    sag(home, "add", twin.path, exit_code=3)
    sag(home, "add", twin.path, "--confirm", "name")
    assert len(versions(home)) == 2


def test_edits_keep_comments_line_ends_and_settings(home, feed, tmp_path):
    other = Feed(tmp_path, "Rezepte für alle")
    other.push("1.0.0", "Soup.")
    text = '# Ask Ada first.\r\n[packages.hr]\r\nsource = "../feeds/handbook"  # ours\r\nversion = "^1"\r\n'
    Path("octx.toml").write_bytes(text.encode("utf-8-sig"))
    sag(home, "update")
    sag(home, "add", other.path)
    sag(home, "add", "../feeds/handbook")
    assert versions(home) == {"hr": "1.0.0", "Rezepte für alle": "1.0.0"}
    sag(home, "remove", "rezepte für alle")
    assert Path("octx.toml").read_bytes().decode().strip() == text.strip()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("octx.toml", '[packages.a]\nsource = "x"\nsigner = "keys"', "unknown key 'signer'"),
        ("octx.toml", '[packages.a]\nsource = "x"\nversion = 1.2', "in quotes"),
        ("octx.toml", '[package.a]\nsource = "x"', "'package' is not a key"),
        ("octx.toml", '[packages.a]\nsource = "x"\nversion = "latest"', "version of a"),
        ("octx.toml", "[packages.a", "not TOML"),
        ("octx.lock", "<<<<<<< HEAD\n", "merge conflict"),
        ("octx.lock", '[packages.a]\nsource="x"\nasset_id="x"\nversion="1.0.0"\npackage_digest="../x"', "digest"),
    ],
)
def test_a_malformed_file_is_named_with_its_cause(home, name, text, cause):
    Path("octx.toml").touch()
    Path(name).write_text(text)
    said = sag(home, "sync", exit_code=2)
    assert name in said
    assert cause in said


@pytest.mark.parametrize("command", [["uninstall"], ["rollback"], ["label", "--name", "x"]])
def test_a_pinned_installation_changes_only_through_its_project(home, feed, command):
    sag(home, "add", feed.path)
    assert "pinned" in sag(home, *command, "handbook", exit_code=1)


def test_prune_erases_what_no_project_pins_any_more(home, feed, enter, tmp_path):
    feed.push("1.1.0", "Quixotic days.")
    feed.push("1.2.0", "Zymurgic days.")
    sag(home, "add", feed.path, "--version", "1.1.0")
    sag(home, "remove", "handbook")
    sag(home, "add", feed.path, "--version", "1.0.0")
    enter("deleted")
    sag(home, "add", feed.path)
    enter("app")
    shutil.rmtree(tmp_path / "deleted")
    assert [each["version"] for each in sag(home, "prune", "--json")["removed"]] == ["1.1.0", "1.2.0"]
    assert not files_holding(home, "quixot")
    assert not files_holding(home, "zymurg")
    assert "Thirty" in texts(home)


def test_sync_mends_a_lost_package(home, feed):
    sag(home, "add", feed.path)
    shutil.rmtree(home.path / "packages")
    sag(home, "sync")
    sag(home, "export", "handbook", "-o", "copy.octx")


def _sync():
    # Each run has its own copy of the home, and a project is known by its path.
    with Home("home", project="../../start/app") as home:
        syncing.sync(home)


@each_fault
def test_a_broken_sync_leaves_all_old_or_all_new_and_the_next_finishes(tmp_path, monkeypatch, fault):
    start = tmp_path / "start"
    (start / "app").mkdir(parents=True)
    feeds = [Feed(tmp_path, name) for name in ("handbook", "recipes")]
    with Home(start / "home", project=start / "app") as home, Home(tmp_path / "ci", project=start / "app") as ci:
        # Each Package has a text of its own, since identical passages would be one hit.
        for feed, team in zip(feeds, ("staff", "cooks"), strict=True):
            feed.push("1.0.0", f"Thirty days for {team}.")
            editing.add(home, feed.path)
            feed.push("1.1.0", f"Forty days for {team}.")
        editing.update(ci)
    # With the new Releases in the cache, far fewer writes are left to break than with their downloads.
    with Home(start / "home", project=shutil.copytree(start / "app", tmp_path / "other")) as other:
        syncing.sync(other)
        editing.remove(other, "handbook")
    seen = set()
    for folder in broken_runs(start, _sync, fault, monkeypatch):
        with Home(folder / "home", project=start / "app") as home:
            seen.add(tuple(each.release.version for each in list_installations(home)))
            assert len(found(home, "days")) == 2
            syncing.sync(home)
            assert len(found(home, "forty")) == 2
    assert seen == {("1.0.0", "1.0.0"), ("1.1.0", "1.1.0")}


def test_the_program_in_the_docs_runs(home, feed, monkeypatch, capsys):
    shutil.copytree(feed.path, "feed")
    feed.path = Path("feed")
    feed.push("1.1.0", "Forty days of holiday.")
    monkeypatch.setenv("OCTX_SAG_HOME", str(home.path))
    page = (Path(__file__).parents[2] / "docs/reference/projects.md").read_text("utf-8")
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    assert capsys.readouterr().out == "handbook 1.1.0\nknowledge/leave.md\n"


@pytest.mark.parametrize("more_pages", [2, 400])
def test_an_update_indexes_what_a_first_sync_of_its_lock_does(home, laptop, tmp_path, more_pages):
    """The update copies the pages that stay, and a first sync of many cuts them in a helper process."""
    feed = Feed(tmp_path)
    pages = {f"p{n}": f"# Page {n}\n\nDays in Port {n}.\n\n## More\n\nText.\n" for n in range(more_pages)}
    feed.push("1.0.0", "Thirty days.", gone="# Gone\n\nLost days.\n", **pages)
    sag(home, "add", feed.path)
    feed.push("1.1.0", "Forty days.", new="# New\n\nFound days.\n", **pages)
    sag(home, "update")
    sag(laptop, "sync")
    updated, synced = (sorted(sag(each, "chunks", "handbook").splitlines()) for each in (home, laptop))
    assert updated == synced
    assert texts(home, "Port 1").startswith("# Page 1\n")
    assert "Forty" in texts(home, "forty")
    assert not texts(home, "thirty lost")
