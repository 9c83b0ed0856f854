"""Splitting a run into subtasks."""

from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from cuegraph.nodes.execution.preparation import helper_arguments
from cuegraph.nodes.execution.session import ToolSession
from cuegraph.nodes.work.calls import valid_call
from cuegraph.nodes.work.tree import digest
from cuegraph.runtime.errors import ConfigurationError, LimitExceededError
from cuegraph.state.chat import Task
from cuegraph.tools import Context, Subtask
from cuegraph.tools.revival import as_json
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
    alike: Counter[str] = Counter()
    async for subtask in _each(returned):
        if len(job["ancestors"]) >= limits.subtask_depth:
            raise LimitExceededError(
                f"subtasks may nest {limits.subtask_depth} deep (limits.subtask_depth)."
            )
        _check_count(turn.subtasks + len(tasks) + 1, limits.subtasks)
        task = await _as_task(subtask, session)
        # Named by what it does, so that splitting again after a correction repeats no write.
        work = digest(job["family"], task.get("forced"), task.get("arguments", task["prompt"]))
        alike[work] += 1
        tasks[f"{work}.{alike[work]}"] = task
    _check_count(turn.subtasks + len(tasks), limits.subtasks)  # others have split meanwhile
    turn.subtasks += len(tasks)
    return tasks


async def _each(returned: Any) -> AsyncIterator[Any]:
    if isinstance(returned, AsyncIterable):
        async for item in returned:
            yield item
    else:
        for item in [returned] if isinstance(returned, Subtask) else returned or ():
            yield item


def _check_count(count: int, limit: int) -> None:
    if count > limit:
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
    task = Task(prompt=subtask.prompt, status="unrouted", calls=[], ancestors=ancestors)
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
