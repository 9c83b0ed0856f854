"""Turn order and cancellation, within a process and across all that share a database."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from cuegraph.runtime.bridge import to_its_end
from cuegraph.runtime.errors import StorageError, ThreadAccessError, TurnCancelledError
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.records import RunningTurn, decode, encode, timestamp

POLL_SECONDS = 0.02  # how often a waiting turn looks at another process's progress
WATCH_SECONDS = 0.05  # how soon a running turn hears of a cancel from another process
CANCEL_SECONDS = 5.0  # how long `cancel` waits for the turn to end


@dataclass(eq=False)
class Ticket[T]:
    """A place in a thread's queue. `loaded` is what was read when its turn came."""

    thread: str
    on_cancel: Callable[[], None]
    number: int = 0
    loaded: T | None = None
    returned: bool = False
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    done: Future[None] = field(default_factory=Future)

    def assert_held(self, sql: Sql) -> None:
        """Raises if another process took this one for dead, and removed the ticket."""
        touch = "UPDATE cuegraph_tickets SET holder = holder WHERE ticket = ? RETURNING 1"
        if not sql(touch, self.number):
            raise StorageError("This turn lost its hold on the thread, so it was not stored.")

    def give_back(self, sql: Sql) -> None:
        sql("DELETE FROM cuegraph_tickets WHERE ticket = ?", self.number)


class TurnQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tickets: dict[int, Ticket[Any]] = {}
        self._last: dict[str, Ticket[Any]] = {}
        self._arriving: dict[str, Future[None]] = {}
        self._unreturned: set[Ticket[Any]] = set()  # the database was down when their turns ended
        self._closing = False
        self.has_failed = False  # whether the database has failed a turn; a health check clears it
        self._lock = threading.Lock()  # sync callers bring a second event loop
        self._watchers: dict[asyncio.AbstractEventLoop, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def hold[T](
        self,
        thread: str,
        user: str | None,
        load: Callable[[Sql], T],
        on_cancel: Callable[[], None] = lambda: None,
        turn: RunningTurn | None = None,
    ) -> AsyncIterator[Ticket[T]]:
        """Wait for the thread's earlier turns, then hold it. `on_cancel` must be thread-safe."""
        ticket: Ticket[T] = Ticket(thread, on_cancel)
        ahead: Ticket[Any] | None = None

        def claim(sql: Sql) -> None:
            nonlocal ahead
            _claim_owner(sql, thread, user)
            if not ticket.number:
                enqueue = """INSERT INTO cuegraph_tickets (thread, holder, message)
                    VALUES (?, ?, ?) RETURNING ticket"""
                message = turn and encode(vars(turn))
                ticket.number = sql(enqueue, thread, self._database.holder, message)[0][0]
                with self._lock:
                    ahead, self._last[thread] = self._last.get(thread), ticket
                    self._tickets[ticket.number] = ticket
            if (first := self.first(sql, thread)) == ticket.number:
                ticket.loaded = load(sql)
            elif first is None or first > ticket.number:
                raise StorageError("This turn lost its place on the thread, so it did not run.")

        try:
            await to_its_end(self._in_order_of_arrival(thread, claim))
            while ticket.loaded is None:
                if self._closing:
                    raise TurnCancelledError("The assistant was closed before this turn began.")
                if ahead and not ahead.done.done():
                    await asyncio.shield(asyncio.wrap_future(ahead.done))
                else:
                    await asyncio.sleep(POLL_SECONDS)
                await to_its_end(self._database.transact(claim, durable=False))
            self._watch()
            yield ticket
        except StorageError:
            self.has_failed = True
            raise
        finally:
            try:
                if ticket.number and not ticket.returned:
                    await to_its_end(self._give_back(ticket))
            finally:
                self._remove(ticket)

    async def cancel(self, thread: str, user: str | None) -> bool:
        """Stop the thread's running turn, wherever it runs, and wait until it has ended."""

        def mark(sql: Sql) -> int | None:
            if not check_owner(sql, thread, user):
                return None
            if number := self.first(sql, thread):
                sql("UPDATE cuegraph_tickets SET cancelled = 1 WHERE ticket = ?", number)
            return number

        if (number := await self._database.transact(mark, durable=False)) is None:
            return False
        with suppress(TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                if ticket := self._tickets.get(number):
                    ticket.on_cancel()
                    await asyncio.shield(asyncio.wrap_future(ticket.done))
                held = "SELECT 1 FROM cuegraph_tickets WHERE ticket = ?"
                while await self._database.query(held, number):  # noqa: ASYNC110
                    await asyncio.sleep(POLL_SECONDS)
        return True

    def running(self, sql: Sql, thread: str) -> list[RunningTurn]:
        """The users' messages in the thread's queue, in any living process."""
        select = """SELECT message FROM cuegraph_tickets
            WHERE thread = ? AND message IS NOT NULL ORDER BY ticket"""
        rows = sql(select, thread) if self.first(sql, thread) else []
        return [RunningTurn(**decode(message)) for (message,) in rows]

    def waits_on(self, thread: str | None, loop: asyncio.AbstractEventLoop | None) -> bool:
        """Whether the thread has a turn that can only go on while this loop runs."""
        return any(it.thread == thread and it.loop is loop for it in list(self._tickets.values()))

    async def aclose(self) -> None:
        """Stop this process's running turns, and wait for them to be stored."""
        self._closing = True
        while tickets := list(self._tickets.values()):
            for ticket in tickets:
                ticket.on_cancel()
            await asyncio.wait([asyncio.wrap_future(ticket.done) for ticket in tickets])
        self._closing = False
        if watcher := self._watchers.get(asyncio.get_running_loop()):
            watcher.cancel()
            await asyncio.wait([watcher])

    async def _in_order_of_arrival(self, thread: str, claim: Callable[[Sql], None]) -> None:
        """A database with several workers would let a thread's messages overtake each other."""
        mine: Future[None] = Future()
        with self._lock:
            before, self._arriving[thread] = self._arriving.get(thread), mine
        try:
            if before:
                await asyncio.shield(asyncio.wrap_future(before))
            await self._database.transact(claim, durable=False)
        finally:
            with self._lock:
                if self._arriving.get(thread) is mine:
                    del self._arriving[thread]
            mine.set_result(None)

    def first(self, sql: Sql, thread: str) -> int | None:
        """The ticket whose turn it is, once those that nobody holds any more are cleared away."""
        head = (
            "SELECT ticket, holder FROM cuegraph_tickets WHERE thread = ? ORDER BY ticket LIMIT 1"
        )
        while rows := sql(head, thread):
            number, holder = rows[0]
            ours = holder == self._database.holder
            if number in self._tickets if ours else self._database.is_alive(sql, holder):
                return int(number)
            sql("DELETE FROM cuegraph_tickets WHERE ticket = ?", number)
        return None

    async def _give_back(self, ticket: Ticket[Any]) -> None:
        try:
            await self._database.transact(ticket.give_back, durable=False)
        except StorageError:
            self._unreturned.add(ticket)  # other processes would wait for it for ever
            self._watch()
            raise

    def _remove(self, ticket: Ticket[Any]) -> None:
        with self._lock:
            if self._tickets.get(ticket.number) is ticket:
                del self._tickets[ticket.number]
            if self._last.get(ticket.thread) is ticket:
                del self._last[ticket.thread]
        ticket.on_cancel = lambda: None  # or it would keep its whole turn alive
        ticket.done.set_result(None)

    def _watch(self) -> None:
        loop = asyncio.get_running_loop()
        if self._database.shared and loop not in self._watchers:
            self._watchers[loop] = task = loop.create_task(self._pass_on_cancels())
            task.add_done_callback(lambda _: self._watchers.pop(loop))

    async def _pass_on_cancels(self) -> None:
        cancelled = "SELECT ticket FROM cuegraph_tickets WHERE cancelled = 1"
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if not (self._tickets or self._unreturned):
                return
            with suppress(StorageError):  # the turns themselves will report it
                for ticket in list(self._unreturned):
                    await self._database.transact(ticket.give_back)
                    self._unreturned.discard(ticket)
                for (number,) in await self._database.query(cancelled):
                    if running := self._tickets.get(number):
                        running.on_cancel()


def check_owner(sql: Sql, thread: str, user: str | None) -> bool:
    """Refuses another user's thread, and returns whether the thread exists.

    After False, read nothing of it: another user may start it at any moment.
    """
    rows = sql("SELECT owner FROM cuegraph_threads WHERE thread = ?", thread)
    _refuse_others(rows, thread, user)
    return bool(rows)


def _claim_owner(sql: Sql, thread: str, user: str | None) -> None:
    """Start the thread if it is new. In Postgres this also locks its row for the transaction."""
    upsert = """INSERT INTO cuegraph_threads (thread, owner, created) VALUES (?, ?, ?)
        ON CONFLICT (thread) DO UPDATE SET owner = cuegraph_threads.owner RETURNING owner"""
    _refuse_others(sql(upsert, thread, user, timestamp(datetime.now(UTC))), thread, user)


def _refuse_others(rows: Any, thread: str, user: str | None) -> None:
    if rows and rows[0][0] != user:
        raise ThreadAccessError(f"Thread {thread!r} belongs to another user.")
