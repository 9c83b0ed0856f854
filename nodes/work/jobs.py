"""What `plan` hands to the nodes that it fans out to. Each job carries all that its node needs."""

from collections.abc import Sequence
from typing import Any, TypedDict

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.wording.notices import as_text, failure_notice, spoken
from cuegraph.nodes.work.agenda import Purpose, tools_to_replan
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.chat import Exchange, Task
from cuegraph.state.phrases import Phrases
from cuegraph.tools.prior import Earlier

FAILURES = ("failed", "timed_out", "unknown")


class RouteJob(TypedDict):
    turn: str
    task_id: str
    task: Task
    purpose: Purpose
    without: list[str]
    history: list[Exchange]


class ToolJob(TypedDict):
    turn: str
    key: str
    tool: str
    family: str
    prompt: str
    ancestors: list[str]
    earlier_messages: list[str]
    arguments: dict[str, Any]  # its own fields
    request: dict[str, Any]  # with those of its dependencies
    unclear: dict[str, str]
    needs: dict[str, tuple[str, Any]]  # by parameter: the run's key and its value
    prior: list[Earlier]
    subtasks: list[dict[str, Any]]
    skip_because: str | None
    split_key: str | None  # set while it has yet to be decomposed
    confirmed: bool


class DecideJob(ToolJob):
    """The parent's job, as it stands when its conditional subtask is due."""

    subtask_id: str
    subtask: Task


def route_job(
    branch: Branch, purpose: Purpose, history: list[Exchange], turn: LiveTurn
) -> RouteJob:
    return RouteJob(
        turn=turn.id,
        task_id=branch.id,
        task=branch.task,
        purpose=purpose,
        without=tools_to_replan(branch),
        history=history,
    )


def tool_job(
    run: Run, history: list[Exchange], turn: LiveTurn, children: Sequence[Branch] | None = None
) -> ToolJob:
    if children is None:
        children = run.subtasks or ()
    to_split = run.tool.declared.decomposer and run.subtasks is None
    return ToolJob(
        turn=turn.id,
        key=run.key,
        tool=run.tool.name,
        family=run.family,
        prompt=run.branch.task["prompt"],
        ancestors=run.branch.task["ancestors"],
        earlier_messages=[exchange["said"] for exchange in history],
        arguments=run.tool.own(run.arguments),
        request=run.arguments,
        unclear=run.unclear,
        needs={name: (it.key, it.value) for name, it in run.needs.items() if it.status == "ok"},
        prior=_prior(run, children),
        subtasks=[_summary(child, turn.phrases) for child in children],
        skip_because=_skip_reason(run, turn.phrases),
        split_key=run.split_key if to_split else None,
        confirmed=any(place.call.get("confirmed") == run.key for place in run.places),
    )


def decide_job(parent: Run, child: Branch, history: list[Exchange], turn: LiveTurn) -> DecideJob:
    siblings = parent.subtasks or []
    job = tool_job(parent, history, turn, siblings[: siblings.index(child)])
    return DecideJob(**job, subtask_id=child.id, subtask=child.task)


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
    elif task["status"] == "skipped" or any("ended" in call for call in task["calls"]):
        status = "skipped"
    else:
        status = "empty"
    reasons = [
        failure_notice(run.tool.name, run.outcome, phrases)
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
        return str(blocker.value)
    if blocker.status != "empty":
        return phrases.needs_failed.format(tool=spoken(blocker.tool.name))
    if blocker.tool.declared.exclude and blocker.arguments:  # its name would tell the user nothing
        return phrases.nothing_for.format(
            values=", ".join(map(as_text, blocker.arguments.values()))
        )
    return phrases.needs_nothing.format(tool=spoken(blocker.tool.name))
