"""A thread's open work as one node changes it."""

from copy import deepcopy
from typing import Any

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.tree import Branch
from cuegraph.runtime.text import clip
from cuegraph.state.chat import Update
from cuegraph.state.work import Outcome, Task


def new_task(prompt: str) -> Task:
    return Task(prompt=prompt, status="unrouted", calls=[], ancestors=[])


class Work:
    """A copy of the state's requests, tasks and outcomes. `update` gives what has changed.

    Tasks may be changed in place, but an outcome is only ever replaced.
    """

    def __init__(self, turn: ActiveTurn) -> None:
        self.turn = turn
        self.requests: list[str] = list(turn.state["requests"])
        self.tasks: dict[str, Task] = deepcopy(turn.state["tasks"])
        self.outcomes: dict[str, Outcome] = dict(turn.state["outcomes"])
        self.notice: str = turn.state["notice"]  # goes before the next question

    def tree(self, task_id: str) -> Branch:
        """A task's tree as it now stands. Later changes do not show in it."""
        tables = {"tasks": self.tasks, "outcomes": self.outcomes}
        return Branch(
            task_id, tables | {"remembered": self.turn.remembered}, self.turn.setup.registry
        )

    def current(self) -> Branch:
        return self.tree(self.requests[-1])

    def push(self, task: Task, *, second: bool = False) -> None:
        """Adds the turn's new request. It goes first, or `second` to the one that was open."""
        turn, request = self.turn, self.turn.facts["id"]
        if not second and len(self.requests) >= turn.setup.limits.open_requests:
            oldest = self.tree(self.requests[0])
            turn.say(turn.phrases.displaced.format(request=clip(oldest.task["prompt"], 80)))
            self.forget(oldest)
        self.tasks[request] = task
        self.requests.insert(len(self.requests) - second, request)

    def drop(self, request: Branch) -> None:
        """Ends the request's unfinished calls, and those that they needed."""
        request.task["goes_on"] = False
        unfinished = [run for run in request.called.values() if not run.finished]
        doomed = {*unfinished, *(needed for run in unfinished for needed in run.lineage())}
        for index, run in request.called.items():
            if run in doomed:
                request.task["calls"][index].setdefault("ended", "dropped")

    def forget(self, request: Branch) -> None:
        self.requests.remove(request.id)
        if not self.requests:  # corrections leave entries that no tree reaches
            self.forget_all()
            return
        for run in request.all_runs():
            self.outcomes.pop(run.key, None)
            self.outcomes.pop(run.split_key, None)
        for branch in request.walk():
            del self.tasks[branch.id]

    def forget_all(self) -> None:
        self.requests, self.tasks, self.outcomes = [], {}, {}

    def update(self) -> Update:
        state = self.turn.state
        return Update(
            requests=self.requests,
            tasks=_changes(state["tasks"], self.tasks),
            outcomes=_changes(state["outcomes"], self.outcomes),
            notice=self.notice,
        )


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {key: new.get(key) for key in {**old, **new} if new.get(key) != old.get(key)}
