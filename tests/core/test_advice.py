"""Warnings about structure that is valid, but should be avoided."""

from pathlib import Path

import pytest

import octx
from conformance.builder.samples import BREWING, CHUNK_EVENTS, EVENT_ENTITIES, EVENTS, STORING, STRUCTURED
from tests.core.builders import run, structured_workspace, write


def warnings(package):
    report = octx.validate_octx(write(Path("package"), package.tree()))
    assert report.valid and report.fully_validated
    return [(issue.code, issue.path, issue.line) for issue in report.issues]


@pytest.mark.parametrize("path", [CHUNK_EVENTS, EVENT_ENTITIES])
@pytest.mark.parametrize(
    ("field", "code"),
    [
        ("id", "OCTX_RELATION_HAS_ID"),
        ("created_at", "OCTX_RELATION_HAS_TIME"),
        ("created_time", "OCTX_RELATION_HAS_TIME"),
    ],
)
def test_a_relation_with_an_id_or_a_creation_time(path, field, code):
    assert warnings(STRUCTURED.record(path, 1, **{field: "1"})) == [(code, path, 2)]


def test_other_fields_and_other_records_get_no_warning():
    assert warnings(STRUCTURED.record(CHUNK_EVENTS, 0, source_id=1).record(EVENTS, 0, created_at="today")) == []


def test_an_event_that_copies_its_chunk():
    assert warnings(STRUCTURED.record(EVENTS, 1, content=f"{STORING}\n")) == [("OCTX_EVENT_COPIES_CHUNK", EVENTS, 2)]


def test_the_text_of_another_chunk_or_part_of_its_own_is_no_copy():
    assert warnings(STRUCTURED.record(EVENTS, 0, content=BREWING[:15]).record(EVENTS, 1, content=BREWING)) == []


def test_a_habit_gets_one_warning_and_create_shows_it():
    records = structured_workspace(count=1500)
    for chunk, event, relation in zip(records["chunks"], records["events"], records["chunk_events"], strict=True):
        event["content"], relation["id"] = chunk["text"], octx.new_id()
    octx.write_structure("ws", **records)

    done = run("create", "ws", "-o", "a.octx")
    report = octx.validate_octx("a.octx")

    assert done.returncode == 0
    assert "(1,500 events do this)" in done.stdout + done.stderr
    assert [issue.code for issue in report.issues] == ["OCTX_EVENT_COPIES_CHUNK", "OCTX_RELATION_HAS_ID"]
    assert not report.truncated
