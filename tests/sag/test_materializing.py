"""Using a published carrier in another home: reading its revisions, writing it back, and deriving from it."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from octx import create_octx, open_octx, unpack_octx
from octx_sag.errors import NotFound, Refused, SagError
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.carriers import CarrierFile
from octx_sag.knowledge.changes import EXTENSION
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import read_copy
from octx_sag.workflows.carriers import get_version, main_text, preview_carrier, version_files
from octx_sag.workflows.deriving import derive_carrier
from octx_sag.workflows.installed import installed_knowledge
from octx_sag.workflows.items import decide_revision, get_item, list_items
from octx_sag.workflows.materializing import materialize_carrier
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.relations import list_relations, relate_items
from octx_sag.workflows.reminders import carrier_reminders
from tests.sag.knowledge_builders import carrier, retained, saved

FILES = [
    CarrierFile(path="SKILL.md", data="Read this — first.\r\n".encode()),
    CarrierFile(path="assets/图 1.bin", data=bytes(range(256))),
    CarrierFile(path="assets/zeros", data=bytes(3 * 2**20)),
    CarrierFile(path="node_modules/index.md", data=b""),
    CarrierFile(path="scripts/run.sh", data=b"#!/bin/sh\nexit 1\n", executable=True),
]


@pytest.fixture
def colleague(tmp_path):
    with Home(tmp_path / "colleague") as opened:
        yield opened


@pytest.fixture
def release(home, tmp_path):
    first, second = retained(home, topic="HTTP", tags=["http"]), retained(home, "Jitter")
    relate_items(home, first.knowledge_id, "related", second.knowledge_id)
    carrier(home, first, second, files=FILES)
    return publish_carrier(home, "retries", output=tmp_path)


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_skill_and_its_content_arrive_byte_for_byte(home, colleague, release, tmp_path):
    import_octx(colleague, release.output, embed=False)
    folder = tmp_path / "skills"
    assert not materialize_carrier(colleague, "retries", folder, dry_run=True).written
    assert not folder.exists()
    assert [materialize_carrier(colleague, "retries", folder).written for _ in range(2)] == [True, False]
    assert tree(folder) == {f"retries/{f.path}": f.data for f in version_files(home, get_version(home, "retries"))}
    if os.name == "posix":
        assert [path for path in tree(folder) if os.access(folder / path, os.X_OK)] == ["retries/scripts/run.sh"]
    for revision in installed_knowledge(colleague, "retries").revisions:
        assert revision.content == get_item(home, revision.knowledge_id).head.content
    assert list_items(colleague).items == []


def test_a_prompt_is_one_file_and_a_collection_none(home, colleague, tmp_path):
    for kind in ("prompt", "collection"):
        carrier(home, retained(home), name=kind, kind=kind)
        import_octx(colleague, publish_carrier(home, kind, output=tmp_path).output, embed=False)
    materialize_carrier(colleague, "prompt", tmp_path / "out")
    with pytest.raises(Refused, match="collection"):
        materialize_carrier(colleague, "collection", tmp_path / "out")
    assert tree(tmp_path / "out") == {"prompt.md": main_text(home, "prompt").encode()}


def test_an_edited_copy_is_flagged_and_never_overwritten(home, release, tmp_path):
    copy = Path(materialize_carrier(home, "retries", tmp_path / "skills").path)
    assert carrier_reminders(home, "retries").edited_copies == []
    (copy / "notes.md").write_text("Mine.")
    before = tree(copy)
    with pytest.raises(SagError, match="holds something else"):
        materialize_carrier(home, "retries", tmp_path / "skills")
    assert tree(copy) == before
    found = carrier_reminders(home, "retries")
    assert (found.reminders, found.edited_copies) == ([], [str(copy)])
    assert str(copy) in preview_carrier(home, "retries").warnings[0]
    assert "notes.md" in [entry.path for entry in saved(home, files=read_copy(copy, "skill", "retries").files).files]


def test_a_name_that_is_both_local_and_installed_needs_a_choice(home, release, tmp_path):
    import_octx(home, release.output, embed=False)
    with pytest.raises(NotFound, match="both"):
        materialize_carrier(home, "retries", tmp_path / "out")
    assert materialize_carrier(home, "retries", tmp_path / "out", origin="installed").release == "1.0.0"


def rewrite_skill(folder, record, text):
    (folder / "carrier/SKILL.md").write_bytes(text)
    record["files"][0] |= {"sha256": hashlib.sha256(text).hexdigest(), "size": len(text)}


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda folder, record: record.update(name="../up"), r"\$.name"),
        (lambda folder, record: record["files"][1].update(path="../../up"), "cannot be a carrier's file"),
        (lambda folder, record: record["files"][1].update(path="absent"), "has no"),
        (lambda folder, record: record["files"][1].update(sha256="0" * 64), "does not match"),
        (lambda folder, record: record["files"][1].update(size=1), "larger"),
        (lambda folder, record: record["files"][1].update(size=2**40), "limit"),
        (lambda folder, record: record.update(kind="prompt"), "has no retries.md"),
        (lambda folder, record: rewrite_skill(folder, record, b"---\nname: other\n---\n"), "'other', not 'retries'"),
    ],
)
def test_a_valid_package_with_a_bad_carrier_writes_nothing(colleague, release, tmp_path, tamper, cause):
    folder = unpack_octx(release.output, tmp_path / "edited") / EXTENSION
    record = json.loads((folder / "carrier.json").read_bytes())
    tamper(folder, record)
    (folder / "carrier.json").write_text(json.dumps(record))
    forged = create_octx(tmp_path / "edited", output=tmp_path / "forged.octx", derive=True)
    import_octx(colleague, forged.output, embed=False)
    with pytest.raises(Refused, match=cause):
        materialize_carrier(colleague, forged.asset_id, tmp_path / "out/skills")
    assert not (tmp_path / "out").exists()


def test_revisions_are_checked_against_their_digests(colleague, release, tmp_path):
    lines = unpack_octx(release.output, tmp_path / "edited") / EXTENSION / "revisions.jsonl"
    lines.write_bytes(lines.read_bytes().replace(b"Jitter", b"Forged"))
    import_octx(
        colleague, create_octx(tmp_path / "edited", output=tmp_path / "f.octx", derive=True).output, embed=False
    )
    with pytest.raises(Refused, match="line 2: the content does not match"):
        installed_knowledge(colleague, "retries")


def test_an_ordinary_package_is_not_a_carrier(colleague, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/page.md").write_text("# Page\n")
    plain = create_octx(tmp_path / "workspace", source=tmp_path / "docs", name="docs", output=tmp_path / "docs.octx")
    import_octx(colleague, plain.output, embed=False)
    with pytest.raises(Refused, match="not a published carrier"):
        materialize_carrier(colleague, "docs", tmp_path / "out")


def test_editing_makes_a_derived_asset_whose_items_start_as_candidates(colleague, release, tmp_path):
    import_octx(colleague, release.output, embed=False)
    version = derive_carrier(colleague, "retries", name="ours")
    assert [item.status for item in list_items(colleague).items] == ["candidate"] * 2
    assert len(list_relations(colleague, version.pins[0].knowledge_id)) == 1
    assert set(version.files[1:]) == {file.entry() for file in FILES[1:]}
    assert "Read this — first.\r\n" in main_text(colleague, "ours")
    with pytest.raises(Refused, match="not retained"):
        publish_carrier(colleague, "ours", output=tmp_path)
    for pin in version.pins:
        decide_revision(colleague, pin.knowledge_id, "retain", expected_version=1)
    origin = {"asset_id": release.asset_id, "version": "1.0.0", "package_digest": release.package_digest}
    assets = []
    for description in ("First.", "Second."):
        saved(colleague, "ours", description=description)
        with open_octx(publish_carrier(colleague, "ours", output=tmp_path, bump="patch").output) as package:
            assets.append(package.manifest["asset"])
    assert assets[0] == assets[1]
    assert (assets[0]["derived_from"], assets[0]["id"] == release.asset_id) == (origin, False)
