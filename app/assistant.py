"""`Assistant`: the chat graph with storage, ownership, turn order and durability."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self, Unpack
from uuid import uuid4

from cuegraph.ai import Ai, ToolSpec
from cuegraph.building import Options, Plugins, assemble, distinct, settings_from
from cuegraph.graphs.chat import ChatGraph, build_chat_graph, build_turn_graph
from cuegraph.knowledge import Knowledge
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.runtime.bridge import to_its_end, wait
from cuegraph.runtime.errors import ConfigurationError, InvalidInputError
from cuegraph.settings import Settings
from cuegraph.state.events import Event, Listener, TextDelta, TurnFinished
from cuegraph.state.reply import Reply
from cuegraph.threads.records import Turn
from cuegraph.threads.sqlite import SqliteDatabase
from cuegraph.threads.store import ThreadStore
from cuegraph.threads.transcripts import Fork, Transcript, footer
from cuegraph.threads.turns import Message, TurnRunner
from cuegraph.tools.plugin import select_plugins

if TYPE_CHECKING:
    from cuegraph.state.ingestion import IngestReport, Progress

ID_CHARS = 256
StrPath = str | os.PathLike[str]


class Assistant:
    """Answers from its plugins' tools and its documents.

    With no `plugins`, it takes the installed ones. With no `data`, it keeps everything in memory.
    """

    def __init__(self, plugins: Plugins = None, **options: Unpack[Options]) -> None:
        self.settings = settings_from(options)
        self.plugins = select_plugins(plugins, self.settings.domain, self.settings.system)
        self._setup = assemble(self.plugins, self.settings, options)
        self._owns_knowledge = options.get("knowledge") is None
        self._stores = {os.getpid(): _thread_store(self.settings)}
        self._turn_graph = build_turn_graph(self._setup)

    @cached_property
    def graph(self) -> ChatGraph:
        """Its graph, as `build_graph` gives it."""
        return build_chat_graph(self._setup)

    @property
    def knowledge(self) -> Knowledge:
        return self._setup.knowledge

    @property
    def ai(self) -> Ai:
        return self._setup.ai

    @property
    def domain(self) -> str:
        """The domain of its documents."""
        return _only("domain", self._setup.domains)

    @property
    def tools(self) -> list[ToolSpec]:
        """Its tools, each with the fields that a call to it takes."""
        return [tool.spec for tool in self._setup.registry.tools.values()]

    async def ask(
        self,
        message: str,
        *,
        thread: str | None = None,
        user: str | None = None,
        reply_to: str | None = None,
    ) -> Reply:
        """Take one turn. With no `thread`, start one: the reply names it.

        `reply_to` is the id of the question being answered, which makes a resent reply harmless.
        """
        return await self._take_turn(message, thread, user, reply_to, None)

    def ask_sync(
        self,
        message: str,
        *,
        thread: str | None = None,
        user: str | None = None,
        reply_to: str | None = None,
    ) -> Reply:
        """`ask` for sync code. It works in Jupyter too."""
        if self._threads.queue.waits_on(thread, asyncio._get_running_loop()):
            raise ConfigurationError(
                f"ask_sync would wait for ever: thread {thread!r} has an unfinished turn on the "
                "event loop that it blocks. Use `await ask(...)`, or close that turn's stream."
            )
        return wait(self.ask(message, thread=thread, user=user, reply_to=reply_to))

    def stream(
        self,
        message: str,
        *,
        thread: str | None = None,
        user: str | None = None,
        reply_to: str | None = None,
    ) -> AsyncGenerator[Event, None]:
        """`ask` as events; the last holds the reply. Closing the stream cancels the turn."""
        return _as_events(partial(self._take_turn, message, thread, user, reply_to))

    def stream_transcript(
        self, messages: Iterable[tuple[str, str]], *, user: str | None = None, scope: str = ""
    ) -> AsyncGenerator[Event, None]:
        """`stream` for a client that knows no threads, and resends each role and text so far.

        The text ends with the options and sources. Chats of two `scope`s never meet.
        """

        async def take_turn(listener: Listener) -> Reply:
            transcript, phrases = Transcript.of(messages, scope), self._setup.phrases
            fork = Fork(self._threads, transcript, user, phrases)
            await fork.locate()
            reply = await self._take_turn(
                transcript.message, fork.thread, user, None, listener, fork
            )
            if rest := footer(reply, phrases):
                listener(TextDelta(rest))
            return reply.model_copy(update={"text": reply.text + rest})

        return _as_events(take_turn)

    async def cancel(self, thread: str, *, user: str | None = None) -> bool:
        """Stop the thread's running turn, in whichever process. False if there is none."""
        return await self._threads.queue.cancel(_checked("thread", thread), _user(user))

    async def history(self, thread: str, *, user: str | None = None) -> list[Turn]:
        """Every turn of the thread, whole, oldest first."""
        return await self._threads.history(_checked("thread", thread), _user(user))

    async def forget(self, thread: str, *, user: str | None = None) -> bool:
        """Stop and erase the thread. False if it had no turns."""
        return await self._threads.forget(_checked("thread", thread), _user(user))

    async def ingest(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        extract: bool = True,
        embed: bool = True,
        prune: bool = False,
        spark: str | None = None,
        on_progress: Callable[["Progress"], None] | None = None,
    ) -> "IngestReport":
        """Read files and folders into the knowledge store. A rerun resumes a stopped one."""
        from cuegraph.graphs.ingestion import ingest

        systems = distinct(self.settings.system, (plugin.system for plugin in self.plugins))
        return await ingest(
            paths,
            plugins=self.plugins,
            knowledge=self.knowledge,
            ai=self.ai,
            domain=self.domain,
            system=_only("system", systems),
            extract=extract,
            embed=embed,
            prune=prune,
            spark=spark,
            on_progress=on_progress,
        )

    async def check(self) -> None:
        """Raise `StorageError` unless the conversations' database can be used."""
        await self._threads.check()

    async def aclose(self) -> None:
        """Cancel the turns that still run, and close every connection."""
        await self._threads.aclose()
        await self.ai.aclose()
        if self._owns_knowledge:
            await self.knowledge.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait(self.aclose())

    @property
    def _threads(self) -> ThreadStore:
        """A server may fork its workers after making the assistant. Each needs its own store."""
        if (process := os.getpid()) not in self._stores:
            self._stores.setdefault(process, _thread_store(self.settings))
        return self._stores[process]

    async def _take_turn(
        self,
        text: str,
        thread: str | None,
        user: str | None,
        reply_to: str | None,
        listener: Listener | None,
        fork: Fork | None = None,
    ) -> Reply:
        if not isinstance(text, str):
            raise InvalidInputError(f"A message must be text, not {type(text).__name__}.")
        self.settings.limits.check_message(text)
        # Half an emoji, as a client that cuts a text leaves it, cannot be sent to any model.
        text = text.encode(errors="replace").decode()
        message = Message(
            text, uuid4().hex if thread is None else _checked("thread", thread), reply_to
        )
        turn = LiveTurn(self._setup, user=_user(user), listener=listener)
        return await TurnRunner(self._turn_graph, message, turn).run(fork or self._threads)


async def _as_events(
    take_turn: Callable[[Listener], Coroutine[None, None, Reply]],
) -> AsyncGenerator[Event, None]:
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    turn = asyncio.create_task(take_turn(events.put_nowait))
    turn.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while (event := await events.get()) is not None:
            yield event
        yield TurnFinished(turn.result())
    finally:
        if turn.cancel():
            await to_its_end(asyncio.wait([turn]))


def _thread_store(settings: Settings) -> ThreadStore:
    turns = settings.limits.history_turns
    if settings.database is None:
        return ThreadStore(SqliteDatabase(settings.data), turns)
    from cuegraph.threads.postgres import PostgresDatabase

    return ThreadStore(PostgresDatabase(settings.database.get_secret_value()), turns)


def _checked(kind: str, name: str) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= ID_CHARS and name.isprintable()):
        raise InvalidInputError(
            f"A {kind} id must be text of 1 to {ID_CHARS} printable characters, not {name!r:.60}."
        )
    return name


def _user(user: str | None) -> str | None:
    return None if user is None else _checked("user", user)


def _only(kind: str, names: tuple[str, ...]) -> str:
    if len(names) > 1:
        raise ConfigurationError(
            f"The plugins name more than one {kind} ({', '.join(names)}). Choose one with {kind}=."
        )
    return names[0]
