"""The second looks: whether the user meant a value, and whether they agreed to a write.

A small model seldom declines by itself, so it also gets a look at its tools and at each passage.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import cast

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic_core import from_json, to_json

from cuegraph.ai import PromptRunner, ToolSpec
from cuegraph.knowledge import Hit
from cuegraph.tools import Context
from cuegraph.understanding.judgements import Agreement, Claim, Judgement
from cuegraph.understanding.odds import (
    judge_agreement,
    judge_chat,
    judge_passage,
    judge_tool,
    judge_value,
)
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.steering import with_steering
from cuegraph.understanding.step import as_sent, calls_natively, room_for_prompt

VALUES_QUESTION = """\
Call nothing now. Judge each line below: is it what the user meant, or does it follow from what \
they want? Reply with one word for each line, in order:
meant: it is.
wrong: the user spoke of this, but meant something else or was unclear.
unsaid: nothing was said that bears on this."""

AGREEMENT_QUESTION = """\
An assistant asked a user to confirm an action, and the user replied. Judge the reply, in one word:
agrees: a clear yes to doing it now, exactly as shown, and nothing more.
adds: such a yes, with a separate question or request.
other: anything else, such as a no, a change, a condition, a delay, a doubt or small talk."""


async def look_at_values(
    runner: PromptRunner, situation: Situation, specs: Sequence[ToolSpec], claims: Sequence[Claim]
) -> list[Judgement]:
    """One call for all the claims. It starts as the step did, so most of it is cached."""
    if await runner.gives_probabilities():
        return [await judge_value(runner, situation, specs, claim) for claim in claims]
    offered = with_steering(specs)
    lines = [VALUES_QUESTION, *(to_json(asdict(claim)).decode() for claim in claims)]
    messages = situation.messages(await room_for_prompt(runner, offered), check="\n".join(lines))
    native = as_sent(offered) if await calls_natively(runner) else []
    reply = await runner.offer_tools(messages, native)
    words = re.findall(r"\b(meant|wrong|unsaid)\b", reply.text.lower())
    return words if len(words) == len(claims) else ["wrong"] * len(claims)


def claims_in(prompt: str) -> list[Claim] | None:
    """The claims that a look's last message holds, for a scripted model. None if it is no look."""
    _, is_a_look, lines = prompt.rpartition(f"<check>\n{VALUES_QUESTION}\n")
    return [Claim(**from_json(line)) for line in lines.split("\n")[:-1]] if is_a_look else None


async def look_at_agreement(runner: PromptRunner, confirmation: str, reply: str) -> Agreement:
    """It sees the two messages alone, so no tool's result or document can sway it."""
    if await runner.gives_probabilities():
        return await judge_agreement(runner, confirmation, reply)
    exchange = to_json({"assistant": confirmation, "user": reply}).decode()
    verdict = await runner.offer_tools(
        [SystemMessage(AGREEMENT_QUESTION), HumanMessage(exchange)], []
    )
    word = verdict.text.lower().strip(" \n.*\"'`")
    return cast(Agreement, word) if word in ("agrees", "adds") else "other"


async def look_at_tools(
    runner: PromptRunner, situation: Situation, specs: Sequence[ToolSpec], called: Collection[str]
) -> bool:
    """Whether any tool is for such a request. One that was called may be just its first step."""
    if not await runner.gives_probabilities():
        return True
    for spec in sorted(specs, key=lambda spec: spec.name not in called):
        if await judge_tool(runner, situation, spec):
            return True
    return False


async def has_nothing_to_say(runner: PromptRunner, situation: Situation) -> bool:
    """Whether a question has found nothing. A small model would then answer it from memory."""
    if not situation.results or situation.has_findings or situation.from_memory:
        return False
    return await runner.gives_probabilities() and not await judge_chat(runner, situation.message)


async def look_at_passages(ctx: Context, query: str, hits: list[Hit]) -> list[Hit]:
    """Those that may answer, the likeliest first. It stops once it has enough."""
    runner = ctx.ai.with_default_llm()
    if not (hits and await runner.gives_probabilities()):
        return hits
    kept: dict[Hit, float] = {}
    for hit in hits:
        if sum(kept.values()) < 1 and (
            odds := await judge_passage(runner, ctx.earlier_messages, query, hit.text)
        ):
            kept[hit] = odds
    return sorted(kept, key=lambda hit: -kept[hit])
