"""What reaches the user's stream, through `Assistant` and through the bare graph."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command

from cuegraph import Assistant, Context, Plugin, Result, Subagent, build_graph
from cuegraph.testing import ScriptedModel, call, decline
from support.openai_server import OpenAiServer, Reply
from support.shop import converse, make_shop


def talkers():
    plugin, both = Plugin("talkers"), asyncio.Barrier(2)

    async def talk(word, ctx):
        for _ in range(3):
            ctx.emit(word)
            await asyncio.wait_for(both.wait(), 10)
        return Result.answered()

    @plugin.tool
    async def left(ctx: Context):
        return await talk("L", ctx)

    @plugin.tool
    async def right(ctx: Context):
        return await talk("R", ctx)

    @plugin.tool
    def lines(count: int, ctx: Context):
        ctx.progress("counting")
        ctx.emit("Lines:\n")
        ctx.segment_break()
        for number in range(count):
            ctx.emit(f"line {number}\n")
        return Result.answered()

    @plugin.tool
    async def thinker(ctx: Context):
        return await ctx.ai.with_default_llm().generate_text("Think")

    return plugin


async def events_of(assistant, message, **options):
    events = [event async for event in assistant.stream(message, **options)]
    assert "".join(e.text for e in events if e.type == "text") == events[-1].reply.text
    return events


async def test_parallel_tools_text_never_interleaves(make_assistant):
    assistant = make_assistant([talkers()], ScriptedModel([call("left"), call("right")]))
    assert (await events_of(assistant, "Talk"))[-1].reply.text in ("LLL\n\nRRR", "RRR\n\nLLL")


async def test_a_sync_tool_streams_in_order_between_its_start_and_finish(make_assistant):
    assistant = make_assistant([talkers()], ScriptedModel([call("lines", count=2)]))
    events = await events_of(assistant, "2 lines", thread="t")
    assert [event.type for event in events] == [
        *("turn_started", "tool_started", "tool_progress"),
        *("text", "text", "text", "tool_finished", "turn_finished"),
    ]
    assert events[-1].reply.text == "Lines:\n\nline 0\nline 1\n"


@pytest.mark.only("assistant")
async def test_a_long_list_is_kept_whole_but_not_sent_back_to_the_model(make_assistant):
    model = ScriptedModel([call("lines", count=5000)], [])
    assistant = make_assistant([talkers()], model)
    await converse(assistant, "5000 lines", "Thanks")
    assert len(model.requests[1].text) - len(model.requests[0].text) < 2200
    assert (await assistant.history("t"))[0].reply.text.endswith("line 4999\n")


async def test_the_messages_mode_carries_answer_text_alone():
    shop, _ = make_shop()
    calls = [call("thinker"), call("lines", count=1), call("order")]
    with OpenAiServer(calls, "Private thought.", "I have thought.", "The public answer.") as server:
        graph = build_graph([shop, talkers()], model=server.options())
        graph, config = (
            graph.copy({"checkpointer": InMemorySaver()}),
            {"configurable": {"thread_id": "t"}},
        )

        async def streamed(given):
            chunks = graph.astream(given, config, stream_mode="messages")
            return "".join([chunk.text async for chunk, _ in chunks])

        first = await streamed({"messages": [("user", "Think, 1 line, and my order")]})
        second = await streamed(Command(resume="7"))

    assert first == "Lines:\n\nline 0\n\nI have thought.\n\nWhich order number?"
    assert second == "The public answer."
    messages = (await graph.aget_state(config)).values["messages"]
    assert [message.text for message in messages[1:]] == [first, "7", second]


async def test_the_bare_graphs_interrupt_carries_the_question_and_plain_input_is_its_reply():
    shop, _ = make_shop()
    model = ScriptedModel([call("refund", number=7)], [call("drug", name="zinc")])
    graph = build_graph([shop], model=model)
    assert graph.checkpointer is None
    graph, config = (
        graph.copy({"checkpointer": InMemorySaver()}),
        {"configurable": {"thread_id": "t"}},
    )

    [interrupt] = (await graph.ainvoke({"messages": "Refund 7"}, config))["__interrupt__"]
    assert interrupt.value | {"id": ""} == {
        "id": "",
        "text": "Card or voucher?",
        "tool": "refund",
        "field": "method",
        "options": ["card", "voucher"],
    }
    state = await graph.ainvoke({"messages": "What is zinc?"}, config)
    assert state["messages"][-1].text == "zinc is a painkiller.\n\nCard or voucher?"
    state = await graph.ainvoke({"messages": "card"}, config)
    state = await graph.ainvoke({"messages": "yes"}, config)
    assert (list(state), state["messages"][-1].text) == (["messages"], "Refunded 0.07 by card.")


async def test_the_bare_graph_takes_the_user_from_its_context():
    plugin = Plugin("me")
    plugin.tool(name="me")(lambda ctx: Result.answer(ctx.user))
    graph = build_graph([plugin], model=ScriptedModel([call("me")]))
    state = await graph.ainvoke({"messages": "Who am I?"}, context={"user": "u7"})
    assert state["messages"][-1].text == "u7"


def test_the_graph_has_a_node_for_each_tool_and_group():
    edges = {(e.source, e.target) for e in build_graph([make_shop()[0]]).get_graph().edges}
    assert {("priority_10", "order"), ("priority_20", "refund"), ("plan", "clarify")} <= edges


@pytest.mark.parametrize("inside", ["subagent", "assistant", "graph"])
async def test_what_a_tool_runs_inside_itself_stays_out_of_the_stream(make_assistant, inside):
    inner = Assistant([make_shop()[0]], model=ScriptedModel([call("drug", name="zinc")]))
    plugin = Plugin("outer")

    @plugin.tool
    async def delegate(ctx: Context):
        if inside == "assistant":
            return Result.answer((await inner.ask("What is zinc?")).text.upper())
        runner = ctx.ai.with_default_llm().with_tool(Subagent.of(inner).consuming(str))
        return Result.answer(await runner.generate_text("Ask"))

    @plugin.tool
    def own_graph():
        graph = StateGraph(MessagesState).add_node("shout", lambda _: {"messages": "ZINC IS"})
        state = (
            graph.add_edge(START, "shout").add_edge("shout", END).compile().invoke({"messages": []})
        )
        return Result.answer(f"{state['messages'][0].text} A PAINKILLER.")

    model = ScriptedModel(
        [call(own_graph if inside == "graph" else delegate)],
        [call("subagent", request="What is zinc?")],
        lambda request: request.messages[-1].text.upper(),
    )
    async with inner:
        reply = (await events_of(make_assistant([plugin], model), "Go"))[-1].reply
    assert reply.text == "ZINC IS A PAINKILLER."
    assert reply.usage.model_calls == {"subagent": 4, "assistant": 2, "graph": 1}[inside]


async def test_a_tools_own_langchain_model_stays_out_of_the_messages_mode():
    plugin = Plugin("sql")

    @plugin.tool
    async def query():
        await ScriptedModel("An internal draft").ainvoke("Draft")
        return Result.answer("Three rows.")

    graph = build_graph([plugin], model=ScriptedModel([call(query)]))
    chunks = graph.astream({"messages": "Go"}, stream_mode="messages")
    assert [chunk.text async for chunk, _ in chunks] == ["Three rows."]


@pytest.mark.only("assistant")
@pytest.mark.parametrize(
    ("step", "status", "start"),
    [
        (decline(), "declined", "I cannot help"),
        (Reply(pieces=["UN", "ICEF."], text="UNICEF."), "declined", "UNICEF."),
        (Reply(pieces=["A cup [", "1]."], text="A cup [1]."), "answered", "A cup [1]."),
    ],
)
async def test_passages_that_match_on_words_alone_are_declined(
    make_assistant, tmp_path, step, status, start
):
    (tmp_path / "cup.md").write_text("# The cup\n\nThe world's largest cup won a prize.")
    with OpenAiServer(respond=lambda _: step) as server:
        assistant = make_assistant([], server.options())
        await assistant.ingest(tmp_path)
        message = "Who won the World Cup?"
        replies = [await assistant.ask(message), (await events_of(assistant, message))[-1].reply]
    for reply in replies:
        assert (reply.status, bool(reply.sources)) == (status, status == "answered")
        assert reply.text.startswith(start)
