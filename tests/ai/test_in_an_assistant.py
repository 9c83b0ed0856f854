import re
import sys

import pytest
from langchain_mcp_adapters.client import MultiServerMCPClient

from cuegraph import Context, Plugin, Result, Subagent
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure
from support.shop import make_shop, outcomes

MCP_SERVER = '''
from mcp.server.fastmcp import FastMCP

server = FastMCP("stock", log_level="ERROR")

@server.tool()
def stock(item: str) -> str:
    """How many of an item are in stock."""
    return f"{len(item)} {item} left"

server.run()
'''


async def test_an_mcp_tool_works_in_a_runner_and_in_a_plugin(runner, server, make_assistant):
    process = {"transport": "stdio", "command": sys.executable, "args": ["-c", MCP_SERVER]}
    (stock,) = await MultiServerMCPClient({"stock": process}).get_tools()
    server.add(*[call("stock", item="pears"), "Five"] * 2)

    assert await runner.with_tool(stock).generate_text("Pears?") == "Five"
    assert server.requests[1].messages[-1]["content"] == "5 pears left"

    plugin = Plugin("store")
    plugin.add(stock, writes=False)
    reply = await make_assistant([plugin], server.options()).ask("How many pears?")
    assert (reply.status, reply.text) == ("answered", "Five")
    assert "5 pears left" in server.requests[3].text


async def test_an_invalid_object_that_escapes_a_tool_goes_back_to_the_model(server, make_assistant):
    plugin = Plugin("report")

    @plugin.tool
    def counted(ctx: Context):
        """Counts things."""
        return ctx.wait(ctx.ai.with_default_llm().create_object("Count", int))

    @plugin.tool
    def plain():
        """Describes things."""
        return Result.answer("Several.")

    server.add(call(counted), "many", "lots", call(plain))
    reply = await make_assistant([plugin], server.options()).ask("Report")
    assert reply.text == "Several."
    assert re.search(r"\[counted.*\] failed:", server.requests[3].text)
    assert (reply.usage.model_calls, reply.usage.tokens) == (4, 60)


@pytest.mark.parametrize("status", [400, 401])
async def test_no_key_reaches_the_reply_the_log_or_the_store(
    server, make_assistant, tmp_path, caplog, status
):
    caplog.set_level("DEBUG", "cuegraph")
    server.add(Failure(status, f"Bad key {server.key}"), call("refund", number=1042))
    assistant = make_assistant([make_shop()[0]], server.options(), data=tmp_path)
    failed = await assistant.ask("Refund order 1042", thread="t")
    paused = await assistant.ask("Refund order 1042", thread="t")
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (failed.status, paused.status) == ("failed", "asking")
    assert b"Refund order 1042" in stored
    assert server.key not in f"{failed!r} {assistant.settings!r} {caplog.text} {stored!r}"


@pytest.mark.parametrize(
    ("inner_call", "told"),
    [(call("drug", name="aspirin"), "aspirin is a painkiller."), (call("dose"), "What is the age")],
)
async def test_an_assistant_as_a_subagent(make_assistant, inner_call, told):
    pharmacist = make_assistant([make_shop()[0]], ScriptedModel(inner_call))
    plugin = Plugin("front")

    @plugin.tool
    async def consult(ctx: Context):
        """A question for the pharmacist."""
        runner = ctx.ai.with_default_llm().with_tool(Subagent.of(pharmacist).consuming(str))
        return Result.answer(await runner.generate_text(ctx.message))

    model = ScriptedModel(call(consult), call("subagent", request="aspirin"), "In short: this.")
    *events, last = [event async for event in make_assistant([plugin], model).stream("aspirin?")]
    assert told in model.requests[2].messages[-1].text
    assert "".join(getattr(event, "text", "") for event in events) == "In short: this."
    assert (len(outcomes(last.reply)), last.reply.usage.model_calls) == (1, 4)
