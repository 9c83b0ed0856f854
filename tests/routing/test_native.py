"""Routing on an endpoint that has its own tool calling."""

import json
from datetime import date
from typing import Annotated, Literal

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from pydantic import BaseModel

from cuegraph import Ai, Inferred, Plugin, Result
from cuegraph.ai import ToolSpec
from cuegraph.ai.embeddings import Embeddings
from cuegraph.testing import ScriptedModel, call
from cuegraph.understanding.routing import Router
from support.openai_server import OpenAiServer

TODAY = date(2030, 1, 1)
NAMED = [
    ToolSpec("weather", "The forecast for a city.", {}),
    ToolSpec("CancelOrder", "", {}),
    ToolSpec("balance", "", {}, examples=("How much money do I have?",)),
    ToolSpec("szamla", "A számla letöltése.", {}),
    ToolSpec("kuaidi", "查询快递的物流状态", {}),
]


def catalog(size):
    return [*(ToolSpec(f"gauge_{n}", f"Reads gauge g{n}.", {}) for n in range(size)), *NAMED]


def names(specs):
    return [spec.name for spec in specs]


def turns(*said):
    return [one for text in said for one in (HumanMessage(text), AIMessage("Here you are."))]


class Node(BaseModel):
    label: str
    children: list["Node"] = []


async def test_the_model_sees_only_what_it_needs(make_assistant):
    plugin = Plugin("p")

    @plugin.tool(examples=["Find a title"])
    def find(
        query: Annotated[str, Inferred],
        title: str,
        tree: Node | None = None,
        default: Literal["a", "b"] = "a",
    ) -> Result:
        """Finds things."""

    with OpenAiServer("Nothing fits.") as server:
        reply = await make_assistant([plugin], server.options()).ask("Hello")
    assert (reply.status, len(server.requests)) == ("declined", 1)
    [tool] = server.requests[0].body["tools"]
    schema = tool["function"]["parameters"]
    assert tool["function"]["description"] == "Finds things. Examples: Find a title"
    assert schema["required"] == ["query"]
    assert schema["properties"]["title"] == {"type": "string"}
    assert schema["properties"]["default"] == {"enum": ["a", "b"], "type": "string"}
    assert "label" in schema["properties"]["tree"]["properties"]
    assert not any(noise in json.dumps(schema) for noise in ("$ref", "null", "x-inferred"))


async def test_a_small_catalog_goes_whole_behind_a_stable_prefix():
    model, router = ScriptedModel([], []), Router(catalog(15))
    for message in ("The weather, please", "Something else"):
        await router.route(Ai(model).with_default_llm(), message, today=TODAY)
    first, second = model.requests
    assert first.tools == second.tools == names(catalog(15))
    assert first.messages[0] == second.messages[0]


async def test_a_large_catalog_costs_no_more_than_a_small_one():
    model = ScriptedModel([call("weather")])
    calls = await Router(catalog(1_000)).route(Ai(model).with_default_llm(), "weather", today=TODAY)
    assert calls == [call("weather")]
    assert "weather" in model.requests[0].tools
    assert len(model.requests[0].tools) < 20


@pytest.mark.parametrize(("size", "offered"), [(50, 55), (500, 128)])
async def test_a_message_that_shares_no_word_gets_all_the_tools_that_fit(size, offered):
    model = ScriptedModel([])
    await Router(catalog(size)).route(Ai(model).with_default_llm(), "Esik Győrben?", today=TODAY)
    assert len(model.requests[0].tools) == offered


async def test_nothing_on_offer_costs_no_call():
    runner = Ai(ScriptedModel()).with_default_llm()
    assert await Router(NAMED).route(runner, "weather", among=(), today=TODAY) == []


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Any forecasts for Oslo?", ["weather"]),
        ("I am cancelling my orders", ["CancelOrder"]),
        ("Is there any money left?", ["balance"]),
        ("Hol találom a számláimat?", ["szamla"]),
        ("我的快递到哪里了", ["kuaidi"]),
        ("Read gauges g1, g2, g3, g4, g5, g6, g7, g8, g9 and then the city forecast", ["weather"]),
    ],
)
async def test_the_shortlist_needs_no_download(message, wanted):
    assert set(wanted) <= set(names(await Router(catalog(200)).shortlist(message, size=6)))


@pytest.mark.parametrize("earlier", [["Weather in Paris?"], ["Weather in Paris?", "And in Rome?"]])
async def test_a_follow_up_keeps_its_tool(earlier):
    router = Router(catalog(200))
    assert "weather" not in names(await router.shortlist("and for Berlin?"))
    assert "weather" in names(await router.shortlist("and for Berlin?", history=turns(*earlier)))


async def test_among_limits_the_shortlist():
    among = names(catalog(30))[:-5]
    assert set(names(await Router(catalog(30)).shortlist("weather", among=among))) < set(among)


async def test_embeddings_find_a_tool_that_shares_no_word():
    def embed(text):
        return [1.0, 0.0] if "umbrella" in text or "forecast" in text else [0.0, 1.0]

    with OpenAiServer(embed=embed) as server:
        router = Router(catalog(25), embeddings=Embeddings("any", server.url, server.key))
        assert names(await router.shortlist("Do I need an umbrella?", size=1)) == ["weather"]
        before = len(server.embedding_requests)
        await router.shortlist("Another umbrella", size=1)
        assert len(server.embedding_requests) == before + 1
