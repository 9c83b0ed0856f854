import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from cuegraph import ConfigurationError
from cuegraph.threads import retention
from support.serving import make_desk, until


async def talk(storage, days_ago, **threads):
    with time_machine.travel(datetime.now(UTC) - timedelta(days=days_ago)):
        async with make_desk(**storage).assistant as assistant:
            for thread, message in threads.items():
                await assistant.ask(message, thread=thread, user="a", idempotency_key=f"{days_ago}")


async def until_only(assistant, *threads):
    async def are_left():
        return {it.id for it in await assistant.threads(everyone=True)} == {*threads}

    await until(are_left)


async def test_idle_threads_are_erased_whole_and_others_stay(storage, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    await talk(storage, 40, a="Add a note, zebra", b="Explain", c="Sing", revived="Explain")
    await talk(storage, 29, recent="Explain", revived="Explain")
    monkeypatch.setenv("CUEGRAPH_RETENTION_DAYS", "30")

    async with make_desk(**storage).assistant as one, make_desk(**storage).assistant as other:
        await until_only(one, "recent", "revived")
        assert len(await other.history("revived", user="a")) == 2

    if folder := storage.get("data"):
        with closing(sqlite3.connect(folder / "threads.db")) as database:
            rows = [line for line in database.iterdump() if line.startswith("INSERT")]
        assert not [row for row in rows for thread in "bc" if f"'{thread}'" in row]
        assert b"zebra" not in (folder / "threads.db").read_bytes()


async def test_it_keeps_sweeping_but_spares_a_thread_that_is_in_use(storage, monkeypatch):
    monkeypatch.setattr(retention, "SWEEP_SECONDS", 0.02)
    await talk(storage, 20, idle="Explain")
    await talk(storage, 19, used="Explain")
    desk = make_desk(retention_days=30, **storage)
    async with desk.assistant as assistant:
        turn = asyncio.create_task(assistant.ask("Wait", thread="used", user="a"))
        await desk.waiting.wait()
        with time_machine.travel(datetime.now(UTC) + timedelta(days=20)):
            await until_only(assistant, "used")
            desk.release.set()
            assert (await turn).status == "answered"
            await asyncio.sleep(0.1)
        assert len(await assistant.history("used", user="a")) == 2


@pytest.mark.parametrize("days", [0, -1, "soon"])
def test_a_period_that_makes_no_sense_is_refused(days):
    with pytest.raises(ConfigurationError, match="retention_days"):
        make_desk(retention_days=days)
