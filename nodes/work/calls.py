"""Calls whose values are valid."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.inquiries import invalid_value
from cuegraph.state.work import Call, Task
from cuegraph.tools.linking import LinkedTool


async def valid_call(
    tool: LinkedTool, values: Mapping[str, Any], turn: ActiveTurn, *, unclear: Collection[str] = ()
) -> Call:
    """A call with the values that validate. The others become questions that give the reason."""
    problems = await find_problems(tool, values, values, turn)
    return Call(
        tool=tool.name,
        arguments={name: value for name, value in values.items() if name not in problems},
        role="always" if tool.declared.always else "routed",
        unclear={**dict.fromkeys(unclear, ""), **problems},
    )


async def unrouted_call(tool: LinkedTool, message: str, turn: ActiveTurn) -> Call:
    """A call that no model made. A query field, which the model would word, is the message."""
    queries = {name: message for name, field in tool.call_fields.items() if field.is_query}
    return await valid_call(tool, queries, turn)


async def with_always(calls: list[Call], task: Task, turn: ActiveTurn) -> list[Call]:
    """These calls, and one for each `always` tool that they lack."""
    taken = {*task["ancestors"], *(call["tool"] for call in calls)}
    left = [
        tool
        for name, tool in turn.setup.registry.always.items()
        if name not in taken and tool.needs.isdisjoint(task["ancestors"])
    ]
    return [*calls, *[await unrouted_call(tool, task["prompt"], turn) for tool in left]]


async def find_problems(
    tool: LinkedTool, arguments: Mapping[str, Any], changed: Collection[str], turn: ActiveTurn
) -> dict[str, str]:
    """Why each of the `changed` values cannot stand, in words for the user."""
    problems = {}
    for link in tool.links:
        touched = [name for name, to in link.names.items() if to in changed]
        found = await find_problems(link.tool, link.arguments(arguments), touched, turn)
        problems.update({link.names[name]: reason for name, reason in found.items()})
    own = tool.own(arguments)
    if suspects := [name for name in own if name in changed]:
        with suppress(Exception):  # a broken validator breaks again in the tool's node, which tells
            async with asyncio.timeout(tool.declared.timeout or turn.setup.limits.tool_seconds):
                validated = await tool.request.validate(own, turn.setup.ai)
            for name, problem in validated.problems.items():
                culprit = tool.request.fields[name if name in suspects else suspects[-1]]
                problems[culprit.name] = invalid_value(culprit, problem, turn.phrases)
    return problems
