import asyncio
import json
from itertools import cycle

import openai
import pytest

from cuegraph.testing import ScriptedModel, call
from support.relay import Relay
from support.serving import EXPLANATION, make_desk, serving


def official(url, key="unused"):
    http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=False)
    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key, http_client=http)


@pytest.fixture
async def api(client):
    async with official(client.base_url) as api:
        yield api


@pytest.mark.parametrize("stream", [False, True])
async def test_two_questions_and_then_the_answer(api, desk, stream):
    messages = [{"role": "system", "content": "You are helpful."}]
    replies = []
    for message in ["Refund 1042", "voucher", "yes"]:
        messages.append({"role": "user", "content": message})
        made = await api.chat.completions.create(model="any", messages=messages, stream=stream)
        if stream:
            text = "".join([chunk.choices[0].delta.content or "" async for chunk in made])
        else:
            text = made.choices[0].message.content
        messages.append({"role": "assistant", "content": text})
        replies.append("".join(c for c in text if c.isascii()))

    assert replies[0] == "Card or voucher?\n\n- card\n- voucher"
    assert replies[1].endswith("Shall I go ahead?\n\n- yes\n- no")
    assert replies[2] == "Refunded 10.42 by voucher."
    assert desk.refunds == [(1042, "voucher")]


async def test_a_streamed_answer_has_its_sources_and_usage(api):
    async with api.chat.completions.stream(
        model="cuegraph",
        messages=[{"role": "user", "content": [{"type": "text", "text": "Explain"}]}],
        stream_options={"include_usage": True},
    ) as stream:
        pieces = [event.delta async for event in stream if event.type == "content.delta"]
        completion = await stream.get_final_completion()

    assert EXPLANATION in pieces  # a sentence, sent before the sources are known
    assert completion.choices[0].message.content == f"{EXPLANATION}\n\nSources: manual.pdf, page 3"
    assert completion.choices[0].finish_reason == "stop"
    assert completion.usage.total_tokens > 0


async def test_a_completion_is_valid_and_names_its_thread(client):
    body = {"messages": [{"role": "user", "content": "Refund 1042"}], "temperature": 0.2}
    sent = (await client.post("v1/chat/completions", json=body)).json()
    extra = openai.types.chat.ChatCompletion.model_validate(sent).cuegraph
    assert (extra["status"], extra["question"]["field"]) == ("asking", "method")
    assert (await client.delete(f"threads/{extra['thread']}")).json() == {"forgotten": True}


async def test_models(api):
    assert [model.id async for model in api.models.list()] == ["cuegraph"]
    assert (await api.models.retrieve("cuegraph")).id == "cuegraph"
    with pytest.raises(openai.NotFoundError):
        await api.models.retrieve("other")


async def test_what_it_cannot_do_is_refused(api):
    hello = {"role": "user", "content": "Hello"}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}
    for request, words in [
        ({"messages": [{"role": "user", "content": [image]}]}, "text only"),
        ({"messages": [hello, {"role": "assistant", "content": "Hi"}]}, "must be the user"),
        ({"messages": [{"role": "system", "content": "Hi"}], "stream": True}, "must be the user"),
        ({"messages": [hello], "n": 2}, "n: Input should be 1"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            await api.chat.completions.create(model="cuegraph", **request)


async def test_a_wrong_key(desk):
    async with (
        serving(desk.assistant, api_keys=["right"]) as client,
        official(client.base_url) as api,
    ):
        with pytest.raises(openai.AuthenticationError, match="wrong"):
            await api.models.list()


@pytest.mark.parametrize("stream", [False, True])
async def test_a_broken_turn_raises_and_is_not_sent_again(stream):
    model = ScriptedModel()
    desk = make_desk(model=model)
    async with desk.assistant, serving(desk.assistant) as client, official(client.base_url) as api:
        with pytest.raises(openai.APIError, match="went wrong"):
            messages = [{"role": "user", "content": "Explain"}]
            chunks = await api.chat.completions.create(model="m", messages=messages, stream=stream)
            [chunk async for chunk in chunks]
    assert len(model.requests) == 1


async def test_many_chats_with_the_same_words_each_get_their_own_write(api, desk):
    async def chat():
        messages = []
        for message in ["Refund 1042", "card", "yes"]:
            messages.append({"role": "user", "content": message})
            completion = await api.chat.completions.create(model="m", messages=messages)
            messages.append(completion.choices[0].message)

    await asyncio.gather(*(chat() for _ in range(10)))
    assert desk.refunds == [(1042, "card")] * 10


@pytest.mark.parametrize("message", ["Refund 1042", "Add a note"])
async def test_the_clients_own_retries_finish_a_confirmed_write_once(client, desk, message):
    messages = []
    async with Relay(client) as relay, official(relay.url) as api:
        while message:
            relay.lose_reply_to(b"POST ")
            messages.append({"role": "user", "content": message})
            completion = await api.chat.completions.create(model="m", messages=messages)
            messages.append(completion.choices[0].message)
            question = completion.cuegraph["question"]
            message = question and question["options"][0]

    assert relay.lost == len(messages) // 2 > 1
    assert messages[-1].content in ("Refunded 10.42 by card.", "Added note 1.")
    assert len([run for run in desk.runs if run[0] in ("refund", "note")]) == 1


async def test_with_a_key_a_retried_write_needs_no_confirmation(client, desk):
    async with Relay(client) as relay, official(relay.url) as api:
        relay.lose_reply_to(b"POST ")
        completion = await api.chat.completions.create(
            model="m",
            messages=[{"role": "user", "content": "Add a note"}],
            extra_headers={"Idempotency-Key": "first"},
        )
    assert (completion.choices[0].message.content, relay.lost) == ("Added note 1.", 1)
    assert desk.runs == [("note",)]


async def test_requests_for_a_title_tags_and_follow_ups_write_nothing():
    """Open WebUI sends each as a new chat, whose one message quotes the real one."""
    desk = make_desk(model=ScriptedModel(*[call("note")] * 4))
    async with desk.assistant, serving(desk.assistant) as client, official(client.base_url) as api:

        async def reply_to(*texts):
            roles = cycle(["user", "assistant"])
            messages = [{"role": next(roles), "content": text} for text in texts]
            completion = await api.chat.completions.create(model="m", messages=messages)
            return completion.choices[0].message.content

        asked = await reply_to("Add a note")
        for task in ("Generate a title", "Generate tags", "Suggest follow-ups"):
            await reply_to(f"### Task:\n{task}\nUSER: Add a note\nASSISTANT: {asked}\nUSER: yes")
        assert desk.runs == []
        assert await reply_to("Add a note", asked, "yes") == "Added note 1."


async def test_a_chat_may_have_its_own_language(api):
    completion = await api.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "Explain"}], extra_body={"language": "de"}
    )
    assert completion.choices[0].message.content.endswith("Quellen: manual.pdf, page 3")


@pytest.mark.parametrize("part", ["{}", "1", '""', "[]", "9" * 4000], ids=lambda it: it[:2])
async def test_a_body_of_countless_parts_is_refused(client, part):
    parts = ",".join([part] * (2**20 // len(part)))
    body = f'{{"messages": [{{"role": "user", "content": [{parts}]}}]}}'
    headers = {"Content-Type": "application/json"}
    for path in ("v1/chat/completions", "ag-ui"):
        response = await client.post(path, content=body, headers=headers)
        assert "too many parts" in response.json()["error"]["message"]


async def test_text_that_only_looks_like_many_parts_is_taken(client):
    earlier = [{"role": role, "content": '\\"{},' * 200_001} for role in ("user", "assistant")]
    body = json.dumps({"messages": [*earlier, {"role": "user", "content": "Explain"}]}).encode()

    async def in_odd_pieces():
        for start in range(0, len(body), 50_001):
            yield body[start : start + 50_001]
            await asyncio.sleep(0.001)

    headers = {"Content-Type": "application/json"}
    response = await client.post("v1/chat/completions", content=in_odd_pieces(), headers=headers)
    assert response.status_code == 200
