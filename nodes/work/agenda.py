"""What a request can do next."""

from dataclasses import dataclass, field
from typing import Literal

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.inquiries import field_inquiry, first_open_field
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.chat import Inquiry

Purpose = Literal["route", "replan", "fallback"]


@dataclass
class Agenda:
    """The open ends of a request's tree, in the order of its calls. With none, it is finished."""

    turn: LiveTurn
    to_route: list[tuple[Branch, Purpose]] = field(default_factory=list)
    to_decide: list[tuple[Run, Branch]] = field(default_factory=list)
    to_run: list[Run] = field(default_factory=list)
    to_ask: list[tuple[Run, Inquiry]] = field(default_factory=list)

    def survey(self, branch: Branch) -> bool:
        """Note what `branch` waits for, and say whether it is finished."""
        if branch.task["status"] in ("skipped", "failed"):
            return True
        waiting = [run for run in branch.runs if run.places and not run.finished]
        if purpose := _routing_need(branch, idle=not waiting):
            self.to_route.append((branch, purpose))
            return False
        for run in waiting:
            if run.tool.priority == waiting[0].tool.priority:
                self._survey_run(run)
        return not waiting

    def _survey_run(self, run: Run) -> None:
        earlier_finished = True
        for child in run.subtasks or ():
            if child.task["status"] != "undecided":
                earlier_finished &= self.survey(child)
                continue
            if earlier_finished:
                self.to_decide.append((run, child))
            earlier_finished = False
        if not earlier_finished:
            return
        if not run.blocker and (inquiry := self._inquiry(run)):
            self.to_ask.append((run, inquiry))
        else:
            self.to_run.append(run)

    def _inquiry(self, run: Run) -> Inquiry | None:
        if run.outcome and (inquiry := run.outcome.get("inquiry")):
            fields = run.tool.request.fields
            if inquiry["field"] in fields:
                return inquiry
            # A write on record was confirmed by a turn that then crashed.
            if inquiry["field"] is None and run.key not in self.turn.journal.writes:
                return inquiry
        unclear = run.unclear
        if open_field := first_open_field(run.tool, run.arguments, unclear):
            return field_inquiry(open_field, self.turn.phrases, unclear.get(open_field.name, ""))
        return None


def _routing_need(branch: Branch, *, idle: bool) -> Purpose | None:
    task = branch.task
    if task["status"] == "unrouted":
        return "route"
    if "forced" in task:
        return None
    if not task.get("replanned") and tools_to_replan(branch):
        return "replan"
    if idle and not task.get("fallen_back") and _barren(branch):
        return "fallback"
    return None


def tools_to_replan(branch: Branch) -> list[str]:
    return [run.tool.name for run in branch.runs if run.outcome and run.outcome.get("replan")]


def _barren(branch: Branch) -> bool:
    """Whether the routed tools produced nothing. A write or the user's own no is something."""
    if branch.gone or any("ended" in call for call in branch.task["calls"]):
        return False
    return not any(
        run.tool.declared.writes or (run.blocker or run).status == "ok"
        for run in branch.called.values()
        if run.call and run.call["role"] == "routed"
    )
