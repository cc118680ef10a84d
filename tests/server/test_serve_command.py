"""`octx-sag serve` as a process."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from octx_sag.installation.install import import_octx
from tests.sag.packages import run
from tests.sag.stub_server import Reply
from tests.server.serving import Api, serve_command


def test_it_makes_a_token_listens_on_loopback_and_stops_quietly(home):
    with serve_command(home) as (process, announced), Api(announced["url"], announced["token"]) as api:
        assert announced["url"].startswith("http://127.0.0.1:")
        assert announced["sign_in"] == f"{announced['url']}/#token={announced['token']}"
        assert len(announced["token"]) > 40
        assert api.read("/search", q="a private question")["results"] == []
        if sys.platform != "win32":
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_it_stops_although_a_model_never_answers(home, publisher, request):
    import_octx(home, publisher.release())
    llm = request.getfixturevalue("llm")
    llm.default = Reply(hang=True)
    with ThreadPoolExecutor() as pool, serve_command(home) as (process, at), Api(at["url"], at["token"]) as api:
        pool.submit(api.post, "/v1/chat/completions", json={"messages": [{"role": "user", "content": "robot"}]})
        llm.wait_for_calls(1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "Stopped with requests unfinished.\n"


def test_a_chosen_token_is_used_and_never_printed(home, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_TOKEN", "chosen-token\n")
    with (
        serve_command(home, "--allow-host", "kb.example") as (_, announced),
        Api(announced["url"], "chosen-token") as api,
    ):
        assert "chosen-token" not in str(announced)
        assert api.get("/api/installations", headers={"Host": "kb.example"}).status_code == 200


def test_a_taken_port_or_an_unusable_token_is_explained(home, api, monkeypatch):
    taken = run(home, "serve", "--port", api.base_url.port)
    assert (taken.code, "Choose another --port" in taken.err) == (2, True)
    monkeypatch.setenv("OCTX_SAG_TOKEN", "two words")
    unusable = run(home, "serve", "--port", 0)
    assert (unusable.code, "OCTX_SAG_TOKEN" in unusable.err) == (2, True)
