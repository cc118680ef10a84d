"""The way from two chat logs to a search result, by the commands and by the example."""

import json
import runpy
from pathlib import Path

import pytest

from octx import open_octx, validate_octx
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from tests.sag.packages import sag
from tests.sag.source_support import SAME, answer, entity, extracted, tern, text_window
from tests.sag.stub_server import Reply

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCES = EXAMPLES / "sources"


def data(home, *arguments, **options):
    return sag(home, *arguments, "--json", **options)


def test_the_example_finds_one_log_through_an_entity_of_the_other(tmp_path, capsys):
    example = runpy.run_path(str(EXAMPLES / "sources_to_library.py"))
    example["main"](tmp_path)
    printed = capsys.readouterr().out
    assert printed.count("(scripted demonstration)") == 2
    assert "Log compaction pauses writes, through Tern" in printed

    assert validate_octx(tmp_path / "broker.octx").capabilities["sag-structured"].valid is True
    with open_octx(tmp_path / "broker.octx") as package:
        assert sorted(each["name"] for each in package.iter_entities()) == ["Checkout", "Tern"]
        everything = b"".join(map(package.read_payload, package.files)).decode()
    assert not any(private in everything for private in ("Mira", "incident.jsonl", "only one broker", "scripted"))
    with Home(tmp_path / "colleague") as home:
        (reached,) = (hit for hit in search(home, "Checkout").results if "forty seconds" in hit.text)
    assert (list(reached.via), "Checkout" in reached.text) == (["Tern"], False)


def test_every_stage_with_no_endpoint(home, tmp_path):
    for name in ("incident", "maintenance"):
        window = data(home, "source", "add", SOURCES / f"{name}.jsonl")["window_id"][-8:]
        assert "No language model" in sag(home, "source", "extract", window, exit_code=2)
        assert '"ref": "L1"' in sag(home, "source", "prompt", window)
        saved = tmp_path / "answer.json"
        saved.write_bytes(b"\xef\xbb\xbf" + (SOURCES / f"{name}.scripted.json").read_bytes().replace(b"\n", b"\r\n"))
        assert "Would admit" in sag(home, "source", "admit", window, saved, "--dry-run")
        (item,) = data(home, "source", "admit", window, saved)["knowledge_ids"]
        sag(home, "knowledge", "retain", item)
    assert "«we keep its disk under 70%»" in sag(home, "source", "evidence", item)
    assert "admitted" in sag(home, "source", "show", window)
    assert sag(home, "source", "list").count("available") == 2

    (pair,) = data(home, "link", "recall")["items"]
    left, right = (pair[side]["entity"]["entity_id"][-8:] for side in ("left", "right"))
    assert "消息代理 «TERN»" in sag(home, "link", "preview", left, right)
    review = data(home, "link", "prepare", left, right)["review_id"][-8:]
    assert '"id": "a1"' in sag(home, "link", "prompt", review)
    sag(home, "link", "answer", review, "-", input=json.dumps(SAME))
    assert data(home, "link", "accept", review, "--reason", "One.", exit_code=3)["plan"]["overrules"] is False
    key = data(home, "link", "accept", review, "--reason", "One.", "--yes")["object_id"][-8:]
    assert "accepted_pending_application" in sag(home, "link", "show", review)
    assert "applied" in sag(home, "link", "list")

    made = data(home, "carrier", "create", "broker", "--object", key, "--description", "About the broker.")
    assert len(made["pins"]) == 2
    corrected = sag(home, "entity", "correct", right, "--qualifier", "EU", "--qualifier", "production")
    assert (item[-8:] in corrected, f"library confirm {key} {right}" in corrected) == (True, True)
    assert "Qualifiers: EU; production" in sag(home, "entity", "show", right)
    assert "corrected" in sag(home, "library", "show", key)
    sag(home, "entity", "apply", item)
    sag(home, "library", "confirm", key, right)
    assert "No knowledge is stale" in sag(home, "entity", "stale")
    sag(home, "library", "describe", key, "--label", "Broker")
    sag(home, "library", "unlink", key, left, "--expect-version", "1", exit_code=1)
    sag(home, "library", "unlink", key, left)
    assert len(sag(home, "library", "history", key).splitlines()) == 5
    assert "Broker" in sag(home, "library", "list", "brok")


def test_merging_splitting_and_clearing(home):
    kept, gone = extracted(home, "Tern", "Wren", qualifiers=["EU"]).entity_ids
    merged = data(home, "entity", "merge", gone, kept)["entity"]
    new = data(home, "entity", "split", kept, merged["mentions"][1]["mention_id"][-8:], "--label", "Finch")["entity"]
    assert new["mentions"][0]["span"]["quote"] == "Wren"
    assert data(home, "entity", "correct", kept, "--qualifier", "")["entity"]["qualifiers"] == []
    assert "(merged)" in sag(home, "entity", "history", gone)


def test_a_failed_call_exits_1_and_can_be_read(home, llm):
    llm.default = Reply(refusal="Not this.")
    failed = data(home, "source", "extract", text_window(home, "Tern").window_id, exit_code=1)
    assert "Not this." in sag(home, "source", "extraction", failed["extraction_id"], "--call")
    review = data(home, "link", "prepare", tern(home), tern(home))["review_id"]
    assert "execution_failed" in sag(home, "link", "run", review, exit_code=1)
    assert "rejected" in sag(home, "link", "reject", review, "--reason", "No.")


@pytest.mark.parametrize("saved", [b"Sure! Here it is.", answer().encode("utf-16")])
def test_a_bad_answer_file_is_named(home, tmp_path, saved):
    (tmp_path / "reply.json").write_bytes(saved)
    window, review = text_window(home, "Tern").window_id, data(home, "link", "prepare", tern(home), tern(home))
    for command in (["source", "admit", window], ["source", "admit", "--dry-run", window]):
        assert "reply.json" in sag(home, *command, tmp_path / "reply.json", exit_code=1)
    assert "reply.json" in sag(home, "link", "answer", review["review_id"], tmp_path / "reply.json", exit_code=1)


def test_source_text_cannot_drive_the_terminal(home):
    window = text_window(home, "Tern \x1b[2J clears").window_id
    found = data(home, "source", "admit", window, "-", input=answer([entity("Tern", label="T\x1b[31m\nern")]))
    for arguments in (["source", "show", window], ["entity", "list"], ["entity", "show", found["entity_ids"][0]]):
        assert "\\x1b[" in sag(home, *arguments)
