"""Installing, upgrading and switching Releases, and what each needs a person to confirm."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import octx
from octx_sag.errors import ConfirmationRequired, NotFound, Refused, SagError
from octx_sag.installation import catalog
from octx_sag.installation.install import import_octx, plan_install, reindex, rollback, uninstall
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from tests.sag.packages import FACTS, PAGES, Publisher, altered, found

NEWER = PAGES | {"leave.md": "# Leave\n\nEveryone gets a sabbatical.\n"}
LEAVE = "knowledge/leave.md"


def needed(home, package, **options):
    """The confirmations that an install stops for, having checked that it changed nothing."""
    before = catalog.list_installations(home), sorted(home.path.glob("packages/*"))
    with pytest.raises(ConfirmationRequired) as caught:
        import_octx(home, package, **options)
    assert (catalog.list_installations(home), sorted(home.path.glob("packages/*"))) == before
    return caught.value.plan["missing"]


def test_an_installed_package_is_kept_unchanged_and_answers(home, publisher, embeddings):
    package = publisher.release()
    result = import_octx(home, package)
    assert result.action == "installed"
    assert result.version == "1.0.0"
    assert result.state == "ready"
    assert catalog.package_path(home, "handbook").read_bytes() == package.read_bytes()
    package.unlink()
    assert found(home, "holiday")[0] == "leave.md"


def test_a_directory_installs_with_its_digest(home, publisher, tmp_path):
    package = publisher.release()
    result = import_octx(home, octx.unpack_octx(package, tmp_path / "tree"))
    assert octx.validate_octx(catalog.package_path(home, "handbook")).package_digest == result.package_digest
    assert import_octx(home, package).action == "unchanged"


def test_the_current_digest_is_a_no_op(home, publisher, embeddings):
    package = publisher.release()
    import_octx(home, package)
    calls, before = len(embeddings.calls), catalog.get_installation(home, "handbook")
    assert import_octx(home, package).action == "unchanged"
    assert (len(embeddings.calls), catalog.get_installation(home, "handbook")) == (calls, before)
    assert len(catalog.history(home, "handbook")) == 1


def test_an_upgrade_replaces_the_content_and_keeps_labels_and_history(home, publisher):
    first = import_octx(home, publisher.release(version="1.9.0"))
    catalog.label(home, "handbook", name="ours", add_tags=["hr", "old"])
    catalog.label(home, "ours", remove_tags=["old"])
    result = import_octx(home, publisher.release({"leave.md": NEWER["leave.md"]}, "1.10.0"))
    assert result.action == "upgraded"
    assert result.name == "ours"
    assert result.previous_digest == first.package_digest
    assert found(home, "sabbatical") == ["leave.md"]
    assert found(home, "holiday") == []
    assert found(home, "robot") == []
    assert catalog.get_installation(home, "ours").tags == ("hr",)
    assert [(each.action, each.version) for each in catalog.history(home, "ours")] == [
        ("installed", "1.9.0"),
        ("upgraded", "1.10.0"),
    ]
    assert octx.validate_octx(catalog.package_path(home, "ours", "1.9.0")).package_digest == first.package_digest


@pytest.mark.parametrize("old_facts", [None, FACTS])
@pytest.mark.parametrize("new_facts", [None, FACTS | {"leave.md": [(1, "M. Voss")]}])
def test_an_upgraded_index_answers_as_a_fresh_one_does(home, publisher, tmp_path, embeddings, old_facts, new_facts):
    import_octx(home, publisher.release(PAGES | {"gone.md": "机器人 robot"}, facts=old_facts, rules="sag"), rules="sag")
    search(home, "robot")
    package = publisher.release(NEWER, "2.0.0", facts=new_facts)
    import_octx(home, package)
    with Home(tmp_path / "fresh") as fresh:
        import_octx(fresh, package)
        for query in ("welding robot", "sabbatical holiday", "机器人", "Mara Voss aboutleave"):
            upgraded, new = (sorted(map(repr, search(each, query).results)) for each in (home, fresh))
            assert upgraded == new


def test_a_moved_page_is_found_at_its_new_path(home, publisher):
    import_octx(home, publisher.release({"leave.md": PAGES["leave.md"]}))
    publisher.document_ids["time-off.md"] = publisher.document_ids["leave.md"]
    import_octx(home, publisher.release({"time-off.md": PAGES["leave.md"]}, "1.0.1"))
    assert found(home, "holiday")[0] == "time-off.md"


@pytest.mark.parametrize("lower", ["1.0.0", "2.0.0-rc.1"])
def test_a_lower_version_needs_its_own_confirmation(home, publisher, lower):
    old = publisher.release(version=lower)
    import_octx(home, publisher.release(NEWER, "2.0.0"))
    assert needed(home, old, confirm=["conflict", "rebuild", "recover"]) == ["rollback"]
    assert import_octx(home, old, confirm=["rollback"]).action == "switched"
    assert found(home, "sabbatical") == []


def test_a_release_conflict_needs_its_own_confirmation_and_keeps_both(home, publisher):
    original = publisher.release()
    twin = altered(original, LEAVE, lambda data: data.replace(b"thirty", b"forty"))
    import_octx(home, original)
    assert needed(home, twin, confirm=["rollback"]) == ["conflict"]
    assert import_octx(home, twin, confirm=["conflict"]).action == "switched"
    kept = [
        catalog.package_path(home, "handbook", each.package_digest) for each in catalog.list_releases(home, "handbook")
    ]
    assert [path.read_bytes() for path in kept] == [original.read_bytes(), twin.read_bytes()]
    assert catalog.history(home, "handbook")[-1].confirmed == ["conflict"]
    assert needed(home, original) == ["conflict"]


def test_a_conflict_with_a_release_that_no_longer_serves_is_still_one(home, publisher):
    old, new = publisher.release(), publisher.release(NEWER, "2.0.0")
    import_octx(home, old)
    import_octx(home, new)
    assert needed(home, altered(old, LEAVE, lambda data: data + b"x")) == ["conflict", "rollback"]
    rollback(home, "handbook")
    assert needed(home, altered(new, LEAVE, lambda data: data + b"x")) == ["conflict"]
    assert import_octx(home, new).action == "upgraded"


def test_build_metadata_makes_no_version_higher(home, publisher):
    package = publisher.release()
    import_octx(home, package)
    assert needed(home, altered(package, "manifest.json", lambda data: data.replace(b'"1.0.0"', b'"1.0.0+b"'))) == [
        "conflict"
    ]


@pytest.mark.parametrize("as_directory", [False, True])
def test_an_invalid_structure_is_rebuilt_whole_once_confirmed(home, publisher, tmp_path, as_directory):
    broken = altered(publisher.release(facts=FACTS), "data/entities.jsonl", lambda data: data.split(b"\n", 1)[1])
    if as_directory:
        shutil.unpack_archive(broken, broken := tmp_path / "tree", "zip")
    assert needed(home, broken, confirm=["recover"]) == ["rebuild"]
    import_octx(home, broken, confirm=["rebuild"])
    assert search(home, "holiday").results[0].chunk_id != publisher.id(("chunk", "leave.md"))
    assert found(home, "aboutleave") == []
    assert not octx.validate_octx(catalog.package_path(home, "handbook")).valid


def test_the_rule_set_decides_whether_a_structure_is_valid(home, publisher):
    package = publisher.release(facts={"heron.md": FACTS["heron.md"]}, rules="sag")
    assert "`sag` rules accept" in plan_install(home, package).confirmations["rebuild"]
    import_octx(home, package, rules="sag")
    assert search(home, "holiday").results[0].chunk_id == publisher.id(("chunk", "leave.md"))


def test_a_digest_mismatch_can_only_become_a_derived_asset(home, publisher):
    package = publisher.release()
    original = import_octx(home, package)
    tampered = altered(package, LEAVE, lambda data: data.replace(b"thirty", b"ninety"), reseal=False)
    assert needed(home, tampered, confirm=["conflict", "rollback", "rebuild"]) == ["recover"]
    result = import_octx(home, tampered, confirm=["conflict", "recover"])
    assert result.asset_id != original.asset_id
    assert any(LEAVE in note for note in result.notes)
    assert catalog.get_installation(home, "handbook").release.package_digest == original.package_digest
    recovered = catalog.get_installation(home, "handbook (recovered)")
    assert recovered.release.derived_from["asset_id"] == original.asset_id
    hit = search(home, "ninety").results[0]
    assert hit.asset_id == result.asset_id
    assert hit.document_id != publisher.document_ids["leave.md"]
    assert import_octx(home, tampered, confirm=["recover"]).action == "unchanged"


def test_another_format_version_is_refused_and_not_offered_for_recovery(home, publisher):
    package = altered(publisher.release(), "manifest.json", lambda data: data.replace(b'"0.1"', b'"0.2"'))
    with pytest.raises(octx.OctxValidationError):
        import_octx(home, package, confirm=["recover"])


def test_rollback_steps_back_through_the_kept_releases(home, publisher):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        package = publisher.release({"a.md": f"edition {version.replace('.', 'x')}"}, version)
        import_octx(home, package)
        package.unlink()
    assert [rollback(home, "handbook").version for _ in range(2)] == ["1.1.0", "1.0.0"]
    assert search(home, "edition").results[0].text == "edition 1x0x0"
    with pytest.raises(Refused, match="no Release before"):
        rollback(home, "handbook")
    assert rollback(home, "handbook", to="1.2.0").version == "1.2.0"
    with pytest.raises(NotFound, match=r"1\.1\.0"):
        rollback(home, "handbook", to="3.0.0")


def test_a_damaged_kept_package_is_refused_until_it_is_installed_again(home, publisher):
    old, new = publisher.release(), publisher.release(NEWER, "2.0.0")
    import_octx(home, old)
    kept = catalog.package_path(home, "handbook")
    kept.write_bytes(b"lost")
    assert import_octx(home, old).action == "unchanged"
    assert kept.read_bytes() == old.read_bytes()
    import_octx(home, new)
    kept.write_bytes(new.read_bytes())
    with pytest.raises(Refused, match="damaged"):
        rollback(home, "handbook")


def test_uninstall_leaves_nothing_of_the_asset_and_all_of_another(home, publisher, tmp_path, embeddings):
    import_octx(home, publisher.release())
    import_octx(home, publisher.release(NEWER, "2.0.0"))
    import_octx(home, Publisher(tmp_path / "other", "other").release({"b.md": "A sabbatical."}))
    uninstall(home, "handbook")
    assert found(home, "sabbatical") == ["b.md"]
    assert list(home.path.glob("packages/*")) == [catalog.package_path(home, "other")]
    with pytest.raises(NotFound):
        reindex(home, "handbook")


def test_a_shared_name_is_refused_until_a_label_tells_them_apart(home, publisher, tmp_path):
    first = import_octx(home, publisher.release())
    second = import_octx(home, Publisher(tmp_path / "other").release(), confirm=["name"])
    with pytest.raises(NotFound, match=first.asset_id):
        catalog.get_installation(home, "handbook")
    catalog.label(home, first.asset_id, name="first")
    assert catalog.get_installation(home, "handbook").asset_id == second.asset_id
    with pytest.raises(Refused):
        catalog.label(home, "handbook", name="first")


def test_documents_are_listed_and_read(home, publisher):
    import_octx(home, publisher.release())
    page = catalog.list_documents(home, "handbook", offset=1, limit=1)
    assert (page.total, [each["title"] for each in page.documents]) == (3, ["Leave"])
    for reference in (page.documents[0]["document_id"], LEAVE, "leave.md"):
        assert catalog.read_document(home, "handbook", reference).text == PAGES["leave.md"]
    with pytest.raises(NotFound):
        catalog.read_document(home, "handbook", "../manifest.json")


def test_a_bad_setting_stops_an_install_before_it_changes_anything(home, publisher, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_LLM_MODEL", "half")
    with pytest.raises(SagError, match="OCTX_SAG_LLM_URL"):
        import_octx(home, publisher.release())
    assert catalog.list_installations(home) == []


def test_a_store_from_a_newer_release_is_refused_and_left_alone(home, publisher):
    import_octx(home, publisher.release())
    home.close()
    with closing(sqlite3.connect(home.store_path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = home.store_path.read_bytes()
    with pytest.raises(SagError, match="schema version 99"):
        import_octx(home, publisher.release(NEWER, "2.0.0"))
    assert home.store_path.read_bytes() == before


def test_packages_from_the_sag_application_install_and_upgrade(home, shared):
    folder = shared / "data" / "sag-packages"
    actions = [import_octx(home, folder / f"sag-source-{version}.octx").action for version in ("1.0.0", "1.0.1")]
    assert actions == ["installed", "upgraded"]
    hits = search(home, "Who founded Acme Robotics?").results
    assert any("Lisbon" in hit.text and hit.via == ["Jane Roe"] for hit in hits)
