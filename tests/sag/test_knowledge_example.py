"""The path from drafts to an Installation, as the example and the docs walk it."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from octx_sag.workflows.items import list_items
from tests.sag.knowledge_builders import set_editor
from tests.sag.packages import sag

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(tmp_path):
    command = [sys.executable, ROOT / "examples/knowledge_to_installation.py", tmp_path]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_example(example):
    milestones = [
        "Published 1.0.0",
        "installed: 1.0.0",
        "Jitter is mentioned: False",
        "byte for byte: True",
        "Reminder, revision_changed",
        "Published 1.1.0",
        "upgraded: 1.1.0",
        "revised: Retry with backoff (revision 1 to 2)",
        "Jitter is mentioned: True",
        "switched: 1.0.0",
        "revised: Retry with backoff (revision 2 to 1)",
        "Jitter is mentioned: False",
    ]
    assert re.findall("|".join(map(re.escape, milestones)), example) == milestones


def test_the_peer_accepts_both_packages(peer, example, tmp_path):
    for version in ("1.0.0", "1.1.0"):
        subprocess.run([peer, "validate", tmp_path / f"http-retries-{version}.octx"], check=True)


def test_the_docs_page(home, tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples/draft_request.json", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    set_editor(monkeypatch, tmp_path, "after each attempt.", "after each attempt. Add jitter.")

    def with_real_ids(text):
        shown = {"Retry with backoff": "777e6cd9", "Idempotent requests": "fe1b8151"}
        for item in list_items(home).items:
            text = text.replace(shown[item.title], item.knowledge_id[-8:])
        return text

    output = ""
    for kind, block in re.findall(
        r"```(sh|text)\n(.*?)```", (ROOT / "docs/guides/knowledge.md").read_text("utf-8"), re.DOTALL
    ):
        if kind == "text":
            assert with_real_ids(block) in output
        else:
            commands = with_real_ids(block).splitlines()
            output = "".join(sag(home, *shlex.split(command)[1:], input="s\ns\n") for command in commands)
    assert "1.0.0" in output
    assert (tmp_path / "skills/http-retries/SKILL.md").exists()
