"""llama.cpp's server on loopback, once for each model."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from octx_sag.storage.home import Home

_figures = []


@contextmanager
def _llama_server(model, log, *options):
    if not (os.environ.get("OCTX_LLAMA_BIN") and os.environ.get("OCTX_LLAMA_MODELS")):
        pytest.skip("OCTX_LLAMA_BIN and OCTX_LLAMA_MODELS are not set")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(os.environ["OCTX_LLAMA_BIN"], "llama-server"),
        *("--model", Path(os.environ["OCTX_LLAMA_MODELS"], f"{model}.gguf")),
        *("--host", "127.0.0.1", "--port", str(port), "--parallel", "1", *options),
    ]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while not _is_ready(port):
                assert process.poll() is None, log.read_text(errors="replace")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


@pytest.fixture(scope="session")
def embedder_url(tmp_path_factory):
    with _llama_server("embedder", tmp_path_factory.mktemp("llama") / "embedder.log", "--embeddings") as url:
        yield url


@pytest.fixture(scope="session")
def chat_url(tmp_path_factory):
    # The limit ends the answer of a small model that repeats itself.
    options = ("--ctx-size", "4096", "--predict", "400", "--temp", "0")
    # Half floats are slow without AVX.
    options += ("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32")
    with _llama_server("chat", tmp_path_factory.mktemp("llama") / "chat.log", *options) as url:
        yield url


@pytest.fixture
def home(tmp_path, monkeypatch, _own_settings):
    monkeypatch.setenv("OCTX_SAG_EMBED_LOCAL", "off")
    with Home(tmp_path / "home") as opened:
        yield opened


@pytest.fixture
def embedder(embedder_url, monkeypatch, _own_settings):
    monkeypatch.setenv("OCTX_SAG_EMBED_URL", embedder_url)
    monkeypatch.setenv("OCTX_SAG_EMBED_MODEL", "minilm")


@pytest.fixture
def language_model(chat_url, monkeypatch, _own_settings):
    for name, value in {"URL": chat_url, "MODEL": "smollm2", "TIMEOUT": "1800", "CONCURRENCY": "1"}.items():
        monkeypatch.setenv(f"OCTX_SAG_LLM_{name}", value)


@pytest.fixture
def report():
    """Takes a line about what the model made of a task. The lines are printed at the end of the run."""
    return _figures.append


def pytest_terminal_summary(terminalreporter):
    if _figures:
        terminalreporter.section("what the models' answers came to")
        for line in _figures:
            terminalreporter.line(line)
