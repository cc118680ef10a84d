"""The knowledge workflows over HTTP, from drafts and sources to a Release."""

import base64

import jsonschema

import octx
from octx_sag.installation.install import import_octx
from tests.sag.knowledge_builders import bundle, carrier, content, request, retained, revised, saved
from tests.server.stocking import DRAFT_REQUEST, extracted, linked, scripted


def test_drafts_are_submitted_and_reviewed(api):
    submitted = api.send_file("/drafts", DRAFT_REQUEST)
    assert not api.send_file("/drafts", DRAFT_REQUEST)["created"]
    first, second = (f"/drafts/{each['draft_id']}" for each in api.read("/drafts")["drafts"])
    assert api.read(first)["markdown"].startswith("# Idempotent requests")
    assert api.write(f"{first}/approve", 409, expected_version=7)["error"]["code"] == "OCTX_SAG_CONFLICT"
    approval = api.write(f"{first}/approve", expected_version=1, request_id="once")
    assert api.write(f"{first}/approve", expected_version=1, request_id="once") == approval
    assert api.write(f"{second}/ignore", expected_version=1)["status"] == "ignored"
    assert api.read(f"/batches/{submitted['batch_id']}")["status"] == "reviewed"
    assert len(api.read("/drafts", status="all")["drafts"]) == 2

    assert (
        api.write("/drafts", 422, **request(bundle(title="")))["error"]["problems"][0]["path"] == "$.bundles[0].title"
    )
    assert len(api.write(f"/batches/{api.write('/drafts', **request())['batch_id']}/approve")["approved"]) == 1


def test_an_item_is_written_revised_decided_labelled_and_related(api, home):
    other = retained(home, "Jitter").knowledge_id
    path = f"/knowledge/{api.write('/knowledge', content=content().to_dict(), topic='HTTP')['knowledge_id']}"
    api.write(f"{path}/revisions", expected_version=1, content=content(definition="Double it.").to_dict())
    api.write(f"{path}/decisions", 409, expected_version=1, verdict="retain")
    api.write(f"{path}/decisions", expected_version=2, verdict="retain", actor="reviewer")
    api.write(f"{path}/labels", expected_version=3, add=["net/http"])
    assert "+Double it." in api.read(f"{path}/diff")["text"]
    assert api.read(f"{path}/history")["revisions"][1]["decisions"][0]["actor"] == "reviewer"
    assert [each["version"] for each in api.read("/knowledge", tag="net", status="retained")["items"]] == [4]
    assert [each["name"] for each in api.read("/topics") + api.read("/tags")] == ["HTTP", "net/http"]
    assert api.write(f"{path}/relations", relation="related", target=other) == api.read(f"{path}/relations") != []
    assert api.write(f"{path}/relations/related/{other}", method="DELETE") == []
    assert api.get(f"/api{path}/diff?old={10**30}").status_code in (400, 404)


def test_a_source_is_made_of_an_installed_document_and_extracted(api, home, publisher, llm):
    llm.default = {"events": []}
    import_octx(home, publisher.release())
    path = f"/sources/{api.write('/sources', asset='handbook', document='knowledge/heron.md')['window_id']}"
    assert "welding robot" in api.read(f"{path}/request")["messages"][-1]["content"]
    assert api.write(f"{path}/answer", text="Sorry.")["state"] == "failed"
    ref = api.read(path)["excerpts"][-1]["ref"]
    entity = {"id": "e", "label": "Heron", "level": "object", "mentions": [{"ref": ref, "quote": "welding robot"}]}
    llm.script({"entities": [entity], "knowledge": []})
    api.write(f"{path}/extract")
    assert [each["state"] for each in api.read(f"{path}/extractions")] == ["failed", "admitted"]
    assert api.read("/sources")["items"][0]["analysis_id"]


def test_a_link_is_reviewed_into_the_library(api, home, llm):
    extracted(home)
    (pair,) = api.read("/links/pairs")["items"]
    ends = {side: pair[side]["entity"]["entity_id"] for side in ("left", "right")}
    assert len(api.read(f"/entities/{ends['left']}/pairs")["items"]) == 1
    api.write("/links", 409, **ends, expected_digest="old")
    review = api.write("/links", **ends, expected_digest=api.read("/links/preview", **ends)["digest"])
    path = f"/links/{review['review_id']}"
    llm.script(scripted("link"))
    assert api.write(f"{path}/run")["state"] == "awaiting_review"
    assert api.read(f"{path}/request")["messages"] == llm.chat_calls[0].body["messages"]
    assert api.write(f"{path}/accept", 409, reason="One broker.")["plan"]["verdict"] == "same_object"
    accepted = api.write(f"{path}/accept", reason="One broker.", confirm=True, label="Broker")
    assert api.write(f"{path}/resume") == accepted == api.read("/links")["items"][0]
    assert [each["label"] for each in api.read("/library", q="brok")["items"]] == ["Broker"]


def test_a_link_review_is_cancelled_or_rejected(api, home):
    extracted(home)
    (pair,) = api.read("/links/pairs")["items"]
    ends = {side: pair[side]["entity"]["entity_id"] for side in ("left", "right")}
    assert api.write(f"/links/{api.write('/links', **ends)['review_id']}/cancel")["state"] == "cancelled_before_start"
    path = f"/links/{api.write('/links', **ends)['review_id']}"
    assert "OCTX_SAG_LLM_URL" in api.write(f"{path}/run", 400)["error"]["message"]
    api.write(f"{path}/terminate", 409)
    api.write(f"{path}/answer", text=scripted("link"))
    assert api.write(f"{path}/reject", reason="Two brokers.")["state"] == "rejected"
    assert api.read("/links/pairs")["items"] == []


def test_a_correction_reaches_the_library_and_knowledge_only_when_applied(api, home):
    extracted(home)
    review = linked(home)
    entity, path = review.left.entity.entity_id, f"/library/{review.object_id}"
    api.write(f"/entities/{entity}/corrections", expected_version=1, correction={"label": "Tern 2"})
    (item,) = api.read(f"/entities/{entity}/knowledge")["items"]
    assert item["stale_entity_ids"] == [entity]
    api.write(f"{path}/members/{entity}/confirm", expected_version=1)
    api.write(f"/knowledge/{item['knowledge_id']}/apply-correction", expected_version=item["version"])
    source = api.read(f"/knowledge/{item['knowledge_id']}/source")
    assert (source["stale_entity_ids"], bool(source["evidence"][0]["passage"])) == ([], True)
    api.write(path, method="PATCH", expected_version=2, label="Broker")
    api.write(f"{path}/members/{entity}/unlink", expected_version=3)
    assert [len(each["members"]) for each in api.read(f"{path}/history")] == [2, 2, 2, 1]


def test_a_carrier_is_previewed_saved_published_and_downloaded(api, home, tmp_path):
    item = retained(home)
    plan = {"name": "retries", "kind": "skill", "change": {"items": [item.knowledge_id], "description": "Retry."}}
    api.write("/carriers", **plan, expected=api.write("/carriers/preview", **plan)["token"])
    asset = {"path": "logo.bin", "data": base64.b64encode(b"\xfb\xff\x00").decode()}
    change = {"files": [*api.read("/carriers/retries/files"), asset]}
    stale = api.write("/carriers/retries/preview", change=change)["token"]
    revised(home, item, "Add jitter.")
    assert api.read("/carriers/retries/reminders")["reminders"][0]["code"] == "revision_changed"
    api.write("/carriers/retries/versions", 409, change=change, expected=stale)
    fresh = api.write("/carriers/retries/preview", change=change)["token"]
    assert api.write("/carriers/retries/versions", change=change, expected=fresh)["number"] == 2

    published = api.write(
        "/carriers/retries/releases", expected=api.write("/carriers/retries/releases/preview")["token"]
    )
    assert "output" not in published
    (tmp_path / "got.octx").write_bytes(api.get("/api/carriers/retries/releases/1.0.0/package").content)
    with octx.open_octx(tmp_path / "got.octx") as package:
        assert package.manifest["release"]["package_digest"] == published["package_digest"]
        assert package.read_payload("extensions/org.octx.knowledge/1.0/carrier/logo.bin") == b"\xfb\xff\x00"
    api.read("/carriers/retries/releases/9.0.0/package", 404)


def test_an_evaluation_runs_only_once_confirmed(api, home, llm):
    carrier(home, retained(home))
    saved(home, description="Better.")
    llm.default = lambda call: str("Better." in call.body["messages"][0]["content"])
    samples = [{"input": f"Task {number}", "exact": "True"} for number in range(6)]
    planned = api.write("/evaluations", baseline="retries@1", candidate="retries@2", samples=samples)
    path = f"/evaluations/{planned['evaluation_id']}"
    assert (api.write(f"{path}/run", 409)["plan"]["calls"], llm.calls) == (12, [])
    assert api.write(f"{path}/run", confirm=True)["result"]["verdict"] == "improved"
    api.write(f"{path}/cancel", 409)
    assert len(api.read(f"{path}/outputs")) == 12
    api.write("/adoptions", version="retries@2", adopted=True, reason="It won.", evaluation=planned["evaluation_id"])
    facts = api.read("/carriers/retries/facts")["versions"][1]
    assert (facts["evaluations"], facts["adoptions"][0]["adopted"]) == (api.read("/evaluations")["items"], True)


def test_the_schema_describes_each_route_and_fits_real_answers(api, home, publisher):
    import_octx(home, publisher.release())
    extracted(home)
    schema = api.get("/openapi.json").json()
    operations = [each for methods in schema["paths"].values() for each in methods.values()]
    assert all(each["description"] for each in operations)
    assert len({each["operationId"] for each in operations}) == len(operations)
    assert schema["components"]["securitySchemes"][next(iter(schema["security"][0]))]["scheme"] == "bearer"
    for path in ("/search", "/knowledge", "/entities", "/links/pairs"):
        answer = schema["paths"][f"/api{path}"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        query = "robot" if path == "/search" else ""
        jsonschema.validate(api.read(path, q=query), answer | {"components": schema["components"]})
