"""Does a long conversation stay cheap? 200 turns, each with 800 characters in and 800 out."""

import asyncio
import random
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.cost.model import Call, Json
from benchmarks.cost.server import MODEL, serving
from benchmarks.cost.worker import isolate
from benchmarks.tables import table, verdict
from cuegraph import Assistant, LlmOptions, Plugin

TURNS, EARLY, CHARACTERS = 200, 10, 800
SAMPLES = 9  # threads of each length, since each has only one 10th or 200th turn
MOST_KB, MOST_GROWTH = 15, 1.5

notes = Plugin("notes")


def prose(seed: object, length: int = CHARACTERS) -> str:
    """Made-up words, different for each seed, so that no cache or compression flatters."""
    chance = random.Random(str(seed))
    syllables = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
    words = ("".join(chance.choices(syllables, k=chance.randint(1, 4))) for _ in range(length // 3))
    return " ".join(words)[: length - 1] + "."


def message(number: int) -> str:
    return f"Read me note {number} please. {prose(number)}"[: CHARACTERS - 1] + "?"


@notes.tool
async def read_note(number: int) -> str:
    """Read one of the user's notes."""
    return prose(f"note {number}", 200)


def respond(request: Json) -> str | list[Call]:
    last = request["messages"][-1]["content"]
    number = int(last.rpartition("Read me note ")[2].split()[0])
    return prose(-number) if "<results>" in last else [Call("read_note", {"number": number})]


async def talk(assistant: Assistant, thread: str, first: int, last: int) -> float:
    """Take these turns. Gives the CPU seconds of the last, over all the process's threads."""
    for number in range(first, last + 1):
        text, start = message(number), time.process_time()
        reply = await assistant.ask(text, thread=thread)
        seconds = time.process_time() - start
        assert reply.text == prose(-number), reply
    return seconds


async def storage(model: LlmOptions, data: Path) -> tuple[list[float], bool]:
    """KB a turn on disk for each half of the thread, and whether a new assistant has it all."""
    sizes = [0]
    for first, last in ((1, TURNS // 2), (TURNS // 2 + 1, TURNS)):
        async with Assistant([notes], model=model, data=data) as assistant:
            await talk(assistant, "long", first, last)
        sizes.append(folder_bytes(data))
    async with Assistant([notes], model=model, data=data) as assistant:
        stored = [(turn.message, turn.reply.text) for turn in await assistant.history("long")]
    whole = stored == [(message(number), prose(-number)) for number in range(1, TURNS + 1)]
    return [(sizes[half + 1] - sizes[half]) / (TURNS / 2) / 1000 for half in (0, 1)], whole


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


async def cpu_ms(model: LlmOptions, data: Path) -> dict[int, float]:
    """The median CPU of an early turn and of the last, taken alternately."""
    threads = [(f"{turn}-{n}", turn) for n in range(SAMPLES) for turn in (EARLY, TURNS)]
    samples: dict[int, list[float]] = {EARLY: [], TURNS: []}
    async with Assistant([notes], model=model, data=data) as assistant:
        for thread, turn in threads:
            await talk(assistant, thread, 1, turn - 1)
        for thread, turn in threads:
            samples[turn].append(await talk(assistant, thread, turn, turn))
    return {turn: median(seconds) * 1000 for turn, seconds in samples.items()}


def main() -> None:
    isolate()
    with tempfile.TemporaryDirectory() as folder, serving(respond) as server:
        model = LlmOptions(model=MODEL, base_url=server.url)
        halves, whole = asyncio.run(storage(model, Path(folder, "storage")))
        cpu = asyncio.run(cpu_ms(model, Path(folder, "cpu")))
    growth = cpu[TURNS] / cpu[EARLY]
    rows = [
        [
            f"KB a turn on disk, first and second {TURNS // 2} turns",
            f"{halves[0]:.1f} and {halves[1]:.1f}",
            f"at most {MOST_KB}",
            verdict(max(halves) <= MOST_KB),
        ],
        [
            f"CPU of turn {TURNS} against turn {EARLY}",
            f"{growth:.2f} ({cpu[TURNS]:.1f} and {cpu[EARLY]:.1f} ms)",
            f"at most {MOST_GROWTH}",
            verdict(growth <= MOST_GROWTH),
        ],
        ["`history` after a restart", "whole" if whole else "not whole", "whole", verdict(whole)],
    ]
    print(table(["Measure", "Measured", "Target", "Result"], rows))


if __name__ == "__main__":
    main()
