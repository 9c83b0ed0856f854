"""`Assistant`: the chat graph with storage, ownership, turn order and durability."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, get_args
from uuid import uuid4

from cuegraph.ai import Ai, ToolSpec
from cuegraph.building import Options, Plugins, assemble, distinct, open_database, settings_from
from cuegraph.graphs.chat import build_chat_graph
from cuegraph.knowledge import Knowledge
from cuegraph.knowledge.metadata import Metadata
from cuegraph.runtime.bridge import to_its_end, wait
from cuegraph.runtime.errors import ApprovalError, ConfigurationError, InvalidInputError
from cuegraph.runtime.text import well_formed
from cuegraph.state.context import StaffAction
from cuegraph.state.events import Event, Listener, TextDelta, TurnFinished
from cuegraph.state.preferences import Preferences, checked_preferences
from cuegraph.state.reply import Reply, Status
from cuegraph.threads.keys import claim_key
from cuegraph.threads.listing import Having, Place
from cuegraph.threads.message import Message
from cuegraph.threads.records import Approval, ThreadSummary, ThreadUpdate, Turn
from cuegraph.threads.retention import Retention
from cuegraph.threads.saver import LatestCheckpointSaver
from cuegraph.threads.store import ThreadStore
from cuegraph.threads.transcripts import Fork, Transcript, footer
from cuegraph.threads.turns import TurnRunner
from cuegraph.tools.plugin import select_plugins
from cuegraph.understanding.phrases import Phrases

if TYPE_CHECKING:
    from cuegraph.graphs.ingestion import Ingestible
    from cuegraph.state.ingestion import IngestReport, Progress

ID_CHARS = 256
LONGEST_PAGE = 1_000


class TurnOptions(TypedDict, total=False):
    """What `ask` and `stream` take. The thread keeps its language, locale and time zone."""

    thread: str | None  # with none, the turn starts a thread, and the reply names it
    user: str | None  # the thread belongs to the user who started it
    reply_to: str | None  # the id of the question being answered; it makes resending harmless
    seen: int | None  # how many turns the user has seen; a later question is not answered
    idempotency_key: str | None  # sent again with the same key, the message gets the same reply
    language: str | None
    locale: str | None
    timezone: str | None


class Assistant:
    """Answers from its plugins' tools and its documents.

    With no `plugins`, it takes the installed ones. With no `data`, it keeps everything in memory.
    """

    def __init__(self, plugins: Plugins = None, **options: Unpack[Options]) -> None:
        self.settings = settings_from(options)
        self.plugins = select_plugins(plugins, self.settings.domain, self.settings.system)
        database = open_database(self.settings)
        self._setup = assemble(self.plugins, self.settings, options, database)
        self._threads = ThreadStore(database, self.settings.limits.history_turns)
        self._retention = Retention(self._threads, self.settings.retention_days)
        self.graph = build_chat_graph(self._setup)  # as `build_graph` gives it
        self._saving_graph = self.graph.copy({"checkpointer": LatestCheckpointSaver(database)})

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

    def phrases(self, language: str | None = None) -> Phrases:
        """Its own words and the page's labels, in this language or in that of the settings."""
        return self._setup.phrases_in(language or self.settings.language)

    async def ask(self, message: str, **options: Unpack[TurnOptions]) -> Reply:
        """Take one turn."""
        return await self._take_turn(message, options, None)

    def ask_sync(self, message: str, **options: Unpack[TurnOptions]) -> Reply:
        """`ask` for sync code. It works in Jupyter too."""
        if self._threads.queue.waits_on(
            thread := options.get("thread"), asyncio._get_running_loop()
        ):
            raise ConfigurationError(
                f"ask_sync would wait for ever: thread {thread!r} has an unfinished turn on the "
                "event loop that it blocks. Use `await ask(...)`, or close that turn's stream."
            )
        return wait(self.ask(message, **options))

    def stream(self, message: str, **options: Unpack[TurnOptions]) -> AsyncGenerator[Event]:
        """`ask` as events; the last holds the reply. Closing the stream cancels the turn."""
        return _as_events(partial(self._take_turn, message, options))

    def stream_transcript(
        self,
        messages: Iterable[tuple[str, str]],
        *,
        user: str | None = None,
        scope: str = "",
        idempotency_key: str | None = None,
        **preferences: Unpack[Preferences],
    ) -> AsyncGenerator[Event]:
        """`stream` for a client that knows no threads, and resends each role and text so far.

        The text ends with the options and sources. Chats of two `scope`s never meet. A retry looks
        like a new chat, so with no `idempotency_key` every write is confirmed.
        """

        async def take_turn(listener: Listener) -> Reply:
            transcript = Transcript.of(messages, scope, self.settings.limits)
            options: Any = {"user": user, "idempotency_key": idempotency_key, **preferences}
            message = await self._message(transcript.message, options)
            phrases = self.phrases(message.preferences.get("language"))
            fork = Fork(self._threads, transcript, user, phrases)
            await fork.locate()
            message = replace(message, thread=fork.thread, confirms_writes=not idempotency_key)
            reply = await self._run(message, ["chat", fork.chat], listener, fork)
            if rest := footer(reply, phrases):
                listener(TextDelta(rest))
            return reply.model_copy(update={"text": reply.text + rest})

        return _as_events(take_turn)

    async def cancel(self, thread: str, *, user: str | None = None) -> bool:
        """Stop the thread's running turn, in whichever process. False if there is none."""
        return await self._threads.queue.cancel(_checked("thread", thread), _user(user))

    async def history(self, thread: str, *, user: str | None = None) -> list[Turn]:
        """Every turn of the thread, whole, oldest first."""
        turns: list[Turn] = []
        while True:
            update = await self.catch_up(thread, user=user, after=len(turns), limit=200)
            turns += update.turns
            if len(turns) >= update.count or not update.turns:
                return turns

    async def catch_up(
        self, thread: str, *, user: str | None = None, after: int = 0, limit: int = 50
    ) -> ThreadUpdate:
        """The turns that follow the first `after`, and those that are running in any process."""
        if after < 0:
            raise InvalidInputError(f"after must be 0 or more, not {after}.")
        thread = _checked("thread", thread)
        return await self._threads.catch_up(thread, _user(user), after, _page_size(limit))

    async def owner(self, thread: str) -> str | None:
        """The user that a thread belongs to, for staff who read it."""
        return await self._threads.owner(_checked("thread", thread))

    async def forget(self, thread: str, *, user: str | None = None) -> bool:
        """Stop and erase the thread. False if it had no turns."""
        return await self._threads.forget(_checked("thread", thread), _user(user))

    async def threads(
        self,
        *,
        user: str | None = None,
        status: Status | None = None,
        having: Having | None = None,
        since: datetime | None = None,
        everyone: bool = False,
        limit: int = 50,
        after: ThreadSummary | Place | None = None,
    ) -> list[ThreadSummary]:
        """The user's threads, or `everyone`'s, newest first. A page follows the one `after`.

        `status` is that of the last turn. `having` is a mishap in any turn, or an open hand-over.
        """
        for name, value, kind in (("status", status, Status), ("having", having, Having)):
            if value not in (None, *get_args(kind)):
                raise InvalidInputError(f"{name} must be one of {', '.join(get_args(kind))}.")
        if everyone and user is not None:
            raise InvalidInputError("Give either user= or everyone=True, not both.")
        return await self._threads.listing.threads(
            _user(user), everyone, status, having, since, _page_size(limit), after
        )

    async def approvals(
        self, role: str | None = None, *, limit: int = 100, after: Approval | Place | None = None
    ) -> list[Approval]:
        """The open approvals for a role, or for all, oldest first, and paged as `threads` is."""
        return await self._threads.listing.approvals(role, _page_size(limit), after)

    async def approval(self, id: str) -> Approval:
        """One open approval."""
        if found := await self._threads.listing.approval(_checked("approval", id)):
            return found
        raise ApprovalError("That approval is not open: it is unknown, or was already decided.")

    async def approve(self, id: str | Approval, *, by: str) -> Reply:
        """Run the write, if its data still holds. The reply joins its thread.

        Given the `Approval` that was read, it refuses one that has changed since.
        """
        return await self._decide(id, StaffAction(action="approve", by=_checked("staff", by)))

    async def reject(self, id: str | Approval, *, by: str, reason: str = "") -> Reply:
        """Drop the write. The user sees the `reason`."""
        action = StaffAction(action="reject", text=self._text(reason), by=_checked("staff", by))
        return await self._decide(id, action)

    async def post(
        self, thread: str, text: str, *, by: str, idempotency_key: str | None = None
    ) -> Reply:
        """Write to the thread's user as a person."""
        action = StaffAction(action="post", text=self._text(text), by=_checked("staff", by))
        return await self._act_on(thread, action, key=idempotency_key)

    async def hand_back(
        self, thread: str, *, by: str | None = None, idempotency_key: str | None = None
    ) -> Reply:
        """End a hand-over. The assistant goes on, and knows what was said meanwhile."""
        action = StaffAction(action="hand_back", by="" if by is None else _checked("staff", by))
        return await self._act_on(thread, action, key=idempotency_key)

    async def ingest(
        self,
        paths: Ingestible | Iterable[Ingestible],
        *,
        metadata: Metadata | Callable[[Path], Metadata] | None = None,
        extract: bool = True,
        embed: bool = True,
        prune: bool = False,
        spark: str | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> IngestReport:
        """Store files, folders and `Document`s as knowledge. A rerun resumes a stopped one."""
        from cuegraph.graphs.ingestion import ingest

        systems = distinct(self.settings.system, (plugin.system for plugin in self.plugins))
        return await ingest(
            paths,
            plugins=self.plugins,
            knowledge=self.knowledge,
            ai=self.ai,
            domain=self.domain,
            system=_only("system", systems),
            metadata=metadata,
            extract=extract,
            embed=embed,
            prune=prune,
            spark=spark,
            on_progress=on_progress,
        )

    async def check(self) -> None:
        """Raise `StorageError` unless the conversations' database takes a write."""
        self._retention.start()
        await self._threads.check()

    async def aclose(self) -> None:
        """Cancel the turns that still run, and close every connection."""
        await self._retention.aclose()
        await self._threads.queue.aclose()
        await self.graph.aclose()

    async def __aenter__(self) -> Self:
        self._retention.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait(self.aclose())

    async def _take_turn(self, text: str, options: TurnOptions, listener: Listener | None) -> Reply:
        return await self._run(await self._message(text, options), options.get("thread"), listener)

    async def _message(self, text: str, options: TurnOptions) -> Message:
        if unknown := options.keys() - TurnOptions.__annotations__.keys():
            raise TypeError(f"A turn takes no argument {min(unknown)!r}.")
        thread = options.get("thread")
        return Message(
            text=self._text(text),
            thread=uuid4().hex if thread is None else _checked("thread", thread),
            user=_user(options.get("user")),
            reply_to=options.get("reply_to"),
            seen=options.get("seen"),
            idempotency_key=_key(options.get("idempotency_key")),
            preferences=await checked_preferences(options),
        )

    async def _decide(self, approval: str | Approval, decision: StaffAction) -> Reply:
        seen = approval if isinstance(approval, Approval) else await self.approval(approval)
        return await self._act_on(seen.thread, decision | {"id": seen.id}, deciding=seen)

    async def _act_on(
        self,
        thread: str,
        action: StaffAction,
        *,
        key: str | None = None,
        deciding: Approval | None = None,
    ) -> Reply:
        """Staff take their turn in the thread's queue, and tools see its owner as the user."""
        message = Message(
            text="",
            thread=thread,
            user=await self.owner(thread),
            staff_action=action,
            deciding=deciding,
            idempotency_key=_key(key),
        )
        return await self._run(message, ["staff", thread], None)

    async def _run(
        self, message: Message, within: object, listener: Listener | None, fork: Fork | None = None
    ) -> Reply:
        """`within` is where the message's idempotency key counts."""
        self._retention.start()
        message = await claim_key(self._threads.database, message, within)
        runner = TurnRunner(self._saving_graph, self._setup, message, listener)
        return await runner.run(fork or self._threads)

    def _text(self, text: str) -> str:
        if not isinstance(text, str):
            raise InvalidInputError(f"A message must be text, not {type(text).__name__}.")
        self.settings.limits.check_message(text)
        return well_formed(text)


async def _as_events(
    take_turn: Callable[[Listener], Coroutine[None, None, Reply]],
) -> AsyncGenerator[Event]:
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


def _page_size(limit: int) -> int:
    if not 1 <= limit <= LONGEST_PAGE:
        raise InvalidInputError(f"limit must be from 1 to {LONGEST_PAGE:,}, not {limit}.")
    return limit


def _checked(kind: str, name: str) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= ID_CHARS and name.isprintable()):
        raise InvalidInputError(
            f"A {kind} id must be text of 1 to {ID_CHARS} printable characters, not {name!r:.60}."
        )
    return name


def _user(user: str | None) -> str | None:
    return None if user is None else _checked("user", user)


def _key(key: str | None) -> str | None:
    return None if key is None else _checked("request", key)


def _only(kind: str, names: tuple[str, ...]) -> str:
    if len(names) > 1:
        raise ConfigurationError(
            f"The plugins name more than one {kind} ({', '.join(names)}). Choose one with {kind}=."
        )
    return names[0]
