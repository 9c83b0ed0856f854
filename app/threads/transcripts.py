"""Chats whose client keeps the transcript: it resends all of it, and knows no thread ids.

Each request is traced back to the stored turn that it follows. A question is found by an invisible
mark in its text, and any other reply by a digest of the chat's last words. An edited or regenerated
message follows an earlier turn, so the thread forks there; its branches share one record of writes.
"""

import json
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from typing import Self
from uuid import uuid4

from cuegraph.nodes.turn.history import REPLY_CHARS, clip
from cuegraph.nodes.work.tree import digest
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.chat import Checkpoint, Exchange
from cuegraph.state.phrases import Phrases
from cuegraph.state.reply import Reply
from cuegraph.state.writes import Write
from cuegraph.threads.database import Sql
from cuegraph.threads.records import Turn, encode
from cuegraph.threads.store import HeldThread, ThreadState, ThreadStore

WINDOW = 3  # the exchanges in a digest: few, since clients drop old ones
MARK_DIGITS = "\u200b\u200c\u200d\u2060"  # base 4, in characters of no width
MARK_LENGTH = 24
_MARK = re.compile(f"[{MARK_DIGITS}]{{{MARK_LENGTH},}}")


@dataclass(frozen=True)
class Transcript:
    """A new message, after pairs of what was said and replied. Chats of two `scope`s never meet."""

    message: str
    earlier: Sequence[tuple[str, str]] = ()
    scope: str = ""

    @classmethod
    def of(cls, messages: Iterable[tuple[str, str]], scope: str = "") -> Self:
        """From pairs of role and text. Only "user" and "assistant" count."""
        pairs: list[tuple[str, list[str]]] = []
        for role, text in messages:
            text = text.encode(errors="replace").decode()
            if role == "user":
                pairs.append((_MARK.sub("", text), []))
            elif role == "assistant" and text.strip():
                pairs = pairs or [("", [])]
                pairs[-1][1].append(text)
        if not pairs or pairs[-1][1]:
            raise InvalidInputError("The last message must be the user's.")
        earlier = [(said, "\n\n".join(replies)) for said, replies in pairs[:-1]]
        return cls(pairs[-1][0], earlier, scope)


def footer(reply: Reply, phrases: Phrases) -> str:
    """What a reply holds besides its text, for a client that shows text alone."""
    text = ""
    if question := reply.question:
        number = int(digest(question.id), 16)
        text += "".join(MARK_DIGITS[number >> 2 * place & 3] for place in range(MARK_LENGTH))
        if options := question.options:
            numbered = len(options) > 2 and not any(label[:1].isdigit() for label in options)
            lines = [f"{n}. {it}" if numbered else f"- {it}" for n, it in enumerate(options, 1)]
            text += "\n\n" + "\n".join(lines)
    if names := dict.fromkeys(str(source.without_folder()) for source in reply.sources):
        text += "\n\n" + phrases.sources.format(sources="; ".join(names))
    return text


class Fork:
    """Where a transcript's new message goes: after turn `parent` of `thread`."""

    def __init__(
        self, store: ThreadStore, transcript: Transcript, user: str | None, phrases: Phrases
    ) -> None:
        self.thread, self.parent = uuid4().hex, 0
        self._store = store
        self._phrases = phrases
        self._owner = (user, transcript.scope)
        self._history: list[Exchange] = []
        # A message that got no reply failed or was stopped, and the user has moved past it.
        self._earlier = [pair for pair in transcript.earlier if pair[1]]

    async def locate(self) -> None:
        """Find the turn that the transcript ends with. Failing that, the thread is a new one."""

        def read(sql: Sql) -> None:
            count = len(self._earlier)
            for end in range(max(count - self._store.history_turns, 0), count):
                self._history.append(self._recall(sql, end + 1))
            self.thread, self.parent = self._find_parent(sql) or (self.thread, 0)

        if self._earlier:
            await self._store.database.transact(read)

    @asynccontextmanager
    async def hold(
        self, thread: str, user: str | None, on_cancel: Callable[[], None]
    ) -> AsyncIterator[HeldThread]:
        recorded: dict[str, Write] = {}

        def load(sql: Sql) -> ThreadState:
            """The parent's state. To it, a later branch's writes are like those of a crash."""
            state = self._store.load(sql, thread)
            select = """SELECT number, writes FROM cuegraph_forks
                WHERE thread = ? AND writes IS NOT NULL ORDER BY number"""
            for number, writes in sql(select, thread):
                for fields in json.loads(writes):
                    recorded[fields["key"]] = Write(**fields | {"told": number <= self.parent})
            select = "SELECT checkpoint FROM cuegraph_forks WHERE thread = ? AND number = ?"
            [(paused,)] = sql(select, thread, self.parent) or [(None,)]
            writes = [*map(replace, recorded.values()), *state.writes]
            return ThreadState(state.turns, self._history, paused and json.loads(paused), writes)

        async with self._store.queue.hold(thread, user, load, on_cancel) as ticket:
            assert ticket.loaded is not None
            held = _HeldBranch(self._store.database, ticket, ticket.loaded)
            held.fork, held.recorded = self, recorded
            yield held

    def addresses(self, turn: Turn) -> tuple[str, str | None]:
        """The digest and the mark by which a later request finds this turn."""
        shown = turn.reply.text + footer(turn.reply, self._phrases)
        mark = self._mark(shown) if turn.reply.question else None
        return self._address([*self._earlier, (turn.message, shown)]), mark

    def _find_parent(self, sql: Sql) -> tuple[str, int] | None:
        select = "SELECT thread, number, mark FROM cuegraph_forks WHERE "
        address = self._address(self._earlier)
        if mark := self._mark(self._earlier[-1][1]):
            rows = sql(f"{select} mark = ?", mark)
        else:
            rows = sql(f"{select} address = ? ORDER BY id DESC LIMIT 1", address)
        if not rows:
            return None
        thread, number, asking = rows[0]
        # Of two chats with the same words, it could be either. With no question open, a new
        # thread loses nothing; a question whose mark a client has removed goes to the latest.
        if not asking and sql(f"{select} address = ? AND thread <> ? LIMIT 1", address, thread):
            return None
        return thread, number

    def _recall(self, sql: Sql, end: int) -> Exchange:
        """An exchange in the client's words, with what tools returned if the reply was ours."""
        said, replied = self._earlier[end - 1]
        rows = sql(
            """SELECT memory FROM cuegraph_forks JOIN cuegraph_turns USING (thread, number)
            WHERE address = ? ORDER BY id DESC LIMIT 1""",
            self._address(self._earlier[max(end - WINDOW, 0) : end]),
        )
        stored: Exchange | None = json.loads(rows[0][0]) if rows else None
        return stored or Exchange(
            said=said, replied=clip(_MARK.sub("", replied), REPLY_CHARS), returned="", asking=False
        )

    def _address(self, exchanges: Sequence[tuple[str, str]]) -> str:
        """Clients trim text and change line ends, so spacing does not count."""
        texts = [text.encode(errors="replace").decode() for p in exchanges[-WINDOW:] for text in p]
        return digest(self._owner, ["".join(_MARK.sub("", text).split()) for text in texts])

    def _mark(self, reply: str) -> str | None:
        marks = _MARK.findall(reply)
        return digest(self._owner, marks[-1][-MARK_LENGTH:]) if marks else None


class _HeldBranch(HeldThread):
    """Keeps each turn's open question and writes for good, since any turn may be forked."""

    fork: Fork
    recorded: dict[str, Write]

    async def commit(self, turn: Turn, memory: Exchange, checkpoint: Checkpoint | None) -> None:
        changed = [
            asdict(write)
            for write in self.writes.values()
            if write.key not in self.recorded or self.recorded[write.key].outcome != write.outcome
        ]
        row = (
            self.fork.thread,
            self.state.turns + 1,
            *self.fork.addresses(turn),
            checkpoint and encode(checkpoint),
            encode(changed) if changed else None,
        )
        insert = """INSERT INTO cuegraph_forks (thread, number, address, mark, checkpoint, writes)
            VALUES (?, ?, ?, ?, ?, ?)"""
        await self._commit(turn, memory, None, also=lambda sql: sql(insert, *row))
