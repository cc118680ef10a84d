"""A home that an earlier release wrote opens whole, and work goes on in it."""

import json
import zipfile

import pytest

import octx
from octx_sag.installation.export import export_octx
from octx_sag.installation.install import reindex, rollback, uninstall
from octx_sag.projects.syncing import sync
from octx_sag.storage.home import Home
from octx_sag.storage.migrations import SCHEMA_VERSION
from octx_sag.storage.packages import kept_files
from octx_sag.workflows.items import list_items
from octx_sag.workflows.publishing import list_releases, publish_carrier
from octx_sag.workflows.sources.windows import get_window, list_windows, relocate_window
from tests.sag.knowledge_builders import retained
from tests.sag.packages import found
from tests.sag.stored_home import FIXTURES, read_all


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def stored(request, tmp_path):
    with zipfile.ZipFile(FIXTURES / f"home-{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    with Home(tmp_path / "home") as home:
        yield home


def narrowed(data, like):
    """`data` without the keys that were added after `like` was recorded."""
    if isinstance(data, dict) and isinstance(like, dict):
        return {key: narrowed(data[key], like[key]) for key in like if key in data}
    if isinstance(data, list) and isinstance(like, list) and len(data) == len(like):
        return list(map(narrowed, data, like))
    return data


def test_every_record_reads_as_it_did(stored, tmp_path):
    expected = json.loads((tmp_path / "expected.json").read_bytes())
    assert narrowed(read_all(stored), expected) == expected


def test_its_indexes_still_answer(stored):
    assert found(stored, "三十天") == ["leave.md"]
    assert found(stored, "purchases") == ["broker.md"]  # a word of its extracted event only
    assert [item.title for item in list_items(stored, "jitter", topic="http", status="retained").items] == ["Backoff"]


def test_its_releases_switch_without_paying_for_a_chunk_again(stored, llm, embeddings, tmp_path):
    assert reindex(stored, "ours").state == "ready"
    upgraded = rollback(stored, "ours", to="1.1.0")
    assert found(stored, "sabbatical", mode="vector")[0] == "new.md"
    assert not llm.chat_calls
    assert not [text for text in embeddings.embedded if "\n\n" in text]
    exported = export_octx(stored, "ours", tmp_path / "out.octx").output
    assert octx.validate_octx(exported).package_digest == upgraded.package_digest
    uninstall(stored, "ours")
    assert not kept_files(stored, upgraded.package_digest)


def test_its_carrier_goes_on_as_the_same_asset(stored, tmp_path):
    (release,) = list_releases(stored, "retries")
    again = publish_carrier(stored, "retries", number=1, output=tmp_path)
    assert (again.created, again.package_digest) == (False, release.package_digest)
    later = publish_carrier(stored, "retries", bump="minor", output=tmp_path)
    assert (later.asset_id, later.version) == (release.asset_id, "1.1.0")
    with octx.open_octx(again.output) as old, octx.open_octx(later.output) as new:
        assert [each.id for each in old.iter_documents()] == [each.id for each in new.iter_documents()]


def test_its_receipts_and_source_versions_still_hold(stored, tmp_path):
    assert retained(stored, topic="HTTP", request_id="backoff").revision == 1
    assert len(list_items(stored, "backoff").items) == 1
    (moved,) = (each.window_id for each in list_windows(stored).items if each.source.status == "missing")
    (tmp_path / "notes.md").write_text("Tern are slow.")
    relocate_window(stored, moved, tmp_path / "notes.md")
    assert get_window(stored, moved).source.status == "available"


@pytest.mark.parametrize("stored", range(2, SCHEMA_VERSION + 1), indirect=True)
def test_its_project_syncs_from_the_cache(stored, tmp_path):
    with Home(stored.path, project=tmp_path / "app") as project:
        (package,) = sync(project).packages
        assert package.signer
        assert found(project, "soup")[0] == "leave.md"
