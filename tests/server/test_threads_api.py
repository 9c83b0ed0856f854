import asyncio
import tracemalloc

import pytest

from cuegraph.server import standalone, turns
from cuegraph.testing import ScriptedModel, call
from support.openai_server import HANG, Failure, OpenAiServer
from support.serving import (
    EXPLANATION,
    events_in,
    history,
    make_desk,
    post_raw,
    say,
    serving,
)


async def test_a_conversation_is_held_read_and_forgotten(client, desk):
    first = (await client.post("threads", json={"message": "Refund 1042"})).json()
    thread = first["thread"]
    assert first["question"]["options"] == ["card", "voucher"]

    confirmation = await say(client, "voucher", thread)
    for _ in range(2):
        done = await say(client, "yes", thread, reply_to=confirmation["question"]["id"])
        assert done["text"] == "Refunded 10.42 by voucher."
    assert desk.refunds == [(1042, "voucher")]

    assert await history(client, thread) == [
        ("Refund 1042", "asking"),
        ("voucher", "asking"),
        ("yes", "answered"),
    ]
    assert (await client.delete(f"threads/{thread}")).json() == {"forgotten": True}
    assert await history(client, thread) == []


async def test_a_thread_keeps_its_language_locale_and_time_zone():
    model = ScriptedModel(call("dose"), "It is late.")
    desk = make_desk(model=model)
    async with desk.assistant, serving(desk.assistant) as client:
        await say(client, "Dose", language="hu", locale="de-DE", timezone="asia/tokyo")
        await say(client, "40")
        asked = await say(client, "1.250")
        await say(client, "nem")
        await say(client, "What time is it?")

    assert asked["question"]["options"] == ["igen", "nem"]
    assert desk.runs == [("dose", 40, 1250, False)]
    assert "+0900" in model.requests[-1].text


@pytest.mark.parametrize("field", ["language", "locale", "timezone"])
async def test_an_unknown_preference_is_refused_by_name(client, field):
    response = await client.post("threads/t/messages", json={"message": "Dose", field: "Moon"})

    assert response.status_code == 400
    assert "'Moon' is no" in response.json()["error"]["message"]
    assert await history(client) == []


async def test_history_has_what_staff_did_and_the_data_for_a_ui(client, desk):
    waiting = await say(client, "A discount, please")
    [approval] = await desk.assistant.approvals()
    await desk.assistant.approve(approval.id, by="manager-1")

    asked, approved = (await client.get("threads/t/messages")).json()

    assert (waiting["status"], waiting["data"], asked["by"]) == ("waiting", {}, None)
    assert (approved["message"], approved["by"]) == ("", "manager-1")
    assert approved["reply"]["data"] == {"code": "TEN"}


@pytest.mark.parametrize(
    ("fields", "headers"), [({"stream": True}, {}), ({}, {"Accept": "text/event-stream"})]
)
async def test_a_stream_has_typed_events_that_join_to_the_reply(client, fields, headers):
    response = await client.post("threads", json={"message": "Explain", **fields}, headers=headers)

    events = events_in(response.text)
    kinds = [event["type"] for event in events]
    assert response.headers["content-type"].startswith("text/event-stream")
    assert [line[7:] for line in response.text.split("\n") if line[:7] == "event: "] == kinds
    assert kinds == [
        "turn_started",
        "tool_started",
        "tool_finished",
        "text",
        "turn_finished",
    ]
    assert "".join(event.get("text", "") for event in events) == EXPLANATION
    assert events[-1]["reply"]["text"] == EXPLANATION
    [source] = events[-1]["reply"]["sources"]
    assert (source["source"], source["page"]) == ("manual.pdf", 3)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("text", ["a\n\ndata: {}\n\nb", "Győr 北京 🧬", "x" * 300_000], ids=len)
async def test_any_text_arrives_whole(client, desk, stream, text):
    desk.recital = text
    response = await client.post("threads", json={"message": "Recite", "stream": stream})
    reply = events_in(response.text)[-1]["reply"] if stream else response.json()
    assert reply["text"] == text


@pytest.mark.parametrize("stream", ["false", "true"])
async def test_half_an_emoji_breaks_nothing(client, desk, stream):
    desk.recital = "cut \ud83d"
    body = f'{{"message": "Recite \\ud83d", "stream": {stream}}}'
    headers = {"Content-Type": "application/json"}
    response = await client.post("threads/t/messages", content=body, headers=headers)
    assert "cut ?" in response.text
    assert (await history(client))[0][0] == "Recite ?"


async def test_cancel_ends_the_stream_with_what_had_been_said(client, desk):
    turn = asyncio.create_task(
        client.post("threads/t/messages", json={"message": "Wait", "stream": True})
    )
    await desk.waiting.wait()

    assert (await client.post("threads/t/cancel")).json() == {"cancelled": True}

    reply = events_in((await turn).text)[-1]["reply"]
    assert (reply["status"], reply["text"]) == ("cancelled", "So far, so good.\n\nStopped.")
    assert (await client.post("threads/t/cancel")).json() == {"cancelled": False}


@pytest.mark.parametrize("stream", [False, True])
async def test_a_disconnect_stops_a_silent_tool(client, desk, stream, caplog):
    _, writer = await post_raw(client, "threads/t/messages", {"message": "Wait", "stream": stream})
    await desk.waiting.wait()
    writer.close()

    await asyncio.wait_for(desk.stopped.wait(), 30)
    await say(client, "What is aspirin?")
    assert await history(client) == [("Wait", "cancelled"), ("What is aspirin?", "answered")]
    assert not caplog.records


async def test_a_disconnect_closes_the_request_to_the_model():
    with OpenAiServer(HANG) as model:
        desk = make_desk(model=model.options())
        async with desk.assistant, serving(desk.assistant) as client:
            body = {"messages": [{"role": "user", "content": "Explain"}]}
            _, writer = await post_raw(client, "v1/chat/completions", body)
            request = await model.received()
            writer.close()
            assert await asyncio.to_thread(request.closed.wait, 30)


async def test_a_silent_stream_is_kept_alive(client, desk, monkeypatch):
    monkeypatch.setattr(turns, "HEARTBEAT_SECONDS", 0.01)
    reader, writer = await post_raw(client, "threads", {"message": "Wait", "stream": True})
    await asyncio.wait_for(reader.readuntil(b": waiting\n\n"), 30)
    writer.close()


async def test_a_client_that_does_not_read_costs_little_memory_and_is_dropped(
    client, desk, monkeypatch
):
    monkeypatch.setattr(turns, "STALL_SECONDS", 2)
    await say(client, "Explain", "warm-up")
    tracemalloc.start()
    try:
        _, writer = await post_raw(client, "threads", {"message": "Flood", "stream": True})
        await desk.waiting.wait()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20e6
    await asyncio.wait_for(desk.stopped.wait(), 30)
    writer.close()


async def test_turns_past_the_limit_are_refused_but_cancel_still_works(desk):
    async with serving(desk.assistant, max_turns=1) as client:
        first = asyncio.create_task(say(client, "Wait"))
        await desk.waiting.wait()

        refused = await client.post("threads", json={"message": "Explain"})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")

        await client.post("threads/t/cancel")
        await first
        assert (await say(client, "Explain"))["status"] == "answered"


async def test_a_turn_that_outlasts_shutdown_still_gets_its_reply(desk, monkeypatch, caplog):
    monkeypatch.setattr(standalone, "DRAIN_SECONDS", 0.1)
    async with serving(desk.assistant) as client:
        reader, writer = await post_raw(client, "threads", {"message": "Wait"})
        await desk.waiting.wait()
    assert b'"status":"cancelled"' in await reader.read()
    assert not caplog.records
    writer.close()


async def test_a_models_failure_is_logged_and_not_sent(caplog):
    with OpenAiServer(respond=lambda _: Failure(400, "No such tenant: acme-prod")) as model:
        desk = make_desk(model=model.options())
        async with desk.assistant, serving(desk.assistant) as client:
            reply = await say(client, "Explain")
            seen = str(reply) + (await client.get("threads/t/messages")).text
    assert reply["status"] == "failed"
    assert "acme-prod" in caplog.text
    assert "acme-prod" not in seen
    assert "127.0.0.1" not in seen


@pytest.mark.parametrize("stream", [False, True])
async def test_a_traceback_stays_in_the_log(caplog, stream):
    desk = make_desk(model=ScriptedModel(AssertionError("the vault's code is 4711")))
    async with desk.assistant, serving(desk.assistant) as client:
        response = await client.post("threads", json={"message": "Explain", "stream": stream})
    body = events_in(response.text)[-1] if stream else response.json()
    assert body["error"]["code"] == "internal_error"
    assert response.status_code == (200 if stream else 500)
    assert "4711" not in response.text
    assert "4711" in caplog.text
    assert "Traceback" in caplog.text
