"""`octx-sag engine`, as a process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
from tests.engine.builders import TEXTS, Handbook
from tests.engine.deployment import Deployment, command
from tests.sag.stub_server import StubServer


def test_help_does_not_import_the_engine():
    script = (
        "import sys; from octx_sag.cli import cli; cli(['engine', '--help'], standalone_mode=False);"
        "sys.exit(bool({'zleap', 'sqlalchemy', 'asyncio'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "uninstall" in done.stdout) == (0, True)


def test_without_the_extra_it_says_how_to_get_it():
    script = "import sys; sys.modules['zleap'] = None; from octx_sag.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "engine", "list"], capture_output=True, text=True)
    assert (done.returncode, 'pip install ".[zleap]"' in done.stderr) == (2, True)


@pytest.mark.engine
def test_from_an_empty_database_to_an_export(settings, handbook, tmp_path):
    old, new = handbook.release(), handbook.revised()
    with Home(tmp_path / "home") as home:
        import_octx(home, new, embed=False)
    names = ["OPENAI_API_KEY", "LLM_MODEL", "EMBEDDING_MODEL"]
    as_notepad_saves = "".join(f"{name}={os.environ[name]}\r\n" for name in names).encode("utf-8-sig")
    (tmp_path / "engine.env").write_bytes(as_notepad_saves)

    first = command("install", old, "--init-schema", "--env-file", tmp_path / "engine.env", without=names)
    assert first.code == 0
    assert first.err == ""
    assert first.out.split(" (")[0] == "Installed handbook 1.0.0"
    upgraded = command("install", "handbook", "--home", tmp_path / "home", "--json").data
    assert (upgraded["action"], upgraded["version"]) == ("upgraded", "1.1.0")
    asked = command("install", old, "--json")
    assert (asked.code, asked.data["plan"]["missing"]) == (3, ["rollback"])
    assert upgraded["data_source_id"] in command("list").out
    exported = command("export", "handbook", "-o", tmp_path / "out.octx", "--json").data
    assert exported["package_digest"] == upgraded["package_digest"]
    assert command("rollback", "handbook").out.startswith("Switched handbook to 1.0.0")
    history = command("history", "handbook", "--json").data["history"]
    assert [entry["version"] for entry in history] == ["1.0.0", "1.1.0", "1.0.0"]
    assert command("uninstall", "handbook").code == 0
    assert command("list", "--json").data == {"data_sources": []}


@pytest.mark.engine
@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_what_is_wrong_is_named(settings, handbook):
    package = handbook.release()
    failures = {
        "--init-schema": command("install", package),
        "EMBEDDING_MODEL": command("list", without=["EMBEDDING_MODEL"]),
        "OPENAI_BASE_URL": command("list", without=["OPENAI_BASE_URL"]),
        "no file missing.octx": command("install", "missing.octx"),
    }
    settings(SAG_RELATIONAL_DATABASE="absent", SAG_RELATIONAL_PASSWORD="hunter2")
    failures["failed to start"] = command("list")

    for cause, result in failures.items():
        assert (result.code, cause in result.err) == (2, True), result.err
        assert "Traceback" not in result.err
        assert "hunter2" not in result.err


@pytest.mark.engine
@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
def test_the_program_in_the_docs_runs(settings, handbook):
    handbook.release()
    (handbook.folder / "engine.env").touch()
    page = (Path(__file__).parents[2] / "docs/reference/engine.md").read_text("utf-8")
    program = page.partition("```python\n")[2].partition("```")[0]

    done = subprocess.run([sys.executable, "-c", program], cwd=handbook.folder, capture_output=True, text=True)

    assert done.stdout == TEXTS["design"] + "\n", done.stderr


@pytest.mark.engine
@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
def test_text_for_this_machine_passes_no_proxy(settings, handbook):
    with StubServer() as proxy:
        settings(http_proxy=proxy.url.removesuffix("/v1"), no_proxy="", NO_PROXY="")
        assert command("install", handbook.release(), "--init-schema").code == 0
    assert not proxy.calls
    settings(all_proxy="socks://127.0.0.1:9")
    assert command("install", handbook.revised()).err.startswith("error: HTTP_PROXY")


@pytest.mark.engine
@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_a_new_database_searches_past_other_data_sources(settings, handbook):
    assert command("install", handbook.release(), "--init-schema").code == 0
    with Deployment() as engine:
        assert engine.sql("SHOW hnsw.iterative_scan")[0][0] == "strict_order"


@pytest.mark.engine
@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
def test_a_second_asset_with_an_installed_name_needs_a_confirmation(settings, handbook, tmp_path):
    command("install", handbook.release(), "--init-schema")
    twin = Handbook(tmp_path / "twin").release()
    assert command("install", twin, "--json").data["plan"]["missing"] == ["name"]
    assert command("install", twin, "--confirm", "name").code == 0
