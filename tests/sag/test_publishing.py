"""Carrier versions as Releases."""

import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest

import octx
from octx import OutputExistsError, open_octx
from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.changes import EXTENSION, REVISIONS_PATH, knowledge_changes
from octx_sag.workflows.carriers import main_text
from octx_sag.workflows.items import create_item, decide_revision, label_item
from octx_sag.workflows.publishing import list_releases, preview_release, publish_carrier
from octx_sag.workflows.relations import relate_items
from octx_sag.workflows.review import approve_draft, ignore_draft
from tests.sag.knowledge_builders import (
    bundle,
    carrier,
    content,
    draft_ids,
    every_form,
    package_bytes,
    retained,
    revised,
    saved,
)

SCHEMAS = Path(__file__).parents[2] / "schemas/org.octx.knowledge/1.0"
AWKWARD = ["../../etc/passwd", "index", "CON", "重试 策略", "Same", "Same", "a]b[c](d) `]`\n# x: y", "???", "𠀀" * 120]


@pytest.fixture
def publish(home, tmp_path):
    return lambda **options: publish_carrier(home, "retries", **{"output": tmp_path} | options)


def documents(release):
    with open_octx(release.output) as package:
        return {each.metadata["title"]: each.metadata["octx"]["document_id"] for each in package.iter_documents()}


def test_a_release_holds_documents_exact_revisions_and_the_carrier(home, publish, tmp_path):
    first, second, outside = retained(home, tags=["http"]), retained(home, "Jitter"), retained(home, "Outside")
    for target in (second, outside):
        relate_items(home, first.knowledge_id, "related", target.knowledge_id)
    carrier(home, first, second)
    release = publish()
    assert release.version == "1.0.0"
    assert release.created is True
    assert release.output == str(tmp_path / "retries-1.0.0.octx")
    assert (release.structure, "no Events" in release.structure_left_out) == (None, True)
    with open_octx(release.output) as package:
        assert "capabilities" not in package.manifest
        assert package.read_payload(f"{EXTENSION}/carrier/SKILL.md") == main_text(home, "retries").encode()
        records = {
            "carrier": [json.loads(package.read_payload(f"{EXTENSION}/carrier.json"))],
            "revision": list(package.iter_jsonl(REVISIONS_PATH)),
            "relation": list(package.iter_jsonl(f"{EXTENSION}/relations.jsonl")),
        }
    for name, found in records.items():
        for record in found:
            jsonschema.validate(record, json.loads((SCHEMAS / f"{name}.schema.json").read_bytes()))
    assert [(each["content"], each["digest"], each["document_id"]) for each in records["revision"]] == [
        (item.head.content.canonical(), item.head.digest, documents(release)[item.title]) for item in (first, second)
    ]
    assert records["relation"] == [
        {"source_id": first.knowledge_id, "type": "related", "target_id": second.knowledge_id}
    ]


def test_the_preview_is_every_file_as_it_is_published(home, publish):
    item = retained(home)
    carrier(home, item)
    preview = preview_release(home, "retries")
    assert list_releases(home, "retries") == []
    with open_octx(publish(expected=preview.token).output) as package:
        assert {f.path: f.text for f in preview.files} == {p: package.read_payload(p).decode() for p in package.files}
    preview = preview_release(home, "retries", bump="minor")
    revised(home, item, "Add jitter.")
    saved(home)
    with pytest.raises(Conflict):
        publish(bump="minor", expected=preview.token)


def test_ids_survive_edits_renames_and_absence(home, publish):
    edited, dropped = retained(home), retained(home, "Dropped")
    carrier(home, edited, dropped)
    first = publish()
    revised(home, edited, "Add jitter.", title="Renamed")
    saved(home, remove=[dropped.knowledge_id])
    publish(bump="major")
    saved(home, add=[dropped.knowledge_id])
    third = publish(bump="minor")
    assert (third.version, third.asset_id) == ("2.1.0", first.asset_id)
    assert documents(third) == {"Renamed": documents(first)["Backoff"], "Dropped": documents(first)["Dropped"]}
    carrier(home, dropped, name="other")
    other = publish_carrier(home, "other", output=Path(first.output).parent)
    assert other.asset_id != first.asset_id
    assert documents(other)["Dropped"] != documents(first)["Dropped"]


def test_unchanged_content_reuses_its_release_and_a_change_needs_a_higher_version(home, publish, tmp_path):
    item = retained(home)
    carrier(home, item)
    first = publish(version="1.2.0")
    for options in ({}, {"bump": "patch"}, {"version": "1.2.0"}, {"output": tmp_path / "deep/copy.octx"}):
        again = publish(**options)
        assert (again.created, again.package_digest) == (False, first.package_digest)
    revised(home, item, "Add jitter.")
    saved(home)
    for version in (None, "1.2.0", "1.1.9", "1.2.0+build", "1.2.0-rc.1", "1.3", "../1"):
        with pytest.raises(Refused, match="version"):
            publish(version=version)
    assert [publish(version=version).created for version in ("1.10.0-rc.1", "1.10.0")] == [True, True]
    assert Path(publish(number=1, output=tmp_path / "old.octx").output).read_bytes() == Path(first.output).read_bytes()
    assert [each.version for each in list_releases(home, "retries")] == ["1.2.0", "1.10.0-rc.1", "1.10.0"]


def test_another_file_at_the_output_is_kept(home, publish, tmp_path):
    carrier(home, retained(home))
    taken = tmp_path / "notes.txt"
    taken.write_text("Mine.")
    for releases in (0, 1):
        with pytest.raises(OutputExistsError):
            publish(output=taken)
        assert (taken.read_text(), len(list_releases(home, "retries"))) == ("Mine.", releases)
        publish()


def test_retention_is_checked_again_even_during_the_build(home, publish, tmp_path, monkeypatch):
    item = retained(home)
    carrier(home, item)
    build = octx.create_octx

    def discard_meanwhile(*arguments, **options):
        decide_revision(home, item.knowledge_id, "discard", expected_version=1)
        return build(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(octx, "create_octx", discard_meanwhile)
        for _ in range(2):
            with pytest.raises(Refused, match="not retained"):
                publish()
    assert list(tmp_path.glob("*octx*")) == []
    decide_revision(home, item.knowledge_id, "retain", expected_version=2)
    assert publish().version == "1.0.0"
    assert [each.status for each in list_releases(home, "retries")] == ["failed", "ready"]


def test_two_publishers_make_one_release(home, publish, tmp_path):
    carrier(home, retained(home))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda number: publish(output=tmp_path / f"{number % 2}.octx"), range(4)))
    assert sorted(result.created for result in results) == [False, False, False, True]
    assert len({result.package_digest for result in results}) == 1


@pytest.mark.parametrize("kind", ["skill", "prompt", "collection"])
def test_no_byte_of_a_package_is_private(home, publish, kind):
    selectors = [
        {"selector_type": "message", "message_ref": "CANARY-message"},
        {"selector_type": "external_ref", "source_ref": "https://canary.example/CANARY"},
    ]
    relation = {"target_kind": "draft", "target_id": "CANARY-b", "type": "related", "evidence_selector_indexes": [0]}
    secret = bundle({"type": "concept", "definition": "CANARY draft"}, title="CANARY title", tags=["CANARY tag"])
    first, second, ignored, pending = draft_ids(
        home,
        bundle(evidence_selectors=selectors, relations=[relation], tags=["CANARY old tag"]),
        bundle({"type": "concept", "definition": "CANARY edited out"}, client_bundle_id="CANARY-b"),
        secret,
        secret,
        request_id="CANARY-request",
        **dict.fromkeys(("conversation_ref", "reported_model", "reported_agent", "client_version"), "CANARY"),
        source_url="https://canary.example/c",
    )
    private = {"reason": "CANARY reason", "actor": "CANARY actor"}
    one = approve_draft(home, first, expected_version=1, **private).item
    two = approve_draft(home, second, expected_version=1, content=content(), **private).item
    ignore_draft(home, ignored, expected_version=1, **private)
    label_item(home, one.knowledge_id, remove=["CANARY old tag"], expected_version=1)
    revised(home, two, "CANARY discarded", **private)
    decide_revision(home, two.knowledge_id, "discard", expected_version=2, **private)
    revised(home, two, "PUBLIC words", **private)
    unselected = retained(home, "CANARY unselected")
    create_item(home, content("CANARY candidate"), topic="HTTP")
    for target in (two, unselected):
        relate_items(home, one.knowledge_id, "causes", target.knowledge_id, evidence="CANARY", actor="CANARY")
    carrier(home, topic="HTTP", kind=kind)
    revised(home, two, "CANARY unreviewed", retain=False)

    everything = package_bytes(publish().output)
    assert b"PUBLIC words" in everything
    for hidden in ("canary", first, pending, unselected.knowledge_id, str(home.path), f'"{one.head.actor}"'):
        assert hidden.lower().encode() not in everything.lower()


def awkward_carrier(home):
    items = [retained(home, title, title, tags=[title[:80]]) for title in AWKWARD]
    items += [create_item(home, content(form=form), retain=True) for form in every_form(lambda: "text")]
    carrier(home, *items, description="- [x](y)\n---\n# z")
    return items


def test_any_title_makes_a_safe_document(home, publish):
    items = awkward_carrier(home)
    release = publish()
    with open_octx(release.output) as package:
        assert sorted(each.metadata["title"] for each in package.iter_documents()) == sorted(i.title for i in items)
    names = [name for name in zipfile.ZipFile(release.output).namelist() if name.startswith("knowledge/")]
    assert all(name.count("/") == 1 and len(name.encode()) < 255 for name in names)
    assert release.notes == []


def test_the_peer_accepts_any_title(home, publish, peer):
    awkward_carrier(home)
    subprocess.run([peer, "validate", publish().output], check=True)


def test_changes_between_releases(home, publish):
    same, edited, tagged, removed, added = (retained(home, title) for title in "ABCDE")
    carrier(home, same, edited, tagged, removed)
    first = publish()
    revised(home, edited, "Add jitter.")
    label_item(home, tagged.knowledge_id, add=["new"], expected_version=1)
    saved(home, add=[added.knowledge_id], remove=[removed.knowledge_id])
    with open_octx(first.output) as old, open_octx(publish(bump="minor").output) as new:
        changes = [str(change) for change in knowledge_changes(old, new)]
    assert changes == ["revised: B (revision 1 to 2)", "relabelled: C", "added: E", "removed: D"]
