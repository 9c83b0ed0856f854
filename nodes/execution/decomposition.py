"""Splitting a run into subtasks."""

from collections.abc import AsyncIterable, AsyncIterator
from itertools import count
from typing import Any

from cuegraph.nodes.execution.preparation import helper_arguments
from cuegraph.nodes.execution.session import ToolSession
from cuegraph.nodes.work.calls import valid_call
from cuegraph.nodes.work.editing import new_task
from cuegraph.nodes.work.tree import subtask_id
from cuegraph.runtime.errors import ConfigurationError, LimitExceededError
from cuegraph.runtime.text import well_formed
from cuegraph.state.work import Task
from cuegraph.tools import Context, Subtask
from cuegraph.tools.serialization import as_json
from cuegraph.tools.tool import name_of


async def decompose(
    session: ToolSession, ctx: Context, arguments: dict[str, Any]
) -> dict[str, Task]:
    """The run's subtasks by id. There are none when its decomposer leaves it whole."""
    job, turn, limits = session.job, session.turn, session.turn.setup.limits
    decomposer = session.tool.declared.decomposer
    assert decomposer is not None
    returned = await session.call_helper(decomposer, helper_arguments(session, ctx, arguments))

    tasks: dict[str, Task] = {}
    async for subtask in _each(returned):
        if len(job["ancestors"]) >= limits.subtask_depth:
            raise LimitExceededError(
                f"subtasks may nest {limits.subtask_depth} deep (limits.subtask_depth)."
            )
        _check_count(turn.context.subtasks + len(tasks) + 1, limits.subtasks)
        task = await _as_task(subtask, session)
        ids = (subtask_id(job["family"], task, nth) for nth in count(1))
        task_id = next(it for it in ids if it not in tasks)
        # After a correction, an unchanged subtask keeps the answers that it was given.
        tasks[task_id] = task if subtask.conditional else job["earlier_subtasks"].get(task_id, task)
    _check_count(turn.context.subtasks + len(tasks), limits.subtasks)  # others have split meanwhile
    turn.context.subtasks += len(tasks)
    return tasks


async def _each(returned: Any) -> AsyncIterator[Any]:
    if isinstance(returned, AsyncIterable):
        async for item in returned:
            yield item
    else:
        for item in [returned] if isinstance(returned, Subtask) else returned or ():
            yield item


def _check_count(subtasks: int, limit: int) -> None:
    if subtasks > limit:
        raise LimitExceededError(f"a turn may have {limit} subtasks (limits.subtasks).")


async def _as_task(subtask: Subtask, session: ToolSession) -> Task:
    parent, tools = session.tool.declared, session.turn.setup.registry.tools
    culprit = f"The decomposer of {parent.name!r}"
    if not isinstance(subtask, Subtask):
        raise ConfigurationError(f"{culprit} returned {subtask!r}. Return Subtask items.")
    if subtask.conditional and parent.decider is None:
        raise ConfigurationError(
            f"{culprit} made a conditional subtask. Add a function under @{parent.name}.decide."
        )
    listed = subtask.tools or ()
    names = [
        name_of(t) for t in ([listed] if isinstance(listed, str) or callable(listed) else listed)
    ]
    if unknown := set(names) - tools.keys():
        raise ConfigurationError(f"{culprit} names the unknown tool {min(unknown)!r}.")
    arguments = as_json(subtask.arguments or {})
    if unknown := arguments.keys() - {field for n in names for field in tools[n].call_fields}:
        raise ConfigurationError(
            f"{culprit} gives the argument {min(unknown)!r}, which its tools do not take."
        )

    ancestors = [*session.job["ancestors"], parent.name]
    task = new_task(well_formed(subtask.prompt))
    task["ancestors"], task["parent"] = ancestors, session.job["family"]
    if names:
        task["forced"] = names
    if names and (subtask.arguments is not None or not any(tools[n].call_fields for n in names)):
        task["status"], task["arguments"] = "routed", arguments
        for tool in (tools[name] for name in names):
            own = {name: value for name, value in arguments.items() if name in tool.call_fields}
            task["calls"].append(await valid_call(tool, own, session.turn))
    if subtask.conditional:
        task["status"] = "undecided"
    return task
