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
from cuegraph.nodes.understanding.answers.candidates import find_candidates
from cuegraph.nodes.understanding.answers.prompted import fill_in, values_in
from cuegraph.nodes.understanding.answers.questions import OpenQuestion, purpose_of
from cuegraph.nodes.understanding.check import Evidence, check_arguments
from cuegraph.nodes.understanding.fields import telling
from cuegraph.nodes.understanding.language import vocabulary
from cuegraph.nodes.understanding.language.passage import Passage
from cuegraph.nodes.understanding.language.text import Words, any_of
from cuegraph.nodes.understanding.routing import Router
from cuegraph.nodes.understanding.routing.native import _slim as slim

__all__ = ["OpenQuestion", "Reading", "read_reply"]

_NO_FIELDS = {"type": "object", "properties": {}}
_GIVE_UP = ToolSpec("drop_open_request", "The user no longer wants the open request.", _NO_FIELDS)
_AGREE = ToolSpec("confirm_open_request", "The user agrees to it exactly as it is.", _NO_FIELDS)
_RULES = (
    "You asked the user a question about an open request to {tool}, which so far has {known}. "
    "If the reply answers or corrects it, call {tool} with only the new values, in the fields' "
    "units. For a different request, call its tools. Never guess. Today is {today:%a %Y-%m-%d}."
)
_ASKING = re.compile(rf"^\W*{any_of(vocabulary.QUESTION_WORDS)}(?! about\b)|[吗呢]|什么|怎么")
_UNSURE = re.compile(any_of(vocabulary.UNSURE))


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
        calls = await router.request(runner, [asked.spec, *others], reply, today=today)
    if calls is None:
        calls = await _by_prompt(runner, evidence.latest, asked)

    own = next((call for call in calls if call.name == asked.spec.name), None)
    values, unclear = _checked(own.arguments if own else {}, asked, evidence)
    called, offered = {call.name for call in calls}, {spec.name for spec in [asked.spec, *others]}
    unchanged = not values and not unclear
    agrees = _AGREE.name in called and asked.field is None and _only_agrees(evidence.latest, asked)
    return Reading(
        values=values,
        other=[call for call in calls if call is not own and call.name in offered],
        abandoned=unchanged and _GIVE_UP.name in called,
        confirmed=True
        if unchanged and agrees and called <= {_AGREE.name, asked.spec.name}
        else None,
        unclear=unclear,
    )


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
    completion = await _offer(runner, [*prompt, HumanMessage(reply)], specs)
    return completion.calls or [ToolCall(asked.spec.name, values_in(completion.text))]


async def _offer(runner, prompt, specs):
    if hasattr(runner, "offer_tools"):
        return await runner.offer_tools(prompt, specs)
    return await (await runner._endpoint()).complete(await runner._request(prompt, specs))


async def _by_prompt(runner: PromptRunner, said: Passage, asked: OpenQuestion) -> list[ToolCall]:
    candidates = find_candidates(said, asked)
    values = await fill_in(runner, said.text, asked, candidates) if candidates.open else {}
    # A small model says yes to anything, so here only the user's own yes confirms.
    agrees = said.words[:1] and said.words[0] in vocabulary.YES - vocabulary.MILD
    verdict = [ToolCall(_AGREE.name)] if agrees and not _new_words(said, asked) else []
    return [ToolCall(asked.spec.name, values | candidates.settled), *verdict]


def _new_words(said: Passage, asked: OpenQuestion) -> set[str]:
    """The words of the reply that are not from the request or the question."""
    old = Words(f"{asked.purpose.text} {asked.text} {asked.known} {' '.join(asked.fields)}")
    words = telling(said.distinct) - vocabulary.CARRIERS - vocabulary.YES - vocabulary.POLITE
    return {word for word in words if not old.relatives(word)}


def _is_another_request(said: Passage, asked: OpenQuestion, others: list[ToolSpec]) -> bool:
    """Whether the reply asks something, or speaks more of another tool than of this one."""
    if _ASKING.search(said.folded):
        return True
    words = _new_words(said, asked)
    about_this = len(telling(said.distinct) - vocabulary.CARRIERS - words)
    return any(
        sum(bool(purpose.relatives(word)) for word in words) > about_this
        for purpose in map(purpose_of, others)
    )


def _only_agrees(said: Passage, asked: OpenQuestion) -> bool:
    """Whether nothing in the reply could be a change that the model has missed."""
    known = Passage(f"{asked.known} {asked.text}", said.today, said.locale)
    hedged = not said.distinct.isdisjoint(vocabulary.DOUBTS | vocabulary.NEGATIONS)
    same = said.numbers_by_value.keys() <= known.numbers_by_value.keys()
    return said.plain and same and not hedged and not said.fractions and not said.calendar_dates


def _checked(
    arguments: dict[str, Any], asked: OpenQuestion, evidence: Evidence
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The supported values that are new, and the fields that are left in doubt."""
    known = {name: value for name, value in asked.known.items() if name != asked.field}
    new = {
        name: value
        for name, value in arguments.items()
        if name in asked.fields and value is not None and not _same(value, known.get(name))
    }
    if asked.field in new and asked.options:
        labels = (one.label for one in asked.options if _same(new[asked.field], one.value))
        new[asked.field] = next(labels, new[asked.field])
    if asked.field in new and _shrugs(evidence.latest, new[asked.field]):
        del new[asked.field]

    def check(required: Sequence[str]) -> Any:
        schema = asked.spec.parameters | {"properties": asked.properties, "required": required}
        return check_arguments(schema, new, evidence, purpose=asked.purpose.text)

    # The question bears on its own choice; any other needs the reply to bear on it.
    supported = check(
        [name for name in asked.fields if name != asked.field or not _is_a_choice(asked)]
    )
    values = {k: v for k, v in supported.values.items() if not _same(v, known.get(k))}
    if asked.options and asked.field in values:
        label = values[asked.field]
        values[asked.field] = next(one.value for one in asked.options if one.label == label)
    rejected = [name for name in new if name not in supported.values and name != asked.field]
    doubted = set(check([]).unclear) if rejected else set()
    return values, tuple(name for name in rejected if name in known or name in doubted)


def _is_a_choice(asked: OpenQuestion) -> bool:
    own = asked.fields.get(asked.field or "")
    return own is not None and (own.closed or own.types == {"boolean"})


def _same(value: Any, other: Any) -> bool:
    return other is not None and (value == other or str(value).casefold() == str(other).casefold())


def _shrugs(said: Passage, value: Any) -> bool:
    """ "I don't know" is no answer, unless the choice made of it says just that."""
    return bool(_UNSURE.search(said.folded)) and not _UNSURE.search(Words(str(value)).folded)
