import asyncio
import re
import socket

import httpx
import pytest

from cuegraph import ConfigurationError
from cuegraph.server import create_app, serve
from support.serving import history, say, serving

JSON = {"Content-Type": "application/json"}
CHAT = {"messages": [{"role": "user", "content": "Add a note"}]}


async def test_requests_from_another_site_are_refused(client, desk):
    own = str(client.base_url)
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {
            "Host": "other.example",
            "Origin": "http://other.example",
            "Sec-Fetch-Site": "same-origin",
        },
    ]:
        for response in [
            await client.post("threads", json={"message": "Add a note"}, headers=headers),
            await client.post("v1/chat/completions", json=CHAT, headers=headers),
            await client.post("threads/t/cancel", headers=headers),
            await client.get("threads/t/messages", headers=headers),
            await client.delete("threads/t", headers=headers),
        ]:
            assert response.status_code == 403, (headers, response.url)
            assert "access-control-allow-origin" not in response.headers
    assert desk.runs == []

    for headers in [{"Origin": own}, {"Host": "LOCALHOST:80"}, {"Host": "[::1]:8000"}]:
        assert (await client.get("about", headers=headers)).status_code == 200


async def test_a_host_and_an_origin_can_be_allowed(desk):
    origin = "https://app.example"
    async with serving(
        desk.assistant, allowed_hosts=["chat.example"], allowed_origins=[f"{origin}/"]
    ) as client:
        headers = {"Host": "chat.example", "Origin": origin, "Sec-Fetch-Site": "cross-site"}
        response = await client.post("threads", json={"message": "Explain"}, headers=headers)
    assert response.status_code == 200
    assert response.headers["access-control-allow-origin"] == origin


async def test_a_body_that_a_form_could_send_is_refused(client, desk):
    for kind in ["text/plain", "application/x-www-form-urlencoded", None]:
        headers = {"Content-Type": kind} if kind else {}
        response = await client.post(
            "threads", content='{"message": "Add a note"}', headers=headers
        )
        assert response.status_code == 415
    assert desk.runs == []


async def test_bad_bodies_are_told_why(client):
    for body, status, words in [
        ("{", 400, "not valid JSON"),
        ("{}", 400, "message: Field required"),
        ('{"message": 5}', 400, "message: Input should be a valid string"),
        ('{"message": "x", "thread": "t"}', 400, "thread: Extra inputs"),
        ('{"message": "x", "\\ud83d": 1}', 400, ""),
        ("[" * 50_000, 400, ""),  # the reason depends on the size of the stack
        ("[" * 30_000 + "]" * 30_000, 400, ""),
        ("[" * 100_000, 413, "too many parts"),
        (b'{"message": "\xff"}', 400, "pars"),
        (f'{{"message": "{"x" * 20_001}", "stream": true}}', 413, "limits.message_chars"),
    ]:
        response = await client.post("threads", content=body, headers=JSON)
        assert response.status_code == status
        assert words in response.json()["error"]["message"]
    assert "printable" in (await client.get("threads/a%00b/messages")).text


@pytest.mark.parametrize("path", ["threads", "v1/chat/completions"])
async def test_a_large_body_is_refused_with_or_without_a_length(client, path):
    async def chunks():
        for _ in range(9 * 16):
            yield b" " * 2**16

    assert (await client.post(path, content=chunks(), headers=JSON)).status_code == 413
    assert (await client.post(path, content=b" " * 9 * 2**20, headers=JSON)).status_code == 413


async def test_a_stranger_is_refused_before_sending_the_body(desk):
    async with serving(desk.assistant, api_keys=["key"]) as client:
        reader, writer = await asyncio.open_connection(client.base_url.host, client.base_url.port)
        writer.write(b"POST /threads HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n")
        assert b"401" in await asyncio.wait_for(reader.readline(), 30)
        writer.close()


async def test_each_key_is_a_user(desk, monkeypatch):
    monkeypatch.setenv("CUEGRAPH_API_KEYS", "first:key-1, first:key-2,key-3,")
    async with serving(desk.assistant) as client:
        for headers in [{}, {"Authorization": "Bearer key-4"}, {"Authorization": b"Bearer \xe9"}]:
            for path in ["about", "v1/models", "threads/t/messages"]:
                response = await client.get(path, headers=headers)
                assert (response.status_code, response.headers["www-authenticate"]) == (
                    401,
                    "Bearer",
                )
        for path in ["", "health", "openapi.json"]:
            assert (await client.get(path)).status_code == 200

        client.headers.update({"Authorization": "Bearer key-1", "Host": "chat.example"})
        assert (await say(client, "Who am I?"))["text"].startswith("You are first,")
        client.headers["Authorization"] = "Bearer key-3"
        assert re.match(r"You are key-\w{16},", (await say(client, "Who am I?", "u"))["text"])
        for response in [
            await client.get("threads/t/messages"),
            await client.post("threads/t/messages", json={"message": "Hi", "stream": True}),
            await client.post("threads/t/cancel"),
            await client.delete("threads/t"),
        ]:
            assert response.json()["error"]["code"] == "not_your_thread"
        client.headers["Authorization"] = "Bearer key-2"
        assert await history(client) == [("Who am I?", "answered")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"api_keys": ["first:"]}, "API key number 1"),
        ({"api_keys": {"first": "hunter2", "second": "hunter2"}}, "two users"),
        ({"allowed_origins": ["*"]}, "no origin"),
        ({"max_turns": 0}, "max_turns"),
    ],
)
def test_bad_options_are_named(desk, options, words):
    with pytest.raises(ConfigurationError, match=words) as raised:
        create_app(desk.assistant, **options)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
async def test_another_address_needs_keys(desk, host, monkeypatch):
    monkeypatch.setenv("CUEGRAPH_API_KEYS", " , ")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(ConfigurationError, match="CUEGRAPH_API_KEYS"):
        await serve(desk.assistant, host, 0)


async def test_an_app_that_another_server_exposes_still_needs_keys(desk):
    in_process = httpx.ASGITransport(create_app(desk.assistant))
    async with httpx.AsyncClient(transport=in_process, base_url="http://192.0.2.1") as client:
        response = await client.get("about", headers={"Host": "localhost"})
    assert response.json()["error"]["code"] == "not_local"


async def test_a_port_in_use_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ConfigurationError, match=f"port {port}: Address already in use"):
            await serve(desk.assistant, port=port)
