"""How the user's reply changes the call that asked.

A new value gives new keys to the runs that take it, so "actually order 1043" makes `order` and
`refund` new runs with no outcome. What is left to do here is to discard the results that read the
old runs, and to pass the value to other calls that shared them.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.calls import find_problems
from cuegraph.nodes.work.inquiries import choose
from cuegraph.nodes.work.tree import Branch, Place, Run
from cuegraph.state.chat import ChatState, Ending, Inquiry, Outcome, PendingQuestion, Task, Update
from cuegraph.state.questions import Option

OMITTED = object()


@dataclass
class Asker:
    """The run that asked the open question. Each method gives the update for one kind of reply."""

    run: Run
    place: Place
    inquiry: Inquiry
    request: Branch
    state: ChatState
    turn: LiveTurn

    @classmethod
    def find(
        cls, question: PendingQuestion, request: Branch, state: ChatState, turn: LiveTurn
    ) -> Self | None:
        """None if a deploy has since removed the tool or the field."""
        field = question["inquiry"]["field"]
        for run in request.all_runs():
            for place in run.places:
                if (run.branch.id, place.index) != (question["task"], question["call"]):
                    continue
                owns_field = field in run.tool.request.fields
                if (
                    run.key == question["run"]
                    if field is None
                    else (owns_field and place.names[field] == question["call_field"])
                ):
                    return cls(run, place, question["inquiry"], request, state, turn)
        return None

    @property
    def called(self) -> Run:
        """The run of the call itself, which the asker may be a dependency of."""
        return self.run.branch.called[self.place.index]

    @property
    def field(self) -> str | None:
        """The field that was asked for, by its name in the call."""
        return self.place.names[name] if (name := self.inquiry["field"]) else None

    def confirm(self) -> Update:
        task = self._task()
        task["calls"][self.place.index]["confirmed"] = self.run.key
        return self._update(task, {self.run.key: None})

    def end(self, ending: Ending) -> Update:
        task = self._task()
        for place in self.run.places:
            task["calls"][place.index]["ended"] = ending
        return self._update(task, {})

    def retry(self, reason: str) -> Update:
        """Ask again with the reason, or give up."""
        task = self._task()
        call = task["calls"][self.place.index]
        call["tries"] = call.get("tries", 0) + 1
        if call["tries"] >= self.turn.setup.limits.question_tries:
            return self.end("given_up")
        return {**self._update(task, {}), "notice": reason}

    def omit(self) -> Update:
        return self._revise({str(self.field): OMITTED}, {})

    async def take(self, values: Mapping[str, Any], doubted: Mapping[str, str]) -> Update:
        """Take each value that validates. A rejected one leaves the old value as it was."""
        known, asked = self.called.arguments, self.field
        new = {k: v for k, v in values.items() if k == asked or known.get(k, OMITTED) != v}
        problems = dict(doubted)
        if asked in new and self.inquiry["options"]:
            options = [Option(*option) for option in self.inquiry["options"]]
            if option := choose(new.pop(asked), options, self.called.tool.call_fields[asked]):
                new[asked] = option.value
            else:
                problems[asked] = self.turn.phrases.not_an_option
        problems |= await find_problems(self.called.tool, {**known, **new}, new, self.turn)

        taken = {name: value for name, value in new.items() if name not in problems}
        reasons = " ".join(dict.fromkeys(filter(None, problems.values())))
        if not taken:
            return self.retry(reasons or self.turn.phrases.not_understood)
        if asked in taken:  # the request may now be complete, but must not run on a disputed value
            return self._revise(taken, problems)
        return {**self._revise(taken, {}), "notice": reasons}

    def _revise(self, values: Mapping[str, Any], to_ask: Mapping[str, str]) -> Update:
        task = self._task()
        for index, name, value in self._with_sharers(values):
            call = task["calls"][index]
            call["arguments"][name] = value
            if value is OMITTED:
                del call["arguments"][name]
            call.setdefault("unclear", {}).pop(name, None)
            call.pop("confirmed", None)
            call.pop("tries", None)
        task["calls"][self.place.index]["unclear"].update(to_ask)

        outcomes: dict[str, Outcome | None] = {}
        if self.run.status == "asking":
            outcomes[self.run.key] = None
        only_answered = self.inquiry.get("by_tool") and values.keys() == {self.field}
        if only_answered and self.run.subtasks is not None:
            outcomes |= self._kept_subtasks(task)
        return self._update(task, {**self._discarded(task, outcomes), **outcomes})

    def _with_sharers(self, values: Mapping[str, Any]) -> Iterator[tuple[int, str, Any]]:
        """Each value, for this call and for other tools' calls that share the run it belongs to.

        Two calls to one tool are two cases, and a write that is done is past correcting.
        """
        index, branch = self.place.index, self.run.branch
        yield from ((index, name, value) for name, value in values.items())
        for run, own in self.places():
            for other in run.places:
                sharer = branch.called[other.index]
                if sharer.tool is self.called.tool or (
                    sharer.tool.declared.writes and sharer.finished
                ):
                    continue
                for name in run.tool.request.fields:
                    if own.names[name] in values:
                        yield other.index, other.names[name], values[own.names[name]]

    def places(self) -> Iterator[tuple[Run, Place]]:
        """The call's run and those of its dependencies, each with its place in the call."""
        for run in self.run.branch.runs:
            yield from ((run, place) for place in run.places if place.index == self.place.index)

    def _kept_subtasks(self, task: Task) -> dict[str, Outcome]:
        """A parent that asks once its subtasks are done does not do them again."""
        revised = next(b for b in self._tree(task, {}).walk() if b.id == self.run.branch.id)
        split = self.state["outcomes"][self.run.split_key]
        return {
            run.split_key: split
            for run in revised.runs
            if run.tool is self.run.tool and any(p.index == self.place.index for p in run.places)
        }

    def _discarded(self, task: Task, outcomes: Mapping[str, Outcome | None]) -> dict[str, None]:
        """The results that rested on a replaced value. A write's outcome always stays."""
        standing: set[str] = set()
        for run in self._tree(task, outcomes).all_runs():
            read = run.outcome.get("rests_on", ()) if run.outcome else ()
            if standing.issuperset([*read, *(needed.key for needed in run.needs.values())]):
                standing.add(run.key)
        return {
            run.key: None
            for run in self.request.all_runs()
            if run.key not in standing and not (run.tool.declared.writes and run.finished)
        }

    def _tree(self, task: Task, outcomes: Mapping[str, Outcome | None]) -> Branch:
        tasks = {**self.state["tasks"], self.run.branch.id: task}
        known = {**self.state["outcomes"], **{k: v for k, v in outcomes.items() if v}}
        return Branch(self.request.id, tasks, known, self.turn.setup.registry)

    def _task(self) -> Task:
        return deepcopy(self.run.branch.task)

    def _update(self, task: Task, outcomes: Mapping[str, Outcome | None]) -> Update:
        return {"tasks": {self.run.branch.id: task}, "outcomes": outcomes}


def dropped(request: Branch) -> Task:
    """The request with all its unfinished calls ended, and those that they needed."""
    unfinished = [run for run in request.called.values() if not run.finished]
    doomed = {*unfinished, *(needed for run in unfinished for needed in run.lineage())}
    task = deepcopy(request.task)
    for index, run in request.called.items():
        if run in doomed:
            task["calls"][index].setdefault("ended", "dropped")
    return task
