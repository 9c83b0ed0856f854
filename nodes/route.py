"""The `route` node: one model step turns a message into calls with checked arguments."""

from collections.abc import Sequence
from typing import cast

from langgraph.types import Command, Overwrite

from cuegraph.ai import ModelError, ToolCall
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.boundaries import begin_turn, latest_message
from cuegraph.nodes.turn.consulting import Consultation, available_tools, reaching_none_of
from cuegraph.nodes.work.approvals import approval_notes, withdrawn_by
from cuegraph.nodes.work.calls import unrouted_call, with_always
from cuegraph.nodes.work.editing import new_task
from cuegraph.nodes.work.jobs import RouteJob
from cuegraph.nodes.work.proposals import new_calls
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import ChatState, Update, merge
from cuegraph.state.work import Call, Task
from cuegraph.tools.documents import is_built_in
from cuegraph.tools.linking import LinkedTool
from cuegraph.understanding.steering import WITHDRAW

FILL_IN = "Call each of these tools now."


async def route(state: ChatState | RouteJob, turn: ActiveTurn) -> Command[str]:
    """Takes whatever starts a turn, or a task that `plan` has sent back."""
    if "task" in state:
        job = cast(RouteJob, state)
        task = await _routed(job["task"], turn)
        update = Update(tasks={job["task_id"]: task}, approvals={**withdrawn_by(task)})
        return Command(goto="plan", update=update)

    by_staff = turn.context.staff_action is not None
    message = ("", "") if by_staff else latest_message(state["messages"])
    update = await begin_turn(state, turn, *message)
    if by_staff or turn.state["handover"] is not None:
        return Command(goto="staff", update=update)
    if turn.state["question"]:
        return Command(goto="read_reply", update=update)
    request = turn.facts["id"]
    task = await _routed(new_task(turn.facts["message"]), turn)
    update |= {"requests": [request], "tasks": Overwrite({request: task})}
    update["approvals"] = Overwrite(merge(turn.state["approvals"], withdrawn_by(task)))
    return Command(goto="plan", update=update)


async def _routed(task: Task, turn: ActiveTurn) -> Task:
    """An unrouted task gets its calls. One whose tools gave nothing gets the fallbacks."""
    task, registry = task.copy(), turn.setup.registry
    is_new, task["status"] = task["status"] == "unrouted", "routed"
    try:
        turn.setup.limits.check_message(task["prompt"])
        if forced := task.get("forced"):
            tools = [registry.tools[name] for name in forced if name in registry.tools]
            task["calls"] = await _filled_in(tools, task, turn)
        elif not task["prompt"].strip():
            task["fallen_back"] = True
        elif not (is_new and await _choose(task, turn)):
            called = [*task["ancestors"], *(call["tool"] for call in task["calls"])]
            fallbacks = reaching_none_of(registry.fallbacks, task["ancestors"])
            tools = [tool for name, tool in fallbacks.items() if name not in called]
            task["calls"] = [*task["calls"], *await _filled_in(tools, task, turn)]
            task["fallen_back"] = True
    except (ModelError, LimitExceededError) as error:
        task["reason"], task["fallen_back"] = turn.fail(error), True
        if is_new:
            task["status"], task["calls"] = "failed", []
    return task


async def _choose(task: Task, turn: ActiveTurn) -> bool:
    """Gives the task the model's calls, or its reply. False if the model had neither."""
    is_subtask = bool(task["ancestors"])
    tools = await available_tools(turn, avoiding=task["ancestors"])
    if all(is_built_in(tool.declared) for tool in tools.values()):
        # With nothing to choose, the message itself is searched for, which saves a model call.
        # As in a later round, the model then takes its step even if nothing is found.
        searches = [
            await unrouted_call(it, task["prompt"], turn)
            for it in tools.values()
            if it.declared.fallback
        ]
        task["calls"] = await with_always([it | {"round": 1} for it in searches], task, turn)
        return bool(searches)

    subtask = task["prompt"] if is_subtask else None
    consultation = await Consultation.about(
        turn, tools, subtask=subtask, notes=approval_notes(turn), may_withdraw=not is_subtask
    )
    # What an `always` tool finds may change the answer, so the model's first words wait for it.
    aloud = not (is_subtask or turn.setup.registry.always)
    proposal = await consultation.step(aloud=aloud)
    is_served = await consultation.has_a_tool_for(proposal.calls)
    proposed = proposal.calls if is_served else []
    if proposal.drops:  # no question is open, so it can only mean an approval
        proposed = [*proposed, ToolCall(WITHDRAW.name, {})]
    calls = await new_calls(consultation, proposed)
    task["calls"] = await with_always(calls, task, turn)
    task["goes_on"] = proposal.goes_on and bool(calls)
    if is_subtask or not proposal.text or (calls and aloud):
        return any(call["role"] == "routed" for call in calls)
    if calls:
        turn.say(proposal.text)
    elif aloud:
        task["fallen_back"] = task["told"] = True
        turn.add({"endings": ["declined" if proposal.declines else "content"]})
    elif not proposal.declines:
        task["fallen_back"], task["draft"] = True, proposal.text
    return bool(calls) or "fallen_back" in task


async def _filled_in(tools: Sequence[LinkedTool], task: Task, turn: ActiveTurn) -> list[Call]:
    """A call for each of these tools. The model is asked only for their arguments."""
    calls = []
    if needy := {tool.name: tool for tool in tools if tool.needs_arguments}:
        consultation = await Consultation.about(
            turn, needy, subtask=task["prompt"], notes=[FILL_IN], keep=needy
        )
        calls = await new_calls(consultation, (await consultation.step(aloud=False)).calls)
    left = [tool for tool in tools if all(call["tool"] != tool.name for call in calls)]
    calls += [await unrouted_call(tool, task["prompt"], turn) for tool in left]
    return calls if "forced" in task else [call | {"role": "fallback"} for call in calls]
