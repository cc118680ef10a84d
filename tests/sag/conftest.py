"""Fixtures for the adapter's tests."""

import os

import pytest

from octx_sag.storage.home import Home
from tests.sag.packages import Publisher
from tests.sag.stub_server import StubServer


@pytest.fixture
def home(tmp_path):
    """An empty home."""
    with Home(tmp_path / "home") as opened:
        yield opened


@pytest.fixture
def stub():
    """A running stub server that nothing is pointed at yet."""
    with StubServer() as server:
        yield server


@pytest.fixture
def llm(stub, monkeypatch):
    """The stub server, configured as the language model of this process and its children."""
    for name, value in stub.llm_environment.items():
        monkeypatch.setenv(name, value)
    return stub


@pytest.fixture
def embeddings(stub, monkeypatch):
    """The stub server, configured as the embedder of this process and its children."""
    for name, value in stub.embed_environment.items():
        monkeypatch.setenv(name, value)
    return stub


@pytest.fixture
def local_model(monkeypatch):
    """Let the default embedder run, and download its model if it must."""
    if os.environ.get("OCTX_TEST_MODELS") != "1":
        pytest.skip("OCTX_TEST_MODELS is not 1")
    monkeypatch.delenv("OCTX_SAG_EMBED_LOCAL")


@pytest.fixture(autouse=True)
def _no_download(_own_settings, monkeypatch):
    """Keep the default embedder, and so the network, out of every test that does not ask for `local_model`."""
    monkeypatch.setenv("OCTX_SAG_EMBED_LOCAL", "off")


@pytest.fixture
def publisher(tmp_path):
    """The workspace of an Asset named handbook."""
    return Publisher(tmp_path / "publisher")
