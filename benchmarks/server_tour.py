"""One visit to each HTTP route and MCP tool, as a client would make it. `benchmarks.server` times the visits."""

import json
import re
import time
from collections import defaultdict

_MCP = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}


def draft_request(prose, size):
    """A request for `size` drafts of made-up text."""
    bundles = [
        {
            "knowledge_scope": "general_knowledge",
            "bundle_schema_version": 1,
            "knowledge_type": "concept",
            "title": prose.name(4),
            "central_question": prose.name(8),
            "summary": prose.name(15),
            "structured_content": {"type": "concept", "definition": prose.text(80)},
            "topic": f"Topic {number % 10}",
            "tags": [f"tag{prose.rng.randrange(50)}"],
        }
        for number in range(size)
    ]
    provenance = {"type": "current_conversation", "conversation_ref": "benchmark"}
    return {"provider": "other", "request_id": prose.id(), "provenance": provenance, "bundles": bundles}


def extraction_answer(excerpt, label, *others):
    """An answer that finds one entity, and one statement about it, in the excerpt and in any others."""
    quote = [{"ref": each["ref"], "quote": each["text"][:60], "occurrence": 0} for each in (excerpt, *others)]
    entity = {"id": "e", "label": label, "level": "object", "mentions": quote}
    statement = {"text": f"{label} exists.", "subject": "e", "evidence": quote}
    knowledge = {"title": label, "summary": "In short.", "statements": [statement]}
    return json.dumps({"entities": [entity], "knowledge": [knowledge]})


class Tour:
    """Calls a server, and keeps the seconds of each call under its route."""

    def __init__(self, api, stub, prose):
        self.api, self.stub, self.prose = api, stub, prose
        self.seconds = defaultdict(list)
        self.ids = {"asset": "bench"}

    def call(self, route, body=None, name=None, /, **query):
        """`route` is as the schema has it, and its parameters come from `ids`."""
        method, path = route.split()
        url = re.sub(r"{(\w+)}", lambda match: str(self.ids[match[1]]), path)
        payload = {"content": body} if isinstance(body, bytes) else {"json": body}
        start = time.perf_counter()
        response = self.api.request(method, url, params=query, headers=_MCP, **payload)
        self.seconds[name or route].append(time.perf_counter() - start)
        assert response.is_success, f"{route}: {response.text}"
        return response.json() if response.content and "json" in response.headers["Content-Type"] else None

    def tool(self, name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self.call("POST /mcp", message, f"MCP {name}")["result"]["structuredContent"]

    def update(self):
        """The Installation's feed has a higher Release."""
        self.call("POST /api/updates")
        self.call("POST /api/installations/{asset}/update", {})
        self.call("DELETE /api/installations/{asset}")

    def install(self, old, new):
        """The routes whose work is the size of the Package."""
        self.call("POST /api/installations", old.read_bytes())
        self.ids["upload_id"] = self.call("POST /api/uploads", new.read_bytes())["upload_id"]
        self.call("DELETE /api/uploads/{upload_id}")
        self.ids["upload_id"] = self.call("POST /api/uploads", new.read_bytes())["upload_id"]
        self.call("GET /api/uploads/{upload_id}")
        self.call("GET /api/uploads/{upload_id}/plan")
        self.call("POST /api/uploads/{upload_id}/install", {})
        self.call("GET /api/installations/{asset}/diff", old="1.0.0")
        self.call("GET /api/installations/{asset}/export")
        self.call("POST /api/installations/{asset}/rollback", {})
        self.call("POST /api/installations/{asset}/reindex")

    def read(self):
        query = self.prose.text(8)
        hit, *_ = hits = self.call("GET /api/search", q=query)["results"]
        self.ids |= {"document": hit["document_id"], "path": hit["path"], "name": "octx/bench"}
        self.call("GET /api/installations/{asset}/diff/{path}", old="1.1.0")
        self.call("PATCH /api/installations/{asset}", {"add_tags": [self.prose.name(1)]})
        for path in ("", "/{asset}", "/{asset}/history", "/{asset}/documents", "/{asset}/documents/{document}"):
            self.call(f"GET /api/installations{path}")
        self.call("POST /v1/chat/completions", {"messages": [{"role": "user", "content": query}]})
        self.call("GET /v1/models")
        self.call("GET /v1/models/{name}")
        self.call("GET /api/studio/status")
        self.call("POST /api/studio/markdown", {"text": hit["text"]})
        fields = ("asset_id", "package_digest", "path", "text", "start_line", "end_line")
        self.call("POST /api/studio/passages", [{field: each[field] for field in fields} for each in hits])
        self.call("GET /api/studio/installations/{asset}/pages")
        self.call("GET /api/studio/installations/{asset}/page", path=hit["path"])
        self.call("GET /api/studio/installations/{asset}/file", path=self.ids["attachment"])
        self.tool("list_installations")
        self.tool("search", query=query)
        self.tool("grep", pattern=query.split()[0])
        self.tool("get_draft_schema", part="concept")
        self.tool("list_documents", asset="bench")
        self.tool("read_document", asset="bench", document=hit["path"])

    def review(self):
        submitted = self.call("POST /api/drafts", draft_request(self.prose, 3))
        self.ids |= {"batch": submitted["batch_id"], "draft": submitted["drafts"][0]["draft_id"]}
        self.call("GET /api/drafts")
        content = self.call("GET /api/drafts/{draft}")["content"]
        self.ids["item"] = self.call("POST /api/drafts/{draft}/approve", _at(1))["item"]["knowledge_id"]
        self.ids["draft"] = submitted["drafts"][1]["draft_id"]
        self.call("POST /api/drafts/{draft}/ignore", _at(1))
        self.call("POST /api/drafts/{draft}/reopen", _at(2))
        self.call("GET /api/studio/content/schema")
        self.call("POST /api/studio/content/page", {"content": content})
        edits = {"base": content, "mine": content | {"title": "Mine"}, "theirs": content | {"summary": "Theirs."}}
        self.call("POST /api/studio/merge", edits)
        self.call("POST /api/batches/{batch}/approve", {})
        self.call("GET /api/batches/{batch}")

        other = self.call("POST /api/knowledge", {"content": content})["knowledge_id"]
        self.ids |= {"relation": "related", "target": other}
        self.call("POST /api/knowledge/{item}/revisions", _at(1, content=content | {"summary": "Shorter."}))
        self.call("POST /api/knowledge/{item}/decisions", _at(2, verdict="retain"))
        self.call("POST /api/knowledge/{item}/labels", _at(3, add=["seen"]))
        self.call("POST /api/knowledge/{item}/undo", _at(4))
        self.call("POST /api/knowledge/{item}/relations", {"relation": "related", "target": other})
        for path in ("", "/{item}", "/{item}/history", "/{item}/diff", "/{item}/relations"):
            self.call(f"GET /api/knowledge{path}")
        self.call("DELETE /api/knowledge/{item}/relations/{relation}/{target}")
        self.call("GET /api/topics")
        self.call("GET /api/tags")
        batch = self.tool("create_knowledge_bundle_drafts", **draft_request(self.prose, 3))["batch_id"]
        self.tool("get_draft_batch_status", batch_id=batch)
        self.tool("get_topic_context", topic=self.tool("list_topics")["topics"][0]["id"])

    def link(self):
        label = self.prose.name(2)
        ends = {"left": self._entity(label, "extract"), "right": self._entity(label, "answer")}
        self.ids["entity"] = ends["right"]
        for path in ("", "/{window}", "/{window}/request", "/{window}/extractions"):
            self.call(f"GET /api/sources{path}")
        for path in ("", "/{entity}", "/{entity}/knowledge", "/{entity}/pairs"):
            self.call(f"GET /api/entities{path}")
        self.call("GET /api/links/pairs")
        self.call("GET /api/links/preview", **ends)
        suggestion = json.dumps({"verdict": "same_object", "rationale": "Alike.", "mentions": ["a1", "b1"]})

        self._prepare(ends)
        self.call("POST /api/links/{review}/cancel", {})
        self._prepare(ends)
        self._interrupt("/api/links/{review}", "terminate")
        self._prepare(ends)
        self.stub.script(suggestion)
        self.call("POST /api/links/{review}/run")
        accepted = self.call("POST /api/links/{review}/accept", {"reason": "Alike.", "confirm": True})
        self.ids["object_id"] = accepted["object_id"]
        self.call("POST /api/links/{review}/resume")
        for path in ("", "/{review}", "/{review}/request"):
            self.call(f"GET /api/links{path}")

        self.call("POST /api/entities/{entity}/corrections", _at(1, correction={"description": "Corrected."}))
        self.call("POST /api/library/{object_id}/members/{entity}/confirm", _at(1))
        self.call("POST /api/knowledge/{item}/apply-correction", _at(1))
        self.call("GET /api/knowledge/{item}/source")
        self.call("PATCH /api/library/{object_id}", _at(2, description="Described."))
        for path in ("", "/{object_id}", "/{object_id}/history"):
            self.call(f"GET /api/library{path}")
        self.call("POST /api/library/{object_id}/members/{entity}/unlink", _at(3))
        self._prepare(ends)
        self.call("POST /api/links/{review}/answer", {"text": suggestion})
        self.call("POST /api/links/{review}/reject", {"reason": "Not after all."})

    def tend_source(self):
        notes = "\n\n".join(self.prose.text(60) for _ in range(100)).encode()
        self.call("POST /api/sources/outline", notes)
        window = self.call("POST /api/sources/windows", notes)[0]
        self.ids["window"] = window["window_id"]

        def cancel(_):
            (running,) = self.api.read(f"/sources/{window['window_id']}/extractions")
            self.ids["extraction_id"] = running["extraction_id"]
            self.call("POST /api/extractions/{extraction_id}/cancel", {})
            return "Too late."

        self.stub.script(cancel)
        self.api.post(f"/api/sources/{window['window_id']}/extract", json={})
        answer = extraction_answer(window["excerpts"][0], self.prose.name(2), window["excerpts"][1])
        extraction = self.call("POST /api/sources/{window}/answer", {"text": answer})
        whole = extraction["entity_ids"][0]
        self.ids |= {"extraction_id": extraction["extraction_id"], "entity": whole}
        self.call("POST /api/extractions/{extraction_id}/resume", {})

        mention = self.call("GET /api/entities/{entity}")["entity"]["mentions"][0]["mention_id"]
        part = self.call("POST /api/entities/{entity}/split", _at(1, mentions=[mention], label="Part"))
        self.ids["entity"] = part["entity"]["entity_id"]
        self.call("POST /api/entities/{entity}/merge", _at(2, into=whole))
        self.call("DELETE /api/sources/{window}", confirm=True, quotes=True)

    def publish(self):
        items = [each["knowledge_id"] for each in self.api.read("/knowledge", status="retained", limit=20)["items"]]
        name = self.ids["carrier"] = f"carrier-{self.prose.id()[-8:]}"
        plan = {"name": name, "kind": "skill", "change": {"items": items, "description": "A benchmark."}}
        self.call("POST /api/carriers", plan | {"expected": self.call("POST /api/carriers/preview", plan)["token"]})
        change = {"change": {"remove": items[:1]}}
        token = self.call("POST /api/carriers/{carrier}/preview", change)["token"]
        self.call("POST /api/carriers/{carrier}/versions", change | {"expected": token})
        self.call("POST /api/carriers/{carrier}/releases/preview", {})
        self.ids["version"] = self.call("POST /api/carriers/{carrier}/releases", {})["version"]

        samples = [{"input": f"Task {number}", "contains": "OK"} for number in range(3)]
        self.call("POST /api/studio/samples/parse", {"text": "\n".join(map(json.dumps, samples))})
        comparison = {"baseline": f"{name}@1", "candidate": name, "samples": samples}
        self.ids["evaluation_id"] = self.call("POST /api/evaluations", comparison)["evaluation_id"]
        self._interrupt("/api/evaluations/{evaluation_id}", "cancel", {"confirm": True})
        self.ids["evaluation_id"] = self.call("POST /api/evaluations", comparison)["evaluation_id"]
        self.call("POST /api/evaluations/{evaluation_id}/run", {"confirm": True})
        self.call("POST /api/adoptions", {"version": name, "adopted": True, "reason": "No worse."})
        self.call("POST /api/uses", {"version": name, "where": "A benchmark"})
        for path in ("", "/{evaluation_id}", "/{evaluation_id}/outputs"):
            self.call(f"GET /api/evaluations{path}")
        self.call("GET /api/carriers")
        for path in ("", "/files", "/reminders", "/facts", "/releases", "/releases/{version}/package"):
            self.call(f"GET /api/carriers/{{carrier}}{path}")

    def _entity(self, label, step):
        window = self.call("POST /api/sources", {"asset": "bench", "document": self.ids["document"]})
        self.ids["window"], answer = window["window_id"], extraction_answer(window["excerpts"][-1], label)
        if step == "extract":
            self.stub.script(answer)
        extraction = self.call(f"POST /api/sources/{{window}}/{step}", {"text": answer} if step == "answer" else {})
        self.ids["item"] = extraction["knowledge_ids"][0]
        return extraction["entity_ids"][0]

    def _prepare(self, ends):
        self.ids["review"] = self.call("POST /api/links", ends | {"confirm": True})["review_id"]

    def _interrupt(self, path, step, body=None):
        """Take `step` while the model has yet to answer the run of what is at `path`."""
        self.stub.script(lambda _: self.call(f"POST {path}/{step}", {}) and "Too late.")
        self.api.post(f"{path.format(**self.ids)}/run", json=body).raise_for_status()


def _at(version, **fields):
    return {"expected_version": version, **fields}
