"""What the accuracy benchmarks share: options, the cached model, transcripts and costs."""

import argparse
import hashlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager
from datetime import date, datetime
from pathlib import Path
from statistics import fmean, median
from textwrap import indent
from typing import Any
from zoneinfo import ZoneInfo

import time_machine

from benchmarks.accuracy.completions import Exchange, completion_cache
from cuegraph import Assistant, LlmOptions, Reply
from cuegraph.ai.local import serve
from cuegraph.evaluation.report import Rate
from cuegraph.understanding.step import LOCAL_TOKENS


class Bench:
    """Takes a benchmark's turns, one at a time, and keeps a transcript of each failed case."""

    def __init__(self, model: Any, transcripts: Path, exchanges: Sequence[Exchange] = ()) -> None:
        self.model = model
        self._transcripts = transcripts
        self._exchanges = exchanges
        self._turns: list[tuple[Reply, float]] = []
        self._lines: list[str] = []
        self._cases = 0
        transcripts.mkdir(parents=True, exist_ok=True)

    async def ask(self, assistant: Assistant, message: str, **options: Any) -> Reply:
        return await self.turn(message, assistant.ask(message, **options))

    async def turn(self, message: str, taken: Awaitable[Reply]) -> Reply:
        before, started = len(self._exchanges), time.perf_counter()
        reply = await taken
        exchanges = self._exchanges[before:]
        spared = sum(exchange.seconds for exchange in exchanges if exchange.from_cache)
        self._turns.append((reply, time.perf_counter() - started + spared))

        self._lines.append(f"USER: {message}")
        for exchange in exchanges:
            last = exchange.request["messages"][-1]
            self._lines.append(indent(f"to the model ({last['role']}): {last['content']}", "  | "))
            self._lines.append(indent(f"from the model: {exchange.completion}", "  > "))
        self._lines += [f"  {step.tool}({step.arguments}): {step.outcome}" for step in reply.steps]
        self._lines.append(f"ASSISTANT ({reply.status}): {reply.text} {reply.error or ''}\n")
        return reply

    def end_case(self, name: str, problems: Sequence[str]) -> None:
        """Print the case's outcome. If it has problems, save the turns since the last case."""
        self._cases += 1
        print(f"{self._cases:3} {name}: {'; '.join(problems) or 'ok'}", flush=True)
        file = self._transcripts / f"{name}.txt"
        if problems:
            file.write_text("\n".join([*problems, "", *self._lines]), encoding="utf-8")
        else:
            file.unlink(missing_ok=True)
        self._lines.clear()

    def costs(self) -> str:
        usages = [reply.usage for reply, _ in self._turns]
        return (
            f"{len(usages)} turns, {sum(reply.status == 'failed' for reply, _ in self._turns)} "
            f"of them failed. The median took {median(took for _, took in self._turns):.1f} s, "
            "with cached completions counted at their first time.\n"
            f"A turn's means: {fmean(each.model_calls for each in usages):.2f} model calls, "
            f"{fmean(each.input_tokens for each in usages):.0f} prompt tokens "
            f"({fmean(each.input_tokens - each.cached_tokens for each in usages):.0f} uncached), "
            f"{fmean(each.output_tokens for each in usages):.0f} output tokens.\n"
            f"{sum(each.from_cache for each in self._exchanges)} of {len(self._exchanges)} "
            f"completions came from the cache. Failures are in {self._transcripts}."
        )


def option_parser(description: str | None, *, count: int | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--model", default="local", help="local, local:FILE.gguf, or a name at --base-url")
    add("--base-url", help="a running OpenAI-compatible server; see benchmarks.accuracy.serve")
    add("--api-key", default=os.environ.get("OPENAI_API_KEY", "-"))
    add("--native-tools", action=argparse.BooleanOptionalAction, help="overrule the server")
    add("--part", choices=["tuning", "held-out", "all"], default="tuning")
    add("--count", type=int, default=count, help="a larger count only adds cases")
    add("--skip", type=int, default=0, help="so many cases first, such as those that were read")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="of those, the names that hold it")
    add("--cache", type=Path, default=Path(".cuegraph/completions"))
    add("--transcripts", type=Path, default=Path(".cuegraph/transcripts"))
    return parser


@asynccontextmanager
async def open_bench(name: str, options: argparse.Namespace, today: date) -> AsyncIterator[Bench]:
    """The model behind its cache. The clock stands still, since prompts hold the date and time."""
    base_url, api_key = options.base_url, options.api_key
    if base_url is None:
        served = serve(options.model)
        base_url, api_key = served.base_url, served.api_key
    async with completion_cache(base_url, api_key, options.cache) as cache:
        settings = {"model": options.model} | _llama_cpp_settings(cache.properties)
        if options.native_tools is not None:
            settings["native_tools"] = options.native_tools
        model = LlmOptions(base_url=cache.base_url, api_key="-", timeout=900, **settings)
        bench = Bench(model, options.transcripts / name, cache.exchanges)
        morning = datetime(today.year, today.month, today.day, 7, tzinfo=ZoneInfo("UTC"))
        with time_machine.travel(morning, tick=False):  # asyncio's own clock runs on
            yield bench


def _llama_cpp_settings(properties: dict[str, Any]) -> dict[str, Any]:
    """What "local" knows of itself."""
    if not properties:
        return {}
    return {
        "model": Path(properties["model_path"]).name,
        "context_window": properties["default_generation_settings"]["n_ctx"],
        "max_tokens": LOCAL_TOKENS,
    }


def shuffled(name: str) -> bytes:
    """A sort key that puts names in a random order, the same in every run."""
    return hashlib.sha256(f"cuegraph {name}".encode()).digest()


def in_part(name: str, part: str) -> bool:
    return part in ("all", "held-out" if shuffled(name)[-1] % 2 else "tuning")


def sample[T](cases: Sequence[T], options: argparse.Namespace) -> Sequence[T]:
    return cases[options.skip :][: options.count]


def is_wanted(name: str, options: argparse.Namespace) -> bool:
    return any(text in name for text in options.only)


def share(hits: Sequence[bool]) -> str:
    """Such as "3 of 4, 75% (30-95)", with Wilson's 95% interval."""
    return f"{sum(hits)} of {len(hits)}, {Rate(sum(hits), len(hits))}"
