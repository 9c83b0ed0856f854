"""Many streaming conversations at once on one server process: python -m benchmarks.streams

Each is a request, a question, its reply, and a streamed answer whose every word names the
conversation. The clients and the scripted model share a second process.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from string import ascii_letters
from typing import Annotated, Any

import aiohttp
import psutil
from aiohttp import web

from benchmarks.tables import table, verdict

LATENCY_SECONDS = 0.5
WORDS, WORD_SECONDS = 40, 0.015
MEMORY_TARGET_MB = 1_000
FIRST_PARCEL = 700_000
RUN = time.time_ns()  # keeps the threads of two runs apart in one database


def answer_for(parcel: int) -> list[str]:
    """Four sentences. Letters show the words' order, since a made-up number is held back."""
    return [f"{parcel}-{ascii_letters[at]}{'.' * (at % 10 == 9)} " for at in range(WORDS)]


def run_server(model_url: str, database: str | None, conversations: int, pipe: Connection) -> None:
    from cuegraph import Ask, Assistant, LlmOptions, Plugin
    from cuegraph.server import serve

    parcels = Plugin("parcels")

    @parcels.tool
    async def track(parcel: int, postcode: Annotated[int, Ask("Which postcode?")]) -> str:
        """The user asks where a parcel is."""
        return f"Parcel {parcel} is on its way to {postcode}."

    async def main(data: str) -> None:
        model = LlmOptions(model="scripted", base_url=model_url, api_key="unused")
        async with Assistant([parcels], model=model, data=data, database=database) as assistant:
            limit = max(conversations, 512)
            await serve(assistant, port=0, api_keys=(), max_turns=limit, on_ready=pipe.send)

    with tempfile.TemporaryDirectory() as data:
        asyncio.run(main(data))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    pipe.send(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


async def scripted_model(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    prompt = json.dumps(body["messages"])
    [parcel] = {int(number) for number in re.findall(r"\b7\d{5}\b", prompt)}  # never another's
    await asyncio.sleep(LATENCY_SECONDS)
    function = {"name": "track", "arguments": json.dumps({"parcel": parcel})}
    calls = [{"index": 0, "id": "1", "type": "function", "function": function}]
    calling = {"role": "assistant", "content": None, "tool_calls": calls}
    if not body.get("stream"):
        return web.json_response({"choices": [{"message": calling, "finish_reason": "tool_calls"}]})
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)

    async def send(delta: dict[str, Any]) -> None:
        await response.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode())

    if "<results>" in body["messages"][-1]["content"]:
        for word in answer_for(parcel):
            await send({"role": "assistant", "content": word})
            await asyncio.sleep(WORD_SECONDS)
    else:
        await send(calling)
    last = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    await response.write_eof(f"data: {json.dumps(last)}\n\ndata: [DONE]\n\n".encode())
    return response


@dataclass
class Load:
    """The clients, and what they saw."""

    session: aiohttp.ClientSession
    api: str
    open_streams: int = 0
    most_streams: int = 0
    waits: list[float] = field(default_factory=list)

    async def converse(self, parcel: int) -> bool:
        """Whether both replies were exactly this conversation's."""
        messages = [{"role": "user", "content": f"Where is parcel {parcel}?"}]
        question = await self.take_turn(parcel, messages)
        messages += [
            {"role": "assistant", "content": question},
            {"role": "user", "content": "9021"},
        ]
        answer = await self.take_turn(parcel, messages)
        return question.startswith("Which postcode?") and answer == "".join(answer_for(parcel))

    async def take_turn(self, parcel: int, messages: list[dict[str, str]]) -> str:
        path, body = "/v1/chat/completions", dict[str, Any](messages=messages)
        if self.api == "threads":
            path, body = f"/threads/{RUN}-{parcel}/messages", {"message": messages[-1]["content"]}
        started, text = time.perf_counter(), ""
        async with self.session.post(path, json={**body, "stream": True}) as response:
            self.open_streams += 1
            self.most_streams = max(self.most_streams, self.open_streams)
            async for line in response.content:
                if line.startswith(b"data: {") and (piece := text_of(json.loads(line[6:]))):
                    if not text:
                        self.waits.append(time.perf_counter() - started)
                    text += piece
            self.open_streams -= 1
        return text


def text_of(event: dict[str, Any]) -> str:
    if "error" in event:
        raise RuntimeError(event["error"]["message"])
    text: str = event["choices"][0]["delta"].get("content") if "choices" in event else ""
    return text or event.get("text", "")


@asynccontextmanager
async def model_server() -> AsyncIterator[str]:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", scripted_model)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


async def measure(api: str, conversations: int, database: str | None) -> tuple[list[str], bool]:
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    async with model_server() as model_url:
        server = context.Process(
            target=run_server, args=(model_url, database, conversations, theirs)
        )
        server.start()
        theirs.close()
        try:
            async with aiohttp.ClientSession(
                pipe.recv(), connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
            ) as session:
                await Load(session, api).converse(FIRST_PARCEL)  # imports what is loaded late
                load, process = Load(session, api), psutil.Process(server.pid)
                cpu, started = sum(process.cpu_times()[:2]), time.perf_counter()
                parcels = range(FIRST_PARCEL + 1, FIRST_PARCEL + 1 + conversations)
                results = await asyncio.gather(*map(load.converse, parcels), return_exceptions=True)
                cpu, seconds = sum(process.cpu_times()[:2]) - cpu, time.perf_counter() - started
        finally:
            server.terminate()
        megabytes = pipe.recv()
        server.join()

    errors, wrong = sum(isinstance(it, Exception) for it in results), results.count(False)
    waits = statistics.quantiles(load.waits, n=20)
    row = [api, f"{load.most_streams:,}", str(errors), str(wrong), f"{megabytes:.0f} MB"]
    row += [f"{seconds:.1f} s", f"{waits[9]:.2f} / {waits[18]:.2f} s"]
    row += [f"{1000 * cpu / len(load.waits):.1f} ms"]
    return row, not (errors or wrong) and megabytes < MEMORY_TARGET_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=500)
    parser.add_argument("--database", help="a scratch PostgreSQL's URL, in place of SQLite")
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_240), most_files))

    rows, passed = zip(
        *(
            asyncio.run(measure(api, arguments.conversations, arguments.database))
            for api in ("threads", "OpenAI")
        ),
        strict=True,
    )
    heading = ["API", "Streams open at once", "Errors", "Wrong texts", "Peak memory", "All done in"]
    print(table([*heading, "First text, median / 95%", "CPU a turn"], rows))
    print(f"\nNo error, no mixed-up text, and under 1 GB: {verdict(all(passed))}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
