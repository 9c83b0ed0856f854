"""Writes the `format_1.*` files. Run it with the Python of an install of commit f4bd0aa:

PYTHONPATH=tests OLD/.venv/bin/python tests/stored/write_format_1.py
"""

import asyncio
import json
import multiprocessing
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from stored.desk import HALF_AN_EMOJI, SERIAL, Log, as_json, chat, desk

from cuegraph import Assistant
from cuegraph.testing import ScriptedModel, call
from support.postgres import Postgres, _find_programs

HERE = Path(__file__).parent
OWNERS = {"finished": "customer-7"}

# A turn is the user's message, then the model's replies.
REFUND = ("Refund order 1042", [call("refund", number=1042)])
THREADS = {
    "finished": [
        ("What is the returns policy?", [call("policy")]),
        ("What does order 1042 come to?", [call("order", number=1042)], "It comes to 10.42."),
        REFUND,
        ("card",),
        ("yes",),
    ],
    "field": [REFUND],
    "confirmation": [REFUND, ("voucher",)],
    "result-ask": [("Can I pick up order 1042?", [call("pick_up", number=1042)])],
    "subtask": [("Add up order 1042 and another", [call("compare", first=1042)])],
    "stacked": [REFUND, ("Can I pick up order 2000?", [call("pick_up", number=2000)])],
    "odd-values": [
        (f"A warranty for {SERIAL}", [call("warranty", serial=SERIAL)]),
        ("2",),
        ("How is order 1042?", [call("order", number=1042)], f"It is fine {HALF_AN_EMOJI}"),
    ],
    "long-number": [
        (f"A warranty for {SERIAL}", [call("warranty", serial=SERIAL)]),
    ],
    "killed-in-write": [REFUND, ("card",)],
    "killed-after-write": [
        ("Let me rate you. When are you open?", [call("rate"), call("hours")]),
    ],
    "killed-in-first-turn": [],
}
# Each of these threads takes one more turn, and its process is killed in the named tool.
KILLS = {
    "killed-in-write": ("refund", ("yes",)),
    "killed-after-write": ("hours", ("5",)),
    "killed-in-first-turn": (
        "hours",
        ("4 stars. When are you open?", [call("rate", stars=4), call("hours")]),
    ),
}
CHATS = {
    "confirmation": [("Refund order 3001", [call("refund", number=3001)]), ("card",)],
    "written": [("Refund order 3002", [call("refund", number=3002)]), ("card",), ("yes",)],
}


def open_desk(storage, turns=(), fatal=None):
    model = ScriptedModel(*(reply for _, *replies in turns for reply in replies))
    return Assistant([desk], model=model, services=Log(fatal=fatal), **storage)


def die(storage, thread, tool, turn):
    open_desk(storage, [turn], fatal=tool).ask_sync(turn[0], thread=thread)


async def converse(storage):
    """Fill the store. Returns what its users saw: the histories and the clients' transcripts."""
    seen = {"histories": {}, "transcripts": {name: [] for name in CHATS}}
    for thread, turns in THREADS.items():
        where = {"user": OWNERS.get(thread)}
        async with open_desk(storage, turns) as assistant:
            for message, *_ in turns:
                await assistant.ask(message, thread=thread, **where)
            history = await assistant.history(thread, **where)
        seen["histories"][thread] = [as_json(turn) for turn in history]
    for name, turns in CHATS.items():
        async with open_desk(storage, turns) as assistant:
            for message, *_ in turns:
                await chat(assistant, seen["transcripts"][name], message)
    for thread, (tool, turn) in KILLS.items():
        spawning = multiprocessing.get_context("spawn")
        process = spawning.Process(target=die, args=(storage, thread, tool, turn))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL, thread
    return seen


def save(name, seen, lines):
    sql = "\n".join(lines) + "\n"
    assert "cuegraph_format VALUES(1)" in sql.replace('"', "").replace(" (", "("), "Wrong version"
    (HERE / f"format_1.{name}.sql").write_text(sql)
    (HERE / f"format_1.{name}.json").write_text(json.dumps(seen, indent=1) + "\n")


def write_sqlite():
    with tempfile.TemporaryDirectory() as data:
        seen = asyncio.run(converse({"data": data}))
        with closing(sqlite3.connect(Path(data, "threads.db"))) as connection:
            save("sqlite", seen, connection.iterdump())


def write_postgres():
    """The dump keeps only plain statements, and names no schema, so that it loads into any."""
    with Postgres() as server:
        seen = asyncio.run(converse({"database": server.url()}))
        command = [_find_programs() / "pg_dump", "--inserts", "--no-owner", server.url()]
        lines = subprocess.check_output(command, text=True).replace("public.", "").splitlines()
    noise = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
    save("postgres", seen, [line for line in lines if line and not line.startswith(noise)])


if __name__ == "__main__":
    write_sqlite()
    write_postgres()
