"""Export gives the installed Package back, and local data leaves only in a Derived Asset."""

import json
import subprocess

import pytest

import octx
from octx_sag.errors import Refused, SagError
from octx_sag.installation.catalog import describe_installation, label
from octx_sag.installation.export import export_octx
from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
from tests.sag.packages import FACTS, PAGES, altered, extraction, files_of, found
from tests.sag.stub_server import Reply, bag_of_words

BOTH = ["sag-structured", "vectors"]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "exported.octx"


@pytest.fixture
def enriched(home, publisher, llm, embeddings):
    llm.default = extraction
    return import_octx(home, publisher.release())


@pytest.fixture
def embedded_on_install(tmp_path, embeddings):
    """Install a Package in a second home, and give the number of chunks that had to be embedded."""

    def install(package):
        embeddings.calls.clear()
        with Home(tmp_path / "second") as second:
            result = import_octx(second, package)
            details = describe_installation(second, result.asset_id)
            count = len([text for text in embeddings.embedded if "\n\n" in text])
            assert (result.state, details.embedded) == ("ready", details.installation.chunks)
            assert found(second, "thirty days of holiday", mode="vector")[0] == "leave.md"
        return count

    return install


def test_plain_export_gives_back_the_same_bytes(home, publisher, enriched, output):
    label(home, "handbook", name="ours")
    result = export_octx(home, "ours", output)
    assert (result.package_digest, result.derived) == (enriched.package_digest, False)
    assert output.read_bytes() == (publisher.folder / "handbook-1.0.0.octx").read_bytes()
    assert export_octx(home, "ours", output) == result


@pytest.mark.parametrize("derive", [False, True])
def test_another_file_is_never_overwritten(home, enriched, tmp_path, derive):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(octx.OutputExistsError):
        export_octx(home, "handbook", tmp_path / "notes", derive=derive)
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(("rules", "layout"), [("core", "vectors/config.json"), ("sag", "vectors/profiles.json")])
def test_a_derived_asset_carries_the_extraction_and_reusable_vectors(
    home, enriched, output, embedded_on_install, rules, layout
):
    result = export_octx(home, "handbook", output, derive=True, rules=rules)
    with octx.open_octx(output, rules=rules) as package:
        source = {"asset_id": enriched.asset_id, "version": "1.0.0", "package_digest": enriched.package_digest}
        assert package.manifest["asset"]["derived_from"] == source
        assert layout in package.files
        assert len(list(package.iter_events())) == 4
        people = [entity["name"].lower() for entity in package.iter_entities() if entity["type"] == "person"]
        assert people == ["mara voss"]
    assert (result.asset_id != enriched.asset_id, result.capabilities) == (True, BOTH)
    assert embedded_on_install(output) == 0


def test_vectors_of_an_imported_structure_can_be_reused_too(home, publisher, embeddings, output, embedded_on_install):
    import_octx(home, publisher.release(facts=FACTS))
    assert export_octx(home, "handbook", output, derive=True, rules="sag").capabilities == BOTH
    assert files_of(output)["data/events.jsonl"] == (publisher.workspace / "data/events.jsonl").read_bytes()
    assert embedded_on_install(output) == 0


@pytest.mark.parametrize("rules", ["core", "sag"])
def test_another_model_of_the_same_name_reuses_nothing(home, enriched, embeddings, output, embedded_on_install, rules):
    export_octx(home, "handbook", output, derive=True, rules=rules)
    embeddings.embed = lambda text: bag_of_words(text)[::-1]
    assert embedded_on_install(output) == 4


def test_one_wrong_input_hash_rules_out_the_whole_target(home, enriched, output, embedded_on_install):
    export_octx(home, "handbook", output, derive=True, rules="sag")
    assert embedded_on_install(altered(output, "data/chunks.jsonl", lambda data: data.replace(b"Mara", b"Nora"))) == 4


def test_an_invalid_vector_layer_is_embedded_again_without_a_question(home, enriched, output, embedded_on_install):
    export_octx(home, "handbook", output, derive=True)
    assert embedded_on_install(altered(output, "vectors/chunks.arrow", lambda data: data[:-20])) == 4


def test_names_found_locally_never_leave_as_structure(home, publisher, embeddings, output):
    import_octx(home, publisher.release())
    result = export_octx(home, "handbook", output, derive=True, rules="sag")
    assert set(files_of(output)) == {"manifest.json", *(f"knowledge/{page}" for page in PAGES)}
    assert "no language model" in result.notes[0]


@pytest.mark.parametrize(
    ("answer", "rules", "layers"),
    [({"events": []}, "core", []), ({"events": []}, "sag", ["sag-structured"]), (Reply(refusal="No"), "sag", [])],
)
def test_structure_leaves_only_where_it_is_complete(home, publisher, llm, output, answer, rules, layers):
    llm.default = lambda call: answer if "Sick" in call.prompt else extraction(call)
    import_octx(home, publisher.release())
    result = export_octx(home, "handbook", output, derive=True, rules=rules)
    assert (result.capabilities, list(octx.validate_octx(output, rules=rules).capabilities)) == (layers, layers)
    assert "left out" in result.notes[0]


def test_an_imported_structure_is_left_out_under_rules_that_refuse_it(home, publisher, output):
    import_octx(home, publisher.release(facts={"heron.md": FACTS["heron.md"]}, rules="sag"), rules="sag")
    with pytest.raises(Refused):
        export_octx(home, "handbook", output, rules="core")
    assert export_octx(home, "handbook", output, derive=True, rules="core").capabilities == []


@pytest.mark.parametrize("derive", [False, True])
def test_a_record_past_a_limit_of_sag_is_named(home, publisher, output, derive):
    import_octx(home, publisher.release(facts=FACTS | {"leave.md": [(3, "x" * 501)]}))
    with pytest.raises(Refused, match=publisher.id(3)):
        export_octx(home, "handbook", output, derive=derive, rules="sag")
    assert not output.parent.exists()


def test_extensions_are_kept_unless_only_documents_are_asked_for(home, publisher, output):
    extension = publisher.workspace / "extensions/org.example.notes/1.0/a.txt"
    extension.parent.mkdir(parents=True)
    extension.write_text("kept")
    import_octx(home, publisher.release(facts=FACTS))
    with pytest.raises(SagError, match="--derive"):
        export_octx(home, "handbook", output, documents_only=True)
    export_octx(home, "handbook", output, derive=True, documents_only=True)
    assert all(path.startswith(("knowledge/", "manifest")) for path in files_of(output))
    whole = export_octx(home, "handbook", output.with_name("whole.octx"), derive=True).output
    assert files_of(whole)["extensions/org.example.notes/1.0/a.txt"] == b"kept"


@pytest.mark.parametrize("rules", ["core", "sag"])
def test_no_key_endpoint_or_label_leaves(home, publisher, llm, embeddings, monkeypatch, output, rules):
    monkeypatch.setenv("OCTX_SAG_LLM_KEY", "secret-marker")
    monkeypatch.setenv("OCTX_SAG_EMBED_KEY", "secret-marker")
    llm.default = extraction
    import_octx(home, publisher.release())
    label(home, "handbook", name="local-marker", add_tags=["tag-marker"])
    assert export_octx(home, "handbook", output, derive=True, rules=rules).capabilities == BOTH
    exported = b"".join(files_of(output).values())
    assert not [text for text in ("marker", "127.0.0.1", str(home.path)) if text.encode() in exported]
    stored = b"".join(path.read_bytes() for path in home.path.glob("store*") if "shm" not in path.name)
    assert not [text for text in (b"secret-marker", b"127.0.0.1") if text in stored]


def test_the_peers_accept_a_derived_asset(home, enriched, tmp_path, peer, old_peer):
    for rules, command in (("sag", peer), ("core", old_peer)):
        output = export_octx(home, "handbook", tmp_path / f"{rules}.octx", derive=True, rules=rules).output
        report = json.loads(subprocess.run([command, "validate", output, "--json"], capture_output=True).stdout)
        assert (report["valid"], report["fully_validated"]) == (True, True), report["issues"]
