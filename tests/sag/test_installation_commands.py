"""The commands for Installations and search: their JSON, their prompts and their exit codes."""

import json
import os
import subprocess

import pytest

from tests.sag.packages import COMMAND, PAGES, Publisher, run

NEWER = PAGES | {"leave.md": "A sabbatical."}


def test_an_asset_goes_from_install_to_uninstall(home, publisher, tmp_path, embeddings):
    installed = run(home, "install", publisher.release(), "--json").data
    assert (installed["action"], installed["state"]) == ("installed", "ready")
    assert "Upgraded handbook to 2.0.0" in run(home, "install", publisher.release(NEWER, "2.0.0"), "--no-embed").out
    assert "--no-embed" in run(home, "show", "handbook").out
    assert run(home, "reindex", "handbook", "--json").data["state"] == "ready"
    assert run(home, "label", "handbook", "--name", "ours", "--tag", "hr").out == "ours: hr\n"
    assert run(home, "rollback", "ours", "--json").data["action"] == "switched"
    (listed,) = run(home, "list", "--json").data["installations"]
    assert listed.items() >= {key: installed[key] for key in ("asset_id", "version", "package_digest", "state")}.items()
    assert [line.split()[1] for line in run(home, "history", "ours").out.splitlines()[1:]] == [
        "installed",
        "upgraded",
        "switched",
    ]
    assert run(home, "show", "ours", "--json").data["chunks"] == 4
    exported = run(home, "export", "ours", "-o", tmp_path / "out.octx", "--json").data
    assert exported["package_digest"] == installed["package_digest"]
    assert run(home, "uninstall", "ours").code == 0
    assert run(home, "list", "--json").data == {"installations": []}


def test_without_a_terminal_a_confirmation_is_a_plan_and_exit_3(home, publisher):
    old = publisher.release()
    run(home, "install", publisher.release(NEWER, "2.0.0"))
    result = run(home, "install", old, "--json")
    assert (result.code, result.data["action"]) == (3, "confirmation_required")
    assert (result.data["plan"]["missing"], result.data["plan"]["current"]["version"]) == (["rollback"], "2.0.0")
    assert "--confirm rollback" in run(home, "install", old, input="y\n").out
    assert run(home, "install", old, "--confirm", "rollback", "--json").data["action"] == "switched"


@pytest.mark.parametrize(("answer", "code", "version"), [(b"y\n", 0, "1.0.0"), (b"\n", 3, "2.0.0")])
def test_on_a_terminal_a_confirmation_is_a_prompt(home, publisher, answer, code, version):
    old = publisher.release()
    run(home, "install", publisher.release(NEWER, "2.0.0"))
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, answer)
    command = [*COMMAND, "install", old, "--home", home.path]
    result = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (result.returncode, "lower than the installed 2.0.0" in result.stderr) == (code, True)
    assert run(home, "show", "handbook", "--json").data["version"] == version


def test_errors_have_their_exit_codes(home, tmp_path):
    (tmp_path / "text.octx").write_text("not a Package")
    assert run(home, "install", tmp_path / "text.octx", "--json").code == 1
    assert f"{tmp_path}: there is no manifest.json" in run(home, "install", tmp_path).err
    missing = run(home, "install", tmp_path / "missing.octx", "--json")
    assert (missing.code, missing.data["error"]["path"]) == (2, str(tmp_path / "missing.octx"))
    assert run(home, "show", "nothing", "--json").data["error"]["code"] == "OCTX_SAG_NOT_FOUND"
    assert run(home, "search").code == run(home, "search", "x", "-k", "0").code == 2


def test_a_file_of_queries_gives_one_object_a_line(home, publisher, tmp_path):
    run(home, "install", publisher.release())
    (tmp_path / "queries").write_bytes("\ufeffholiday\r\n\r\nTromsø".encode())
    lines = run(home, "search", "--queries", tmp_path / "queries", "-k", "1", "--json").out.splitlines()
    answers = [(each["query"], [hit["path"] for hit in each["results"]]) for each in map(json.loads, lines)]
    assert answers == [("holiday", ["knowledge/leave.md"]), ("Tromsø", ["knowledge/mara.md"])]
    (tmp_path / "queries").write_bytes("Tromsø".encode("cp1252"))
    assert "not UTF-8" in run(home, "search", "--queries", tmp_path / "queries").err


def test_a_package_cannot_put_escape_codes_on_the_terminal(home, tmp_path):
    package = Publisher(tmp_path / "publisher").release({"a.md": "# Red \x1b[31m\n\nalarm \x1b]0;title\x07"})
    run(home, "install", package)
    printed = run(home, "search", "alarm").out
    assert "alarm \\x1b]0;title\\x07" in printed
    assert "\x1b" not in printed
