"""The commands for Installations and search: their JSON, their prompts and their exit codes."""

import json
import os
import subprocess

import pytest

from tests.sag.packages import COMMAND, PAGES, Publisher, sag, start

NEWER = PAGES | {"leave.md": "A sabbatical."}


def test_an_asset_goes_from_install_to_uninstall(home, publisher, tmp_path, embeddings):
    installed = sag(home, "install", publisher.release(), "--json")
    assert (installed["action"], installed["state"]) == ("installed", "ready")
    assert "Upgraded handbook to 2.0.0" in sag(home, "install", publisher.release(NEWER, "2.0.0"), "--no-embed")
    assert "--no-embed" in sag(home, "show", "handbook")
    assert sag(home, "reindex", "handbook", "--json")["state"] == "ready"
    assert sag(home, "label", "handbook", "--name", "ours", "--tag", "hr") == "ours: hr\n"
    assert sag(home, "rollback", "ours", "--json")["action"] == "switched"
    (listed,) = sag(home, "list", "--json")["installations"]
    assert listed.items() >= {key: installed[key] for key in ("asset_id", "version", "package_digest", "state")}.items()
    assert [line.split()[1] for line in sag(home, "history", "ours").splitlines()[1:]] == [
        "installed",
        "upgraded",
        "switched",
    ]
    assert sag(home, "show", "ours", "--json")["chunks"] == 4
    exported = sag(home, "export", "ours", "-o", tmp_path / "out.octx", "--json")
    assert exported["package_digest"] == installed["package_digest"]
    sag(home, "uninstall", "ours")
    assert sag(home, "list", "--json") == {"installations": []}


def test_without_a_terminal_a_confirmation_is_a_plan_and_exit_3(home, publisher):
    old = publisher.release()
    sag(home, "install", publisher.release(NEWER, "2.0.0"))
    result = sag(home, "install", old, "--json", exit_code=3)
    assert result["action"] == "confirmation_required"
    assert (result["plan"]["missing"], result["plan"]["current"]["version"]) == (["rollback"], "2.0.0")
    assert "--confirm rollback" in sag(home, "install", old, input="y\n", exit_code=3)
    assert sag(home, "install", old, "--confirm", "rollback", "--json")["action"] == "switched"


@pytest.mark.parametrize(("answer", "code", "version"), [(b"y\n", 0, "1.0.0"), (b"\n", 3, "2.0.0")])
def test_on_a_terminal_a_confirmation_is_a_prompt(home, publisher, answer, code, version):
    old = publisher.release()
    sag(home, "install", publisher.release(NEWER, "2.0.0"))
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, answer)
    command = [*COMMAND, "install", old, "--home", home.path]
    result = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (result.returncode, "lower than the installed 2.0.0" in result.stderr) == (code, True)
    assert sag(home, "show", "handbook", "--json")["version"] == version


def test_errors_have_their_exit_codes(home, tmp_path):
    (tmp_path / "text.octx").write_text("not a Package")
    sag(home, "install", tmp_path / "text.octx", "--json", exit_code=1)
    assert f"{tmp_path}: there is no manifest.json" in sag(home, "install", tmp_path, exit_code=1)
    missing = sag(home, "install", tmp_path / "missing.octx", "--json", exit_code=2)
    assert missing["error"]["path"] == str(tmp_path / "missing.octx")
    assert sag(home, "show", "nothing", "--json", exit_code=2)["error"]["code"] == "OCTX_SAG_NOT_FOUND"
    sag(home, "search", exit_code=2)
    sag(home, "search", "x", "-k", "0", exit_code=2)


def test_a_file_of_queries_gives_one_object_a_line(home, publisher, tmp_path):
    sag(home, "install", publisher.release())
    (tmp_path / "queries").write_bytes("\ufeffholiday\r\n\r\nTromsø".encode())
    lines = start(home, "search", "--queries", tmp_path / "queries", "-k", "1", "--json").communicate()[0].splitlines()
    answers = [(each["query"], [hit["path"] for hit in each["results"]]) for each in map(json.loads, lines)]
    assert answers == [("holiday", ["knowledge/leave.md"]), ("Tromsø", ["knowledge/mara.md"])]
    (tmp_path / "queries").write_bytes("Tromsø".encode("cp1252"))
    assert "not UTF-8" in sag(home, "search", "--queries", tmp_path / "queries", exit_code=2)


def test_a_package_cannot_put_escape_codes_on_the_terminal(home, tmp_path):
    package = Publisher(tmp_path / "publisher").release({"a.md": "# Red \x1b[31m\n\nalarm \x1b]0;title\x07"})
    sag(home, "install", package)
    printed = sag(home, "search", "alarm")
    assert "alarm \\x1b]0;title\\x07" in printed
    assert "\x1b" not in printed


def test_redirected_output_is_utf8_whatever_the_code_page(home, publisher):
    sag(home, "install", publisher.release({"a.md": "# 报销\n\n需要发票。"}))
    command = [*COMMAND, "search", "发票", "--home", home.path]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "需要发票。" in printed.decode()


def test_columns_line_up_after_wide_characters(home, publisher):
    sag(home, "install", publisher.release())
    sag(home, "label", "handbook", "--name", "员工手册")
    header, row = sag(home, "list").splitlines()
    assert header.startswith("NAME      VERSION")
    assert row.startswith("员工手册  1.0.0")


def test_a_path_of_the_wrong_kind_is_explained(home, tmp_path):
    assert "octx create --from" in sag(home, "install", tmp_path, exit_code=1)
    assert sag(home, "install", tmp_path / "no", exit_code=2).startswith(f"error: {tmp_path / 'no'}: ")
    (tmp_path / "file").touch()
    assert "a home is a folder" in sag(home, "list", "--home", tmp_path / "file", exit_code=2)


@pytest.mark.parametrize("command", ["--help", "list", "install"])
def test_a_command_loads_no_heavy_library_that_it_does_not_use(home, publisher, command):
    arguments = [command, publisher.release(), "--no-embed"] if command == "install" else [command]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "OCTX_SAG_HOME": str(home.path)}
    done = subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"click", "numpy", "pydantic", "pyarrow", "openai", "fastapi"} == {"click"}


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"PK")])
def test_a_lost_or_damaged_kept_package_says_how_to_mend_it(home, publisher, tmp_path, harm):
    old = publisher.release()
    sag(home, "install", old)
    sag(home, "install", publisher.release(NEWER, "2.0.0"))
    for path in (home.path / "packages").iterdir():
        harm(path)
    assert "Install version 1.0.0 again" in sag(home, "rollback", "handbook", exit_code=1)
    assert "Install version 2.0.0 again" in sag(home, "export", "handbook", "-o", tmp_path / "out.octx", exit_code=1)
    sag(home, "install", old, "--confirm", "rollback")
    sag(home, "export", "handbook", "-o", tmp_path / "out.octx")
    assert (tmp_path / "out.octx").read_bytes() == old.read_bytes()
