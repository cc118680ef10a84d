"""What both programs promise on the command line: help, documented options, usage errors and completion."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from octx.cli.arguments import COMMANDS
from octx_sag.cli import cli
from tests import command_reference
from tests.core.builders import ROOT

OCTX = [sys.executable, "-m", "octx"]
SAG = [sys.executable, "-c", "from octx_sag.cli import main; main()"]
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")


def run(program, *arguments):
    return subprocess.run([*program, *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_octx_is_in_its_section_of_the_manual(command):
    page = (ROOT / "docs/reference/cli.md").read_text("utf-8")
    opening, *sections = page.split("\n## ")
    [section] = [text for text in sections if text.startswith(f"{command}\n")]
    usage = run(OCTX, command, "--help").stdout.split("\n\n")[0]
    assert set(OPTION.findall(usage)) - set(OPTION.findall(opening + section)) == {"-h"}


def test_every_command_and_option_of_octx_sag_has_help():
    unexplained = []
    for name, command in command_reference.commands("octx-sag", cli):
        if not command.help:
            unexplained.append(name)
        unexplained += [f"{name} {each.opts[0]}" for each in command_reference.own_options(command) if not each.help]
    assert unexplained == []


def test_the_manual_has_every_command_and_option_of_octx_sag():
    page = command_reference.PAGE.read_text("utf-8")
    assert page == command_reference.render(), "run: python -m tests.command_reference"
    assert [option.opts[0] for option in cli.params if option.opts[0] not in page] == []


def test_help_lists_each_command_once_with_the_everyday_ones_first():
    text = run(SAG, "--help").stdout
    listed = re.findall(r"(?m)^  ([a-z]+)  ", text.split("\nEveryday:")[1])
    assert listed[:2] == ["install", "search"]
    assert listed == cli.list_commands(None)
    assert "...\n" not in text.split("\n", 1)[1]


def test_help_loads_no_heavy_library():
    script = "import sys; from octx_sag.cli import cli; cli(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = set(run([sys.executable, "-c", script]).stdout.split())
    assert "octx_sag.cli.serve" in loaded
    assert loaded & {"numpy", "pydantic", "fastapi", "openai", "pyarrow", "requests"} == set()


@pytest.mark.parametrize(
    ("program", "arguments", "cause"),
    [
        (OCTX, "validate --json", "PKG"),
        (OCTX, "validate x --wrong --json", "--wrong"),
        (OCTX, "wrong --json", "wrong"),
        (SAG, "install --json", "SOURCE"),
        (SAG, "list --wrong --json", "--wrong"),
        (SAG, "wrong --json", "wrong"),
        (SAG, "serach x --json", "Did you mean `octx-sag search`?"),
        (SAG, "create --json", "use `octx`"),
        (SAG, "--wrong list --json", "--wrong"),
        (SAG, "draft wrong --json", "octx-sag draft --help"),
        (SAG, "search x -k many --json", "many"),
        (SAG, "search --json", "QUERY"),
    ],
)
def test_a_usage_error_is_json_on_request(program, arguments, cause):
    done = run(program, *arguments.split())
    assert done.returncode == 2
    assert done.stderr == ""
    error = json.loads(done.stdout)["error"]
    assert error.keys() == {"code", "message"}
    assert error["code"] == "OCTX_USAGE_ERROR"
    assert cause in error["message"]


def test_a_query_for_the_word_json_does_not_ask_for_json():
    done = run(SAG, "search", "--wrong", "--", "--json")
    assert done.stdout == ""
    assert "--wrong" in done.stderr


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("roll", "rollback"),
        ("carrier mat", "materialize"),
        ("install --no-e", "--no-embed"),
        ("install --rules s", "sag"),
        ("install handb", "-o default"),  # bash's own completion of file names
    ],
)
def test_tab_completes_in_bash(line, offered, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = f"""
        eval "$(octx-sag completion bash)"
        compopt() {{ echo "$@"; }}
        COMP_WORDS=(octx-sag {line}); COMP_CWORD={len(line.split())}
        _octx_sag_completion octx-sag
        echo "${{COMPREPLY[@]}}"
    """
    assert run(["bash", "-c", script]).stdout.strip() == offered
