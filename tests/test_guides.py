"""The README, the tutorial and the guides work as they are written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.core.builders import ROOT
from tests.walkthrough import Reader, blocks

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="the pages use a POSIX shell")

# These two have tests of their own, which supply a registry and a person's answers.
TESTED_ELSEWHERE = ("delivery.md", "knowledge.md")
GUIDES = [page for page in sorted(ROOT.glob("docs/guides/*.md")) if page.name not in TESTED_ELSEWHERE]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A new user in a clone. Search goes by keywords, unless the tests may download the model."""
    shutil.copytree(ROOT / "examples", tmp_path / "clone/examples")
    monkeypatch.chdir(tmp_path / "clone")
    Path(".git").mkdir()
    Path(".git/HEAD").touch()
    shutil.copy(ROOT / ".gitignore", ".")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("OCTX_SAG_HOME", str(tmp_path / "home"))
    if not os.environ.get("OCTX_TEST_MODELS"):
        monkeypatch.setenv("OCTX_SAG_EMBED_LOCAL", "off")
    return Reader(tmp_path)


def assistant_search(reader, question):
    program, *arguments = reader.assistant_command()

    async def ask():
        async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
            return await client.call_tool("search", {"query": question})

    return anyio.run(ask).structured_content["results"]


def test_the_readme_leads_from_a_folder_to_an_assistants_answer(reader):
    [commands] = blocks(ROOT / "README.md", "sh")
    assert "They may stop the Release Train" in reader.run(commands)
    assert "They may stop" in assistant_search(reader, "Who may stop the Release Train?")[0]["text"]
    for page in ("README.md", "docs/reference/api.md"):
        example = blocks(ROOT / page, "python")[0]
        assert "Holidays" in subprocess.check_output([sys.executable, "-c", example], text=True)


def test_the_tutorial(reader):
    reader.follow(ROOT / "docs/tutorial.md")
    assert assistant_search(reader, "Who may stop the Release Train?")[0]["path"] == "engineering/incidents.md"


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide(reader, page):
    assert blocks(page, "text"), "a guide shows what its commands print"
    reader.follow(page)


def test_a_page_that_shows_other_output_fails(reader, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```sh\necho one\n```\n\n```text\ntwo\n```\n")
    with pytest.raises(AssertionError, match="the page shows"):
        reader.follow(page)
