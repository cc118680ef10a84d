"""Grep finds each matching line of the installed pages, whatever the pattern."""

import json
import subprocess

import pytest

from octx_sag.errors import Refused
from octx_sag.reading.grep import grep
from tests.sag.packages import COMMAND
from tests.sag.sites import install_site

PAGES = {
    "a.md": "# A\r\n\r\nUse C++ (or c).\r\nCafe\u0301 \x1b[2J\r\n",
    "deep/b.md": "# B\rend\r\rΣΟΦΟΣ end",
    "long.md": f"{'a' * 50_000}needle{'文' * 5000}\n",
}


@pytest.fixture(autouse=True)
def installed(home, tmp_path):
    install_site(home, tmp_path, PAGES)


@pytest.mark.parametrize(
    ("pattern", "options", "places"),
    [
        ("C++ (", {}, [("a.md", 3)]),
        ("Café", {}, [("a.md", 4)]),
        ("σοφος", {"ignore_case": True}, [("deep/b.md", 4)]),
        ("σοφος", {}, []),
        (r"\.$|^end$", {"regex": True}, [("a.md", 3), ("deep/b.md", 2)]),
        ("^$", {"regex": True}, [("a.md", 2), ("deep/b.md", 3)]),
        (r"B\s+end", {"regex": True}, []),
        ("(a+)+$", {"regex": True}, []),
        ("#", {"paths": ["deep"]}, [("deep/b.md", 1)]),
        ("e", {"offset": 1, "limit": 2}, [("a.md", 4), ("deep/b.md", 2)]),
    ],
)
def test_matching_lines_are_found(home, pattern, options, places):
    assert [(match.path, match.line) for match in grep(home, pattern, **options).matches] == places


def test_a_long_line_is_cut_around_its_match(home):
    (match,) = grep(home, "needle").matches
    assert "aneedle文" in match.text
    assert len(match.text.encode()) < 420


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(?=a)", "(.{900}){900}", ".{1000}", "", "a\nb", "a" * 1001])
def test_a_bad_pattern_is_refused(home, pattern):
    with pytest.raises(Refused):
        grep(home, pattern, regex=True)


def test_the_command_prints_lines_that_a_terminal_only_shows(home):
    def run(*arguments):
        return subprocess.check_output([*COMMAND, "grep", "--home", str(home.path), *arguments], encoding="utf-8")

    assert run("-C", "1", "C++").splitlines() == [
        "handbook:a.md-2-",
        "handbook:a.md:3:Use C++ (or c).",
        "handbook:a.md-4-Cafe\u0301 \\x1b[2J",
    ]
    assert json.loads(run("--json", "nothing")) == {"matches": [], "next_offset": None}
