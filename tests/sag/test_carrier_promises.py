"""A saved carrier version stays what it was, adds nothing to an adopted skill, and carries no secret out."""

import json
import os
import sqlite3

import pytest

from octx import create_octx, open_octx, package_digest, repack_octx, unpack_octx
from octx_sag.errors import Conflict, Refused, SagError
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.carriers import CarrierChange, CarrierFile
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import create_carrier, main_text, preview_carrier
from octx_sag.workflows.deriving import derive_carrier
from octx_sag.workflows.items import decide_revision, get_item, list_items
from octx_sag.workflows.materializing import materialize_carrier
from octx_sag.workflows.publishing import list_releases, preview_release, publish_carrier
from octx_sag.workflows.relations import relate_items
from octx_sag.workflows.reminders import carrier_reminders
from octx_sag.workflows.sources import corrections, library, links
from tests.sag.knowledge_builders import carrier, retained, revised, saved
from tests.sag.made_up_secrets import GITHUB_TOKEN
from tests.sag.packages import files_of, found, sag
from tests.sag.skill_builders import tree, write_skill
from tests.sag.test_published_structure import extract, publish, records  # noqa: F401


@pytest.fixture
def colleague(tmp_path):
    with Home(tmp_path / "colleague") as opened:
        yield opened


def codes(home):
    return [reminder.code for reminder in carrier_reminders(home, "retries").reminders]


def forget_ties(home):
    """Make the saved versions as store schema 1 had them, and date all that has happened so far."""
    with sqlite3.connect(home.store_path) as db:
        db.execute("UPDATE carrier_versions SET record = json_remove(record, '$.ties')")
        db.execute("UPDATE library_revisions SET body = json_set(body, '$.created_at', '2020-01-01T00:00:00Z')")
        db.execute("UPDATE carrier_releases SET created_at = '2020-01-02T00:00:00Z'")


@pytest.mark.parametrize("is_old", [False, True])
def test_renaming_an_object_changes_no_saved_version(home, extract, publish, is_old):  # noqa: F811
    items = [extract("One"), extract("Two")]
    review = links.prepare_link(home, *(item.head.content.entity_ids[0] for item in items), confirm=True)
    suggestion = {"verdict": "same_object", "rationale": "Alike.", "mentions": ["a1", "b1"]}
    links.answer_link(home, review.review_id, json.dumps(suggestion))
    links.accept_link(home, review.review_id, reason="One cache.", confirm=True)
    carrier(home, *items)
    first = publish()
    if is_old:
        forget_ties(home)
    assert codes(home) == []
    assert not preview_carrier(home, "retries").changed

    [linked] = library.list_objects(home).items
    sag(home, "library", "describe", linked.object_id, "--label", "Proxy", "--reason", "Clearer.")
    assert codes(home) == ["entities_changed"] * 2
    os.unlink(first.output)
    assert publish().package_digest == first.package_digest
    assert len(preview_carrier(home, "retries").retied) == 2
    saved(home)
    assert codes(home) == []
    assert [entity["name"] for entity in records(publish(bump="minor"))[2]] == ["Proxy"]


def test_a_new_relation_waits_for_a_save(home, publish):  # noqa: F811
    one, other = retained(home), retained(home, "Jitter")
    carrier(home, one, other)
    publish()
    token = preview_carrier(home, "retries").token
    relate_items(home, one.knowledge_id, "related", other.knowledge_id)
    assert codes(home) == ["relations_changed"]
    assert preview_carrier(home, "retries").token != token
    assert not publish(bump="patch").created
    saved(home)
    assert publish(bump="patch").created


def test_stale_items_are_marked_and_can_be_listed_alone(home, extract):  # noqa: F811
    stale, _ = extract("One"), extract("Two")
    retained(home)
    corrections.correct_entity(home, stale.head.content.entity_ids[0], Correction(label="Proxy"), expected_version=1)
    assert {item.title: item.stale for item in list_items(home).items} == {"One": True, "Two": False, "Backoff": False}
    assert [item.title for item in list_items(home, stale=True, limit=1).items] == ["One"]
    assert get_item(home, stale.knowledge_id).stale
    assert "retained, stale" in sag(home, "knowledge", "list", "--stale")


def test_an_old_version_does_not_pass_for_new_knowledge(home, publish):  # noqa: F811
    item = retained(home)
    carrier(home, item)
    first = publish(request_id="r")
    revised(home, item, "Newer.")
    saved(home)
    assert publish(request_id="r").package_digest == first.package_digest
    with pytest.raises(Conflict, match="another request"):
        publish(request_id="r", bump="minor")
    publish(bump="minor")
    again = preview_release(home, "retries", number=1, bump="minor")
    assert again.version == "1.0.0"
    assert again.created is False
    assert again.superseded_by == "1.1.0"
    assert "get the older content" in publish(number=1, version="1.2.0").notes[-1]


@pytest.mark.parametrize(
    ("text", "cause"), [(GITHUB_TOKEN, "it holds a credential"), ("Be \u202enice", "hidden Unicode")]
)
def test_publishing_stops_with_the_place(home, publish, tmp_path, text, cause):  # noqa: F811
    files = [CarrierFile(path="SKILL.md", data=b""), CarrierFile(path="run.sh", data=f"set -e\n{text}\n".encode())]
    carrier(home, retained(home), files=files)
    with pytest.raises(Refused, match=f"run.sh:2: {cause}") as caught:
        publish()
    assert text not in caught.value.message
    assert list_releases(home, "retries") == []
    assert list(tmp_path.glob("*.octx")) == []


def test_a_credential_in_an_item_stops_a_collection(home, publish):  # noqa: F811
    carrier(home, retained(home, definition=f"Log in with {GITHUB_TOKEN} first."), kind="collection")
    with pytest.raises(Refused, match=r"knowledge/backoff-\w+\.md:\d+: it holds a credential"):
        publish()


def test_a_skill_with_no_items_is_adopted_as_it_is_and_can_be_searched(home, colleague, tmp_path):
    skill = write_skill(tmp_path / "src", "pdf", description="x" * 1100, files={"forms.md": "Flatten the widgets."})
    (skill / "SKILL.md").write_bytes(b"\xef\xbb\xbf" + (skill / "SKILL.md").read_bytes().replace(b"\n", b"\r\n"))
    assert "the description has 1100 characters" in sag(home, "carrier", "create", "pdf", "--from", skill)
    assert "Nothing has changed" in sag(home, "carrier", "save", "pdf", "--from", skill)
    import_octx(colleague, publish_carrier(home, "pdf", output=tmp_path).output, embed=False)
    assert found(colleague, "flatten widgets")[0] == "skill/forms.md"
    materialize_carrier(colleague, "pdf", tmp_path / "out")
    assert tree(tmp_path / "out/pdf") == tree(skill)
    assert derive_carrier(colleague, "pdf").pins == []

    saved(home, "pdf", add=[retained(home).knowledge_id], description="Fill forms.")
    assert "Wait longer" in main_text(home, "pdf")


def test_a_carrier_with_neither_items_nor_a_skill_is_refused(home):
    with pytest.raises(Refused, match="or a skill's folder to adopt"):
        create_carrier(home, "empty", "skill", CarrierChange(description="Nothing."))


@pytest.mark.parametrize("kind", ["skill", "prompt"])
def test_materialize_upgrades_but_spares_an_edit(home, colleague, tmp_path, kind):
    item = retained(home)
    carrier(home, item, kind=kind)
    main = tmp_path / ("out/retries/SKILL.md" if kind == "skill" else "out/retries.md")

    def deliver():
        import_octx(colleague, publish_carrier(home, "retries", output=tmp_path, bump="minor").output, embed=False)
        return materialize_carrier(colleague, "retries", tmp_path / "out")

    deliver()
    # A folder from before the home kept a ledger is known by its content.
    (colleague.path / "skills/materialized.json").unlink(missing_ok=True)
    revised(home, item, "Add jitter.")
    saved(home)
    assert "+Add jitter." in deliver().diff
    assert main.read_text() == main_text(home, "retries")

    main.write_text("Mine.")
    revised(home, item, "Add a cap.")
    saved(home)
    with pytest.raises(SagError, match=f"changed: {main.name}"):
        deliver()
    assert main.read_text() == "Mine."


def test_a_copy_whose_edit_was_saved_is_upgraded(home, tmp_path):
    item = retained(home)
    carrier(home, item)
    copy = tmp_path / "work/retries"
    materialize_carrier(home, "retries", copy.parent)
    (copy / "notes.md").write_text("Mine.")
    revised(home, item, "Add jitter.")
    sag(home, "carrier", "save", "retries", "--from", copy)
    assert materialize_carrier(home, "retries", copy.parent).changes == {"SKILL.md": "changed"}
    assert (copy / "notes.md").read_text() == "Mine."


def test_an_ignored_file_stays_out_of_a_carrier(home, tmp_path):
    skill = write_skill(tmp_path, "pdf", files={".gitignore": "local/\n", "local/notes.txt": "Private."})
    saved_version = sag(home, "carrier", "create", "pdf", "--from", skill, "--json")
    assert [file["path"] for file in saved_version["files"]] == ["SKILL.md"]
    assert carrier_reminders(home, "pdf").edited_copies == []


def test_a_use_is_a_record_of_its_own(home, tmp_path):
    carrier(home, retained(home))
    saved(home, description="Second.")
    for _ in range(2):
        materialize_carrier(home, "retries", tmp_path / "out")
    sag(home, "carrier", "used", "retries@1", "--where", "billing", "--note", "Helped.")
    uses = sag(home, "carrier", "uses", "retries", "--json")["uses"]
    assert [(use["number"], use["how"]) for use in uses] == [(2, "materialized"), (1, "reported")]
    first, _ = sag(home, "evaluation", "status", "retries", "--json")["versions"]
    assert [use["where"] for use in first["uses"]] == ["billing"]
    assert first["adoptions"] == first["evaluations"] == first["published"] == []


def with_unknown_data(package, folder):
    """The Package with a foreign extension, a foreign page, an attachment and unknown fields."""
    unpack_octx(package, folder)
    (folder / "extensions/com.example.notes/1.0").mkdir(parents=True)
    (folder / "extensions/com.example.notes/1.0/notes.bin").write_bytes(b"\0notes")
    (folder / "knowledge/extra.md").write_text("# Extra\n")
    record = folder / "extensions/org.octx.knowledge/1.0/carrier.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"mood": "calm"}))
    (folder.parent / "chart.svg").write_text("<svg/>")
    page = next(folder.glob("knowledge/jitter-*")).name
    attachments = [{"source": folder.parent / "chart.svg", "document": page}]
    create_octx(folder, output=folder.parent / "plain.octx", derive=True, attachments=attachments)
    manifest = json.loads((folder / "manifest.json").read_bytes()) | {"license": "MIT"}
    manifest["asset"]["owner"] = "Platform"
    manifest["release"]["built_by"] = "CI"
    manifest["release"]["package_digest"] = package_digest(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    repack_octx(folder, folder.parent / "unknown.octx")
    return folder.parent / "unknown.octx"


def test_deriving_keeps_unknown_data_and_names_the_rest(home, colleague, publish, tmp_path):  # noqa: F811
    carrier(home, retained(home), retained(home, "Jitter"))
    original = with_unknown_data(publish().output, tmp_path / "edited")
    import_octx(colleague, original, embed=False)
    derived = sag(colleague, "carrier", "derive", "retries", "--name", "ours", "--json")
    assert "release.built_by" in derived["not_kept"][0]
    assert "mood" in derived["not_kept"][1]
    for pin in derived["pins"]:
        decide_revision(colleague, pin["knowledge_id"], "retain", expected_version=1)
    first = files_of(publish_carrier(colleague, "ours", output=tmp_path).output)
    foreign = {path: data for path, data in files_of(original).items() if "/com." in path or "extra" in path}
    assert len(foreign) == 4
    assert foreign.items() <= first.items()

    saved(colleague, "ours", remove=[derived["pins"][1]["knowledge_id"]])
    with open_octx(publish_carrier(colleague, "ours", output=tmp_path, bump="minor").output) as package:
        assert [path for path in package.files if "attachments" in path] == []
        assert package.manifest["license"] == "MIT"
        assert package.manifest["asset"]["owner"] == "Platform"


def test_a_derived_export_keeps_unknown_data_too(home, colleague, publish, tmp_path):  # noqa: F811
    carrier(home, retained(home), retained(home, "Jitter"))
    import_octx(colleague, with_unknown_data(publish().output, tmp_path / "edited"), embed=False)
    exported = sag(colleague, "export", "retries", "--derive", "-o", tmp_path / "derived.octx", "--json")
    assert [note for note in exported["notes"] if "release.built_by" in note]
    with open_octx(exported["output"]) as package:
        assert package.manifest["license"] == "MIT"
        assert package.read_payload("extensions/com.example.notes/1.0/notes.bin") == b"\0notes"
