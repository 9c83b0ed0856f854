import pytest

from support.serving import make_desk, serving


@pytest.fixture
async def desk():
    desk = make_desk()
    async with desk.assistant:
        yield desk


@pytest.fixture
async def client(desk):
    async with serving(desk.assistant) as client:
        yield client
