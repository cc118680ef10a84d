"""What producers write: structure, vectors, attachments and conversations; and how two Releases differ."""

import hashlib
import json
import os
from pathlib import Path

import pytest

import octx
from tests.core.builders import (
    MODEL,
    PROSE,
    documents,
    entries,
    notes,
    pack,
    release,
    rezip,
    structured_workspace,
    tree,
    write,
)

MESSAGE = {
    "sender_id": "u1",
    "sender_name": "User *one*",
    "type": "text",
    "timestamp": 1,
    "content": "hi\n# 你好",
    "x": [1],
}
CHAT = {"conversation_id": "chat-1", "name": 'A "chat": yes', "source": "test", "messages": [MESSAGE]}


@pytest.mark.parametrize(("target", "rules"), [("chunks", "core"), ("chunk.content", "sag")])
def test_structure_and_vectors_come_back_as_written(target, rules):
    records = structured_workspace(1500, target, dimensions=512)
    result = octx.create_octx("ws")
    assert (result.report.rules, result.report.fully_validated) == (rules, True)
    assert bool(notes(result, "SAG_WOULD_REFUSE")) == (rules == "core")
    with octx.open_octx(result.output) as package:
        assert {name: list(getattr(package, f"iter_{name}")()) for name in records} == records
        table = package.read_vector_table(target.replace(".", "_"))
        assert [batch.num_rows for batch in package.iter_vector_batches(target)] == [1024, 476]
    assert table["record_id"].to_pylist() == [chunk["id"] for chunk in records["chunks"]]
    assert table["vector"][1499].as_py() == [1499.5] * 512


def test_role_profiles_get_their_coverage_hashes_and_policy():
    records = structured_workspace()
    link = records["event_entities"][0]
    octx.write_vectors(
        "ws", "event_entity.relation", [(f"event_entity:{link['event_id']}:{link['entity_id']}", [1])], MODEL
    )
    octx.write_vectors("ws", "entity.name", [(entity["id"], [1, 2]) for entity in records["entities"]], {})
    with octx.open_octx(octx.create_octx("ws").output) as package:
        names, relations = json.loads(package.read_payload("vectors/profiles.json"))["profiles"]
        hashes = package.read_vector_table("event_entity_relation")["input_sha256"].to_pylist()
    assert names["coverage"] == "complete"
    assert names["reuse_policy"] == "rebuild_required"
    assert relations["coverage"] == "partial"
    assert hashes == [hashlib.sha256(b"Event 0\n\nThing 0").hexdigest()]


def test_a_profile_with_no_model_or_dimensions_is_packed_for_rebuilding():
    structured_workspace(target="chunk.content")
    declaration = json.loads(Path("ws/vectors/profiles.json").read_bytes())
    declaration["profiles"][0] |= {"dimensions": None}
    write(Path("ws"), {"vectors/profiles.json": json.dumps(declaration)})
    (profile,) = json.loads(entries(octx.create_octx("ws").output)["vectors/profiles.json"])["profiles"]
    assert profile["reuse_policy"] == "rebuild_required"
    assert profile["dimensions"] == 3
    assert "model" not in profile


@pytest.mark.parametrize(
    ("target", "rows", "declaration", "words"),
    [
        ("chunk.content", lambda ids: [(ids[0], [1])], MODEL, "one vector layout"),
        ("chunks", lambda ids: [(ids[0], [1])], MODEL, "every one"),
        ("chunks", lambda ids: [(ids[0], [1]), (ids[0], [1])], MODEL, "repeated"),
        ("chunks", lambda ids: [(ids[0], [1]), (ids[1], [1, 2])], MODEL, "2 numbers"),
        ("chunks", lambda ids: [(ids[0], [1])], MODEL | {"apiKey": "secret"}, "credential"),
        ("events", lambda ids: [(ids[0], [1])], MODEL | {"model": "other"}, "another configuration"),
    ],
)
def test_bad_vectors_are_refused_and_change_nothing(target, rows, declaration, words):
    ids = [chunk["id"] for chunk in structured_workspace(target="chunks")["chunks"]]
    before = tree(Path("ws"))
    with pytest.raises(octx.OctxUsageError, match=words):
        octx.write_vectors("ws", target, rows(ids), declaration)
    assert tree(Path("ws")) == before


def test_structure_is_replaced_whole_or_not_at_all():
    records = structured_workspace()
    before = tree(Path("ws"))
    with pytest.raises(octx.OctxUsageError):
        octx.write_structure("ws", **records | {"chunks": [], "event_entities": [{"weight": float("nan")}]})
    assert tree(Path("ws")) == before


def test_capabilities_are_kept_or_cleared():
    structured_workspace()
    declared = [
        list(octx.create_octx("ws", bump="patch", capabilities=asked).report.capabilities)
        for asked in (None, None, {}, None)
    ]
    assert declared == [["sag-structured"], ["sag-structured"], [], []]
    assert Path("ws/data/chunks.jsonl").exists()


def test_what_sag_would_refuse_is_named():
    records = structured_workspace()
    records["entities"][1]["name"] = "THING 0"
    records["events"][0]["category"] = "c" * 51
    records["event_entities"][1]["weight"] = 10
    records["chunk_events"].append({"chunk_id": records["chunks"][1]["id"], "event_id": records["events"][0]["id"]})
    octx.write_structure("ws", **records)
    result = octx.create_octx("ws")
    expected = [
        ("data/entities.jsonl", 2),
        ("data/events.jsonl", 1),
        ("data/events.jsonl", 1),
        ("relations/event-entities.jsonl", 2),
    ]
    assert sorted((note.path, note.line) for note in result.notes) == expected
    assert octx.sag_refusals(result.output) == result.notes


def test_attachments_stay_with_their_document():
    write(Path(), {"report.pdf": b"%PDF"})
    declared = [{"source": "report.pdf", "document": "a.md", "name": "in/r.pdf", "mime_type": "application/pdf"}]
    first = pack({"a.md": PROSE, "b.md": "# B\n"}, attachments=declared)
    a, b = first.document_ids.values()
    unpacked = tree(octx.unpack_octx(first.output, "out", by_document=True))
    index = [json.loads(line) for line in unpacked["documents/index.jsonl"].splitlines()]
    assert [(entry["kind"], entry["path"]) for entry in index] == [
        ("attachment", f"documents/{a}/in/r.pdf"),
        ("document", f"documents/{b}/b.md"),
    ]
    assert all(unpacked[entry["path"]] == unpacked[entry["payload"]] for entry in index)

    os.rename("docs/a.md", "docs/moved.md")
    with octx.open_octx(release().output) as package:
        assert [(entry["document_id"], entry["mime_type"]) for entry in octx.attachments.extract(package)] == [
            (a, "application/pdf")
        ]
    os.unlink("docs/moved.md")
    assert set(entries(release().output)) == {"manifest.json", "knowledge/b.md"}


@pytest.mark.parametrize("change", [{"document": "nope.md"}, {"source": "nope"}, {"name": "../x"}, {"source": None}])
def test_a_bad_attachment_is_named(change):
    with pytest.raises(octx.OctxUsageError, match="attachment 1"):
        pack({"a.md": ""}, attachments=[{"source": "docs/a.md", "document": "knowledge/a.md"} | change])


def test_conversations_round_trip_and_outlive_releases():
    first = pack({"a.md": ""}, conversations=[CHAT])
    page = documents(first)["chat-1.md"]
    assert page.metadata["type"] == "Conversation"
    assert page.metadata["title"] == CHAT["name"]
    assert page.metadata["octx"]["conversation_id"] == "chat-1"
    assert "> # 你好" in page.body
    assert release(bump=None).package_digest == first.package_digest
    longer, other = CHAT | {"messages": [MESSAGE, MESSAGE]}, CHAT | {"conversation_id": "chat-2"}
    release(conversations=[other])
    second = release(conversations=[longer])
    assert documents(second)["chat-1.md"].id == page.id
    with octx.open_octx(second.output) as package:
        assert octx.conversation.extract(package) == [longer, other]


@pytest.mark.parametrize(
    "change", [{"conversation_id": "../x"}, {"conversation_id": "a"}, {"messages": [{}]}, {"name": 1}]
)
def test_a_bad_conversation_is_named(change):
    with pytest.raises(octx.OctxUsageError, match="conversation"):
        pack({"a.md": ""}, conversations=[CHAT | change])


def test_diff_compares_documents_by_id():
    old = pack({"moved.md": PROSE, "edited.md": "one\ntwo\n", "gone.md": "# Gone\n", "same.md": "same"})
    os.rename("docs/moved.md", "docs/there.md")
    os.unlink("docs/gone.md")
    write(Path("docs.octx-workspace"), {"extensions/com.example/1.0/x": "x"})
    new = pack({"edited.md": "one\n2\n", "new.md": "Brand new words."}, bump="minor")
    diff = octx.diff_octx(old.output, new.output, text=True)
    assert {how: [entry["path"][10:] for entry in found] for how, found in diff.documents.items()} == {
        "added": ["new.md"],
        "removed": ["gone.md"],
        "moved": ["there.md"],
        "edited": ["edited.md", "there.md"],  # its title came from its name
    }
    assert diff.documents["moved"][0]["document_id"] == old.document_ids["knowledge/moved.md"]
    assert "-two\n+2\n" in diff.documents["edited"][0]["diff"]
    assert diff.extensions["added"] == ["extensions/com.example/1.0/x"]
    assert diff.same_asset is True
    assert diff.release_conflict is False
    assert diff.identical is False


def test_diff_names_the_records_and_vectors_to_reindex():
    records = structured_workspace(3, "chunk.content")
    old = octx.create_octx("ws")
    ids = [chunk["id"] for chunk in records["chunks"]]
    records["chunks"][1]["text"] = "Changed"
    records["events"] = [dict(reversed(event.items())) for event in reversed(records["events"])]
    pair = [records["events"][0]["id"], records["entities"][0]["id"]]
    records["event_entities"].append({"event_id": pair[0], "entity_id": pair[1]})
    octx.write_structure("ws", **records)
    octx.write_vectors("ws", "chunk.content", [(ids[0], [0.5] * 3), (ids[1], [9] * 3)], MODEL)
    diff = octx.diff_octx(old.output, octx.create_octx("ws", bump="minor").output)
    changes = {
        (kind, how): found for kind, all_found in diff.records.items() for how, found in all_found.items() if found
    }
    assert changes == {("chunks", "changed"): [ids[1]], ("event_entities", "added"): [pair]}
    assert diff.vectors == {
        "chunk.content": {"added": [], "removed": [ids[2]], "changed": [ids[1]], "declaration_changed": True}
    }


def test_diff_flags_a_release_conflict():
    first = pack({"a.md": ""})
    files = entries(first.output)
    manifest = json.loads(files["manifest.json"]) | {"note": "another"}
    manifest["release"]["package_digest"] = octx.package_digest(manifest)
    assert octx.diff_octx(
        first.output, rezip("twin.octx", files | {"manifest.json": json.dumps(manifest)})
    ).release_conflict
    assert not octx.diff_octx(first.output, first.workspace).release_conflict


def test_a_conversation_needs_only_an_id_and_content():
    result = pack({"a.md": ""}, conversations=[{"conversation_id": 7, "messages": ({"content": "hi"},)}])
    assert "> hi" in documents(result)["7.md"].body


def test_notes_added_to_a_conversation_page_are_not_overwritten():
    pack({"a.md": ""}, conversations=[CHAT])
    page = Path("docs.octx-workspace/knowledge/chat-1.md")
    page.write_bytes(page.read_bytes() + b"My notes.\n")
    with pytest.raises(octx.OctxValidationError, match="edited by hand"):
        release(conversations=[CHAT])
    assert documents(release())["chat-1.md"].body.endswith("My notes.\n")


def test_a_linked_image_does_not_replace_an_attachment():
    write(Path(), {"original.png": b"original"})
    pack(
        {"a.md": "![](i.png)", "i.png": b"small"},
        attachments=[{"source": "original.png", "document": "a.md", "name": "i.png"}],
    )
    for images in (True, False):
        assert b"original" in entries(release(images=images).output).values()
