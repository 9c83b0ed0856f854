import asyncio
import json
from pathlib import Path

import pytest

from cuegraph.testing import ScriptedModel, call, drop
from support.npm import node_modules
from support.relay import Relay
from support.serving import events_in, make_desk, serving


async def own_client(url, *runs):
    script = Path(__file__).with_name("ag_ui_client.mjs")
    arguments = [script, node_modules().parent, f"{url}/ag-ui", json.dumps(runs)]
    process = await asyncio.create_subprocess_exec("node", *arguments, stdout=-1, stderr=-1)
    output, errors = await process.communicate()
    print(errors.decode())
    assert process.returncode == 0
    return json.loads(output.splitlines()[-1])


async def run(client, message=None, *, id="1", resume=None, **more):
    messages = [{"id": id, "role": "user", "content": message}] if message else []
    body = {"threadId": "t", "runId": "r", "messages": messages, "resume": resume and [resume]}
    response = await client.post("ag-ui", json=body | more)
    return events_in(response.text)[-1] if response.is_success else response.json()


def answer(finished, **fields):
    return {"interruptId": finished["outcome"]["interrupts"][0]["id"], **fields}


@pytest.mark.parametrize("lost", [b"Refund 1042", b'"payload":true'])
async def test_its_own_client_finishes_a_confirmed_write_once(client, desk, lost):
    async with Relay(client) as relay:
        relay.lose_reply_to(lost, after=b"RUN_FINISHED")
        asked, confirming, done = await own_client(
            relay.url,
            {"message": "Refund 1042"},
            {"status": "resolved", "payload": "voucher"},
            {"status": "resolved", "payload": True},
        )

    assert asked["text"] == "Card or voucher?"
    assert asked["interrupts"] == [["input_required", ["card", "voucher"]]]
    assert confirming["interrupts"] == [["confirmation", ["yes", "no"]]]
    assert (done["text"], done["interrupts"]) == ("Refunded 10.42 by voucher.", [])
    assert (relay.lost, asked["tries"] + done["tries"]) == (1, 3)
    assert desk.refunds == [(1042, "voucher")]


async def test_its_own_client_takes_parallel_steps_and_cancelled_interrupts():
    both = [call("drug", name="zinc"), call("drug", name="iron")]
    model = ScriptedModel(call("dose"), [drop(), *both], call("refund", number=7, method="card"))
    desk = make_desk(model=model)
    async with desk.assistant, serving(desk.assistant) as client:
        _, moved_on, _, refused = await own_client(
            client.base_url,
            {"message": "A dose"},
            {"message": "What are zinc and iron?", "status": "cancelled"},
            {"message": "Refund 7 by card"},
            {"status": "cancelled"},
        )
    assert "iron is a painkiller." in moved_on["text"]
    assert (moved_on["interrupts"], moved_on["tries"]) == ([], 1)
    assert (refused["status"], desk.refunds) == ("cancelled", [])


async def test_only_a_resume_confirms_and_it_does_so_in_any_language(client, desk):
    asked = await run(client, "Refund 1042", forwardedProps={"language": "hu", "other": 1})
    await run(client, resume=answer(asked, status="resolved", payload="card"))
    again = await run(client, "igen", id="2")
    assert desk.refunds == []

    await run(client, resume=answer(again, status="resolved", payload={"approved": True}))
    assert desk.refunds == [(1042, "card")]


async def test_a_message_that_is_sent_again_writes_once(client, desk):
    assert {(await run(client, "Add a note"))["result"]["text"] for _ in range(2)} == {
        "Added note 1."
    }


async def test_what_it_cannot_take_is_refused(client):
    image = [{"type": "image", "source": {"type": "url", "value": "https://a.example/x.png"}}]
    for refusal, words in [
        (await run(client), "must be the user's"),
        (await run(client, image), "text only"),
        (await run(client, resume={"interruptId": "1", "status": "resolved"}), "payload"),
    ]:
        assert words in refusal["error"]["message"]


async def test_a_failure_ends_the_run_with_an_error():
    desk = make_desk(model=ScriptedModel())
    async with desk.assistant, serving(desk.assistant) as client:
        failure = await run(client, "Explain")
    assert (failure["type"], failure["code"]) == ("RUN_ERROR", "internal_error")
