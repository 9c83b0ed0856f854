"""One turn of a stored conversation: hold the thread, run the graph, store what happened."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.types import Command

from cuegraph.graphs.running import ChatGraph
from cuegraph.nodes.turn.boundaries import REPLY_CHARS, after_writes, sources_of
from cuegraph.nodes.turn.setup import Setup
from cuegraph.nodes.wording.notices import write_notice
from cuegraph.nodes.work.inquiries import as_question
from cuegraph.runtime.bridge import to_its_end
from cuegraph.runtime.budget import Budget, Usage
from cuegraph.runtime.errors import ApprovalError
from cuegraph.runtime.nesting import apart_from_the_calling_graph
from cuegraph.runtime.text import clip
from cuegraph.runtime.tracing import add_content, mark_failed, span
from cuegraph.state.chat import Exchange, Thread, thread_of
from cuegraph.state.context import RunContext
from cuegraph.state.draft import Draft, text_of
from cuegraph.state.events import Event, Listener, ToolFinished, TurnStarted
from cuegraph.state.reply import Cause, Reply, Status
from cuegraph.state.steps import Step
from cuegraph.state.work import PendingApproval
from cuegraph.threads.held import HeldThread
from cuegraph.threads.message import Message
from cuegraph.threads.records import Approval, Turn
from cuegraph.threads.saver import STAGE, Saved, Stage
from cuegraph.threads.store import ThreadStore
from cuegraph.threads.transcripts import Fork
from cuegraph.understanding.phrases import Phrases

GRACE_SECONDS = 2.0  # for a cancelled tool to clean up; then the turn ends without it
NOTICE_SECONDS = 0.3  # for a sync tool to see `ctx.cancelled`; then the user hears that it goes on


class TurnRunner:
    def __init__(
        self, graph: ChatGraph, setup: Setup, message: Message, listener: Listener | None
    ) -> None:
        self._graph, self._setup, self._message, self._listener = graph, setup, message, listener
        self._steps: list[Step] = []  # kept here, since a cancelled node returns none
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = self._loop.create_future()
        self._context = RunContext(
            budget=Budget(setup.limits),
            listener=self._report,
            thread=message.thread,
            user=message.user,
            preferences=message.preferences,
            staff_action=message.staff_action,
            streams=listener is not None,
            confirms_writes=message.confirms_writes,
        )

    async def run(self, store: ThreadStore | Fork) -> Reply:
        message = self._message
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.conversation.id": message.thread,
        }
        with span("invoke_agent cuegraph", attributes) as traced:
            async with store.hold(message, self._cancel) as held:
                self._report(TurnStarted(message.thread))
                reply = await self._if_resent(held) or await self._converse(held)
            traced.set_attribute("cuegraph.status", reply.status)
            if reply.status == "failed":
                mark_failed(traced, reply.status)
            add_content(traced, "gen_ai.input.messages", _traced("user", message.text))
            add_content(traced, "gen_ai.output.messages", _traced("assistant", reply.text))
        return reply

    async def _if_resent(self, held: HeldThread) -> Reply | None:
        """The reply to a used idempotency key, or to a closed question. None for any other."""
        if (number := await held.answered_in()) and (first := await held.turn(number)):
            return await self._replay(first, number, held)
        message, stream, before = self._message, self._context.stream, _thread(held.saved)
        pending = before["question"]
        if message.reply_to is None or (pending and pending["id"] == message.reply_to):
            return None
        last = await held.turn(held.state.turns)
        if last and (last.reply_to, last.message) == (message.reply_to, message.text):
            reply = await self._replay(last, held.state.turns, held)
            return reply.model_copy(update={"usage": Usage(), "steps": []})
        stream.say(self._phrases(before).already_answered)
        stream.say(pending["text"] if pending else "")
        return self._streamed_reply("asking" if pending else "declined", before)

    async def _replay(self, turn: Turn, number: int, held: HeldThread) -> Reply:
        await held.mark_turn_told(number)
        self._context.stream.say(turn.reply.text)
        return turn.reply

    def _compare_with_what_was_seen(self, held: HeldThread) -> None:
        """Neither a user's yes nor an approval counts for something that they were not shown."""
        message, before = self._message, _thread(held.saved)
        is_behind = message.reply_to is None and message.seen not in (None, held.state.turns)
        if is_behind and before["question"]:
            self._context.question_unseen = self._context.confirms_writes = True
        seen = message.deciding
        now = before["approvals"].get(seen.id) if seen else None
        if seen and now and (seen.role, seen.text) != _as_staff_see(now):
            raise ApprovalError("That approval has changed since it was read. Read it again.")

    async def _converse(self, held: HeldThread) -> Reply:
        self._compare_with_what_was_seen(held)
        self._context.write_log = held
        saved = held.saved or Saved.of({})
        stage = Stage(saved.with_values(saved.values | {"history": held.state.history}))
        work = asyncio.create_task(self._run_graph(stage, resumes=saved.is_interrupted))
        work.add_done_callback(lambda _: self._end())
        try:
            await self._ended
        except asyncio.CancelledError:
            self._context.budget.cancel()
            await to_its_end(self._finish(work, stage, held, heard=False))
            raise
        return await to_its_end(self._finish(work, stage, held, heard=True))

    async def _run_graph(self, stage: Stage, *, resumes: bool) -> None:
        message = self._message
        given: Any = {"messages": [] if message.staff_action else [HumanMessage(message.text)]}
        if resumes and not message.staff_action:
            given = Command(resume=message.text)
        config: Any = {"configurable": {"thread_id": message.thread, STAGE: stage}}
        with apart_from_the_calling_graph():
            await self._graph.ainvoke(given, config, context=self._context, durability="exit")

    async def _finish(
        self, work: asyncio.Task[None], stage: Stage, held: HeldThread, *, heard: bool
    ) -> Reply:
        message, saved = self._message, held.saved
        is_stopped = self._context.budget.cancelled and not (work.done() and _succeeded(work))
        if is_stopped:
            await self._wind_up(work)
            reply, saved = self._stopped(stage, held)
            memory = Exchange(said=message.text, replied=clip(reply.text, REPLY_CHARS), results=[])
        else:
            work.result()
            saved = stage.saved
            assert saved is not None
            reply, memory = self._reply(saved), saved.values["history"][-1]
        if not heard:  # the caller has left, so the next turn tells of the writes, as after a crash
            held.told.clear()
        turn = self._as_turn(reply)
        if is_stopped and not heard:  # a caller who timed out may try again with the same key
            turn = replace(turn, idempotency_key=None)
        await held.commit(turn, memory, saved, self._opened_approvals(held.saved, saved, turn.at))
        return reply

    def _as_turn(self, reply: Reply) -> Turn:
        message, staff = self._message, self._message.staff_action
        return Turn(
            message=message.text,
            reply=reply,
            at=datetime.now(UTC),
            reply_to=message.reply_to,
            by=staff.get("by", "") if staff else None,
            action=staff["action"] if staff else None,
            idempotency_key=message.idempotency_key,
            wrote=bool(self._context.written),
            exceptions=[clip(it, REPLY_CHARS) for it in self._context.exceptions],
        )

    async def _wind_up(self, work: asyncio.Task[None]) -> None:
        self._context.stream.silence()
        work.cancel()
        work.add_done_callback(_succeeded)
        if writing := set(self._context.writing):
            await asyncio.wait(writing)
        await asyncio.wait([work], timeout=GRACE_SECONDS)
        if self._context.running:
            await asyncio.sleep(NOTICE_SECONDS)
        self._context.stream.silence()

    def _stopped(self, stage: Stage, held: HeldThread) -> tuple[Reply, Saved | None]:
        """The reply of a cancelled turn, and the thread as it was, apart from the turn's writes."""
        context, saved = self._context, held.saved
        thread = after_writes(_thread(saved), context.written.values())
        phrases = self._phrases(thread)
        draft: Draft = stage.saved.values.get("reply", {}) if stage.saved else {}
        for key, write in context.written.items():
            if key not in draft.get("told", ()):
                context.stream.say(write_notice(write, self._setup.registry, phrases))
            held.told.add(key)
            if thread["question"] and thread["requests"][-1] == write.get("request"):
                thread["question"] = thread["question"] | {"spent": True}
        context.stream.say(phrases.cancelled)
        for tool in dict.fromkeys(context.running):
            context.stream.say(phrases.goes_on.format(tool=self._setup.registry.title(tool)))
            self._steps = [_still_running(step, tool) for step in self._steps]
        if context.written:
            saved = saved.with_values(saved.values | dict(thread)) if saved else Saved.of(thread)
        return self._streamed_reply("cancelled", thread, cause="stopped"), saved

    def _reply(self, saved: Saved) -> Reply:
        draft: Draft = saved.values["reply"]
        question, has_given_up = saved.values["question"], "given_up" in draft.get("endings", ())
        return Reply(
            thread=self._message.thread,
            status=draft["status"],
            text=text_of(draft),
            question=question and as_question(question),
            sources=sources_of(draft),
            data=draft.get("data", {}),
            steps=_in_order([Step(**fields) for fields in draft.get("steps", ())]),
            usage=Usage(**draft["usage"]),
            error=draft.get("error"),
            cause=draft.get("cause", "given_up" if has_given_up else None),
        )

    def _streamed_reply(self, status: Status, thread: Thread, cause: Cause | None = None) -> Reply:
        """The reply of a turn that the graph did not end."""
        question = thread["question"]
        return Reply(
            thread=self._message.thread,
            status=status,
            cause=cause,
            text=self._context.stream.text,
            question=as_question(question) if question and "spent" not in question else None,
            steps=_in_order(self._steps),
            usage=replace(self._context.budget.usage),
        )

    def _opened_approvals(
        self, old: Saved | None, new: Saved | None, at: datetime
    ) -> list[Approval]:
        """Those that are new or have changed. One that is only asked for again keeps its time."""
        before = {id_: _as_staff_see(it) for id_, it in _thread(old)["approvals"].items()}
        tools = self._setup.registry.tools
        return [
            Approval(
                id=id_,
                thread=self._message.thread,
                user=it["user"],
                role=it["role"],
                tool=it["tool"],
                arguments=tools[it["tool"]].masked(it["arguments"]),
                text=it["shown"]["text"],
                at=at,
            )
            for id_, it in _thread(new)["approvals"].items()
            if before.get(id_) != _as_staff_see(it)
        ]

    def _phrases(self, thread: Thread) -> Phrases:
        preferences = thread["preferences"] | self._message.preferences
        return self._setup.phrases_in(preferences.get("language", self._setup.language))

    def _report(self, event: Event) -> None:
        if isinstance(event, ToolFinished):
            self._steps.append(event.step)
        if self._listener:
            self._listener(event)

    def _cancel(self) -> None:
        self._context.budget.cancel()
        with suppress(RuntimeError):  # its loop has closed
            self._loop.call_soon_threadsafe(self._end)

    def _end(self) -> None:
        if not self._ended.done():
            self._ended.set_result(None)


def _thread(saved: Saved | None) -> Thread:
    return thread_of(saved.values if saved else {})


def _as_staff_see(approval: PendingApproval) -> tuple[str, str]:
    return approval["role"], approval["shown"]["text"]


def _in_order(steps: list[Step]) -> list[Step]:
    return sorted(steps, key=lambda step: step.started)


def _still_running(step: Step, tool: str) -> Step:
    is_it = (step.tool, step.outcome) == (tool, "cancelled")
    return replace(step, outcome="unknown") if is_it else step


def _traced(role: str, text: str) -> list[dict[str, Any]]:
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]


def _succeeded(work: asyncio.Task[Any]) -> bool:
    return not work.cancelled() and work.exception() is None
