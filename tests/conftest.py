import os

import pytest
from hypothesis import settings

import cuegraph
from support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

KEPT = ("CUEGRAPH_PUBLIC_DATA", "CUEGRAPH_LOCAL_THREADS")


@pytest.fixture(autouse=True)
def without_the_developers_settings(monkeypatch):
    """No test may reach a model or a database that the developer's environment names."""
    for name in list(os.environ):
        if name.startswith(("CUEGRAPH_", "OPENAI_", "NEO4J_")) and name not in KEPT:
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
async def make_assistant():
    """Makes assistants, and closes them after the test."""
    made = []

    def make(plugins, model=None, **options):
        made.append(cuegraph.Assistant(plugins, model=model, **options))
        return made[-1]

    yield make
    for assistant in made:
        await assistant.aclose()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request, tmp_path):
    """The options that put an assistant's conversations where other processes can share them."""
    if request.param == "postgres":
        return {"database": request.getfixturevalue("postgres").new_database()}
    return {"data": tmp_path / "data"}
