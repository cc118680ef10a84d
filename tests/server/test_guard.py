"""Tokens, Host and Origin headers, size limits, and paths on the server."""

import itertools
import re

import pytest

from octx_sag.installation.catalog import list_installations
from octx_sag.installation.install import import_octx
from octx_sag.server.access import Access
from tests.sag.knowledge_builders import carrier, retained, saved
from tests.server.serving import TOKEN, Api, serving


def every_route(api):
    documented = [
        (m.upper(), path) for path, methods in api.get("/openapi.json").json()["paths"].items() for m in methods
    ]
    hidden = [("GET", "/openapi.json"), ("GET", "/api/studio/status"), ("POST", "/mcp")]
    return [(method, re.sub(r"{\w+}", "x", path)) for method, path in documented + hidden]


def test_every_route_needs_the_token(api):
    headers = [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", "Bearer café".encode()]
    routes = every_route(api)
    assert len(routes) > 80
    del api.headers["Authorization"]
    for (method, path), header in itertools.product(routes, headers):
        response = api.request(
            method, path, params={"token": TOKEN}, headers={"Authorization": header} if header else {}
        )
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_the_assistant_token_opens_only_mcp_and_chat(api):
    with Api(api.url, api.read("/studio/status")["assistant_token"]) as assistant:
        opened = {path for method, path in every_route(api) if assistant.request(method, path).status_code != 403}
    assert opened == {"/mcp", "/v1/chat/completions", "/v1/models", "/v1/models/x"}


def test_the_studio_files_need_no_token_and_allow_nothing_foreign(api):
    del api.headers["Authorization"]
    page = api.get("/")
    assert "OCTX Studio" in page.text
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert api.get("/studio/js/main.js").headers["Content-Type"].startswith("text/javascript")
    assert api.get("/studio/%2e%2e/access.py").status_code == 404
    assert api.get("/docs").headers["Location"] == "/#/api"


def test_foreign_hosts_and_origins_are_refused(home):
    with serving(home, hosts=("kb.example",)) as api:

        def statuses(**headers):
            return {api.get(path, headers=headers).status_code for path in ("/", "/api/installations")}

        for host in ("localhost", "LOCALHOST:9000", "[::1]:1", "[::1]", "kb.example:443"):
            assert statuses(Host=host) == {200}, host
        for host in ("other.example", "localhost.other.example:80", "localhost:80@other.example", ""):
            assert statuses(Host=host) == {403}, host
        assert statuses(Origin=api.url) == statuses(Host="kb.example", Origin="https://kb.example") == {200}
        for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
            assert statuses(Origin=origin) == {403}, origin
        assert api.post("/mcp", headers={"Origin": "https://other.example"}).status_code == 403


@pytest.mark.parametrize("framed", [bytes, lambda body: iter([body])], ids=["declared", "chunked"])
def test_bodies_past_their_limit_are_refused_and_leave_nothing(home, framed):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with serving(home, max_request=1000, max_upload=5000) as api:
        for path, limit in {"/api/knowledge": 1000, "/api/drafts": 1000, "/mcp": 1000, "/api/uploads": 5000}.items():
            assert api.post(path, content=framed(b" " * limit), headers=headers).status_code in (400, 422), path
            response = api.post(path, content=framed(b" " * (limit + 1)), headers=headers)
            assert (response.status_code, response.json()["error"]["code"]) == (413, "OCTX_SAG_TOO_LARGE"), path
    assert not list((home.path / "uploads").iterdir())


def test_no_request_can_name_a_file_on_the_server(api, home, publisher, tmp_path, llm):
    llm.default = {"events": []}
    secret = tmp_path / "secret.jsonl"
    secret.write_text('{"input": "private", "contains": "x", "role": "user", "content": "private"}')
    package = publisher.release()
    import_octx(home, package)
    carrier(home, retained(home))
    saved(home, description="Another description.")

    api.write("/sources", 422, asset="", document=str(secret))
    api.write("/sources", 404, asset="handbook", document=str(secret))
    api.read(f"/installations/handbook/documents/{secret}", 404)
    api.read(f"/installations/handbook/diff/{secret}", 404, old="1.0.0")
    api.write("/evaluations", 422, baseline="retries@1", candidate="retries@2", samples=str(secret))
    api.write("/carriers/retries/releases", 422, output=str(tmp_path / "out.octx"))
    api.write("/carriers/retries/versions", 422, expected="x", read_from=str(tmp_path))
    files = [*api.read("/carriers/retries/files"), {"path": "../../outside", "data": ""}]
    assert "outside" in api.write("/carriers/retries/preview", 422, change={"files": files})["error"]["message"]
    api.send_file("/uploads", package, 201, name=str(tmp_path / "out.octx"))
    api.write("/uploads/store.sqlite3/install", 404)
    assert not (tmp_path / "out.octx").exists()
    assert len(list_installations(home)) == 1


def test_the_token_stays_out_of_the_repr():
    assert TOKEN not in repr(Access(TOKEN))
