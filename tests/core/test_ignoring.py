"""Ignore rules give git's answer, and what they kept out stays out."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import octx
from tests.core.builders import documents, notes, pack, problems, release, run, write

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
FOLDERS = ["", "sub/", "Sub/deep/", "guide/", "guide/sub/", "a b/", "x.md/"]
FILES = ["a.md", "A2.md", "b.private.md", "#c.md", "!d.md", "é.md", "sub.md"]
PATTERNS = [
    *(
        "*",
        "**",
        "*/",
        "/*",
        "*.md",
        "/*.md",
        "**/a.md",
        "a.md",
        "/a.md",
        "A.MD",
        "a?.md",
        "[ab]*",
        "[!a]*",
        "*.private.md",
    ),
    *(
        "sub",
        "sub/",
        "/sub",
        "SUB/",
        "sub/*",
        "sub/**",
        "**/sub/",
        "*/sub",
        "deep/",
        "guide/**",
        "guide/a.md",
        "guide/**/a.md",
    ),
    *(
        "guide/*/",
        "a b",
        "a\\ b/",
        "a.md  ",
        "\\#c.md",
        "#c.md",
        "\\!d.md",
        "é.md",
        "*.md/",
        "[[:upper:]]*",
        "[a",
        "docs/sub/",
    ),
]


@pytest.fixture(autouse=True)
def _no_git_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout.decode()


def kept_by_git():
    names = git("-C", "docs", "ls-files", "-z", "--others", "--exclude-standard").split("\0")
    return {name for name in names if name.endswith(".md")}


def rules(chance):
    chosen = chance.choices(PATTERNS, k=chance.randint(1, 4))
    return "".join(f"{chance.choice(['', '', '!'])}{pattern}\n" for pattern in chosen)


@needs_git
def test_generated_trees_give_what_git_lists():
    git("init", "-q")
    write(Path("docs"), {folder + name: "" for folder in FOLDERS for name in FILES})
    places = [".git/info/exclude", "settings/git/ignore", ".gitignore", *(f"docs/{name}.gitignore" for name in FOLDERS)]
    compared = 0
    for seed in range(int(os.environ.get("OCTX_TEST_TREES", 300))):
        chance = random.Random(seed)
        files = {place: rules(chance) if chance.random() < 0.3 else "" for place in places}
        write(Path(), files | {".git/config": f"[core]\n\tignorecase = {chance.random() < 0.3}\n"})
        # A source that git ignores whole is packed on purpose.
        if expected := kept_by_git():
            assert set(octx.select_files("docs").files) == expected, files
            compared += 1
    assert compared > 200


@needs_git
@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ({".git/info/exclude": "b.md"}, {"a.md", "guide/a.md", "guide/c.md"}),
        ({"docs/.gitignore": "*\n!*/\n!*.md\n"}, {"a.md", "b.md", "guide/a.md", "guide/c.md"}),
        ({"docs/.gitignore": "guide/**\n!guide/a.md\n"}, {"a.md", "b.md", "guide/a.md"}),
        ({".gitignore": "c.md", "docs/.gitignore": "!*/\n!guide/\n"}, {"a.md", "b.md", "guide/a.md"}),
        ({".git/config": "[core]\nignorecase = true\n", ".gitignore": "GUIDE/"}, {"a.md", "b.md"}),
        ({"gitconfig": "[core]\nexcludesFile = mine\n", "mine": "a.md"}, {"b.md", "guide/c.md"}),
    ],
)
def test_a_release_holds_what_git_keeps(files, kept):
    git("init", "-q")
    write(Path(), files)
    assert set(documents(pack(dict.fromkeys(["a.md", "b.md", "guide/a.md", "guide/c.md"], "")))) == kept
    assert kept_by_git() == kept


@needs_git
def test_a_linked_work_tree_has_the_excludes_of_its_repository(monkeypatch):
    git("init", "-q", "main")
    git("-C", "main", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "Start", "--allow-empty")
    git("-C", "main", "worktree", "add", "-q", "../linked")
    write(Path("main"), {".git/info/exclude": "b.md"})
    monkeypatch.chdir("linked")
    assert set(documents(pack({"a.md": "", "b.md": ""}))) == {"a.md"}


@pytest.mark.parametrize("rule", ["docs/", "docs/*", "docs/**", "*", "*.md"])
def test_a_source_that_git_ignores_keeps_the_other_rules(rule):
    write(Path(), {".git/HEAD": "", ".gitignore": f"{rule}\n*.private.md\n"})
    assert set(documents(pack({"a.md": "", "sub/b.md": "", "sub/c.private.md": ""}))) == {"a.md", "sub/b.md"}


def test_a_source_with_only_ignored_pages_is_not_packed():
    write(Path(), {".git/HEAD": "", ".gitignore": "*.private.md\n"})
    assert "no page to pack (left out: .gitignore)" in problems({"a.private.md": ""})[0].message


def test_git_cannot_bring_back_what_octxignore_leaves_out():
    files = {"a.md": "", "sub/b.md": "", ".octxignore": "b.md", "sub/.gitignore": "!b.md"}
    assert set(documents(pack(files))) == {"a.md"}


def test_exclusions_add_up_until_one_is_taken_back():
    pack({"a.md": "", "hr/b.md": "", "tmp/c.md": ""}, exclude=["hr/"])
    assert set(documents(release(exclude=["tmp/"]))) == {"a.md"}
    assert set(documents(release(exclude=[]))) == {"a.md"}
    assert set(documents(release(unexclude=["tmp/"]))) == {"a.md", "tmp/c.md"}
    with pytest.raises(octx.OctxUsageError, match="not one of the exclusions, which are: hr/"):
        release(unexclude=["tmp/"])
    assert set(documents(release(exclude=[""]))) == {"a.md", "hr/b.md", "tmp/c.md"}


@pytest.mark.parametrize("name", [".octxignore", ".gitignore"])
@pytest.mark.parametrize("vanishes", [[".git"], ["rules"], [".git", "rules"]])
def test_a_rule_that_is_not_consulted_stops_the_build(name, vanishes):
    write(Path(), {".git/HEAD": "", name: "docs/hr/\n"})
    pack({"a.md": "", "hr/pay.md": ""})
    assert "pay" not in Path("docs.octx-workspace/.octx/state.json").read_text()
    if ".git" in vanishes:
        shutil.rmtree(".git")
    if "rules" in vanishes:
        os.unlink(name)
    (issue,) = problems({}, bump="minor")
    assert (issue.code, issue.path) == ("OCTX_IGNORE_FILE_NOT_CONSULTED", "hr/pay.md")
    assert f"../{name}" in issue.message
    assert set(documents(release(include=["hr/"]))) == {"a.md", "hr/pay.md"}


def test_a_stranded_rule_stops_even_a_first_build():
    write(Path(), {".octxignore": "hr/\n"})
    assert [issue.path for issue in problems({"a.md": "", "hr/pay.md": ""})] == ["hr/pay.md"]
    assert set(documents(pack({}, exclude=["hr/"]))) == {"a.md"}
    with pytest.raises(octx.OctxUsageError, match=r"hr/pay\.md: \.\./\.octxignore leaves it out"):
        octx.select_files("docs")


def test_a_rule_that_needed_ignorecase_stops_the_build_without_it():
    write(Path(), {".git/config": "[core]\nignorecase = true\n", ".gitignore": "HR/"})
    pack({"a.md": "", "hr/pay.md": ""})
    write(Path(), {".git/config": ""})
    assert "core.ignorecase" in problems({}, bump="minor")[0].message


def test_a_release_made_where_the_page_is_absent_does_not_forget_it():
    pack({"a.md": "", "pay.md": "", ".octxignore": "pay.md"})
    os.unlink("docs/pay.md")
    release()
    os.unlink("docs/.octxignore")
    assert [issue.path for issue in problems({"pay.md": ""}, bump="minor")] == ["pay.md"]


def test_a_rule_that_is_taken_out_lets_its_page_in_and_says_so():
    pack({"a.md": "", "b.md": "", ".octxignore": "b.md"})
    assert pack({".octxignore": ""}, bump="minor").summary.no_longer_ignored == ["b.md"]
    assert release().summary.no_longer_ignored == []


@pytest.mark.parametrize(
    ("files", "options", "origin"),
    [
        ({}, {"exclude": ["HR/"]}, "--exclude"),
        ({}, {"include": ["HR/"]}, "--include"),
        ({"docs/.octxignore": "HR/"}, {}, ".octxignore"),
        ({".git/HEAD": "", ".octxignore": "HR/\nelsewhere/\n"}, {}, "../.octxignore"),
    ],
)
def test_a_pattern_that_matches_nothing_gets_a_warning(files, options, origin):
    write(Path(), files)
    (note,) = notes(pack({"a.md": "", "hr/b.md": ""}, **options), "PATTERN_UNMATCHED")
    assert note.path == origin
    assert note.message == "the pattern HR/ matches nothing; hr/ differs from it in letter case"


def test_a_pattern_for_something_already_left_out_gets_no_warning():
    assert not pack({"a.md": "", "hr/b.md": ""}, exclude=["hr/", "hr/b.md"]).notes


def test_strict_stops_for_a_warning():
    write(Path("docs"), {"a.md": "[gone](b.md)"})
    done = run("create", "--from", "docs", "--strict")
    assert done.returncode == 1
    assert "b.md is not a packed page" in done.stderr + done.stdout
    assert os.listdir() == ["docs"]
