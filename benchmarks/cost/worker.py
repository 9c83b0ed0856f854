"""One contender in a process of its own, taking orders from the parent through a pipe."""

import asyncio
import cProfile
import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any
from uuid import uuid4

from benchmarks.cost.contenders import Ask, Setup
from benchmarks.cost.scenarios import BY_NAME, SCENARIOS

_SETTINGS = ("CUEGRAPH_", "OPENAI_", "NEO4J_", "LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "OTEL_")


def isolated_environment() -> dict[str, str]:
    """Nobody's own settings or keys, and no tracing or update check that would call home."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_SETTINGS) and not name.lower().endswith("_proxy")
    }
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # or every import would be timed with its compiling
    return kept | {
        "LANGSMITH_TRACING": "false",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "PYDANTIC_AI_NO_VERSION_CHECK": "1",
        "PYDANTIC_AI_NO_BANNER": "1",
    }


def isolate() -> None:
    environment = isolated_environment()
    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = False


class Orders:
    """What a worker can be told to do. Every conversation's replies are checked."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    async def converse(self, name: str) -> None:
        scenario, thread = BY_NAME[name], uuid4().hex
        scenario.check([await self._ask(thread, message) for message in scenario.messages])

    async def each_once(self) -> None:
        for name in BY_NAME:
            await self.converse(name)

    async def cpu_seconds(self, repeats: int) -> dict[str, float]:
        """For one conversation of each scenario, over all the process's threads."""
        await self.converse("S1")  # connections and caches go cold while the others have a turn
        seconds = {}
        for name in BY_NAME:
            start = time.process_time()
            for _ in range(repeats):
                await self.converse(name)
            seconds[name] = (time.process_time() - start) / repeats
        return seconds

    async def wall_seconds(self, name: str) -> float:
        start = time.perf_counter()
        await self.converse(name)
        return time.perf_counter() - start

    async def turns_a_second(self, conversations: int) -> float:
        """With this many conversations started at once, in equal shares of the scenarios."""
        mix = [SCENARIOS[number % len(SCENARIOS)] for number in range(conversations)]
        start = time.perf_counter()
        await asyncio.gather(*(self.converse(scenario.name) for scenario in mix))
        return sum(len(scenario.messages) for scenario in mix) / (time.perf_counter() - start)

    async def profile(self, repeats: int, path: str) -> None:
        with cProfile.Profile(time.process_time) as profiler:  # CPU, so that waits do not count
            for _ in range(repeats):
                await self.each_once()
        profiler.dump_stats(path)


@dataclass(frozen=True)
class Worker:
    setup: Setup
    pipe: Connection

    def order(self, name: str, *arguments: Any) -> Any:
        try:
            self.pipe.send((name, arguments))
            return self.pipe.recv()
        except EOFError, ConnectionError:
            who = self.setup.contender
            raise SystemExit(f"{who.label} failed at {who.tools} tools: see above.") from None


@contextmanager
def working(setup: Setup) -> Iterator[Worker]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_work, args=(setup, theirs))
    process.start()
    theirs.close()
    try:
        yield Worker(setup, ours)
    finally:
        ours.close()
        process.join(10)
        process.kill()


def _work(setup: Setup, pipe: Connection) -> None:
    isolate()
    module = import_module(f"benchmarks.cost.contenders.with_{setup.contender.framework}")
    setup.folder.mkdir()
    os.chdir(setup.folder)  # away from any cuegraph.yaml

    async def obey() -> None:
        async with AsyncExitStack() as stack:
            ask = await stack.enter_async_context(module.start(setup))
            if setup.contender.glued:
                from benchmarks.cost.contenders.peers import with_forms

                ask = await stack.enter_async_context(with_forms(ask, setup.folder))
            orders = Orders(ask)
            while True:
                try:
                    name, arguments = await asyncio.to_thread(pipe.recv)
                except EOFError:
                    return
                pipe.send(await getattr(orders, name)(*arguments))

    asyncio.run(obey())
