"""The manual matches the product: its links lead somewhere, its examples run, and it names every option."""

import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import octx
from tests.core.builders import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|(?<!\[)`[^`\n]*\]\([^`\n]*`", "", page.read_text())
    targets = [target for target in re.findall(r"\]\(([^)#]+)", prose) if "://" not in target]
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_every_command_and_option_is_documented():
    sections = dict(re.findall(r"(?s)\n## (\w+)\n(.*?)(?=\n## |\Z)", (ROOT / "docs/cli.md").read_text()))
    assert set(re.findall(r"(?m)^    (\w+) ", run("--help").stdout)) == set(sections)
    for command, section in sections.items():
        options = set(re.findall(r"--[a-z-]+", run(command, "--help").stdout)) - {"--help", "--json", "--limit"}
        assert [option for option in options if option not in section and option != "--output"] == [], command


def test_every_public_name_and_limit_is_documented_and_typed():
    api, limits = ((ROOT / f"docs/{name}.md").read_text() for name in ("api", "limits"))
    assert [name for name in octx.__all__ if getattr(octx, name) and name not in api] == []
    assert sorted(re.findall(r" as (\w+)", (ROOT / "octx/__init__.pyi").read_text())) == octx.__all__
    assert [field.name for field in fields(octx.ArchiveLimits) if f"`{field.name[4:]}`" not in limits] == []


def test_the_examples_in_the_readme_and_the_api_page_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "examples/handbook")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("OCTX_SAG_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OCTX_SAG_EMBED_LOCAL", "off")
    assert "They may stop the Release Train" in subprocess.check_output(
        ["sh", "-ec", blocks("README.md", "sh")[2]], text=True
    )
    for page in ("README.md", "docs/api.md"):
        assert "Holidays" in subprocess.check_output([sys.executable, "-c", blocks(page, "python")[0]], text=True)
