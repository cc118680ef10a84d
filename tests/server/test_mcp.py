"""The MCP server, through the real client."""

import json
import os
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from octx_sag.installation.install import import_octx
from octx_sag.server.assistant import create_mcp_server
from octx_sag.workflows.items import list_items
from octx_sag.workflows.review import approve_batch
from tests.sag.knowledge_builders import bundle, request, retained
from tests.sag.packages import COMMAND
from tests.server.stocking import DRAFT_REQUEST, EXAMPLES


@contextmanager
def connected(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:

        def call(name, **arguments):
            result = portal.call(client.call_tool, name, arguments)
            if result.is_error:
                return result.content[0].text
            assert json.loads(result.content[0].text) == result.structured_content
            assert len(result.content[0].text.encode()) <= 36_000
            return result.structured_content

        tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        yield SimpleNamespace(call=call, tools=tools, instructions=client.instructions)


@pytest.fixture
def assistant(home):
    with connected(create_mcp_server(home)) as connection:
        yield connection


@pytest.fixture(params=["stdio", "http"])
def transport(request, home):
    if request.param == "stdio":
        arguments = [*COMMAND[1:], "mcp", "--home", str(home.path)]
        return StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    api = request.getfixturevalue("api")
    headers = {"Authorization": f"Bearer {api.read('/studio/status')['assistant_token']}"}
    return streamable_http_client(f"{api.url}/mcp", http_client=httpx2.AsyncClient(headers=headers, trust_env=False))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_assistant_reads_and_drafts_and_a_person_approves(home, publisher, transport, mode):
    import_octx(home, publisher.release())
    with connected(transport, mode=mode) as assistant:
        call = assistant.call
        assert [each["name"] for each in call("list_installations")["installations"]] == ["handbook"]
        assert "handbook 1.0.0" in assistant.instructions
        hit = call("search", query="welding robot", full=True)["results"][0]
        assert hit["citation"] == "Heron arm (handbook 1.0.0, knowledge/heron.md)"
        assert hit["text"] in call("read_document", asset=hit["asset_id"], document=hit["document_id"])["text"]
        assert len(call("list_documents", asset="handbook")["documents"]) == 3

        batch = call("create_knowledge_bundle_drafts", **json.loads(DRAFT_REQUEST.read_bytes()))["batch_id"]
        assert (call("get_draft_batch_status", batch_id=batch)["status"], list_items(home).items) == ("pending", [])
        approve_batch(home, batch)
        assert call("get_draft_batch_status", batch_id=batch)["status"] == "reviewed"
        (topic,) = call("list_topics")["topics"]
        context = call("get_topic_context", topic=topic["id"])
        assert (len(context["items"]), context["fact_checked"]) == (2, False)
        assert "Retry with backoff" in context["text"]
        assert "chat-2041" not in json.dumps(context)


def test_only_drafting_writes(assistant):
    writers = [tool for tool in assistant.tools.values() if not tool.annotations.read_only_hint]
    assert [tool.name for tool in writers] == ["create_knowledge_bundle_drafts"]
    with pytest.raises(MCPError, match="no such tool"):
        assistant.call("approve_draft")


def test_a_read_only_server_has_no_tool_that_writes(home):
    arguments = [*COMMAND[1:], "mcp", "--read-only", "--home", str(home.path)]
    with connected(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))) as assistant:
        assert all(tool.annotations.read_only_hint for tool in assistant.tools.values())
        assert "draft" not in assistant.instructions
        with pytest.raises(MCPError, match="no such tool"):
            assistant.call("create_knowledge_bundle_drafts", **json.loads(DRAFT_REQUEST.read_bytes()))


def test_the_list_of_tools_is_small(assistant):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in assistant.tools.values()]
    assert len(json.dumps({"tools": tools})) <= 10_000
    assert max(len(json.dumps(tool)) for tool in tools) <= 5000


def test_the_draft_tool_has_a_short_schema_and_its_parts_make_the_published_one(assistant):
    short = assistant.tools["create_knowledge_bundle_drafts"].input_schema
    jsonschema.validate(json.loads(DRAFT_REQUEST.read_bytes()), short)

    def part(name):
        return assistant.call("get_draft_schema", part=name)["schema"]

    published = json.loads((EXAMPLES.parent / "schemas" / "knowledge-bundle-drafts.schema.json").read_bytes())
    fields = published["properties"]["bundles"]["items"]["properties"]
    for name in fields["knowledge_type"]["enum"]:
        assert part(name)["properties"]["type"]["const"] == name
        assert part(name) in fields["structured_content"]["oneOf"]
    whole = part("request")
    details = {name: part(name) for name in ("relations", "evidence_selectors", "resolution_proposal")}
    whole["properties"]["bundles"]["items"]["properties"] |= details | {
        "structured_content": fields["structured_content"]
    }
    assert whole == published


def test_a_bad_call_tells_the_model_what_to_mend(assistant):
    assert "$.bundles[0].title" in assistant.call("create_knowledge_bundle_drafts", **request(bundle(title=" ")))
    assert "$.k" in assistant.call("search", query="a", k=21)
    assert "OCTX_SAG_NOT_FOUND" in assistant.call("read_document", asset="nothing", document="x")
    assert "no topic" in assistant.call("get_topic_context", topic="Nothing")
    assert len(assistant.call("get_topic_context", topic="x" * 100_000)) <= 8000


def test_results_are_bounded_and_nothing_is_out_of_reach(assistant, home, publisher):
    pages = {f"{n:02}.md": f"# {'Long title ' * 300}\n\n{f'gate{n} gate ' * 300}\n" for n in range(60)}
    pages |= {"long.md": "".join(f"Line {n} of the 文档.\n" for n in range(4000)), "short.md": "A gate."}
    import_octx(home, publisher.release(pages, facts={page: [(1, "Gate")] for page in pages}))

    hits = assistant.call("search", query="gate", k=20, full=True)["results"]
    assert len(hits) == 20
    assert 14_000 < sum(len(hit["text"]) for hit in hits) <= 16_000
    assert all(hit["truncated"] == (hit["text"] != "A gate.") for hit in hits)

    def followed(name, key, **arguments):
        parts = [assistant.call(name, **arguments)]
        while parts[-1]["next_offset"]:
            parts.append(assistant.call(name, **arguments, offset=parts[-1]["next_offset"]))
        assert len(parts) > 1
        return [each for part in parts for each in part[key]]

    assert (
        "".join(followed("read_document", "text", asset="handbook", document="knowledge/long.md")) == pages["long.md"]
    )
    assert len({each["path"] for each in followed("list_documents", "documents", asset="handbook")}) == 62
    items = [retained(home, f"Item {n}", "word " * 200, topic="Big").knowledge_id for n in range(100)]
    text = "".join(followed("get_topic_context", "text", topic="Big", item_ids=items, format="json"))
    assert [each["knowledge_id"] for each in json.loads(text)["items"]] == items
