"""Replays τ-bench's solved airline conversations, to see whether every recorded call still runs."""

import argparse
import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import time_machine
from langchain_core.messages import BaseMessage

from benchmarks.desk.scripted import Call, Scripted
from cuegraph import Assistant, Plugin, Reply, ToolError

Message = dict[str, Any]

TODAY = datetime(2024, 5, 15, 20, tzinfo=UTC)
WRITES = ("book_", "cancel_", "send_", "transfer_", "update_")
TEXT = {"type": "string"}
FLIGHT = {"type": "object", "properties": {"flight_number": TEXT, "date": TEXT}}
SCHEMAS = {
    "amount": {"type": "number"},
    "cabin": {"type": "string", "enum": ["basic_economy", "economy", "business"]},
    "flights": {"type": "array", "items": FLIGHT},
}  # every other field is text


def calls_in(message: Message) -> list[Call]:
    functions = (call["function"] for call in message.get("tool_calls") or ())
    return [Call(it["name"], json.loads(it["arguments"])) for it in functions]


def fields_of_tools(conversations: Sequence[list[Message]]) -> dict[str, list[str]]:
    """The tools that the conversations call. The recordings hold no schemas."""
    calls = (call for messages in conversations for it in messages for call in calls_in(it))
    return {call.tool: list(call.arguments) for call in calls}


class Replaying(Scripted):
    """Gives the recorded model's messages, one for each step."""

    recorded: list[Call]
    upcoming: list[Message]  # of the current turn

    def known_calls(self) -> list[Call]:
        return self.recorded

    def step(self, messages: list[BaseMessage], tools: str) -> tuple[str, list[Call]]:
        message = self.upcoming.pop(0) if self.upcoming else {"content": "Goodbye."}
        return message["content"] or "", calls_in(message)


@dataclass
class Backend:
    """Gives each call its recorded result, once."""

    left: list[tuple[Call, str]]

    def run(self, tool: str, arguments: dict[str, Any]) -> str:
        place = [call for call, _ in self.left].index(Call(tool, arguments))
        _, result = self.left.pop(place)
        if result.startswith("Error"):
            raise ToolError(result)
        return result

    def as_plugin(self, tools: dict[str, list[str]], policy: str) -> Plugin:
        plugin = Plugin("airline", instructions=policy)
        for name, fields in tools.items():
            properties = {field: SCHEMAS.get(field, TEXT) for field in fields}
            plugin.add(
                partial(self.run, name),
                schema={"type": "object", "properties": properties, "required": fields},
                name=name,
                description=name.replace("_", " "),
                writes=name.startswith(WRITES),
            )
        return plugin


async def replay(messages: list[Message], tools: dict[str, list[str]], policy: str) -> str | None:
    """The first recorded call that did not run, and why. None if they all ran."""
    calls = [call for message in messages for call in calls_in(message)]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    backend = Backend(list(zip(calls, results, strict=True)))
    model = Replaying(recorded=calls, upcoming=[])
    starts = [place for place, message in enumerate(messages) if message["role"] == "user"]

    async with Assistant(backend.as_plugin(tools, policy), model=model) as assistant:
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
            model.upcoming = [it for it in messages[start:end] if it["role"] == "assistant"]
            reply = await assistant.ask(messages[start]["content"], thread="replay")
            while reply.question and reply.question.field is None:
                reply = await assistant.ask("yes", thread="replay")
            if len(backend.left) > sum(len(calls_in(it)) for it in messages[end:]):
                missed = backend.left[0][0]
                earlier = calls[: len(calls) - len(backend.left)]
                return (
                    f"{missed.tool} {json.dumps(missed.arguments)}: {_why(reply, missed, earlier)}"
                )
    return None


def _why(reply: Reply, missed: Call, earlier: list[Call]) -> str:
    if reply.question:
        return f"the user was asked for {reply.question.field}"
    if missed in earlier:
        return "it repeats an earlier call"
    return reply.error or f"the turn ended as {reply.status} after {len(reply.steps)} tool runs"


async def main(folder: Path) -> None:
    lines = (folder / "conversations.jsonl").read_text("utf-8").splitlines()
    solved = [record for record in map(json.loads, lines) if record["solved"]]
    tools = fields_of_tools([record["messages"] for record in solved])
    policy = (folder / "policy.md").read_text("utf-8")
    whole = 0
    with time_machine.travel(TODAY):
        for record in solved:
            if miss := await replay(record["messages"], tools, policy):
                print(f"Task {record['task']}, trial {record['trial']}: {miss}")
            whole += miss is None
    print(f"{whole} of {len(solved)} conversations ran every recorded call.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds conversations.jsonl")
    asyncio.run(main(parser.parse_args().data))
