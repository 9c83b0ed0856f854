import pytest
from graph.ways import Deployments, Way


@pytest.fixture(params=["assistant-data", "assistant-database", "node-data"])
def way(request):
    return Way.named(request)


@pytest.fixture
async def start(way):
    async with Deployments(way) as deployments:
        yield deployments.start
