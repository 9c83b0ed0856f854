"""One turn of a stored conversation: hold the thread, run the graph, store what happened."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, cast

from langchain_core.messages import HumanMessage
from langchain_core.runnables.config import var_child_runnable_config

from cuegraph.graphs.chat import TurnGraph
from cuegraph.nodes.turn.history import REPLY_CHARS, as_messages, clip
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.inquiries import as_question
from cuegraph.runtime.bridge import to_its_end
from cuegraph.runtime.budget import Usage
from cuegraph.runtime.tracing import add_content, mark_failed, span
from cuegraph.state.chat import Checkpoint, Exchange
from cuegraph.state.events import TurnStarted
from cuegraph.state.reply import Reply
from cuegraph.threads.records import Turn
from cuegraph.threads.store import HeldThread, ThreadStore
from cuegraph.threads.transcripts import Fork

GRACE_SECONDS = 2.0  # for a cancelled tool to clean up; then the turn ends without it


@dataclass(frozen=True)
class Message:
    text: str
    thread: str
    reply_to: str | None


class TurnRunner:
    def __init__(self, graph: TurnGraph, message: Message, turn: LiveTurn) -> None:
        self._graph = graph
        self._message = message
        self._turn = turn
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = self._loop.create_future()

    async def run(self, store: ThreadStore | Fork) -> Reply:
        message, turn = self._message, self._turn
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.conversation.id": message.thread,
        }
        with span("invoke_agent cuegraph", attributes) as traced:
            async with store.hold(message.thread, turn.user, self._cancel) as held:
                turn.journal = held
                turn.report(TurnStarted(message.thread))
                reply = await self._if_resent(held) or await self._converse(held)
            traced.set_attribute("cuegraph.status", reply.status)
            if reply.status == "failed":
                mark_failed(traced, reply.status)
            add_content(traced, "gen_ai.input.messages", _traced("user", message.text))
            add_content(traced, "gen_ai.output.messages", _traced("assistant", reply.text))
        return reply

    async def _if_resent(self, held: HeldThread) -> Reply | None:
        """A reply to a question that is no longer open changes nothing."""
        message, turn, checkpoint = self._message, self._turn, held.state.checkpoint
        pending = checkpoint["question"] if checkpoint else None
        if message.reply_to is None or (pending and pending["id"] == message.reply_to):
            return None
        last = await held.last_turn()
        if last and (last.reply_to, last.message) == (message.reply_to, message.text):
            turn.voice.say(last.reply.text)
            return last.reply.model_copy(update={"usage": Usage(), "steps": []})
        turn.status = "asking" if pending else "declined"
        turn.voice.say(turn.phrases.already_answered)
        if pending:
            turn.question = as_question(pending)
            turn.voice.say(pending["text"])
        return self._reply()

    async def _converse(self, held: HeldThread) -> Reply:
        with self._turn.active():
            work = asyncio.create_task(self._run_graph(held))
        work.add_done_callback(lambda _: self._end())
        try:
            await self._ended
        except asyncio.CancelledError:
            self._turn.budget.cancel()
            await to_its_end(self._finish(work, held, heard=False))
            raise
        return await to_its_end(self._finish(work, held, heard=True))

    async def _run_graph(self, held: HeldThread) -> Checkpoint | None:
        """Run up to the next question. The transcript supplies the messages."""
        var_child_runnable_config.set(None)  # called inside another graph, it is still no subgraph
        text, paused = self._message.text, held.state.checkpoint
        messages = [*as_messages(held.state.history), HumanMessage(text, id="said")]
        given: dict[str, Any] = {"messages": messages, "reply": text}
        state = await self._graph.ainvoke(given | dict(paused or ()))
        state.pop("__interrupt__", None)
        return cast(Checkpoint, state) if self._turn.question else None

    async def _finish(
        self, work: asyncio.Task[Checkpoint | None], held: HeldThread, *, heard: bool
    ) -> Reply:
        turn, message = self._turn, self._message
        if turn.budget.cancelled and not (work.done() and _succeeded(work)):
            checkpoint = None
            await self._wind_up(work)
        else:
            checkpoint = work.result()
        if not heard:  # the caller has left, so the next turn tells of these, as after a crash
            for write in held.writes.values():
                write.told = write.key in held.told_earlier
        reply = self._reply()
        memory = Exchange(
            said=message.text,
            replied=clip(reply.text, REPLY_CHARS),
            returned=turn.returned,
            asking=reply.question is not None,
        )
        record = Turn(message.text, reply, datetime.now(UTC), message.reply_to)
        await held.commit(record, memory, checkpoint)
        return reply

    async def _wind_up(self, work: asyncio.Task[Any]) -> None:
        turn = self._turn
        turn.voice.hush()
        work.cancel()
        work.add_done_callback(_succeeded)
        await asyncio.wait([work], timeout=GRACE_SECONDS)
        turn.voice.hush()
        turn.status, turn.question = "cancelled", None
        turn.tell_of_writes()
        turn.voice.say(turn.phrases.cancelled)

    def _reply(self) -> Reply:
        turn = self._turn
        return Reply(
            thread=self._message.thread,
            status=turn.status,
            text=turn.voice.text,
            question=turn.question,
            sources=list(turn.sources),
            steps=sorted(turn.steps, key=lambda step: step.started),
            usage=replace(turn.budget.usage),
            error=turn.error,
        )

    def _cancel(self) -> None:
        self._turn.budget.cancel()
        with suppress(RuntimeError):  # its loop has closed
            self._loop.call_soon_threadsafe(self._end)

    def _end(self) -> None:
        if not self._ended.done():
            self._ended.set_result(None)


def _traced(role: str, text: str) -> list[dict[str, Any]]:
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]


def _succeeded(work: asyncio.Task[Any]) -> bool:
    return not work.cancelled() and work.exception() is None
