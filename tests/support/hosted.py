"""The bare graph as a node of a host's graph, behind `Assistant`'s `ask`, `stream` and `cancel`.

    async with Hosted([shop], checkpoints=tmp_path / "host.db", model=model) as host:
        reply = await host.ask("Refund 7", thread="t")

The host uses LangGraph's own SQLite saver and store, and builds each `Reply` from what any host can
see: the interrupt, the streams, the last message's metadata and its callbacks. It has no queue, no
owners and no transcript. Writes are recorded in `data` or `database`, or else in its store.
"""

import asyncio
from contextlib import AsyncExitStack, aclosing
from uuid import uuid4

from langchain_core.callbacks import AsyncCallbackHandler
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.sqlite.aio import AsyncSqliteStore
from langgraph.types import Command
from pydantic import TypeAdapter

from cuegraph import (
    Assistant,
    Event,
    Question,
    Reply,
    TextDelta,
    TurnFinished,
    TurnStarted,
    Usage,
    build_graph,
)

EVENTS, QUESTIONS = TypeAdapter(Event), TypeAdapter(Question)


def assistant_in(host, plugins, **options):
    """`Hosted`, with its checkpoints at `host`. With None, a plain `Assistant`."""
    return Hosted(plugins, checkpoints=host, **options) if host else Assistant(plugins, **options)


class Hosted:
    def __init__(self, plugins, *, checkpoints=":memory:", **options):
        self.graph = build_graph(plugins, **options)
        self._checkpoints = str(checkpoints)
        self._host = None
        self._opening = asyncio.Lock()
        self._opened = AsyncExitStack()
        self._running = {}

    async def host(self):
        """The host's compiled graph."""
        async with self._opening:
            if self._host is None:
                enter = self._opened.enter_async_context
                saver = await enter(AsyncSqliteSaver.from_conn_string(self._checkpoints))
                await saver.setup()
                store = await enter(AsyncSqliteStore.from_conn_string(self._checkpoints))
                await store.setup()
                self._opened.push_async_callback(
                    _stop, [store._task]
                )  # LangGraph leaves it running
                graph = StateGraph(MessagesState).add_node("assistant", self.graph)
                self._host = graph.add_edge(START, "assistant").compile(saver, store=store)
        return self._host

    async def state(self, thread):
        return await (await self.host()).aget_state({"configurable": {"thread_id": thread}})

    async def ask(self, message, **options):
        """With None for a message, it goes on with the run that a crash cut short."""
        return [event async for event in self.stream(message, **options)][-1].reply

    async def stream(self, message, *, thread=None, **context):
        """`context` is the run's: `user`, `language`, `locale`, `timezone` or `staff_action`."""
        turn = _Turn(uuid4().hex if thread is None else thread)
        run = asyncio.create_task(turn.run(await self.host(), message, context))
        run.add_done_callback(lambda _: turn.events.put_nowait(None))
        self._running[run] = turn.thread
        try:
            yield TurnStarted(turn.thread)
            while (event := await turn.events.get()) is not None:
                yield event
            yield TurnFinished(turn.reply(status="cancelled") if run.cancelled() else run.result())
        finally:
            await _stop([run])
            del self._running[run]

    async def cancel(self, thread):
        """A host stops a run by cancelling its task. False if there is none."""
        return await _stop([run for run, its in self._running.items() if its == thread])

    async def aclose(self):
        await _stop(list(self._running))
        await self._opened.aclose()
        self._host = None
        await self.graph.aclose()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.aclose()


async def _stop(runs):
    if stopping := [run for run in runs if run.cancel()]:
        await asyncio.wait(stopping)
    return bool(stopping)


class _Turn(AsyncCallbackHandler):
    """One run of the host's graph, and what the host sees of it."""

    def __init__(self, thread):
        self.thread = thread
        self.events = asyncio.Queue()
        self._text, self._steps, self._usage = "", [], Usage()

    async def run(self, host, message, context):
        config = {"configurable": {"thread_id": self.thread}}
        given = {"messages": [("user", message)]}
        if message is None:
            given = None
        elif "staff_action" in context:
            given = {"messages": []}
        elif (await host.aget_state(config)).interrupts:
            given = Command(resume=message)

        modes = ["messages", "custom", "values"]
        watched = host.with_config(callbacks=[self])
        chunks = watched.astream(given, config, context=context, stream_mode=modes, subgraphs=True)
        notes, question = {}, None
        async with aclosing(chunks):
            async for _, mode, chunk in chunks:
                if mode == "messages" and chunk[0].type != "human":
                    self._text += chunk[0].text
                    self.events.put_nowait(TextDelta(str(chunk[0].text)))
                elif mode == "custom" and chunk["type"] != "text":
                    self.events.put_nowait(event := EVENTS.validate_python(chunk))
                    self._steps += [event.step] if event.type == "tool_finished" else []
                elif mode == "values" and "__interrupt__" in chunk:
                    question = QUESTIONS.validate_python(chunk["__interrupt__"][0].value)
                elif mode == "values" and chunk["messages"]:
                    notes = chunk["messages"][-1].response_metadata
        return self.reply(question=question, **notes)

    def reply(self, **fields):
        steps = sorted(self._steps, key=lambda step: step.started)
        return Reply(thread=self.thread, text=self._text, steps=steps, usage=self._usage, **fields)

    async def on_chat_model_start(self, *_, **__):
        self._usage.model_calls += 1

    async def on_llm_end(self, response, **_):
        if tokens := response.generations[0][0].message.usage_metadata:
            self._usage.input_tokens += tokens["input_tokens"]
            self._usage.output_tokens += tokens["output_tokens"]
