"""Runs cases, keeping a journal from which an interrupted run resumes."""

from __future__ import annotations

import asyncio
import hashlib
import json
import uuid
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cuegraph.evaluation.cases import Case
from cuegraph.evaluation.judging import Verdict, judge
from cuegraph.evaluation.report import Report
from cuegraph.runtime.errors import InvalidInputError, StorageError
from cuegraph.state.reply import Reply

if TYPE_CHECKING:
    from cuegraph.assistant import Assistant

_JOURNAL_VERSION = 1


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
        _check_tools(cases, {tool.name for tool in assistant.tools})
    respond = assistant if callable(assistant) else partial(converse, assistant)
    saved = _Journal(Path(journal), setup) if journal else None
    verdicts: dict[int, Verdict] = {}
    waiting = enumerate(cases)

    async def work() -> None:
        for at, case in waiting:
            reply = saved.reply_to(case) if saved else None
            if reply is None:
                reply = await respond(case)
                # A turn that an outage or the interruption spoiled is tried again on resuming.
                if saved and reply.status not in ("failed", "cancelled"):
                    saved.add(case, reply)
            verdicts[at] = judge(case, reply)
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


def _check_tools(cases: Sequence[Case], tools: set[str]) -> None:
    for case in cases:
        for expected in (*(case.calls or ()), case.asks):
            if expected and expected.tool not in tools:
                raise InvalidInputError(
                    f"Case {case.id!r} expects the tool {expected.tool!r}, "
                    f"but the tools are: {', '.join(sorted(tools))}."
                )


async def converse(assistant: Assistant, case: Case) -> Reply:
    """The reply to the case's last message. Its thread is forgotten afterwards."""
    thread = f"eval-{uuid.uuid4().hex}"
    try:
        for message in case.earlier:
            reply = await assistant.ask(message, thread=thread)
            if reply.status in ("failed", "cancelled"):
                return reply
        return await assistant.ask(case.message, thread=thread)
    finally:
        await assistant.forget(thread)


class _Journal:
    """Replies as JSON Lines, each under a hash of what brought it about."""

    def __init__(self, path: Path, setup: str) -> None:
        self.path = path
        self._setup = setup
        self._replies: dict[str, Reply] = {}
        self._append("")
        for line in path.read_bytes().splitlines():
            self._read(line)

    def reply_to(self, case: Case) -> Reply | None:
        return self._replies.get(self._key(case))

    def add(self, case: Case, reply: Reply) -> None:
        entry = {"journal": _JOURNAL_VERSION, "key": self._key(case)}
        # The line break comes first, to close any line that a kill cut short.
        self._append("\n" + json.dumps(entry | {"reply": reply.model_dump(mode="json")}))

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
        self._replies[entry["key"]] = Reply.model_validate(entry["reply"])

    def _append(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise StorageError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _key(self, case: Case) -> str:
        said = json.dumps([self._setup, case.id, *case.earlier, case.message])
        return hashlib.sha256(said.encode()).hexdigest()
