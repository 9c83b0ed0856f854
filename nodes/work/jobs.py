"""What `plan` hands to the nodes that it fans out to. Each job carries all that its node needs."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypedDict, cast

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.wording.notices import as_text, failure_notice
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.chat import Exchange, TurnFacts
from cuegraph.state.work import Outcome, PendingApproval, Remembered, Shown, Task
from cuegraph.state.writes import Write
from cuegraph.tools.linking import LinkedTool
from cuegraph.tools.prior import Earlier
from cuegraph.understanding.phrases import Phrases

FAILURES = ("failed", "timed_out", "unknown")


class Job(TypedDict):
    """The part of the state that every fanned-out node reads."""

    turn: TurnFacts
    memory: dict[str, str]
    remembered: dict[str, Remembered]


class RouteJob(Job):
    task_id: str
    task: Task
    history: list[Exchange]
    approvals: dict[str, PendingApproval]


class ToolJob(Job):
    tool: str
    prompt: str
    earlier_messages: list[str]
    key: str
    prior: list[Earlier]
    subtasks: list[dict[str, Any]]
    request_id: str
    family: str
    ancestors: list[str]
    arguments: dict[str, Any]  # its own fields
    request: dict[str, Any]  # with those of its dependencies
    unclear: dict[str, str]
    needs: dict[str, tuple[str, Any]]  # by parameter: the run's key and its value
    earlier_outcome: Outcome | None  # when it runs again
    skip_because: str | None
    split_key: str | None  # set while it has yet to be decomposed
    earlier_subtasks: dict[str, Task]  # from a split before a correction
    exhausted: list[str]  # the fields that its `Result.ask` may not ask for again
    only_for: dict[str, Any] | None  # the one call that needs it, as a guard sees that
    must_confirm: bool
    agreed: Shown | None
    approved_by: str | None
    untold_twins: list[Write]  # equal writes that a crash left behind
    open_approval: str | None  # the id of an approval for an equal write


class DecideJob(ToolJob):
    """The parent's job, as it stands when its conditional subtask is due."""

    subtask_id: str
    subtask: Task


def route_job(branch: Branch, turn: ActiveTurn) -> RouteJob:
    history, approvals = turn.state["history"], turn.state["approvals"]
    return RouteJob(
        **_job(turn), task_id=branch.id, task=branch.task, history=history, approvals=approvals
    )


def tool_job(run: Run, turn: ActiveTurn, children: Sequence[Branch] | None = None) -> ToolJob:
    if children is None:
        children = run.subtasks or ()
    state, calls = turn.state, [place.call for place in run.places]
    to_split = run.tool.declared.decomposer and run.subtasks is None
    tasks = state["tasks"] if to_split else {}
    is_equal = partial(
        turn.setup.registry.is_same_call, {"tool": run.tool.name, "arguments": run.arguments}
    )
    approvals = state["approvals"].values()
    agreed = next((call["agreed"] for call in calls if "agreed" in call), None)
    return ToolJob(
        **_job(turn),
        tool=run.tool.name,
        prompt=run.branch.task["prompt"],
        earlier_messages=earlier_messages(turn),
        key=run.key,
        prior=_prior(run, children),
        subtasks=[_summary(child, turn.phrases) for child in children],
        request_id=state["requests"][-1],
        family=run.family,
        ancestors=run.branch.task["ancestors"],
        arguments=run.tool.own(run.arguments),
        request=run.arguments,
        unclear=run.unclear,
        needs={name: (it.key, it.value) for name, it in run.needs.items() if it.status == "ok"},
        earlier_outcome=run.outcome,
        skip_because=_skip_reason(run, turn.phrases),
        split_key=run.split_key if to_split else None,
        earlier_subtasks={id_: it for id_, it in tasks.items() if it.get("parent") == run.family},
        exhausted=[
            name
            for place in run.places
            for name, to in place.names.items()
            if place.call.get("answers", {}).get(to, 0) >= turn.setup.limits.question_tries
        ],
        only_for=_only_for(run, turn),
        must_confirm=any("must_confirm" in call for call in calls),
        agreed=agreed,
        approved_by=next((call["approved_by"] for call in calls if "approved_by" in call), None),
        untold_twins=[
            write
            for key, write in turn.untold.items()
            if is_equal(write) and key not in turn.context.written
        ],
        open_approval=next((a["id"] for a in approvals if is_equal(a)), None),
    )


def idle_job(tool: LinkedTool, turn: ActiveTurn) -> ToolJob:
    """Enough of a job to give `ctx` to a tool's `visible=` function, outside any run."""
    job = {
        "tool": tool.name,
        "prompt": turn.facts["message"],
        "key": "",
        "prior": [],
        "subtasks": [],
    }
    return cast(ToolJob, {**_job(turn), **job, "earlier_messages": earlier_messages(turn)})


def decide_job(parent: Run, child: Branch, turn: ActiveTurn) -> DecideJob:
    siblings = parent.subtasks or []
    job = tool_job(parent, turn, siblings[: siblings.index(child)])
    return DecideJob(**job, subtask_id=child.id, subtask=child.task)


def earlier_messages(turn: ActiveTurn) -> list[str]:
    return [exchange["said"] for exchange in turn.state["history"] if exchange["said"]]


def _only_for(run: Run, turn: ActiveTurn) -> dict[str, Any] | None:
    """None while that call still waits for a sign-in, on which its guards may depend."""
    called = {run.branch.called[place.index] for place in run.places}
    if len(called) != 1 or (call := called.pop()) is run or not turn.setup.registry.guards:
        return None
    if any(it.tool.declared.remember and not it.remembered for it in call.lineage()):
        return None
    return {
        "tool": call.tool.name,
        "arguments": call.arguments,
        "writes": call.tool.declared.writes,
    }


def _job(turn: ActiveTurn) -> Job:
    return Job(turn=turn.facts, memory=turn.state["memory"], remembered=turn.remembered)


def _prior(run: Run, children: Sequence[Branch]) -> list[Earlier]:
    lineage = set(run.lineage())
    needed = {it.tool for it in lineage}

    def is_another_case(other: Run) -> bool:
        """Bob's summary must not read the allergies that were looked up for Alice."""
        return any(it.tool in needed and it not in lineage for it in (other, *other.lineage()))

    def is_related(other: Run) -> bool:
        shared = run.arguments.keys() & other.arguments.keys()
        alike = all(run.arguments[name] == other.arguments[name] for name in shared)
        return other in lineage or (bool(shared) and alike)

    lower = (other for other in run.branch.runs if other.tool.priority < run.tool.priority)
    earlier = [other for other in lower if other.finished and not is_another_case(other)]
    earlier += [result for child in children for result in child.results]
    return [
        Earlier(run=it.key, key=it.tool.declared.key, value=it.value, related=is_related(it))
        for it in earlier
    ]


def _summary(child: Branch, phrases: Phrases) -> dict[str, Any]:
    """The fields of a `SubtaskOutcome`."""
    task = child.task
    results = [run.value for run in child.results]
    statuses = {run.status for run in child.runs}
    if statuses.intersection(FAILURES) or child.gone or task["status"] == "failed":
        status = "failed"
    elif results or any(r.tool.declared.writes and r.status == "empty" for r in child.runs):
        status = "ok"
    elif (
        task["status"] == "skipped"
        or "waiting" in statuses
        or any("ended" in c for c in task["calls"])
    ):
        status = "skipped"
    else:
        status = "empty"
    reasons = [
        failure_notice(run.tool.title, run.outcome, phrases)
        for run in child.runs
        if run.outcome and run.status in (*FAILURES, "skipped")
    ]
    if status == "empty" and not task["calls"]:
        reasons.append(phrases.no_tool)
    reason = task.get("reason") or next(iter(reasons), None)
    return {"prompt": task["prompt"], "status": status, "results": results, "reason": reason}


def _skip_reason(run: Run, phrases: Phrases) -> str | None:
    if (blocker := run.blocker) is None:
        return None
    if blocker.status == "ok":
        return phrases.handed_over if blocker.mode == "handover" else str(blocker.value)
    if blocker.status != "empty":
        return phrases.needs_failed.format(tool=blocker.tool.title)
    if blocker.tool.declared.exclude and blocker.arguments:  # its name would tell the user nothing
        return phrases.nothing_for.format(
            values=", ".join(map(as_text, blocker.tool.masked(blocker.arguments).values()))
        )
    return phrases.needs_nothing.format(tool=blocker.tool.title)
