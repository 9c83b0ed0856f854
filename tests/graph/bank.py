"""A bank whose ledger is a file, so that a payment outlives the process that made it."""

import asyncio
import os
import signal

from graph.ways import Deployments

from cuegraph import Context, Plugin, Result
from support import processes


def make_bank(folder, after_paying=None, **options):
    bank = Plugin("bank")

    @bank.tool(writes=True, **options)
    async def pay(amount: int, ctx: Context):
        """The user wants to pay."""
        with (folder / "ledger").open("a") as ledger:
            ledger.write(f"{amount}\n")
        ctx.state["last_paid"] = amount
        if after_paying:
            await after_paying(ctx)
        return Result.answer(f"Paid {amount}.")

    @bank.tool
    async def last_payment(ctx: Context):
        """The user asks what they last paid."""
        return Result.answer(f"You last paid {ctx.state.get('last_paid', 'nothing')}.")

    return bank


def payments(folder):
    ledger = folder / "ledger"
    return [int(amount) for amount in ledger.read_text().split()] if ledger.exists() else []


def to_confirm(amount):
    return f"I am about to run pay (amount: {amount}). Shall I go ahead?"


def unknown(amount):
    return (
        f"The outcome of pay (amount: {amount}) is unknown: it was interrupted, and may or may not "
        "have taken effect. Please check before trying again."
    )


class Gate:
    """Holds whoever passes it until the test opens it."""

    def __init__(self):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

    async def __call__(self, *_):
        self.reached.set()
        await self.opened.wait()

    async def hold(self, turn):
        """Starts the turn, and returns its task once it has come to the gate."""
        task = asyncio.ensure_future(turn)
        await asyncio.wait_for(self.reached.wait(), 30)
        return task

    async def cancel(self, turn):
        task = await self.hold(turn)
        task.cancel()
        await asyncio.wait([task])
        self.opened.set()


async def killed_while_paying(way, method, *arguments, script=(), options=None, **named):
    """Calls a chat's method in another process, which gets `kill -9` once the money has gone."""
    process = processes.start(_pay_and_die, way, options or {}, script, method, arguments, named)
    assert await asyncio.to_thread(processes.finish, process) == -signal.SIGKILL


def _pay_and_die(way, options, script, method, arguments, named):
    async def die(_):
        os.kill(os.getpid(), signal.SIGKILL)

    async def main():
        async with Deployments(way) as deployments:
            chat = await deployments.start(make_bank(way.folder, die, **options), *script)
            await getattr(chat, method)(*arguments, **named)

    asyncio.run(main())


async def in_two_processes(way, method, *arguments, options=None, **named):
    """Calls a chat's method in two processes at once. Returns each one's text or error."""
    barrier, results = processes.context.Barrier(2), processes.context.SimpleQueue()
    task = (way, options or {}, method, arguments, named)
    for process in [processes.start(_race, barrier, results, *task) for _ in range(2)]:
        assert await asyncio.to_thread(processes.finish, process) == 0
    return sorted([results.get(), results.get()])


def _race(barrier, results, way, options, method, arguments, named):
    async def main():
        async with Deployments(way) as deployments:
            bank = make_bank(way.folder, lambda _: asyncio.sleep(0.1), **options)
            chat = await deployments.start(bank)
            barrier.wait(60)
            try:
                results.put((await getattr(chat, method)(*arguments, **named)).text)
            except Exception as error:
                results.put(f"{type(error).__name__}: {error}")

    asyncio.run(main())
