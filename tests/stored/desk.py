"""The tools behind the stored conversations. They must load in every version that is tested."""

import os
import signal
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel

from cuegraph import Ask, Context, Needs, Plugin, Result, Source, Subtask

desk = Plugin("desk")

HALF_AN_EMOJI = "\ud83d"
SERIAL = 123456789012345678901234567890


@dataclass
class Log:
    """The assistant's `services`: it notes each tool that runs, and can kill the process in one."""

    ran: list[tuple] = field(default_factory=list)
    fatal: str | None = None

    def note(self, tool, *values):
        self.ran.append((tool, *values))
        if tool == self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def runs_of(self, tool):
        return [run[1:] for run in self.ran if run[0] == tool]


class Order(BaseModel):
    number: int
    total: float


@desk.tool
def order(number: Annotated[int, Ask("Which order number?")], ctx: Context) -> Order:
    """The user asks about an order."""
    ctx.services.note("order", number)
    return Order(number=number, total=number / 100)


@desk.tool
def policy() -> Result:
    """The user asks about the returns policy."""
    return Result.answer("Returns are free for 30 days.", sources=[Source("returns.md")])


@desk.tool(writes=True)
def refund(
    order: Annotated[Order, Needs(order)],
    method: Annotated[Literal["card", "voucher"], Ask("Card or voucher?")],
    ctx: Context,
) -> Result:
    """The user wants money back."""
    ctx.services.note("refund", order.number, method)
    return Result.answer(f"Refunded {order.total:.2f} by {method}.")


@desk.tool(writes=True, confirm=False, priority=1)
def rate(stars: Annotated[int, Ask("How many stars?")], ctx: Context) -> Result:
    """The user rates the shop."""
    ctx.services.note("rate", stars)
    return Result.answer(f"Saved your {stars} stars.")


@desk.tool(priority=2)
def hours(ctx: Context) -> Result:
    """The user asks when the shop is open."""
    ctx.services.note("hours")
    return Result.answer("We are open from 9 to 5.")


@desk.tool
def pick_up(number: int, branch: str | None = None) -> Result:
    """The user wants to pick up an order."""
    if branch is None:
        return Result.ask("branch", "At which branch?", ["Szeged", "Debrecen"])
    return Result.answer(f"Order {number} waits in {branch}.")


@desk.tool
def compare(first: int, ctx: Context) -> Result:
    """The user wants an order added up with another."""
    orders = sorted(ctx.prior.all(order, Order), key=lambda found: found.number)
    numbers = " and ".join(str(found.number) for found in orders)
    return Result.answer(f"Orders {numbers} come to {sum(found.total for found in orders):.2f}.")


@compare.decompose
def both_orders(first: int) -> list[Subtask]:
    return [
        Subtask("The first order", tools=[order], arguments={"number": first}),
        Subtask("The other order", tools=[order], arguments={}),
    ]


@desk.tool
def warranty(serial: int, years: Annotated[int, Ask("For how many years?")]) -> Result:
    """The user asks about a longer warranty."""
    return Result.answer(f"Device {serial} can be covered for {years} years.")


async def chat(assistant, transcript, message):
    """Send a message as a client that keeps the transcript. Returns the reply."""
    transcript.append(["user", message])
    events = [event async for event in assistant.stream_transcript(map(tuple, transcript))]
    transcript.append(["assistant", events[-1].reply.text])
    return events[-1].reply


def as_json(turn):
    """What a turn of `history` shows, to compare between versions."""
    reply, question = turn.reply, turn.reply.question
    return {
        "message": turn.message,
        "at": turn.at.isoformat(),
        "status": reply.status,
        "text": reply.text,
        "question": question
        and [question.id, question.text, question.tool, question.field, list(question.options)],
        "sources": [str(source) for source in reply.sources],
        "steps": [[step.tool, step.arguments, step.outcome] for step in reply.steps],
        "model_calls": reply.usage.model_calls,
    }
