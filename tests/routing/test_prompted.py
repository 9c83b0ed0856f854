"""Routing on a model with no tool calling: a scripted one, which says how sure it is."""

import json
import re
from datetime import date, timedelta
from typing import Literal

import pytest

from cuegraph import Plugin, Result
from cuegraph.ai.local.embedder import LOCAL_EMBEDDINGS
from cuegraph.understanding.routing import router
from support.openai_server import Failure, OpenAiServer, Reply
from support.requirements import unavailable

shop = Plugin("shop")
DONE = Result.answer("Done.")


@shop.tool()
async def weather(city: str, day: date | None = None) -> Result:
    """The weather in a city."""
    return DONE


@shop.tool()
async def order_status(number: int) -> Result:
    """The user asks about an order."""
    return DONE


@shop.tool()
async def cancel_order(number: int) -> Result:
    """Cancel an order."""
    return DONE


@shop.tool()
async def ship(
    city: str, express: bool = False, box: Literal["paper", "wood", "steel"] = "paper"
) -> Result:
    """Ship a parcel."""
    return DONE


@shop.tool()
async def opening_hours() -> Result:
    """When the shop is open."""
    return DONE


def says(*calls, unsure=(), refusal=-7.0, cut=0):
    text = json.dumps([{"name": n, "arguments": values} for n, values in calls], ensure_ascii=False)
    text = f"<tool_call>{text}</tool_call>"[: -cut or None]
    tokens = [
        {"token": token, "bytes": list(token.encode()), "logprob": -1.5 if token in unsure else 0}
        for token in re.findall(r"\w+|\W", text)
    ]
    tokens[0]["top_logprobs"] = [{"token": "<", "logprob": 0}, {"token": "I", "logprob": refusal}]
    return Reply(text, logprobs=tokens, finish_reason="length" if cut else "stop")


def runs(reply):
    return [(step.tool, step.arguments) for step in reply.steps if step.outcome == "ok"]


@pytest.fixture(params=["embeddings", "words only"])
async def embeddings(request, monkeypatch):
    chosen = LOCAL_EMBEDDINGS if request.param == "embeddings" else None
    monkeypatch.setattr(router, "local_embeddings", lambda may_download: chosen)
    try:
        await chosen.embed(["warm"]) if chosen else None
    except Exception as error:
        unavailable(str(error))


@pytest.fixture
def server():
    with OpenAiServer() as server:
        yield server


@pytest.fixture
def ask(server, embeddings, make_assistant):
    assistant = make_assistant([shop], server.options(native_tools=False))

    async def ask(message, reply):
        server.add(reply)
        return await assistant.ask(message, thread="t")

    return ask


OSLO = ("weather", {"city": "Oslo"})
STATUS = ("order_status", {"number": 1042})


async def test_a_clear_case_takes_one_call(ask):
    reply = await ask("What's the weather in Oslo?", says(OSLO))
    assert (runs(reply), reply.usage.model_calls) == ([OSLO], 1)


@pytest.mark.parametrize(
    "proposed", [("opening_hours", {}), ("order_status", {"number": 1}), OSLO], ids=str
)
async def test_a_call_made_for_want_of_a_better_one_is_declined(ask, proposed):
    reply = await ask("Who won the World Cup?", says(proposed, refusal=-1.0))
    assert (reply.status, runs(reply)) == ("declined", [])


async def test_a_missing_value_is_asked_for_and_not_declined(ask):
    reply = await ask("What's the weather like?", says(OSLO))
    assert (reply.question.tool, reply.question.field) == ("weather", "city")


async def test_a_word_that_the_model_grabbed_in_doubt_is_no_value(ask):
    grabbed = says(("ship", {"city": "Győző"}), unsure=["Győző"])
    reply = await ask("Ship a parcel to Győző", grabbed)
    assert (reply.status, runs(reply)) == ("asking", [])


async def test_options_that_nobody_spoke_of_keep_their_defaults(ask):
    eager = says(("ship", {"city": "Oslo", "express": True, "box": "steel"}))
    assert runs(await ask("Ship a parcel to Oslo", eager)) == [("ship", {"city": "Oslo"})]


async def test_options_that_the_message_names_cannot_be_skipped_or_swapped(ask, server):
    call = ("ship", {"city": "Oslo", "express": True, "box": "wood"})
    assert runs(await ask("Ship a parcel to Oslo, express, in wood", says(call))) == [call]
    rules = server.requests[0].body["grammar"]
    assert r'", " "\"express\": " (bool | "null") ", " "\"box\": " (("\"wood\"") | "null")' in rules


async def test_several_requests_all_run(ask):
    calls = [OSLO, ("weather", {"city": "Bergen"}), STATUS]
    reply = await ask(
        "What's the weather in Oslo and Bergen? And where is order 1042?", says(*calls)
    )
    assert sorted(runs(reply), key=str) == sorted(calls, key=str)


async def test_a_question_does_not_run_an_action_on_the_same_value(ask):
    reply = await ask("Where is order 1042?", says(("cancel_order", {"number": 1042}), STATUS))
    assert runs(reply) == [STATUS]


async def test_a_follow_up_does_not_repeat_the_earlier_call(ask, server):
    await ask("What's the weather in Oslo?", says(OSLO))
    berlin = ("weather", {"city": "Berlin"})
    assert runs(await ask("and for Berlin?", says(OSLO, berlin))) == [berlin]
    await ask("Where is order 1042?", says(STATUS))
    assert ["Oslo" in request.text for request in server.requests] == [True, True, False]


async def test_days_are_counted_for_the_model(ask, server):
    await ask("What's the weather in Oslo tomorrow?", says(OSLO))
    assert f'"tomorrow" is {date.today() + timedelta(days=1)}' in server.requests[0].text


async def test_a_cut_reply_fails_unless_it_was_looping(ask):
    message = "What's the weather in Oslo and Bergen?"
    cut = await ask(message, says(OSLO, ("weather", {"city": "Bergen"}), cut=20))
    assert (cut.status, runs(cut)) == ("failed", [])
    assert runs(await ask(message, says(OSLO, OSLO, OSLO, cut=20))) == [OSLO]


async def test_a_server_with_no_grammars_or_probabilities_works(ask):
    loose = 'Sure!\n```json\n[ {"name":"weather",\n "arguments": { "city":"Oslo" } } ]\n```'
    assert runs(await ask("What's the weather in Oslo?", loose)) == [OSLO]
    assert (await ask("Write me a poem", "I cannot.")).status == "declined"


@pytest.mark.parametrize("embeddings", ["embeddings"], indirect=True)
async def test_only_the_nearest_tools_are_shown(ask, server):
    await ask("Will it rain in Oslo?", says(OSLO))
    shown = json.loads(re.search("<tools>(.*)</tools>", server.requests[0].text)[1])
    assert [tool["name"] for tool in shown] == ["weather"]


async def test_an_endpoint_that_refuses_tools_is_asked_by_prompt(
    server, embeddings, make_assistant
):
    server.add(Failure(400, "registry.example/tiny does not support tools"), says(OSLO))
    reply = await make_assistant([shop], server.options()).ask("What's the weather in Oslo?")
    assert runs(reply) == [OSLO]
