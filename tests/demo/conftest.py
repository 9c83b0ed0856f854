import pytest

from cuegraph.demo import genetics, load_sheets
from cuegraph.testing import ScriptedModel


@pytest.fixture
def helpdesk(make_assistant):
    """Makes the demo assistant, with its sheets, on a model that gives these replies."""

    async def make(*replies):
        assistant = make_assistant([genetics], ScriptedModel(*replies))
        await load_sheets(assistant)
        return assistant

    return make


@pytest.fixture
def add_article(tmp_path):
    async def add(assistant, title, **sections):
        parts = [f"## {name.replace('_', ' ')}\n\n{text}" for name, text in sections.items()]
        path = tmp_path / f"{title.lower().replace(' ', '-')}.condition.md"
        path.write_text("\n\n".join([f"# {title}", *parts]))
        await assistant.ingest(path, extract=False)
        return path

    return add
