"""Every way of running the graph, behind one small interface, so that one test covers them all."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.sqlite.aio import AsyncSqliteStore
from langgraph.types import Command

from cuegraph import Assistant, Question, build_graph
from cuegraph.testing import ScriptedModel


@dataclass(frozen=True)
class Way:
    """`shape` is root, node (of a host's graph) or assistant. `record` is where writes are kept."""

    shape: str
    record: str
    folder: Any
    database: str | None = None

    @classmethod
    def named(cls, request):
        """For a fixture whose parameter is "shape-record"."""
        shape, record = request.param.split("-")
        url = request.getfixturevalue("postgres").new_database() if record == "database" else None
        return cls(shape, record, request.getfixturevalue("tmp_path"), url)

    @property
    def storage(self):
        places = {"data": {"data": self.folder / "data"}, "database": {"database": self.database}}
        return places.get(self.record, {})


class Deployments(AsyncExitStack):
    """Each `start` is a new deployment on the same storage: a restart, or a second replica."""

    def __init__(self, way):
        super().__init__()
        self.way = way

    async def start(self, plugin, *script, **options):
        way, model = self.way, ScriptedModel(*script)
        options = {"model": model, **way.storage, **options}
        if way.shape == "assistant":
            return AssistantChat(
                await self.enter_async_context(Assistant(plugin, **options)), model
            )

        if way.storage:  # closing the assistant closes its graph's database
            graph = (await self.enter_async_context(Assistant(plugin, **options))).graph
        else:
            graph = build_graph(plugin, **options)
        saver = AsyncSqliteSaver.from_conn_string(str(way.folder / "checkpoints.db"))
        kept = {"checkpointer": await self.enter_async_context(saver)}
        if way.record == "store":
            store = AsyncSqliteStore.from_conn_string(str(way.folder / "store.db"))
            kept["store"] = await self.enter_async_context(store)
        for part in kept.values():
            await part.setup()
        builder = graph.builder if way.shape == "root" else host_of(graph)
        return GraphChat(builder.compile(**kept), model)


def host_of(node):
    return StateGraph(MessagesState).add_node("assistant", node).add_edge(START, "assistant")


@dataclass
class Heard:
    """The parts of a `Reply` that a bare graph gives too."""

    text: str = ""
    status: str | None = None
    question: Question | None = None
    data: dict | None = None
    error: str | None = None


class AssistantChat:
    def __init__(self, assistant, model):
        self.assistant, self.model = assistant, model

    async def say(self, text, thread="t", **context):
        return await self.assistant.ask(text, thread=thread, **context)

    send = say

    async def post(self, text, *, by):
        return await self.assistant.post("t", text, by=by)

    async def hand_back(self):
        return await self.assistant.hand_back("t")

    async def open_approvals(self):
        return [approval.id for approval in await self.assistant.approvals()]

    async def decide(self, action, id, *, by):
        return await getattr(self.assistant, action)(id, by=by)


class GraphChat:
    def __init__(self, graph, model):
        self.graph, self.model = graph, model

    async def say(self, text, thread="t", **context):
        """Resumes if the graph waits at an interrupt, and else sends plain input."""
        state = await self.graph.aget_state(config(thread))
        return await (self.resume if state.interrupts else self.send)(text, thread, **context)

    async def send(self, text, thread="t", **context):
        return await self.run({"messages": [("user", text)]}, thread, **context)

    async def resume(self, value, thread="t", **context):
        return await self.run(Command(resume=value), thread, **context)

    async def post(self, text, *, by):
        return await self._as_staff(action="post", text=text, by=by)

    async def hand_back(self):
        return await self._as_staff(action="hand_back")

    async def open_approvals(self):
        """From the latest checkpoint of the chat graph, be it the root or a node."""
        saved = [it.checkpoint async for it in self.graph.checkpointer.alist(config("t"))]
        tables = (it["channel_values"] for it in saved if "turn" in it["channel_values"])
        return list(next(tables)["approvals"])

    async def decide(self, action, id, *, by):
        return await self._as_staff(action=action, id=id, by=by)

    async def _as_staff(self, **action):
        return await self.run({"messages": []}, staff_action=action)

    async def run(self, given, thread="t", **context):
        """What a client that streams the run hears."""
        heard, modes = Heard(), ["custom", "values"]
        async for _, mode, chunk in self.graph.astream(
            given, config(thread), context=context, stream_mode=modes, subgraphs=True
        ):
            if mode == "custom":
                heard.text += chunk.get("text", "")
                continue
            for waiting in chunk.get("__interrupt__", ()):
                heard.question = Question(*map(waiting.value.get, Question.__annotations__))
            for message in chunk.get("messages", [])[-1:]:
                if notes := message.response_metadata:
                    heard.status, heard.data = notes["status"], notes["data"]
                    heard.error = notes["error"]
        return heard


def config(thread="t"):
    return {"configurable": {"thread_id": thread}}
