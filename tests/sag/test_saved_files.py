"""A large Installation is searched from saved files. They give the store's answers, and go when it moves on."""

import shutil
from pathlib import Path

import pytest

import octx
from octx_sag.installation.install import import_octx, reindex, uninstall
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from tests.sag.feeds import Feed, files_holding
from tests.sag.packages import PAGES, Publisher, found, sag

MARKER = "zqxjkw"
pytestmark = pytest.mark.usefixtures("embeddings")


def large(word="filler"):
    """Enough chunks to be worth saving."""
    sections = [f"## Part {n}\n\nThe {word} w{n} meets w{n * 7 % 600} at Dock {n % 40}.\n\n" for n in range(600)]
    return PAGES | {f"{number}.md": f"# Page {number}\n\n" + "".join(sections[number::20]) for number in range(20)}


def saved(home):
    return sorted(home.path.glob("saved/*"))


def kinds(home):
    return sorted(path.suffix for path in saved(home))


def answers(home, **options):
    """What a Home that has loaded nothing yet answers."""
    with Home(home.path) as fresh:
        return [search(fresh, query, **options) for query in ("welding robot", "w17 at the dock", "Part 99")]


@pytest.mark.parametrize("options", [{}, {"assets": ["handbook"]}, {"paths": ["1*.md"]}, {"mode": "vector"}])
def test_the_answers_are_those_of_the_store(home, publisher, tmp_path, options):
    import_octx(home, publisher.release(large()))
    import_octx(home, Publisher(tmp_path / "small", "small").release({"a.md": "# Dock\n\nA robot docks here.\n"}))
    assert kinds(home) == [".measures", ".measures", ".site", ".view"]
    from_files = answers(home, **options)
    assert any(answer.results for answer in from_files)
    shutil.rmtree(home.path / "saved")
    assert answers(home, **options) == from_files


def test_a_first_search_reads_no_vector_from_the_store(home, publisher):
    import_octx(home, publisher.release(large()))
    statements = []
    with Home(home.path) as fresh:
        with fresh.read() as db:
            db.set_trace_callback(statements.append)
        assert found(fresh, "welding robot", mode="vector")
    assert statements
    assert not [statement for statement in statements if "chunk_vectors" in statement]


def test_a_small_home_has_none(home, publisher):
    import_octx(home, publisher.release())
    sag(home, "search", "robot")
    assert not saved(home)


def test_an_upgrade_replaces_them(home, publisher):
    import_octx(home, publisher.release(large("heron")))
    before = saved(home)
    import_octx(home, publisher.release(large("gannet"), "1.1.0"))
    assert kinds(home) == [".measures", ".site", ".view"]
    assert not set(before) & set(saved(home))
    with Home(home.path) as fresh:
        assert "gannet" in search(fresh, "w17").results[0].text


def test_vectors_that_come_later_are_used(home, publisher):
    import_octx(home, publisher.release(large()), embed=False)
    assert not any(answer.results for answer in answers(home, mode="vector"))
    reindex(home, "handbook")
    assert any(answer.results for answer in answers(home, mode="vector"))


def test_those_of_a_store_that_was_deleted_are_not_taken(home, publisher, tmp_path):
    import_octx(home, publisher.release(large("heron")))
    with Home(tmp_path / "again") as again:
        import_octx(again, publisher.release({f"x{name}": text for name, text in large().items()}, "1.1.0"))
        expected = answers(again)
        shutil.rmtree(again.path / "saved")
        shutil.copytree(home.path / "saved", again.path / "saved")
        assert answers(again) == expected


@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_the_search_command_saves_again_what_is_lost_or_cut_short(home, publisher, share):
    import_octx(home, publisher.release(large()))
    expected = sag(home, "search", "w17 at the dock", "--json")
    contents = {path: path.read_bytes() for path in saved(home)}
    for path, content in contents.items():
        path.unlink()
        if share is not None:
            path.write_bytes(content[: int(len(content) * share)])
    assert sag(home, "search", "w17 at the dock", "--json") == expected
    assert {path: path.read_bytes() for path in saved(home)} == contents


def test_a_home_in_which_nothing_can_be_saved_still_serves(home, publisher):
    home.path.mkdir()
    (home.path / "saved").write_text("not a folder")
    assert import_octx(home, publisher.release(large())).state == "ready"
    assert "heron.md" in sag(home, "search", "welding robot")


def test_addresses_come_from_them_and_uninstalling_erases_them(home, tmp_path):
    (tmp_path / "docs").mkdir()
    for name, text in (large() | {"heron.md": f"---\nslug: {MARKER}\n---\n# Heron\n\nIt welds.\n"}).items():
        (tmp_path / "docs" / name).write_text(text, "utf-8")
    options = {"source": tmp_path / "docs", "site_url": "https://example.com/", "output": tmp_path / "docs.octx"}
    import_octx(home, octx.create_octx(tmp_path / "ws", **options).output)
    assert ".frontmatter" in " ".join(files_holding(home, MARKER))
    shutil.rmtree(home.path / "packages")
    assert sag(home, "search", "welds", "--json")["results"][0]["url"].startswith(f"https://example.com/{MARKER}/")
    uninstall(home, "docs")
    assert files_holding(home, MARKER) == []
    assert not saved(home)


def test_a_project_keeps_those_of_what_it_pins(home, tmp_path, monkeypatch):
    feed = Feed(tmp_path)
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    pages = {Path(name).stem: text for name, text in large().items() if name not in PAGES}
    feed.push("1.0.0", "Thirty days.", **pages)
    sag(home, "add", feed.path)
    feed.push("1.1.0", "Forty days.", **pages)
    sag(home, "update")
    assert kinds(home) == [".measures", ".site", ".view"]
    sag(home, "remove", "handbook")
    assert not saved(home)
