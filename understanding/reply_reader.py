"""Reading a reply that is more than a bare answer, with at most one model call."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec, ToolsUnsupportedError
from cuegraph.understanding.answers.bare import says_yes, wavers
from cuegraph.understanding.answers.candidates import find_candidates
from cuegraph.understanding.answers.checking import checked_answer
from cuegraph.understanding.answers.prompted import fill_in, values_in
from cuegraph.understanding.answers.questions import OpenQuestion, purpose_of
from cuegraph.understanding.check import Evidence
from cuegraph.understanding.fields import telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import any_of
from cuegraph.understanding.routing import Router
from cuegraph.understanding.routing.schemas import slim
from cuegraph.understanding.support.choices import is_a_switch, naming

__all__ = ["OpenQuestion", "Reading", "read_reply"]

_NO_FIELDS = {"type": "object", "properties": {}}
_GIVE_UP = ToolSpec("drop_open_request", "The user no longer wants the open request.", _NO_FIELDS)
_AGREE = ToolSpec("confirm_open_request", "The user agrees to it exactly as it is.", _NO_FIELDS)
_VERDICTS = (_GIVE_UP.name, _AGREE.name)
_RULES = (
    "You asked the user a question about an open request to {tool}, which so far has {known}. "
    "If the reply answers or corrects it, call {tool} with only the new values, in the fields' "
    "units. For a different request, call its tools. Never guess. Today is {today:%a %Y-%m-%d}."
)
_ASKING = re.compile(rf"^\W*{any_of(vocabulary.QUESTION_WORDS)}(?! about\b)|[吗呢]|什么|怎么")
_HEDGES = vocabulary.DOUBTS | vocabulary.NEGATIONS | vocabulary.CONTRASTS | vocabulary.CORRECTING
_REFUSING = re.compile(rf"\W*{any_of(vocabulary.NO)}\s*[,.!]")


@dataclass(frozen=True)
class Reading:
    """`values` are checked and new; `other` calls are for a different request, and unchecked.

    `unclear` names the fields that the reply bears on, but gives no supported value for.
    """

    values: dict[str, Any] = field(default_factory=dict)
    other: list[ToolCall] = field(default_factory=list)
    abandoned: bool = False
    confirmed: bool | None = None
    unclear: tuple[str, ...] = ()


async def read_reply(
    router: Router,
    runner: PromptRunner,
    reply: str,
    *,
    asked: OpenQuestion,
    history: Sequence[BaseMessage] = (),
    today: date,
    locale: str | None = None,
) -> Reading:
    """What the reply means for the open question."""
    evidence = _evidence(reply, asked, history, today, locale)
    others = [spec for spec in await router.shortlist(reply) if spec.name != asked.spec.name]
    calls = None
    if await runner.has_native_tools():
        with suppress(ToolsUnsupportedError):
            calls = await _natively(runner, reply, asked, others, history, today)
    if calls is None and _is_another_request(evidence.latest, asked, others):
        calls = await router.route(runner, reply, today=today)
    if calls is None:
        calls = await _by_prompt(runner, evidence.latest, asked)

    own = next((call for call in calls if call.name == asked.spec.name), None)
    values, unclear = checked_answer(own.arguments if own else {}, asked, evidence)
    other = [call for call in calls if call is not own and call.name not in _VERDICTS]
    if values or unclear:
        return Reading(values, other, unclear=unclear)
    called = {call.name for call in calls}
    confirmed = None
    if asked.field is None and not other:
        confirmed = _verdict(evidence.latest, asked, model_agrees=_AGREE.name in called)
    return Reading(other=other, abandoned=_GIVE_UP.name in called, confirmed=confirmed)


def _evidence(
    reply: str, asked: OpenQuestion, history: Sequence[BaseMessage], today: date, locale: str | None
) -> Evidence:
    """The reply alone, unless it points back: "the same as the start date"."""
    evidence = Evidence(message=reply, today=today, locale=locale)
    if not evidence.latest.distinct.isdisjoint(vocabulary.POINTING_BACK):
        evidence.earlier = [one.text for one in history if isinstance(one, HumanMessage)]
        evidence.returned = [json.dumps(asked.known, ensure_ascii=False)]
    return evidence


async def _natively(
    runner: PromptRunner,
    reply: str,
    asked: OpenQuestion,
    others: list[ToolSpec],
    history: Sequence[BaseMessage],
    today: date,
) -> list[ToolCall]:
    known = json.dumps(asked.known, ensure_ascii=False)
    rules = _RULES.format(tool=asked.spec.name, known=known, today=today)
    # The question is the last thing that the user saw, though it may not be in the history.
    seen = bool(history) and asked.text in history[-1].text
    prompt = [SystemMessage(rules if seen else f"{rules} You asked: {asked.text}"), *history]
    schema = asked.spec.parameters | {"properties": asked.properties}
    asking = ToolSpec(asked.spec.name, asked.spec.description, schema)
    verdicts = [_GIVE_UP] if asked.field else [_GIVE_UP, _AGREE]
    specs = [*map(slim, [asking, *others]), *verdicts]
    completion = await runner.offer_tools([*prompt, HumanMessage(reply)], specs)
    return completion.calls or [ToolCall(asked.spec.name, values_in(completion.text))]


async def _by_prompt(runner: PromptRunner, said: Passage, asked: OpenQuestion) -> list[ToolCall]:
    candidates = find_candidates(said, asked)
    values = await fill_in(runner, said.text, asked, candidates) if candidates.open else {}
    # A small model says yes to anything, so here only the user's own yes confirms.
    agrees = not (vocabulary.YES - vocabulary.MILD).isdisjoint(said.words[:1])
    verdict = [ToolCall(_AGREE.name)] if agrees and not asked.new_words(said) else []
    return [ToolCall(asked.spec.name, values | candidates.settled), *verdict]


def _is_another_request(said: Passage, asked: OpenQuestion, others: list[ToolSpec]) -> bool:
    """Whether the reply asks something, or speaks more of another tool than of this one."""
    if _ASKING.search(said.folded):
        return True
    words = asked.new_words(said)
    about_this = len(telling(said.distinct) - vocabulary.CARRIERS - words)
    return any(
        sum(bool(purpose.relatives(word)) for word in words) > about_this
        for purpose in map(purpose_of, others)
    )


def _verdict(said: Passage, asked: OpenQuestion, *, model_agrees: bool) -> bool | None:
    """A write is confirmed only if nothing in the reply could be a change that went unnoticed."""
    if _REFUSING.match(said.folded):
        return False if not asked.new_words(said) - vocabulary.NO - vocabulary.WRONG else None
    shown = Passage(f"{asked.known} {asked.text}", said.today, said.locale)
    changes = (
        not said.numbers_by_value.keys() <= shown.numbers_by_value.keys()
        or not said.distinct.isdisjoint(_HEDGES | vocabulary.DELAYS)
        or _ASKING.search(said.folded)
        or said.asks_for_a_part
        or said.calendar_dates
        or _names_another_choice(said, asked)
    )
    clear = says_yes(said) and said.plain and not wavers(said.text)
    return True if model_agrees and clear and not changes else None


def _names_another_choice(said: Passage, asked: OpenQuestion) -> bool:
    return any(
        choice != asked.known.get(name) and not is_a_switch(choice) and naming(choice, one, said)
        for name, one in asked.fields.items()
        for choice in one.choices
    )
