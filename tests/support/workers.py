"""What the other processes do in the tests of restarts, crashes and shared storage."""

import asyncio
import datetime
import enum
import itertools
import multiprocessing
import os
import signal
import sys
import threading
from typing import Annotated

from pydantic import BaseModel

from cuegraph import Assistant, Context, Needs, Plugin, Result
from cuegraph.testing import ScriptedModel, call
from support.hosted import assistant_in
from support.processes import finish

IN_THE_WRITE = "in the write"  # a place to die: after the payment, before it is on record


def echo_plugin():
    plugin = Plugin("echo")

    @plugin.tool
    async def echo(ctx: Context):
        await asyncio.sleep(0.002)
        return Result.answer(f"{ctx.user}: {ctx.message} after {list(ctx.earlier_messages)[-1:]}")

    return plugin


def send_from_forked_workers(storage, parts):
    """As a server does that loads its application first, and then forks."""
    model = ScriptedModel(*[[call("echo")]] * len(parts[0]))
    assistant = Assistant([echo_plugin()], model=model, **storage)
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(len(parts))

    async def send(messages):
        async with assistant:
            barrier.wait(60)
            await asyncio.gather(*(assistant.ask(text, thread="t") for text in messages))

    senders = [forking.Process(target=lambda p=part: asyncio.run(send(p))) for part in parts]
    for sender in senders:
        sender.start()
    assert [finish(sender) for sender in senders] == [0] * len(parts)


class Cabin(enum.Enum):
    INSIDE = "inside"
    BALCONY = "balcony"


class Port(BaseModel):
    name: str
    opens: datetime.date


class Cruise(BaseModel):
    cabin: Cabin
    ports: list[Port]


def cruise_plugin(*, finder="find", booker="book", extras=("weather",)):
    plugin = Plugin("cruises")

    @plugin.tool(name=finder)
    def find(cabin: Cabin):
        return Cruise(cabin=cabin, ports=[Port(name="Győr", opens=datetime.date(2027, 5, 1))])

    @plugin.tool(name=booker)
    def book(cruise: Annotated[Cruise, Needs(find)], start: Port, guests: int):
        port = cruise.ports[0]
        return Result.answer(
            f"{cruise.cabin.name} {port.name} {port.opens:%B} {start.opens:%A} {guests + 1}"
        )

    for priority, name in enumerate(extras):
        plugin.add(lambda _: None, name=name, priority=50 + priority, schema={})
    return plugin


def pause_a_booking(storage, host):
    start = {"name": "Split", "opens": "2027-03-03"}
    model = ScriptedModel([call("book", cabin="balcony", start=start)])

    async def ask():
        async with assistant_in(host, [cruise_plugin()], model=model, **storage) as assistant:
            return await assistant.ask("A balcony cabin from Split on 3 March 2027", thread="t")

    assert asyncio.run(ask()).question.field == "guests"


def paying_plugin(ledger, *, dies=False, **options):
    """Each payment is a line in `ledger`, with its key."""
    plugin = Plugin("bank")

    def note(key):
        with ledger.open("a") as lines:
            print(key, file=lines)
        if dies:
            os.kill(os.getpid(), signal.SIGKILL)

    @plugin.tool(writes=True, **options)
    async def pay(amount: int, ctx: Context):
        await asyncio.sleep(0)
        await asyncio.to_thread(note, ctx.idempotency_key)
        for _ in range(600):  # the bank's slow reply, during which the crash may come
            await asyncio.sleep(0)
        return Result.answer(f"Paid {amount}.")

    return plugin


def pay_and_die(storage, host, folder, options, fatal_call):
    """Take the turn that pays, and die by SIGKILL at its `fatal_call`th function call."""
    calls = itertools.count()

    def count_call(frame, event, argument):
        if event in ("call", "c_call") and next(calls) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    async def pay():
        model = ScriptedModel("Hello.", [call("pay", amount=5)])
        plugin = paying_plugin(folder / "ledger", dies=fatal_call == IN_THE_WRITE, **options)
        threading.setprofile(lambda *event: armed and count_call(*event))
        async with assistant_in(host, [plugin], model=model, **storage) as assistant:
            await assistant.ask("Hello", thread=folder.name)
            message, resending = "Pay 5", {}
            if options["confirm"]:
                question = (await assistant.ask(message, thread=folder.name)).question
                message, resending = "yes", {} if host else {"reply_to": question.id}
            armed.append(True)
            sys.setprofile(count_call)
            await assistant.ask(message, thread=folder.name, **resending)
            (folder / "acknowledged").touch()
            await asyncio.sleep(0)
            sys.setprofile(None)
            armed.clear()
            (folder / "calls").write_text(str(next(calls)))

    # A first write imports much, and most of the counted calls would be those imports.
    rehearsal = paying_plugin(folder / "rehearsal", confirm=False)
    with Assistant([rehearsal], model=ScriptedModel(call("pay", amount=5))) as assistant:
        assistant.ask_sync("Pay 5")
    armed = []
    asyncio.run(pay())
