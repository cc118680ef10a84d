"""A document keeps its ID through edits and moves, and no other page gets it."""

import os
import shutil
from pathlib import Path

import pytest

import octx
from tests.core.builders import PROSE, notes, pack, problems, release, write
from tests.core.test_releases import PAGES, fresh_checkout


@pytest.mark.parametrize("checkout", [False, True])
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("a.md", lambda page: page),
        ("a.md", lambda page: page.replace("# A", "# New title").replace("backup", "nightly")),
        ("a.md", lambda page: "Intro.\r\n" + page.replace("\n", "\r\n")),
        ("b.md", lambda page: page + "One more line.\n"),
        ("b.md", lambda page: page.replace("briefly", "shortly")),
    ],
)
def test_a_moved_page_keeps_its_id(name, edit, checkout):
    first = pack(PAGES)
    if checkout:
        fresh_checkout()
    os.unlink(f"docs/{name}")
    write(Path("docs"), {"guide/moved.md": edit(PAGES[name])})
    result = release()
    assert result.document_ids["knowledge/guide/moved.md"] == first.document_ids[f"knowledge/{name}"]
    assert result.summary.moved == {"knowledge/guide/moved.md": f"knowledge/{name}"}
    assert len(result.document_ids) == 3


def test_an_unrelated_page_does_not_inherit_an_id():
    first = pack(PAGES)
    os.unlink("docs/a.md")
    write(Path("docs"), {"new.md": "# New\n\n" + "Nothing here was in the page that went away.\n" * 9})
    assert release().document_ids["knowledge/new.md"] not in first.document_ids.values()


def test_an_unclear_move_gets_a_new_id_and_a_note():
    first = pack(PAGES)
    os.unlink("docs/a.md")
    write(Path("docs"), {"x.md": PAGES["a.md"] + "x", "y.md": PAGES["a.md"] + "y"})
    result = release()
    assert first.document_ids["knowledge/a.md"] not in result.document_ids.values()
    assert {note.path for note in notes(result, "MOVE_UNCLEAR")} == {"x.md", "y.md"}


def test_identical_pages_that_move_together_keep_their_own_ids():
    first = pack({"old/x/_index.md": "same", "old/y/_index.md": "same"})
    os.rename("docs/old", "docs/new")
    assert release().document_ids == {path.replace("old", "new"): value for path, value in first.document_ids.items()}


def test_ids_follow_pages_that_swap_names():
    ids = pack(PAGES).document_ids
    write(Path("docs"), {"a.md": PAGES["b.md"], "b.md": PAGES["a.md"]})
    assert release().document_ids == ids | {
        "knowledge/a.md": ids["knowledge/b.md"],
        "knowledge/b.md": ids["knowledge/a.md"],
    }


def test_a_copy_gets_a_new_id():
    ids = pack(PAGES).document_ids
    shutil.copy("docs/a.md", "docs/0-copy.md")
    result = release()
    assert ids.items() < result.document_ids.items()
    assert result.summary.added == ["knowledge/0-copy.md"]


def test_an_id_written_in_two_pages_names_both():
    page = f"---\noctx:\n  document_id: {octx.new_id()}\n---\n"
    (issue,) = problems({"one.md": page, "two.md": page})
    assert issue.code == "OCTX_ID_DUPLICATE"
    assert issue.path == "two.md"
    assert issue.line == 3
    assert "one.md" in issue.message


def test_an_id_never_changes():
    pack(PAGES)
    (issue,) = problems({"a.md": f"---\noctx:\n  document_id: {octx.new_id()}\n---\n"}, bump="patch")
    assert issue.code == "OCTX_DOCUMENT_ID_CHANGED"


def test_a_page_that_stays_keeps_its_id_when_its_old_text_turns_up_elsewhere():
    ids = pack({"stub.md": "TODO\n", "guide.md": PAGES["b.md"]}).document_ids
    later = {
        "stub.md": "Written out at last.\n",
        "other-stub.md": "TODO\n",
        "guide.md": PROSE,
        "copy.md": PAGES["b.md"],
    }
    assert ids.items() < pack(later, bump="minor").document_ids.items()


def test_ids_follow_renumbered_chapters():
    def chapters(topics):
        return {
            f"ch{n}.md": f"# Chapter {n}\n\n" + f"All about {topic}, and {topic[::-1]}.\n" * 20
            for n, topic in enumerate(topics)
        }

    ids = list(pack(chapters(["baking", "sailing", "juggling"])).document_ids.values())
    new_first, *others = pack(
        chapters(["prefaces", "baking", "sailing", "juggling"]), bump="minor"
    ).document_ids.values()
    assert others == ids and new_first not in ids


def test_a_page_from_the_same_template_is_not_a_move():
    ids = pack({f"{name}.md": f"# {name}\n\n{PROSE}" for name in ("north", "south")}).document_ids
    os.unlink("docs/north.md")
    result = pack({"west.md": f"# west\n\n{PROSE}"}, bump="minor")
    assert result.document_ids["knowledge/west.md"] not in ids.values()
    assert notes(result, "MOVE_UNCLEAR")


def test_many_alike_pages_keep_their_ids_when_their_folder_is_renamed():
    pages = {f"{n}.md": f"# Item {n}\n\n{PROSE}" for n in range(300)}
    ids = pack({f"old/{name}": text for name, text in pages.items()}).document_ids
    shutil.rmtree("docs/old")
    result = pack({f"new/{name}": f"{text}More.\n" for name, text in pages.items()}, bump="minor")
    assert result.document_ids == {path.replace("old", "new"): value for path, value in ids.items()}


def test_a_page_keeps_its_id_while_it_is_a_draft():
    ids = pack(PAGES).document_ids
    pack({"b.md": "---\ndraft: true\n---\n"}, bump="minor")
    release()
    assert pack(PAGES, bump="minor").document_ids == ids
