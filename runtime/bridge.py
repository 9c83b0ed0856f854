"""The one bridge between sync code and the async core, in both directions."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ParamSpec, TypeVar

from cuegraph.runtime.errors import ConfigurationError, TurnCancelledError

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Caller:
    """The coroutine that waits for a worker thread, and what the worker has asked of its loop."""

    loop: asyncio.AbstractEventLoop
    requests: set[Future[Any]] = field(default_factory=set)
    gone: bool = False


_caller: ContextVar[_Caller | None] = ContextVar("cuegraph_caller", default=None)


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run sync code on a worker thread. Cancelling this cancels what the worker `wait`s for."""
    caller = _Caller(asyncio.get_running_loop())
    outcome: Future[T] = Future()

    def work() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        _caller.set(caller)
        try:
            outcome.set_result(function(*args, **kwargs))
        except StopIteration as error:  # a future cannot carry it
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    # Not a pool: workers that wait for other workers would exhaust it, and a hung one blocks exit.
    threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        caller.gone = True
        for request in list(caller.requests):
            request.cancel()


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, sync or async, without blocking the loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    value = await in_thread(function, *args, **kwargs)
    return await value if inspect.isawaitable(value) else value


async def to_its_end(awaitable: Awaitable[T]) -> T:
    """Await something that must not be cut short. A cancellation takes effect after it."""
    task = asyncio.ensure_future(awaitable)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


def wait(awaitable: Awaitable[T]) -> T:
    """Block until `awaitable` is done: on the caller's loop in a worker, else in the background."""
    caller = _caller.get() or _Caller(_background_loop(os.getpid()))
    if caller.gone or caller.loop is asyncio._get_running_loop():
        if inspect.iscoroutine(awaitable):
            awaitable.close()
        if caller.gone:
            raise TurnCancelledError("The turn was cancelled.")
        raise ConfigurationError("This blocking call would freeze async code. Use `await` here.")

    async def run() -> T:
        return await awaitable

    request = asyncio.run_coroutine_threadsafe(run(), caller.loop)
    caller.requests.add(request)
    try:
        if caller.gone:
            request.cancel()
        return request.result()
    except CancelledError:
        raise TurnCancelledError("The turn was cancelled.") from None
    finally:
        request.cancel()  # on Ctrl-C, stop the work too
        caller.requests.discard(request)


@cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork copies the loop but not its thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="cuegraph", daemon=True).start()
    return loop
