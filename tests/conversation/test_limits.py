"""The bounds on a turn, and fitting what is large into the model's context."""

import asyncio

import pytest

from cuegraph import (
    Context,
    InvalidInputError,
    LimitExceededError,
    Limits,
    Plugin,
    Result,
    build_graph,
)
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, OpenAiServer, Reply
from support.shop import converse, make_shop, outcomes


def returning(value):
    plugin = Plugin("big")
    plugin.add(lambda _: value, name="big", schema={})
    return plugin


@pytest.mark.only("assistant")
async def test_a_long_message_is_refused_and_the_question_stays_open(make_assistant):
    assistant = make_assistant(
        [make_shop()[0]], ScriptedModel(call("drug"), call("drug", name="Zinc"))
    )
    await converse(assistant, "A drug")
    with pytest.raises(LimitExceededError, match=r"20,001 characters.*limits\.message_chars"):
        await converse(assistant, "x" * 20_001)
    assert (await converse(assistant, "Zinc")).status == "answered"


async def test_the_bare_graph_refuses_a_long_message_too():
    graph = build_graph([make_shop()[0]], model=ScriptedModel(), limits={"message_chars": 5})
    assert (
        "limits.message_chars"
        in (await graph.ainvoke({"messages": "Too long"}))["messages"][1].text
    )


@pytest.mark.only("assistant")
@pytest.mark.parametrize(
    "bad", [{"thread": ""}, {"thread": "a\0"}, {"thread": 7}, {"user": "u" * 999}]
)
async def test_a_bad_id_is_refused(make_assistant, bad):
    with pytest.raises(InvalidInputError, match="id must be text"):
        await make_assistant([], ScriptedModel()).ask("Hello", **bad)


@pytest.mark.only("assistant")
async def test_odd_characters_are_stored_and_sent(make_assistant, tmp_path):
    with OpenAiServer([], []) as server:
        assistant = make_assistant([make_shop()[0]], server.options(), data=tmp_path)
        await converse(assistant, "nul \0 {braces} 'quote' half \ud83d", "again")
    assert (await assistant.history("t"))[0].message == "nul \0 {braces} 'quote' half ?"


@pytest.mark.parametrize(("limit", "calls"), [({"model_calls": 3}, 3), ({"tokens": 250}, 3)])
async def test_a_looping_tool_stops_at_the_turns_budget(make_assistant, limit, calls):
    plugin = Plugin("loops")

    @plugin.tool
    async def chatter(ctx: Context):
        while True:
            await ctx.ai.with_default_llm().generate_text("More")

    first = Reply(calls=[call(chatter)], usage=(90, 10))
    with OpenAiServer(first, respond=lambda _: Reply("More", usage=(90, 10))) as server:
        reply = await make_assistant([plugin], server.options(), limits=limit).ask("Go")
    assert (reply.status, len(server.requests), reply.usage.tokens) == (
        "failed",
        calls,
        100 * calls,
    )
    assert f"limits.{next(iter(limit))}" in reply.text


async def test_a_slow_tool_times_out_alone(make_assistant):
    shop, _ = make_shop()

    @shop.tool(timeout=0.05)
    async def slow():
        await asyncio.sleep(60)

    reply = await make_assistant(
        [shop], ScriptedModel([call(slow), call("drug", name="zinc")])
    ).ask("zinc")
    assert reply.text.endswith("I could not complete slow: it took longer than 0.05 seconds.")
    assert sorted(outcomes(reply)) == [("drug", "ok"), ("slow", "timed_out")]


async def test_no_more_tools_run_at_once_than_the_limit(make_assistant):
    plugin, running, widths = Plugin("wide"), set(), []

    @plugin.tool
    async def work(n: int):
        running.add(n)
        await asyncio.sleep(0.02)
        widths.append(len(running))
        running.remove(n)
        return Result.answer(str(n))

    model = ScriptedModel([call(work, n=n) for n in range(1, 8)])
    reply = await make_assistant([plugin], model, limits=Limits(parallel_tools=3)).ask(
        "1 2 3 4 5 6 7"
    )
    assert (reply.text.split(), max(widths)) == (list("1234567"), 3)


async def test_only_so_many_requests_stay_open(make_assistant):
    model = ScriptedModel([call("dose")], [call("refund", number=7)])
    assistant = make_assistant([make_shop()[0]], model, limits={"open_requests": 1})
    reply = await converse(assistant, "A dose", "first refund order 7")
    assert reply.text.startswith("Too many requests were open, so I have dropped “A dose”.")
    assert (await converse(assistant, "card", "yes")).status == "answered"


ROWS = [{"part": f"P{n}", "stock": n} for n in range(20_000)]


@pytest.mark.parametrize(
    "value",
    [
        ROWS,
        {"rows": ROWS},
        {row["part"]: row for row in ROWS},
        " ".join(f"Part P{n} is here." for n in range(20_000)),
    ],
    ids=["list", "nested", "table", "text"],
)
async def test_a_large_result_is_trimmed_by_relevance_and_the_model_is_told(make_assistant, value):
    model = ScriptedModel([call("big")], "Here.", context_window=2_000)
    await make_assistant([returning(value)], model).ask("Where is part P17777?")
    prompt = model.requests[1].text
    assert prompt.count("P17777") >= 2
    assert "Too long to show whole" in prompt
    assert len(prompt) < 6_000


async def test_a_guaranteed_result_that_cannot_fit_fails_the_turn(make_assistant):
    model = ScriptedModel([call("big")], context_window=2_000)
    reply = await make_assistant([returning(Result.guaranteed(ROWS))], model).ask("All")
    assert reply.status == "failed"
    assert "must see whole" in reply.text


async def test_a_prompt_that_overflows_after_all_is_cut_and_sent_again(make_assistant):
    overflow = Failure(400, "maximum context length is 8192", code="context_length_exceeded")
    with OpenAiServer([call("big")], overflow, "Here.") as server:
        reply = await make_assistant([returning(ROWS)], server.options()).ask("All")
    assert reply.status == "answered"
    assert len(server.requests[2].text) < len(server.requests[1].text) / 3


async def test_a_long_history_is_fitted_and_stays_whole(make_assistant, way):
    model = ScriptedModel(*[[]] * 30, context_window=2_000)
    assistant = make_assistant([make_shop()[0]], model)
    await converse(assistant, *(f"message {n} " + "x" * 400 for n in range(30)))
    assert "message 28 " in model.requests[-1].text
    assert len(model.requests[-1].text) - len(model.requests[-1].messages[0].text) < 3_000
    if way == "assistant":
        assert len(await assistant.history("t")) == 30
