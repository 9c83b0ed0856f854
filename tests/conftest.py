import os

import pytest
from hypothesis import settings

import cuegraph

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
