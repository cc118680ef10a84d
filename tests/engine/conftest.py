"""A real zleap-sag engine, on its embedded stores and on PostgreSQL. `make test-engine` sets both up."""

import os
from pathlib import Path

import pytest

from tests.engine.builders import Handbook
from tests.engine.deployment import Deployment, EngineStub, engine_environment, postgres_environment
from tests.engine.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    if not os.environ.get("OCTX_POSTGRES_BIN"):
        pytest.skip("OCTX_POSTGRES_BIN is not set")
    with running_postgres(Path(os.environ["OCTX_POSTGRES_BIN"]).absolute()) as server:
        yield server


@pytest.fixture
def stub():
    with EngineStub() as server:
        yield server


@pytest.fixture(params=["embedded", "postgres"])
def settings(request, _own_settings, stub, tmp_path, monkeypatch):
    """Describe an empty engine in the environment of this process and its children. Call it to change a setting."""

    def change(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, str(value))

    change(**engine_environment(stub, tmp_path / "engine"), OCTX_SAG_EMBED_LOCAL="off")
    if request.param == "postgres":
        change(**postgres_environment(request.getfixturevalue("postgres")))
    return change


@pytest.fixture
def engine(settings):
    with Deployment() as started:
        yield started


@pytest.fixture
def handbook(tmp_path):
    return Handbook(tmp_path / "handbook")
