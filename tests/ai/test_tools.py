import asyncio
import re
import threading
from datetime import date
from typing import Annotated, TypedDict

import pytest
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from cuegraph import (
    Ai,
    ConfigurationError,
    LimitExceededError,
    Limits,
    Subagent,
    ToolLoopError,
    llm_tool,
)
from cuegraph.ai import MalformedCallError, ToolCall, ToolSpec, ToolsUnsupportedError
from cuegraph.runtime.budget import Budget
from cuegraph.testing import ScriptedModel, call
from support.openai_server import HANG, Failure, Reply


def add(a: int, b: Annotated[int, Field(description="The other one")] = 1) -> int:
    """Add two numbers."""
    return a + b


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def llama_cpp(*, tools):
    return {
        "chat_template": "",
        "chat_template_caps": {"supports_tools": tools},
        "default_generation_settings": {"n_ctx": 4096},
    }


async def test_calls_run_in_parallel_and_their_results_go_back_in_order(either, server):
    both = threading.Barrier(2, timeout=10)

    def weekday(day: date, /, schema: str = "%A"):
        both.wait()
        return day.strftime(schema)

    server.add([call(weekday, day="2027-03-03"), call(weekday, day="2027-03-04")], "Done")
    assert await either.with_tool(weekday).generate_text("Which days?") == "Done"
    assert results(server.requests[1]) == ["Wednesday", "Thursday"]
    asked, *answers = server.requests[1].messages[1:]
    assert [c["id"] for c in asked["tool_calls"]] == [a["tool_call_id"] for a in answers]


async def test_a_function_is_described_by_its_signature_and_docstring(runner, server):
    server.add("ok")
    await runner.with_tool(add).generate_text("Hi")
    assert server.requests[0].body["tools"][0]["function"] == {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {
            "type": "object",
            "properties": {
                "a": {"type": "integer"},
                "b": {"type": "integer", "default": 1, "description": "The other one"},
            },
            "required": ["a"],
            "additionalProperties": False,
        },
    }


async def test_tools_work_in_a_stream(either, server):
    server.add([call(add, a=20, b=22), call(add, a=1)], "It is 42")
    assert "".join([p async for p in either.with_tool(add).stream_text("Sum?")]) == "It is 42"
    assert results(server.requests[1]) == ["42", "2"]


async def test_a_model_that_loops_stops_at_the_limit(either, server):
    def again():
        runs.append(1)

    runs = []
    server.respond = lambda _: call(again)
    with pytest.raises(ToolLoopError, match="again after 10 rounds"):
        await either.with_tool(again).generate_text("Go")
    assert (len(runs), len(server.requests)) == (10, 11)
    with Budget(Limits(model_calls=2)).active(), pytest.raises(LimitExceededError):
        await either.with_tool(again).generate_text("Go")
    assert len(server.requests) == 13


async def test_mistakes_and_failures_are_told_to_the_model(either, server):
    def broken():
        raise OSError("postgres://user:password@db")

    async def slow():
        await asyncio.Event().wait()

    mistakes = [
        call(add, a="many"),
        ToolCall("add", '{"a": 1'),
        call("ad"),
        call(broken),
        call(slow),
    ]
    server.add(mistakes, "Sorry")
    with Budget(Limits(tool_seconds=0.5)).active():
        await either.with_tool(add).with_tool(broken).with_tool(slow).generate_text("Go")
    told = "\n".join(results(server.requests[1]))
    for cause in ("a: Input should be", "not valid JSON", "no such tool", "OSError", "timed out"):
        assert cause in told
    assert "password" not in told


async def test_neither_a_retry_nor_a_correction_reruns_a_tool(either, server):
    def count():
        runs.append(1)
        return 5

    runs = []
    busy = Failure(503, headers={"retry-after-ms": "1"})
    server.add(call(count), busy, call("final_answer", result="five"), {"result": 5})
    assert await either.with_tool(count).create_object("How many?", int) == 5
    assert (len(runs), len(server.requests)) == (1, 4)
    assert server.requests[0].tools == ["count", "final_answer"]
    assert results(server.requests[-1]) == ["5"]


async def test_a_huge_result_is_cut_to_fit_and_a_small_one_is_not(runner, server):
    def read(size: int):
        return "x" * size

    server.add([call(read, size=1_000_000), call(read, size=900)], "ok")
    await runner.with_options(context_window=2_000).with_tool(read).generate_text("Read")
    huge, small = results(server.requests[1])
    assert len(huge) < 4_000
    assert huge.endswith("more characters.]")
    assert small == "x" * 900


async def test_objects_groups_and_langchain_tools(server):
    class Account:
        balance = 10

        @llm_tool
        async def deposit(self, amount: int):
            self.balance += amount
            return {"balance": self.balance}

        def close(self): ...

        @property
        def costly(self):
            raise AssertionError

    @langchain_tool
    def search(query: str) -> str:
        """Search the web."""
        return f"Found {query}"

    server.add([call("deposit", amount=5), call(search, query="rates")], "ok")
    runner = Ai(server.options(), tool_groups={"web": [search]}).with_default_llm()
    await runner.with_tool_object(Account()).with_tool_group("web").generate_text("Go")
    assert server.requests[0].tools == ["deposit", "search"]
    assert results(server.requests[1]) == ['{"balance":15}', "Found rates"]


def test_wrong_tools_are_errors_that_name_the_culprit():
    def opaque(lock: threading.Thread): ...

    runner = Ai("m", tool_groups={"maths": [add]}).with_default_llm()
    for attempt, message in [
        (lambda: runner.with_tool(add).with_tool_group("maths"), "'add' is taken"),
        (lambda: runner.with_tool_group("web"), r"no tool group 'web' \(known: maths\)"),
        (lambda: runner.with_tool_object(date.min), "date offers no tools"),
        (lambda: runner.with_tool(lambda: 1), "is not a tool"),
        (lambda: runner.with_tool(opaque), "parameters of opaque"),
        (lambda: Subagent.of(StateGraph(MessagesState)), "compiled graph"),
    ]:
        with pytest.raises(ConfigurationError, match=message):
            attempt()


async def test_request_calls_maps_names_both_ways_and_strips_noise(either, server):
    field = {"type": "string", "title": "Title", "x-ask": "Which?", "default": {"title": "kept"}}
    schema = {"type": "object", "title": "T", "properties": {"title": field, "x-id": {}}}
    specs = [ToolSpec(name, "Does it.", schema) for name in ("a.b", "a_b", "查询", "3d" * 50)]
    server.add(lambda request: [call(name, title="x") for name in request.tools], "Just text")
    assert await either.request_calls("Go", specs) == [call(spec, title="x") for spec in specs]
    assert await either.request_calls("Go", specs) == []
    sent = server.requests[0]
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in sent.tools)
    assert sent.body["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"title": {"type": "string", "default": {"title": "kept"}}, "x-id": {}},
    }


@pytest.mark.parametrize("arguments", ['{"a": ', "[1]"])
async def test_malformed_arguments_are_a_typed_error(runner, server, arguments):
    server.add(ToolCall("add", arguments))
    with pytest.raises(MalformedCallError, match="arguments"):
        await runner.request_calls("Go", [ToolSpec("add", "", {})])


async def test_complete_passes_extras_and_returns_probabilities(either, server):
    logprobs = [{"token": "Yes", "logprob": -0.1, "bytes": None, "top_logprobs": []}]
    server.add(Reply("Yes", finish_reason="length", logprobs=logprobs))
    prefilled = [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "Answer:"}]
    completion = await either.complete(prefilled, logprobs=True, grammar='root ::= "Yes"')
    assert (completion.text, completion.finish_reason) == ("Yes", "length")
    assert completion.logprobs == logprobs
    assert server.requests[0].messages == prefilled
    assert server.requests[0].body["grammar"] == 'root ::= "Yes"'


async def test_llama_cpp_is_asked_once_what_its_template_can_do(runner, server):
    server.props = llama_cpp(tools=False)
    for _ in range(2):
        with pytest.raises(ToolsUnsupportedError):
            await runner.request_calls("Go", [ToolSpec("add", "", {})])
    assert not await runner.has_native_tools()
    assert await runner.gives_probabilities()
    assert (runner.context_window, server.requests) == (4096, [])
    assert server.other_paths.count("/props") == 1


@pytest.mark.parametrize("reads_calls", [True, False])
async def test_llama_cpp_keeps_its_tools_if_it_can_read_the_calls(runner, server, reads_calls):
    server.props = llama_cpp(tools=True)
    server.props["chat_template_caps"]["supports_tool_calls"] = reads_calls
    assert await runner.has_native_tools() == reads_calls


ADD_BY_PROMPT = '<tool_call>[{"name": "add", "arguments": {"a": 41}}]</tool_call>'


async def test_without_native_tools_the_loop_works_by_prompt(runner, server):
    server.add(Failure(400, "gemma does not support tools"), ADD_BY_PROMPT, "It is 42")
    assert [piece async for piece in runner.with_tool(add).stream_text("Sum?")] == ["It is 42"]
    _, asked, told = server.requests
    assert not asked.tools
    assert "Add two numbers." in asked.text
    assert "<tool_response>42</tool_response>" in told.text


async def test_a_prompted_model_that_repeats_itself_is_asked_without_tools(runner, server):
    server.add(ADD_BY_PROMPT, ADD_BY_PROMPT, {"result": 42})
    runner = runner.with_options(native_tools=False).with_tool(add)
    assert await runner.create_object("Sum?", int) == 42
    assert server.requests[2].text.count("<tool_response>") == 1
    assert "<tools>" not in server.requests[2].text


class Research(BaseModel):
    """Look a topic up."""

    topic: str


def graph_of(node, state=MessagesState):
    return StateGraph(state).add_node("node", node).add_edge(START, "node").compile()


async def test_a_subagent_shares_the_budget_but_not_the_stream():
    inner_model = ScriptedModel("Private findings")
    model = ScriptedModel(call("research", topic="owls"), "Summary")

    async def inner(state):
        await Ai(ScriptedModel("Notes")).with_default_llm().generate_text("Think")
        return {"messages": [await inner_model.ainvoke(state["messages"])]}

    async def outer(_):
        tool = Subagent.of(graph_of(inner)).consuming(Research)
        await Ai(model).with_default_llm().with_tool(tool).generate_text("Owls?")

    budget = Budget(Limits())
    with budget.active():
        stream = graph_of(outer).astream({"messages": []}, stream_mode="messages", subgraphs=True)
        assert [item async for item in stream] == []
    assert inner_model.requests[0].text == "owls"
    assert model.requests[1].messages[-1].text == "Private findings"
    assert budget.usage.model_calls == 3


async def test_a_subagent_with_its_own_state_gets_the_fields():
    class State(TypedDict):
        topic: str
        length: int

    graph = graph_of(lambda state: {"length": len(state["topic"])}, State)
    model = ScriptedModel(call("measure", topic="owls"), "Four")
    tool = Subagent.of(graph, name="measure").consuming(Research)
    await Ai(model).with_default_llm().with_tool(tool).generate_text("?")
    assert model.requests[1].messages[-1].text == '{"topic":"owls","length":4}'


async def test_a_subagents_question_goes_to_the_calling_model():
    graph = graph_of(lambda _: interrupt({"text": "Which owl?"}))
    model = ScriptedModel(call("subagent", request="Find it"), "Which owl do you mean?")
    await (
        Ai(model).with_default_llm().with_tool(Subagent.of(graph).consuming(str)).generate_text("?")
    )
    assert "stopped before finishing, to ask: Which owl?" in model.requests[1].messages[-1].text


async def test_cancelling_reaches_into_a_subagent(runner, server):
    async def inner(_):
        await runner.generate_text("Think")

    server.add(call("research", topic="owls"), HANG)
    tool = Subagent.of(graph_of(inner)).consuming(Research)
    task = asyncio.create_task(runner.with_tool(tool).generate_text("Owls?"))
    request = await server.received(2)
    task.cancel()
    await asyncio.wait([task])
    assert await asyncio.to_thread(request.closed.wait, 10)
    assert len(server.requests) == 2
