"""Run the real server on loopback: in a thread of this process, or as the command."""

import json
import threading
from contextlib import contextmanager

import httpx2

from octx_sag.server.access import Access
from octx_sag.server.app import create_app
from octx_sag.server.listening import listen, url_of, web_server
from tests.sag.packages import start

TOKEN = "owner-token"


class Api(httpx2.Client):
    """A client that carries the token."""

    def __init__(self, url, token=TOKEN):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)
        self.url = url

    def read(self, path, expect=200, **query):
        return _checked(self.get(f"/api{path}", params=query or None), expect)

    def write(self, path, expect=200, method="POST", **body):
        return _checked(self.request(method, f"/api{path}", json=body), expect)

    def send_file(self, path, file, expect=200, **query):
        return _checked(self.post(f"/api{path}", content=file.read_bytes(), params=query), expect)


def _checked(response, expect):
    assert response.status_code == expect, response.text
    return response.json()


@contextmanager
def serving(home, **access):
    """An `Api` for a server in this process."""
    with listen("127.0.0.1", 0) as listener:
        server = web_server(create_app(home, Access(TOKEN, **access)))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = url_of(listener)
        thread.start()
        try:
            with Api(url) as api:
                yield api
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(home, *arguments):
    """The `octx-sag serve` process, and what it announced."""
    with start(home, "serve", "--port", "0", "--json", *arguments) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()
