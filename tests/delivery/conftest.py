import pytest

from tests.delivery.publisher import Key


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    """No test sees the developer's own passwords or agent."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


@pytest.fixture
def key():
    return Key.make("ci")
