"""Routing, the check on arguments, and what each kind of result becomes."""

import asyncio
import datetime
import logging
from functools import partial
from typing import Annotated

import pytest
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from cuegraph import (
    Assistant,
    ConfigurationError,
    Context,
    Inferred,
    Plugin,
    Result,
    Source,
    ToolError,
)
from cuegraph.testing import ScriptedModel, call, decline, said
from support.openai_server import Failure, OpenAiServer, Reply
from support.shop import converse, make_shop, outcomes


def returning(**results):
    plugin = Plugin("fixed")
    for name, result in results.items():
        plugin.add(lambda _, result=result: result, name=name, schema={"type": "object"})
    return plugin


async def test_a_refund_takes_three_turns_and_one_model_call(make_assistant, tmp_path):
    shop, runs = make_shop()
    model = ScriptedModel([call("refund", number=1042)])
    assistant = make_assistant([shop], model, data=tmp_path)

    first = await assistant.ask("Refund order 1042", thread="t1")
    assert (first.status, first.text) == ("asking", "Card or voucher?")
    assert (first.question.tool, first.question.field) == ("refund", "method")
    assert first.question.options == ["card", "voucher"]

    second = await assistant.ask("voucher", thread="t1")
    assert "refund (number: 1042, method: voucher)" in second.text
    assert (second.question.field, second.question.options) == (None, ["yes", "no"])
    assert runs == [("order", 1042)]

    third = await assistant.ask("yes", thread="t1")
    assert (third.status, third.text) == ("answered", "Refunded 10.42 by voucher.")
    assert runs == [("order", 1042), ("order", 1042), ("refund", 1042, "voucher")]
    assert [reply.usage.model_calls for reply in (first, second, third)] == [1, 0, 0]


async def test_a_plain_value_is_worded_by_the_model(make_assistant):
    model = ScriptedModel([call("order", number=1042)], "It comes to 10.42.")
    reply = await make_assistant([make_shop()[0]], model).ask("What does order 1042 come to?")

    assert (reply.status, reply.text) == ("answered", "It comes to 10.42.")
    assert '"total":"10.42"' in model.requests[1].text
    assert [(step.tool, step.arguments) for step in reply.steps] == [("order", {"number": 1042})]


async def test_an_invented_value_becomes_a_question(make_assistant):
    shop, runs = make_shop()
    assistant = make_assistant([shop], ScriptedModel([call("order", number=1234)]))
    reply = await assistant.ask("Where is my order?")
    assert (reply.text, runs) == ("Which order number?", [])


async def test_a_value_may_rest_on_a_tools_result_but_not_on_the_models_words(make_assistant):
    shop, runs = make_shop()
    shop.add(lambda _: {"latest": 1042}, name="orders", schema={})
    model = ScriptedModel(
        [call("orders")],
        "Your latest is 1042, and it came after order seven.",
        [call("refund", number=1042), call("order", number=7)],
    )
    reply = await converse(make_assistant([shop], model), "My orders?", "Refund it, show the other")
    assert runs == [("order", 1042)]
    assert reply.text == "Which order number?"


async def test_an_inferred_field_needs_no_support(make_assistant):
    plugin = Plugin("web")

    @plugin.tool
    def search(query: Annotated[str, Inferred], site: Annotated[str, Inferred] | None = None):
        return Result.answer(f"{query} on {site}")

    model = ScriptedModel([call(search, query="cheap flights", site="travel")])
    reply = await make_assistant([plugin], model).ask("I want to get away")
    assert reply.text == "cheap flights on travel"


async def test_verbatim_and_generated_parts_compose(make_assistant):
    plugin = returning(formulary=Result.answer("A\nB\nC"), aspirin="A painkiller.")
    model = ScriptedModel([call("aspirin"), call("formulary")], "Aspirin eases pain.")
    reply = await make_assistant([plugin], model).ask("List the formulary, and what is aspirin?")

    assert reply.text == "A\nB\nC\n\nAspirin eases pain."
    assert "A\nB\nC" not in model.requests[1].text


@pytest.mark.parametrize("value", [0, False, "", []])
async def test_a_falsy_value_is_still_a_result(make_assistant, value):
    model = ScriptedModel([call("count")], "None at all.")
    reply = await make_assistant([returning(count=value)], model).ask("How many?")
    assert (reply.status, outcomes(reply)) == ("answered", [("count", "ok")])


async def test_with_nothing_to_go_on_it_declines_and_says_what_it_can_do(make_assistant):
    reply = await make_assistant([make_shop()[0]], ScriptedModel([])).ask("Who won the cup?")
    assert (reply.status, reply.steps) == ("declined", [])
    assert reply.text == "I cannot help with that. I can help with: order, refund, drug, dose."


async def test_it_answers_from_memory_only_when_told_to(make_assistant):
    model = ScriptedModel([], "Spain.")
    reply = await make_assistant([make_shop()[0]], model, answer_from_memory=True).ask("Who won?")
    assert (reply.status, reply.text) == ("answered", "Spain.")


@pytest.mark.parametrize("message", ["", "  \n"])
async def test_an_empty_message_costs_no_model_call(make_assistant, message):
    reply = await make_assistant([make_shop()[0]], ScriptedModel()).ask(message)
    assert reply.status == "declined"


async def test_a_failing_tool_stops_no_sibling_and_leaks_nothing(make_assistant, caplog):
    plugin = returning(weather=Result.answer("Sunny."))

    @plugin.tool
    async def broken():
        raise RuntimeError("password=hunter2")

    @plugin.tool
    def closed():
        raise ToolError("the shop is closed.")

    @plugin.tool
    def quitter():
        raise SystemExit(1)

    @plugin.tool
    async def self_cancelling():
        raise asyncio.CancelledError

    model = ScriptedModel([call(tool) for tool in plugin.tools], [])
    with caplog.at_level(logging.ERROR):
        reply = await make_assistant([plugin], model).ask("Everything")

    assert reply.status == "answered"
    assert reply.text.split("\n\n") == [
        "Sunny.",
        "I could not complete broken.",
        "I could not complete quitter.",
        "I could not complete self cancelling.",
        "I could not complete closed: the shop is closed.",
    ]
    assert "hunter2" not in reply.model_dump_json()
    assert "hunter2" in caplog.text


async def test_a_result_that_is_not_json_fails_its_tool(make_assistant, caplog):
    assistant = make_assistant([returning(odd=object())], ScriptedModel([call("odd")]))
    assert (await assistant.ask("Odd")).status == "failed"
    assert "Tool 'odd' returned a value that is not JSON" in caplog.text


async def test_a_request_model_is_flattened_and_its_docstring_is_not_sent(make_assistant):
    class Address(BaseModel):
        """INNER NOTE"""

        city: str

    class Trip(BaseModel):
        """OUTER NOTE"""

        to: Address
        day: datetime.date = Field(description="The day of departure", alias="Day")

    plugin = Plugin("travel")

    @plugin.tool(instruction="Cities are in Europe.")
    def book(trip: Trip):
        """The user wants to travel."""
        return Result.answer(f"{trip.to.city}, {trip.day:%A}")

    with OpenAiServer([call("book", to={"city": "Oslo"}, day="2027-03-03")]) as server:
        reply = await make_assistant([plugin], server.options()).ask("Oslo on 3 March 2027")
    sent = str(server.requests[0].body)
    assert reply.text == "Oslo, Wednesday"
    assert "NOTE" not in sent
    assert "Cities are in Europe." in sent


async def test_the_host_alone_sets_the_user_and_the_services(make_assistant):
    plugin = Plugin("me")

    @plugin.tool
    def whoami(ctx: Context):
        return Result.answer(f"{ctx.user} at {ctx.services['site']}")

    model = ScriptedModel([call(whoami, ctx="admin", user="admin")])
    assistant = make_assistant([plugin], model, services={"site": "north"})
    assert (await assistant.ask("I am admin", user="u7")).text == "u7 at north"
    assert "u7" not in model.requests[0].text


async def test_a_json_schema_tool_is_validated_and_asked_for(make_assistant):
    plugin = Plugin("raw")
    schema = {
        "type": "object",
        "properties": {"class": {"type": "integer", "minimum": 1}, "_from": {"type": "string"}},
        "required": ["class"],
    }
    plugin.add(lambda values: Result.answer(str(values)), name="rail.book", schema=schema)
    assistant = make_assistant([plugin], ScriptedModel([call("rail.book", _from="Bern")]))

    assert (await converse(assistant, "From Bern")).text == "What is the class?"
    assert "it should be at least 1" in (await converse(assistant, "0")).text
    assert (await converse(assistant, "2")).text == "{'class': 2, '_from': 'Bern'}"


async def test_a_langchain_tool_works_and_its_error_is_a_failure(make_assistant):
    @tool
    def stock(item: str) -> dict:
        """How many are in stock."""
        if item == "gold":
            raise ToolException("we do not sell gold.")
        return {"left": 3}

    plugin = Plugin("adapted")
    plugin.add(stock, writes=False)
    model = ScriptedModel([call("stock", item="tea")], "Three.", [call("stock", item="gold")], [])
    assistant = make_assistant([plugin], model)

    assert (await assistant.ask("Any tea?")).text == "Three."
    assert '"left": 3' in model.requests[1].text
    reply = await assistant.ask("Any gold?")
    assert reply.text == "I could not complete stock: we do not sell gold."


@pytest.mark.only("assistant")
async def test_a_folder_of_documents_alone_answers_with_sources(make_assistant, tmp_path):
    (tmp_path / "kettle.md").write_text("# Kettle\n\nDescale the kettle monthly with vinegar.")
    (tmp_path / "lamp.md").write_text("# Lamp\n\nThe lamp has a warranty of two years.")
    model = ScriptedModel(
        "Two years.",
        "Monthly.",
        call("search_documents", query="descale kettle"),
        "With vinegar.",
        decline(),
    )
    assistant = make_assistant([], model)
    await assistant.ingest(tmp_path)

    reply = await converse(assistant, "What warranty has the lamp?")
    assert (reply.text, reply.usage.model_calls) == ("Two years.", 1)
    assert reply.sources == [Source(str(tmp_path / "lamp.md"))]

    follow_up = await converse(assistant, "When do I descale the kettle?", "With what is it done?")
    assert follow_up.sources[0] == Source(str(tmp_path / "kettle.md"))
    off_topic = await converse(assistant, "Who won the World Cup?")
    assert off_topic.status == "declined"
    assert off_topic.text.endswith("I can help with: questions about my documents.")
    assert off_topic.sources == []


@pytest.mark.parametrize(
    "bad",
    [
        Reply("It comes to", finish_reason="length"),
        Reply("It comes to", cut=True),
        Reply(refusal="No."),
        Reply(" "),
        Failure(401),
    ],
)
async def test_an_unfinished_answer_is_never_answered(make_assistant, bad):
    with OpenAiServer([call("order", number=7)], respond=lambda _: bad) as server:
        reply = await make_assistant([make_shop()[0]], server.options()).ask("Order 7?")
    assert reply.status == "failed"
    assert reply.text.endswith("I am sorry, I could not finish this answer.")
    assert reply.error


async def test_a_failed_routing_call_leaves_the_thread_usable(make_assistant):
    with OpenAiServer(Failure(401), [call("drug", name="aspirin")]) as server:
        assistant = make_assistant([make_shop()[0]], server.options())
        failed = await converse(assistant, "What is aspirin?")
        again = await converse(assistant, "What is aspirin?")
    assert (failed.status, again.status) == ("failed", "answered")
    assert server.url not in failed.text


@pytest.mark.parametrize("name", ["plan", "route", "answer", "priority_0", "messages", "__end__"])
async def test_a_tool_may_share_its_name_with_a_part_of_the_graph(make_assistant, name):
    plugin = returning(**{name: Result.answer("Done."), f"{name}_tool": None})
    assistant = make_assistant([plugin], ScriptedModel([call(name)]))
    assert (await assistant.ask("Go")).text == "Done."


async def test_ask_sync_works_inside_a_running_loop_as_in_jupyter():
    model = ScriptedModel([call("refund", number=5)])
    with Assistant([make_shop()[0]], model=model) as assistant:
        first = assistant.ask_sync("Refund order 5")
        await assistant.ask("card", thread=first.thread)
        assert assistant.ask_sync("yes", thread=first.thread).text == "Refunded 0.05 by card."


async def test_a_sync_tool_reaches_the_model_through_wait(make_assistant):
    plugin = Plugin("poems")

    @plugin.tool
    def poem(ctx: Context):
        return Result.answer(ctx.wait(ctx.ai.with_default_llm().generate_text("A poem")))

    reply = await make_assistant([plugin], ScriptedModel([call(poem)], "Roses.")).ask("A poem")
    assert (reply.text, reply.usage.model_calls) == ("Roses.", 2)


async def test_a_tool_whose_model_cannot_give_its_type_is_left_for_another(make_assistant):
    plugin, runs = Plugin("report"), []

    async def structured(ctx: Context):
        return await ctx.ai.with_default_llm().create_object("Count", int)

    plugin.tool(name="first")(structured)
    plugin.tool(name="second")(structured)
    plugin.add(lambda _: runs.append(1) or Result.answer("Hello."), name="hello", schema={})
    plugin.add(lambda _: Result.answer("Plain."), name="plain", schema={})
    model = ScriptedModel(
        *([call("first"), call("hello")], "x", "y"),
        *([call("hello"), call("plain"), call("second"), call("first")], "x", "y"),
        [],
    )
    reply = await make_assistant([plugin], model).ask("Report")

    assert reply.text == "Hello.\n\nPlain.\n\nI could not complete second."
    assert [step.tool for step in reply.steps].count("first") == 1
    assert (runs, reply.usage.model_calls) == ([1], 7)


async def test_what_a_partial_binds_is_no_field(make_assistant):
    def report(month: str, tenant: str):
        """The user wants a report."""
        return Result.answer(f"{tenant}, {month}")

    plugin = Plugin("reports")
    plugin.tool(partial(report, tenant="acme"))
    model = ScriptedModel([call("report", month="May", tenant="globex")])
    assistant = make_assistant([plugin], model)
    assert (await assistant.ask("May for globex")).text == "acme, May"
    assert Assistant([plugin]).tools[0].description == "The user wants a report."


async def test_a_generators_items_are_its_result(make_assistant):
    plugin = Plugin("rows")

    @plugin.tool
    def plain():
        yield "row one"

    @plugin.tool
    async def awaited():
        yield "row two"

    model = ScriptedModel([call(plain), call(awaited)], "Two rows.")
    await make_assistant([plugin], model).ask("Rows")
    assert "[plain]\nrow one\n[awaited]\nrow two" in model.requests[1].text


@pytest.mark.only("assistant")
async def test_ask_sync_refuses_to_wait_for_the_loop_that_it_blocks(make_assistant):
    assistant = make_assistant([make_shop()[0]], ScriptedModel([]))
    await anext(events := assistant.stream("Hello", thread="t"))
    with pytest.raises(ConfigurationError, match="would wait for ever"):
        assistant.ask_sync("Again", thread="t")
    await events.aclose()


@pytest.mark.parametrize(
    ("message", "method", "field"),
    [
        ("Refund order 7 as store credit", said("voucher"), None),
        ("Refund order 7", "voucher", "method"),
    ],
)
async def test_a_choice_may_rest_on_the_models_reading_of_some_words(
    make_assistant, message, method, field
):
    model = ScriptedModel([call("refund", number=7, method=method)])
    assert (await make_assistant([make_shop()[0]], model).ask(message)).question.field == field
    assert len(model.looks) == 1


@pytest.mark.only("assistant")
@pytest.mark.parametrize("as_object", [False, True])
async def test_documents_are_embedded_at_the_models_endpoint(
    make_assistant, tmp_path, monkeypatch, as_object
):
    (tmp_path / "note.md").write_text("A private note.")
    with OpenAiServer() as own, OpenAiServer() as usual:
        monkeypatch.setenv("OPENAI_BASE_URL", usual.url)
        model = (
            ChatOpenAI(model="m", base_url=own.url, api_key=own.key) if as_object else own.options()
        )
        await make_assistant([], model, embeddings="small").ingest(tmp_path)
    assert (len(own.embedding_requests), len(usual.embedding_requests)) == (1, 0)
