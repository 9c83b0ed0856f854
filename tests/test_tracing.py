import asyncio
import json

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from cuegraph import Context, Plugin, build_graph
from cuegraph.runtime import tracing
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, OpenAiServer
from support.serving import say, serving

clinic = Plugin("clinic")
TURN = "invoke_agent cuegraph"


@clinic.tool
def lookup(patient: str, ctx: Context):
    """The user asks about a patient."""
    return ctx.wait(ctx.ai.with_default_llm().generate_text(f"Summarise {patient}"))


@clinic.tool
async def broken(patient: str):
    """The user asks for a patient's scan."""
    raise ValueError(f"No scan of {patient}")


SCRIPT = call(lookup, patient="SECRET-1"), "SECRET-2", "It is SECRET-C."


@pytest.fixture
def traces(monkeypatch):
    """A provider for one test, since OpenTelemetry's global one can be set only once."""
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    monkeypatch.setattr(tracing._tracer, "_real_tracer", None)
    monkeypatch.delenv(tracing.CONTENT_VARIABLE, raising=False)
    return exporter.get_finished_spans


def lineages(spans):
    """For each span, the names from its root down to it."""
    by_id = {span.context.span_id: span for span in spans}

    def lineage(span):
        return (*(lineage(by_id[span.parent.span_id]) if span.parent else ()), span.name)

    return sorted(map(lineage, spans))


def everything_in(spans):
    return "".join(span.to_json() for span in spans)


async def test_a_turn_holds_its_tools_and_model_calls_but_no_content(make_assistant, traces):
    with OpenAiServer(*SCRIPT) as server:
        assistant = make_assistant(clinic, server.options())
        with trace.get_tracer("host").start_as_current_span("request"):
            await assistant.ask("How is SECRET-1?", thread="t", user="SECRET-4")

    assert lineages(traces()) == [
        ("request",),
        ("request", TURN),
        ("request", TURN, "chat test"),
        ("request", TURN, "chat test"),
        ("request", TURN, "execute_tool lookup"),
        ("request", TURN, "execute_tool lookup", "chat test"),
    ]
    attributes = {span.name: span.attributes for span in traces()}
    assert attributes[TURN]["gen_ai.conversation.id"] == "t"
    assert attributes[TURN]["cuegraph.status"] == "answered"
    assert attributes["chat test"]["gen_ai.usage.input_tokens"] == 10
    assert "SECRET" not in everything_in(traces())
    assert server.key not in everything_in(traces())


async def test_failures_are_marked_without_their_messages(make_assistant, traces):
    with OpenAiServer(call(broken, patient="SECRET-1"), Failure(401, "SECRET-2")) as server:
        assistant = make_assistant(clinic, server.options())
        await assistant.ask("The scan of SECRET-1")
        await assistant.ask("How is SECRET-1?")

    failed = [span for span in traces() if span.status.status_code == trace.StatusCode.ERROR]
    assert [span.name for span in failed] == ["execute_tool broken", TURN, "chat test", TURN]
    assert failed[2].attributes["error.type"] == "ModelAuthenticationError"
    assert "SECRET" not in everything_in(traces())


@pytest.mark.parametrize("setting", ["false", "NO_CONTENT", "EVENT_ONLY"])
async def test_other_settings_keep_content_off_spans(make_assistant, traces, monkeypatch, setting):
    monkeypatch.setenv(tracing.CONTENT_VARIABLE, setting)
    await make_assistant(clinic, ScriptedModel(*SCRIPT)).ask("How is SECRET-1?")
    assert traces()
    assert "SECRET" not in everything_in(traces())


@pytest.mark.parametrize("setting", ["true", "SPAN_ONLY", "span_and_event"])
async def test_content_is_recorded_on_request(make_assistant, traces, monkeypatch, setting):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", setting)
    await make_assistant(clinic, ScriptedModel(*SCRIPT)).ask("How is SECRET-1?")

    found = {name: value for span in traces() for name, value in span.attributes.items()}
    assert (
        json.loads(found["gen_ai.input.messages"])[0]["parts"][0]["content"] == "How is SECRET-1?"
    )
    assert "It is SECRET-C." in found["gen_ai.output.messages"]
    assert json.loads(found["gen_ai.tool.call.arguments"]) == {"patient": "SECRET-1"}
    assert json.loads(found["gen_ai.tool.call.result"]) == "SECRET-2"


async def test_each_http_request_is_a_trace_of_its_own(make_assistant, traces):
    def respond(request):
        is_first = request.tools and "<results>" not in request.messages[-1].text
        return call(lookup, patient="SECRET-1") if is_first else "SECRET-2"

    async with serving(make_assistant(clinic, ScriptedModel(*[respond] * 15))) as client:
        await asyncio.gather(*(say(client, "How is SECRET-1?", f"t{n}") for n in range(5)))

    turns = [span for span in traces() if span.name == TURN]
    assert len({turn.context.trace_id for turn in turns}) == 5
    assert {names[0] for names in lineages(traces())} == {"POST /threads/{thread}/messages"}
    assert "SECRET" not in everything_in(traces())


async def test_the_bare_graph_traces_under_the_hosts_span(traces):
    graph = build_graph(clinic, model=ScriptedModel(*SCRIPT))
    with trace.get_tracer("host").start_as_current_span("request"):
        await graph.ainvoke({"messages": [("user", "How is SECRET-1?")]})
    assert ("request", "execute_tool lookup") in lineages(traces())
    assert {names[0] for names in lineages(traces())} == {"request"}
