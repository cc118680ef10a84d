"""Embed once: `octx-sag embed`, the vectors file at an install, and `octx-sag chunks`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import octx
import octx_sag
from octx_sag.storage.home import Home
from tests.core.builders import ROOT
from tests.sag.packages import run, sag
from tests.sag.stub_server import Reply, bag_of_words

PAGES = {f"page{n}.md": f"# Topic {n}\n\nThe rule for item{n} is that it is checked on day{n}.\n" for n in range(40)}
EDITED = PAGES | {"page7.md": "# Topic 7\n\nThe rule is now another one.\n"}
CHECKS = 9  # the probe, and the sample of the file


def cost(embeddings, home, *arguments):
    """How many texts a command embeds, and its JSON."""
    before = len(embeddings.embedded)
    data = sag(home, *arguments, "--json")
    return len(embeddings.embedded) - before, data


def installed_vectors(home):
    return {chunk.chunk_id: chunk.vector for chunk in octx_sag.iter_chunks(home, "handbook", vectors=True)}


@pytest.fixture
def package(publisher, embeddings):
    release = publisher.release(PAGES)
    octx_sag.embed_octx(release)
    return release


def test_an_install_takes_the_vectors_and_gets_the_same_ones(home, package, embeddings, tmp_path):
    octx.push_octx(package, tmp_path / "feed")
    count, result = cost(embeddings, home, "install", tmp_path / "feed")
    assert count == CHECKS
    assert sag(home, "show", "handbook", "--json")["state"] == "ready", result
    with Home(tmp_path / "plain") as plain:
        assert cost(embeddings, plain, "install", shutil.copy(package, tmp_path / "alone.octx"))[0] == 41
        assert installed_vectors(home) == installed_vectors(plain)


def test_what_the_file_lacks_is_embedded(home, package, publisher, embeddings):
    newer = publisher.release(EDITED, "1.1.0")
    shutil.copy(f"{package}.vectors", f"{newer}.vectors")
    assert cost(embeddings, home, "install", newer)[0] == CHECKS + 1
    assert None not in installed_vectors(home).values()


def flip_a_bit(file, embeddings, monkeypatch):
    raw = bytearray(file.read_bytes())
    raw[raw.index(pa.ipc.open_file(file).get_batch(0)["input_sha256"][5].as_py())] ^= 1
    file.write_bytes(raw)


def compress(file, embeddings, monkeypatch):
    table = pa.ipc.open_file(file.read_bytes()).read_all()
    with pa.ipc.new_file(file, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)


def answer_otherwise(file, embeddings, monkeypatch):
    """The same name and the same answer to the probe, but other vectors."""
    embeddings.embed = lambda text: bag_of_words(text)[::-1] if "Topic" in text else bag_of_words(text)


FAULTS = {
    "checksum": flip_a_bit,
    "compressed": compress,
    "damaged": lambda file, *_: file.write_bytes(file.read_bytes()[:-700]),
    "ARROW1": lambda file, *_: file.write_text("version https://git-lfs.github.com/spec/v1\n"),
    "another embedder": lambda _, __, monkeypatch: monkeypatch.setenv("OCTX_SAG_EMBED_MODEL", "other"),
    "not those that this embedder makes": answer_otherwise,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_file_that_does_not_fit_is_passed_over_with_a_note(home, package, embeddings, monkeypatch, cause):
    FAULTS[cause](Path(f"{package}.vectors"), embeddings, monkeypatch)
    count, result = cost(embeddings, home, "install", package)
    assert count > len(PAGES)
    assert [note for note in result["notes"] if "passed over" in note and cause in note]
    assert None not in installed_vectors(home).values()


def test_embed_reuses_the_last_release_in_the_same_folder(home, package, publisher, embeddings):
    count, result = cost(embeddings, home, "embed", publisher.release(EDITED, "1.1.0"))
    assert count == CHECKS + 1
    assert result["reused"] == 39


def test_embed_reuses_the_last_release_of_a_feed(home, publisher, embeddings, tmp_path):
    first, feed = publisher.release(PAGES), tmp_path / "feed"
    assert sag(home, "embed", first, "--previous", feed, "--json")["embedded"] == 40
    octx.push_octx(first, feed)
    elsewhere = shutil.copy(publisher.release(EDITED, "1.1.0"), tmp_path / "new.octx")
    assert sag(home, "embed", elsewhere, "--previous", feed, "--json")["embedded"] == 1


def test_embedding_again_gives_the_same_bytes(package):
    before = Path(f"{package}.vectors").read_bytes()
    assert octx_sag.embed_octx(package).embedded == 0
    assert Path(f"{package}.vectors").read_bytes() == before


def test_embed_goes_on_where_a_failed_run_stopped(home, publisher, embeddings):
    package = publisher.release({f"page{n}.md": f"# Topic {n}\n\nThe text of item{n}.\n" for n in range(300)})
    embeddings.script_embeddings(Reply(), Reply())
    embeddings.default_embedding = Reply(status=401)
    sag(home, "embed", package, exit_code=2)
    embeddings.default_embedding = Reply()
    result = octx_sag.embed_octx(package)
    assert 0 < result.reused < 300
    assert result.vectors == 300


def test_chunks_are_those_that_search_finds(home, package):
    sag(home, "install", package)
    rows = [json.loads(line) for line in run(home, "chunks", "handbook", "--vectors").out.splitlines()]
    hit = sag(home, "search", "item12", "--json")["results"][0]
    row = next(row for row in rows if row["chunk_id"] == hit["chunk_id"])
    assert len(rows) == len(PAGES)
    assert {key: row[key] for key in row.keys() & hit.keys()} == {key: hit[key] for key in row.keys() & hit.keys()}
    assert row["vector"] == installed_vectors(home)[row["chunk_id"]]
    assert "vector" not in sag(home, "chunks", "handbook", "--json")


def test_chunks_stay_with_their_release_through_an_upgrade(home, publisher):
    octx_sag.import_octx(home, publisher.release(PAGES))
    chunks = octx_sag.iter_chunks(home, "handbook")
    first = next(chunks)
    octx_sag.import_octx(home, publisher.release({"only.md": "# Only\n\nOne page.\n"}, "2.0.0"))
    assert [chunk.version for chunk in (first, *chunks)] == ["1.0.0"] * len(PAGES)


def test_asking_for_vectors_that_are_not_there_is_an_error(home, publisher):
    sag(home, "install", publisher.release(PAGES))
    assert "reindex" in run(home, "chunks", "handbook", "--vectors").both


def test_a_package_with_no_structure_points_to_the_chunks_command(publisher):
    with octx.open_octx(publisher.release(PAGES)) as opened, pytest.raises(octx.OctxError, match="octx-sag chunks"):
        opened.iter_chunks()


@pytest.mark.parametrize(("example", "library"), [("langchain_store", "langchain_core"), ("duckdb_search", "duckdb")])
def test_another_stack_finds_the_page_by_meaning(home, local_model, tmp_path, monkeypatch, example, library):
    pytest.importorskip(library)
    built = octx.create_octx(tmp_path / "ws", source=ROOT / "examples/handbook", output=tmp_path / "handbook.octx")
    octx_sag.embed_octx(built.output)
    assert list(octx_sag.import_octx(home, built.output).notes) == []
    (tmp_path / "chunks.jsonl").write_text(run(home, "chunks", "handbook", "--vectors").out)
    monkeypatch.setenv("OCTX_SAG_HOME", str(home.path))
    source = "handbook" if library == "langchain_core" else tmp_path / "chunks.jsonl"
    command = [sys.executable, ROOT / f"examples/{example}.py", source, "How long a vacation may I take?"]
    assert "holidays" in subprocess.check_output(command, text=True).splitlines()[0]


def test_a_project_takes_the_vectors_too(home, package, embeddings, tmp_path, monkeypatch):
    octx.push_octx(package, tmp_path / "feed")
    monkeypatch.chdir(tmp_path)
    assert cost(embeddings, home, "add", "feed")[0] == CHECKS
    assert len(run(home, "chunks", "handbook", "--vectors").out.splitlines()) == len(PAGES)
