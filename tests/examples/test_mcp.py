"""The MCP example, against its server in a process of its own."""

from cuegraph.testing import ScriptedModel, call
from examples.mcp_assistant import rooms


async def test_a_read_runs_a_write_is_confirmed_and_a_refusal_is_told(make_assistant):
    book = call("book_room", room="Atrium")
    model = ScriptedModel(call("free_rooms"), book, "It is yours.", book, [])
    async with rooms() as plugin:
        assistant = make_assistant(plugin, model)
        asked = await assistant.ask("Book a room for ten", thread="t")
        assert [(step.tool, step.outcome) for step in asked.steps] == [("free_rooms", "ok")]
        assert "Atrium" in asked.question.text

        assert (await assistant.ask("yes", thread="t")).text == "It is yours."
        assert "Atrium is booked." in model.requests[-1].text

        await assistant.ask("Book the Atrium again", thread="t")
        assert "Atrium is not free." in (await assistant.ask("yes", thread="t")).text
