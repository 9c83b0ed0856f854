"""A perfect model, which decides from the request alone and does not know who sent it.

It calls only tools that the request offers, with only values that the request holds. It makes
every call that is ready at once, and words the answer as soon as the request holds its facts.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from benchmarks.cost.billing import as_read
from benchmarks.cost.scenarios import QUESTIONS, SCENARIOS, Scenario, Value

Json = dict[str, Any]
CANNOT = "I cannot do that with what I was given."


class Call(NamedTuple):
    tool: str
    arguments: Json


class _NotOfferedError(Exception):
    pass


def respond(request: Json) -> str | list[Call]:
    """The next move: text for the user, or calls."""
    held = "\n".join(as_read(m) for m in request["messages"] if m["role"] != "assistant")
    offered = {t["function"]["name"]: t["function"]["parameters"] for t in request.get("tools", ())}
    scenario = next((s for s in SCENARIOS if s.messages[0] in held), None)
    if scenario is None:
        return CANNOT
    goals = [goal for goal in scenario.goals if not all(fact in held for fact in goal.facts)]
    if not goals:
        return scenario.answer

    wanted = [(goal.tool, goal.values) for goal in goals if goal.when in held]
    if scenario.shortcut in offered:
        wanted = [(scenario.shortcut, {})]
    calls: list[Call] = []
    try:
        for tool, own in wanted:
            for move in _towards(tool, {**scenario.values, **own}, offered, held):
                if isinstance(move, str):
                    return move
                if move not in calls:
                    calls.append(move)
    except _NotOfferedError:
        return _search(scenario, offered, request)
    return calls or CANNOT


def _towards(tool: str, values: Mapping[str, Value], offered: Json, held: str) -> list[Call | str]:
    """The call itself if it is ready; else the calls or questions that lead to its arguments."""
    if tool not in offered:
        raise _NotOfferedError
    schema = offered[tool]
    arguments: Json = {}
    first: list[Call | str] = []
    for name, field in schema["properties"].items():
        value = values[name]
        if value.seen_as in held:
            arguments[name] = value.value
        elif value.source:
            first += _towards(value.source, values, offered, held)
        elif name in schema.get("required", ()):
            if {"type": "null"} in field.get("anyOf", ()):  # a strict schema's optional field
                arguments[name] = None
            else:
                first.append(QUESTIONS[name])
    return first or [Call(tool, arguments)]


def _search(scenario: Scenario, offered: Json, request: Json) -> str | list[Call]:
    """One search, with words that find every tool that the whole scenario needs."""
    if not any(message.get("tool_calls") for message in request["messages"]):
        if "tool_search" in offered:
            return [Call("tool_search", {"query": scenario.search})]
        if "search_tools" in offered:
            return [Call("search_tools", {"queries": [scenario.search]})]
    return CANNOT
