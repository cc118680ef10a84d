"""The draft, knowledge and carrier commands."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from octx_sag.cli import cli
from octx_sag.workflows.carriers import main_text
from octx_sag.workflows.drafts import list_drafts
from octx_sag.workflows.items import get_item, label_item, list_items
from octx_sag.workflows.relations import list_relations
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, proposal, request, retained, revised, set_editor
from tests.sag.packages import COMMAND, sag

DOCS = Path(__file__).parents[2] / "docs/reference"
CAUSAL = {
    "relations": [{"target_kind": "draft", "target_id": "card-1", "type": "causes", "evidence_selector_indexes": [0]}],
    "evidence_selectors": [{"selector_type": "message", "message_ref": "m1"}],
}


@pytest.fixture
def editor(monkeypatch, tmp_path):
    return lambda *arguments: set_editor(monkeypatch, tmp_path, *arguments)


def test_submit(home, tmp_path):
    first = sag(home, "draft", "submit", "-", "--json", input=json.dumps(request()))
    assert (list(first), first["created"]) == (["batch_id", "created", "drafts"], True)
    assert sag(home, "draft", "status", first["batch_id"], "--json")["status"] == "pending"
    file = tmp_path / "bad.json"
    file.write_text(json.dumps(request(bundle(title=""))))
    assert f"{file}: $.bundles[0].title" in sag(home, "draft", "submit", file, exit_code=1)
    error = sag(home, "draft", "submit", file, "--json", exit_code=1)["error"]
    assert (error["path"], error["problems"][0]["path"]) == (str(file), "$.bundles[0].title")


def test_each_decision_has_a_command(home):
    item, other = retained(home), retained(home, "Other")
    saved, causal, updated, merged, ignored = draft_ids(
        home, bundle(), bundle(**CAUSAL), bundle(resolution_proposal=proposal("update", item)), bundle(), bundle()
    )
    sag(home, "draft", "approve", saved[-8:])
    assert sag(home, "draft", "approve", causal, "--json", exit_code=3)["plan"]["relations"][0]["type"] == "causes"
    sag(home, "draft", "approve", causal, "--accept-relation", 0)
    label_item(home, item.knowledge_id, add=["moved"], expected_version=1)
    assert "--expect-target-version 2" in sag(home, "draft", "update", updated, exit_code=1)
    assert "now at version 2" in sag(home, "draft", "show", updated)
    assert "-# Backoff" in sag(home, "draft", "update", updated, "--expect-target-version", 2)
    sag(home, "draft", "merge", merged, exit_code=1)
    sag(home, "draft", "merge", merged, other.knowledge_id[-8:])
    sag(home, "draft", "ignore", ignored)
    statuses = [draft["status"] for draft in sag(home, "draft", "list", "--all", "--json")["drafts"]]
    assert statuses == ["saved", "saved", "updated", "merged", "ignored"]


def test_guided_review(home, editor):
    item = retained(home)
    targeted = bundle(resolution_proposal=proposal("update", item))
    draft_ids(home, bundle(), bundle(title="Effect", **CAUSAL), targeted, bundle(), bundle(), bundle(), bundle())
    editor("title: Idempotence", "title: Edited")
    answers = ["e", "s", "s", "y", "m", "no-such-item", "u", "", "y", "i", "n", "q"]
    assert "Still pending: 3." in sag(home, "draft", "review", input="\n".join(answers) + "\n")
    drafts = list_drafts(home, status=None).drafts
    assert [draft.status for draft in drafts] == ["saved", "saved", "updated", "ignored", *["pending"] * 3]
    [relation] = list_relations(home, drafts[1].knowledge_id)
    assert (relation.source_title, relation.target_title) == ("Effect", "Edited")


def test_editing(home, editor):
    item = retained(home).knowledge_id
    editor("key_points: []", "key_points: [NO: wait")
    output = sag(home, "knowledge", "edit", item, exit_code=1)
    assert "not valid YAML: line" in output
    assert "NO: wait" in next((home.path / "unsaved").iterdir()).read_text()
    editor("Wait longer", "等待: see #12, longer")
    assert "+等待: see #12, longer" in sag(home, "knowledge", "edit", item[-8:])
    assert "revision 2, candidate" in sag(home, "knowledge", "edit", item)
    assert sag(home, "knowledge", "retain", item, "--json")["status"] == "retained"
    sag(home, "knowledge", "discard", item, "--expect-version", 2, exit_code=1)
    as_yaml = sag(home, "knowledge", "show", item, "--revision", 1, "--yaml")
    sag(home, "knowledge", "edit", item, "--file", "-", input=as_yaml)
    assert sag(home, "knowledge", "diff", item, 1, 3) == "The content is the same.\n"


def test_a_change_made_while_the_editor_is_open_wins_and_the_edit_is_kept(home, editor):
    item = retained(home).knowledge_id
    meanwhile = [*COMMAND, "--home", str(home.path)]
    editor("Wait longer", "Typed", [*meanwhile, "knowledge", "tag", item, "theirs"])
    output = sag(home, "knowledge", "edit", item, exit_code=1)
    assert (get_item(home, item).revision, get_item(home, item).tags) == (1, ["theirs"])
    [kept] = (home.path / "unsaved").iterdir()
    assert str(kept) in output
    assert "+Typed each time." in sag(home, "knowledge", "edit", item, "--file", kept)


def test_add_tag_relate_and_find(home, editor):
    editor("title: ''\nsummary: ''", "title: Use SQLite\nsummary: One file.")
    added = sag(home, "knowledge", "add", "--kind", "decision", "--tag", "db", "--retain", "--json")["knowledge_id"]
    other = retained(home).knowledge_id
    sag(home, "knowledge", "tag", added, "db/embedded", "--remove", "db", "--topic", "Storage")
    sag(home, "knowledge", "relate", added, "related", other)
    assert "--related--> " in sag(home, "knowledge", "show", added)
    assert sag(home, "knowledge", "relate", added, "related", other, "--remove", "--json") == {"relations": []}
    assert (
        sag(home, "knowledge", "search", "one", "file", "--tag", "db", "--json") == list_items(home, "sqlite").to_dict()
    )
    assert "--offset 1" in sag(home, "knowledge", "list", "--limit", 1)
    assert "db/embedded" in sag(home, "knowledge", "labels")
    assert "## Use SQLite" in sag(home, "knowledge", "context", "storage")
    assert "retain revision 1" in sag(home, "knowledge", "history", added)


def test_text_cannot_control_the_terminal(home):
    text = "a\x1b[2J\x07b\nc"
    item = retained(home, text, text, topic=text, tags=[text], reason=text).knowledge_id
    [draft] = draft_ids(home, bundle(title=text, topic=text))
    sag(home, "carrier", "create", "retries", "--item", item, "--description", text)
    for command in (
        ("knowledge", "list"),
        ("knowledge", "show", item),
        ("knowledge", "history", item),
        ("draft", "show", draft),
        ("draft", "review"),
        ("carrier", "list"),
        ("carrier", "publish", "retries", "--dry-run"),
    ):
        output = sag(home, *command, input="q\n")
        assert "[2J" in output
        assert not {"\x1b", "\x07"} & set(output)
    assert len(sag(home, "knowledge", "list").splitlines()) == 2


def test_working_on_a_carrier(home, editor, tmp_path):
    item = retained(home)
    carrier(home, item)
    folder = Path(sag(home, "carrier", "materialize", "retries", tmp_path / "work", "--json")["path"])
    (folder / ".env").write_text("KEY=1")
    (folder / "notes.md").write_text("Mine.")
    assert "edited on disk" in sag(home, "carrier", "reminders")
    assert "Left out as hidden: .env" in sag(home, "carrier", "save", "retries", "--from", folder)
    assert "up to date" in sag(home, "carrier", "reminders")
    token = sag(home, "carrier", "preview", "retries", "--json")["token"]
    revised(home, item, "Add jitter.")
    sag(home, "carrier", "save", "retries", "--expect", token, exit_code=1)
    editor("# retries", "# Retrying")
    assert sag(home, "carrier", "save", "retries", "--edit", "--json")["saved"]
    assert not sag(home, "carrier", "save", "retries", "--json")["saved"]
    assert "# Retrying" in main_text(home, "retries")
    assert [len(each["files"]) for each in sag(home, "carrier", "history", "retries", "--json")["versions"]] == [
        1,
        2,
        2,
    ]
    assert "Wait longer" in sag(home, "carrier", "show", "retries", "--number", 1)
    published = sag(home, "carrier", "publish", "retries", "-o", tmp_path, "--json")
    assert published["package_digest"] in sag(home, "carrier", "releases", "retries")
    sag(home, "install", published["output"], "--no-embed")
    assert "Backoff" in sag(home, "carrier", "inspect", "retries")
    assert "candidates" in sag(home, "carrier", "derive", "retries", "--name", "ours")
    assert "1.0.0" in sag(home, "carrier", "materialize", "retries", tmp_path / "theirs", "--installed")


@pytest.mark.parametrize(
    ("group", "page"), [("draft", "knowledge-items"), ("knowledge", "knowledge-items"), ("carrier", "carriers")]
)
def test_every_command_is_documented(group, page):
    text = (DOCS / f"{page}.md").read_text("utf-8")
    assert [name for name in cli.get_command(None, group).commands if f"`{name}" not in text] == []


def test_help_loads_no_models():
    code = "import sys, octx_sag.cli.drafts, octx_sag.cli.carriers; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("kind", "source"), [("skill", "notes.md"), ("prompt", ".")])
def test_a_file_is_no_skill_and_a_folder_no_prompt(home, tmp_path, kind, source):
    (tmp_path / "notes.md").write_text("# Notes")
    printed = sag(home, "carrier", "create", "ours", "--kind", kind, "--from", tmp_path / source, exit_code=1)
    assert f"cannot be a {kind}" in printed


def test_printed_yaml_reads_back_as_the_same_content(home, tmp_path):
    item = retained(home, definition="A name in \u2067שלום\u2069, and \x1b[0m \x85 too.").knowledge_id
    (tmp_path / "item.yaml").write_text(sag(home, "knowledge", "show", item, "--yaml"), "utf-8")
    assert sag(home, "knowledge", "edit", item, "--file", tmp_path / "item.yaml", "--json")["revision"] == 1
