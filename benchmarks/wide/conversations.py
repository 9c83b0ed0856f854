"""Large catalogs, task trees, results, lists, answers and threads."""

import json
from dataclasses import replace
from uuid import uuid4

from benchmarks import long_thread
from benchmarks.wide.app import (
    ENTRY_BYTES,
    NEEDLE,
    REQUESTS,
    TRAIL_END,
    batch,
    parcels,
    report,
    serials,
    stock_total,
)
from benchmarks.wide.stage import APP, Stage
from benchmarks.wide.timing import IN_PROCESS, NEW_PROCESS, Timings, best_of
from cuegraph import TextDelta

NOTE, NOTE_ANSWER = long_thread.message(1), long_thread.prose(-1)
MOST_MESSAGES = 2_999  # of a chat that is sent to /v1


async def one_turn(stage: Stage, message: str, answer: str, thread: str | None = None) -> Timings:
    """A streamed turn in each way, on `thread` or else on a new thread each time."""

    def which() -> str:
        return thread or uuid4().hex

    async def in_python() -> str:
        events = assistant.stream(message, thread=which())
        return "".join([event.text async for event in events if isinstance(event, TextDelta)])

    async def in_cli() -> str:
        return await stage.cli("ask", message, "--thread", which(), *APP)

    async def as_openai_client() -> str:
        chat = [*earlier, {"role": "user", "content": message}]
        reply = await client.complete(chat[-MOST_MESSAGES:])
        if thread:
            earlier[:] = [*chat, {"role": "assistant", "content": reply}]
        return reply

    async with stage.assistant() as assistant:
        earlier = [
            {"role": role, "content": text}
            for turn in await assistant.history(which())
            for role, text in (("user", turn.message), ("assistant", turn.reply.text))
        ]
        yield "Python: `stream`", await best_of(IN_PROCESS, in_python, answer)
    yield "CLI: `ask`", await best_of(1, in_cli, answer)
    async with stage.http() as client:
        yield (
            "HTTP: events",
            await best_of(IN_PROCESS, lambda: client.ask(message, which()), answer),
        )
        yield "HTTP: OpenAI's API", await best_of(IN_PROCESS, as_openai_client, answer)


async def tools(stage: Stage, count: int) -> Timings:
    stage = replace(stage, tools=count)
    message, answer = REQUESTS["list_serials"].format(3), "".join(serials(3))

    async def from_nothing() -> str:
        async with stage.assistant() as assistant:
            return (await assistant.ask(message)).text

    async def listed() -> bool:
        return len(json.loads(await stage.cli("tools", "--json", *APP))) >= count

    async def drawn() -> bool:
        return (await stage.cli("graph", *APP)).count("-->") >= count

    yield "Python: register, start and ask", await best_of(NEW_PROCESS, from_nothing, answer)
    async for timing in one_turn(stage, message, answer):
        yield timing
    yield "CLI: `tools`", await best_of(NEW_PROCESS, listed, True)
    yield "CLI: `graph`", await best_of(1, drawn, True)


def subtasks(stage: Stage, count: int) -> Timings:
    return one_turn(stage, REQUESTS["count_stock"].format(count), stock_total(count))


def records(stage: Stage, kilobytes: int) -> Timings:
    return one_turn(stage, REQUESTS["read_ledger"].format(kilobytes * 1000 // ENTRY_BYTES), NEEDLE)


def text(stage: Stage, kilobytes: int) -> Timings:
    return one_turn(stage, REQUESTS["read_logbook"].format(kilobytes * 1000 // ENTRY_BYTES), NEEDLE)


def streamed_list(stage: Stage, lines: int) -> Timings:
    return one_turn(stage, REQUESTS["list_serials"].format(lines), "".join(serials(lines)))


def rounds(stage: Stage, kilobytes: int) -> Timings:
    message = REQUESTS["read_chapter"].format(kilobytes * 1000 // ENTRY_BYTES)
    return one_turn(stage, message, TRAIL_END)


def figures(stage: Stage, sentences: int) -> Timings:
    message = REQUESTS["weigh_parcels"].format(sentences)
    return one_turn(stage, message, report(parcels(0, sentences)))


async def earlier_results(stage: Stage, turns: int) -> Timings:
    """Each answer has figures, so the check on them reads the earlier results too."""
    *earlier, last = [
        (REQUESTS["weigh_batch"].format(number), report(batch(number)[-1:]))
        for number in range(turns + 1)
    ]
    async with stage.assistant() as assistant:
        for message, answer in earlier:
            assert (await assistant.ask(message, thread="long")).text == answer
    async for timing in one_turn(stage, *last, "long"):
        yield timing


async def thread(stage: Stage, turns: int) -> Timings:
    async def length(reader: object) -> int:
        return len(await reader.history("long"))

    async with stage.assistant() as assistant:
        await long_thread.talk(assistant, "long", 1, turns)
        yield "Python: `history`", await best_of(IN_PROCESS, lambda: length(assistant), turns)
    async with stage.http() as client:
        yield "HTTP: history", await best_of(IN_PROCESS, lambda: length(client), turns)
    async for timing in one_turn(stage, NOTE, NOTE_ANSWER, "long"):
        yield timing
    async with stage.assistant() as assistant:
        yield "Python: `forget`", await best_of(1, lambda: assistant.forget("long"), True)
