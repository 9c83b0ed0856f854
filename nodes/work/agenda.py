"""What a request can do next."""

from dataclasses import dataclass, field
from typing import Self

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.inquiries import field_inquiry, first_open_field
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.work import Inquiry


@dataclass
class Agenda:
    """The open ends of a request's tree, in the order of its calls."""

    turn: ActiveTurn
    to_route: list[Branch] = field(default_factory=list)
    to_decide: list[tuple[Run, Branch]] = field(default_factory=list)
    to_run: list[Run] = field(default_factory=list)
    to_ask: list[tuple[Run, Inquiry]] = field(default_factory=list)

    @classmethod
    def of(cls, request: Branch, turn: ActiveTurn) -> Self:
        agenda = cls(turn)
        agenda._survey(request)
        return agenda

    @property
    def is_open(self) -> bool:
        return bool(self.to_route or self.to_decide or self.to_run or self.to_ask)

    def _survey(self, branch: Branch) -> bool:
        """Notes what `branch` waits for, and returns whether it is finished."""
        if branch.task["status"] in ("skipped", "failed"):
            return True
        unfinished = [run for run in branch.runs if run.places and not run.finished]
        if branch.task["status"] == "unrouted" or (not unfinished and _needs_fallback(branch)):
            self.to_route.append(branch)
            return False
        lost = [needed for run in unfinished for needed in self._lost_needs(run)]
        waiting = [run for run in branch.runs if run in lost] if lost else unfinished
        for run in waiting:
            if run.tool.priority == waiting[0].tool.priority:
                self._survey_run(run)
        return not waiting

    def _lost_needs(self, run: Run) -> list[Run]:
        """Its dependencies whose results were more than JSON, and belong to an earlier turn."""
        originals = self.turn.context.originals
        lossy = [it for it in run.needs.values() if it.outcome and "lossy" in it.outcome]
        lost = [needed for needed in lossy if needed.key not in originals]
        return [*lost, *(deeper for needed in lost for deeper in self._lost_needs(needed))]

    def _survey_run(self, run: Run) -> None:
        earlier_finished = True
        for child in run.subtasks or ():
            if child.task["status"] != "undecided":
                earlier_finished &= self._survey(child)
                continue
            if earlier_finished:
                self.to_decide.append((run, child))
            earlier_finished = False
        if not earlier_finished:
            return
        if not run.blocker and (inquiry := self._inquiry(run)):
            self.to_ask.append((run, inquiry))
        elif not (run.tool.declared.remember and any(it.tool is run.tool for it in self.to_run)):
            self.to_run.append(run)

    def _inquiry(self, run: Run) -> Inquiry | None:
        inquiry = run.outcome.get("inquiry") if run.outcome else None
        if inquiry and inquiry["field"] in (None, *run.tool.request.fields):
            return inquiry
        if self.turn.setup.registry.guards or run.tool.declared.visible:
            return None  # the tool's node asks, once those have let it through
        unclear = run.unclear
        if open_field := first_open_field(run.tool, run.arguments, unclear):
            return field_inquiry(open_field, self.turn.phrases, unclear.get(open_field.name, ""))
        return None


def _needs_fallback(branch: Branch) -> bool:
    """Whether the routed tools gave nothing. A write, a reason or the user's no is something."""
    task = branch.task
    if "forced" in task or "fallen_back" in task or branch.gone:
        return False
    causes = [
        (run, run.blocker or run)
        for run in branch.called.values()
        if run.call and run.call["role"] == "routed"
    ]
    return not any("ended" in call for call in task["calls"]) and not any(
        run.tool.declared.writes or cause.status == "ok" or "recoverable" in (cause.outcome or {})
        for run, cause in causes
    )
