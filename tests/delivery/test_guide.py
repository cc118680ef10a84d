"""The commands in docs/guides/delivery.md and the workflow in examples/ run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import octx
from tests.core.builders import ROOT
from tests.delivery.servers import registry
from tests.sag.stub_server import StubServer
from tests.walkthrough import Reader, blocks

GUIDE = ROOT / "docs/guides/delivery.md"
WORKFLOW = ROOT / "examples/release.yml"


@pytest.fixture
def embeddings(monkeypatch):
    shutil.copytree(ROOT / "examples/handbook", "docs")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("OCTX_SAG_HOME", str(Path("home").absolute()))
    with StubServer() as server:
        for name, value in server.embed_environment.items():
            monkeypatch.setenv(name, value)
        yield server


def block(language):
    return blocks(GUIDE, language)[0]


def commit():
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "add", "docs"], check=True)
    subprocess.run(["git", *identity, "commit", "-qm", "Edit the docs"], check=True)


def test_the_guide_goes_from_a_folder_to_a_search(embeddings, key):
    assert "people/holidays.md" in subprocess.check_output(["sh", "-ec", block("sh")], text=True)
    assert "people/holidays.md" in subprocess.check_output(
        [sys.executable, "-c", block("python")], cwd="app", text=True
    )


def test_the_guides_steps_run_with_folders_in_place_of_the_registry(embeddings, key, tmp_path_factory):
    release, pin, shared_server, _ = (
        commands.replace("oci://ghcr.io/acme", Path("feeds").absolute().as_posix())
        for commands in blocks(GUIDE, "bash")
    )
    pack_skills = re.search(r"`(octx-sag skills pack .*?)`", GUIDE.read_text("utf-8"))[1]
    Path("skills/greet").mkdir(parents=True)
    Path("skills/greet/SKILL.md").write_text("---\nname: greet\ndescription: Greet a new colleague.\n---\nSay hello.\n")
    shutil.copy(key.signers, "signers")
    reader = Reader(tmp_path_factory.mktemp("reader"))

    reader.run(f"key='{key.private}' FEED=feeds/docs package=docs.octx\n{release}")
    _, *sign_and_push = release.splitlines()
    reader.run("\n".join([f"key='{key.private}' FEED=feeds/skills package=skills.octx", pack_skills, *sign_and_push]))
    reader.run(f"git init -q app; cd app; cp ../signers allowed_signers; touch .mcp.json\n{pin}")
    assert Path("app/.claude/skills/greet/SKILL.md").exists()
    assert "people/holidays.md" in reader.run("octx-sag search holiday")

    install, _serve = shared_server.splitlines()
    assert "Installed docs 1.0.0" in reader.run(f"cd ..; cp signers allowed_signers\n{install}")


@pytest.mark.delivery
def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint", WORKFLOW], check=True)


@pytest.mark.delivery
def test_the_workflow_releases_each_change_once(embeddings, key, tmp_path_factory):
    script = yaml.safe_load(WORKFLOW.read_text())["jobs"]["release"]["steps"][-1]["run"]
    subprocess.run(["git", "init", "-q"], check=True)
    commit()
    with registry() as host:
        feed = f"oci://{host}/docs"

        def release():
            # GitHub drops the newline at the end of a secret.
            variables = {"FEED": feed, "OCTX_SIGNING_KEY": key.private.read_text().strip()}
            variables["RUNNER_TEMP"] = str(tmp_path_factory.mktemp("runner"))
            return subprocess.check_output(["bash", "-ec", script], env=os.environ | variables, text=True)

        assert "pushed docs 1.0.0" in release()
        assert "nothing changed" in release()
        Path("docs/new.md").write_text("# New\n\nA page that the first Release lacked.\n")
        commit()
        assert " 1 new and " in release()
        fetched = octx.pull_octx(feed, signers=key.signers)
    assert fetched.release.version == "1.0.1"
    assert fetched.vectors
