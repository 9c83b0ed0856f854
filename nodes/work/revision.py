"""How a reply changes a call that is still open.

A new value gives new keys to the runs that take it, so "actually order 1043" makes `order` and
`refund` new runs with no outcome. What is left to do here is to discard the results that read the
old runs, and to pass the value to the other calls and the parent that shared it.
"""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from cuegraph.nodes.work.calls import find_problems
from cuegraph.nodes.work.editing import Work
from cuegraph.nodes.work.inquiries import choose
from cuegraph.nodes.work.tree import Branch, Place, Run, subtask_id
from cuegraph.state.questions import Option
from cuegraph.state.work import Call, Ending, PendingQuestion
from cuegraph.tools.linking import LinkedTool

OMITTED = object()


@dataclass(eq=False)
class OpenCall:
    """An unfinished call. It has a `question` if it, or one of its dependencies, asked that."""

    work: Work
    request_id: str
    task_id: str
    index: int
    question: PendingQuestion | None = None

    @classmethod
    def that_asked(cls, question: PendingQuestion, work: Work) -> Self | None:
        """None if a deploy has since removed the tool or the field."""
        if all(branch.id != question["task"] for branch in work.current().walk()):
            return None
        asked = cls(work, work.requests[-1], question["task"], question["call"], question)
        return asked if asked._find_asker() else None

    @property
    def request(self) -> Branch:
        return self.work.tree(self.request_id)

    @property
    def call(self) -> Call:
        return self.work.tasks[self.task_id]["calls"][self.index]

    @property
    def tool(self) -> LinkedTool:
        return self.work.turn.setup.registry.tools[self.call["tool"]]

    @property
    def field(self) -> str | None:
        """The field that was asked for, by its name in the call."""
        return self.question["call_field"] if self.question else None

    @property
    def may_skip(self) -> bool:
        return self.field is not None and not self.tool.call_fields[self.field].required

    @property
    def asker(self) -> Run:
        """The run that asked: the call's own, or a dependency's."""
        asker = self._find_asker()
        assert asker is not None
        return asker

    def places(self) -> Iterator[tuple[Run, Place]]:
        """The call's run and those of its dependencies, each with its place in the call."""
        for run in self.work.tree(self.task_id).runs:
            yield from ((run, place) for place in run.places if place.index == self.index)

    def confirm(self, *, recheck: bool = True) -> None:
        """Its dependencies run again, so that the write acts on fresh data."""
        assert self.question is not None
        asker, outcomes = self.asker, self.work.outcomes
        self.call["agreed"] = self.question["inquiry"]["shown"]
        self.call.pop("approved_by", None)
        outcomes.pop(asker.key, None)
        for needed in asker.lineage() if recheck else ():
            if needed.outcome and not needed.remembered:
                outcomes[needed.key] = needed.outcome | {"stale": True}

    def end(self, ending: Ending) -> None:
        for place in self.asker.places:
            place.call["ended"] = ending

    def retry(self, reason: str) -> None:
        """Asks again with the reason, or gives up."""
        self.call["tries"] = self.call.get("tries", 0) + 1
        if self.question and self.call["tries"] >= self.work.turn.setup.limits.question_tries:
            self.end("given_up")
        else:
            self.work.notice = reason

    def leave_out(self, fields: Collection[str]) -> None:
        self._revise(dict.fromkeys(fields, OMITTED), {})

    async def take(self, values: Mapping[str, Any], doubted: Collection[str] = ()) -> None:
        """Takes each value that validates. A rejected one leaves the old value as it was."""
        turn, asked, new = self.work.turn, self.field, dict(values)
        problems = {}
        if self.question and asked in new and (offered := self.question["inquiry"]["options"]):
            options = [Option(*option) for option in offered]
            if option := choose(new.pop(asked), options, self.tool.call_fields[asked]):
                new[asked] = option.value
            else:
                problems[asked] = turn.phrases.not_an_option
        problems |= await find_problems(self.tool, {**self.call["arguments"], **new}, new, turn)

        taken = {name: value for name, value in new.items() if name not in problems}
        to_ask = {name: "" for name in doubted if name != asked}
        reasons = " ".join(dict.fromkeys(problems.values()))
        if asked in taken:  # the request may now be complete, but must not run on a disputed value
            self._revise(taken, to_ask | problems)
        elif taken or to_ask:
            self._revise(taken, to_ask)
            self.work.notice = reasons
        else:
            self.retry(reasons or turn.phrases.not_understood)

    def _find_asker(self) -> Run | None:
        if self.question is None:
            return None
        field = self.question["inquiry"]["field"]
        for run, place in self.places():
            if field is None and run.key == self.question["run"]:
                return run
            if field in run.tool.request.fields and place.names[field] == self.field:
                return run
        return None

    def _revise(self, values: Mapping[str, Any], to_ask: Mapping[str, str]) -> None:
        work, before, asker = self.work, self.request, self._find_asker()
        old = dict(self.call["arguments"])
        split = work.outcomes.get(asker.split_key) if asker else None
        for run, _ in self.places():
            if run.status == "asking":
                work.outcomes.pop(run.key, None)
        for call, name, value in list(self._with_sharers(values)):
            _set(call, name, value)
        self.call.setdefault("unclear", {}).update(to_ask)

        by_tool = self.question and self.question["inquiry"].get("by_tool")
        if by_tool and self.field and self.field in values:
            answers = self.call.setdefault("answers", {})
            answers[self.field] = answers.get(self.field, 0) + 1
            if split and len(values) == 1:  # a parent that asks does not do its subtasks again
                work.outcomes[self.asker.split_key] = split
        corrected = {n: (old[n], new) for n, new in values.items() if old.get(n, new) != new}
        _correct_parent(before, self.task_id, corrected, work)
        _discard_what_rested_on_old_values(before, self.request, work)

    def _with_sharers(self, values: Mapping[str, Any]) -> Iterator[tuple[Call, str, Any]]:
        """Each value, for this call and for other tools' calls that share the run it belongs to.

        Two calls to one tool are two cases, and a write that is done is past correcting.
        """
        yield from ((self.call, name, value) for name, value in values.items())
        for run, own in self.places():
            for other in run.places:
                sharer = run.branch.called[other.index]
                if sharer.tool is self.tool or (sharer.tool.declared.writes and sharer.finished):
                    continue
                for name in run.tool.request.fields:
                    if own.names[name] in values:
                        yield other.call, other.names[name], values[own.names[name]]


def open_calls(work: Work, asked: OpenCall | None = None) -> list[OpenCall]:
    """The one that `asked`, then the unfinished calls of every request, the latest first."""
    calls = [asked] if asked else []
    for request_id in reversed(work.requests):
        for index, run in work.tree(request_id).called.items():
            call = work.tasks[request_id]["calls"][index]
            is_asked = asked is not None and call is asked.call
            if not (run.finished or is_asked or "ended" in call or "agreed" in call):
                calls.append(OpenCall(work, request_id, request_id, index))
    return calls


def _set(call: Call, name: str, value: Any) -> None:
    call["arguments"][name] = value
    if value is OMITTED:
        del call["arguments"][name]
    call.get("unclear", {}).pop(name, None)
    call.pop("agreed", None)
    call.pop("tries", None)


def _correct_parent(
    request: Branch, task_id: str, corrected: Mapping[str, tuple[Any, Any]], work: Work
) -> None:
    """A subtask's value that came from its parent changes there too, and so on upwards."""
    runs = request.all_runs()
    parent = next((run for run in runs if task_id in (it.id for it in run.subtasks or ())), None)
    if parent is None or not parent.places:
        return
    upwards, task = {}, deepcopy(work.tasks[task_id])
    for name, (old, new) in corrected.items():
        holders = [n for n, value in parent.arguments.items() if old in _items(value)]
        holders = [name] if name in holders else holders
        if len(holders) != 1 or new is OMITTED:
            continue
        held = parent.arguments[holders[0]]
        changed = new if held == old else [new if item == old else item for item in held]
        for place in parent.places:
            _set(place.call, place.names[holders[0]], changed)
        upwards[parent.places[0].names[holders[0]]] = (held, changed)
        if name in task.get("arguments", ()):
            task["arguments"][name] = new
    if upwards:
        # The parent splits anew. Under the id that it then gets, the subtask keeps its answers.
        work.tasks[subtask_id(parent.family, task, 1)] = task
        _correct_parent(request, parent.branch.id, upwards, work)


def _items(value: Any) -> list[Any]:
    return [value, *value] if isinstance(value, list) else [value]


def _discard_what_rested_on_old_values(before: Branch, after: Branch, work: Work) -> None:
    """A write's outcome always stays."""
    standing: set[str] = set()
    for run in after.all_runs():
        read = run.outcome.get("rests_on", ()) if run.outcome else ()
        if standing.issuperset([*read, *(needed.key for needed in run.needs.values())]):
            standing.add(run.key)
    for run in before.all_runs():
        if run.key not in standing and not (run.tool.declared.writes and run.finished):
            work.outcomes.pop(run.key, None)
