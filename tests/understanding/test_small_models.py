"""On llama.cpp, the step is JSON and each look is judged by the odds of one token."""

import math
from datetime import date

import pytest
import time_machine

from cuegraph import Document, Plugin, Result
from support.openai_server import OpenAiServer, Reply

LLAMA_CPP = {"chat_template": "", "default_generation_settings": {"n_ctx": 8192}}


def step(name, **arguments):
    return {"calls": [{"name": name, "arguments": arguments}]}


def odds(**answers):
    top = [{"token": word, "logprob": math.log(share)} for word, share in answers.items()]
    return Reply(top[0]["token"], finish_reason="length", logprobs=[top[0] | {"top_logprobs": top}])


YES, NO, PLAIN = odds(Yes=0.99, No=0.01), odds(No=0.99, Yes=0.01), odds(Plain=0.99)


@pytest.fixture
def server():
    with OpenAiServer(props=LLAMA_CPP) as started:
        yield started


@pytest.fixture
def desk(make_assistant, server):
    shop = Plugin("shop")

    @shop.tool
    def opening_hours() -> Result:
        """When the shop is open."""
        return Result.answer("9 to 5.")

    @shop.tool(writes=True)
    def cancel_order(number: int) -> Result:
        """Cancel an order."""
        return Result.answer("Cancelled.")

    return make_assistant([shop], server.options())


@pytest.mark.parametrize(
    ("looks", "status"), [([YES], "answered"), ([NO, YES], "answered"), ([NO, NO], "declined")]
)
async def test_a_call_stands_only_if_some_tool_is_for_the_request(desk, server, looks, status):
    server.add(step("opening_hours"), *looks)
    reply = await desk.ask("Will it rain?")
    assert (reply.status, len(reply.steps)) == (status, int(status == "answered"))
    assert "Tool: opening_hours" in server.requests[1].messages[-1]["content"]
    assert len(server.requests) == 1 + len(looks)


async def test_a_claim_that_comes_with_the_call_is_not_passed_on(desk, server):
    steps = step("cancel_order", number=7), step("reply_to_user", text="It is cancelled.")
    server.add({"calls": [it["calls"][0] for it in steps]}, YES)
    reply = await desk.ask("Cancel order 7")
    assert reply.text == reply.question.text


@pytest.mark.parametrize(
    ("message", "looks", "confirms"),
    [
        ("Go ahead", [YES, PLAIN], True),
        ("Right. How long will it take?", [odds(No=0.6, Yes=0.4), YES, PLAIN], True),
        ("Right. No, wait", [NO, YES, odds(Wait=0.9, Plain=0.1)], False),
        ("Only if it is free", [YES, odds(If=0.7, Plain=0.3)], False),
        ("Perhaps", [odds(Yes=0.7, No=0.3)], False),
    ],
)
async def test_a_write_needs_good_odds_of_a_yes_with_no_reservation(
    desk, server, message, looks, confirms
):
    server.add(step("cancel_order", number=7), YES, *looks, step("cancel_order", number=7))
    await desk.ask("Cancel order 7", thread="t")
    reply = await desk.ask(message, thread="t")
    assert reply.status == ("answered" if confirms else "asking")


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ([odds(Stop=0.9)], "cancelled"),
        ([odds(Other=0.9), step("cancel_order", number=8)], "asking"),
    ],
)
async def test_a_request_is_dropped_only_if_a_look_finds_it_given_up(desk, server, then, status):
    server.add(step("cancel_order", number=7), YES, NO, step("drop_open_request"), *then)
    await desk.ask("Cancel order 7", thread="t")
    reply = await desk.ask("Not 7 but 8", thread="t")
    assert (reply.status, "number: 8" in reply.text) == (status, status == "asking")


@pytest.mark.parametrize(("look", "is_shown"), [(YES, False), (NO, True)])
async def test_no_change_is_claimed_while_a_request_is_open(desk, server, look, is_shown):
    server.add(
        step("cancel_order", number=7), YES, NO, step("reply_to_user", text="All set."), look
    )
    await desk.ask("Cancel order 7", thread="t")
    events = [event async for event in desk.stream("Is it free?", thread="t")]
    streamed = "".join(event.text for event in events if event.type == "text")
    assert ("All set." in streamed, events[-1].reply.status) == (is_shown, "asking")


@time_machine.travel("2031-05-07 12:00 +0000")
async def test_it_is_shown_a_calendar_and_the_dates_that_a_library_reads(make_assistant, server):
    plugin = Plugin("hotel")

    @plugin.tool
    def rooms(arrival: date): ...

    server.add(step("reply_to_user", text="Welcome."))
    await make_assistant([plugin], server.options(), timezone="UTC").ask("Hello, on June 3rd")
    prompt = server.requests[0].text
    assert "next Monday, Monday next week: 2031-05-12\n" in prompt
    assert "\nSunday next week: 2031-05-18\n" in prompt
    assert "June 3: 2031-06-03" in prompt


@pytest.fixture
async def library(make_assistant, server):
    assistant = make_assistant([], server.options())
    await assistant.ingest(
        [Document("care", "Descale the kettle monthly."), Document("size", "The kettle is small.")],
        extract=False,
    )
    return assistant


async def test_only_the_passages_that_may_answer_reach_the_step(library, server):
    def look(request):
        return YES if "small" in request.messages[-1]["content"] else NO

    server.add(look, look, step("reply_to_user", text="It is small [1]."))
    reply = await library.ask("Which size is the kettle?")
    assert [source.source for source in reply.sources] == ["size"]
    assert "Descale" not in server.requests[-1].text


async def test_an_answer_with_no_mark_is_credited_to_a_passage_that_passed(library, server):
    server.add(YES, YES, step("reply_to_user", text="Rather small, as kettles usually come."))
    reply = await library.ask("Which size is the kettle?")
    assert (reply.status, [source.source for source in reply.sources]) == ("answered", ["size"])


async def test_with_no_such_passage_only_small_talk_gets_the_models_own_words(library, server):
    server.add(NO, NO, odds(Facts=0.9), odds(Chat=0.9), step("reply_to_user", text="Good day!"))
    question, greeting = [await library.ask(it) for it in ("What does the kettle cost?", "Hello")]
    assert (question.status, question.sources) == ("declined", [])
    assert question.text.startswith("I cannot help with that.")
    assert greeting.text == "Good day!"
