"""Installing, reading and searching over HTTP."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import octx
from octx_sag.installation.install import import_octx
from tests.sag.packages import FACTS, PAGES, altered, run, start
from tests.server.serving import Api


def test_search_gives_what_the_command_prints(api, home, publisher):
    import_octx(home, publisher.release(facts=FACTS))
    query = 'welding "robot" 机器 & more?'
    printed = run(home, "search", query, "-k", 3, "--asset", "handbook", "--json").data
    assert api.read("/search", q=query, k=3, asset="handbook") == printed
    assert [hit["via"] for hit in printed["results"]] == [[], ["M. Voss"]]
    assert api.read("/search", q=query, k=3, asset="") == printed
    assert api.read("/installations") == run(home, "list", "--json").data


def test_an_upload_is_planned_then_confirmed(api, home, publisher):
    old, new = publisher.release(), publisher.release(PAGES | {"new.md": "# New\n"}, "2.0.0")
    assert api.send_file("/installations", new)["action"] == "installed"
    assert api.send_file("/installations", old, 409)["plan"]["missing"] == ["rollback"]

    upload = api.send_file("/uploads", old, 201)
    path = f"/uploads/{upload['upload_id']}"
    assert upload["plan"] == api.read(f"{path}/plan")
    assert upload["plan"]["validation"]["valid"]
    assert api.write(f"{path}/install", 409, confirm=["conflict"])["action"] == "confirmation_required"
    assert api.read("/installations/handbook")["version"] == "2.0.0"
    assert api.write(f"{path}/install", confirm=["rollback"])["version"] == "1.0.0"
    api.read(f"{path}/plan", 404)
    assert not list((home.path / "uploads").iterdir())

    assert api.write("/installations/handbook/rollback", to="2.0.0")["version"] == "2.0.0"
    assert [each["confirmed"] for each in api.read("/installations/handbook/history")["history"]][1] == ["rollback"]


def test_an_upload_is_dropped_on_request_or_after_an_hour(api, home, publisher):
    package = publisher.release()
    old, dropped = (api.send_file("/uploads", package, 201)["upload_id"] for _ in range(2))
    assert api.delete(f"/api/uploads/{dropped}").status_code == 204
    os.utime(home.path / "uploads" / f"{old}.octx", (0, 0))
    kept = api.send_file("/uploads", package, 201)["upload_id"]
    assert [path.stem for path in (home.path / "uploads").iterdir()] == [kept]


def test_a_bad_upload_is_called_by_its_own_name(api, home, publisher, tmp_path):
    (tmp_path / "notes").write_text("not a Package")
    error = api.send_file("/uploads", tmp_path / "notes", 422, name="notes.octx")["error"]
    assert "notes.octx" in error["message"]
    assert str(home.path) not in str(error)
    damaged = altered(publisher.release(), "knowledge/leave.md", lambda data: data + b"!", reseal=False)
    plan = api.send_file("/uploads", damaged, 201)["plan"]
    assert [each["kind"] for each in plan["confirmations"]] == ["recover"]
    assert plan["validation"]["issues"][0]["path"] == "knowledge/leave.md"


def test_documents_labels_export_and_uninstall(api, home, publisher, tmp_path):
    package = publisher.release(PAGES | {"文档 #1.md": "# 标题\n\n正文\n"})
    installed = import_octx(home, package)
    listed = api.read("/installations/handbook/documents", offset=3, limit=2)
    assert (listed["total"], [each["title"] for each in listed["documents"]]) == (4, ["标题"])
    by_path = api.read("/installations/handbook/documents/knowledge/文档 %231.md")
    assert "正文" in by_path["text"]
    assert by_path == api.read(f"/installations/handbook/documents/{by_path['document_id']}")

    assert api.write("/installations/handbook", method="PATCH", name="手册", add_tags=["hr"])["tags"] == ["hr"]
    assert api.write("/installations/手册/reindex")["version"] == "1.0.0"
    assert api.get("/api/installations/手册/export").content == package.read_bytes()
    (tmp_path / "derived.octx").write_bytes(api.get("/api/installations/手册/export?derive=true").content)
    with octx.open_octx(tmp_path / "derived.octx") as derived:
        assert derived.manifest["asset"]["derived_from"]["package_digest"] == installed.package_digest

    api.write("/installations/手册", method="DELETE")
    assert api.read("/installations") == {"installations": []}


def test_two_releases_are_compared(api, home, publisher):
    import_octx(home, publisher.release(facts=FACTS))
    pages = PAGES | {"leave.md": PAGES["leave.md"].replace("thirty", "forty")}
    import_octx(home, publisher.release(pages, "1.1.0", FACTS))
    diff = api.read("/installations/handbook/diff", old="1.0.0")
    assert [each["path"] for each in diff["documents"]["edited"]] == ["knowledge/leave.md"]
    assert diff["records"]["chunks"] == {"added": 0, "removed": 0, "changed": 1}
    text = api.read("/installations/handbook/diff/knowledge/leave.md", old="1.0.0")["diff"]
    assert "\n-Everyone gets thirty days of holiday.\n+Everyone gets forty" in text
    api.read("/installations/handbook/diff", 404, old="0.9.0")


def test_bad_requests_get_an_error_that_names_the_cause(api, home, publisher):
    import_octx(home, publisher.release())
    json = {"Content-Type": "application/json"}
    cases = [
        (api.get("/api/search"), 422, "$.q"),
        (api.get("/api/search?q=a&k=0"), 422, "$.k"),
        (api.get("/api/search?q=a&asset=nothing"), 404, "nothing"),
        (api.get("/api/nothing"), 404, "Not Found"),
        (api.put("/api/search"), 405, "Not Allowed"),
        (api.post("/api/knowledge", content="{", headers=json), 422, "JSON"),
        (api.post("/api/knowledge", data={"a": "b"}), 422, "Content-Type"),
        (api.patch("/api/installations/handbook", json={"nmae": "x"}), 422, "$.nmae"),
        (
            api.post("/api/sources", content='{"asset": "handbook", "document": "\\ud800"}', headers=json),
            404,
            "document",
        ),
        (api.post("/api/studio/markdown", content='{"text": "\\ud800"}', headers=json), 400, "Unicode"),
        (api.post("/api/drafts", content=b"\xff"), 422, "UTF-8"),
    ]
    for response, status, cause in cases:
        assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text


@pytest.mark.parametrize("upgrader", ["server", "command"])
def test_sixteen_clients_search_through_an_upgrade(api, home, publisher, embeddings, upgrader):
    def release(word, version):
        return publisher.release(
            {f"{n}.md": f"# Page {n}\n\nThe gate is {word} on day {n}.\n" for n in range(300)}, version
        )

    old, new = release("closed", "1.0.0"), release("open", "2.0.0")
    import_octx(home, old)
    searching, upgraded = threading.Barrier(17, timeout=60), threading.Event()

    def client(_):
        seen = []
        with Api(api.url) as own:
            while True:
                is_last = upgraded.is_set()
                hits = own.read("/search", q="gate", k=20)["results"]
                assert len(hits) == 20
                seen.append({(hit["version"], hit["text"].split()[-4]) for hit in hits})
                if is_last:
                    return seen
                if len(seen) == 1:
                    searching.wait()

    with ThreadPoolExecutor(16) as pool:
        clients = pool.map(client, range(16))
        try:
            searching.wait()
            if upgrader == "server":
                api.send_file("/installations", new)
            else:
                start(home, "install", new).communicate()
        finally:
            upgraded.set()
    before, after = {("1.0.0", "closed")}, {("2.0.0", "open")}
    for seen in clients:
        switch = seen.index(after)
        assert switch > 0
        assert seen == [before] * switch + [after] * (len(seen) - switch)
