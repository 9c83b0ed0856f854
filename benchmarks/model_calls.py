"""Client CPU for one model call: raw httpx, `ChatOpenAI` and `PromptRunner` on one loopback server.

    python -m benchmarks.model_calls

The server runs on another thread, and only the calling thread's CPU time is counted.
"""

import argparse
import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from cuegraph.ai import Ai, ToolCall, ToolSpec
from cuegraph.ai.wire_tools import wire_tool

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.openai_server import OpenAiServer, Reply

Client = dict[str, Callable[[], Awaitable[Any]]]

PROMPT = "What is the status of order 1042?"
TOKENS = 200
CROWD = 500
FIELDS = {
    "number": {"type": "integer", "description": "The order number"},
    "note": {"type": "string", "description": "Anything else that the user said"},
}
SPECS = [
    ToolSpec(
        f"tool_{n}", f"Looks up records of kind {n}.", {"type": "object", "properties": FIELDS}
    )
    for n in range(20)
]
TOOLS = [wire_tool(spec) for spec in SPECS]


class Order(BaseModel):
    number: int = Field(gt=0)
    status: str


# The pause makes each token arrive by itself, as it does from a real model.
CASES = {
    "Text": ("text", Reply("It has shipped."), 1),
    "Typed object": ("object", Reply('{"number": 1042, "status": "shipped"}'), 1),
    "20 tools": ("tools", Reply(calls=[ToolCall("tool_3", {"number": 1042})]), 1),
    f"{TOKENS} tokens in a burst": ("stream", Reply("word " * TOKENS), 1),
    f"{TOKENS} tokens, one by one": ("stream", Reply("word " * TOKENS, pause=0.001), 1),
    f"{CROWD} streams at once, 20 tokens each": (
        "stream",
        Reply("word " * 20, delay=0.5, pause=0.02),
        CROWD,
    ),
}


def raw_httpx(http: httpx.AsyncClient, url: str) -> Client:
    body = {"model": "test", "messages": [{"role": "user", "content": PROMPT}]}
    schema = {"type": "json_schema", "json_schema": {"schema": Order.model_json_schema()}}

    async def post(**more: Any) -> Any:
        return (await http.post(url, json=body | more)).json()["choices"][0]["message"]

    async def typed() -> Order:
        return Order.model_validate_json((await post(response_format=schema))["content"])

    async def stream() -> list[Any]:
        async with http.stream("POST", url, json=body | {"stream": True}) as response:
            lines = response.aiter_lines()
            return [json.loads(line[6:]) async for line in lines if line.startswith("data: {")]

    return {"text": post, "object": typed, "tools": lambda: post(tools=TOOLS), "stream": stream}


def langchain(chat: ChatOpenAI) -> Client:
    typed, with_tools = chat.with_structured_output(Order), chat.bind_tools(TOOLS)

    async def stream() -> list[Any]:
        return [chunk.content async for chunk in chat.astream(PROMPT)]

    return {
        "text": lambda: chat.ainvoke(PROMPT),
        "object": lambda: typed.ainvoke(PROMPT),
        "tools": lambda: with_tools.ainvoke(PROMPT),
        "stream": stream,
    }


def prompt_runner(chat: ChatOpenAI) -> Client:
    runner = Ai(chat).with_default_llm()

    async def stream() -> list[str]:
        return [piece async for piece in runner.stream_text(PROMPT)]

    return {
        "text": lambda: runner.generate_text(PROMPT),
        "object": lambda: runner.create_object(PROMPT, Order),
        "tools": lambda: runner.request_calls(PROMPT, SPECS),
        "stream": stream,
    }


async def cpu_ms(call: Callable[[], Awaitable[Any]], at_once: int, repeats: int) -> float:
    started = time.thread_time()
    for _ in range(repeats):
        if not all(await asyncio.gather(*(call() for _ in range(at_once)))):
            raise SystemExit("A call gave nothing.")
    return (time.thread_time() - started) * 1000 / (repeats * at_once)


async def compare(server: OpenAiServer, rounds: int) -> None:
    chat = ChatOpenAI(model="test", base_url=server.url, api_key=server.key)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=100)
    async with httpx.AsyncClient(limits=limits, timeout=None, trust_env=False) as http:
        clients = [
            raw_httpx(http, f"{server.url}/chat/completions"),
            langchain(chat),
            prompt_runner(chat),
        ]
        print("| CPU ms a call | Raw httpx | `ChatOpenAI` | `PromptRunner` |\n|---|---|---|---|")
        for title, (kind, reply, at_once) in CASES.items():
            server.respond = lambda _, reply=reply: reply
            repeats = 1 if kind == "stream" else 100
            times = [
                [await cpu_ms(client[kind], at_once, repeats) for client in clients]
                for _ in range(1 + rounds)
            ]
            medians = (f"{median(column):.2f}" for column in zip(*times[1:], strict=True))
            print("|", " | ".join([title, *medians]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Client CPU for one model call.")
    parser.add_argument("--rounds", type=int, default=5, help="rounds after the warm-up")
    rounds = parser.parse_args().rounds
    with OpenAiServer() as server:
        asyncio.run(compare(server, rounds))


if __name__ == "__main__":
    main()
