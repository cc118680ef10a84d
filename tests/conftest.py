"""Outside data and programs. A test that needs one is skipped when its variable is unset."""

import os
from pathlib import Path

import pytest


def _outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve(strict=True)


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` and `sources/`."""
    return _outside("OCTX_TEST_DATA")


@pytest.fixture(scope="session")
def peer():
    """The `octx` command of PyPI octx 0.1.6."""
    return _outside("OCTX_PEERS") / "peer-0.1.6" / "bin" / "octx"


@pytest.fixture(scope="session")
def old_peer():
    """The `octx` command of PyPI octx 0.1.3, the last to read `vectors/config.json`."""
    return _outside("OCTX_PEERS") / "peer-0.1.3" / "bin" / "octx"


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path_factory):
    """Keep the developer's own settings and home out of the tests."""
    for name in list(os.environ):
        if name.startswith(("OCTX_SAG_", "OPENAI_")) or name in ("OCTX_RULES", "SOURCE_DATE_EPOCH"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OCTX_SAG_HOME", str(tmp_path_factory.getbasetemp() / "default-home"))
