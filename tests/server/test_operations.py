"""A share of the turns for each user, and the health check."""

import asyncio
import resource

import pytest

from support import processes
from support.serving import bearer, client_of, post_raw, run_replica, say, serving, until

KEYS = {"greedy": "one", "other": "two"}


async def open_turns(client, count, headers):
    """Their clients leave at once, but their keys keep them running."""
    for number in range(count):
        keyed = {**headers, "Idempotency-Key": "1"}
        body = {"message": "Wait", "stream": True}
        reader, writer = await post_raw(client, f"threads/{number}/messages", body, keyed)
        assert b"200" in await reader.readline()
        writer.close()


async def test_one_user_cannot_take_every_turn(desk):
    async with serving(desk.assistant, api_keys=KEYS, max_turns=16) as client:
        await open_turns(client, 2, bearer("one"))
        chat = {"messages": [{"id": "1", "role": "user", "content": "Explain"}]}
        for path, body in {
            "threads": {"message": "Explain"},
            "v1/chat/completions": chat,
            "ag-ui": {"threadId": "u", "runId": "r", **chat},
        }.items():
            refused = await client.post(path, json=body, headers=bearer("one"))
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
            assert "your limit of 2" in refused.text
            assert (await client.post(path, json=body, headers=bearer("two"))).status_code == 200

        desk.release.set()

        async def has_room():
            body = {"message": "Explain"}
            return (await client.post("threads", json=body, headers=bearer("one"))).is_success

        await until(has_room)


async def test_the_only_user_has_every_turn(desk):
    async with serving(desk.assistant, max_turns=4) as client:
        await open_turns(client, 4, {})
        desk.release.set()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux")
async def test_while_the_disk_is_full_the_server_is_not_healthy(tmp_path):
    """A limit on the size of the server's files fails its writes as a full disk does."""
    ours, theirs = processes.context.Pipe()
    server = processes.start(run_replica, {"data": tmp_path}, theirs)
    try:
        async with client_of(await asyncio.to_thread(ours.recv)) as client:
            await say(client, "Explain")
            room = (tmp_path / "threads.db-wal").stat().st_size + 100_000
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            body = {"message": "Recite " + "🧬" * 19_000}
            assert (await client.post("threads", json=body)).status_code == 503
            assert {(await client.get("health")).status_code for _ in range(3)} == {503}

            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            assert (await client.get("health")).status_code == 200
            assert (await client.post("threads", json=body)).status_code == 200
    finally:
        server.kill()
        processes.finish(server)
