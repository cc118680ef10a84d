"""An include or an image brings in only a file that could itself be published."""

import os
from pathlib import Path

import pytest

import octx
from tests.core.builders import documents, holds, notes, pack, problems, release, run, tree, write

SECRET = "The door code is 4711."


@pytest.fixture(autouse=True)
def _in_a_repository(_in_scratch_folder, tmp_path, monkeypatch):
    write(tmp_path, {"repository/.git/HEAD": "", "beyond.txt": SECRET})
    monkeypatch.chdir("repository")


def including(name):
    return f"# A\n\n{{{{#include {name}}}}}\n"


def test_a_file_from_outside_the_source_is_listed_and_is_part_of_the_release():
    write(Path(), {"src/app.py": "print(1)\n"})
    first = pack({"a.md": including("../src/app.py")})
    assert documents(first)["a.md"].body == "# A\n\nprint(1)\n"
    assert first.summary.outside == ["../src/app.py"]
    write(Path(), {"src/app.py": "print(2)\n"})
    with pytest.raises(octx.ReleaseVersionError, match=r"changed knowledge/a\.md"):
        release(bump=None)
    assert "from outside the source (1)\n  ../src/app.py" in run("create", "--from", "docs", "--bump", "patch").stdout


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../.env", "hidden"),
        ("../.git/secret", "hidden"),
        (".notes/a.txt", "hidden"),
        ("../build/a.txt", ".gitignore"),
        ("../src/local.txt", ".octxignore"),
        ("hr/pay.txt", "--exclude"),
        ("../docs/hr/pay.txt", "--exclude"),
        ("../src/a.key", "--exclude"),
        ("draft.md", "a draft"),
        ("../src/draft.md", "a draft"),
        ("link.txt", "symbolic link"),
        ("../linked/beyond.txt", "symbolic link"),
        ("../../beyond.txt", "outside the repository"),
        ("../old/knowledge/a.md", "workspace"),
    ],
)
def test_what_is_left_out_cannot_be_included(name, reason):
    hidden = [
        ".env",
        ".git/secret",
        "docs/.notes/a.txt",
        "build/a.txt",
        "src/local.txt",
        "src/a.key",
        "docs/hr/pay.txt",
    ]
    write(Path(), dict.fromkeys([*hidden, "old/knowledge/a.md", "old/.octx/state.json"], SECRET))
    write(Path(), dict.fromkeys(["docs/draft.md", "src/draft.md"], f"+++\ndraft = true\n+++\n{SECRET}"))
    write(Path(), {".gitignore": "build/", "src/.octxignore": "local.txt"})
    os.symlink("../../beyond.txt", "docs/link.txt")
    os.symlink("..", "linked")
    result = pack({"a.md": including(name)}, exclude=["hr/", "*.key"])
    assert not holds(result, SECRET)
    (note,) = notes(result, "CONTENT_MISSING")
    assert (note.path, note.line) == ("a.md", 3)
    assert reason in note.message


def test_with_no_repository_only_the_source_can_be_included():
    os.rename(".git", "git")
    write(Path(), {"src/app.py": SECRET})
    (issue,) = problems({"a.md": including("../src/app.py")}, strict=True)
    assert "no git repository holds both" in issue.message


def test_the_includes_of_a_draft_are_neither_listed_nor_reported():
    write(Path(), {"src/app.py": ""})
    result = pack({"a.md": "", "b.md": "---\ndraft: true\n---\n" + including("../src/app.py") + including("gone")})
    assert (result.summary.outside, result.notes) == ([], ())


def test_no_includes_keeps_the_bytes_and_is_remembered():
    pack({"a.md": including("b.txt"), "b.txt": "Text."}, includes=False)
    assert documents(release())["a.md"].body == including("b.txt")


@pytest.mark.parametrize("marker", [".git/HEAD", "hugo.toml"])
def test_an_image_comes_from_the_static_folder_of_its_site(marker):
    os.rename(".git", "git")
    write(Path(), {marker: "", "static/img/a.png": "png", "static/img/b.png": SECRET, "static/.gitignore": "b.png"})
    write(Path(), {"c.png": SECRET})
    result = pack({"sub/a.md": "![](/img/a.png) ![](/img/b.png) ![](/c.png)"}, images=True)
    assert tree(octx.unpack_octx(result.output, "out", images=True))["knowledge/img/a.png"] == b"png"
    assert result.summary.outside == ["../static/img/a.png"]
    assert not holds(result, SECRET)


@pytest.mark.parametrize(
    "page", ["![[icon.svg#icon]]", "![[icon.svg|20x20]]", "![](img/icon.svg?v=1#a)", "![](img/icon.svg =20x)"]
)
def test_an_image_is_found_with_a_size_or_a_fragment(page):
    assert holds(pack({"a.md": page, "img/icon.svg": "<svg/>"}, images=True), "<svg/>")
