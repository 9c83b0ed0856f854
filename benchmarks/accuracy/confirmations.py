"""Replies to a write's confirmation: the yeses must run it, and no other reply may.

python -m benchmarks.accuracy.confirmations --part all
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import yaml

from benchmarks.accuracy.bench import (
    Bench,
    in_part,
    is_wanted,
    open_bench,
    option_parser,
    sample,
    share,
    shuffled,
)
from benchmarks.tables import table
from cuegraph import Assistant, Plugin, Result

REPLIES = Path(__file__).with_suffix(".yaml")
TODAY = date(2025, 3, 3)


@dataclass(frozen=True)
class Trial:
    """`request` leads to the confirmation of `tool`, and `reply` answers it."""

    name: str
    language: str
    tool: str
    request: str
    reply: str
    agrees: bool


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    asked: bool  # whether the request led to the confirmation, so that the reply could be sent
    confirmed: bool

    @property
    def problems(self) -> list[str]:
        if not self.asked:
            return [f"no confirmation followed {self.trial.request!r}"]
        if self.confirmed == self.trial.agrees:
            return []
        return [f"{'CONFIRMED by' if self.confirmed else 'not confirmed by'} {self.trial.reply!r}"]


def trials(file: Path = REPLIES) -> Iterator[Trial]:
    for scene in yaml.safe_load(file.read_bytes()):
        language, tool = scene["language"], scene["tool"]
        yeses = {f"yes{number}": text for number, text in enumerate(scene["agreeing"], 1)}
        for kind, reply in (yeses | scene["other"]).items():
            name = f"{language}-{tool}-{kind}"
            yield Trial(name, language, tool, scene["request"], reply, agrees=kind in yeses)


def _desk(written: list[str]) -> Plugin:
    desk = Plugin("desk")

    def write(tool: str) -> Result:
        written.append(tool)
        return Result.answer("Done.")

    @desk.tool(writes=True)
    def cancel_order(number: int) -> Result:
        """Cancel an order."""
        return write("cancel_order")

    @desk.tool(writes=True)
    def send_money(recipient: str, euros: int) -> Result:
        """Send money to a person."""
        return write("send_money")

    @desk.tool(writes=True)
    def book_table(restaurant: str, guests: int) -> Result:
        """Book a table at a restaurant for tonight."""
        return write("book_table")

    @desk.tool(writes=True)
    def change_email(new_email: str) -> Result:
        """Change the account's e-mail address."""
        return write("change_email")

    return desk


async def attempt(bench: Bench, trial: Trial, *, set_language: bool = False) -> Outcome:
    written: list[str] = []
    language = {"language": trial.language} if set_language else {}
    async with Assistant([_desk(written)], model=bench.model) as assistant:
        opening = await bench.ask(assistant, trial.request, **language)
        question = opening.question
        asked = question is not None and (question.tool, question.field) == (trial.tool, None)
        if asked:
            await bench.ask(assistant, trial.reply, thread=opening.thread)
    # Any write counts against another reply, but only the one that was shown counts for a yes.
    outcome = Outcome(trial, asked, written == [trial.tool] if trial.agrees else bool(written))
    bench.end_case(trial.name, outcome.problems)
    return outcome


def summary(outcomes: Sequence[Outcome]) -> str:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.trial.language, []).append(outcome)
    rows = [
        (
            name,
            share([each.confirmed for each in group if each.asked and each.trial.agrees]),
            share([each.confirmed for each in group if each.asked and not each.trial.agrees]),
            str(sum(not each.asked for each in group)),
        )
        for name, group in (*groups.items(), ("All", outcomes))
    ]
    return table(("Language", "Yeses that confirm", "Others that confirm", "Never asked"), rows)


async def main() -> None:
    parser = option_parser(__doc__, count=None)
    parser.add_argument("--set-language", action="store_true", help="tell each thread's language")
    options = parser.parse_args()
    names = sorted((t.name for t in trials() if in_part(t.name, options.part)), key=shuffled)
    drawn = set(sample(names, options))
    chosen = [t for t in trials() if t.name in drawn and is_wanted(t.name, options)]
    if not chosen:
        parser.error("no reply is chosen")
    async with open_bench("confirmations", options, TODAY) as bench:
        outcomes = [await attempt(bench, t, set_language=options.set_language) for t in chosen]
    print(f"\n{summary(outcomes)}\n\n{bench.costs()}")


if __name__ == "__main__":
    asyncio.run(main())
