"""The cost benchmark's model cannot be fooled, and cuegraph's calls and tokens stay in bounds."""

import pytest

from benchmarks.cost.billing import PrefixCache, billed
from benchmarks.cost.catalog import other_tools
from benchmarks.cost.contenders import LARGE, SMALL, Contender, Setup, with_cuegraph
from benchmarks.cost.model import CANNOT, Call, respond
from benchmarks.cost.scenarios import BY_NAME, QUESTIONS
from benchmarks.cost.server import serving
from benchmarks.cost.worker import Orders


def request(scenario, *results, required=True, **tools):
    schemas = {
        name: {"properties": {field: {} for field in fields}, "required": fields * required}
        for name, fields in tools.items()
    }
    return {
        "messages": [
            {"role": "user", "content": BY_NAME[scenario].messages[0]},
            *({"role": "tool", "content": result} for result in results),
        ],
        "tools": [{"function": {"name": n, "parameters": s}} for n, s in schemas.items()],
    }


def test_the_model_calls_only_what_is_offered():
    assert respond(request("S1", get_order=["order_number"])) == CANNOT
    assert respond(request("S1", get_gift_card=["code"])) == [
        Call("get_gift_card", {"code": "GC-4471-9020"})
    ]


def test_the_model_words_only_facts_that_the_request_holds():
    assert respond(request("S1", "37.25")) == CANNOT
    assert respond(request("S1", "37.25 until 2028-06-30")) == BY_NAME["S1"].answer


def test_the_model_fetches_values_first_and_in_parallel():
    tools = {
        "get_order": ["order_number"],
        "track_shipment": ["tracking"],
        "get_return_policy": ["category"],
        "quote_refund": ["paid", "delivered_on", "return_days", "fee"],
    }
    assert [call.tool for call in respond(request("S2", **tools))] == ["get_order"]
    calls = respond(request("S2", "84.9 lighting PX77120", **tools))
    assert [call.tool for call in calls] == ["track_shipment", "get_return_policy"]


def test_the_model_asks_only_for_what_a_schema_requires():
    tools = {"quote_collection": list(QUESTIONS)}
    assert respond(request("S3", **tools)) == QUESTIONS["weight"]
    assert respond(request("S3", required=False, **tools)) == [Call("quote_collection", {})]


def test_a_skipped_question_or_a_cut_list_fails_the_check():
    with pytest.raises(AssertionError):
        BY_NAME["S3"].check([BY_NAME["S3"].answer] * 4)
    with pytest.raises(AssertionError):
        BY_NAME["S4"].check([BY_NAME["S4"].answer.rpartition("\n")[0]])


def test_the_catalog_repeats_no_name():
    assert len({tool.__name__ for tool in other_tools(1000)}) == 1000


async def test_nine_calls_suffice_and_a_large_catalog_adds_no_wait(tmp_path):
    readings = {}
    with serving(respond) as server:
        for tools in (SMALL, LARGE):
            setup = Setup(Contender("cuegraph", tools), server.url, tmp_path / str(tools), False)
            async with with_cuegraph.start(setup) as ask:
                await Orders(ask).each_once()
            readings[tools] = server.meter()
    assert readings[SMALL]["calls"] == readings[LARGE]["calls"] == 9
    assert readings[LARGE]["seconds"] <= readings[SMALL]["seconds"]  # simulated, from tokens


def test_only_a_prefix_that_was_read_before_is_billed_at_a_tenth():
    def prompt(*texts):
        return {"messages": [{"role": "user", "content": text * 1272} for text in texts]}

    cache = PrefixCache()
    assert cache.read(prompt("a", "b")) == (640, 0)
    assert cache.read(prompt("a", "c")) == (640, 320)
    assert cache.read(prompt("c", "b")) == (640, 0)
    assert billed(640, 320, 10) == 320 + 32 + 40
