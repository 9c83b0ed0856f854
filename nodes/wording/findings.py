"""What a finished request has to say, sorted by how it reaches the user."""

from dataclasses import dataclass, field
from typing import Any, Self

from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.wording.notices import describe, failure_notice, spoken
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.chat import Outcome
from cuegraph.state.reply import Status
from cuegraph.state.sources import Source
from cuegraph.state.writes import Write
from cuegraph.tools.documents import SEARCH_DOCUMENTS

# When a request has several kinds of ending, the first of these is its status.
_PRECEDENCE: tuple[tuple[str, Status], ...] = (
    ("unknown", "failed"),
    ("content", "answered"),
    ("failed", "failed"),
    ("timed_out", "failed"),
    ("gone", "failed"),
    ("refused", "cancelled"),
    ("dropped", "cancelled"),
)


@dataclass(frozen=True)
class Material:
    label: str
    value: Any
    guaranteed: bool


@dataclass
class Findings:
    turn: LiveTurn
    message: str
    verbatim: list[str] = field(default_factory=list)
    material: list[Material] = field(default_factory=list)
    prompted: list[str] = field(default_factory=list)  # the material as the model saw it
    notices: dict[str, None] = field(default_factory=dict)
    sources: dict[Source, None] = field(default_factory=dict)
    answered_by: list[str] = field(default_factory=list)  # requests that need no words
    own_words: list[str] = field(default_factory=list)  # tools' answers, verbatim or streamed
    worded_writes: list[Write] = field(default_factory=list)  # a generated answer tells of them
    endings: set[str] = field(default_factory=set)
    only_passages: bool = False  # all that it has came from the search of documents

    @classmethod
    def of(cls, request: Branch, turn: LiveTurn) -> Self:
        findings = cls(turn, request.task["prompt"])
        for branch in request.walk():
            findings._note_task(branch)
        runs = list(request.all_runs())
        shown = [run for run in runs if run.status == "ok" and _is_shown(run, request)]
        for run in runs:
            findings._note_run(run)
        # Background alone is no answer to a request that failed or was called off.
        if findings.endings and all(run.call and run.call["role"] == "always" for run in shown):
            shown = []
        for run in shown:
            findings._show(run)
        findings.only_passages = [run.tool.name for run in shown] == [SEARCH_DOCUMENTS]
        return findings

    @property
    def status(self) -> Status:
        return next((status for kind, status in _PRECEDENCE if kind in self.endings), "declined")

    @property
    def blank(self) -> bool:
        """Whether nothing was found, and nothing went wrong."""
        return not self.endings

    def drop_passages(self) -> None:
        self.material, self.prompted, self.sources, self.only_passages = [], [], {}, False
        self.endings.discard("content")

    def _note_task(self, branch: Branch) -> None:
        task, phrases = branch.task, self.turn.phrases
        if task["status"] == "failed" and task["ancestors"]:
            outcome = Outcome(status="failed", reason=task.get("reason", ""))
            self._note("failed", failure_notice(f"“{task['prompt']}”", outcome, phrases))
        elif reason := task.get("reason"):
            self._note("failed", reason)
        for tool in branch.gone:
            self._note("gone", phrases.gone.format(tool=spoken(tool)))
        for call in task["calls"]:
            if ending := call.get("ended"):
                self._note(ending, getattr(phrases, ending).format(tool=spoken(call["tool"])))

    def _note_run(self, run: Run) -> None:
        if run.outcome is None or run.status == "asking":
            return
        status = run.outcome["status"]
        if status in ("ok", "empty"):
            self.endings.update(["content"] if run.tool.declared.writes else [])
        elif status == "unknown" or run.key in self.turn.journal.writes:
            self.endings.add(status)  # the write's own notice tells of it
        elif status != "skipped" or (_is_skip_news(run) and not _is_told_for_it(run.blocker)):
            for name in _given_up_for(run) or [run.tool.name]:
                self._note(status, failure_notice(name, run.outcome, self.turn.phrases))

    def _note(self, ending: str, notice: str) -> None:
        self.endings.add(ending)
        self.notices[notice] = None

    def _show(self, run: Run) -> None:
        assert run.outcome is not None
        self.endings.add("content")
        mode, label = run.outcome["mode"], describe(run.tool.name, run.arguments)
        below = [below for child in run.subtasks or () for below in child.all_runs()]
        for behind in (run, *run.lineage(), *below):
            sources = behind.outcome.get("sources", ()) if behind.outcome else ()
            self.sources.update({Source(*source): None for source in sources})

        # A result speaks for its own write, and for its subtasks' writes that went well.
        journal = self.turn.journal.writes
        done = [it.key for it in (run, *below) if it.status in ("ok", "empty")]
        writes = [journal[key] for key in done if key in journal]
        if mode in ("context", "guaranteed"):
            if (material := Material(label, run.value, mode == "guaranteed")) not in self.material:
                self.material.append(material)
            self.worded_writes += writes
            return
        told_before = run.tool.declared.writes and (run.key not in journal or journal[run.key].told)
        if mode == "answer" and not told_before:
            self.verbatim.append(run.value)
        self.answered_by.append(label)
        self.own_words.append(run.value)
        for write in writes:
            write.told = True


def _is_skip_news(run: Run) -> bool:
    """A parent accounts for its subtasks' skips, and a dependency's own answer for its one."""
    answered_for = run.blocker is not None and run.blocker.status == "ok"
    return run.call is not None and not run.branch.task["ancestors"] and not answered_for


def _is_told_for_it(blocker: Run | None) -> bool:
    return blocker is not None and bool(_given_up_for(blocker))


def _given_up_for(run: Run) -> list[str]:
    """The tools that a failed lookup was only needed by. The user asked for those, not for it."""
    if run.call or run.tool.declared.writes or run.status not in ("failed", "timed_out"):
        return []
    skipped = (it for it in run.branch.runs if it.status == "skipped" and it.blocker is run)
    return [it.tool.name for it in skipped if _is_skip_news(it)]


def _is_shown(run: Run, request: Branch) -> bool:
    """A result that only another tool asked for stays private, unless it is guaranteed."""
    if run.mode == "guaranteed":
        return bool(run.places)
    if run.branch is not request:
        return False
    if run.call and (run.call["role"] == "routed" or len(run.places) == 1):
        return True
    return run.mode == "answer" and any(other.blocker is run for other in request.runs)
