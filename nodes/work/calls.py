"""From the model's proposals to calls whose every value is supported and valid."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cuegraph.ai.calls import ToolCall
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.state.chat import Call, Exchange, Role
from cuegraph.tools.linking import LinkedTool
from cuegraph.understanding.check import Checked, Evidence, check_arguments


async def evidence_for(message: str, history: Sequence[Exchange], turn: LiveTurn) -> Evidence:
    """What a value may rest on. The model's own earlier words are left out.

    Call it after the model, whose first reply may show that it has no native tools.
    """
    return Evidence(
        message=message,
        earlier=[exchange["said"] for exchange in history],
        returned=[exchange["returned"] for exchange in history if exchange["returned"]],
        today=turn.today,
        locale=turn.setup.locale,
        capable_model=await turn.setup.ai.with_default_llm().has_native_tools(),
    )


def supported(tool: LinkedTool, arguments: Mapping[str, Any], evidence: Evidence) -> Checked:
    spec = tool.spec
    purpose = " ".join([spec.name, *sorted(tool.needs), spec.description])
    return check_arguments(spec.parameters, arguments, evidence, purpose=purpose)


async def checked_calls(
    proposed: Sequence[ToolCall],
    offered: Mapping[str, LinkedTool],
    evidence: Evidence,
    turn: LiveTurn,
) -> list[Call]:
    """The proposed calls to tools on offer, less every value that the evidence does not support."""
    calls = []
    for proposal in proposed:
        if tool := offered.get(proposal.name):
            arguments = _with_siblings(tool, proposal.arguments, proposed)
            checked = supported(tool, arguments, evidence)
            call = await valid_call(tool, checked.values, turn, unclear=checked.unclear)
            if call not in calls:
                calls.append(call)
    return calls


async def valid_call(
    tool: LinkedTool, values: Mapping[str, Any], turn: LiveTurn, *, unclear: Collection[str] = ()
) -> Call:
    """A call with the values that validate. The others become questions that give the reason."""
    problems = await find_problems(tool, values, values, turn)
    declared = tool.declared
    role: Role = "always" if declared.always else "fallback" if declared.fallback else "routed"
    return Call(
        tool=tool.name,
        arguments={name: value for name, value in values.items() if name not in problems},
        role=role,
        unclear={**dict.fromkeys(unclear, ""), **problems},
    )


async def unrouted_call(tool: LinkedTool, message: str, turn: LiveTurn) -> Call:
    """A call that no model made. A query field, which the model would word, is the message."""
    queries = {name: message for name, field in tool.call_fields.items() if field.is_query}
    return await valid_call(tool, queries, turn)


async def find_problems(
    tool: LinkedTool, arguments: Mapping[str, Any], changed: Collection[str], turn: LiveTurn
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
            for name, reason in validated.problems.items():
                culprit = name if name in suspects else suspects[-1]
                label = tool.request.fields[culprit].label
                problems[culprit] = turn.phrases.invalid.format(field=label, reason=reason)
    return problems


def _with_siblings(
    tool: LinkedTool, arguments: Mapping[str, Any], proposed: Sequence[ToolCall]
) -> dict[str, Any]:
    """A model may give a dependency's arguments in a call to it. Just one such call is no guess."""
    filled = dict(arguments)
    for link in tool.links:
        if any(filled.get(name) is not None for name in link.names.values()):
            continue
        siblings = [other.arguments for other in proposed if other.name == link.tool.name]
        if len(siblings) <= 1:
            inherited = _with_siblings(link.tool, siblings[0] if siblings else {}, proposed)
            filled.update(
                {to: inherited[name] for name, to in link.names.items() if name in inherited}
            )
    return filled
