"""A host's callbacks see every model call, and being watched changes nothing."""

import pytest
from graph.ways import config, host_of
from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import AIMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver

from cuegraph import Context, Plugin, build_graph
from cuegraph.testing import ScriptedModel, call, said

clinic = Plugin("clinic")


@clinic.tool
def summary(ward: int, ctx: Context):
    """Summarise a ward. It is sync, so its model call starts on a worker thread."""
    return ctx.wait(ctx.ai.with_default_llm().generate_text(f"Summarise ward {ward}"))


def scripted():
    """Four calls: the route, a second look at its value, the tool's own, and the wording."""
    return ScriptedModel(call(summary, ward=said(9)), "A private note.", "All is quiet.")


MESSAGE = {"messages": [("user", "How is the top ward?")]}


class Watcher(AsyncCallbackHandler):
    def __init__(self):
        self.started, self.ended = [], 0

    async def on_chat_model_start(self, serialized, messages, **_):
        self.started.append(messages[0][-1].text)

    async def on_llm_end(self, response, **_):
        self.ended += 1


@pytest.fixture(params=["root", "node", "assistant in a node"])
def host_with(request, make_assistant):
    def build(model):
        if request.param == "root":
            return build_graph(clinic, model=model).builder.compile(checkpointer=InMemorySaver())
        if request.param == "node":
            return host_of(build_graph(clinic, model=model)).compile(checkpointer=InMemorySaver())
        assistant = make_assistant(clinic, model)

        async def ask(state):
            reply = await assistant.ask(state["messages"][-1].text)
            return {"messages": [AIMessage(reply.text)]}

        return host_of(ask).compile(checkpointer=InMemorySaver())

    return build


async def test_a_hosts_callbacks_see_each_model_call_once(host_with):
    watcher = Watcher()

    await host_with(scripted()).ainvoke(MESSAGE, config() | {"callbacks": [watcher]})

    assert (len(watcher.started), watcher.ended) == (4, 4)
    assert watcher.started[2] == "Summarise ward 9"


async def test_a_tracer_gets_one_tree_and_changes_nothing(host_with):
    async def run(*callbacks):
        model = scripted()
        state = await host_with(model).ainvoke(MESSAGE, config() | {"callbacks": [*callbacks]})
        sent = [(it.text.split("Now:")[0], it.tools, it.options) for it in model.requests]
        return state["messages"][-1].text, sent, len(model.looks)

    def model_calls(run):
        return (run.run_type == "llm") + sum(map(model_calls, run.child_runs))

    tracer = RunCollectorCallbackHandler()

    assert await run(tracer) == await run()
    assert [model_calls(root) for root in tracer.traced_runs] == [4]


async def test_the_hosts_message_stream_holds_only_the_reply(host_with):
    stream = host_with(scripted()).astream(
        MESSAGE, config(), stream_mode="messages", subgraphs=True
    )

    assert "".join([chunk.text async for _, (chunk, _) in stream]) == "All is quiet."
