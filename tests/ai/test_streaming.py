import asyncio
import random
from itertools import pairwise

import pytest
from langgraph.graph import START, MessagesState, StateGraph

from cuegraph import Ai
from cuegraph.ai.thinking import ThinkingFilter
from cuegraph.testing import ScriptedModel
from support.openai_server import Reply

THINKING = [
    ("\n<think>a < b, </thin k></think>\n\nAnswer <b>bold</b>", "Answer <b>bold</b>"),
    ("<think>1</think><think>2</think>One <think>3</think>two <", "One two <"),
    ("Models write <think> before they reason.", "Models write <think> before they reason."),
    ("[1] says <think>hm</think>so", "[1] says so"),
    ("<think>never ends", ""),
]


def split(rng, whole):
    cuts = sorted(rng.choices(range(len(whole)), k=rng.randrange(len(whole))))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]


@pytest.mark.parametrize(("reply", "shown"), THINKING)
def test_thinking_is_removed_wherever_the_pieces_break(reply, shown):
    rng = random.Random(1)
    for _ in range(200):
        thinking = ThinkingFilter()
        assert "".join(map(thinking.feed, split(rng, reply))) + thinking.finish() == shown


def test_thinking_that_the_template_opened_waits_for_its_closing_tag():
    rng = random.Random(1)
    for reply, shown in [
        ("Hm, a < b.\n</think>\n\nSo b.", "So b."),
        ("No thought.", "No thought."),
    ]:
        for _ in range(100):
            thinking, pieces = ThinkingFilter(maybe_open=True), filter(None, split(rng, reply))
            assert "".join(map(thinking.feed, pieces)) + thinking.finish() == shown


async def test_thinking_never_reaches_the_reader(either, server):
    server.add(Reply(pieces=["<th", "ink>secret</th", "ink>\n", "Hel", "lo"], pause=0.002))
    assert "".join([piece async for piece in either.stream_text("Hi")]) == "Hello"


async def test_hundreds_of_streams_run_at_once_without_mixing(runner, server):
    everyone = asyncio.Event()

    async def echo(request):
        if len(server.requests) == 500:
            everyone.set()
        await everyone.wait()
        return f"{request.text} " * 5

    async def read(number):
        return "".join([piece async for piece in runner.stream_text(str(number))])

    server.respond = echo
    async with asyncio.timeout(60):
        texts = await asyncio.gather(*map(read, range(500)))
    assert texts == [f"{number} " * 5 for number in range(500)]


async def test_no_token_leaks_into_a_graphs_message_stream():
    runner = Ai(ScriptedModel("private one", "private two")).with_default_llm()

    async def node(_):
        seen.append(await runner.generate_text("Hi"))
        seen.extend([piece async for piece in runner.stream_text("Hi")])

    seen = []
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    assert [item async for item in graph.astream({"messages": []}, stream_mode="messages")] == []
    assert seen == ["private one", "private ", "two"]
