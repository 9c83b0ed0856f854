"""What a request has that the user has not heard yet, sorted by how it reaches them."""

from typing import Any

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.wording.notices import failure_notice
from cuegraph.nodes.work.editing import Work
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.draft import Found
from cuegraph.state.work import Call, Outcome, Task
from cuegraph.tools.documents import SEARCH_DOCUMENTS, is_built_in
from cuegraph.understanding.citations import passages_in
from cuegraph.understanding.step import Proposal
from cuegraph.understanding.trimming import verbatim


class News:
    """While the request is `waiting` on a question, only what the user asked for is news."""

    def __init__(self, request: Branch, turn: ActiveTurn, *, waiting: bool) -> None:
        self.verbatim: list[str] = []
        self.results: list[Found] = []  # for the model, in this turn and later
        self.needs_wording = False
        self.notices: dict[str, None] = {}  # said in any case
        self.failures: dict[str, bool] = {}  # those that go to the model, and whether of a write
        self.sources: list[list[Any]] = []
        self.data: dict[str, Any] = {}
        self.told_writes: list[str] = []
        self.endings: set[str] = set()
        self._turn, self._phrases = turn, turn.phrases
        self._heard: list[Task | Call] = []
        self._runs: list[Run] = []
        self._verbatim_sources: list[list[Any]] = []

        for branch in request.walk():
            self._note_task(branch)
        runs = [run for run in request.all_runs() if run.finished and _is_new(run)]
        for run in runs:
            self._note_run(run)
        shown = [run for run in runs if run.status == "ok" and _is_shown(run, request)]
        # Background alone is no answer to a request that failed, was called off or must wait.
        if all(map(_is_background, shown)) and (self.endings or waiting):
            shown = []
        if waiting and not (self.needs_wording or any(map(_was_asked_for, shown))):
            shown = [run for run in shown if not _is_material(run) and not _is_background(run)]
        for run in shown:
            self._show(run)
        if not waiting:
            self.endings.update("content" for run in runs if _is_done_write(run))

    @property
    def found_nothing(self) -> bool:
        return all(found["value"] is None or "failed" in found for found in self.results)

    def unexplained(self, proposal: Proposal | None) -> list[str]:
        """The failures left for code to tell. A model's word is not enough for a write's."""
        if proposal and proposal.calls:  # it is trying another way
            return []
        has_spoken = bool(proposal and proposal.text)
        return [notice for notice, of_write in self.failures.items() if of_write or not has_spoken]

    def mark_told(self, work: Work) -> None:
        for item in self._heard:
            item["told"] = True
        for run in self._runs:
            assert run.outcome is not None
            work.outcomes[run.key] = run.outcome | {"told": True}

    def withdraw_material(self) -> None:
        """The model has found no answer in the results."""
        self.sources = self._verbatim_sources
        if not (self.verbatim or any(map(_is_done_write, self._runs))):
            self.endings = self.endings - {"content"} | {"declined"}

    def _note_task(self, branch: Branch) -> None:
        task, phrases, title = branch.task, self._phrases, self._turn.setup.registry.title
        if "reason" in task and "told" not in task:
            self._heard.append(task)
            reason = task["reason"]
            if task["ancestors"]:
                outcome = Outcome(status="failed", reason=reason)
                reason = failure_notice(f"“{task['prompt']}”", outcome, phrases)
            self._note("failed", reason)
        for call in task["calls"]:
            if "told" in call:
                continue
            if call["tool"] in branch.gone:
                self._note("failed", phrases.gone.format(tool=title(call["tool"])))
            elif ending := call.get("ended"):
                self._note(ending, getattr(phrases, ending).format(tool=title(call["tool"])))
            else:
                continue
            self._heard.append(call)
            if call.get("ended") == "refused":
                self.results.append(
                    Found(call=call["tool"], value="The user said no.", failed=True)
                )

    def _note_run(self, run: Run) -> None:
        """Notes how a run ended, unless it ended well."""
        assert run.outcome is not None
        status, phrases = run.outcome["status"], self._phrases
        is_write, follows_up = run.tool.declared.writes, bool(run.call and run.call.get("round"))
        if run.mode == "handover":
            self._note("waiting", phrases.handed_over)
        elif status == "waiting":
            self._note("waiting", phrases.waiting.format(tool=run.tool.title))
            self.results.append(Found(call=_label(run), value="Waiting for approval."))
        elif status == "empty" and follows_up and not is_write:  # the model is in mid-search
            self._for_the_model(Found(call=_label(run), value=None))
            self.endings.add("declined")
        elif status in ("ok", "empty"):
            if status == "ok":
                return
            self.results += [Found(call=_label(run), value="Done.")] if is_write else []
        elif status == "unknown":
            self.endings.add("unknown")  # the write's own notice tells of it
        elif status != "skipped" or (_is_skip_news(run) and not _is_told_for_it(run.blocker)):
            self._note_failure(run, follows_up=follows_up)
        self._runs += [run] if status != "empty" or is_write or follows_up else []
        self.data |= run.outcome.get("data", {}) if run.call else {}

    def _note_failure(self, run: Run, *, follows_up: bool) -> None:
        assert run.outcome is not None
        asked_for = _given_up_for(run) or [run]
        recoverable = "recoverable" in run.outcome and not run.branch.task["ancestors"]
        self.endings.add("declined" if run.status == "skipped" else "failed")
        self.told_writes += _records([run])
        for it in asked_for:
            notice = failure_notice(it.tool.title, run.outcome, self._phrases)
            to_model = recoverable or (follows_up and not it.tool.declared.writes)
            found = Found(call=_label(it), value=run.outcome.get("reason", ""), failed=True)
            self.results.append(found)
            self.needs_wording |= to_model
            if not to_model:
                self.notices[notice] = None
            else:
                self.failures[notice] = it.tool.declared.writes

    def _note(self, ending: str, notice: str) -> None:
        self.endings.add(ending)
        self.notices[notice] = None

    def _for_the_model(self, found: Found) -> None:
        self.needs_wording = True
        if found not in self.results:
            self.results.append(found)

    def _show(self, run: Run) -> None:
        assert run.outcome is not None
        self._runs.append(run)
        if run.tool.name == SEARCH_DOCUMENTS and is_built_in(run.tool.declared):
            self._show_passages(run.value, run.outcome["sources"], _label(run))
            return
        self.endings.add("content")
        below = [below for child in run.subtasks or () for below in child.all_runs()]
        behind = [it.outcome for it in (*run.lineage(), *below) if it.outcome]
        sources = [source for it in (run.outcome, *behind) for source in it.get("sources", ())]
        self.sources += sources
        self.data |= run.outcome.get("data", {})

        # A result speaks for its own write, and for its subtasks' writes that went well.
        writes = _records([it for it in (run, *below) if _is_done_write(it)])
        found = Found(call=_label(run), value=run.value, values=_checked_values(run))
        if not _is_material(run):
            told_before = run.tool.declared.writes and writes[0] not in self._turn.untold
            if run.mode == "answer" and not told_before:
                self.verbatim.append(run.value)
            self.results.append(found | {"spoken": True})
            self.told_writes += writes
            self._verbatim_sources += sources
            return
        if run.mode == "guaranteed":
            found["guaranteed"] = True
        if sources or run.tool.name == SEARCH_DOCUMENTS:
            found["retrieved"] = True
        self._for_the_model(found | {"writes": writes} if writes else found)

    def _show_passages(self, texts: list[str], sources: list[list[Any]], label: str) -> None:
        """They are numbered through the turn, and count as an answer only once one is cited."""
        known = passages_in([*self._turn.draft.get("results", ()), *self.results])
        new = [(text, it) for text, it in zip(texts, sources, strict=True) if it not in known]
        numbered = [f"[{n}] {text}" for n, (text, _) in enumerate(new, len(known) + 1)]
        passages = [source for _, source in new]
        self.endings.add("declined")
        self._for_the_model(Found(call=label, value=numbered, passages=passages, retrieved=True))


def _label(run: Run) -> str:
    arguments = run.tool.masked(run.arguments)
    return f"{run.tool.name} {verbatim(arguments)}" if arguments else run.tool.name


def _checked_values(run: Run) -> dict[str, Any]:
    fields, arguments = run.tool.call_fields, run.tool.masked(run.arguments)
    return {
        n: arguments[n] for n in fields if n in arguments and "x-inferred" not in fields[n].schema
    }


def _records(runs: list[Run]) -> list[str]:
    writes = [run for run in runs if run.tool.declared.writes]
    return [run.outcome.get("write", run.key) for run in writes if run.outcome]


def _is_new(run: Run) -> bool:
    return run.outcome is not None and "told" not in run.outcome


def _is_material(run: Run) -> bool:
    return run.mode in ("context", "guaranteed")


def _is_background(run: Run) -> bool:
    return run.call is not None and run.call["role"] == "always"


def _is_done_write(run: Run) -> bool:
    return run.tool.declared.writes and run.status in ("ok", "empty")


def _was_asked_for(run: Run) -> bool:
    """Whether it is a lookup of the user's, whose wording is worth a model call by itself."""
    asked = run.call is not None and not _is_background(run)
    return asked and _is_material(run) and not run.tool.declared.writes


def _is_skip_news(run: Run) -> bool:
    """A parent accounts for its subtasks' skips, and a dependency's own answer for its one."""
    answered_for = run.blocker is not None and run.blocker.status == "ok"
    return run.call is not None and not run.branch.task["ancestors"] and not answered_for


def _is_told_for_it(blocker: Run | None) -> bool:
    return blocker is not None and bool(_given_up_for(blocker))


def _given_up_for(run: Run) -> list[Run]:
    """The runs that a failed lookup was only needed by. The user asked for those, not for it."""
    if run.call or run.tool.declared.writes or run.status not in ("failed", "timed_out"):
        return []
    return [it for it in run.branch.runs if it.blocker is run and _is_skip_news(it) and _is_new(it)]


def _is_shown(run: Run, request: Branch) -> bool:
    """A result that only another tool asked for stays private, unless it is guaranteed."""
    if run.mode == "guaranteed":
        return bool(run.places)
    if run.branch is not request or run.mode == "handover":
        return False
    if run.call and (run.call["role"] == "routed" or len(run.places) == 1):
        return True
    return run.mode == "answer" and any(other.blocker is run for other in request.runs)
