"""Real servers on loopback, and a desk whose tools stream, wait, fail and write."""

import asyncio
import json
import socket
import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import httpx
import uvicorn

from cuegraph import Assistant, Context, Result, Source
from cuegraph.server import serve
from cuegraph.testing import ScriptedModel, call, decline
from support.shop import make_shop

# The first words of a message, and the calls that the desk's model makes for it.
ROUTES = {
    "refund 1042": call("refund", number=1042),
    "refund 1043": call("refund", number=1043),
    "dose": call("dose"),
    "what is aspirin": call("drug", name="aspirin"),
    "explain": call("explain"),
    "wait": call("wait"),
    "recite": call("recite"),
    "who am i": call("whoami"),
    "add a note": call("note"),
    "flood": call("flood"),
    "a person": call("person"),
    "a discount": call("discount"),
    "grind": call("grind"),
    "crash": call("crash"),
    "which branch": call("branch"),
}
STAFF_KEYS = {"manager-1/manager": "manager-key", "agent-1": "agent-key"}
EXPLANATION = "It is **quite** simple, once explained."


@dataclass
class Desk:
    runs: list
    waiting: asyncio.Event = field(default_factory=asyncio.Event)
    stopped: asyncio.Event = field(default_factory=asyncio.Event)
    release: asyncio.Event = field(default_factory=asyncio.Event)
    grinding: threading.Event = field(default_factory=threading.Event)
    ground: threading.Event = field(default_factory=threading.Event)
    recital: str = "Nothing."
    sources: tuple = (Source("/srv/private/manual.pdf", 3),)

    @property
    def refunds(self):
        return [run[1:] for run in self.runs if run[0] == "refund"]


def respond(request):
    last = request.messages[-1].text
    if "<results>" in last:
        return EXPLANATION
    return [found for words, found in ROUTES.items() if last.lower().startswith(words)] or decline()


def make_desk(**options):
    """An assistant, and the desk through which a test watches and steers its tools."""
    plugin, runs = make_shop()
    desk = Desk(runs)

    @plugin.tool(examples=["Explain the manual"])
    async def explain():
        """The user wants something explained."""
        return Result.context("Simple.", sources=desk.sources)

    @plugin.tool
    async def wait(ctx: Context):
        """The user wants to wait."""
        ctx.emit("So far, so good.")
        ctx.progress("counting sheep")
        desk.waiting.set()
        try:
            await desk.release.wait()
        except asyncio.CancelledError:
            desk.stopped.set()
            raise
        return Result.answered()

    @plugin.tool
    async def recite(ctx: Context):
        """The user wants a recital."""
        ctx.emit(desk.recital)
        return Result.answered(sources=desk.sources)

    @plugin.tool
    async def whoami(ctx: Context):
        """The user asks who they are."""
        return Result.answer(f"You are {ctx.user}, and said {list(ctx.earlier_messages)}.")

    @plugin.tool(writes=True, confirm=False)
    async def note():
        """The user wants a note added."""
        runs.append(("note",))
        return Result.answer(f"Added note {runs.count(('note',))}.")

    @plugin.tool
    async def flood(ctx: Context):
        """The user wants 200 MB of progress."""
        for _ in range(2_000):
            ctx.progress("x" * 100_000)
            await asyncio.sleep(0)
        desk.waiting.set()
        return await wait(ctx)

    @plugin.tool
    async def person():
        """The user wants to talk to a person."""
        return Result.handover("They asked for a person.")

    @plugin.tool(writes=True, confirm=False, approver="manager")
    async def discount():
        """The user wants a discount."""
        return Result.answer("You have 10% off.", data={"code": "TEN"})

    @plugin.tool(title="Grind the beans")
    def grind():
        """The user wants beans ground. It never looks at `ctx.cancelled`."""
        desk.grinding.set()
        desk.ground.wait(30)

    @plugin.tool
    def crash():
        """The user wants a tool to raise."""
        raise ConnectionError("the warehouse at 10.0.0.7 refused")

    @plugin.tool
    def branch(name: str = ""):
        """The user asks about a branch, of which there are forty."""
        options = [f"Branch {number}, on the High Street" for number in range(1, 41)]
        return Result.answer(name) if name else Result.ask("name", "Which branch?", options)

    options.setdefault("model", ScriptedModel(*[respond] * 5_000))
    desk.assistant = Assistant([plugin], **options)
    return desk


@asynccontextmanager
async def serving(assistant, **options):
    """A client of `serve`."""
    ready = asyncio.get_running_loop().create_future()
    task = asyncio.create_task(serve(assistant, port=0, on_ready=ready.set_result, **options))
    try:
        await next(asyncio.as_completed([task, ready]))
        async with client_of(ready.result()) as client:
            yield client
    finally:
        task.cancel()
        await asyncio.wait([task])


@asynccontextmanager
async def hosting(app):
    """A client of a host's own app."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            async with client_of(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            await task


def client_of(url):
    # With no TLS, there are no certificates to spend time loading.
    return httpx.AsyncClient(base_url=url, timeout=60, trust_env=False, verify=False)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


async def say(client, message, thread="t", headers=None, **fields):
    body = {"message": message, **fields}
    response = await client.post(f"threads/{thread}/messages", json=body, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


async def history(client, thread="t"):
    turns = (await client.get(f"threads/{thread}/messages")).json()
    return [(turn["message"], turn["reply"]["status"]) for turn in turns]


def events_in(text):
    lines = [line for line in text.split("\n") if line.startswith("data: ")]
    return [json.loads(line.removeprefix("data: ")) for line in lines]


async def post_raw(client, path, body, headers=None):
    """Send a request on a bare socket, which the test then reads or drops as it likes."""
    url, data = client.base_url, json.dumps(body).encode()
    reader, writer = await asyncio.open_connection(url.host, url.port)
    head = f"POST /{path} HTTP/1.1\r\nHost: {url.host}\r\nContent-Type: application/json\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in (headers or {}).items())
    writer.write(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
    return reader, writer


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.02)


def run_replica(storage, pipe):
    """A process that serves the desk, and sends its URL down the pipe."""

    async def main():
        async with make_desk(**storage).assistant as assistant:
            keys = {"api_keys": (), "staff_keys": STAFF_KEYS}
            await serve(assistant, port=0, on_ready=pipe.send, **keys)

    asyncio.run(main())
