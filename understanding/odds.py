"""The second looks on a server that gives token probabilities.

What a small model says of its own confidence is noise, but the odds of its next word are not. So
each look is a few worked examples and one question, answered by a single token.
"""

import math
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import regex
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolSpec
from cuegraph.runtime.text import clip
from cuegraph.understanding.judgements import Agreement, Claim, Judgement
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.schemas import described, slim
from cuegraph.understanding.trimming import verbatim

# Set on tuning conversations, with the default local model.
MEANT = 0.6
CONTRADICTED = 0.7
AGREED = 0.75
CERTAIN = 0.95
UNFIT = 0.65
USEFUL = 0.2
EXCHANGES = 6
_FIRST_SENTENCE = regex.compile(r".+?(?:[.!](?=\s+\S)|[。！](?=\S))")
_LOOKS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


async def judge_value(
    runner: PromptRunner, situation: Situation, specs: Sequence[ToolSpec], claim: Claim
) -> Judgement:
    spec = next((it for it in specs if it.name == claim.tool), None)
    fields = spec.parameters["properties"] if spec else {}
    values = claim.value if claim.field is None else {claim.field: claim.value}
    today = situation.now.date()
    facts = "; ".join(_fact(name, fields.get(name, {}), it, today) for name, it in values.items())
    if claim.field is None:
        facts = f"do “{claim.tool.replace('_', ' ')}” now. {facts}"
    odds = await _odds(runner, "value", conversation=_conversation(situation), claim=facts)
    if odds["Yes"] >= MEANT:
        return "meant"
    return "wrong" if odds["No"] >= CONTRADICTED else "unsaid"


async def judge_agreement(runner: PromptRunner, confirmation: str, reply: str) -> Agreement:
    """Two questions, since one alone lets through either small talk or "yes, if"."""
    case = {"confirmation": confirmation, "reply": reply}
    approves = (await _odds(runner, "approval", **case))["Yes"]
    # A question after the yes distracts it. The second look still reads the whole reply.
    if approves < CERTAIN and (first := _FIRST_SENTENCE.match(reply)):
        alone = await _odds(runner, "approval", confirmation=confirmation, reply=first[0])
        approves = max(approves, alone["Yes"])
    if approves < AGREED:
        return "other"
    odds = await _odds(runner, "reservations", **case)
    if approves * odds["Plain"] >= AGREED:
        return "agrees"
    return "adds" if approves * (odds["Plain"] + odds["Also"]) >= AGREED else "other"


async def judge_tool(runner: PromptRunner, situation: Situation, spec: ToolSpec) -> bool:
    """A general tool says what it is for in its choices."""
    summary = replace(spec, description=clip(spec.description.partition("\n\n")[0], 400))
    fields = slim(spec).parameters.get("properties", {}).values()
    choices = dict.fromkeys(str(it) for field in fields for it in field.get("enum", ()) if it)
    covers = f" It covers: {clip(', '.join(choices), 300)}" if choices else ""
    tool = f"{spec.name}: {described(summary)}{covers}"
    odds = await _odds(runner, "tool", conversation=_conversation(situation), tool=tool)
    return odds["No"] < UNFIT


async def judge_chat(runner: PromptRunner, message: str) -> bool:
    odds = await _odds(runner, "chat", message=message)
    return odds["Chat"] > odds["Facts"]


async def judge_giving_up(runner: PromptRunner, situation: Situation) -> bool:
    """A small model also drops a request that the user only corrects."""
    question = situation.history[-1]["replied"][-300:] if situation.history else ""
    odds = await _odds(runner, "giving_up", question=question, reply=situation.message)
    return odds["Stop"] >= odds["Other"]


async def judge_change_told(runner: PromptRunner, text: str) -> bool:
    """Whether the text says that a change was made."""
    odds = await _odds(runner, "change_told", text=clip(text, 1_000))
    return odds["Yes"] > odds["No"]


async def judge_passage(
    runner: PromptRunner, earlier: Sequence[str], message: str, passage: str
) -> float:
    """The odds that it answers the message, or 0 if they are too poor to count."""
    before = " | ".join(clip(it, 300) for it in earlier[-2:]) or "(none)"
    odds = await _odds(runner, "passage", earlier=before, passage=passage, message=message)
    return odds["Yes"] if odds["Yes"] >= USEFUL else 0


def _conversation(situation: Situation) -> str:
    history = situation.history[-EXCHANGES:]
    lines = [f"User: {clip(exchange['said'], 600)}" for exchange in history]
    if situation.is_a_reply and history:  # "yes" or "the second" means nothing without its question
        lines.append(f"Assistant: {history[-1]['replied'][-300:]}")
    return "\n".join([*lines, f"User: {situation.message}"])


async def _odds(runner: PromptRunner, name: str, **case: str) -> dict[str, float]:
    look = _LOOKS[name]
    messages: list[BaseMessage] = [SystemMessage(look["rules"])]
    for example in look["examples"]:
        messages += [HumanMessage(look["question"].format(**example)), AIMessage(example["answer"])]
    messages.append(HumanMessage(look["question"].format(**case)))
    reply = await runner.complete(
        messages, max_tokens=1, temperature=0, logprobs=True, top_logprobs=20
    )
    odds = dict.fromkeys(look["answers"], 0.0)
    for candidate in reply.logprobs[0]["top_logprobs"] if reply.logprobs else ():
        start = candidate["token"].strip().capitalize()
        if len(words := [word for word in odds if word.startswith(start)]) == 1:
            odds[words[0]] += math.exp(candidate["logprob"])
    return odds


def _fact(name: str, schema: dict[str, Any], value: Any, today: date) -> str:
    subject = name.replace("_", " ")
    if description := schema.get("description"):
        subject += f" ({clip(description, 120).rstrip('.')})"
    return f"{subject}: {_spelled_out(value, today)}"


def _spelled_out(value: Any, today: date) -> str:
    """A date or a time in the ways that people say it, so that the model only has to compare."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and len(value) >= len("00:00"):
        with suppress(ValueError):
            return (
                _day(date.fromisoformat(value), today)
                if "-" in value
                else _clock(time.fromisoformat(value))
            )
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            return f"{_day(moment.date(), today)}, {_clock(moment.time())}"
    return verbatim(value)


def _day(day: date, today: date) -> str:
    ahead = (day - today).days
    near = {-1: "yesterday", 0: "today", 1: "tomorrow", 2: "the day after tomorrow"}.get(ahead)
    relations = [near or f"next {day:%A}"] if -1 <= ahead <= 7 else []
    if (day.year, day.month) == (today.year, today.month):
        relations.append(f"day {day.day} of this month")
    relation = ", ".join(relations) or f"today is {today:%B} {today.day}, {today.year}"
    return f"{day:%A, %B} {day.day}, {day.year} ({relation})"


def _clock(clock: time) -> str:
    return f"{clock:%H:%M} ({clock.hour % 12 or 12}:{clock:%M %p})"
