"""The schemas are portable: `jsonschema` finds fault with exactly the objects that our validator does."""

import json
import zipfile
from functools import cache

import jsonschema
from octx_conformance.suite import load_suite

import octx
from conformance.builder.rules import ROOT
from octx.format import schemas

SCHEMA_OF = {
    "manifest.json": "manifest",
    "data/chunks.jsonl": "chunk",
    "data/events.jsonl": "event",
    "data/entities.jsonl": "entity",
    "relations/chunk-events.jsonl": "chunk-event",
    "relations/event-entities.jsonl": "event-entity",
    "vectors/config.json": "vector-config",
    "vectors/profiles.json": "vector-profiles",
    "extensions/com.zleap.attachments/1.0/index.jsonl": "attachment",
    "extensions/com.zleap.conversation/1.0/conversations.jsonl": "conversation",
    "extensions/com.zleap.conversation/1.0/messages/chat.jsonl": "message",
}
SHAPE_CODES = {"OCTX_SCHEMA_VALIDATION", "OCTX_VECTOR_CONFIG_INVALID", "OCTX_ATTACHMENT_INDEX_INVALID"}
ARCHIVED = [case for case in load_suite().cases if (case.folder / "package.octx").exists()]


@cache
def second_engine(name):
    return jsonschema.Draft202012Validator(json.loads((ROOT / "schemas" / f"{name}.schema.json").read_bytes()))


@cache
def fits(name, text):
    return second_engine(name).is_valid(json.loads(text))


def objects(case):
    """(path, line, text) of whatever Python can read as JSON. Other cases damage the archive or the encoding."""
    try:
        with zipfile.ZipFile(case.folder / "package.octx") as archive:
            files = {path: archive.read(path) for path in SCHEMA_OF if path in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return
    for path, data in files.items():
        for line, text in enumerate(data.splitlines(), 1) if path.endswith(".jsonl") else [(None, data)]:
            try:
                json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False).encode()
            except (ValueError, RecursionError):
                continue
            yield path, line, text


def test_both_engines_give_every_object_the_same_verdict():
    found = {(SCHEMA_OF[path], text) for case in ARCHIVED for path, _, text in objects(case)}
    assert {name for name, _ in found} == set(SCHEMA_OF.values())
    assert sum(not fits(*each) for each in found) > 100
    assert [each for each in found if schemas.validator(each[0]).is_valid(json.loads(each[1])) != fits(*each)] == []


def test_reports_name_exactly_the_objects_that_jsonschema_refuses():
    areas = ("manifest/", "records/", "structure/", "attachments/", "vectors-roles/")
    # These faults keep the validator from applying a schema, or share a code with the schema's faults.
    beyond_schemas = {"MAN-1", "MAN-2", "JSON-1", "JSON-6"}
    cases = [case for case in ARCHIVED if case.id.startswith(areas) and beyond_schemas.isdisjoint(case.rules)]
    cases = [case for case in cases if case.id != "attachments/same-file-recorded-twice"]
    assert cases
    for case in cases:
        issues = octx.validate_octx(case.folder / "package.octx").issues
        reported = {(issue.path, issue.line) for issue in issues if issue.code in SHAPE_CODES}
        refused = {(path, line) for path, line, text in objects(case) if not fits(SCHEMA_OF[path], text)}
        assert reported == refused, case.id
