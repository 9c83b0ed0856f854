"""Inside a host's graph, and inside a host's service."""

import asyncio

from fastapi import FastAPI, Request
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import PlainTextResponse
from langgraph.types import Command

from cuegraph.server import create_router
from cuegraph.testing import ScriptedModel, call
from examples import host_graph, host_service
from support.serving import history, hosting, make_desk, post_raw, say


async def test_the_host_graph_example_passes_two_questions_through(capsys):
    await host_graph.main()
    first, second, last = capsys.readouterr().out.splitlines()
    assert first == "Which day? ['Monday', 'Friday'] > Friday"
    assert "reschedule (parcel: 7731, day: Friday)" in second
    assert last == "Parcel 7731 will reach customer-42 on Friday. Resolved: True"


async def test_a_host_graph_streams_and_keeps_each_message_once():
    helpdesk = host_graph.build_helpdesk(ScriptedModel(call("reschedule", parcel=7731), []))
    run = {"config": {"configurable": {"thread_id": "t"}}, "context": host_graph.Caller("me")}
    streamed = []
    for given in [
        {"messages": [("user", "Move 7731")]},
        Command(resume="Monday"),
        Command(resume="yes"),
        {"messages": [("user", "Sing")]},
    ]:
        stream = helpdesk.astream(given, stream_mode="messages", subgraphs=True, **run)
        streamed.append("".join([m.text async for _, (m, _) in stream if m.type != "human"]))

    state = (await helpdesk.aget_state(run["config"])).values
    assert [message.text for message in state["messages"][::2]] == [
        "Move 7731",
        "Monday",
        "yes",
        "Sing",
    ]
    assert [message.text for message in state["messages"][1::2]] == streamed
    assert state["resolved"] is False


async def test_the_host_service_example_takes_its_user_from_the_host():
    app = host_service.create_service(ScriptedModel(call("my_orders")))
    first, second = host_service.TOKENS
    path, body = "assistant/threads/t/messages", {"message": "What have I ordered?"}
    async with hosting(app) as client:
        assert (await client.post(path, json=body)).json() == {"detail": "Please sign in."}
        assert (await client.get("assistant/v1/models")).status_code == 401

        page = await client.get(f"sign-in/{first}", follow_redirects=True)
        assert page.text.startswith("<!doctype html>")
        from_elsewhere = await client.post(path, json=body, headers={"Origin": "http://a.example"})
        assert from_elsewhere.status_code == 403
        assert "desk lamp" in (await client.post(path, json=body)).json()["text"]
        assert (await client.post(path, content=b" " * 10**6)).status_code == 413

        await client.get(f"sign-in/{second}")
        assert (await client.get(path)).status_code == 403
        assert "/assistant/threads" in (await client.get("openapi.json")).json()["paths"]


async def test_a_disconnect_gets_through_a_hosts_middleware(caplog):
    desk, app = make_desk(), FastAPI()
    app.add_middleware(GZipMiddleware)
    app.include_router(create_router(desk.assistant, user=lambda: "me", page=False))

    @app.middleware("http")
    async def pass_on(request, call_next):
        return await call_next(request)

    async with desk.assistant, hosting(app) as client:
        for stream in [False, True]:
            body = {"message": "Wait", "stream": stream}
            reader, writer = await post_raw(client, "threads/t/messages", body)
            await (reader.readuntil(b"counting sheep") if stream else desk.waiting.wait())
            writer.close()
            await asyncio.wait_for(desk.stopped.wait(), 30)
            desk.stopped.clear()
        await say(client, "Explain")
        assert [status for _, status in await history(client)] == ["cancelled"] * 2 + ["answered"]
        assert (await client.get("")).status_code == 404
    assert not caplog.records


async def test_a_hosts_own_errors_reach_its_handlers_and_a_user_must_be_an_id(caplog):
    def user(request: Request):
        if request.url.path == "/about":
            raise PermissionError
        return {"id": 1, "password": "hunter2"}

    desk, app = make_desk(), FastAPI()
    app.add_exception_handler(PermissionError, lambda *_: PlainTextResponse("No.", 402))
    app.include_router(create_router(desk.assistant, user=user))
    async with desk.assistant, hosting(app) as client:
        assert (await client.get("about")).status_code == 402
        response = await client.get("threads/t/messages")
    assert response.status_code == 500
    assert "must give an id, not a dict" in caplog.text
    assert "hunter2" not in response.text + caplog.text
