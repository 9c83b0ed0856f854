import asyncio
import logging
import socket
import traceback
from contextlib import aclosing

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from cuegraph import (
    Ai,
    ContextOverflowError,
    IncompleteReplyError,
    LimitExceededError,
    Limits,
    ModelAuthenticationError,
    ModelConnectionError,
    ModelError,
    ModelHttpError,
    ModelTimeoutError,
    RateLimitError,
    RefusalError,
    TruncatedReplyError,
)
from cuegraph.runtime import tracing
from cuegraph.runtime.budget import Budget
from support.openai_server import HANG, Failure, OpenAiServer, Reply

KEY = OpenAiServer.key
AT_ONCE = {"retry-after-ms": "1"}


async def as_text(runner):
    return await runner.generate_text("Hi")


async def as_stream(runner):
    return "".join([piece async for piece in runner.stream_text("Hi")])


async def as_object(runner):
    return await runner.create_object("Hi", list[int])


@pytest.mark.parametrize("ask", [as_text, as_stream, as_object])
@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        (Reply("[1]", finish_reason="length"), TruncatedReplyError, 1),
        (Reply(finish_reason="content_filter"), RefusalError, 1),
        (Failure(401, f"Incorrect API key provided: {KEY}"), ModelAuthenticationError, 1),
        (Failure(429, f"Slow down, {KEY}", AT_ONCE), RateLimitError, 3),
        (Failure(500, f"Broken by {KEY}", AT_ONCE), ModelHttpError, 3),
        (Failure(400, "Too long", code="context_length_exceeded"), ContextOverflowError, 1),
        (Failure(400, "the request exceeds the available context size"), ContextOverflowError, 1),
    ],
    ids=["length", "filter", "401", "429", "500", "overflow", "llama.cpp overflow"],
)
async def test_each_fault_has_its_error_and_a_bounded_cost(
    either, server, ask, reply, error, requests
):
    server.respond = lambda _: reply
    with pytest.raises(error) as caught:
        await ask(either)
    assert type(caught.value) is error
    assert len(server.requests) == requests
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


@pytest.mark.parametrize("ask", [as_text, as_object])
async def test_a_refusal_gives_its_reason(either, server, ask):
    server.add(Reply(refusal="I cannot help with that."))
    with pytest.raises(RefusalError, match="cannot help"):
        await ask(either)


async def test_a_streamed_refusal_and_an_empty_reply_are_errors(runner, server):
    server.add(Reply(refusal="I cannot help with that."), "<think>Hm</think> ")
    with pytest.raises(RefusalError):
        await as_stream(runner)
    with pytest.raises(IncompleteReplyError, match="empty"):
        await as_text(runner)


async def test_a_cut_stream_gives_its_text_and_then_an_error(either, server):
    server.add(Reply("Half an ans", cut=True))
    pieces = []
    with pytest.raises(IncompleteReplyError) as caught:
        async for piece in either.stream_text("Hi"):
            pieces.append(piece)
    assert "".join(pieces) == caught.value.text == "Half an ans"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "ending", ["", "data: [DONE]\n\n", 'data: {"error": {"message": "Out of memory"}}\n\n']
)
async def test_a_stream_that_ends_politely_without_a_finish_is_cut_too(either, server, ending):
    events = 'data: {"choices": [{"index": 0, "delta": {"content": "Half"}}]}\r\n\r\n' + ending
    server.add(Failure(200, body=events))
    with pytest.raises(IncompleteReplyError):
        await as_stream(either)


@pytest.mark.parametrize("ask", [as_text, as_stream])
async def test_a_hang_times_out_once_and_is_closed(either, server, ask):
    server.add("Warm", HANG)
    await ask(either)
    with pytest.raises(ModelTimeoutError, match=r"0\.5 seconds"):
        await ask(either.with_options(timeout=0.5))
    assert len(server.requests) == 2
    assert await asyncio.to_thread(server.requests[1].closed.wait, 10)


async def test_retry_after_is_honoured_and_counts_as_one_call(runner, server):
    server.add(Failure(429, headers={"Retry-After": "1"}), Failure(503, headers=AT_ONCE), "ok")
    budget = Budget(Limits())
    with budget.active():
        assert await as_text(runner) == "ok"
    assert server.requests[1].time - server.requests[0].time >= 1
    assert budget.usage.model_calls == 1


async def test_a_limit_that_waiting_cannot_outlast_is_raised_at_once(runner, server):
    server.add(Failure(429, headers={"Retry-After": "3600"}))
    with pytest.raises(RateLimitError) as caught:
        await as_text(runner)
    assert (len(server.requests), caught.value.retry_after) == (1, 3600)


@pytest.mark.parametrize("retries", [0, 4])
async def test_the_number_of_retries_can_be_set_for_a_call(either, server, retries):
    server.respond = lambda _: Failure(500, headers=AT_ONCE)
    with pytest.raises(ModelHttpError):
        await as_text(either.with_options(max_retries=retries))
    assert len(server.requests) == retries + 1


async def test_a_dropped_connection_is_tried_again(runner, server):
    server.add(Reply(cut=True), "ok")
    assert await as_text(runner) == "ok"


async def test_an_unreachable_endpoint_is_named(server):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with pytest.raises(ModelConnectionError, match=url):
            await as_text(Ai(server.options(base_url=url, max_retries=0)).with_default_llm())


@pytest.mark.parametrize("body", ["<html>Log in</html>", "[]", "7", '{"choices": []}'])
async def test_a_reply_from_something_else_points_at_the_base_url(runner, server, body):
    server.add(Failure(200, body=body))
    with pytest.raises(ModelError, match="base URL"):
        await as_text(runner)


async def test_a_redirect_is_not_followed(runner, server):
    with OpenAiServer("Got it") as other:
        server.add(Failure(307, headers={"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(ModelHttpError, match="307"):
            await as_text(runner)
    assert other.requests == []


async def test_no_key_is_in_a_repr_a_dump_or_a_log(server, caplog):
    caplog.set_level(logging.DEBUG)
    server.add(Failure(500, KEY, AT_ONCE), "ok")
    options = server.options()
    ai = Ai(options, roles={"writer": options})
    runner = ai.with_default_llm()
    await as_text(runner)
    shown = [
        options,
        options.model_dump(),
        options.model_dump_json(),
        ai,
        runner,
        runner.creating(int),
    ]
    assert KEY not in repr(shown) + str(options) + caplog.text


@pytest.mark.parametrize("ask", [as_text, as_stream])
async def test_cancelling_closes_the_request(either, server, ask):
    server.add(Reply("Some text", hang=True))
    task = asyncio.create_task(ask(either))
    request = await server.received()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(request.closed.wait, 10)


async def test_leaving_a_stream_closes_the_request(either, server):
    server.add(Reply("Some text", hang=True))
    async with aclosing(either.stream_text("Hi")) as pieces:
        await anext(pieces)
    assert await asyncio.to_thread(server.requests[0].closed.wait, 10)


async def test_usage_is_charged_to_the_budget_which_can_refuse_a_call(either, server):
    server.add(Reply("a", usage=(100, 7)), Reply("b", usage=(20, 3)), Reply("abcdef", usage=None))
    budget = Budget(Limits(model_calls=3))
    with budget.active():
        await as_text(either)
        await as_stream(either)
        assert (budget.usage.input_tokens, budget.usage.output_tokens) == (120, 10)
        await as_text(either)
        assert budget.usage.output_tokens == 12
        with pytest.raises(LimitExceededError):
            await as_text(either)
    assert len(server.requests) == 3


async def test_a_call_has_a_span_without_content(runner, server, monkeypatch):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr(tracing, "_tracer", provider.get_tracer("test"))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    server.add("Private")
    await as_stream(runner.with_temperature(0.5))
    (span,) = spans.get_finished_spans()
    assert (span.name, span.kind.name) == ("chat test", "CLIENT")
    assert dict(span.attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "test",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
        "gen_ai.response.finish_reasons": ("stop",),
    }
