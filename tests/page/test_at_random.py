"""Random clicks, double clicks, reloads, tabs and network faults, on two replicas.

PAGE_SEEDS=40 runs more seeds. A seed fixes the actions, though not their timing.
"""

import asyncio
import os
import random
import re
from contextlib import suppress

import pytest
from playwright.async_api import Error as BrowserError, expect

from cuegraph import Plugin, Result
from cuegraph.testing import ScriptedModel, call, decline
from support.browser import box, button, in_the_browser, turns, visit
from support.relay import Relay
from support.serving import serving, until

pytestmark = in_the_browser

SEEDS = int(os.environ.get("PAGE_SEEDS", 1))
ACTIONS = 80
PATIENCE = 700  # milliseconds; a user gives up on a control that is not there

# Notes the confirmation that was last on the screen when each message first left.
WITNESS = """{
    const send = fetch;
    fetch = (url, options) => {
        const name = `witness ${options.headers["Idempotency-Key"]}`;
        const shown = document.querySelector("#turns .turn:last-child");
        if (localStorage.getItem(name) === null) localStorage.setItem(name, shown?.innerText ?? "");
        return send(url, options);
    };
}"""


def make_bank(chance):
    """`pay` is confirmed, and `log` is not. Both take a while, and so does the model."""
    bank, runs = Plugin("bank"), []

    async def write(*run):
        runs.append(run)
        await asyncio.sleep(chance.random() * 0.3)
        return Result.answer(f"Ran {run[0]} {run[1]}.")

    @bank.tool(writes=True)
    async def pay(bill: int):
        """The user wants to pay a bill."""
        return await write("pay", bill)

    @bank.tool(writes=True, confirm=False)
    async def log(entry: int):
        """The user wants an entry logged."""
        return await write("log", entry)

    async def respond(request):
        await asyncio.sleep(chance.random() * 0.3)
        if found := re.match(r"(pay|log) (\d+)", request.messages[-1].text):
            return call(found[1], **{"bill" if found[1] == "pay" else "entry": int(found[2])})
        return decline()

    return bank, runs, ScriptedModel(*[respond] * 1_000)


class User:
    def __init__(self, chance, tab, relay):
        self.chance, self.tabs, self.relay = chance, [tab], relay
        self.typed = []

    async def act(self):
        weights = {
            self.send: 8,
            self.answer: 7,
            self.write: 2,
            self.stop: 1,
            self.retry: 1,
            self.reload: 2,
            self.open_a_tab: 1,
            self.break_the_network: 3,
        }
        [action] = self.chance.choices(list(weights), list(weights.values()))
        if self.chance.random() < 0.5:
            self.relay.restore()
        with suppress(BrowserError):
            await action(self.chance.choice(self.tabs))
        await asyncio.sleep(self.chance.random() * 0.2)

    async def write(self, tab):
        """Each text is like no other. The marks after a yes do not change its meaning."""
        number = len(self.typed) + 1
        text = self.chance.choice([f"pay {number}"] * 3 + [f"log {number}", "yes" + "!" * number])
        if not await box(tab).input_value(timeout=PATIENCE):
            await box(tab).fill(text)
            self.typed.append(text)

    async def send(self, tab):
        await self.write(tab)
        await self.click(button(tab, "Send"))

    async def answer(self, tab):
        await self.click(button(tab, self.chance.choice(["yes", "yes", "yes", "no"])))

    async def stop(self, tab):
        await self.click(button(tab, "Stop"))

    async def retry(self, tab):
        await self.click(button(tab, "Try again").first)

    async def reload(self, tab):
        self.heal()
        await tab.reload()
        await box(tab).wait_for()

    async def open_a_tab(self, tab):
        if len(self.tabs) < 3:
            self.heal()
            self.tabs.append(await visit(await tab.context.new_page(), tab.url))
            await box(self.tabs[-1]).fill("")  # it starts with a copy of the latest draft

    async def break_the_network(self, _):
        fault = self.chance.choice(["cut", "stall", "delay", "lose", "lose"])
        if fault == "delay":
            self.relay.delay = 0.15
        elif fault == "lose":
            self.relay.lose_reply_to(b"POST ", then_cut=self.chance.random() < 0.5)
        else:
            getattr(self.relay, fault)()

    async def click(self, control):
        times = self.chance.choice([1, 2])
        if await control.is_visible() and await control.is_enabled(timeout=PATIENCE):
            await control.click(click_count=times, delay=30, timeout=PATIENCE)

    def heal(self):
        """A browser cannot load a page over a dead connection, whatever the page does."""
        self.relay.cut()
        self.relay.restore()


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_no_write_is_unseen_or_doubled_and_no_text_is_lost(
    seed, new_profile, make_assistant, postgres
):
    bank, runs, model = make_bank(random.Random(seed))
    database = postgres.new_database()
    one, other = (make_assistant([bank], model, database=database) for _ in range(2))
    profile = await new_profile()
    await profile.add_init_script(WITNESS)
    async with serving(one) as first, serving(other) as second, Relay(first, second) as relay:
        tab = await visit(await profile.new_page(), f"{relay.url}/#t")
        user = User(random.Random(seed), tab, relay)
        for _ in range(ACTIONS):
            await user.act()
        user.heal()

        async def has_settled():
            busy = [await tab.locator("[aria-busy=true]").count() for tab in user.tabs]
            shown = {await turns(tab).count() for tab in user.tabs}
            update = await one.catch_up("t")
            return not (any(busy) or update.running) and shown == {update.count}

        await until(has_settled)
        history = await one.history("t")
        for tab in user.tabs:
            await expect(tab.locator("#turns .said")).to_have_text([it.message for it in history])
            replies = await tab.locator("#turns .reply").evaluate_all(
                """all => all.map(reply => [...reply.querySelectorAll(".text p, .confirmation")]
                    .map(it => it.textContent).join("\\n\\n"))"""
            )
            assert replies == [turn.reply.text for turn in history]
        kept = [await box(tab).input_value() for tab in user.tabs]
        kept += await tab.locator(".unsent .said").all_inner_texts()
        witnessed = await tab.evaluate("({ ...localStorage })")

    assert set(user.typed) <= {*kept, *(turn.message for turn in history)}
    assert len({turn.idempotency_key for turn in history}) == len(history)
    assert len(set(runs)) == len(runs) > 0
    for tool, number in runs:
        [turn] = [turn for turn in history if f"Ran {tool} {number}." in turn.reply.text]
        if turn.message != f"log {number}":
            assert f"{number}). Shall I go ahead?" in witnessed[f"witness {turn.idempotency_key}"]
    print(f"{len(user.typed)} texts, {len(history)} turns, {len(runs)} writes")
