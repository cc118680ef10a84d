"""Downloads from a server on this machine that fails, stalls, floods or redirects."""

import base64
import json
import threading
from contextlib import ExitStack, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import octx
from tests.core.builders import run, write
from tests.delivery.publisher import build, publish

PACKAGE = "/feed/docs-1.0.0.octx"
LOGIN = "Basic " + base64.b64encode(b"reader:s3cret").decode()


class Handler(SimpleHTTPRequestHandler):
    """Serves the current folder, except where `server.rule` answers and returns True."""

    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        with suppress(ConnectionError):
            if not self.server.rule(self):
                super().do_GET()

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)
        return True

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(rule=lambda request: False):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.rule, server.seen, server.host = rule, [], f"127.0.0.1:{server.server_port}"
            server.url, server.ended = f"http://{server.host}", threading.Event()
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(server.ended.set)
            return server

        yield start


@pytest.mark.parametrize("path", ["/feed", "/feed/", "/feed/index.json", PACKAGE])
def test_a_feed_or_a_package_is_pulled_with_progress(serve, key, path):
    publish("1.0.0", key=key)
    steps = []
    fetched = octx.pull_octx(serve().url + path, signers=key.signers, progress=lambda *step: steps.append(step))
    size = fetched.path.stat().st_size
    assert sum(count for count, total in steps if total == size) == size


def test_a_failure_and_a_broken_download_are_tried_again(serve):
    publish("1.0.0")
    failures = [(200, b"PK", {"Content_Length": "90"}), (503, b"", {})]

    def rule(request):
        if request.path == PACKAGE and failures:
            status, body, headers = failures.pop()
            return request.answer(status, body, **headers)
        return False

    assert octx.pull_octx(serve(rule).url + "/feed").path.read_bytes() == Path("." + PACKAGE).read_bytes()


def stall(request):
    return request.server.ended.wait()


def trickle(request):
    request.answer(200)
    while not request.server.ended.wait(0.02):
        request.wfile.write(b" ")
    return True


@pytest.mark.parametrize("rule", [stall, trickle])
def test_a_server_that_is_too_slow_times_out(serve, monkeypatch, rule):
    monkeypatch.setenv("OCTX_HTTP_TIMEOUT", "0.2")
    with pytest.raises(octx.SourceError, match="timed out"):
        octx.pull_octx(serve(rule).url + "/feed")


@pytest.mark.parametrize(
    ("source", "endless", "cause"),
    [("/feed", "/feed/index.json", "larger than"), ("/feed", PACKAGE, "swapped"), (PACKAGE, PACKAGE, "download_size")],
)
def test_an_endless_answer_is_cut_off(serve, source, endless, cause):
    publish("1.0.0")

    def rule(request):
        if request.path == endless:
            request.answer(200)
            while True:
                request.wfile.write(b" " * 65536)

    with pytest.raises(octx.OctxError, match=cause):
        octx.pull_octx(serve(rule).url + source, output="out/a.octx", limits=octx.ArchiveLimits(max_download_size=9999))
    assert not Path("out").exists()


def test_a_password_stays_with_its_host_after_a_redirect(serve):
    publish("1.0.0")
    other = serve()
    first = serve(lambda request: request.answer(302, Location=other.url + request.path))
    octx.pull_octx(f"http://reader:s3cret@{first.host}/feed")
    assert {login for _, login in first.seen} == {LOGIN}
    assert {login for _, login in other.seen} == {None}


def test_a_password_follows_a_redirect_within_its_host(serve):
    publish("1.0.0")

    def rule(request):
        if request.path.startswith("/old/"):
            return request.answer(301, Location=request.server.url + request.path.replace("/old/", "/feed/"))
        return request.headers["Authorization"] != LOGIN and request.answer(401)

    assert octx.pull_octx(f"http://reader:s3cret@{serve(rule).host}/old").release.version == "1.0.0"


def test_a_password_in_netrc_is_used(serve):
    publish("1.0.0")
    server = serve(lambda request: request.headers["Authorization"] != LOGIN and request.answer(401))
    with pytest.raises(octx.SourceError, match="netrc"):
        octx.pull_octx(server.url + "/feed")
    Path("netrc").write_text("machine 127.0.0.1 login reader password s3cret\n")
    assert octx.pull_octx(server.url + "/feed").release.version == "1.0.0"


@pytest.mark.parametrize(
    "source",
    [
        "http://u:s3cret@HOST/none?token=s3cret",
        "http://u:s3cret/x@HOST/feed",
        "oci://u:s3cret@HOST/a",
        "ftp://s3cret@HOST",
    ],
)
def test_no_error_shows_a_credential(serve, source):
    done = run("pull", source.replace("HOST", serve().host))
    assert done.returncode == 2
    assert "s3cret" not in done.stderr + done.stdout


def test_plain_http_is_refused_before_anything_is_sent():
    with pytest.raises(octx.OctxUsageError, match="use https"):
        octx.open_source("http://docs.invalid/feed")


def test_a_redirect_to_a_file_is_refused(serve):
    server = serve(lambda request: request.answer(302, Location=Path("feed/index.json").absolute().as_uri()))
    with pytest.raises(octx.SourceError, match="no https URL"):
        octx.pull_octx(server.url + "/feed")


def test_an_empty_folder_has_no_release_yet_and_a_mistyped_url_is_an_error(serve):
    Path("feed").mkdir()
    server = serve()
    with octx.previous_release(server.url + "/feed") as previous:
        assert previous is None
    for source in (server.url + "/fede", server.url + PACKAGE, f"oci://{server.host}/feed"):
        with pytest.raises(octx.SourceError, match="404"), octx.previous_release(source):
            pass


def test_a_url_takes_no_push(serve):
    with pytest.raises(octx.OctxUsageError, match="the folder that it serves"):
        octx.push_octx(build("1.0.0"), serve().url)


def log_in(host):
    write(Path("docker"), {"config.json": json.dumps({"auths": {host: {"auth": LOGIN.removeprefix("Basic ")}}})})


def test_a_registry_gets_a_token_for_the_password_and_its_tags_come_in_pages(serve):
    def rule(request):
        if request.path.startswith("/token") and request.headers["Authorization"] == LOGIN:
            return request.answer(200, b'{"token": "granted"}')
        if request.headers["Authorization"] != "Bearer granted":
            return request.answer(401, WWW_Authenticate=f'Bearer realm="{request.server.url}/token",service="test"')
        if request.path.endswith("?last=1"):
            return request.answer(200, b'{"tags": ["1.9.0", "latest"]}')
        return request.answer(200, b'{"tags": ["1.10.0_b"]}', Link='</v2/docs/tags/list?last=1>; rel="next"')

    server = serve(rule)
    log_in(server.host)
    with octx.open_source(f"oci://{server.host}/docs") as source:
        assert source.versions() == ["1.9.0", "1.10.0+b"]


def test_a_host_that_a_registry_redirects_to_gets_no_login(serve):
    other = serve(lambda request: request.answer(401, WWW_Authenticate=f'Bearer realm="{request.server.url}/token"'))

    def rule(request):
        if request.headers["Authorization"] != LOGIN:
            return request.answer(401, WWW_Authenticate='Basic realm="test"')
        return request.answer(307, Location=other.url + request.path)

    registry = serve(rule)
    log_in(registry.host)
    with pytest.raises(octx.SourceError, match="denies access"):
        octx.pull_octx(f"oci://{registry.host}/docs")
    assert other.seen == [("/v2/docs/tags/list", None)]
