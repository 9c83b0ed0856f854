"""Chats whose client keeps the transcript: it resends all of it, and knows no thread ids.

Each request is traced back to the stored turn that it follows. A question is found by an invisible
mark in its text, and any other reply by a digest of the chat's last words. An edited or regenerated
message follows an earlier turn, so the thread forks there; its branches share one record of writes.
"""

import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Self
from uuid import uuid4

from cuegraph.nodes.turn.boundaries import REPLY_CHARS
from cuegraph.nodes.work.tree import digest
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.runtime.limits import Limits
from cuegraph.runtime.text import clip, well_formed
from cuegraph.state.chat import Exchange
from cuegraph.state.reply import Reply
from cuegraph.threads.database import Sql
from cuegraph.threads.held import HeldThread, ThreadState
from cuegraph.threads.message import Message
from cuegraph.threads.records import Turn, decode
from cuegraph.threads.saver import Saved
from cuegraph.threads.store import ThreadStore
from cuegraph.threads.write_log import untold_writes
from cuegraph.understanding.phrases import Phrases

WINDOW = 3  # the exchanges in a digest: few, since clients drop old ones
TEXT_CHARS = 40_000  # of an earlier message; a longer one loses its middle
CONTEXT_CHARS = 400_000  # of all of them; older ones are left out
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
    def of(cls, messages: Iterable[tuple[str, str]], scope: str, limits: Limits) -> Self:
        """From pairs of role and text. Only "user" and "assistant" count."""
        pairs: list[tuple[str, list[str]]] = []
        for role, text in messages:
            if role == "user":
                pairs.append((text, []))
            elif role == "assistant" and text and not text.isspace():
                pairs = pairs or [("", [])]
                pairs[-1][1].append(text)
        if not pairs or pairs[-1][1]:
            raise InvalidInputError("The last message must be the user's.")
        limits.check_message(message := pairs.pop()[0])

        earlier: list[tuple[str, str]] = []
        room = CONTEXT_CHARS
        for said, replies in reversed(pairs):
            # A message that got no reply failed or was stopped, and the user has moved past it.
            if replies and room > 0:
                earlier.append((_MARK.sub("", _bounded(said)), _bounded("\n\n".join(replies))))
                room -= sum(map(len, earlier[-1]))
        return cls(_MARK.sub("", message), earlier[::-1], scope)


def _bounded(text: str) -> str:
    half = TEXT_CHARS // 2
    return well_formed(text if len(text) <= TEXT_CHARS else text[:half] + text[-half:])


def footer(reply: Reply, phrases: Phrases) -> str:
    """What a reply holds besides its text, for a client that shows text alone."""
    text = ""
    if question := reply.question:
        number = int(digest(question.id), 16)
        text += "".join(MARK_DIGITS[number >> 2 * place & 3] for place in range(MARK_LENGTH))
        if options := question.options:
            numbered = len(options) > 2 and not any(map(str.isnumeric, "".join(options)))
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
        self._earlier = transcript.earlier

    @property
    def chat(self) -> str:
        """Names the chat so far, for its user."""
        return self._address(self._earlier)

    async def locate(self) -> None:
        """Find the turn that the transcript ends with. Failing that, the thread is a new one."""

        def read(sql: Sql) -> None:
            count = len(self._earlier)
            for end in range(max(count - self._store.history_turns, 0), count):
                self._history.append(self._recall(sql, end + 1))
            self.thread, self.parent = self._find_parent(sql) or (self.thread, 0)

        if self._earlier:
            await self._store.database.transact(read, durable=False)

    @asynccontextmanager
    async def hold(
        self, message: Message, on_cancel: Callable[[], None]
    ) -> AsyncIterator[HeldThread]:
        thread, key, queue = message.thread, message.request_key, self._store.queue
        if thread != self.thread:  # its key was first used there
            self.thread, self.parent = thread, 0

        def load(sql: Sql) -> ThreadState:
            select = "SELECT checkpoint FROM cuegraph_forks WHERE thread = ? AND number = ?"
            [(saved,)] = sql(select, thread, self.parent) or [(None,)]
            turns = self._store.count_turns(sql, thread)
            # Writes made after the parent turn are not in this transcript, so tell them again.
            untold = untold_writes(sql, thread, or_for=key, or_after=self.parent)
            return ThreadState(turns, self._history, saved, untold)

        async with queue.hold(thread, message.user, load, on_cancel, message.as_running) as ticket:
            yield HeldThread(self._store.database, ticket, key, self._keep)

    def _keep(self, sql: Sql, number: int, turn: Turn, saved: Saved | None) -> None:
        """Keeps every turn's checkpoint, with the digest and the mark that later requests seek."""
        shown = turn.reply.text + footer(turn.reply, self._phrases)
        sql(
            """INSERT INTO cuegraph_forks (thread, number, address, mark, checkpoint)
            VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
            self.thread,
            number,
            self._address([*self._earlier, (turn.message, shown)]),
            self._mark(shown) if turn.reply.question else None,
            saved and saved.to_bytes(),
        )

    def _find_parent(self, sql: Sql) -> tuple[str, int] | None:
        select = "SELECT thread, number, mark FROM cuegraph_forks WHERE "
        address = self.chat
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
        stored: Exchange | None = decode(rows[0][0]) if rows else None
        replied = clip(_MARK.sub("", replied), REPLY_CHARS)
        return stored or Exchange(said=clip(said, REPLY_CHARS), replied=replied, results=[])

    def _address(self, exchanges: Sequence[tuple[str, str]]) -> str:
        """A digest of a chat's last exchanges. It ignores spacing, which clients change."""
        texts = [_bounded(text) for pair in exchanges[-WINDOW:] for text in pair]
        return digest(self._owner, ["".join(_MARK.sub("", text).split()) for text in texts])

    def _mark(self, reply: str) -> str | None:
        marks = _MARK.findall(reply)
        return digest(self._owner, marks[-1][-MARK_LENGTH:]) if marks else None
