"""Valid draft requests, content and carriers, for tests to vary."""

import sys
from pathlib import Path

from octx_sag.knowledge.carriers import CarrierChange
from octx_sag.knowledge.content import Content
from octx_sag.workflows.carriers import create_carrier, preview_carrier, save_carrier
from octx_sag.workflows.drafts import submit_drafts
from octx_sag.workflows.items import create_item, get_item, revise_item
from tests.sag.packages import files_of

DESCRIPTION = "Retry failed calls. Use when writing an HTTP client."


def bundle(form=None, **fields):
    form = form or {"type": "concept", "definition": "Sending it twice does no more than sending it once."}
    return {
        "knowledge_scope": "general_knowledge",
        "bundle_schema_version": 1,
        "title": "Idempotence",
        "central_question": "What is safe to repeat?",
        "summary": "Some requests can be repeated.",
        "knowledge_type": form["type"],
        "structured_content": form,
        "topic": "HTTP",
        "tags": ["retries"],
    } | fields


def request(*bundles, request_id="r-1", **provenance):
    return {
        "provider": "other",
        "request_id": request_id,
        "provenance": {"type": "current_conversation", "conversation_ref": "chat-1"} | provenance,
        "bundles": list(bundles) or [bundle()],
    }


def proposal(action, item, **fields):
    target = {"target_item_id": item.knowledge_id, "expected_target_version": item.version}
    advice = {"action": action, "source_item_ids": [item.knowledge_id], "change_summary": {}, "reason": "Newer."}
    return advice | ({} if action == "save_new" else target) | fields


def draft_ids(home, *bundles, **options):
    return [draft.draft_id for draft in submit_drafts(home, request(*bundles, **options)).drafts]


def content(title="Backoff", definition="Wait longer each time.", **fields):
    form = {"type": "concept", "definition": definition}
    return Content.parse({"title": title, "summary": "In short.", "form": form} | fields)


def retained(home, title="Backoff", definition="Wait longer each time.", **options):
    return create_item(home, content(title, definition), retain=True, **options)


def revised(home, item, definition, *, title=None, retain=True, **options):
    version = get_item(home, item.knowledge_id).version
    new = content(title or item.title, definition)
    return revise_item(home, item.knowledge_id, new, expected_version=version, retain=retain, **options)


def carrier(home, *items, name="retries", kind="skill", **change):
    change = {"add": [item.knowledge_id for item in items], "description": DESCRIPTION} | change
    return create_carrier(home, name, kind, CarrierChange(**change))


def saved(home, name="retries", **change):
    change = CarrierChange(**change)
    return save_carrier(home, name, change, expected=preview_carrier(home, name, change).token)


def package_bytes(path):
    """The file's own bytes, and those of each entry once inflated."""
    return b"\n".join([Path(path).read_bytes(), *files_of(path).values()])


def set_editor(monkeypatch, folder, old, new, meanwhile=None):
    """Make $EDITOR a program that replaces `old` with `new`, after running the command `meanwhile`."""
    script = folder / "editor.py"
    script.write_text(
        "import pathlib, subprocess, sys\n"
        + (f"subprocess.run({meanwhile!a}, check=True)\n" if meanwhile else "")
        + "path = pathlib.Path(sys.argv[1])\n"
        + f"path.write_bytes(path.read_bytes().replace({old.encode()!r}, {new.encode()!r}))\n"
    )
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')


def every_form(text):
    """Each form with every field filled. `text()` gives each piece of free text."""

    def pair(*keys):
        return [{key: text() for key in keys}]

    def fields(paragraphs, lists):
        return {key: text() for key in paragraphs.split()} | {key: [text(), text()] for key in lists.split()}

    date = {"year": 44, "era": "bce", "month": 3, "day": 15}
    forms = {
        "concept": fields("definition", "key_points examples non_examples")
        | {"misconceptions": pair("claim", "correction")},
        "procedure": fields("goal", "prerequisites done_when")
        | {"steps": pair("title", "detail"), "branches": pair("condition", "action")}
        | {"failure_modes": pair("symptom", "response")},
        "comparison": fields("", "targets commonalities differences")
        | {"criteria": [fields("name", "values")], "choice_guide": pair("condition", "recommendation")},
        "mechanism": fields("", "causes results conditions exceptions") | {"stages": pair("title", "detail")},
        "structure": fields("purpose", "boundaries")
        | {"components": [fields("label role", "") | ids for ids in ({"id": "a"}, {"id": "b", "parent_id": "a"})]}
        | {"relations": [{"source_id": "a", "target_id": "b", "label": text()}]},
        "claim_evidence": fields("claim", "counterevidence scope limitations")
        | {"evidence": pair("statement", "source"), "confidence": "low"},
        "question": fields("question context answer_summary", "known_facts hypotheses next_steps"),
        "decision": fields("decision context outcome", "criteria rationale reconsider_when")
        | {"options": pair("name", "tradeoffs")},
        "event": fields("event occurred_at context", "changes causes consequences")
        | {"chronology": {"start": date, "precision": "day"}},
        "expression": fields("expression pronunciation register nuance", "meanings usage_contexts")
        | {"language": "en", "translations": [{"language": "zh-Hant", "text": text()}]}
        | {"examples": pair("text", "translation", "note"), "contrasts": pair("expression", "difference")}
        | {"common_mistakes": pair("incorrect", "correction")},
    }
    return [{"type": kind} | form for kind, form in forms.items()]
