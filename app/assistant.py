"""`Assistant`: the chat graph with storage, ownership, turn order and durability."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict, Unpack, get_args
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
from cuegraph.state.preferences import checked_preferences
from cuegraph.state.reply import Reply, Status
from cuegraph.threads.records import Approval, ThreadSummary, Turn
from cuegraph.threads.saver import LatestCheckpointSaver
from cuegraph.threads.store import ThreadStore
from cuegraph.threads.transcripts import Fork, Transcript, footer
from cuegraph.threads.turns import Message, TurnRunner
from cuegraph.tools.plugin import select_plugins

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

    def stream(self, message: str, **options: Unpack[TurnOptions]) -> AsyncGenerator[Event, None]:
        """`ask` as events; the last holds the reply. Closing the stream cancels the turn."""
        return _as_events(partial(self._take_turn, message, options))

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
            where = TurnOptions(thread=fork.thread, user=user)
            reply = await self._take_turn(transcript.message, where, listener, fork)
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

    async def threads(
        self,
        *,
        user: str | None = None,
        status: Status | None = None,
        since: datetime | None = None,
        everyone: bool = False,
        limit: int = 50,
        after: ThreadSummary | None = None,
    ) -> list[ThreadSummary]:
        """The user's threads, or `everyone`'s, newest first. A page follows the one `after`."""
        if status not in (None, *get_args(Status)):
            raise InvalidInputError(f"status must be one of {', '.join(get_args(Status))}.")
        if everyone and user is not None:
            raise InvalidInputError("Give either user= or everyone=True, not both.")
        return await self._threads.listing.threads(
            _user(user), everyone, status, since, _page_size(limit), after
        )

    async def approvals(
        self, role: str | None = None, *, limit: int = 100, after: Approval | None = None
    ) -> list[Approval]:
        """The open approvals for a role, or for all, oldest first, and paged as `threads` is."""
        return await self._threads.listing.approvals(role, _page_size(limit), after)

    async def approve(self, id: str, *, by: str) -> Reply:
        """Run the write, if its data still holds. The reply joins its thread."""
        return await self._decide(StaffAction(action="approve", id=id, by=_checked("staff", by)))

    async def reject(self, id: str, *, by: str, reason: str = "") -> Reply:
        """Drop the write. The user sees the `reason`."""
        action = StaffAction(action="reject", id=id, by=_checked("staff", by))
        return await self._decide(action | {"text": self._text(reason)})

    async def post(self, thread: str, text: str, *, by: str) -> Reply:
        """Write to the thread's user as a person."""
        action = StaffAction(action="post", text=self._text(text), by=_checked("staff", by))
        return await self._act_on(thread, action)

    async def hand_back(self, thread: str) -> Reply:
        """End a hand-over. The assistant goes on, and knows what was said meanwhile."""
        return await self._act_on(thread, StaffAction(action="hand_back"))

    async def ingest(
        self,
        paths: "Ingestible | Iterable[Ingestible]",
        *,
        metadata: Metadata | Callable[[Path], Metadata] | None = None,
        extract: bool = True,
        embed: bool = True,
        prune: bool = False,
        spark: str | None = None,
        on_progress: Callable[["Progress"], None] | None = None,
    ) -> "IngestReport":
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
        """Raise `StorageError` unless the conversations' database can be used."""
        await self._threads.check()

    async def aclose(self) -> None:
        """Cancel the turns that still run, and close every connection."""
        await self._threads.queue.aclose()
        await self.graph.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait(self.aclose())

    async def _take_turn(
        self, text: str, options: TurnOptions, listener: Listener | None, fork: Fork | None = None
    ) -> Reply:
        if unknown := options.keys() - TurnOptions.__annotations__.keys():
            raise TypeError(f"A turn takes no argument {min(unknown)!r}.")
        thread = options.get("thread")
        message = Message(
            text=self._text(text),
            thread=uuid4().hex if thread is None else _checked("thread", thread),
            user=_user(options.get("user")),
            reply_to=options.get("reply_to"),
            preferences=await checked_preferences(options),
        )
        runner = TurnRunner(self._saving_graph, self._setup, message, listener)
        return await runner.run(fork or self._threads)

    async def _decide(self, decision: StaffAction) -> Reply:
        thread = await self._threads.listing.thread_of_approval(
            _checked("approval", decision["id"])
        )
        if thread is None:
            raise ApprovalError("That approval is not open: it is unknown, or was already decided.")
        return await self._act_on(thread, decision)

    async def _act_on(self, thread: str, action: StaffAction) -> Reply:
        """Staff take their turn in the thread's queue, and tools see its owner as the user."""
        owner = await self._threads.owner(_checked("thread", thread))
        message = Message(text="", thread=thread, user=owner, staff_action=action)
        return await TurnRunner(self._saving_graph, self._setup, message, None).run(self._threads)

    def _text(self, text: str) -> str:
        if not isinstance(text, str):
            raise InvalidInputError(f"A message must be text, not {type(text).__name__}.")
        self.settings.limits.check_message(text)
        return well_formed(text)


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


def _only(kind: str, names: tuple[str, ...]) -> str:
    if len(names) > 1:
        raise ConfigurationError(
            f"The plugins name more than one {kind} ({', '.join(names)}). Choose one with {kind}=."
        )
    return names[0]
