"""Writes that are sent twice, and the description of what the installation routes answer."""

import jsonschema

from octx_sag.installation.catalog import get_installation
from octx_sag.installation.install import import_octx
from tests.sag.packages import FACTS, PAGES
from tests.server.stocking import EXAMPLES

# A question with a body changes nothing. A draft request holds its own ID, and a Package is its own.
NEEDS_NO_ID = ("/preview", "/outline", "/chat/completions", "/api/uploads", "/api/installations", "/{upload_id}")


def test_every_write_takes_a_request_id(api):
    schema = api.get("/openapi.json").json()
    without = []
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            body = schema["components"]["schemas"].get(body.get("$ref", "").rpartition("/")[2], body)
            names = [*body.get("properties", ()), *(each["name"] for each in operation.get("parameters", ()))]
            if method != "get" and "request_id" not in names and not path.endswith(NEEDS_NO_ID):
                without.append(f"{method} {path}")
    assert without == []


def test_a_repeated_rollback_goes_back_once(api, home, publisher):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        import_octx(home, publisher.release(PAGES | {"new.md": f"# {version}\n"}, version))
    first = api.write("/installations/handbook/rollback", request_id="back")
    assert api.write("/installations/handbook/rollback", request_id="back") == first
    assert get_installation(home, "handbook").release.version == "1.1.0"


def test_an_upload_is_installed_once_and_then_cannot_be_cancelled(api, publisher):
    upload = f"/uploads/{api.send_file('/uploads', publisher.release(), 201)['upload_id']}"
    api.write(f"{upload}/install", 409, expected_current="sha256:" + "0" * 64)
    assert api.read(upload)["error"]["code"] == "OCTX_SAG_CONFLICT"
    result = api.write(f"{upload}/install", expected_current="")
    assert api.write(f"{upload}/install") == result
    assert api.read(upload)["result"] == result
    assert api.delete(f"/api{upload}").status_code == 409


def test_a_source_is_never_a_file_on_the_server(api):
    on_the_server = EXAMPLES / "sources" / "incident.jsonl"
    for query in ({"document": str(on_the_server)}, {"document": str(on_the_server), "asset": ""}):
        assert api.post("/api/sources/windows", params=query).status_code == 422
    (window,) = api.send_file("/sources/windows", on_the_server, name="../../log.jsonl", lines="1")
    assert window["origin"]["path"] == "log.jsonl"


def closed(schema):
    """The schema, refusing each field that it does not describe."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


def test_the_schema_describes_every_field_of_the_installation_routes(api, publisher):
    api.send_file("/installations", publisher.release(facts=FACTS))
    upload = api.send_file("/uploads", publisher.release(PAGES | {"new.md": "# New\n"}, "1.1.0"), 201)
    answers = {
        "Upload": upload,
        "InstallResult": api.write(f"/uploads/{upload['upload_id']}/install"),
        "InstallationList": api.read("/installations"),
        "InstallationDetails": api.read("/installations/handbook"),
        "InstallationHistory": api.read("/installations/handbook/history"),
        "ReleaseDiff": api.read("/installations/handbook/diff", old="1.0.0"),
    }
    components = closed(api.get("/openapi.json").json()["components"])
    for name, answer in answers.items():
        jsonschema.validate(answer, {"$ref": f"#/components/schemas/{name}", "components": components})
