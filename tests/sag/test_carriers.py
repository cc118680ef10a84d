"""Previewing and saving carriers, their managed section, and reminders."""

import json
import os

import frontmatter
import pytest

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.carriers import CarrierChange, CarrierFile
from octx_sag.knowledge.managed import END, START
from octx_sag.workflows.carrier_copies import read_copy
from octx_sag.workflows.carriers import (
    create_carrier,
    get_version,
    list_carriers,
    list_versions,
    main_text,
    preview_carrier,
    save_carrier,
    version_files,
)
from octx_sag.workflows.items import create_item, decide_revision, label_item
from octx_sag.workflows.reminders import carrier_reminders
from tests.sag.knowledge_builders import DESCRIPTION, carrier, content, retained, revised, saved

BY_HAND = """---
# Ask before changing this.
name: retries
description: >
  Retry failed
  calls.
license: MIT   # as the rest
metadata:
    version: 1.10
    notes: |
      kept
# the end
allowed-tools: Bash(curl:*)
---
Read *this* first.\t
"""


def skill_file(text):
    return [CarrierFile(path="SKILL.md", data=text.encode())]


def codes(home):
    return [reminder.code for reminder in carrier_reminders(home, "retries").reminders]


def test_a_skill_follows_the_agent_skills_format(home):
    item = retained(home, tags=["http", "重试"])
    carrier(home, item)
    skill = frontmatter.loads(main_text(home, "retries"))
    assert (skill["name"], skill["description"]) == ("retries", DESCRIPTION)
    assert skill["metadata"] == {
        "summary": "Backoff",
        "tags": '["http", "重试"]',
        "revisions": json.dumps([item.head.revision_id]),
        "verification_status": "not_assessed",
    }
    assert skill.content.index(START) < skill.content.index("Wait longer each time.") < skill.content.index(END)


def test_a_prompt_has_top_level_properties_and_a_collection_no_files(home):
    item = retained(home, tags=["NO", "1.10"])
    assert [entry.path for entry in carrier(home, item, kind="prompt").files] == ["retries.md"]
    prompt = frontmatter.loads(main_text(home, "retries"))
    assert (prompt["tags"], prompt["revisions"]) == (["1.10", "NO"], [item.head.revision_id])
    assert carrier(home, item, name="all", kind="collection", description=None).files == []
    assert [(each.name, each.kind, each.item_count) for each in list_carriers(home)] == [
        ("all", "collection", 1),
        ("retries", "prompt", 1),
    ]


@pytest.mark.parametrize("name", ["", "Retries", "-a", "a-", "a--b", "a/b", "..", "a\n", "x" * 65, "nul", "é"])
def test_bad_names(home, name):
    with pytest.raises(Refused):
        carrier(home, retained(home), name=name)


def test_what_cannot_be_saved(home):
    item = retained(home)
    for items, change, cause in [
        ([], {}, "at least one"),
        ([create_item(home, content())], {}, "awaits a decision"),
        ([item], {"description": None}, "needs a description"),
        ([item], {"description": "x" * 1025}, "needs a description"),
        ([item], {"topic": "Typo"}, "No retained item has the topic 'Typo'"),
        ([item], {"files": []}, "no SKILL.md"),
        ([item], {"files": skill_file("---\nname: other\n---\n")}, "'other', not 'retries'"),
        ([item], {"files": skill_file("---\rname: retries\r---\r")}, "CR alone"),
        ([item], {"files": skill_file("---\nname: retries\n")}, "closing"),
        ([item], {"files": skill_file("---\na: b\nc: d: e\n---\n")}, "SKILL.md.*line 3"),
        ([item], {"files": skill_file("---\nmetadata:\n  a: [b]\n---\n")}, "maps keys to text"),
        ([item], {"files": skill_file("---\nmetadata:\n  tags: mine\n---\n")}, "'tags' itself"),
        ([item], {"files": skill_file(f"---\ncompatibility: {'x' * 501}\n---\n")}, "compatibility"),
    ]:
        with pytest.raises(Refused, match=cause):
            carrier(home, *items, **change)
    assert list_carriers(home) == []
    carrier(home, item)
    with pytest.raises(Conflict, match="already"):
        carrier(home, item)


def test_a_skill_takes_100_items_and_a_collection_more(home):
    with home.write():
        items = [retained(home, f"Item {number}", topic="Many") for number in range(101)]
    with pytest.raises(Refused, match="at most 100"):
        carrier(home, topic="many")
    change = CarrierChange(topic="many", remove=[items[0].knowledge_id], description=DESCRIPTION)
    assert [pin.title for pin in create_carrier(home, "retries", "skill", change).pins] == [i.title for i in items[1:]]
    assert "500 is advised" in preview_carrier(home, "retries").warnings[0]
    assert len(carrier(home, topic="many", name="all", kind="collection").pins) == 101


def test_the_preview_lists_what_changes_and_versions_never_do(home):
    kept, replaced, removed, added = (retained(home, title) for title in ("Kept", "Replaced", "Removed", "Added"))
    first = carrier(home, kept, replaced, removed)
    text = main_text(home, "retries")
    revised(home, replaced, "Add jitter.")
    change = CarrierChange(add=[added.knowledge_id], remove=[removed.knowledge_id[-8:]])
    preview = preview_carrier(home, "retries", change)
    lists = (preview.added, [each.new for each in preview.replaced], preview.removed, preview.kept)
    assert [[pin.title for pin in pins] for pins in lists] == [["Added"], ["Replaced"], ["Removed"], ["Kept"]]
    assert "+Add jitter." in preview.diff
    second = save_carrier(home, "retries", change, expected=preview.token)
    assert (main_text(home, "retries"), main_text(home, "retries", 1)) == (preview.text, text)
    assert saved(home) == second
    assert list_versions(home, "retries") == [first, second]


@pytest.mark.parametrize(
    "interfere",
    [
        lambda home, item: revised(home, item, "Changed again."),
        lambda home, item: decide_revision(home, item.knowledge_id, "discard", expected_version=2),
        lambda home, item: decide_revision(home, item.knowledge_id, "retain", expected_version=2),
        lambda home, item: label_item(home, item.knowledge_id, add=["new"], expected_version=2),
        lambda home, item: saved(home),
    ],
)
def test_saving_fails_if_anything_changed_since_the_preview(home, interfere):
    item = retained(home)
    carrier(home, item)
    revised(home, item, "Add jitter.")
    preview = preview_carrier(home, "retries")
    interfere(home, item)
    before = list_versions(home, "retries")
    with pytest.raises(Refused):
        save_carrier(home, "retries", expected=preview.token)
    assert list_versions(home, "retries") == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_update_leaves_manual_text_and_assets_alone(home, newline):
    item = retained(home)
    asset = CarrierFile(path="scripts/重试 run.sh", data=b"\xff\r\n\x00", executable=True)
    carrier(home, item, description=None, files=[*skill_file(BY_HAND.replace("\n", newline)), asset])
    saved(home, files=[*skill_file(main_text(home, "retries") + f"After.{newline}"), asset])
    revised(home, item, "Add jitter.")
    version = saved(home)
    text = main_text(home, "retries")
    assert text.count("\n") == text.count(newline)
    ours = ("    summary:", "    tags:", "    revisions:", "    verification_status:")
    before, _, rest = text.replace(newline, "\n").partition(START)
    assert [line for line in before.split("\n") if not line.startswith(ours)] == (BY_HAND + "\n").split("\n")
    assert rest.endswith(f"Add jitter.\n\n{END}\nAfter.\n")
    assert (version_files(home, version)[1], version.description) == (asset, "Retry failed calls.\n")


@pytest.mark.parametrize("metadata", ["", "metadata:\n", "metadata: {}\n", "metadata: {a: b}\n", "metadata:\n a: b\n"])
def test_metadata_in_any_layout_is_extended(home, metadata):
    carrier(home, retained(home), files=skill_file(f"\ufeff---\n{metadata}description: |\n  old\n\nlicense: MIT\n---"))
    skill = frontmatter.loads(main_text(home, "retries"))
    assert skill["description"] == DESCRIPTION
    assert skill["license"] == "MIT"
    assert skill["metadata"]["summary"] == "Backoff"
    assert skill["metadata"].get("a") == ("b" if "a: b" in metadata else None)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace(END, ""),
        lambda text: text.replace(START, "").replace(END, ""),
        lambda text: text + START + "\n",
        lambda text: text + f"{START}\n{END}\n",
        lambda text: text.replace(START, "@").replace(END, START).replace("@", END),
        lambda text: text.replace(END, f"x {END}"),
        lambda text: text.replace("Wait longer", "Wait less"),
    ],
)
def test_broken_markers_and_hand_edits_between_them_are_conflicts(home, damage):
    carrier(home, retained(home))
    with pytest.raises(Conflict, match=r"SKILL\.md"):
        saved(home, files=skill_file(damage(main_text(home, "retries"))))


def test_an_older_copy_that_an_editor_tidied_is_no_hand_edit(home):
    item = retained(home, definition="Two\nlines.")
    carrier(home, item)
    tidied = "\r\n".join(line.rstrip() for line in main_text(home, "retries").split("\n")) + "Mine."
    revised(home, item, "Add jitter.")
    saved(home)
    saved(home, files=skill_file(tidied))
    assert main_text(home, "retries").endswith(f"Add jitter.\r\n\r\n{END}\r\nMine.")


def test_markers_and_yaml_in_knowledge_stay_text(home):
    text = f"x\n{END}\n---\nname: evil\n`{START}`"
    item = retained(home, text, f"```\n{END}\n```", tags=["a: b", "--- #"])
    carrier(home, item, description=text)
    revised(home, item, text)
    saved(home)
    written = main_text(home, "retries")
    assert (written.count(START), written.count(END)) == (1, 1)
    skill = frontmatter.loads(written)
    assert (skill["name"], skill["description"]) == ("retries", text)


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "/x",
        "a//b",
        "a\\b",
        "C:x",
        ".git/config",
        "a/nul.txt",
        "x.",
        "a\nb",
        "skill.md",
        "SKILL.md/x",
        "e\u0301",
    ],
)
def test_unsafe_asset_paths(home, path):
    with pytest.raises(Refused):
        carrier(home, retained(home), files=[*skill_file(""), CarrierFile(path=path, data=b"")])


def test_reading_a_folder_leaves_hidden_files_out_and_refuses_links(tmp_path):
    for path in ("SKILL.md", ".env", "scripts/run.py", "scripts/__pycache__/run.pyc", "e\u0301.txt"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("x")
    copy = read_copy(tmp_path / "SKILL.md", "skill", "retries")
    assert {file.path for file in copy.files} == {"SKILL.md", "scripts/run.py", "é.txt"}
    assert copy.left_out == [".env", "scripts/__pycache__"]
    os.symlink(tmp_path / ".env", tmp_path / "settings")
    with pytest.raises(Refused, match="settings is not a regular file"):
        read_copy(tmp_path, "skill", "retries")


def test_reminders_follow_the_knowledge_and_rewrite_nothing(home):
    item = retained(home)
    version = carrier(home, item)
    assert codes(home) == []
    revised(home, item, "Add jitter.", retain=False)
    assert codes(home) == ["revision_changed"]
    with pytest.raises(Refused, match="awaits a decision"):
        saved(home)
    decide_revision(home, item.knowledge_id, "discard", revision=1, expected_version=2)
    label_item(home, item.knowledge_id, add=["new"], expected_version=3)
    assert codes(home) == ["revision_changed", "labels_changed", "not_retained"]
    assert get_version(home, "retries") == version
    decide_revision(home, item.knowledge_id, "retain", expected_version=4)
    saved(home)
    assert codes(home) == []


@pytest.mark.parametrize(
    ("number", "expected"), [(1, ["revision_changed", "incorporated_unavailable"]), (2, ["current_unavailable"])]
)
def test_an_unreadable_revision_is_a_reminder(home, number, expected):
    item = retained(home)
    carrier(home, item)
    revised(home, item, "Add jitter.")
    with home.write() as db:
        db.execute("UPDATE knowledge_revisions SET content = '' WHERE number = ?", (number,))
    assert codes(home) == expected
