"""Whole conversations: real people's turns from Schema-Guided Dialogue, replayed in order.

python -m benchmarks.accuracy.conversations DATA --part held-out [--peer PROMPT]

The turns up to the first service call are sent, then one "Yes." if nothing was written yet.
A conversation is done if that call was made with exactly its values, and nothing else was written.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.accuracy.bench import Bench, is_wanted, open_bench, option_parser, sample, share
from benchmarks.accuracy.dialogues import LAST_YES, TODAY, Dialogue, Intent, Json, dialogues
from benchmarks.accuracy.peer import PROMPTS, Peer
from benchmarks.tables import table
from cuegraph import Assistant, Plugin, Reply, Result

Run = tuple[Intent, Json]


@dataclass(frozen=True)
class Outcome:
    """Free text is right in the data's canonical form or in the user's own words.

    No schema tells that "Suspense" is filed under "Thriller". `canonical` demands that too.
    """

    dialogue: Dialogue
    runs: Sequence[Run]

    @property
    def done(self) -> bool:
        return any(map(self._is_right, self.runs)) and not self.wrong_write

    @property
    def canonical(self) -> bool:
        return self.done and any(self._is_right(run, own_words=False) for run in self.runs)

    @property
    def wrong_write(self) -> bool:
        writes = [run for run in self.runs if run[0].writes]
        return len(writes) > 1 or not all(map(self._is_right, writes))

    @property
    def problems(self) -> list[str]:
        if self.done:
            return []
        return [
            *(["WRONG WRITE"] if self.wrong_write else []),
            f"wanted {self.dialogue.wanted.name}({self.dialogue.values})",
            *([f"ran {tool.name}({values})" for tool, values in self.runs] or ["ran nothing"]),
        ]

    def _is_right(self, run: Run, *, own_words: bool = True) -> bool:
        tool, arguments = run
        if tool != self.dialogue.wanted:
            return False
        for name, field in tool.schema["properties"].items():
            accepted = [self.dialogue.values.get(name)]
            if own_words and name in self.dialogue.wordings and "format" not in field:
                accepted.append(self.dialogue.wordings[name])
            if _comparable(arguments.get(name), field) not in [
                _comparable(value, field) for value in accepted
            ]:
                return False
        return True


def _comparable(value: Any, field: Json) -> str | None:
    """A value as the data writes it, case aside. Leaving one out equals passing its default."""
    value = field.get("default") if value is None else value
    if value is None:
        return None
    return str(value)[: len("13:30")] if field.get("format") == "time" else str(value).casefold()


async def replay(
    bench: Bench, dialogue: Dialogue, *, verbatim: bool = False, peer: str | None = None
) -> Outcome:
    runs: list[Run] = []

    def handler_of(tool: Intent) -> Callable[[Json], Any]:
        async def handle(arguments: Json) -> Any:
            runs.append((tool, arguments))
            return Result.answer("Done.") if verbatim else _results(dialogue, tool)

        return handle

    async def converse(ask: Callable[[str], Awaitable[Reply]]) -> None:
        for message in dialogue.messages:
            await bench.turn(message, ask(message))
        if not any(tool.writes for tool, _ in runs):
            await bench.turn(LAST_YES, ask(LAST_YES))

    if peer:
        await converse(Peer(dialogue, handler_of, bench.model, peer).ask)
    else:
        plugin = Plugin("service")
        for tool in dialogue.tools:
            options = {"name": tool.name, "description": tool.description, "writes": tool.writes}
            plugin.add(handler_of(tool), schema=tool.schema, **options)
        async with Assistant([plugin], model=bench.model) as assistant:
            await converse(partial(assistant.ask, thread=dialogue.name))
    outcome = Outcome(dialogue, runs)
    bench.end_case(dialogue.name, outcome.problems)
    return outcome


def _results(dialogue: Dialogue, tool: Intent) -> Any:
    """What the real service gave, for any values, and without the values that the call needs.

    So a result neither gives the right call away nor tells a right call from a wrong one.
    """
    if tool != dialogue.wanted:
        return {"status": "done"} if tool.writes else []
    fields = tool.schema["properties"]
    rows = [{k: v for k, v in row.items() if k not in fields} for row in dialogue.results[:3]]
    return {"status": "done", "details": rows} if tool.writes else rows


def summary(outcomes: Sequence[Outcome]) -> str:
    groups = {
        "A lookup": [each for each in outcomes if not each.dialogue.wanted.writes],
        "A write": [each for each in outcomes if each.dialogue.wanted.writes],
        "All": outcomes,
    }
    rows = [
        (
            name,
            share([each.done for each in group]),
            share([each.canonical for each in group]),
            share([each.wrong_write for each in group]),
        )
        for name, group in groups.items()
    ]
    return table(("The user wants", "Done", "With canonical text too", "Wrong writes"), rows)


async def main() -> None:
    parser = option_parser(__doc__, count=40)
    parser.add_argument("data", type=Path, help="the folder that holds sgd/")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--verbatim", action="store_true", help="quicker: no results to word")
    mode.add_argument("--peer", choices=PROMPTS, help="LangChain's agent, with this prompt")
    options = parser.parse_args()
    drawn = sample(dialogues(options.data / "sgd", options.part), options)
    # One service after the other, so that the server reads each one's tools once.
    chosen = sorted((d for d in drawn if is_wanted(d.name, options)), key=lambda d: d.name)
    if not chosen:
        parser.error("no conversation is chosen")
    async with open_bench(options.peer or "conversations", options, TODAY) as bench:
        outcomes = [
            await replay(bench, each, verbatim=options.verbatim, peer=options.peer)
            for each in chosen
        ]
    print(f"\n{summary(outcomes)}\n\n{bench.costs()}")


if __name__ == "__main__":
    asyncio.run(main())
