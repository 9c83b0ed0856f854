"""Each provider's real LangChain package, against a mock of that provider."""

import asyncio
from typing import Literal

import pytest
from blockbuster import blockbuster_ctx
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.graph import START, MessagesState, StateGraph
from providers import script
from providers.mock import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Said
from providers.own_apis import Ollama
from pydantic import BaseModel

from cuegraph import (
    Ai,
    ContextOverflowError,
    IncompleteReplyError,
    Limits,
    ModelAuthenticationError,
    Plugin,
    RefusalError,
    Result,
    TruncatedReplyError,
)
from cuegraph.ai import ToolCall, ToolSpec
from cuegraph.runtime.budget import Budget
from support.shop import make_shop

# These come from Gemini's client.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Inheritance class AiohttpClientSession",
    "ignore:.*uses fixed sampling defaults",
    "ignore:coroutine 'ClientResponse.json'",
)

FIELDS = {"city": {"type": "string"}, "day": {"anyOf": [{"type": "string"}, {"type": "null"}]}}
WEATHER = ToolSpec("weather", "Forecast.", {"properties": FIELDS, "required": ["city"]})
streamed_or_not = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])


@pytest.fixture
def runner(provider):
    return Ai(provider.options()).with_default_llm()


async def text_from(runner, streams):
    if streams:
        return "".join([piece async for piece in runner.stream_text("Go")])
    return await runner.generate_text("Go")


async def test_a_whole_conversation(provider, make_assistant):
    shop, runs = make_shop()
    assistant = make_assistant([shop], provider.options())

    *events, last = [event async for event in assistant.stream(script.LOOKUP, thread="t")]
    pieces = [event.text for event in events if hasattr(event, "text")]
    assert (last.reply.status, "".join(pieces)) == ("answered", script.ANSWER)
    assert provider.seen[-1].streams

    question = await assistant.ask(script.REFUND, thread="t")
    assert (question.status, question.text) == ("asking", "Card or voucher?")
    assert "<check>" in provider.seen[-1].text
    confirmation = await assistant.ask(script.METHOD, thread="t")
    assert confirmation.status == "asking"
    assert not [run for run in runs if run[0] == "refund"]
    done = await assistant.ask(script.CONSENT, thread="t")
    assert (done.status, done.text) == ("answered", "Refunded 10.43 by card.")
    assert [run for run in runs if run[0] == "refund"] == [("refund", 1043, "card")]
    assert provider.refusals == []


async def test_the_model_may_write_null_for_an_optional_field(provider, make_assistant):
    plugin = Plugin("sky")

    @plugin.tool
    async def weather(city: str, day: int | None = None, unit: Literal["C", "F"] | None = None):
        """The forecast."""
        return Result.answer(f"{city}, {day}, {unit}")

    reply = await make_assistant([plugin], provider.options()).ask(script.FORECAST)

    assert (reply.text, reply.error, provider.refusals) == ("Oslo, None, None", None, [])
    fields = provider.seen[0].tools["weather"]["properties"]
    assert "integer" in str(fields["day"]).lower()
    assert "'F'" in str(fields["unit"])


@streamed_or_not
async def test_a_tool_loop_with_parallel_calls_and_two_rounds(provider, runner, streams):
    def double(number: int) -> str:
        """Double a number."""
        return f"makes {number * 2}"

    def model(seen):
        if "makes 12" in seen.text:
            return Said("It is twelve.")
        has_both = "makes 2" in seen.text and "makes 4" in seen.text
        return Said(calls=[("double", {"number": n}) for n in ([6] if has_both else [1, 2])])

    provider.model = model
    assert await text_from(runner.with_tool(double), streams) == "It is twelve."
    assert len(provider.seen) == 3
    assert len(provider.refusals) == (type(provider).__name__ in ("DeepSeek", "GeminiCompatible"))


@streamed_or_not
async def test_offered_tools_keep_optional_fields_and_calls_are_counted(provider, runner, streams):
    calls = [("weather", {"city": "Győr", "day": None}), ("weather", {"city": "Oslo"})]
    replies = iter([Said(calls=calls), Said("Sunny all day."), Said()])
    provider.model, pieces, budget = lambda _: next(replies), [], Budget(Limits())
    with budget.active():
        first, second, third = [
            await runner.offer_tools("Go", [WEATHER], on_text=pieces.append if streams else None)
            for _ in range(3)
        ]
    assert first.calls == [ToolCall(*call) for call in calls]
    assert (second.text, second.calls, third.text, third.calls) == ("Sunny all day.", [], "", [])
    assert pieces == (["Sunny ", "all ", "day."] if streams else [])
    assert provider.seen[0].tools["weather"]["required"] == ["city"]
    usage = budget.usage
    assert (usage.input_tokens, usage.output_tokens) == (3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS)
    assert usage.cached_tokens == 3 * CACHED_TOKENS * provider.reports_cache


async def test_a_typed_value_with_sampling_options_that_may_be_refused(provider, runner):
    class Person(BaseModel):
        name: str

    def model(seen):
        calls = [("final_answer", {"name": "Anna"})]
        return Said(calls=calls) if seen.tools else Said('{"name": "Anna"}')

    provider.model = model
    runner = runner.with_options(temperature=0, top_k=5, max_tokens=900)
    assert await runner.create_object("Who?", Person) == Person(name="Anna")
    refusals = len(provider.refusals)
    assert await runner.create_object("Who?", Person) == Person(name="Anna")
    assert len(provider.refusals) == refusals
    assert "900" in str(provider.seen[-1].body)


@streamed_or_not
async def test_unfinished_replies_and_refusals_have_their_errors(provider, runner, streams):
    endings = {"length": TruncatedReplyError}
    if not isinstance(provider, Ollama):
        endings["refusal"] = RefusalError
    if streams:
        endings["cut"] = IncompleteReplyError
    for end, error in endings.items():
        provider.model = lambda _, end=end: Said("" if end == "refusal" else "Half of", end=end)
        with pytest.raises(error) as caught:
            await text_from(runner, streams)
        assert type(caught.value) is error

    def too_long(_):
        raise provider.overflow

    if provider.overflow:
        provider.model = too_long
        with pytest.raises(ContextOverflowError):
            await text_from(runner, streams)
    if provider.has_keys:
        with pytest.raises(ModelAuthenticationError):
            await text_from(runner.with_options(api_key="sk-wrong"), streams)


async def test_a_hosts_callbacks_see_every_call_and_change_nothing(provider, runner):
    class Listener(BaseCallbackHandler):
        def on_chat_model_start(self, *_, tags, **__):
            heard.append({"host", "nostream"} <= set(tags))

    async def node(_):
        texts.extend([await text_from(runner, streams) for streams in (False, True)])

    heard, texts, provider.model = [], [], lambda _: Said("Some text.")
    await node(None)
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    config = {"callbacks": [Listener()], "tags": ["host"]}
    assert [
        it async for it in graph.astream({"messages": []}, config, stream_mode="messages")
    ] == []
    assert (heard, texts) == ([True, True], ["Some text."] * 4)
    assert provider.seen[2:] == provider.seen[:2]


def test_one_ai_serves_many_event_loops_and_blocks_none(provider):
    provider.model = lambda _: Said("Hello.")
    ai = Ai(provider.options(max_retries=0))
    runner = ai.with_default_llm().with_temperature(1)
    with blockbuster_ctx("cuegraph"):
        texts = [asyncio.run(text_from(runner, streams)) for streams in (False, True)]
    assert [*texts, ai.wait(text_from(runner, False))] == ["Hello."] * 3
    ai.wait(ai.aclose())
