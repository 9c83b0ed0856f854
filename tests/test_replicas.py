"""Processes that share one real database."""

import asyncio
import socket
import subprocess
import sys
import time
import traceback
from contextlib import AsyncExitStack, suppress
from itertools import count, pairwise

import httpx
import psycopg
import pytest
from blockbuster import blockbuster_ctx

from cuegraph import Assistant, ConfigurationError, StorageError
from cuegraph.threads.postgres import PostgresDatabase
from cuegraph.threads.sqlite import SqliteDatabase
from support import processes
from support.serving import (
    client_of,
    history,
    make_desk,
    post_raw,
    run_replica,
    say,
    serving,
    until,
)


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
async def replicas(database):
    """Two clients, each with its server's `process`. They start together, on an empty database."""
    pipes = [processes.context.Pipe() for _ in range(2)]
    started = [processes.start(run_replica, {"database": database}, theirs) for _, theirs in pipes]
    async with AsyncExitStack() as stack:
        clients = []
        for process, (ours, theirs) in zip(started, pipes, strict=True):
            stack.callback(process.join)
            stack.callback(process.kill)
            theirs.close()
            with ours:
                clients.append(await stack.enter_async_context(client_of(ours.recv())))
            clients[-1].process = process
        yield clients


async def begin_waiting(client, thread="t"):
    body = {"message": "Wait", "stream": True}
    reader, writer = await post_raw(client, f"threads/{thread}/messages", body)
    await reader.readuntil(b"counting sheep")
    return reader, writer


def run_sql(database, statement):
    with psycopg.connect(database, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


async def until_tickets(database, number):
    async def counted():
        return run_sql(database, "SELECT count(*) FROM cuegraph_tickets") == [(number,)]

    await until(counted)


async def test_questions_turn_order_and_cancels_cross_over(replicas):
    one, other = replicas
    await say(one, "Refund 1042")
    await say(other, "voucher")
    assert (await say(one, "yes"))["text"] == "Refunded 10.42 by voucher."

    messages = []
    for replica, message in [(one, "Refund 1043"), (other, "card"), (one, "yes")]:
        messages.append({"role": "user", "content": message})
        completion = (await replica.post("v1/chat/completions", json={"messages": messages})).json()
        messages.append(completion["choices"][0]["message"])
    assert messages[-1]["content"] == "Refunded 10.43 by card."

    await asyncio.gather(*(say(replicas[n % 2], f"Who am I, {n}?", "busy") for n in range(20)))
    turns = (await one.get("threads/busy/messages")).json()
    assert len({turn["message"] for turn in turns}) == 20
    for before, after in pairwise(turns):
        assert after["reply"]["text"].endswith(f"{before['message']!r}].")

    reader, writer = await begin_waiting(one)
    assert (await other.post("threads/t/cancel")).json() == {"cancelled": True}
    assert (await history(other))[-1] == ("Wait", "cancelled")
    await reader.readuntil(b'"status":"cancelled"')
    writer.close()

    one.process.terminate()
    one.process.join(30)
    assert one.process.exitcode == 0


async def test_killing_one_loses_no_acknowledged_turn_and_locks_no_thread(replicas, database):
    doomed, survivor = replicas
    acknowledged = {f"chatter-{n}": [] for n in range(8)}

    async def chatter(thread):
        with suppress(httpx.TransportError):
            for number in count():
                await say(doomed, f"Who am I, {number}?", thread)
                acknowledged[thread].append((f"Who am I, {number}?", "answered"))

    async def under_way():
        return all(len(turns) > 2 for turns in acknowledged.values())

    await say(doomed, "Refund 1042", "paused")
    _, writer = await begin_waiting(doomed)
    queued = asyncio.create_task(say(survivor, "What is aspirin?"))
    await until_tickets(database, 2)
    chatters = asyncio.gather(*map(chatter, acknowledged))
    await until(under_way)

    doomed.process.kill()
    await chatters
    writer.close()

    assert (await queued)["status"] == "answered"
    assert "go ahead" in (await say(survivor, "card", "paused"))["text"]
    for thread, turns in acknowledged.items():
        assert (await history(survivor, thread))[: len(turns)] == turns
        assert (await say(survivor, "What is aspirin?", thread))["status"] == "answered"


async def test_a_restart_of_the_database_leaves_no_thread_locked(postgres, database, caplog):
    one, other = make_desk(database=database), make_desk(database=database)
    async with one.assistant, other.assistant, serving(one.assistant) as client:
        await say(client, "Refund 1042", "paused")
        running = asyncio.create_task(client.post("threads/t/messages", json={"message": "Wait"}))
        await one.waiting.wait()

        postgres.stop()
        try:
            one.release.set()
            for response in [await running, await client.get("health")]:
                assert response.json()["error"]["code"] == "storage_unavailable"
                assert (response.status_code, "127.0.0.1" in response.text) == (503, False)
        finally:
            postgres.start()

        assert (await client.get("health")).status_code == 200
        assert (await other.assistant.ask("What is aspirin?", thread="t")).status == "answered"
        assert "go ahead" in (await say(client, "card", "paused"))["text"]
        one.release.clear()
        _, writer = await begin_waiting(client)
        assert await other.assistant.cancel("t"), "its new turns must count as alive again"
        writer.close()
    assert postgres.password not in caplog.text


async def test_turns_that_were_taken_for_dead_neither_store_nor_hang(database):
    desk = make_desk(database=database)
    async with desk.assistant as assistant:
        turns = [asyncio.create_task(assistant.ask("Wait", thread="t")) for _ in range(2)]
        await desk.waiting.wait()
        await until_tickets(database, 2)

        run_sql(database, "DELETE FROM cuegraph_tickets")
        desk.release.set()

        errors = await asyncio.gather(*turns, return_exceptions=True)
        assert [type(error) for error in errors] == [StorageError] * 2
        assert await assistant.history("t") == []


async def test_many_may_set_up_one_database_at_once(make_assistant, database):
    await asyncio.gather(*(make_assistant([], database=database).check() for _ in range(8)))
    assert run_sql(database, "SELECT version FROM cuegraph_format") == [(3,)]

    run_sql(database, "UPDATE cuegraph_format SET version = 4")
    with pytest.raises(StorageError, match="Upgrade cuegraph"):
        await make_assistant([], database=database).check()


async def test_no_error_quotes_the_password(postgres):
    secret = "hunt" + "er2"  # in two parts, as the traceback shows this file
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}/name"
        for url, error, words in [
            (postgres.url().replace(postgres.password, secret), StorageError, "authentication"),
            (f"postgresql://user:{secret}@{place}", StorageError, "refused"),
            (f"postgresql://user:{secret}%@{place}", ConfigurationError, "%25"),
            (f"postgresql://user:a@{secret}@{place}", ConfigurationError, "%40"),
            (f"postgresql://user:{secret}/a@{place}", ConfigurationError, "%2F"),
            (f"mysql://user:{secret}@{place}", ConfigurationError, "postgresql://"),
        ]:
            with pytest.raises(error, match=words) as raised:
                async with Assistant([], database=url) as assistant:
                    await assistant.check()
            assert secret not in "".join(traceback.format_exception(raised.value))


@pytest.fixture
async def store(storage):
    [(kind, place)] = storage.items()
    opened = (SqliteDatabase if kind == "data" else PostgresDatabase)(place)
    yield opened
    await opened.aclose()


async def test_a_database_blocks_no_loop_serves_several_and_opens_again(store):
    with blockbuster_ctx():
        for _ in range(2):
            assert await store.transact(lambda sql: sql("SELECT 1")) == [(1,)]
            assert await asyncio.to_thread(asyncio.run, store.query("SELECT 2")) == [(2,)]
            await store.purge()
            await store.aclose()


async def test_sqlite_flushes_every_commit_unless_told_not_to(tmp_path):
    def mode(sql):
        return {1: "normal", 2: "full"}[sql("PRAGMA synchronous")[0][0]]

    store = SqliteDatabase(tmp_path)
    modes = [await store.transact(mode, **options) for options in ({}, {"durable": False}, {})]
    await store.aclose()
    assert modes == ["full", "normal", "full"]


FORKING = """
import asyncio, os, signal, sys, time
from pathlib import Path
from cuegraph.threads.postgres import PostgresDatabase
from cuegraph.threads.sqlite import SqliteDatabase

kind, place = sys.argv[1:]
store = SqliteDatabase(Path(place)) if kind == "data" else PostgresDatabase(place)
run = lambda work: asyncio.run(store.transact(work))
note = lambda name: run(lambda sql: sql("INSERT INTO notes VALUES (?)", name))
alive = lambda holder: run(lambda sql: store.is_alive(sql, holder))

run(lambda sql: sql("CREATE TABLE notes (name TEXT)"))
parent = store.holder
if not os.fork():
    signal.alarm(30)
    assert store.holder != parent and alive(parent)
    note("child that exits")
    sys.exit()
os.wait()
if os.fork():
    note("parent")
    os._exit(0)
signal.alarm(30)
while alive(parent):
    time.sleep(0.01)
note("orphan")
"""


async def test_forked_processes_each_have_their_own_connections_and_sign_of_life(storage, store):
    [place] = storage.items()
    done = subprocess.run([sys.executable, "-c", FORKING, *place], capture_output=True, text=True)
    notes = {name for (name,) in await store.query("SELECT name FROM notes")}
    assert notes == {"child that exits", "parent", "orphan"}, done.stderr


async def test_a_dropped_pool_connection_is_replaced_unnoticed(database):
    store = PostgresDatabase(database)
    [(backend,)] = await store.query("SELECT pg_backend_pid()")
    run_sql(database, f"SELECT pg_terminate_backend({backend}, 5000)")
    assert await store.query("SELECT 1") == [(1,)]
    await store.aclose()


async def test_requests_to_a_silent_server_fail_together():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        store = PostgresDatabase(f"postgresql://user@127.0.0.1:{port}/name?connect_timeout=2")
        began = time.monotonic()
        queries = [store.query("SELECT 1") for _ in range(20)]
        errors = await asyncio.gather(*queries, return_exceptions=True)
    assert {type(error) for error in errors} == {StorageError}
    assert time.monotonic() - began < 6, "each waited for a timeout of its own"
