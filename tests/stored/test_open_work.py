"""`retention_days` leaves staff their queues."""

from datetime import UTC, datetime, timedelta

import time_machine

from cuegraph.threads import retention
from support.serving import make_desk, until


async def test_a_thread_is_kept_until_its_approval_or_hand_over_is_closed(storage, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)  # the kept threads would fill a batch
    monkeypatch.setattr(retention, "SWEEP_SECONDS", 0.02)
    messages = {"approval": "A discount", "handover": "A person", "idle": "Explain"}
    with time_machine.travel(datetime.now(UTC) - timedelta(days=40)):
        async with make_desk(**storage).assistant as assistant:
            for thread, message in messages.items():
                await assistant.ask(message, thread=thread)

    async def left():
        return {it.id for it in await assistant.threads(everyone=True)}

    async def is_gone(thread):
        return thread not in await left()

    async with make_desk(retention_days=30, **storage).assistant as assistant:
        await until(lambda: is_gone("idle"))
        assert await left() == {"approval", "handover"}

        [approval] = await assistant.approvals()
        assert (await assistant.approve(approval, by="manager-1")).text == "You have 10% off."
        with time_machine.travel(datetime.now(UTC) + timedelta(days=40)):
            await until(lambda: is_gone("approval"))
            assert await left() == {"handover"}
