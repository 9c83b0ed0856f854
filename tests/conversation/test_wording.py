"""The assistant's own words, as a user reads them."""

from datetime import datetime, time
from typing import Annotated

import pytest
from pydantic import Field

from cuegraph import Ask, Needs, Plugin, Result, ToolError
from cuegraph.testing import ScriptedModel, call, decline
from support.shop import converse, make_shop

workshop = Plugin("workshop")


@workshop.tool
def ticket(number: int) -> dict:
    """The user asks about a repair."""
    raise ToolError(f"there is no ticket {number}.")


@workshop.tool
def costs(ticket: Annotated[dict, Needs(ticket)]) -> dict:
    """The user asks what a repair costs."""
    return ticket


@workshop.tool
def invoice(costs: Annotated[dict, Needs(costs)]) -> dict:
    """The user wants an invoice."""
    return costs


@workshop.tool
def compare(numbers: Annotated[list[int], Field(min_length=2)]) -> None:
    """The user compares repairs."""


@workshop.tool
def book(slot: Annotated[time, Ask("When?", options=[time(9), time(14, 30)])]) -> Result:
    """The user books a repair."""
    return Result.answer(repr(slot))


@pytest.mark.parametrize("tools", [["costs"], ["invoice"], ["costs", "invoice"], ["ticket"]])
async def test_a_failed_dependency_is_told_as_what_the_user_asked_for(make_assistant, tools):
    model = ScriptedModel([call(tool, number=9) for tool in tools], [])
    reply = await make_assistant([workshop], model).ask("For 9")
    assert reply.status == "failed"
    assert reply.text.split("\n\n") == [
        f"I could not complete {tool}: there is no ticket 9." for tool in tools
    ]


async def test_small_talk_gets_the_models_own_reply(make_assistant):
    reply = await make_assistant([make_shop()[0]], ScriptedModel("Hello! How can I help?")).ask(
        "hi"
    )
    assert (reply.status, reply.text) == ("answered", "Hello! How can I help?")
    assert (reply.steps, reply.usage.model_calls) == ([], 1)


@pytest.mark.parametrize("step", [decline(), []], ids=["declines", "is silent"])
async def test_a_request_beside_small_talk_is_refused(make_assistant, step):
    reply = await make_assistant([make_shop()[0]], ScriptedModel(step)).ask("hi, write a poem")
    assert reply.status == "declined"
    assert reply.text.startswith("I cannot help with that.")


async def test_a_broken_rule_is_told_without_jargon(make_assistant):
    model = ScriptedModel(call(compare, numbers=[101]))
    reply = await make_assistant([workshop], model).ask("Compare 101")
    assert reply.text.startswith(
        "I cannot use that as the numbers: its length should be at least 2."
    )


async def test_times_are_offered_without_seconds_and_taken_as_shown(make_assistant):
    assistant = make_assistant([workshop], ScriptedModel(call(book)))
    assert (await converse(assistant, "Book")).question.options == ["09:00", "14:30"]
    assert (await converse(assistant, "14:30")).text == "datetime.time(14, 30)"


@pytest.mark.parametrize("given", ["14:30", "14:30:00"])
async def test_a_routed_time_finds_its_option(make_assistant, given):
    assistant = make_assistant([workshop], ScriptedModel(call(book, slot=given)))
    assert (await assistant.ask("Book at 2:30 pm")).text == "datetime.time(14, 30)"


def test_seconds_are_shown_only_where_they_count():
    options = Result.ask("at", "When?", [datetime(2027, 3, 3, 9), time(9, 0, 5)]).options
    assert [option.label for option in options] == ["2027-03-03 09:00", "09:00:05"]


async def test_options_from_a_generator_are_there_for_every_question(make_assistant):
    plugin, question = Plugin("paint"), Ask("Which?", map(str.lower, ["Red", "Blue"]))

    @plugin.tool
    def paint(color: Annotated[str, question]):
        return Result.answer(color)

    assistant = make_assistant([plugin], ScriptedModel(call(paint)))
    assert (await converse(assistant, "Paint it", "red")).text == "red"


@pytest.mark.parametrize(
    ("slot", "shown"), [(time(9), "09:00"), (datetime(2027, 3, 3, 9), "2027-03-03 09:00")]
)
async def test_a_confirmation_shows_a_chosen_time_once(make_assistant, slot, shown):
    plugin = Plugin("diary")

    @plugin.tool(writes=True)
    def meet(at: Annotated[type(slot), Ask("When?", [slot])]): ...

    reply = await converse(make_assistant([plugin], ScriptedModel(call(meet))), "Meet", shown)
    assert f"meet (at: {shown})." in reply.text
