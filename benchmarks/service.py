"""How long a request holds up others, and how fast threads list: python -m benchmarks.service

The server is a process of its own. Its model is scripted, and makes a call with a number and a
date that nobody wrote, so that the check on values has to read everything that was said.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import date
from multiprocessing.connection import Connection
from string import ascii_lowercase
from typing import Any, NamedTuple
from uuid import uuid4

import aiohttp

from benchmarks.tables import table, verdict

HOLD_UP_TARGET_MS, LIST_TARGET_MS = 100, 50
THREADS, LONG_THREAD = 10_000, 1_000
REPEATS, REPEAT_UNDER_MS = 3, 5_000
FULL = 8 * 2**20 - 2_000  # of the size limit
RUN = time.time_ns()  # keeps the threads of two runs apart in one database
KEYS = {"heavy": "heavy", "other": "other"}


class Request(NamedTuple):
    name: str
    method: str
    path: str
    body: bytes = b""


def run_server(database: str | None, pipe: Connection) -> None:
    from cuegraph import Assistant, Plugin, Result
    from cuegraph.server import serve
    from cuegraph.testing import ScriptedModel, call, decline

    parcels = Plugin("parcels")

    @parcels.tool
    async def track(parcel: int, sent: date) -> Result:
        """The user asks where a parcel is."""
        return Result.answer("It is on its way.")

    def respond(request: Any) -> Any:
        for record in (model.requests, model.looks):  # or the collector would stall to walk them
            record.clear()
        is_filler = request.messages[-1].text.startswith("Hello")
        return decline() if is_filler else call(track, parcel=31_415_926_535, sent="1987-06-05")

    model = ScriptedModel(*[respond] * 100_000)

    async def main(data: str) -> None:
        async with Assistant([parcels], model=model, data=data, database=database) as assistant:
            keys: Any = {"api_keys": KEYS, "staff_keys": ["staff"]}
            await serve(assistant, port=0, on_ready=pipe.send, **keys)

    with tempfile.TemporaryDirectory() as data:
        asyncio.run(main(data))


def numbers(length: int) -> str:
    return " ".join(str(random.randrange(10**6)) for _ in range(length // 6))[:length]


def heavy_requests() -> Iterator[Request]:
    def as_json(value: Any) -> bytes:
        return json.dumps(value, separators=(",", ":")).encode()

    def chat(name: str, *earlier: Any, last: Any = "Where is it?") -> Request:
        roles = ["user", "assistant"] * len(earlier)
        messages = [{"role": r, "content": it} for r, it in zip(roles, earlier, strict=False)]
        body = {"messages": [*messages, {"role": "user", "content": last}]}
        return Request(f"`/v1`: {name}", "POST", "/v1/chat/completions", as_json(body))

    def run(name: str, content: Any) -> Request:
        message = {"id": "1", "role": "user", "content": content}
        body = {"threadId": f"{RUN}-ag-ui", "runId": "1", "messages": [message]}
        return Request(f"`/ag-ui`: {name}", "POST", "/ag-ui", as_json(body))

    yield chat("8 MB of numbers as an earlier message", numbers(FULL), "Yes?")
    yield chat("8 MB of numbers in 400 messages", *[numbers(20_000) for _ in range(400)])
    yield chat("4,000 short messages", *["Hi"] * 4_000)
    yield chat("8 MB of escapes", "\\" * (FULL // 4), "é" * (FULL // 12))
    yield chat("8 MB as the last message", last="x" * FULL)
    yield chat("8 MB of `{}` parts", last=[{}] * (FULL // 3))
    yield chat("as many text parts as it takes", [{"type": "text"}] * 7_000, "Yes?")
    yield run("as many wrong parts as it takes", [{}] * 21_000)
    yield run("8 MB as the last message", "x" * FULL)
    fields = as_json(dict.fromkeys(map(str, range(12_000)), 0))
    yield Request("`/threads`: 12,000 unknown fields", "POST", "/threads", fields)
    message = as_json({"message": numbers(20_000)})
    path = f"/threads/{RUN}-numbers/messages"
    yield Request("`/threads`: 20,000 characters of numbers, after 40 such", "POST", path, message)
    yield Request("The history of 1,000 turns", "GET", f"/threads/{RUN}-long/messages")
    yield Request("The same as a test case", "GET", f"/staff/threads/{RUN}-long/case")
    yield Request("`/openapi.json`", "GET", "/openapi.json")
    words = ["".join(random.choices(ascii_lowercase, k=5)) for _ in range(30_000)]
    for kind, paragraph in {
        "words": lambda: " ".join(random.choices(words, k=100)),
        "numbers": lambda: numbers(599),
    }.items():
        text = "\n\n".join(paragraph() for _ in range(FULL // 601)).encode()
        yield Request(f"Staff add 8 MB of {kind}", "PUT", f"/staff/documents?id={kind}.txt", text)


class Client:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def send(self, request: Request, user: str = "heavy") -> tuple[int, float]:
        """The status, and the milliseconds until the last byte."""
        key = "staff" if request.path.startswith("/staff") else user
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        started = time.perf_counter()
        async with self._session.request(
            request.method, request.path, data=_in_pieces(request.body), headers=headers
        ) as response:
            await response.read()
        return response.status, 1000 * (time.perf_counter() - started)

    async def say(self, thread: str, message: str, user: str = "heavy") -> float:
        body = json.dumps({"message": message}).encode()
        path = f"/threads/{RUN}-{thread}/messages"
        status, milliseconds = await self.send(Request("", "POST", path, body), user)
        assert status == 200
        return milliseconds

    async def other_users_turn(self) -> float:
        """No tool fits it, so it searches the documents too."""
        return await self.say(uuid4().hex, "Hello", "other")

    async def hold_up(self, request: Request) -> tuple[int, float, float]:
        """Also the slowest of the turns that another user takes meanwhile, one after another."""
        heavy, turns = asyncio.create_task(self.send(request)), []
        while not heavy.done():
            turns.append(await self.other_users_turn())
        return *heavy.result(), max(turns)


async def _in_pieces(body: bytes) -> AsyncIterator[bytes]:
    """Or sending it would hold up this process's own measurements."""
    for start in range(0, len(body), 2**16):
        yield body[start : start + 2**16]


@asynccontextmanager
async def serving(database: str | None) -> AsyncIterator[Client]:
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    server = context.Process(target=run_server, args=(database, theirs))
    server.start()
    theirs.close()
    try:
        async with aiohttp.ClientSession(pipe.recv()) as session:
            yield Client(session)
    finally:
        server.terminate()
        server.join()


async def measure_hold_ups(client: Client) -> bool:
    await client.say("0", "Where is it?", "other")  # imports what is loaded late
    for _ in range(LONG_THREAD):
        await client.say("long", "Hello")
    for _ in range(40):
        await client.say("numbers", f"Hello {numbers(19_000)}")

    alone = statistics.median([await client.other_users_turn() for _ in range(50)])
    print(f"With no other request, a turn takes {alone:.0f} ms.\n")

    rows, longest = [], 0.0
    for request in list(heavy_requests()):
        results = [await client.hold_up(request)]
        while len(results) < REPEATS and results[0][1] < REPEAT_UNDER_MS:
            results.append(await client.hold_up(request))
        statuses, own, waits = zip(*results, strict=True)
        delay = max(waits) - alone
        rows.append([request.name, str(statuses[0]), f"{max(own):,.0f} ms", f"{delay:.0f} ms"])
        longest = max(longest, delay)
    print(table(["Request", "Status", "It takes", "Longest hold-up"], rows))
    print(f"\nAll under {HOLD_UP_TARGET_MS} ms: {verdict(longest < HOLD_UP_TARGET_MS)}\n")
    return longest < HOLD_UP_TARGET_MS


async def measure_lists(client: Client) -> bool:
    for start in range(0, THREADS, 20):
        await asyncio.gather(*(client.say(f"many-{n}", "Hello") for n in range(start, start + 20)))
    lists = {
        "A user's own": "/threads",
        "The same, 200 at a time": "/threads?limit=200",
        "Everyone's": "/staff/threads",
        "Declined, which all are": "/staff/threads?having=declined",
        "Failed, which none is": "/staff/threads?having=failed",
        "Handed over, which none is": "/staff/threads?having=handover",
    }
    rows, longest = [], 0.0
    for name, path in lists.items():
        results = [await client.send(Request(name, "GET", path)) for _ in range(20)]
        assert {status for status, _ in results} == {200}
        times = [milliseconds for _, milliseconds in results]
        rows.append([name, f"{statistics.median(times):.1f} ms", f"{max(times):.1f} ms"])
        longest = max(longest, *times)
    print(table([f"A page of {THREADS:,} threads", "Median", "Slowest of 20"], rows))
    print(f"\nAll under {LIST_TARGET_MS} ms: {verdict(longest < LIST_TARGET_MS)}\n")
    return longest < LIST_TARGET_MS


async def measure(part: str, database: str | None) -> bool:
    async with serving(database) as client:
        return await {"hold-ups": measure_hold_ups, "lists": measure_lists}[part](client)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["hold-ups", "lists"])
    parser.add_argument("--database", help="a scratch PostgreSQL's URL, in place of SQLite")
    arguments = parser.parse_args()
    random.seed(0)
    parts = [arguments.only] if arguments.only else ["hold-ups", "lists"]
    passed = [asyncio.run(measure(part, arguments.database)) for part in parts]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
