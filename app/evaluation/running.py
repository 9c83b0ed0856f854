"""Runs cases through an assistant, and makes new ones from its threads."""

import asyncio
import hashlib
import json
import uuid
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuegraph.evaluation.cases import Case, ExpectedTurn
from cuegraph.evaluation.judging import Verdict, judge, runs_in, writes_in
from cuegraph.evaluation.report import Report
from cuegraph.runtime.errors import InvalidInputError, StorageError
from cuegraph.state.reply import Reply
from cuegraph.state.steps import Step
from cuegraph.tools.documents import SEARCH_DOCUMENTS

if TYPE_CHECKING:
    from cuegraph.assistant import Assistant
    from cuegraph.threads.records import Turn

_JOURNAL_VERSION = 2  # format 1 had no `earlier` replies


async def evaluate(
    assistant: Assistant | Callable[[Case], Awaitable[Reply]],
    cases: Sequence[Case],
    *,
    journal: str | Path | None = None,
    setup: str = "",
    concurrency: int = 1,
    on_verdict: Callable[[Verdict], object] | None = None,
) -> Report:
    """Put each case to the assistant, whose tools really run, on a thread of its own.

    A function from a case to its reply can stand in for the assistant. With a `journal` file, a run
    that was interrupted goes on where it stopped, provided that `setup`, any text that names the
    model and the application, is the same. A finished run deletes its journal.
    """
    if not cases or concurrency < 1:
        raise InvalidInputError("An evaluation needs a case, and a concurrency of 1 or more.")
    if not callable(assistant):
        _check_tools(cases, {tool.name for tool in assistant.tools}, _write_tools(assistant))
    elif any(case.needs_earlier_replies for case in cases):
        raise InvalidInputError("Only an Assistant can be judged on `writes` or on earlier turns.")
    write_tools = set() if callable(assistant) else _write_tools(assistant)
    saved = _Journal(Path(journal), setup) if journal else None
    verdicts: dict[int, Verdict] = {}
    waiting = enumerate(cases)

    async def work() -> None:
        for at, case in waiting:
            replies = saved.replies_to(case) if saved else None
            if replies is None:
                replies = await _converse(assistant, case)
                # A turn that an outage or the interruption spoiled is tried again on resuming.
                if saved and not _is_spoiled(replies[-1]):
                    saved.add(case, replies)
            verdicts[at] = judge(case, replies, write_tools)
            if on_verdict:
                on_verdict(verdicts[at])

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(concurrency, len(cases))):
                workers.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    if saved:
        saved.path.unlink(missing_ok=True)
    return Report([verdicts[at] for at in range(len(cases))])


async def case_from_thread(assistant: Assistant, thread: str, *, user: str | None = None) -> Case:
    """A case that expects what happened in a stored thread, up to the first turn by staff."""
    turns = list(takewhile(lambda it: it.by is None, await assistant.history(thread, user=user)))
    turns = [turn for turn in turns if turn.reply.cause != "stopped"]
    if not turns:
        raise InvalidInputError(f"Thread {thread!r} has no finished turn to make a case of.")
    *earlier, last = map(_as_expected, turns)
    writes = _as_calls(writes_in([turn.reply for turn in turns], _write_tools(assistant)))
    last |= await assistant._threads.preferences(thread)
    return Case.model_validate(dict(last, id=thread, user=user, earlier=earlier, writes=writes))


def _as_expected(turn: Turn) -> dict[str, Any]:
    reply, asked = turn.reply, turn.reply.question
    return {
        "message": turn.message,
        "calls": _as_calls(runs_in(reply)),
        "asks": asked and {"tool": asked.tool, "field": asked.field},
        "waits": not asked and reply.status == "waiting",
        "declines": not asked and reply.status == "declined",
        "cancels": not asked and reply.status == "cancelled",
    }


def _as_calls(steps: Sequence[Step]) -> list[dict[str, Any]]:
    """A search's query is left open, since the model words it anew each time."""
    return [
        {"tool": it.tool, "arguments": None if it.tool == SEARCH_DOCUMENTS else it.arguments}
        for it in steps
    ]


def _write_tools(assistant: Assistant) -> set[str]:
    return {tool.name for plugin in assistant.plugins for tool in plugin.tools if tool.writes}


def _check_tools(cases: Sequence[Case], tools: set[str], write_tools: set[str]) -> None:
    for case in cases:
        turns = [turn for turn in (*case.earlier, case) if isinstance(turn, ExpectedTurn)]
        named = [it for turn in turns for it in (*(turn.calls or ()), turn.asks) if it]
        for kind, wanted, known in (("tool", named, tools), ("write", case.writes, write_tools)):
            if unknown := {it.tool for it in wanted or ()} - known:
                raise InvalidInputError(
                    f"Case {case.id!r} expects the {kind} {min(unknown)!r}, "
                    f"but the {kind}s are: {', '.join(sorted(known)) or 'none'}."
                )


async def _converse(
    assistant: Assistant | Callable[[Case], Awaitable[Reply]], case: Case
) -> list[Reply]:
    """The replies, as far as the first spoiled one. The thread is forgotten afterwards."""
    if callable(assistant):
        return [await assistant(case)]
    thread, replies = f"eval-{uuid.uuid4().hex}", []
    try:
        for message in case.messages:
            replies.append(
                await assistant.ask(message, thread=thread, user=case.user, **case.preferences)
            )
            if _is_spoiled(replies[-1]):
                break
    finally:
        await assistant.forget(thread, user=case.user)
    return replies


def _is_spoiled(reply: Reply) -> bool:
    return reply.status == "failed" or reply.cause == "stopped"


class _Journal:
    """Replies as JSON Lines, each under a hash of what brought it about."""

    def __init__(self, path: Path, setup: str) -> None:
        self.path = path
        self._setup = setup
        self._replies: dict[str, list[Reply]] = {}
        self._append("")
        for line in path.read_bytes().splitlines():
            self._read(line)

    def replies_to(self, case: Case) -> list[Reply] | None:
        return self._replies.get(self._key(case))

    def add(self, case: Case, replies: Sequence[Reply]) -> None:
        *earlier, last = (reply.model_dump(mode="json") for reply in replies)
        entry = {"journal": _JOURNAL_VERSION, "key": self._key(case)}
        # The line break comes first, to close any line that a kill cut short.
        self._append("\n" + json.dumps(entry | {"earlier": earlier, "reply": last}))

    def _read(self, line: bytes) -> None:
        start = b'{"journal": '
        if not start.startswith(line[: len(start)]):
            raise StorageError(f"{self.path} is not an evaluation's journal. Name another file.")
        try:
            entry = json.loads(line)
        except ValueError:
            return
        if entry["journal"] > _JOURNAL_VERSION:
            raise StorageError(f"A newer cuegraph wrote {self.path}. Upgrade, or delete the file.")
        replies = [*entry.get("earlier", ()), entry["reply"]]
        self._replies[entry["key"]] = [Reply.model_validate(reply) for reply in replies]

    def _append(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise StorageError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _key(self, case: Case) -> str:
        # A case that format 1 could not have served gets a key that format 1 never wrote.
        extra = [{"user": case.user}] if case.user or case.needs_earlier_replies else []
        said = json.dumps([self._setup, case.id, *case.messages, *extra, *case.preferences.items()])
        return hashlib.sha256(said.encode()).hexdigest()
