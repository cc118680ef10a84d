"""The `octx` command, run as a user runs it."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.core.builders import ROOT, STATE, entries, pack, rezip, run, run_json, write
from tests.core.test_producing import CHAT

ESCAPE = "\x1b]0;owned\x07\x9b2J"


def on_terminal(*arguments):
    pty = pytest.importorskip("pty", reason="this system has no pseudo-terminals", exc_type=ImportError)
    leader, follower = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run([sys.executable, "-m", "octx", *arguments], stdout=follower, stderr=follower, env=environment)
    shown = os.read(leader, 65536).decode()
    os.close(leader)
    os.close(follower)
    return shown


def test_a_first_session():
    write(Path("docs"), {"a.md": "# A\n", "b.mdx": "# B\n", ".c.md": ""})
    first = run("create", "--from", "docs").stdout
    for words in (
        "added (2)",
        "b.mdx: renamed to b.md",
        "left out: hidden (1)",
        "new Asset",
        str(STATE),
    ):
        assert words in first
    write(Path("docs"), {"a.md": "# A\nMore.\n"})
    assert "nothing written" in run("create", "docs.octx-workspace", "--bump", "minor", "--dry-run").stdout
    code, second = run_json("create", "docs.octx-workspace", "--bump", "minor")
    assert code == 0
    assert second["summary"]["changed"] == ["knowledge/a.md"]
    assert second["validation"]["valid"] is True

    assert "Nothing was validated" in run("inspect", "docs-1.1.0.octx", "--files").stdout
    _, summary = run_json("inspect", "docs-1.1.0.octx")
    assert summary["archive_digest"] == "sha256:" + hashlib.sha256(Path("docs-1.1.0.octx").read_bytes()).hexdigest()
    assert run("validate", "docs-1.1.0.octx", "--expect-digest", second["package_digest"]).returncode == 0
    assert run("validate", "docs-1.0.0.octx", "--expect-digest", second["package_digest"]).returncode == 1
    assert "+More." in run("diff", "docs-1.0.0.octx", "docs-1.1.0.octx", "--text").stdout
    assert run_json("unpack", "docs-1.1.0.octx", "out")[0] == 0
    assert run("cat", "docs-1.1.0.octx", "knowledge/a.md").stdout == Path("out/knowledge/a.md").read_text()
    assert run_json("repack", "out", "-o", "again.octx")[1]["package_digest"] == second["package_digest"]
    assert run_json("recover", "again.octx", "rescued", "-o", "rescued.octx")[1]["asset_id"] != second["asset_id"]


def test_conversations_and_attachments_come_from_files_as_people_save_them():
    attachment = [{"source": "chat.json", "document": "knowledge/chat-1.md"}]
    write(
        Path(),
        {"chat.json": json.dumps(CHAT).encode("utf-8-sig"), "files.json": json.dumps(attachment).encode("utf-16")},
    )
    assert (
        run("create", "ws", "--conversation", "chat.json", "--attachments", "files.json", "-o", "c.octx").returncode
        == 0
    )
    assert run_json("decode", "c.octx", "--conversations") == (0, [CHAT])
    assert json.loads(run("decode", "c.octx", "--conversations").stdout) == [CHAT]


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        ("validate nope.octx", 2, "OPEN_ERROR"),
        ("inspect nope.octx", 2, "IO_ERROR"),
        ("inspect docs/a.md", 1, "ARCHIVE_INVALID"),
        ("unpack bad.octx out", 1, "VALIDATION_ERROR"),
        ("unpack docs-1.0.0.octx docs", 2, "IO_ERROR"),
        ("cat bad.octx knowledge/a.md", 1, "FILE_DIGEST_MISMATCH"),
        ("cat docs-1.0.0.octx nope.md", 2, "FILE_NOT_LISTED"),
        ("diff docs-1.0.0.octx bad.octx", 1, "VALIDATION_ERROR"),
        ("inspect docs-1.0.0.octx --limit entries=1", 1, "RESOURCE_LIMIT"),
        ("validate docs-1.0.0.octx --limit nope=1", 2, "USAGE_ERROR"),
        ("validate docs-1.0.0.octx --limit entries=0", 2, "USAGE_ERROR"),
        ("validate --nope", 2, "USAGE_ERROR"),
        ("create docs", 2, "WORKSPACE_INVALID"),
        ("create --from nope", 2, "SOURCE_INVALID"),
        ("create --from docs --version v1.2.0", 2, "VERSION_INVALID"),
        ("create --from docs --name other", 2, "RELEASE_VERSION_REQUIRED"),
        ("create --from docs --attachments docs/a.md", 2, "USAGE_ERROR"),
        ("create --from docs -o docs/a.md/x.octx", 2, "IO_ERROR"),
    ],
)
def test_each_failure_has_its_exit_code_and_error(arguments, status, code):
    rezip("bad.octx", entries(pack({"a.md": "# A\n"}).output) | {"knowledge/a.md": "changed"})
    exit_code, output = run_json(*arguments.split())
    assert (exit_code, output["error"]["code"]) == (status, f"OCTX_{code}")
    assert ("validation" in output) == (code == "VALIDATION_ERROR")
    text = run(*arguments.split())
    assert (text.returncode, text.stdout) == (status, "") and text.stderr.startswith("error: ")


def test_the_report_has_stable_keys_and_colour_only_on_a_terminal():
    rezip("bad.octx", entries(pack({"a.md": ""}).output) | {"knowledge/a.md": "changed"})
    code, report = run_json("validate", "bad.octx")
    assert (code, list(report)) == (
        1,
        ["valid", "fully_validated", "format", "capabilities", "issues", "rules", "package_digest"],
    )
    text = run("validate", "bad.octx").stdout
    assert "\x1b" not in text and "knowledge/a.md" in text and "fix: " in text
    assert "\x1b[1;31minvalid" in on_terminal("validate", "bad.octx")


def test_text_from_a_package_cannot_drive_the_terminal():
    old = pack({f"{ESCAPE}.md": "x", "a.md": "x"}, name=ESCAPE, output="old.octx")
    pack(
        {"a.md": f"{ESCAPE}[x]({ESCAPE[4:]}.md)"},
        bump="minor",
        output="new.octx",
        conversations=[CHAT | {"name": ESCAPE}],
    )
    rezip("bad.octx", entries(old.output) | {f"{ESCAPE}\nvalid": "", f"knowledge/{ESCAPE}.md": "changed"})
    commands = ["inspect new.octx --files", "validate bad.octx", "unpack bad.octx out", "cat new.octx knowledge/a.md"]
    commands += ["diff old.octx new.octx --text", "decode new.octx --conversations", "create --from docs --dry-run"]
    for command in commands:
        shown = on_terminal(*command.split())
        assert "owned" in shown and not {"\x07", "\x9b"} & set(shown) and "\x1b]" not in shown, command
        assert "\nvalid" not in shown


def test_output_survives_a_narrow_encoding():
    pack({"知识.md": ""})
    done = run("inspect", "docs-1.0.0.octx", "--files", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "\\u77e5" in done.stdout


def test_the_producer_and_the_consumer_examples_run():
    package = run(ROOT / "examples/producer.py", ".", command=[sys.executable]).stdout.strip()
    output = run(ROOT / "examples/consumer.py", package, command=[sys.executable]).stdout
    assert "event: Who may stop a release -> Pager Rota" in output and "reusable vectors: 2" in output
