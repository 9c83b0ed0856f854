"""Conversations stored in format 2 open whole. The dump is of `support.serving`'s desk."""

import sqlite3
from contextlib import closing
from pathlib import Path

from support.serving import make_desk
from support.shop import converse


async def test_its_threads_go_on_and_are_found_by_their_mishaps(tmp_path):
    with closing(sqlite3.connect(tmp_path / "threads.db")) as connection:
        connection.executescript(Path(__file__).with_name("format_2.sqlite.sql").read_text())
    desk, user = make_desk(data=tmp_path), "customer-7"

    async with desk.assistant as assistant:
        for having in ("declined", "handover"):
            assert [it.id for it in await assistant.threads(user=user, having=having)] == [having]
        _, post = await assistant.history("handover", user=user)
        assert (post.by, post.reply.text) == ("agent-1", "Hello.")

        [approval] = await assistant.approvals()
        assert (await assistant.approve(approval, by="manager-1")).text == "You have 10% off."
        await converse(assistant, "card", "yes", thread="asking", user=user)
        assert desk.refunds == [(1042, "card")]
