"""Write `tests/fixtures/home-<schema version>.zip`: a small home with something in each table, and what it reads as.

    python -m tests.sag.stored_home

Run it once for each new schema version. The fixture of a released version is never written again.
"""

import json
import os
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

from pydantic_core import to_jsonable_python

from octx_sag.installation import catalog
from octx_sag.installation.install import import_octx, rollback
from octx_sag.knowledge.evaluation import Sample
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.projects import editing
from octx_sag.storage import erasing
from octx_sag.storage.home import Home
from octx_sag.storage.migrations import SCHEMA_VERSION
from octx_sag.storage.sources import load_window, put_window
from octx_sag.workflows import adoption, carriers, drafts, evaluation, items, publishing, relations, review
from octx_sag.workflows.context import get_topic_context
from octx_sag.workflows.reminders import carrier_reminders
from octx_sag.workflows.sources import bindings, corrections, extraction, library, links, windows
from octx_sag.workflows.sources import catalog as entities
from octx_sag.workflows.sources.answers import Scripted
from tests.sag.feeds import Feed, Key
from tests.sag.knowledge_builders import bundle, carrier, draft_ids, retained, revised, saved
from tests.sag.packages import Publisher
from tests.sag.source_support import answer, entity, extracted, linked, quote
from tests.sag.stub_server import StubServer

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAGES = {"broker.md": "Tern carries every order.\n", "leave.md": "# 休假\n\n每年三十天。\n"}


def read_all(home):
    """Everything in the home, through public functions, as JSON data."""
    records = [*_installations(home), *_knowledge(home), *_carriers(home), *_sources(home)]
    return to_jsonable_python([each.to_dict() if hasattr(each, "to_dict") else each for each in records])


def _installations(home):
    for each in catalog.list_installations(home):
        yield catalog.describe_installation(home, each.asset_id).to_dict() | {"package_path": None}
        yield from (*catalog.history(home, each.asset_id), *catalog.list_releases(home, each.asset_id))
        for document in catalog.list_documents(home, each.asset_id).documents:
            yield catalog.read_document(home, each.asset_id, document["document_id"])


def _knowledge(home):
    yield from (*items.list_labels(home, "topic"), *items.list_labels(home, "tag"))
    for item in items.list_items(home).items:
        yield from (item, items.item_history(home, item.knowledge_id))
        yield from relations.list_relations(home, item.knowledge_id)
    for draft in drafts.list_drafts(home, status=None).drafts:
        yield from (drafts.get_draft(home, draft.draft_id), drafts.get_draft_batch_status(home, draft.batch_id))


def _carriers(home):
    for each in carriers.list_carriers(home):
        for version in carriers.list_versions(home, each.name):
            yield from (version, carriers.main_text(home, each.name, version.number))
        yield from publishing.list_releases(home, each.name)
        yield from (carrier_reminders(home, each.name), adoption.carrier_facts(home, each.name))
    for each in evaluation.list_evaluations(home).items:
        yield from evaluation.evaluation_outputs(home, each.evaluation_id)


def _sources(home):
    for window in windows.list_windows(home).items:
        found = windows.get_window(home, window.window_id)
        yield found.to_dict() | {"source": found.source.status}
        for each in extraction.list_extractions(home, window.window_id):
            yield from (each, extraction.extraction_call(home, each.extraction_id))
            yield from (bindings.item_source(home, item).evidence for item in each.knowledge_ids)
    for entry in entities.list_entities(home).items:
        yield from (entry.owner, *entities.entity_history(home, entry.entity.entity_id))
    for each in links.list_links(home).items:
        yield from (each, links.link_call(home, each.review_id))
    for each in library.list_objects(home).items:
        yield from library.object_history(home, each.object_id)
        yield library.get_object(home, each.object_id).selection


def _fill(home, folder):
    publisher = Publisher(folder / "publisher")
    import_octx(home, publisher.release(PAGES))
    import_octx(home, publisher.release(PAGES | {"new.md": "A sabbatical.\n"}, "1.1.0"))
    rollback(home, "handbook")
    catalog.label(home, "handbook", name="ours", add_tags=["team"])

    approved, _ = draft_ids(home, bundle(), bundle(title="Still pending"))
    first = review.approve_draft(home, approved, expected_version=1).item
    second = retained(home, topic="HTTP", request_id="backoff")
    relations.relate_items(home, first.knowledge_id, "prerequisite", second.knowledge_id)
    get_topic_context(home, "HTTP")

    window = windows.add_window(home, "broker.md", asset="handbook")
    left = extraction.admit_answer(home, window.window_id, answer([entity("Tern"), entity("Owl", quote("none"))]))
    right = extracted(home, "Tern")
    corrections.correct_entity(home, left.entity_ids[0], Correction(description="The broker."), expected_version=1)
    linked(home, left.entity_ids[0], right.entity_ids[0])

    carrier(home, first, second, items.get_item(home, right.knowledge_ids[0]))
    publishing.publish_carrier(home, "retries", output=folder)
    revised(home, second, "Wait longer each time, with jitter.")
    saved(home)
    model = Scripted(lambda request: "jitter" if "jitter" in request.messages[0]["content"] else "wait")
    plan = evaluation.preview_evaluation(home, "retries@1", "retries@2", [Sample(input="How?", exact="jitter")], model)
    evaluation.run_evaluation(home, plan.evaluation_id, model, confirm=True)
    adoption.decide_adoption(home, "retries@2", True, reason="It has jitter.", evaluation=plan.evaluation_id)

    # The one path in the store would name this machine's folders.
    with home.write() as db:
        kept = load_window(db, right.window_id)
        put_window(db, kept.model_copy(update={"origin": kept.origin.model_copy(update={"path": "/moved/notes.md"})}))


def _add_project(home, folder):
    """A project with one signed Release, whose feed is not in the fixture."""
    feed = Feed(folder, "recipes")
    feed.push("1.0.0", "Soup.", Key(folder, "ci"))
    (folder / "app").mkdir()
    with chdir(folder / "app"), Home(home.path, project=".") as project:
        editing.add(project, "../feeds/recipes", version="^1")
    with home.write() as db:
        db.execute("UPDATE project_pins SET project = '/moved/app'")
        db.execute("UPDATE installed_releases SET source = '/moved/feeds/recipes' WHERE source IS NOT NULL")
        erasing.request(db)


def main():
    with tempfile.TemporaryDirectory() as folder, StubServer() as stub, Home(Path(folder, "home")) as home:
        event = {"title": "Orders", "content": "It moves purchases.", "entities": [{"name": "Tern", "type": "service"}]}
        stub.default = lambda call: {"events": [event] if "Tern" in call.prompt else []}
        os.environ.update(stub.llm_environment | stub.embed_environment, LOGNAME="reviewer")
        _fill(home, Path(folder))
        _add_project(home, Path(folder))
        expected = read_all(home)
        home.close()
        with zipfile.ZipFile(FIXTURES / f"home-{SCHEMA_VERSION}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("expected.json", json.dumps(expected, indent=1))
            for path in (home.store_path, *home.path.glob("packages/*"), *Path(folder).glob("app/*")):
                archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main()
