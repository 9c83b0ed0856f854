"""A request as a tree of tasks and runs, derived from state and today's tools.

A run is keyed by its task, tool and arguments. So equal requests share one run, a finished run is
never repeated, and a corrected value leaves behind whatever rested on the old one.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from cuegraph.state.work import Call, Mode, Outcome, Task
from cuegraph.tools.linking import LinkedTool
from cuegraph.tools.registry import Registry

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def digest(*parts: Any) -> str:
    return blake2b(_canonical(parts).encode(), digest_size=16).hexdigest()


def subtask_id(family: str, task: Task, nth: int) -> str:
    """Named by what it does, so that splitting again after a correction repeats no write."""
    return f"{digest(family, task.get('forced'), task.get('arguments', task['prompt']))}.{nth}"


@dataclass(frozen=True)
class Place:
    """Where a run comes from: a call, and what the run's fields are named in it."""

    index: int
    call: Call
    names: Mapping[str, str]


@dataclass(eq=False)
class Run:
    key: str
    branch: Branch
    tool: LinkedTool
    arguments: dict[str, Any]
    needs: dict[str, Run]
    outcome: Outcome | None
    ordinal: int  # among its task's runs of this tool
    remembered: bool  # it is the thread's one run of its tool
    places: list[Place] = field(default_factory=list)  # those whose calls have not ended
    call: Call | None = None  # set when it was asked for itself, not only as a dependency
    subtasks: list[Branch] | None = None  # None until it has been decomposed

    @property
    def family(self) -> str:
        """Names this run as a parent. Unlike its key, a correction leaves it as it is."""
        return f"{self.branch.id}/{self.tool.name}/{self.ordinal}"

    @property
    def split_key(self) -> str:
        """Its subtasks' key. They rest only on the parameters that its decomposer takes."""
        taken = self.tool.decomposer_takes
        whole_request = self.tool.request.parameter in taken
        own = {
            k: v for k, v in self.tool.own(self.arguments).items() if whole_request or k in taken
        }
        needs = {name: run.key for name, run in self.needs.items() if name in taken}
        return digest(self.family, own, needs)

    @property
    def unclear(self) -> dict[str, str]:
        """Its fields that must be asked about, with the reason."""
        return {
            name: place.call["unclear"][place.names[name]]
            for place in self.places
            if place.call.get("unclear") and not self.remembered
            for name in self.tool.request.fields
            if place.names[name] in place.call["unclear"]
        }

    @property
    def status(self) -> str | None:
        return self.outcome["status"] if self.outcome and "stale" not in self.outcome else None

    @property
    def value(self) -> Any:
        return self.outcome.get("value") if self.outcome else None

    @property
    def mode(self) -> Mode | None:
        return self.outcome.get("mode") if self.outcome else None

    @property
    def finished(self) -> bool:
        if self.status in ("ok", "empty"):
            return not self.unclear  # the user may have disputed a value since
        return self.status not in (None, "asking")

    @property
    def blocker(self) -> Run | None:
        """The dependency, at any depth, that gave no value for this run, which is then skipped."""
        for link in self.tool.links if self.needs else ():
            dependency, needed = link.dependency, self.needs[link.dependency.parameter]
            if needed.status == "ok":
                if needed.mode == "handover" or (
                    needed.mode == "answer" and not dependency.takes_text
                ):
                    return needed
            elif not (needed.status == "empty" and dependency.optional):
                return needed.blocker or needed
        return None

    def lineage(self) -> Iterator[Run]:
        """Its dependencies, at any depth."""
        for needed in self.needs.values():
            yield needed
            yield from needed.lineage()


class Branch:
    """A task with its runs, lowest priority first."""

    def __init__(self, task_id: str, tables: Mapping[str, Any], registry: Registry) -> None:
        """`tables` has the state's `tasks`, `outcomes` and `remembered`."""
        self.id = task_id
        self.task: Task = tables["tasks"][task_id]
        self._tables = tables
        self._runs: dict[str, Run] = {}
        self._counts: dict[str, int] = {}
        self.called: dict[int, Run] = {}
        self.gone: list[str] = []  # called tools that a deploy has removed since
        for index, call in enumerate(self.task["calls"]):
            if (tool := registry.tools.get(call["tool"])) is None:
                self.gone.append(call["tool"])
                continue
            place = Place(index, call, {name: name for name in tool.call_fields})
            run = self.called[index] = self._expand(tool, dict(call["arguments"]), place)
            if "ended" not in call:
                run.call = run.call or call
        self.runs = sorted(self._runs.values(), key=lambda run: run.tool.priority)
        for run in self.runs:
            if run.tool.declared.decomposer and (split := tables["outcomes"].get(run.split_key)):
                run.subtasks = [Branch(id_, tables, registry) for id_ in split["subtasks"]]

    def _expand(self, tool: LinkedTool, arguments: dict[str, Any], place: Place) -> Run:
        needs, settled = {}, None
        if remembered := self._tables["remembered"].get(tool.name):
            arguments, settled = remembered["arguments"], remembered["outcome"]
        for link in () if settled else tool.links:
            names = {name: place.names[to] for name, to in link.names.items()}
            needs[link.dependency.parameter] = self._expand(
                link.tool, link.arguments(arguments), Place(place.index, place.call, names)
            )
        epoch = [place.call["epoch"]] if place.call.get("epoch") else []
        key = digest(self.id, tool.name, arguments, *epoch)
        if key not in self._runs:
            ordinal = self._counts[tool.name] = self._counts.get(tool.name, -1) + 1
            outcome = self._tables["outcomes"].get(key, settled)
            self._runs[key] = Run(
                key, self, tool, arguments, needs, outcome, ordinal, remembered is not None
            )
        run = self._runs[key]
        if "ended" not in place.call:
            run.places.append(place)
        return run

    @property
    def results(self) -> list[Run]:
        """The runs that were asked for and gave a value."""
        called = dict.fromkeys(self.called.values())
        return [run for run in called if run.call and run.status == "ok"]

    @property
    def handover(self) -> str | None:
        """The summary, if one of its tools has handed the thread to a person."""
        return next((str(run.value) for run in self.all_runs() if run.mode == "handover"), None)

    @property
    def has_told(self) -> bool:
        """Whether the user has heard anything of it yet."""
        outcomes = [run.outcome for run in self.all_runs() if run.outcome]
        return any("told" in it for it in (self.task, *self.task["calls"], *outcomes))

    @property
    def has_uncertain_write(self) -> bool:
        return any(
            run.tool.declared.writes
            and run.outcome is not None
            and run.status in ("failed", "unknown")
            and "recoverable" not in run.outcome
            for run in self.all_runs()
        )

    @property
    def children(self) -> list[Branch]:
        return [child for run in self.runs for child in run.subtasks or ()]

    def walk(self) -> Iterator[Branch]:
        """This branch and all below it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def all_runs(self) -> Iterator[Run]:
        """Every run, each after all those whose results it could have read."""
        for run in self.runs:
            for child in run.subtasks or ():
                yield from child.all_runs()
            yield run
